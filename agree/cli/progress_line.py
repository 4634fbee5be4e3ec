"""A line on the terminal that says what a long command is doing."""

import shutil
import sys
import threading
import time

from agree.core import progress

_DELAY_SECONDS = 1.0
_REFRESH_SECONDS = 0.2


class ProgressLine:
    """The progress line. It shows nothing for the first second, and nothing at all in a pipe or a log."""

    def __init__(self) -> None:
        self._step = "Starting"
        self._done = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        if sys.stderr.isatty():
            self._done.clear()
            progress.listeners.append(self._set_step)
            self._thread = threading.Thread(target=self._show, daemon=True)
            self._thread.start()

    def stop(self) -> None:
        """Clear the line. This must come before anything is printed."""
        if self._thread:
            self._done.set()
            self._thread.join()
            self._thread = None
            progress.listeners.remove(self._set_step)

    def _set_step(self, step: str) -> None:
        from reports.plain import printable

        self._step = printable(" ".join(step.split()))

    def _show(self) -> None:
        began = time.monotonic()
        on_screen = ""
        while not self._done.wait(_REFRESH_SECONDS if on_screen else _DELAY_SECONDS):
            line = f"{time.monotonic() - began:3.0f} s  {self._step}…"[: shutil.get_terminal_size().columns - 1]
            on_screen = line.ljust(len(on_screen))
            print(f"\r{on_screen}", end="", file=sys.stderr, flush=True)
        if on_screen:
            print(f"\r{' ' * len(on_screen)}\r", end="", file=sys.stderr, flush=True)


indicator = ProgressLine()
