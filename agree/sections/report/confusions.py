"""Which answers are mistaken for which."""

from collections.abc import Sequence

from agree.analyses.report.latest_round import Confusions
from agree.analyses.report.review import QuestionReview
from agree.core import figures
from agree.core.text import counted, listing, named, natural_key
from agree.sections.common.disputes import clipped
from agree.tasks.registry import task_named
from reports.document import Block, Heading, Matrix, MatrixCell, Table, Text

_MATRIX_ANSWERS = 14
_LONGEST_ANSWER = 40
_TOP = 8


def _worst_first(confusions: Confusions) -> list[tuple[str, str, int]]:
    return sorted((met for met in confusions if met[0] != met[1]), key=lambda met: -met[2])


def _answers(review: QuestionReview, confusions: Confusions) -> list[str]:
    """In the order of the label set; answers made of several labels come after."""
    used = {answer for first, second, _ in confusions for answer in (first, second)}
    return [label for label in review.latest.label_counts if label in used] + sorted(
        used - set(review.latest.label_counts), key=natural_key
    )


def _fit_a_matrix(answers: Sequence[str]) -> bool:
    return len(answers) <= _MATRIX_ANSWERS and max(map(len, answers)) <= _LONGEST_ANSWER


def _matrix(answers: Sequence[str], confusions: Confusions, mirrored: bool) -> Matrix:
    counts = {(first, second): count for first, second, count in confusions}
    if mirrored:
        counts |= {(second, first): count for first, second, count in confusions}
    most = {same: max([1, *(n for (a, b), n in counts.items() if (a == b) == same)]) for same in (True, False)}

    def cell(row: int, column: int) -> MatrixCell | None:
        count, same = counts.get((answers[row], answers[column]), 0), row == column
        return (
            None
            if mirrored and column > row
            else MatrixCell(f"{count:,}", count / most[same], "neutral" if same else "bad")
        )

    return Matrix(
        answers, answers, [[cell(row, column) for column in range(len(answers))] for row in range(len(answers))]
    )


def _top_table(header: Sequence[str], wrong: Confusions) -> Table:
    total = sum(count for _, _, count in wrong)
    rows = [
        [clipped(first), clipped(second), f"{count:,}", figures.percent(count / total)]
        for first, second, count in wrong[:_TOP]
    ]
    return Table([*header, "Times", "Share"], rows, "llrr")


def among_coders(review: QuestionReview) -> list[Block]:
    if not review.latest.confusions:
        return []
    wrong, answers = _worst_first(review.latest.confusions), _answers(review, review.latest.confusions)
    total, noun = (
        sum(count for _, _, count in wrong),
        task_named(review.question.task).pages.confusion_noun or review.latest.noun,
    )
    if not wrong:
        return [Heading("Confusions", 2), Text(f"The coders never disagreed on the label of any {noun} in this round.")]
    top = listing(f"{named(a)} with {named(b)} ({figures.percent(count / total)})" for a, b, count in wrong[:3])
    reading = f"Two coders' answers to one {noun} differed {total:,} times. The commonest confusions are {top}."
    if len(wrong) == 1:
        reading = f"Two coders' answers differed {counted(total, 'time')}, between {listing(map(named, wrong[0][:2]))}."
    if not _fit_a_matrix(answers):
        return [Heading("Confusions", 2), Text(reading), _top_table(["One coder", "The other"], wrong)]
    reading += " Each cell counts pairs of coders: on the diagonal they agreed, and under it they did not."
    return [Heading("Confusions", 2), Text(reading), _matrix(answers, review.latest.confusions, mirrored=True)]


def with_reference(review: QuestionReview, reference: str) -> list[Block]:
    confusions = review.latest.reference_confusions[reference]
    wrong, answers = _worst_first(confusions), _answers(review, confusions)
    if not wrong:
        return []
    theirs, given, count = wrong[0]
    reading = (
        f"The commonest error is {named(given)} where the reference has {named(theirs)} ({count:,} of "
        f"{sum(n for _, _, n in wrong):,})."
    )
    if not _fit_a_matrix(answers):
        return [Text(reading), _top_table(["Reference", "Coder"], wrong)]
    return [
        Text(f"{reading} Rows are the reference's answers, and columns the coders'."),
        _matrix(answers, confusions, mirrored=False),
    ]
