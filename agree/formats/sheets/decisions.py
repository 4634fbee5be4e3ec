"""The sheet of disagreements, which comes back with a column of decisions."""

from collections import Counter
from collections.abc import Mapping, Sequence

import polars as pl

from agree.core.columns import tidy
from agree.core.errors import AgreeError
from agree.core.notices import first_place
from agree.core.points import DisputedPoint
from agree.core.study import DECIDED
from agree.core.text import name_key, natural_key
from agree.formats.tables.rows import TableBody
from agree.formats.tables.writing import table_bytes, unguarded

_POINT_COLUMNS = ("document", "item", "place", "text", "kind")
_LAST_COLUMNS = ("suggested", "decision")
_RESERVED = {"rank", "question", "round", *_POINT_COLUMNS, *_LAST_COLUMNS}
# With more coders, most of their cells would be empty, so all answers share one column.
_MOST_CODER_COLUMNS = 30


def is_decision_sheet(header: Sequence[str]) -> bool:
    return {name_key(name) for name in header} >= {"question", "round", *_LAST_COLUMNS}


def votes_text(answers: Mapping[str, str], most_names: int) -> str:
    """Write the coders' answers as `x (anna, ben); y (cleo)`, commonest first."""
    votes = []
    for answer, count in Counter(answers.values()).most_common():
        names = [coder for coder, given in answers.items() if given == answer]
        votes.append(f"{answer} ({', '.join(names) if count <= most_names else f'{count} coders'})")
    return "; ".join(votes)


def sheet_bytes(
    disputed: Mapping[tuple[str, str], Sequence[DisputedPoint]], forms: Mapping[str, str], ending: str
) -> bytes:
    """Write the points of each question and round. `forms` says for each question how a decision is written."""
    points = [point for in_round in disputed.values() for point in in_round]
    columns: dict[str, Sequence[object]] = {"rank": [point.rank for point in points]} if points else {}
    columns["question"] = [question for (question, _), in_round in disputed.items() for _ in in_round]
    columns["round"] = [round_name for (_, round_name), in_round in disputed.items() for _ in in_round]
    descriptions = {name: [getattr(point, name) for point in points] for name in _POINT_COLUMNS}
    columns |= {name: cells for name, cells in descriptions.items() if any(cells)}
    coders = sorted({coder for point in points for coder in point.answers}, key=natural_key)
    if len(coders) > _MOST_CODER_COLUMNS:
        columns["answers"] = [votes_text(point.answers, len(coders)) for point in points]
    else:
        for coder in coders:
            title = f"{coder} (coder)" if name_key(coder) in _RESERVED else coder
            columns[title] = [point.answers.get(coder) for point in points]
    columns["suggested"] = [point.suggestion for point in points]
    columns["decision"] = [point.decision for point in points]
    usage = "Write the answer, or a coder's name for theirs. Delete rows, but no columns. Then: agree import FILE"
    note = "\n".join([usage, *(f"{question}: {form}" for question, form in forms.items())])
    table = pl.DataFrame(columns, dict.fromkeys(columns, pl.String), strict=False)
    return table_bytes(table, ending, "disagreements", {"decision": note[:2_000]})


def read_decisions(body: TableBody) -> pl.DataFrame:
    """Return the rows that have a decision. Columns that were empty throughout are not in the sheet, and are added."""
    position = {name_key(name): index for index, name in reversed(list(enumerate(body.header)))}
    names = [*DECIDED, *_LAST_COLUMNS]
    table = pl.DataFrame({name: tidy(body.cells[:, position[name]]) for name in names if name in position})
    table = (unguarded(table) if body.delimited else table).with_columns(file=pl.lit(body.name), line=body.lines)
    repeats_header = pl.col("round").eq_missing("round") & pl.col("decision").eq_missing("decision")
    table = table.drop_nulls("decision").filter(~repeats_header)
    if not table.height:
        return pl.DataFrame(schema=dict.fromkeys([*names, "file"], pl.String) | {"line": pl.UInt32})
    unplaced = table.filter(pl.col("round").is_null() | pl.col("question").is_null())
    if unplaced.height:
        place = first_place(unplaced)
        raise AgreeError(f"{place}: this decision has no round or no question. Restore the row, or clear it.")
    columns = (pl.col(name).fill_null("") if name in table else pl.lit("").alias(name) for name in names)
    return table.select(*columns, "file", "line")
