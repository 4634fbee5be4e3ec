"""Who differs from their colleagues, in the terminal and in the report."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from agree.analyses.coders.deviation import (
    LEAST_DEVIATION,
    CoderDeviation,
    ever_flagged,
    in_latest,
    lapsed,
    recovered,
)
from agree.analyses.coders.profiles import CoderProfiles, Profiles
from agree.analyses.common.panel import CROWD
from agree.core import figures
from agree.core.figures import DASH, round_name
from agree.core.results import JsonRows, Results
from agree.core.text import capitalised, counted, listing, named
from agree.sections.common import habits, teams
from reports.document import Block, Heading, IntervalChart, MarkerLine, PlottedValue, Table, Text

_MOST_CODERS = 30
_MEANING = (
    "A coder's deviation is how much more they disagree with the others on an item than those do among themselves, in "
    f"points of the team's agreement. A flag needs a deviation of {LEAST_DEVIATION:.2f} and p < 0.05 after "
    "correction for the number of coders. It doesn't say who is right: two coders who share a mistake get the third "
    "flagged."
)


def _where(row: CoderDeviation) -> str:
    rounds = row.rounds
    return (
        round_name(rounds[0])
        if len(rounds) == 1
        else f"{len(rounds)} rounds from {named(rounds[0])} to {named(rounds[-1])}"
    )


def _highest_first(rows: Sequence[CoderDeviation]) -> list[CoderDeviation]:
    return sorted(rows, key=lambda row: (not ever_flagged(row), row.value is None, -(row.value or 0)))


def _differing(where: str, found: Sequence[CoderDeviation]) -> str:
    who, gaps = listing((named(row.coders[0]) for row in found), 4), listing(map(figures.value, found[:4]))
    verb = "differs" if len(found) == 1 else "differ"
    return f"In {where}, {who} {verb} from their colleagues, by {gaps}{' and less' * (len(found) > 4)}."


def flagged(rows: Sequence[CoderDeviation]) -> str | None:
    said = []
    if sudden := _highest_first([in_latest(row) for row in rows if lapsed(row)]):
        said.append(_differing(round_name(sudden[0].round), sudden))
    if found := [row for row in _highest_first(rows) if row.flagged]:
        said.append(_differing(_where(found[0]), found))
        since = {
            "no longer did in their last": [row for row in found if recovered(row)],
            "took no part in the latest": [row for row in found if row.absent],
        }
        for phrase, group in since.items():
            if names := [named(row.coders[0]) for row in group]:
                said.append(f"{listing(names, 4)} {phrase} round.")
    if names := [named(row.coders[0]) for row in rows if row.outvoted]:
        said.append(f"But {listing(names, 4)} may only be outvoted, by colleagues so alike that they may have copied.")
    return " ".join(said) or None


def verdict(rows: Sequence[CoderDeviation]) -> str:
    if not rows:
        return "There are only models, and they are never flagged."
    untested = [row for row in rows if row.p is None]
    if len(untested) == len(rows):
        best = max(rows, key=lambda row: row.n)
        why = best.note or (
            f"that needs three coders on the same {best.unit}, since of two who disagree either could be the odd one"
        )
        return f"Nobody can be flagged in {_where(best)}: {why}."
    said = flagged(rows) or f"In {_where(rows[0])}, nobody clearly differs from their colleagues."
    names = listing((named(row.coders[0]) for row in untested), 4)
    return said + f" There is too little shared with two colleagues to judge {names}." * bool(untested)


def pages(profiles: Profiles) -> list[Block]:
    rows, tables = profiles.deviations, profiles.tables
    if len(tables["coders"]) < 2:
        return []
    figures_of_each: list[Block] = [
        _table(tables["coders"], rows, with_deviations=False),
        Text(_extent(rows) + _legend(tables["coders"]), quiet=True),
    ]
    return [Heading("Coders", 2), Text(verdict(rows)), *_chart(rows), *figures_of_each, *_habits(rows, tables, True)]


def _habits(rows: Sequence[CoderDeviation], tables: Mapping[str, JsonRows], on_page: bool) -> list[Block]:
    order = [row.coders[0] for row in _highest_first(rows)]
    tables = habits.without_mirror_images(tables, order)
    copied = habits.copies(tables) if on_page else None
    return [
        *([Text(copied)] if copied else []),
        *habits.groups(tables),
        *habits.label_use(tables),
        *habits.confusions(tables, order, [row.coders[0] for row in rows if ever_flagged(row)]),
        *habits.repeats(tables),
        *habits.trends(tables, as_chart=on_page),
    ]


def _point(name: str, row: CoderDeviation) -> PlottedValue:
    text = f"{figures.with_interval(row)} · {counted(row.n, row.unit)}" + " · flagged" * row.flagged
    return PlottedValue(name, row.value, row.low, row.high, text)


def _chart(rows: Sequence[CoderDeviation]) -> list[Block]:
    shown = [row for row in _highest_first(rows) if row.p is not None][:_MOST_CODERS]
    points = []
    for row in shown:
        points.append(_point(row.coders[0], row))
        if lapsed(row) or recovered(row):
            points.append(_point(f"{row.coders[0]}, last round", in_latest(row)))
    cut = f" Shown are the highest {_MOST_CODERS}." * (len(shown) == _MOST_CODERS < len(rows))
    chart = IntervalChart(points, [MarkerLine(LEAST_DEVIATION, "least for a flag")], "Deviation")
    return [Text(_MEANING + cut), chart] if shown else []


def _cell(figure: Mapping[str, Any] | None) -> str:
    return figures.number(figure["value"]) if figure else DASH


def _table(
    profiles: Sequence[Mapping[str, Any]], rows: Sequence[CoderDeviation], with_deviations: bool = True
) -> Table:
    ranked = {row.coders[0]: row for row in _highest_first(rows)}
    by_name = {own["coder"]: own for own in profiles}
    references = list(dict.fromkeys(name for own in profiles for name in own["against"]))
    cells = []
    for name in [*list(ranked)[:_MOST_CODERS], *(name for name in by_name if name not in ranked)]:
        own, row = by_name[name], ranked.get(name)
        standing = (
            [
                figures.with_interval(row) if row.value is not None else DASH,
                "differs in the latest round" if lapsed(row) and not row.flagged else row.verdict or DASH,
            ]
            if row
            else [DASH, "model"]
        )
        cells.append(
            [
                name + " (model)" * (own["role"] == "model" and not with_deviations),
                f"{own['annotated']:,}",
                f"{own['shared']:,}",
                figures.duration(own["median_seconds"]),
                _cell(own["with_colleagues"]),
                _cell(own["team_without"]),
                *(_cell(own["against"].get(reference)) for reference in references),
                *(standing if with_deviations else [DASH, DASH]),
            ]
        )
    header = [
        "Coder",
        f"{capitalised(profiles[0]['counted'])}s done",
        "Also by a colleague",
        "Time each",
        "With others",
        "Team without",
        *(f"Against {name}" for name in references),
    ]
    return figures.without_empty_columns(Table([*header, "Deviation", "Verdict"], cells, f"l{'r' * len(header)}l"))


def _extent(rows: Sequence[CoderDeviation]) -> str:
    cut = f"Shown are the highest {_MOST_CODERS} of {len(rows):,} coders. " * (len(rows) > _MOST_CODERS)
    several = rows and len(rows[0].rounds) > 1
    return cut + (f"These figures pool {_where(rows[0])}. " if several else "")


def _legend(profiles: Sequence[Mapping[str, Any]]) -> str:
    columns = {
        "With others": [own["with_colleagues"] for own in profiles],
        "Team without": [own["team_without"] for own in profiles],
        "Against a reference": [figure for own in profiles for figure in own["against"].values()],
    }
    titles = {
        name: next((own["title"] for own in found if own and own["value"] is not None), None)
        for name, found in columns.items()
    }
    said = "; ".join(f"{name}: {title}" for name, title in titles.items() if title)
    timed = "Time each is the median for an item or document, over all its questions. " * any(
        own["timed"] for own in profiles
    )
    crowd = sum(own["role"] == "coder" for own in profiles) > CROWD
    return (
        timed
        + f"With over {CROWD} coders, only flagged ones get all figures; `agree report --coder` gives anyone's. "
        * crowd
        + f"{capitalised(said)}. Those depend on which items each coder got, so they don't rank coders. " * bool(said)
    )


def coders_blocks(analysis: CoderProfiles) -> list[Block]:
    blocks: list[Block] = []
    for asked in analysis.questions:
        rows, tables = asked.deviations, asked.tables
        profiles = tables["coders"]
        if not profiles:
            continue
        blocks += [Heading(asked.question.name), Text(verdict(rows)), _table(profiles, rows)]
        blocks.append(Text(f"{_extent(rows)}{_legend(profiles)}--json has every figure with its interval.", quiet=True))
        blocks += [*_habits(rows, tables, False), *teams.pages(asked.teams)]
    return [*blocks, Text(_MEANING, quiet=True)]


def coders_summary(results: Results) -> list[Block]:
    return coders_blocks(cast(CoderProfiles, results._analysis))
