"""Segmentations with no times: segment lengths, and one segment a line."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from agree.core import limits
from agree.core.columns import tidy as tidy_column
from agree.core.errors import AgreeError
from agree.core.nesting import parsed_json
from agree.core.notices import Notice, locate
from agree.core.text import as_number, quote, tidy
from agree.formats.segments.stretches import Segmentations
from agree.tasks.segments.storage import EDGE

# A document (None if the file names none), a coder, the segments' lengths, their line, and their place in words.
Masses = tuple[str | None, str, list[Any], int, str]


def read_lines(text: str, name: str) -> Segmentations:
    """Tokens are what stands between spaces."""
    lines = pl.DataFrame({"text": text.split("\n")}).with_row_index("line", 1)
    tokens = lines.with_columns(pl.col("text").str.extract_all(r"\S+")).explode("text", empty_as_null=True)
    tokens = tokens.with_columns(tidy_column(tokens["text"])).drop_nulls("text")
    ends_line = pl.col("line") != pl.col("line").shift(-1)
    return Segmentations(
        [tokens.with_columns(position=pl.int_range(1, pl.len() + 1), boundary=pl.when(ends_line).then(pl.lit(EDGE)))]
    )


def read_masses(text: str, name: str) -> Segmentations:
    """segeval's JSON, its table of lengths, or its table of each position's segment number."""
    segmentations = Segmentations()
    owners: dict[tuple[str | None, str], int] = {}
    ends = []
    for document, coder, written, line, place in (_from_json if text.lstrip().startswith("{") else _from_table)(
        text, name
    ):
        if (document, coder) in owners:
            raise AgreeError(
                f"{place}: the coder {quote(coder)} has segments for this document already. Keep one list."
            )
        masses = _lengths(written, place)
        if dropped := int((masses == 0).sum()):
            segmentations.notices.append(
                Notice("Segments of no length, dropped", name, place.removeprefix(f"{name}, "), dropped)
            )
        if masses.any():
            owners[document, coder] = line
            ends.append(np.cumsum(masses[masses > 0]))
        else:
            segmentations.notices.append(
                Notice("Coders with no segment, who count as absent", name, place.removeprefix(f"{name}, "))
            )
    if ends:
        schema = {"document": pl.Categorical, "coder": pl.Categorical, "line": pl.UInt32}
        table = pl.DataFrame([(*owner, line) for owner, line in owners.items()], schema, orient="row")
        owner = np.repeat(np.arange(len(ends)), list(map(len, ends)))
        follows = pl.Series(np.append(owner[1:] == owner[:-1], False))
        boundary = pl.when(follows).then(pl.lit(EDGE, pl.Categorical))
        segmentations.frames.append(table[owner].with_columns(position=np.concatenate(ends), boundary=boundary))
    return segmentations


def _lengths(written: list[Any], place: str) -> Any:
    def is_length(mass: object) -> bool:
        return type(mass) in (int, float) and isinstance(mass, int | float) and mass >= 0 and mass % 1 == 0

    if set(map(type, written)) != {int} or min(written) < 0:
        for mass in written:
            if not is_length(mass):
                raise AgreeError(f"{place}: {quote(str(mass))} is not a segment's length. Lengths are whole numbers.")
    if sum(written) > limits.POSITIONS:
        raise AgreeError(
            f"{place}: the lengths add up to more than the limit of {limits.POSITIONS:,}. Split the document."
        )
    return np.array(written, np.int64)


def _from_json(text: str, name: str) -> Iterator[Masses]:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        content: dict[str, Any] = {}
        for key, value in pairs:
            if content.setdefault(tidy(key), value) is not value:
                raise AgreeError(f"{name}: {quote(key)} stands twice in one object. Keep one.")
        return content

    shape = 'It should look like {"items": {"document": {"coder": [2, 3, 1]}}}.'
    content = parsed_json(text, name, shape, without_repeats)
    items = content.get("items")
    if content.get("segmentation_type", "linear") != "linear" or not isinstance(items, dict):
        raise AgreeError(f"{name} holds no linear segmentations. {shape}")
    for document, coders in items.items():
        for coder, masses in coders.items() if isinstance(coders, dict) else [("", None)]:
            place = f"{name}, document {quote(document)}, coder {quote(coder)}"
            if not isinstance(masses, list) or not coder:
                raise AgreeError(f"{place}: there is no named list of lengths. {shape}")
            yield document, coder, masses, 1, place


def _from_table(text: str, name: str) -> Iterator[Masses]:
    numbered, started = False, False
    for number, line in enumerate(text.split("\n"), 1):
        separator = next((mark for mark in "\t;," if mark in line), None)
        coder, *cells = [cell.strip().strip('"') for cell in line.split(separator)] or [""]
        cells, place = [cell for cell in cells if cell], locate(name, number)
        if not started and coder.lower() == "coder" and not any(map(str.isdecimal, cells)):
            numbered = any(cell.lower() == "positions" for cell in cells)
        elif coder:
            started = True
            values = [cell if (value := as_number(cell)) is None or value % 1 else int(value) for cell in cells]
            yield (
                None,
                tidy(coder),
                [len(list(run)) for _, run in groupby(values)] if numbered else values,
                number,
                place,
            )
        elif cells:
            raise AgreeError(f"{place}: the coder's name is missing before the lengths.")
