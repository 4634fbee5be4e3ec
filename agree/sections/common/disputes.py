"""What to discuss, in the terminal and in the report."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, cast

from agree.analyses.adjudication.disputes import Disagreements, Disputes
from agree.core import figures
from agree.core.figures import DASH, round_name
from agree.core.results import Results
from agree.core.text import capitalised, counted, named, set_members, set_name
from agree.formats.sheets.decisions import suggestion, votes_text
from reports.document import Block, Heading, Table, Text

_PRINTED, _MOST_ANSWERS, _LONGEST_ANSWER = 15, 5, 110
_LONGEST_TEXT, _AROUND_A_PLACE = 160, 64


def where(row: Mapping[str, Any]) -> str:
    """A point's name. A sentence's often starts with its document's."""
    document, item = row["document"], row["item"]
    # Item 12 of document 1 does not.
    if item.startswith(document) and not (document[-1:] + item[len(document) :] + " ")[:2].isalnum():
        document = ""
    return ", ".join(filter(None, (document, item, row["place"])))


def excerpt(row: Mapping[str, Any], most: int = _LONGEST_TEXT) -> str:
    """Around the place, which stands in brackets, if there is one."""
    text = " ".join((row["text"] or "").split())
    mark = text.find("[|]" if "[|]" in text else f"[{row['place'].replace(' ', ':', 1)}]") if row["place"] else 0
    mark = text.find("[") + most // 4 if mark < 0 else mark
    start = max(min(mark - most // 2, len(text) - most), 0)
    return "…" * bool(start) + text[start : start + most] + "…" * (start + most < len(text))


def _context(row: Mapping[str, Any]) -> str:
    return excerpt(row, _AROUND_A_PLACE if row["place"] else _LONGEST_TEXT)


def _count(facts: Mapping[str, Any], name: str | None) -> str:
    noun = facts["decides"]
    if not facts["compared"]:
        return f"In {round_name(name)} there is nothing to discuss: no {noun} has two coders' answers to compare."
    said = f"In {round_name(name)}, coders differ on {facts['disputed']:,} of {counted(facts['compared'], noun)}"
    said += " where anyone marked something." if noun == "place" else " that two or more annotated."
    if facts["undecided"] < facts["disputed"]:
        said += f" Still undecided: {facts['undecided']:,}."
    if facts["tied"] == facts["disputed"]:
        return said + " None has a majority." * bool(facts["tied"])
    return said + f" On {facts['tied']:,} the vote is tied." * bool(facts["tied"])


def _table(rows: Sequence[Mapping[str, Any]], noun: str) -> list[Block]:
    cells = [
        [
            where(row),
            _context(row) or DASH,
            row.get("kind", DASH),
            votes_text(row["answers"], 4),
            suggestion(row),
        ]
        for row in rows
    ]
    table = Table([capitalised(noun), "Text", "Kind", "Answers", "Suggested"], cells, "lllll")
    return [figures.without_empty_columns(table)] if rows else []


def clipped(answer: str, most: int = _LONGEST_ANSWER) -> str:
    answer = " ".join(answer.split())
    return answer if len(answer) <= most else f"{answer[: most - 1]}…"


def in_brief(disagreements: Disagreements) -> str:
    tables = disagreements.tables
    first = [named(where(row)) for row in tables["disagreements"][:2]]
    return _count(tables["disputed"][0], disagreements.round) + f" Start with {' and '.join(first)}." * bool(first)


def _answer_lines(row: Mapping[str, Any], of_sets: bool) -> str:
    """Commonest first. Of sets, only what not everybody has."""
    answers: dict[str, str] = row["answers"]
    if of_sets and (common := set.intersection(*(set(set_members(own)) for own in answers.values()))):
        rest = {coder: set_name(x for x in set_members(own) if x not in common) for coder, own in answers.items()}
        answers = {coder: f"also {own}" if own else "no more" for coder, own in rest.items()}
        return f"All: {clipped(set_name(sorted(common)))}\n{_answer_lines({'answers': answers}, False)}"
    lines = [
        votes_text({coder: clipped(answer) for coder, own in answers.items() if own == answer}, 3)
        for answer, _ in Counter(answers.values()).most_common()
    ]
    return ("\n" if sum(map(len, lines)) > _AROUND_A_PLACE else "; ").join(
        [*lines[:_MOST_ANSWERS], *[f"and {len(lines) - _MOST_ANSWERS:,} more"] * (len(lines) > _MOST_ANSWERS)]
    )


def pages(disagreements: Disagreements) -> list[Block]:
    [facts], rows = disagreements.tables["disputed"], disagreements.tables["disagreements"]
    if not rows:
        return []
    cells = [
        [
            "\n".join(filter(None, (where(row) + f" ({row.get('kind')})" * ("kind" in row), _context(row)))),
            _answer_lines(row, of_sets=disagreements.question.scale == "set"),
        ]
        for row in rows
    ]
    reading = (
        " The worst follow, each with the commonest answer first, which may be wrong. "
        "`agree disagreements -o FILE.xlsx` lists all, with a column for the decisions."
    )
    return [
        Heading("To discuss", 2),
        Text(_count(facts, disagreements.round) + reading),
        Table([capitalised(facts["decides"]), "Answers"], cells, "ll"),
    ]


def disagreements_blocks(disputes: Disputes, output: str | None) -> list[Block]:
    blocks: list[Block] = []
    for asked in disputes.questions:
        [facts] = asked.tables["disputed"]
        rows = [row for row in asked.tables["disagreements"] if row["decision"] is None]
        blocks += [Heading(asked.question.name), Text(_count(facts, asked.round))]
        blocks += _table(rows[:_PRINTED], facts["decides"])
        blocks += [Text(f"… and {len(rows) - _PRINTED:,} more.")] * (len(rows) > _PRINTED)
    if not output:
        return [*blocks, Text("\n-o FILE.xlsx writes them all, with a column for the decisions.", quiet=True)]
    if not any(asked.tables["disagreements"] for asked in disputes.questions):
        return [*blocks, Text(f"\nWrote {output}, with no rows.")]
    accepting = min(asked.tables["disputed"][0]["accepting"] for asked in disputes.questions)
    how = f"an answer, a coder's name, or {accepting} for the suggested one"
    return [
        *blocks,
        Text(f"\nWrote {output}. Fill in its column `decision` with {how}. Then run: agree import {output}"),
    ]


def disagreements_summary(results: Results, output: str | None) -> list[Block]:
    return disagreements_blocks(cast(Disputes, results._analysis), output)
