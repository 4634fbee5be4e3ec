"""What a task may add to the report and the terminal, and the tables that several tasks have."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic

from typing_extensions import TypeVar

from agree.core import figures
from agree.core.estimates import Estimate
from agree.core.figures import DASH
from agree.core.measure import Measure
from agree.core.results import JsonRows
from agree.core.settings import QuestionSettings
from agree.core.study import Question
from agree.core.text import capitalised, listing, named
from reports.document import Block, Table, Text

# A task's record of tables. Each field is a list of rows or a single row, and has the name that it has in JSON.
TaskTables = TypeVar("TaskTables", default=Any)

# Among several pairs, which side is which means nothing.
_ONE_SIDED = ("precision", "recall")
# Averages under this need a decimal.
_FEW = 3


@dataclass(frozen=True)
class TaskFigures(Generic[TaskTables]):
    """What a task's pages are drawn from: one question in its latest round."""

    question: Question
    settings: QuestionSettings
    headline_measure: Measure[Any]
    pooled_measures: Sequence[Measure[Any]]
    # Each of those over all pairs of coders (under None), and over all coders against each reference.
    pooled: Mapping[str | None, Sequence[Estimate]]
    pairs: Sequence[tuple[str, str]]
    reference_pairs: Sequence[tuple[str, str]]
    tables: TaskTables


def _how_to_read(latest: TaskFigures) -> str:
    task, measure = latest.question.task, latest.headline_measure
    if measure.chance_corrected:
        return f"For {task}, 1 is perfect agreement, and 0 is what coders would reach by chance."
    better = "higher" if measure.higher_is_better else "lower"
    return f"For {task}, a {better} {measure.title} is better; it makes no allowance for chance."


def _method(latest: TaskFigures) -> str:
    return f"The headline of {named(latest.question.name)} is {latest.headline_measure.title}."


@dataclass(frozen=True, kw_only=True)
class Pages(Generic[TaskTables]):
    """What the report and the terminal show or say of one task alone. `Pages()` gives a whole report."""

    # How to read the headline's values, for the foot of page one.
    how_to_read: Callable[[TaskFigures[TaskTables]], str] = _how_to_read
    # The question's sentences in the methods.
    method: Callable[[TaskFigures[TaskTables]], str] = _method
    # The task's own pages in the report.
    report_blocks: Callable[[TaskFigures[TaskTables]], list[Block]] = lambda _: []
    # What `score` adds, from the latest round's estimates, the task's tables, and the measures' titles.
    score_blocks: Callable[[Sequence[Estimate], TaskTables, Mapping[str, str]], list[Block]] = lambda *_: []
    # The tables that get a sheet in the report's appendix, by name: the sheet's title, and how to read it.
    long_tables: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    # What confusions count, if it is not the unit.
    confusion_noun: str | None = None
    # How many labels are charted, where the task's own pages have more on them.
    most_labels: int | None = None
    # Ends the sentence "The others …", on how the other measures of all coders differ from the headline.
    # None where the task's own pages have them all.
    other_measures: str | None = "are for comparison with published figures; they allow for chance in different ways"
    # How many measures' calibration curves are drawn, if not all.
    most_curves: int | None = None


def pooled_table(latest: TaskFigures, hidden: Collection[str] = ()) -> Table:
    """Tabulates each measure over all pairs of coders, and against each reference."""
    pairs, measures = latest.pairs, latest.pooled_measures
    among = listing(map(named, pairs[0])) if len(pairs) == 1 else "All pairs of coders"
    by_name = [(name, {row.measure: row for row in rows}) for name, rows in latest.pooled.items()]
    directed = not all(measure.higher_is_better for measure in measures)

    def cell(name: str | None, row: Estimate) -> str:
        return (
            DASH if name is None and len(pairs) > 1 and row.measure.endswith(_ONE_SIDED) else figures.with_interval(row)
        )

    rows = []
    for measure in measures:
        cells = [cell(name, own[measure.name]) for name, own in by_name]
        better = ("higher" if measure.higher_is_better else "lower") if directed else DASH
        if set(cells) != {DASH} and measure.name not in hidden:
            rows.append(
                [capitalised(measure.title), *cells, better, _windows([own[measure.name] for _, own in by_name])]
            )
    header = ["Measure", *(f"Against {named(name)}" if name else among for name, _ in by_name), "Better", "Window"]
    return figures.without_empty_columns(Table(header, rows, "l" + "r" * len(by_name) + "ll"))


def ranges_table(rows: Sequence[Estimate], titles: Mapping[str, str], shown: Callable[[str], bool]) -> list[Block]:
    """Each measure from its lowest pair to its highest."""
    columns = {"pair": "Pairs of coders", "reference": "Against the reference"}
    by_measure: dict[str, list[Estimate]] = {}
    for row in rows:
        if row.label is None and row.value is not None and row.kind in columns and shown(row.measure):
            by_measure.setdefault(row.measure, []).append(row)
    cells = []
    for measure, own in by_measure.items():
        spans = [_span([row for row in own if row.kind == kind]) for kind in columns]
        if measure.endswith(_ONE_SIDED) and sum(row.kind == "pair" for row in own) > 1:
            spans[0] = DASH
        if set(spans) != {DASH}:
            cells.append([capitalised(titles[measure]), *spans, _windows(own)])
    table = figures.without_empty_columns(Table(["Measure", *columns.values(), "Window"], cells, "lrrl"))
    return [Text(""), table] if cells else []


def error_counts_table(heading: str, counts_by_row: Mapping[str, Mapping[str, float]]) -> Table:
    """Tabulates each coder's or label's counts, which are keyed by column title, with their shares of the row."""
    every_count = [count for counts in counts_by_row.values() for count in counts.values()]
    decimals = 1 if any(0 < count < _FEW and count % 1 for count in every_count) else 0
    rows = []
    for name, counts in counts_by_row.items():
        total = sum(counts.values())
        cells = [f"{n:,.{decimals}f} ({figures.percent(n / total if total else None)})" for n in counts.values()]
        rows.append([name, *cells])
    columns = next(iter(counts_by_row.values()))
    return Table([heading, *columns], rows, "l" + "r" * len(columns))


def share_of_row(count: float, counts: Mapping[str, float]) -> float:
    """Returns one count's share of a row of `error_counts_table`, or 0 if the row is empty."""
    return count / max(sum(counts.values()), 1e-9)


# OLD: use error_counts_table.
def error_table(rows: JsonRows, key: str, kinds: Mapping[str, str]) -> Table:
    """Each kind's count, or its average over colleagues, with its share of the row."""
    small = any(0 < row[kind] < _FEW and row[kind] % 1 for row in rows for kind in kinds)

    def cells(row: Mapping[str, Any]) -> list[str]:
        total = sum(row[kind] for kind in kinds)
        return [
            f"{row[kind]:,.{int(small)}f} ({figures.percent(row[kind] / total if total else None)})" for kind in kinds
        ]

    header = [capitalised(key), *kinds.values()]
    return Table(header, [[row[key], *cells(row)] for row in rows], "l" + "r" * len(kinds))


# OLD: use share_of_row.
def share_of(row: Mapping[str, Any], kind: str, kinds: Collection[str]) -> float:
    return float(row[kind] / max(sum(row[own] for own in kinds), 1e-9))


def other_side(reference: str | None, coders: int) -> str:
    if reference:
        return f"the reference {named(reference)}"
    return "the other coder" if coders == 2 else "their average colleague"


def _span(rows: Sequence[Estimate]) -> str:
    ranked = sorted(rows, key=lambda row: row.value or 0)
    return " to ".join(dict.fromkeys(map(figures.value, ranked[:1] + ranked[-1:]))) or DASH


def _windows(rows: Sequence[Estimate]) -> str:
    """Gives the range of window sizes over all these rows."""
    windows = [row.window for row in rows if row.window]
    if not windows:
        return DASH
    shortest, longest = min(window.shortest for window in windows), max(window.longest for window in windows)
    return figures.window(replace(windows[0], shortest=shortest, longest=longest))
