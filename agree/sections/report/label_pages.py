"""A question's pages on its labels: how each fares, which are confused, and the coders against the reference."""

from collections.abc import Sequence

from agree.analyses.common.estimates import TOO_FEW, TOO_FEW_SUPPORT
from agree.analyses.report.crowds import FEW_SHARED
from agree.analyses.report.latest_round import Confusions, LatestRound
from agree.analyses.report.review import QuestionReview
from agree.core import figures
from agree.core.estimates import Estimate
from agree.core.study import ORDERED_SCALES
from agree.core.text import capitalised, counted, listing, named, natural_key
from agree.sections.common.disputes import clipped
from agree.sections.common.verdicts import ranked_labels
from agree.tasks.registry import task_named
from reports.document import Block, Heading, IntervalChart, MarkerLine, Matrix, MatrixCell, PlottedValue, Table, Text

MATRIX_CODERS = 25
_MATRIX_LABELS = 16
_MATRIX_ANSWERS = 14
_LONGEST_ANSWER = 40
_MOST_CONFUSIONS = 8
_MOST_PLOTTED = 30


def target_lines(rows: Sequence[Estimate]) -> list[MarkerLine]:
    """Return the line that marks these rows' target in a chart, if they have one."""
    target = next((row.target for row in rows if row.target), None)
    return [MarkerLine(target, f"target {target:g}")] if target else []


def value_cell(row: Estimate, shaded: bool) -> MatrixCell:
    return MatrixCell(figures.number(row.value), (row.value or 0) if shaded else 0)


def _is_rare(row: Estimate) -> bool:
    return (row.support or 0) < TOO_FEW_SUPPORT


def label_blocks(review: QuestionReview) -> list[Block]:
    """Chart the agreement on each label."""
    latest, ordered = review.latest, review.question.scale in ORDERED_SCALES
    rows = latest.select("all", per_label=True)
    scored = [row for row in rows if row.value is not None]
    if not scored:
        return []
    title, ranked = latest.lead("label").title, ranked_labels(scored)
    caption = f"{capitalised(title)} for each label, with its 95% interval and its share of all labels given."
    if len(ranked) > 2 and figures.value(ranked[0]) != figures.value(ranked[-1]):
        caption += f" {named(ranked[0].label)} is the weakest, and {named(ranked[-1].label)} the strongest."
    if ordered:
        caption += " Here a near miss counts as a full disagreement, so these values tend to lie below the overall one."
    most_plotted = task_named(review.question.task).pages.most_labels or _MOST_PLOTTED
    if not ordered or len(scored) > most_plotted:
        scored.sort(key=lambda row: (_is_rare(row), row.value))
    if len(scored) > most_plotted:
        caption += (
            f" Shown are {most_plotted} of {len(scored):,}: the weakest, with those on fewer than {TOO_FEW_SUPPORT} "
            f"{latest.labelled}s put last. The report as HTML or XLSX has all."
        )
    if len(scored) < len(rows):
        undefined = listing((named(row.label) for row in rows if row.value is None), 6)
        caption += f" No value for {undefined}: given never, or always, among the {latest.labelled}s scored."
    plotted = []
    for row in scored[:most_plotted]:
        label, rare = row.label or "", _is_rare(row)
        figure = f"{TOO_FEW}: {counted(row.support or 0, latest.labelled)}" if rare else figures.with_interval(row)
        share = figures.percent(latest.label_counts[label] / sum(latest.label_counts.values()))
        plotted.append(PlottedValue(label, row.value, row.low, row.high, text=f"{figure} · {share}", hollow=rare))
    return [Heading("Labels", 2), Text(caption), IntervalChart(plotted, target_lines(scored), title)]


def commonest_first(confusions: Confusions) -> Confusions:
    """Return the pairs of answers that differ, commonest first."""
    differing = [(first, second, count) for first, second, count in confusions if first != second]
    return sorted(differing, key=lambda confusion: -confusion[2])


def confusion_blocks(review: QuestionReview) -> list[Block]:
    latest, heading = review.latest, Heading("Confusions", 2)
    if not latest.confusions:
        return []
    noun = task_named(review.question.task).pages.confusion_noun or latest.noun
    differing = commonest_first(latest.confusions)
    if not differing:
        return [heading, Text(f"The coders never disagreed on the label of any {noun} in this round.")]
    total = sum(count for _, _, count in differing)
    if len(differing) == 1:
        answers = listing(map(named, differing[0][:2]))
        caption = f"Two coders' answers differed {counted(total, 'time')}, between {answers}."
    else:
        top = listing(f"{named(a)} with {named(b)} ({figures.percent(count / total)})" for a, b, count in differing[:3])
        caption = f"Two coders' answers to one {noun} differed {total:,} times. The commonest confusions are {top}."
    if matrix := _confusion_matrix(latest, latest.confusions, symmetric=True):
        caption += " Each cell counts pairs of coders: on the diagonal they agreed, and under it they did not."
    return [heading, Text(caption), matrix or _confusion_table(["One coder", "The other"], differing)]


def _confusion_matrix(latest: LatestRound, confusions: Confusions, symmetric: bool) -> Matrix | None:
    """Draw the counts, only the lower half if `symmetric`. Return None if the answers are too many or too long."""
    occurring = {answer for first, second, _ in confusions for answer in (first, second)}
    if len(occurring) > _MATRIX_ANSWERS or max(map(len, occurring)) > _LONGEST_ANSWER:
        return None
    # The label set keeps its order; answers made of several labels come after it.
    answers = [label for label in latest.label_counts if label in occurring]
    answers += sorted(occurring - set(answers), key=natural_key)
    counts = {(first, second): count for first, second, count in confusions}
    if symmetric:
        counts |= {(second, first): count for first, second, count in confusions}
    most_agreeing = max([1, *(count for (first, second), count in counts.items() if first == second)])
    most_differing = max([1, *(count for (first, second), count in counts.items() if first != second)])

    def cell(row: str, column: str) -> MatrixCell | None:
        if symmetric and answers.index(column) > answers.index(row):
            return None
        count = counts.get((row, column), 0)
        if row == column:
            return MatrixCell(f"{count:,}", count / most_agreeing)
        return MatrixCell(f"{count:,}", count / most_differing, "bad")

    return Matrix(answers, answers, [[cell(row, column) for column in answers] for row in answers])


def _confusion_table(header: Sequence[str], differing: Confusions) -> Table:
    total = sum(count for _, _, count in differing)
    rows = [
        [clipped(first), clipped(second), f"{count:,}", figures.percent(count / total)]
        for first, second, count in differing[:_MOST_CONFUSIONS]
    ]
    return Table([*header, "Times", "Share"], rows, "llrr")


def reference_blocks(latest: LatestRound) -> list[Block]:
    """Show the coders against each reference: overall, label by label, and their errors."""
    blocks: list[Block] = []
    leading = latest.select("reference", measure=latest.lead("reference").name)
    for reference in latest.people.references:
        rows = [row for row in leading if row.coders[0] == reference and row.value is not None]
        if rows:
            rows.sort(key=lambda row: row.value or 0)
            blocks += _reference_chart(latest, reference, rows)
            blocks += _reference_labels(latest, reference, [row.coders[1] for row in rows])
            blocks += _reference_errors(latest, latest.reference_confusions[reference])
    return [Heading("Coders against the reference", 2), *blocks] if blocks else []


def _reference_chart(latest: LatestRound, reference: str, lowest_first: Sequence[Estimate]) -> list[Block]:
    lead = latest.lead("reference")
    second = next(iter(latest.measures["reference"][1:]), None)  # The measure after the leading one, if any.
    amount = f"the number of {latest.noun}s"
    caption = f"Each coder's {lead.title} against {named(reference)} in {figures.round_name(latest.name)}, "
    caption += "with its 95% interval" + (f", {amount}, and {second.title}." if second else f" and {amount}.")
    lowest, highest = lowest_first[0], lowest_first[-1]
    if figures.value(lowest) != figures.value(highest):
        caption += f" {named(lowest.coders[1])} is farthest from it, and {named(highest.coders[1])} closest."
    if len(lowest_first) > _MOST_PLOTTED:
        caption += f" Shown are the lowest {_MOST_PLOTTED} of {len(lowest_first):,}; "
        caption += "the report as HTML or XLSX has all."
    second_rows = latest.select("reference", measure=second.name) if second else []
    second_values = {row.coders: f" · {figures.value(row)}" for row in second_rows}
    plotted = []
    for row in lowest_first[:_MOST_PLOTTED]:
        text = f"{figures.with_interval(row)} · n = {row.items:,}{second_values.get(row.coders, '')}"
        plotted.append(PlottedValue(row.coders[1], row.value, row.low, row.high, text, hollow=row.items < FEW_SHARED))
    return [Text(caption), IntervalChart(plotted, [], capitalised(lead.title))]


def _reference_labels(latest: LatestRound, reference: str, coders: Sequence[str]) -> list[Block]:
    rows = [row for row in latest.select("reference", per_label=True) if row.coders[0] == reference]
    labels = list(dict.fromkeys(row.label or "" for row in rows if row.value is not None))
    if not labels or len(labels) > _MATRIX_LABELS or len(coders) > MATRIX_CODERS:
        return []
    cells = {(row.coders[1], row.label): value_cell(row, shaded=not _is_rare(row)) for row in rows}
    caption = (
        f"{latest.lead('reference_label').title} against the reference for each label. Darker is better. Unshaded "
        f"cells rest on fewer than {TOO_FEW_SUPPORT} {latest.labelled}s, and a dash is a label that neither gave."
    )
    return [Text(caption), Matrix(coders, labels, [[cells[coder, label] for label in labels] for coder in coders])]


def _reference_errors(latest: LatestRound, confusions: Confusions) -> list[Block]:
    errors = commonest_first(confusions)
    if not errors:
        return []
    expected, given, times = errors[0]
    total = sum(count for _, _, count in errors)
    caption = f"The commonest error is {named(given)} where the reference has {named(expected)} "
    caption += f"({times:,} of {total:,})."
    if matrix := _confusion_matrix(latest, confusions, symmetric=False):
        caption += " Rows are the reference's answers, and columns the coders'."
    return [Text(caption), matrix or _confusion_table(["Reference", "Coder"], errors)]
