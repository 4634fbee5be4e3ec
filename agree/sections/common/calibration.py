"""What a score means: the damage that would give it, and the errors that the coders really make."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from agree.analyses.agreement.calibration import NO_DAMAGES, Calibration, Calibrations, CurvePoint
from agree.core import figures
from agree.core.figures import DASH, round_name
from agree.core.results import JsonRows, Results
from agree.core.text import capitalised, counted, listing, named
from agree.sections.terminal.questions import question_heading, signature
from reports.document import Block, Curves, Heading, MarkerLine, Plot, Table, Text

Tables = Mapping[str, JsonRows]
_MOST = 0.5
# Under this share, a kind of error isn't worth a reader's time.
_NOTABLE = 0.05
_TWO_SIDES = (
    "Among coders, a rate says how far one coder lies from another. Both make errors, so each one's own "
    "rate is lower. Pairs are scored in both directions here, which can move a real score a little."
)


def _sides(tables: Tables) -> list[str | None]:
    return list(dict.fromkeys(row["reference"] for row in tables.get("readings", ())))


def _where(reference: str | None) -> str:
    return f"against {named(reference)}" if reference else "among the coders"


def _apart(value: float, other: float) -> str:
    return figures.number(value, 2 + (round(value, 2) == round(other, 2)))


def _either(phrases: list[str]) -> str:
    return f"{', '.join(phrases[:-1])}, or {phrases[-1]}" if len(phrases) > 1 else phrases[0]


def _reading(tables: Tables, titles: Mapping[str, str], reference: str | None, most: int | None = None) -> str:
    """The leading measure read backwards, for the first `most` kinds of damage."""
    rows = [row for row in tables["readings"] if row["reference"] == reference]
    rows = [row for row in rows if row["measure"] == rows[0]["measure"]][:most]
    phrases = {row["name"]: row["phrase"] for row in tables["damages"]}
    subject = f"{capitalised(titles[rows[0]['measure']])} of {figures.number(rows[0]['observed'])} {_where(reference)}"
    if all(row["rate"] == 0 for row in rows):
        return f"{subject} is what undamaged copies score."
    reached = [phrases[row["damage"]].format(figures.percent(row["rate"])) for row in rows if row["rate"] is not None]
    short = [
        f"{phrases[row['damage']].format(figures.percent(row['highest_rate']))} still gives "
        f"{_apart(row['value_there'], row['observed'])}"
        for row in rows
        if row["rate"] is None and row["highest_rate"]
    ]
    if not reached:
        return f"{subject} is worse than any one kind of damage makes it" + (f": {listing(short)}." if short else ".")
    return f"{subject} is what you would get by {_either(reached)}." + (
        f" {capitalised(listing(short))}." if short and not most else ""
    )


def _kinds(tables: Tables, reference: str | None, most: int | None = None) -> str:
    rows = sorted(
        (row for row in tables["error_kinds"] if row["reference"] == reference), key=lambda row: -row["share"]
    )
    if not rows:
        return ""
    lead, *others = [f"{row['phrase']} ({figures.percent(row['share'])})" for row in rows if row["share"] >= _NOTABLE][
        :most
    ]
    found = (
        f"The real disagreement is mostly {lead}"
        if rows[0]["share"] > _MOST
        else f"The largest part of the real disagreement is {lead}"
    )
    return found + (f". Next: {'; '.join(others)}." if others else ".")


def in_brief(calibration: Calibration) -> str | None:
    """For page one: the leading measure among the coders, or with one coder against the reference."""
    tables, titles = calibration.tables, calibration.titles
    if not (sides := _sides(tables)):
        return None
    return f"{_reading(tables, titles, sides[0], 2)} {_kinds(tables, sides[0], 2)}".strip()


def _cell(row: Mapping[str, Any], open_ended: bool) -> str:
    if row["rate"] is not None:
        return figures.percent(row["rate"])
    if not row["highest_rate"]:
        return DASH
    unmoved = row["value_there"] == 1 > row["observed"]
    return (
        "never"
        if unmoved or (row["highest_rate"] == 1 and not open_ended)
        else f"> {figures.percent(row['highest_rate'])}"
    )


def _findings(tables: Tables, titles: Mapping[str, str]) -> list[Block]:
    blocks: list[Block] = []
    open_ended = {row["name"]: row["open_ended"] for row in tables["damages"]}
    for reference in _sides(tables):
        rows = [row for row in tables["readings"] if row["reference"] == reference]
        by_measure: dict[str, list[str]] = {}
        for row in rows:
            by_measure.setdefault(
                row["measure"], [capitalised(titles[row["measure"]]), figures.number(row["observed"])]
            ).append(_cell(row, open_ended[row["damage"]]))
        header = ["Measure", "Real score", *(capitalised(row["title"]) for row in tables["damages"])]
        blocks.append(Text(f"{_reading(tables, titles, reference)} {_kinds(tables, reference)}".strip()))
        if len(by_measure) > 1:
            blocks.append(Table(header, list(by_measure.values()), "lr" + "r" * len(tables["damages"])))
    return blocks


def _method(tables: Tables, repeats: int) -> str:
    first = tables["damages"][0]
    whose = named(first["damaged"][0]) if len(first["damaged"]) == 1 else "each coder"
    sampled = (
        f" A seeded sample of {figures.percent(first['share_used'])} stands for them."
        if first["share_used"] < 1
        else ""
    )
    said = (
        f"Copies of the annotations of {whose} were damaged {counted(repeats, 'time')} at each rate, and scored "
        f"against the originals.{sampled}"
    )
    if len({(row["reference"], row["measure"]) for row in tables["readings"]}) > len(_sides(tables)):
        said += (
            " A table gives the rate at which each measure reaches its real score; “>” means that it had not at "
            "the highest rate tried."
        )
    return said + f" {_TWO_SIDES}" * (None in _sides(tables))


def pages(calibration: Calibration, most_curves: int | None) -> list[Block]:
    if not calibration.rows:
        return []
    tables, titles, plots = calibration.tables, calibration.titles, []
    names = {row["name"]: capitalised(row["title"]) for row in tables["damages"]}
    for measure in dict.fromkeys(row.measure for row in calibration.rows):
        lines: dict[str, list[tuple[float, float]]] = {}
        for row in calibration.rows:
            if row.measure == measure and row.value is not None:
                lines.setdefault(names[row.damage], []).append((row.rate, row.value))
        real = {row["reference"]: row["observed"] for row in tables["readings"] if row["measure"] == measure}
        marks = [MarkerLine(value, f"Real score {_where(reference)}") for reference, value in real.items()]
        plots.append(Plot(capitalised(titles[measure]), lines, marks))
    reading = "Each line is one kind of damage. Where it crosses the real score, that much damage explains the score."
    return [
        Heading("What the score means on these data", 2),
        Text(reading),
        Curves(plots[:most_curves], "Rate of damage"),
        *_findings(tables, titles),
        Text(_method(tables, max(row.n for row in calibration.rows)), quiet=True),
    ]


def why_none(calibration: Calibration) -> str:
    """Says why a question has no reading."""
    if not calibration.task_has_damages:
        return f"{named(calibration.question.name)} can't be calibrated: {NO_DAMAGES}."
    return "That needs a score on answers that make some distinction."


def calibration_blocks(calibrations: Calibrations) -> list[Block]:
    titles = calibrations.titles
    blocks: list[Block] = []
    for calibration in calibrations.questions:
        rows, tables = calibration.rows, calibration.tables
        if not calibration.task_has_damages:
            blocks.append(Text(why_none(calibration)))
        elif rows:
            blocks.append(Heading(f"{question_heading(calibration.question).text}, {round_name(calibration.round)}"))
            blocks += _findings(tables, titles) or [
                Text("No two annotations overlap, so there is no real score to read.")
            ]
            blocks += [Text(f"\nThe curves of {titles[rows[0].measure]}:"), _curve_table(rows, tables)]
            blocks.append(Text(_method(tables, max(row.n for row in rows)), quiet=True))
    if not blocks:
        needs = "annotations that make some distinction, and a measure that can be scored on damaged copies"
        blocks.append(Text(f"There is nothing to calibrate: that needs {needs}."))
    return [*blocks, signature(calibrations.settings)]


def _curve_table(rows: Sequence[CurvePoint], tables: Tables) -> Table:
    values = {(row.damage, row.rate): row.value for row in rows if row.measure == rows[0].measure}
    rates = (0.01, 0.1, 0.2, 0.3, 0.4, 0.49)
    cells = [
        [capitalised(own["title"]), *(figures.number(values.get((own["name"], rate))) for rate in rates)]
        for own in tables["damages"]
    ]
    return Table(["Damage", *map(figures.percent, rates)], cells, "l" + "r" * len(rates))


def calibration_summary(results: Results) -> list[Block]:
    return calibration_blocks(cast(Calibrations, results._analysis))
