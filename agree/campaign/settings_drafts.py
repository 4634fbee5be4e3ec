"""Change `agree.toml` together with the database, though no transaction covers both.

The new text is written as a draft, the draft's name is committed with the change that it belongs to, and then the
draft is moved into place. If a crash comes between the last two steps, the next command moves it.
"""

import hashlib
import os
import secrets
from contextlib import suppress
from pathlib import Path

from agree.core import outputs
from db.store import Store

_PREFIX = ".agree-settings-"
_SUFFIX = ".draft"


def _real_path(file: Path) -> Path:
    return Path(os.path.realpath(file))


def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes() if file.exists() else b"").hexdigest()[:16]


def waiting(file: Path) -> list[Path]:
    """Return the drafts that lie beside the settings file, committed or not."""
    with suppress(OSError):
        return sorted(_real_path(file).parent.glob(f"{_PREFIX}*{_SUFFIX}"))
    return []


def prepare(file: Path, text: str, store: Store) -> None:
    """Write a draft, and record its name in the open transaction. The name has a digest of the file as it is now."""
    with outputs.refusing(file):
        draft = _real_path(file).with_name(f"{_PREFIX}{secrets.token_hex(8)}-{_digest(file)}{_SUFFIX}")
        store.add_row("settings_drafts", name=draft.name)
        outputs.write_draft(draft, _real_path(file), text.encode())


def committed(file: Path, store: Store) -> list[Path]:
    """Return the waiting drafts whose transaction was committed."""
    drafts = waiting(file)
    names = set(store.table("settings_drafts")["name"]) if drafts else set()
    return [draft for draft in drafts if draft.name in names]


def put_in_place(file: Path, draft: Path) -> None:
    """Replace the file with the draft. If the file was edited since the draft was made, delete the draft instead."""
    # Another command may just have moved it.
    with suppress(FileNotFoundError):
        if draft.name.endswith(_digest(file) + _SUFFIX):
            draft.replace(_real_path(file))
        else:
            draft.unlink()


def settle(file: Path, store: Store) -> None:
    """Put committed drafts in place and discard the rest. This needs the write lock, so that no draft is in use."""
    with outputs.refusing(file):
        for draft in committed(file, store):
            put_in_place(file, draft)
    for draft in waiting(file):
        outputs.discard(draft)
