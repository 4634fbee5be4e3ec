"""What a score means: the damage that would give it, and the errors that the coders really make."""

from collections.abc import Sequence

from agree.analyses.agreement.calibration import NO_DAMAGES, Calibration, Calibrations
from agree.analyses.agreement.curves import Reading
from agree.core.figures import DASH, number, percent, round_name
from agree.core.text import capitalised, counted, listing, named
from agree.sections.terminal.heading_and_signature import question_heading, signature
from agree.tasks.common.damage import ErrorKind
from reports.document import Block, Curves, Heading, MarkerLine, Plot, Table, Text

# Under this share, a kind of error isn't worth a reader's time.
_LEAST_SHARE = 0.05
_TABLED_RATES = (0.01, 0.1, 0.2, 0.3, 0.4, 0.49)


def in_brief(calibration: Calibration) -> str | None:
    """Say for page one what the leading score means: among the coders, or with one coder against the reference."""
    return _meaning(calibration, calibration.readings[0].reference, most=2) if calibration.readings else None


def why_none(calibration: Calibration) -> str:
    """Say why a question has no calibration."""
    if NO_DAMAGES in calibration.notes:
        return f"{named(calibration.question.name)} can't be calibrated: {NO_DAMAGES}."
    return "That needs a score on answers that make some distinction."


def pages(calibration: Calibration, most_curves: int | None) -> list[Block]:
    heading = Heading("What the score means on these data", 2)
    if not calibration.rows:
        return [heading, Text(why_none(calibration))] if NO_DAMAGES in calibration.notes else []
    plots = [_plot(calibration, measure) for measure in dict.fromkeys(row.measure for row in calibration.rows)]
    legend = "Each line is one kind of damage. Where it crosses the real score, that much damage explains the score."
    curves = Curves(plots[:most_curves], "Rate of damage")
    return [heading, Text(legend), curves, *_readings(calibration), _method(calibration)]


def calibration_blocks(calibrations: Calibrations) -> list[Block]:
    blocks: list[Block] = []
    for calibration in calibrations.questions:
        if NO_DAMAGES in calibration.notes:
            blocks.append(Text(why_none(calibration)))
        elif calibration.rows:
            blocks.append(Heading(f"{question_heading(calibration.question).text}, {round_name(calibration.round)}"))
            blocks += _readings(calibration) or [Text("No two annotations overlap, so there is no real score to read.")]
            blocks += [*_curve_table(calibration), _method(calibration)]
    if not blocks:
        needs = "annotations that make some distinction, and a measure that can be scored on damaged copies"
        blocks.append(Text(f"There is nothing to calibrate: that needs {needs}."))
    return [*blocks, signature(calibrations.settings)]


def _scope_phrase(reference: str | None) -> str:
    return f"against {named(reference)}" if reference else "among the coders"


def _meaning(calibration: Calibration, reference: str | None, most: int | None = None) -> str:
    """Say how much damage would give the leading score, and name the real errors. List up to `most` kinds of each."""
    readings = [reading for reading in calibration.readings if reading.reference == reference]
    readings = [reading for reading in readings if reading.measure == readings[0].measure][:most]
    phrases = {damage.name: damage.phrase for damage in calibration.damages}
    observed = readings[0].observed
    reached, unreached = [], []
    for reading in readings:
        if reading.rate is not None:
            reached.append(phrases[reading.damage].format(percent(reading.rate)))
        elif reading.highest_rate and reading.value_there is not None:
            digits = 3 if round(reading.value_there, 2) == round(observed, 2) else 2
            damage = phrases[reading.damage].format(percent(reading.highest_rate))
            unreached.append(f"{damage} still gives {number(reading.value_there, digits)}")
    if all(reading.rate == 0 for reading in readings):
        meaning = "what undamaged copies score."
    elif not reached:
        meaning = "worse than any one kind of damage makes it" + (f": {listing(unreached)}." if unreached else ".")
    else:
        either = f"{', '.join(reached[:-1])}, or {reached[-1]}" if len(reached) > 1 else reached[0]
        others = f" {capitalised(listing(unreached))}." if unreached and not most else ""
        meaning = f"what you would get by {either}.{others}"
    score = f"{capitalised(calibration.titles[readings[0].measure])} of {number(observed)} {_scope_phrase(reference)}"
    return f"{score} is {meaning} {_real_errors(calibration.error_kinds[reference], most)}".strip()


def _real_errors(kinds: Sequence[ErrorKind], most: int | None) -> str:
    if not kinds:
        return ""
    kinds = sorted(kinds, key=lambda kind: -kind.share)
    phrases = [f"{kind.phrase} ({percent(kind.share)})" for kind in kinds if kind.share >= _LEAST_SHARE]
    largest, *others = phrases[:most]
    rest = f" Next: {'; '.join(others)}." if others else ""
    if kinds[0].share > 0.5:
        return f"The real disagreement is mostly {largest}.{rest}"
    return f"The largest part of the real disagreement is {largest}.{rest}"


def _readings(calibration: Calibration) -> list[Block]:
    """Say what the real scores mean, with a table of rates where there are several measures."""
    blocks: list[Block] = []
    open_ended = {damage.name: damage.open_ended for damage in calibration.damages}
    header = ["Measure", "Real score", *(capitalised(damage.title) for damage in calibration.damages)]
    for reference in dict.fromkeys(reading.reference for reading in calibration.readings):
        rows: dict[str, list[str]] = {}
        for reading in calibration.readings:
            if reading.reference == reference:
                first_cells = [capitalised(calibration.titles[reading.measure]), number(reading.observed)]
                rows.setdefault(reading.measure, first_cells).append(_rate_cell(reading, open_ended[reading.damage]))
        blocks.append(Text(_meaning(calibration, reference)))
        if len(rows) > 1:
            blocks.append(Table(header, list(rows.values()), "l".ljust(len(header), "r")))
    return blocks


def _rate_cell(reading: Reading, open_ended: bool) -> str:
    if reading.rate is not None:
        return percent(reading.rate)
    if not reading.highest_rate:
        return DASH
    unmoved = reading.value_there == 1 and reading.observed < 1
    exhausted = reading.highest_rate == 1 and not open_ended
    return "never" if unmoved or exhausted else f"> {percent(reading.highest_rate)}"


def _method(calibration: Calibration) -> Text:
    whose = named(calibration.damaged[0]) if len(calibration.damaged) == 1 else "each coder"
    times = counted(max(row.n for row in calibration.rows), "time")
    text = f"Copies of the annotations of {whose} were damaged {times} at each rate, and scored against the originals."
    if calibration.share_used < 1:
        text += f" A seeded sample of {percent(calibration.share_used)} stands for them."
    references = {reading.reference for reading in calibration.readings}
    if len({(reading.reference, reading.measure) for reading in calibration.readings}) > len(references):
        text += (
            " A table gives the rate at which each measure reaches its real score; “>” means that it had not at "
            "the highest rate tried."
        )
    if None in references:
        text += (
            " Among coders, a rate says how far one coder lies from another. Both make errors, so each one's own "
            "rate is lower. Pairs are scored in both directions here, which can move a real score a little."
        )
    return Text(text, quiet=True)


def _plot(calibration: Calibration, measure: str) -> Plot:
    names = {damage.name: capitalised(damage.title) for damage in calibration.damages}
    lines: dict[str, list[tuple[float, float]]] = {}
    for row in calibration.rows:
        if row.measure == measure and row.value is not None:
            lines.setdefault(names[row.damage], []).append((row.rate, row.value))
    scores = {reading.reference: reading.observed for reading in calibration.readings if reading.measure == measure}
    markers = [MarkerLine(score, f"Real score {_scope_phrase(reference)}") for reference, score in scores.items()]
    return Plot(capitalised(calibration.titles[measure]), lines, markers)


def _curve_table(calibration: Calibration) -> list[Block]:
    lead = calibration.rows[0].measure
    values = {(row.damage, row.rate): row.value for row in calibration.rows if row.measure == lead}
    rows = [
        [capitalised(damage.title), *(number(values.get((damage.name, rate))) for rate in _TABLED_RATES)]
        for damage in calibration.damages
    ]
    table = Table(["Damage", *map(percent, _TABLED_RATES)], rows, "lrrrrrr")
    return [Text(f"\nThe curves of {calibration.titles[lead]}:"), table]
