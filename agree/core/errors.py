"""The one exception that users are meant to see."""


class AgreeError(Exception):
    """Input or usage was refused. The message names the cause, the place and the remedy."""
