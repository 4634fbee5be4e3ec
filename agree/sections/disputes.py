"""What to discuss, in the terminal and in the report."""

from collections.abc import Mapping, Sequence
from typing import Any

from agree.formats.decisions import suggestion, votes_text
from agree.results import Results
from agree.results import Table as Rows
from agree.sections import figures
from agree.sections.figures import DASH, round_name
from agree.text import capitalised, counted
from reports.document import Block, Heading, Table, Text

_PRINTED = 15
_LONGEST_TEXT, _AROUND_A_PLACE = 160, 64


def where(row: Mapping[str, Any]) -> str:
    """A point's name. A sentence's often starts with its document's."""
    document = "" if row["item"].startswith(row["document"]) else row["document"]
    return ", ".join(filter(None, (document, row["item"], row["place"])))


def excerpt(row: Mapping[str, Any], most: int = _LONGEST_TEXT) -> str:
    """Around the place, which stands in brackets, if there is one."""
    text = " ".join((row["text"] or "").split())
    mark = text.find("[|]" if "[|]" in text else f"[{row['place'].replace(' ', ':', 1)}]") if row["place"] else 0
    mark = text.find("[") + most // 4 if mark < 0 else mark
    start = max(min(mark - most // 2, len(text) - most), 0)
    return "…" * bool(start) + text[start : start + most] + "…" * (start + most < len(text))


def _count(facts: Mapping[str, Any], name: str | None) -> str:
    noun = facts["decides"]
    if not facts["compared"]:
        return f"In {round_name(name)} there is nothing to discuss: no {noun} has two coders' answers to compare."
    said = f"In {round_name(name)}, coders differ on {facts['disputed']:,} of {counted(facts['compared'], noun)}"
    said += " where anyone marked something." if noun == "place" else " that two or more annotated."
    if facts["undecided"] < facts["disputed"]:
        said += f" Still undecided: {facts['undecided']:,}."
    return said + f" On {facts['tied']:,} the vote is tied." * bool(facts["tied"])


def _table(rows: Sequence[Mapping[str, Any]], noun: str) -> list[Block]:
    cells = [
        [
            where(row),
            excerpt(row, _AROUND_A_PLACE if row["place"] else _LONGEST_TEXT) or DASH,
            row.get("kind", DASH),
            votes_text(row["answers"], 4),
            suggestion(row),
        ]
        for row in rows
    ]
    table = Table([capitalised(noun), "Text", "Kind", "Answers", "Suggested"], cells, "lllll")
    return [figures.without_empty_columns(table)] if rows else []


def pages(tables: Mapping[str, Rows], name: str | None) -> list[Block]:
    [facts], rows = tables["disputed"], tables["disagreements"]
    reading = (
        " The worst of all follow; the suggestion is the commonest answer, which may be wrong. "
        "`agree disagreements -o FILE.xlsx` lists all, with a column for the decisions."
    )
    return [Heading("To discuss", 2), Text(_count(facts, name) + reading * bool(rows)), *_table(rows, facts["decides"])]


def disagreements_summary(results: Results, output: str | None) -> list[Block]:
    blocks: list[Block] = []
    for facts in results.tables["disputed"]:
        rows = [
            row
            for row in results.tables["disagreements"]
            if row["question"] == facts["question"] and row["decision"] is None
        ]
        blocks += [
            Heading(facts["question"]),
            Text(_count(facts, facts["round"])),
            *_table(rows[:_PRINTED], facts["decides"]),
        ]
        blocks += [Text(f"… and {len(rows) - _PRINTED:,} more.")] * (len(rows) > _PRINTED)
    if not output:
        return [*blocks, Text("\n-o FILE.xlsx writes them all, with a column for the decisions.", quiet=True)]
    if not results.tables["disagreements"]:
        return [*blocks, Text(f"\nWrote {output}, with no rows.")]
    how = (
        f"an answer, a coder's name, or {min(own['accepting'] for own in results.tables['disputed'])} for the "
        "suggested one"
    )
    return [
        *blocks,
        Text(f"\nWrote {output}. Fill in its column `decision` with {how}. Then run: agree import {output}"),
    ]
