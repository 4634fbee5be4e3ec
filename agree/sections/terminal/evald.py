"""Where `api` and `cli` still look for the text of `evald`."""

from agree.tasks.dependencies.evald import evald_text

__all__ = ["evald_text"]
