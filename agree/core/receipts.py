"""What the commands that keep a campaign return."""

from collections.abc import Sequence
from dataclasses import dataclass

from agree.core.results import JsonRows


@dataclass(frozen=True)
class Imported:
    """What an import did. Its counts are of judgments; `number` is None when it changed nothing."""

    number: int | None
    files: int
    rounds: Sequence[str]
    questions: Sequence[str]
    coders: Sequence[str]
    new_coders: Sequence[str]
    read: int
    stored: int
    replaced: int
    unchanged: int
    notes: Sequence[str]
    warnings: Sequence[str]


@dataclass(frozen=True)
class Undone:
    """What taking back an import did. Its counts are of judgments."""

    number: int
    files: Sequence[str]
    removed: int
    restored: int


@dataclass(frozen=True)
class Exported:
    """What an export wrote. `rows` counts judgments, or the rows of the final data."""

    rows: int
    warnings: Sequence[str]


@dataclass(frozen=True)
class Status:
    """What a campaign holds, as lists of flat rows."""

    rounds: JsonRows
    questions: JsonRows
    coders: JsonRows
    guidelines: JsonRows
    imports: JsonRows
    warnings: Sequence[str]


@dataclass(frozen=True)
class Revision:
    """How a guideline version differs from another. `between` has one name for the first version."""

    between: Sequence[str]
    sections: JsonRows
    touched: JsonRows
    label_changes: Sequence[str]
    label_sets: JsonRows
