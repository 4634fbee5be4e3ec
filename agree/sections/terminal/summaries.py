"""What `score` and `compare` print."""

from collections.abc import Sequence

from agree.analyses.common.differences import HIGHER, LOWER
from agree.analyses.common.estimates import TOO_FEW
from agree.core import figures
from agree.core.figures import DASH, round_name
from agree.core.results import Result, Results
from agree.core.text import as_number, capitalised, counted, listing, named
from agree.sections.common import verdicts
from agree.sections.terminal.questions import QuestionPart, by_question, measure_titles, signature
from agree.tasks.registry import task_named
from reports.document import Block, Table, Text

_MOST_ROWS = 40


def _figures(row: Result) -> list[str]:
    raw = figures.percent(row.extra.get("agreement"))
    return [f"{row.extra['items']:,}", raw, figures.value(row), figures.interval(row), row.verdict or DASH]


def _limited(table: Table) -> list[Block]:
    """Without columns that say nothing, and cut short if it is long."""
    shown = figures.without_empty_columns(table)
    shown = Table(shown.header, shown.rows[:_MOST_ROWS], shown.align)
    more = len(table.rows) - _MOST_ROWS
    return [shown, *([Text(f"… and {counted(more, 'more row')}.")] if more > 0 else [])]


def _reasons(rows: Sequence[Result], titles: dict[str, str]) -> list[Block]:
    reasons = dict.fromkeys(
        f"{capitalised(titles[row.measure])} is undefined: {row.undefined}." for row in rows if row.undefined
    )
    notes = dict.fromkeys(
        f"{capitalised(titles[row.measure])}: {row.extra['note']}." for row in rows if "note" in row.extra
    )
    return [Text(said) for said in (*reasons, *notes)]


def score_summary(results: Results) -> list[Block]:
    titles, by = measure_titles(results), results.settings.get("by")
    blocks: list[Block] = []
    for part in by_question(results):
        blocks.append(part.heading)
        rows, amount = part.rows, f"{capitalised(part.facts['counted'])}s"
        if results.settings.get("measure"):
            blocks += _chosen_rows(rows, titles, by, amount)
            continue
        lead = [row for row in rows if (row.measure, row.kind, row.label) == (rows[0].measure, "all", None)]
        header = [
            "Round",
            capitalised(by or ""),
            amount,
            "Raw",
            capitalised(titles[rows[0].measure]),
            "95% interval",
            "Target",
        ]
        cells = [[row.round or DASH, row.extra.get(by, "all") if by else DASH, *_figures(row)] for row in lead]
        blocks += [
            *[Text(f"The last {_MOST_ROWS} of {len(cells):,} rounds.")] * (not by and len(cells) > _MOST_ROWS),
            *_limited(Table(header, cells[-_MOST_ROWS:] if not by else cells, "llrrrrl")),
            *_reasons([row for row in lead if row.round != lead[-1].round or by in row.extra], titles),
        ]
        latest = [row for row in rows if row.round == lead[-1].round and by not in row.extra]
        blocks += _latest_round(latest, part, titles)
        blocks += task_named(part.facts["task"]).pages.summary(latest, part.tables, titles)
        labels = [row.label for row in latest if row.label is not None]
        chosen = "scale" in results.settings or "questions" in results.settings
        if (
            part.facts["scale"] == "nominal"
            and not chosen
            and len(set(labels)) > 2
            and None not in map(as_number, labels)
        ):
            blocks.append(Text("These numbers count as unordered codes. If they are ratings, add --scale ordinal."))
    return [*blocks, signature(results)]


def _leading(rows: Sequence[Result], kind: str, per_label: bool = False) -> list[Result]:
    found = [row for row in rows if row.kind == kind and (row.label is not None) == per_label]
    return [row for row in found if row.measure == found[0].measure]


def _latest_round(rows: Sequence[Result], part: QuestionPart, titles: dict[str, str]) -> list[Block]:
    lead = rows[0]
    said = [
        f"\n{capitalised(round_name(lead.round))}. Good enough? "
        f"{verdicts.good_enough(lead, titles[lead.measure], part.facts['counted'], part.facts['scale'])}"
    ]
    if labels := _leading(rows, "all", per_label=True):
        confusions = [
            (met["first"], met["second"], met["count"]) for met in part.tables["confusions"] if met["kind"] == "all"
        ]
        said.append(f"Weakest labels: {verdicts.weakest(labels, confusions, part.facts['labelled'])}")
    if (pairs := _leading(rows, "pair")) and (spread := verdicts.pair_range(pairs, titles[pairs[0].measure])):
        said.append(f"Pairs: {spread}")
    if against := _leading(rows, "reference"):
        said.append(verdicts.against_reference(against, titles[against[0].measure]) or "")
    return [Text(line) for line in said if line]


def _chosen_rows(rows: Sequence[Result], titles: dict[str, str], by: str | None, amount: str) -> list[Block]:
    header = [
        "Round",
        capitalised(by or ""),
        "Measure",
        "Coders",
        "Label",
        amount,
        "Raw",
        "Value",
        "95% interval",
        "Target",
        "Window",
        "Shuffled",
    ]
    cells = [
        [
            row.round or DASH,
            row.extra.get(by or "", DASH),
            titles[row.measure],
            ", ".join(row.coders) or "all",
            row.label or DASH,
            *_figures(row),
            figures.window(row) or DASH,
            figures.number(row.extra.get("shuffled")),
        ]
        for row in rows
    ]
    return [*_limited(Table(header, cells, "lllllrrrrllr")), *_reasons(rows, titles)]


def comparison_summary(results: Results) -> list[Block]:
    titles = measure_titles(results)
    blocks: list[Block] = []
    downward = {own["name"] for own in results.tables["measures"] if not own["higher_is_better"]}
    for part in by_question(results):
        heading, rows = part.heading, part.rows
        lead, (first, second) = rows[0], rows[0].extra["between"]
        shown = [row for row in rows if row.label is None] + _leading(rows, "test", per_label=True)
        shown = rows if results.settings.get("measure") else shown
        sides = [first, second] if lead.coders else [capitalised(round_name(name)) for name in (first, second)]
        cells = [
            [
                titles[row.measure]
                + (f" of {named(row.label)}" if row.label is not None else "")
                + " (lower is better)" * (row.measure in downward),
                *figures.sides(row),
                figures.value(row),
                figures.interval(row),
                *(figures.p_value(row.extra[key]) for key in ("p", "p_adjusted")),
            ]
            for row in shown
        ]
        table = Table(["Measure", *sides, "Difference", "95% interval", "p", "Holm p"], cells, "lrrrrrr")
        blocks += [heading, Text(_conclusion(lead, titles[lead.measure])), *_limited(table), *_reasons(shown, titles)]
    return [*blocks, signature(results)]


def _conclusion(row: Result, title: str) -> str:
    first, second = (named(name) if row.coders else round_name(name) for name in row.extra["between"])
    if row.coders:
        against = row.extra["against"]
        title += f" against {against if against == 'the other coders' else named(against)}"
    title += f" of {named(row.label)}" if row.label is not None else ""
    if row.extra["p"] is None or row.verdict == TOO_FEW:
        return f"No verdict on {title} for {first} and {second}: {row.undefined or row.extra['note']}."
    finding = (
        f"is {row.verdict} for {second} than for {first}"
        if row.verdict in (HIGHER, LOWER)
        else f"shows no clear difference between {first} and {second}"
    )
    pooled = f", rounds {listing(row.extra['rounds'], 8)}" if len(row.extra.get("rounds", ())) > 1 else ""
    test = (
        f"{figures.p_phrase(row.extra['p_adjusted'])}, {row.extra['test']} test on {counted(row.n, row.unit)}{pooled}"
    )
    return " ".join([f"{capitalised(title)} {finding} ({test}).", *verdicts.common_coders(row)])
