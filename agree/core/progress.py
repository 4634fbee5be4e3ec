"""What a long command is doing. Only the command line listens."""

from collections.abc import Callable

listeners: list[Callable[[str], None]] = []


def say(step: str) -> None:
    """Announce the step that begins now."""
    for listener in listeners:
        listener(step)
