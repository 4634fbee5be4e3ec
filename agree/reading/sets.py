"""Cells that hold several labels."""

import json
import re
from collections import Counter

import polars as pl

from agree.core.columns import distinct
from agree.core.notices import Notice, first_place
from agree.core.study import NOTHING_MARKED, ORDERED_SCALES, Question
from agree.core.text import quote, tidy
from agree.formats.tables.typed import cell_text

_PYTHON_LIST = re.compile(r"\['[^']*'(, ?'[^']*')*\]")


def as_members(rows: pl.DataFrame, separator: str | None) -> pl.DataFrame:
    """Return a row for each member of a cell that is a JSON list or holds the separator. `[]` is the empty set."""
    members: dict[str, list[str | None]] = {}
    for cell in distinct(rows["label"]):
        listed = [] if cell == NOTHING_MARKED else _json_list(cell)
        texts = [cell] if listed is None else [cell_text(member) or "" for member in listed]
        # Splitting a list's members too means that stored members never split any further.
        written = [part for text in texts for part in (text.split(separator) if separator else [text])]
        labels = dict.fromkeys(map(tidy, written))
        members[cell] = [label for label in labels if label] or [None]
    pairs = [(cell, label) for cell, labels in members.items() for label in labels]
    table = pl.DataFrame(pairs, {"label": pl.Categorical, "member": pl.Categorical}, orient="row")
    return rows.join(table, on="label", how="left", maintain_order="left").with_columns(label="member").drop("member")


def unsplit_sets(rows: pl.DataFrame, labels: list[str], question: Question, separator: str | None) -> list[Notice]:
    """Return a notice of the cells that look like several labels but count as one, if there are any."""
    if question.scale in ORDERED_SCALES or separator:
        return []
    if question.scale == "set":
        # A comma is common inside one label, so it is suspect only if its parts occur in other labels too.
        parts_of = {label: set(map(tidy, label.split(","))) for label in labels}
        uses = Counter(part for parts in parts_of.values() for part in parts)
        suspects = [label for label in labels if "," in label and all(uses[part] > 1 for part in parts_of[label])]
        suspects += [label for label in labels if re.search("[;|]", label)]
    else:
        suspects = [label for label in labels if _json_list(label) and re.search("['\"]", label)]
    if not suspects:
        return []
    remedy = "--separator" if question.scale == "set" else "--scale set"
    cells = rows.filter(pl.col("label").is_in(suspects))
    reason = f"Cells of {quote(question.name)} that look like several labels, and count as one (add {remedy})"
    return [Notice(reason, place=f"first in {first_place(cells)}", count=cells.height)]


def _json_list(cell: str) -> list[object] | None:
    """Return the members of a JSON list, or of a list of strings as pandas writes it. None for any other cell."""
    if _PYTHON_LIST.fullmatch(cell):
        return list(re.findall("'([^']*)'", cell))
    try:
        members = json.loads(cell) if cell.startswith("[") else None
    except (ValueError, RecursionError):
        return None
    return members if isinstance(members, list) else None
