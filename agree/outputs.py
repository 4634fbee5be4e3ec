"""Write a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agree.errors import AgreeError


@contextmanager
def replacing(path: Path, content: bytes) -> Iterator[None]:
    """Write `content` beside `path` now, and move it into place if the block ends well."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        yield
        draft.replace(path)
    except OSError as error:
        raise AgreeError(
            f"{path} can't be written ({error.strerror}). Close it if it is open, or choose another place."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write(path: Path, content: bytes) -> None:
    with replacing(path, content):
        pass
