"""A line on the terminal that says what a long command is doing."""

import shutil
import sys
import threading
import time

from agree.core import progress

_QUIET_SECONDS = 1.0
_TICK = 0.2


class Waiting:
    """The progress line. It shows nothing for the first second, and nothing at all in a pipe or a log."""

    def __init__(self) -> None:
        self._step = "Starting"
        self._done = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        if sys.stderr.isatty():
            self._done.clear()
            progress.listeners.append(self._hear)
            self._thread = threading.Thread(target=self._show, daemon=True)
            self._thread.start()

    def stop(self) -> None:
        """Clear the line. This must come before anything is printed."""
        if self._thread:
            self._done.set()
            self._thread.join()
            self._thread = None
            progress.listeners.remove(self._hear)

    def _hear(self, step: str) -> None:
        from reports.plain import printable

        self._step = printable(" ".join(step.split()))

    def _show(self) -> None:
        began = time.monotonic()
        shown = ""
        while not self._done.wait(_TICK if shown else _QUIET_SECONDS):
            line = f"{time.monotonic() - began:3.0f} s  {self._step}…"[: shutil.get_terminal_size().columns - 1]
            shown = line.ljust(len(shown))
            print(f"\r{shown}", end="", file=sys.stderr, flush=True)
        if shown:
            print(f"\r{' ' * len(shown)}\r", end="", file=sys.stderr, flush=True)


waiting = Waiting()
