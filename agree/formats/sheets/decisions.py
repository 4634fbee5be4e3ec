"""The sheet of disagreements, which comes back with a column of decisions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from agree.core.columns import tidy
from agree.core.errors import AgreeError
from agree.core.notices import first_place
from agree.core.results import JsonRows
from agree.core.study import DECIDED
from agree.core.text import name_key, natural_key
from agree.formats.tables.rows import TableBody
from agree.formats.tables.writing import table_bytes, unguarded

_LEADING = ("rank", "question", "round", "document", "item", "place", "text", "kind")
_TRAILING = ("suggested", "decision")
TIED = "tie: "
# With more, most of their cells would be empty.
_CODER_COLUMNS = 30


def is_decision_sheet(header: Sequence[str]) -> bool:
    return {name_key(name) for name in header} >= {"question", "round", *_TRAILING}


def suggestion(row: Mapping[str, Any]) -> str:
    return TIED + " / ".join(row["tied"]) if row["tied"] else str(row["suggested"])


def votes_text(answers: dict[str, str], most_names: int = 6) -> str:
    """`x (anna, ben); y (cleo)`, commonest first."""
    votes = []
    for answer, count in Counter(answers.values()).most_common():
        names = [coder for coder, given in answers.items() if given == answer]
        votes.append(f"{answer} ({', '.join(names) if count <= most_names else f'{count} coders'})")
    return "; ".join(votes)


def sheet_bytes(disagreements: JsonRows, forms: dict[str, str], ending: str) -> bytes:
    """`forms` says for each question how a decision is written."""
    coders = sorted({coder for row in disagreements for coder in row["answers"]}, key=natural_key)
    columns = {name: [row.get(name) for row in disagreements] for name in _LEADING}
    columns = {name: cells for name, cells in columns.items() if any(cells) or name in ("question", "round")}
    reserved = {*_LEADING, *_TRAILING}
    for coder in coders if len(coders) <= _CODER_COLUMNS else ():
        title = f"{coder} (coder)" if name_key(coder) in reserved else coder
        columns[title] = [row["answers"].get(coder) for row in disagreements]
    if len(coders) > _CODER_COLUMNS:
        columns["answers"] = [votes_text(row["answers"], len(coders)) for row in disagreements]
    columns |= {
        "suggested": list(map(suggestion, disagreements)),
        "decision": [row["decision"] for row in disagreements],
    }
    how = "Write the answer, or a coder's name for theirs. Delete rows, but no columns. Then: agree import FILE"
    note = "\n".join([how, *(f"{question}: {form}" for question, form in forms.items())])
    table = pl.DataFrame(columns, dict.fromkeys(columns, pl.String), strict=False)
    return table_bytes(table, ending, "disagreements", {"decision": note[:2_000]})


def read_decisions(body: TableBody) -> pl.DataFrame:
    """The rows with a decision. Columns that were empty throughout are not in the sheet."""
    position = {name_key(name): index for index, name in reversed(list(enumerate(body.header)))}
    names = [*DECIDED, *_TRAILING]
    table = pl.DataFrame({name: tidy(body.cells[:, position[name]]) for name in names if name in position})
    table = (unguarded(table) if body.delimited else table).with_columns(file=pl.lit(body.name), line=body.lines)
    table = table.drop_nulls("decision").filter(
        pl.any_horizontal(pl.col(name).ne_missing(name) for name in ("round", "decision"))
    )
    if (unplaced := table.filter(pl.col("round").is_null() | pl.col("question").is_null())).height:
        raise AgreeError(
            f"{first_place(unplaced)}: this decision has no round or no question. Restore the row, or clear it."
        )
    columns = (pl.col(name).fill_null("") if name in table else pl.lit("").alias(name) for name in names)
    return (
        table.select(*columns, "file", "line")
        if table.height
        else pl.DataFrame(schema=dict.fromkeys([*names, "file"], pl.String) | {"line": pl.UInt32})
    )
