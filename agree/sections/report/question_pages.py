"""A question's pages: the trend, the pairs, the labels, and the coders against the reference."""

from collections.abc import Sequence
from dataclasses import replace

from agree.analyses.common.estimates import TOO_FEW, TOO_FEW_SUPPORT
from agree.analyses.guidelines.point_labels import POINT_AGREEMENT
from agree.analyses.report.crowds import FEW_SHARED
from agree.analyses.report.review import QuestionReview
from agree.core import figures
from agree.core.estimates import Estimate
from agree.core.figures import DASH, round_name
from agree.core.measure import CHANCE_CORRECTED_TARGET, LOWER_BAR
from agree.core.study import ORDERED_SCALES, Study
from agree.core.text import capitalised, counted, listing, named, natural_key
from agree.sections.common import calibration, coders, disputes, drift, guidelines, planning, teams
from agree.sections.common.verdicts import pair_phrase, ranked_labels, ranked_pairs
from agree.sections.report import confusions
from agree.tasks.registry import task_named
from reports.document import (
    Block,
    Heading,
    IntervalChart,
    MarkerLine,
    Matrix,
    MatrixCell,
    PlottedValue,
    Table,
    Text,
    Trend,
)

_MATRIX_CODERS = 25
_MATRIX_LABELS = 16
_LOWEST = 15
_MOST_POINTS = 30
_MOST_ROUNDS = 12


def heading_key(review: QuestionReview, section: str) -> str:
    return f"{section}:{review.question.name}"


def question_blocks(review: QuestionReview, study: Study) -> list[Block]:
    titles = {
        own.name: own.title
        for own in (POINT_AGREEMENT, *review.latest.measures["label"], *review.latest.measures["all"])
    }
    sections = {
        "trend": [*_trend(review, study), *drift.paragraph(review.history.drift)],
        "guideline": guidelines.pages(review.guidelines, titles),
        "pairs": _pairs(review, study),
        "teams": teams.pages(review.profiles.teams),
        "coders": coders.pages(review.profiles),
        "task": task_named(review.question.task).pages.report_blocks(review.latest.for_task),
        "labels": [*_labels(review), *confusions.among_coders(review)],
        "reference": _reference(review),
        "discuss": disputes.pages(review.disagreements),
        "plan": planning.pages(review.plan),
        "meaning": calibration.pages(review.calibration, task_named(review.question.task).pages.most_curves),
        "measures": _other_measures(review),
    }
    for name, blocks in sections.items():
        headings = [(index, own) for index, own in enumerate(blocks) if isinstance(own, Heading)]
        for index, heading in headings[-1:] if name == "guideline" else headings[:1]:
            blocks[index] = replace(heading, key=heading_key(review, name))
    return [block for blocks in sections.values() for block in blocks]


def _marks(rows: Sequence[Estimate], with_lower_bar: bool = False) -> list[MarkerLine]:
    target = next((row.target for row in rows if row.target), None)
    marks = [MarkerLine(target, f"target {target:g}")] if target else []
    return marks + (
        [MarkerLine(LOWER_BAR, f"lower bar {LOWER_BAR}")]
        if with_lower_bar and target == CHANCE_CORRECTED_TARGET
        else []
    )


def _trend(review: QuestionReview, study: Study) -> list[Block]:
    title, rows = review.latest.lead("all").title, [past.headline for past in review.history.rounds]
    training = {name for name, known in study.rounds.items() if known.training}
    dated = any(row.round in study.round_dates for row in rows)
    table = Table(
        [
            "Round",
            *["Date"] * dated,
            "Coders",
            f"{capitalised(review.latest.noun)}s",
            "Done by 2+",
            "Raw",
            capitalised(title),
            "95% interval",
            "Target",
        ],
        [
            [
                f"{row.round}{' (training)' * (row.round in training)}",
                *[str(study.round_dates.get(row.round or "", DASH))] * dated,
                *(f"{count:,}" for count in (past.coders, past.units, row.items)),
                figures.percent(row.agreement),
                figures.value(row),
                figures.interval(row),
                row.verdict or DASH,
            ]
            for past, row in zip(review.history.rounds, rows, strict=True)
        ],
        "l" + "l" * dated + "rrrrrrl",
    )
    table = figures.without_empty_columns(replace(table, rows=table.rows[-_MOST_ROUNDS:]))
    undefined: list[Block] = [
        Text(
            f"No value in {listing((round_name(row.round) for row in rows if row.undefined == why), 6)}: {why}.",
            quiet=True,
        )
        for why in dict.fromkeys(row.undefined for row in rows if row.undefined)
    ]
    if len(rows) > _MOST_ROUNDS:
        undefined.append(
            Text(f"The table has the last {_MOST_ROUNDS} rounds; the report as HTML or XLSX has all.", quiet=True)
        )
    if sum(row.value is not None for row in rows) < 2:
        return [Heading("Trend", 2), Text("A trend needs two rounds with a value."), table, *undefined]
    points = [PlottedValue(row.round or "", row.value, row.low, row.high, hollow=row.round in training) for row in rows]
    first, *_, last = (row for row in rows if row.value is not None)
    reading = (
        f"{capitalised(title)} of all coders went from {figures.value(first)} in {round_name(first.round)} to "
        f"{figures.value(last)} in {round_name(last.round)}"
    )
    reading += "; the band is its 95% interval." if any(row.low is not None for row in rows) else "."
    reading += " Hollow points are training rounds." if any(point.hollow for point in points) else ""
    versions = [study.rounds[point.name].guideline for point in points]
    effects = [own.effect for own in review.guidelines]
    starts = {versions.index(row.between[1]): row for row in effects}
    events = [MarkerLine(index, f"{versions[index]}: {guidelines.brief(starts[index])}") for index in sorted(starts)]
    reading += " An upright line is a new guideline version." * bool(events)
    reading += f" {capitalised(review.history.relabelled)}." if review.history.relabelled else ""
    chart = Trend(points, _marks(rows, True), "Round", title, events)
    return [Heading("Trend", 2), Text(reading), chart, table, *undefined]


def _one_pair(rows: Sequence[Estimate], title: str) -> list[Block]:
    return [Text(f"{capitalised(title)} is {pair_phrase(row)}.") for row in rows if row.value is not None]


def _pairs(review: QuestionReview, study: Study) -> list[Block]:
    title, rows, coders = review.latest.lead("pair").title, review.latest.select("pair"), review.latest.people.coders
    if len(coders) < 3:
        return (
            []
            if len(coders) < 2 or review.latest.lead("pair").name == review.latest.lead("all").name
            else _one_pair(rows, title)
        )
    blocks: list[Block] = [Heading("Pairs of coders", 2)]
    unlisted = f" {capitalised(review.latest.people.unlisted)}." if review.latest.people.unlisted else ""
    defined, solid = [row for row in rows if row.value is not None], ranked_pairs(rows)
    if not defined:
        reasons = listing(sorted({row.undefined or "" for row in rows}))
        said = f"No pair has a value in this round: {reasons}." if rows else "No pair is scored on its own."
        return [*blocks, Text(said + unlisted)]
    reading = (
        f"{capitalised(title)} in {round_name(review.headline.round)}, on the {review.latest.noun}s that both "
        "coders annotated."
    )
    if len(rows) == 1:
        return [*blocks, Text(f"{reading} There is one pair: {pair_phrase(solid[0])}.{unlisted}")]
    reading += f" Lowest: {pair_phrase(solid[0])}. Highest: {pair_phrase(solid[-1])}.{unlisted}"
    if len(coders) > _MATRIX_CODERS:
        lowest = [
            [
                *row.coders,
                f"{row.items:,}",
                figures.percent(row.agreement),
                figures.value(row),
                figures.interval(row),
            ]
            for row in solid[:_LOWEST]
        ]
        header = ["Coder", "Coder", "Shared", "Raw", capitalised(title), "95% interval"]
        listed = (
            f"{len(coders):,} coders are too many for a matrix, so these are the lowest of "
            f"{counted(len(solid), 'pair')}."
        )
        return [*blocks, Text(f"{reading} {listed}"), figures.without_empty_columns(Table(header, lowest, "llrrrr"))]
    notes = ["Darker is closer agreement."]
    if len(solid) < len(defined):
        notes.append(f"Unshaded pairs share fewer than {FEW_SHARED} {review.latest.noun}s, and are not ranked.")
    if len(defined) < len(rows):
        notes.append("A dash is a pair with nothing in common, or with one and the same answer throughout.")
    return [*blocks, Text(f"{reading} {' '.join(notes)}"), _pair_matrix(rows, solid, coders, study)]


def _pair_matrix(rows: Sequence[Estimate], solid: Sequence[Estimate], coders: Sequence[str], study: Study) -> Matrix:
    ranked = {row.coders for row in solid}
    cells = {
        frozenset(row.coders): MatrixCell(figures.number(row.value), (row.value or 0) * (row.coders in ranked))
        for row in rows
    }
    team = {name: study.coders[name].team for name in coders}
    order = sorted(coders, key=lambda name: (natural_key(team[name] or ""), natural_key(name)))
    return Matrix(
        [f"{name} ({team[name]})" if team[name] else name for name in order],
        order,
        [[cells.get(frozenset((row, column))) for column in order] for row in order],
    )


def _labels(review: QuestionReview) -> list[Block]:
    rows = review.latest.select("all", per_label=True)
    scored = [row for row in rows if row.value is not None]
    if not scored:
        return []
    most = task_named(review.question.task).pages.most_labels or _MOST_POINTS
    title, total = review.latest.lead("label").title, sum(review.latest.label_counts.values())
    reading = f"{capitalised(title)} for each label, with its 95% interval and its share of all labels given."
    if len(ranked := ranked_labels(scored)) > 2 and figures.value(ranked[0]) != figures.value(ranked[-1]):
        reading += f" {named(ranked[0].label)} is the weakest, and {named(ranked[-1].label)} the strongest."
    if review.question.scale in ORDERED_SCALES:
        reading += " Here a near miss counts as a full disagreement, so these values tend to lie below the overall one."
    if review.question.scale not in ORDERED_SCALES or len(scored) > most:
        scored.sort(key=lambda row: ((row.support or 0) < TOO_FEW_SUPPORT, row.value))
    if len(scored) > most:
        reading += (
            f" Shown are {most} of {len(scored):,}: the weakest, with those on fewer than {TOO_FEW_SUPPORT} "
            f"{review.latest.labelled}s put last. The report as HTML or XLSX has all."
        )
    if undefined := [named(row.label) for row in rows if row.value is None]:
        scored_noun = review.latest.labelled
        reading += f" No value for {listing(undefined, 6)}: given never, or always, among the {scored_noun}s scored."
    points = []
    for row in scored[:most]:
        uses, support = review.latest.label_counts[row.label or ""], row.support or 0
        few = support < TOO_FEW_SUPPORT
        figure = f"{TOO_FEW}: {counted(support, review.latest.labelled)}" if few else figures.with_interval(row)
        points.append(
            PlottedValue(
                row.label or "", row.value, row.low, row.high, f"{figure} · {figures.percent(uses / total)}", few
            )
        )
    return [Heading("Labels", 2), Text(reading), IntervalChart(points, _marks(scored), title)]


def _reference(review: QuestionReview) -> list[Block]:
    blocks: list[Block] = [Heading("Coders against the reference", 2)]
    lead = review.latest.lead("reference")
    second = next(iter(review.latest.measures["reference"][1:]), None)
    for reference in review.latest.people.references:
        own = [row for row in review.latest.select("reference") if row.coders[0] == reference]
        rows = sorted(
            (row for row in own if row.measure == lead.name and row.value is not None), key=lambda row: row.value or 0
        )
        if not rows:
            continue
        beside = {row.coders: f" · {figures.value(row)}" for row in own if second and row.measure == second.name}
        points = [
            PlottedValue(
                row.coders[1],
                row.value,
                row.low,
                row.high,
                f"{figures.with_interval(row)} · n = {row.items:,}{beside.get(row.coders, '')}",
                row.items < FEW_SHARED,
            )
            for row in rows[:_MOST_POINTS]
        ]
        amount = f"the number of {review.latest.noun}s"
        listed = f", {amount}, and {second.title}" if second else f" and {amount}"
        reading = (
            f"Each coder's {lead.title} against {named(reference)} in {round_name(review.headline.round)}, with "
            f"its 95% interval{listed}."
        )
        if figures.value(rows[0]) != figures.value(rows[-1]):
            reading += f" {named(rows[0].coders[1])} is farthest from it, and {named(rows[-1].coders[1])} closest."
        if len(rows) > _MOST_POINTS:
            reading += f" Shown are the lowest {_MOST_POINTS} of {len(rows):,}; the report as HTML or XLSX has all."
        blocks += [Text(reading), IntervalChart(points, [], capitalised(lead.title))]
        blocks += _reference_labels(review, reference, [row.coders[1] for row in rows])
        blocks += confusions.with_reference(review, reference)
    return blocks if len(blocks) > 1 else []


def _reference_labels(review: QuestionReview, reference: str, coders: Sequence[str]) -> list[Block]:
    rows = [row for row in review.latest.select("reference", per_label=True) if row.coders[0] == reference]
    labels = list(dict.fromkeys(row.label or "" for row in rows if row.value is not None))
    if not labels or len(labels) > _MATRIX_LABELS or len(coders) > _MATRIX_CODERS:
        return []
    cells = {
        (row.coders[1], row.label): MatrixCell(
            figures.number(row.value), (row.value or 0) * ((row.support or 0) >= TOO_FEW_SUPPORT)
        )
        for row in rows
    }
    reading = (
        f"{review.latest.lead('reference_label').title} against the reference for each label. Darker is better. "
        f"Unshaded cells rest on fewer than {TOO_FEW_SUPPORT} {review.latest.labelled}s, and a dash is a label that "
        "neither gave."
    )
    return [Text(reading), Matrix(coders, labels, [[cells[coder, label] for label in labels] for coder in coders])]


def _other_measures(review: QuestionReview) -> list[Block]:
    if not (others := task_named(review.question.task).pages.other_measures) or len(review.latest.people.coders) < 2:
        return []
    titles = {measure.name: measure.title for measure in review.latest.measures["all"]}
    rows = review.latest.select("all")
    remarks = [row.remark or "" for row in rows]
    table = Table(
        [
            "Measure",
            "Value",
            "95% interval",
            "Shuffled",
            f"{capitalised(review.latest.noun)}s",
            *["Note"] * any(remarks),
        ],
        [
            [
                capitalised(titles[row.measure]),
                figures.value(row),
                figures.interval(row),
                figures.number(row.shuffled),
                f"{row.items:,}",
                *[remark] * any(remarks),
            ]
            for row, remark in zip(rows, remarks, strict=True)
        ],
        "lrrrr" + "l" * any(remarks),
    )
    reading = f"The verdict rests on the first. The others {others}."
    if review.question.scale in ORDERED_SCALES and review.latest.measures["label"]:
        reading += " The κs, S and AC1 count exact matches only, and ICC(·,k) is for the mean of all coders' ratings."
    if any(row.shuffled is not None for row in rows):
        reading += " Shuffled is the value for the same annotations placed at random: that, and not 0, is chance."
    heading = Heading(f"Measures of all coders in {round_name(review.headline.round)}", 2)
    return [heading, Text(reading), figures.without_empty_columns(table)]
