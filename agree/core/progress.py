"""Announce each step of a long command as it begins. Only the command line listens, for its progress line."""

from collections.abc import Callable

listeners: list[Callable[[str], None]] = []


def say(step: str) -> None:
    for listener in listeners:
        listener(step)
