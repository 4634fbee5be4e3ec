"""What an analysis returns: one flat row per number."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import polars as pl

from agree.core.errors import AgreeError
from agree.version import VERSION

JsonRows = list[dict[str, Any]]


@dataclass(frozen=True)
class Result:
    """One number. `result["p"]` reads any key of its JSON row."""

    measure: str
    kind: str
    question: str
    round: str | None
    coders: tuple[str, ...] = ()
    label: str | None = None
    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    unit: str = "item"
    verdict: str | None = None
    undefined: str | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        row = {name: getattr(self, name) for name in _FIXED_KEYS}
        return row | {"coders": list(self.coders)} | dict(self.extra)

    def __getitem__(self, key: str) -> Any:
        return self.to_dict()[key]


_FIXED_KEYS = [column.name for column in fields(Result) if column.name != "extra"]
_BREAKDOWNS = ("document", "team", "week", "month")


def from_row(row: Mapping[str, Any]) -> Result:
    """The reverse of `Result.to_dict`."""
    fixed: dict[str, Any] = {name: row[name] for name in _FIXED_KEYS} | {"coders": tuple(row["coders"])}
    return Result(**fixed, extra={key: value for key, value in row.items() if key not in fixed})


@dataclass(frozen=True, repr=False)
class Results:
    """The rows of an analysis, with its side tables, warnings and settings."""

    results: Sequence[Result]
    tables: Mapping[str, JsonRows]
    warnings: Sequence[str]
    settings: Mapping[str, Any]
    version: str = VERSION
    _analysis: object = field(default=None, compare=False)

    def __repr__(self) -> str:
        return f"Results({len(self.results)} rows, {len(self.warnings)} warnings)"

    def get(self, measure: str, **keys: Any) -> Result:
        """The one row with these keys. With no `coders`, `label` or breakdown, it is the row without."""
        wanted: dict[str, Any] = {"coders": (), "label": None} | dict.fromkeys(_BREAKDOWNS) | keys
        wanted["coders"] = list(wanted["coders"])
        rows = ((row, row.to_dict()) for row in self.results if row.measure == measure)
        found = [row for row, flat in rows if all(flat.get(key) == wanted[key] for key in wanted)]
        if len(found) != 1:
            raise AgreeError(
                f"{len(found)} rows of {measure} match {keys}. Choose one with question=, round=, coders= or label=."
            )
        return found[0]

    def to_dict(self) -> dict[str, Any]:
        return {
            "version": self.version,
            "settings": dict(self.settings),
            "warnings": list(self.warnings),
            "tables": dict(self.tables),
            "results": [row.to_dict() for row in self.results],
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), allow_nan=False)

    def to_frame(self) -> pl.DataFrame:
        """The rows as a polars data frame."""
        return pl.DataFrame([row.to_dict() for row in self.results], infer_schema_length=None)
