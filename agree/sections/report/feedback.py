"""One coder's private sheet."""

from collections.abc import Mapping
from typing import Any

from agree.analyses.coders.deviation import (
    LEAST_DEVIATION,
    CoderDeviation,
    in_latest,
    lapsed,
    present_deviation,
    recovered,
)
from agree.analyses.report.feedback import MOST_POINTS, Feedback
from agree.core import figures
from agree.core.estimates import Row
from agree.core.figures import DASH, round_name, round_span
from agree.core.results import JsonRows
from agree.core.text import capitalised, counted, listing, named
from agree.sections.common import habits
from agree.sections.common.disputes import clipped, excerpt, where
from agree.version import VERSION
from reports.document import Block, Card, Heading, LongTable, PlottedValue, ReportDocument, Table, Text, Trend

# Two sets may differ only in their last member.
_LONGEST_ANSWER = 500
_LISTED = 12
_MEANING = (
    "Differing from colleagues is not the same as being wrong: they may share a mistake, or the guideline may be "
    "unclear. Where you think that you are right, say so. Ranges in brackets are 95% intervals."
)


def feedback_sheet(feedback: Feedback, name: str) -> ReportDocument:
    blocks: list[Block] = [Text(_MEANING, quiet=True)]
    for private in feedback.questions:
        tables = private.tables
        if not tables["coders"]:
            continue
        blocks += [Heading(private.question.name), _card(tables["coders"][0], private.deviation, tables)]
        blocks += _trend(tables["coder_trends"])
        if details := [*_label_use(tables), *habits.confusions(tables, [name], [name], own_sheet=True)]:
            blocks += [Heading("Your habits", 2), *details]
        blocks += _second_look(tables["own_disagreements"])
    keys = (
        "question",
        "round",
        "document",
        "item",
        "place",
        "text",
        "given",
        "by_colleagues",
        "agreeing",
        "colleagues",
        "decision",
    )
    rows = [[row[key] for key in keys] for private in feedback.questions for row in private.tables["own_disagreements"]]
    sheet = LongTable(
        "To look at again",
        f"Where most of your colleagues gave one other answer: the worst, up to {MOST_POINTS:,} for each question.",
        [capitalised(key.replace("_", " ")) for key in keys],
        rows,
    )
    subtitle = " · ".join(filter(None, [feedback.title, "Private; colleagues are not named"]))
    return ReportDocument(f"Feedback for {name}", subtitle, f"Private · {name} · agree {VERSION}", blocks, [sheet])


def _figure(figure: Mapping[str, Any]) -> str:
    if figure["value"] is None:
        return f"{capitalised(figure['title'])} is undefined: {figure['undefined']}."
    row = Row("", None, measure=figure["measure"], value=figure["value"], low=figure["low"], high=figure["high"])
    return f"{capitalised(figure['title'])} is {figures.with_interval(row)}."


def _standing(deviation: CoderDeviation | None) -> tuple[str, str]:
    if deviation is None or deviation.p is None:
        return "Too little to tell", "That needs more work that two colleagues also did."
    if deviation.outvoted:
        return "Too little to tell", "Your colleagues' answers are too much alike for a fair comparison."
    more = "from them more than they do from one another"
    if lapsed(deviation) or recovered(deviation):
        latest = in_latest(deviation)
        where, gap, pooled = round_name(latest.round), figures.with_interval(latest), figures.with_interval(deviation)
        if lapsed(deviation):
            return (
                f"Differs in {where}",
                f"In {where}, yes: you differ {more}, by {gap}. Over all these rounds it is {pooled}.",
            )
        return (
            "Back in line",
            f"No longer. Over all these rounds you differ {more}, by {pooled}, but in {where} it is {gap}.",
        )
    if deviation.flagged:
        return "Differs from colleagues", f"Yes. You differ {more}, by {figures.with_interval(deviation)}."
    if (deviation.value or 0) >= LEAST_DEVIATION:
        gap = figures.with_interval(deviation)
        return (
            "No clear difference",
            f"Not clearly. You differ {more}, by {gap}, but in a team that can happen by chance.",
        )
    if (deviation.low or 0) > 0:
        return "In line", f"Hardly. You differ {more}, but only by {figures.with_interval(deviation)}."
    return "In line", "Not clearly. You differ from them about as much as they do from one another, or less."


def _card(profile: Mapping[str, Any], deviation: CoderDeviation | None, tables: Mapping[str, JsonRows]) -> Card:
    done = f"{counted(profile['annotated'], profile['counted'])}, of which a colleague did {profile['shared']:,} too."
    done += f" Your median time on one is {figures.duration(profile['median_seconds'])}." * bool(profile["timed"])
    rounds = deviation.rounds if deviation else []
    answers = [("How much?", done)]
    if profile["with_colleagues"]:
        answers.append(("With colleagues?", _figure(profile["with_colleagues"])))
    verdict, standing = _standing(deviation)
    answers.append(("Do you stand out?", standing))
    answers += [("Against the reference?", _figure(own)) for own in profile["against"].values()]
    answers += [
        (
            "With yourself?",
            f"On seeing something again you gave the same answer {figures.percent(own['value'])} of "
            f"{counted(own['repeats'], 'time')}.",
        )
        for own in tables["self_agreement"]
    ]
    title = capitalised(round_span(rounds)) or "Your work"
    return Card(title, verdict, "open" if deviation and present_deviation(deviation) else "neutral", answers)


def _trend(rows: JsonRows) -> list[Block]:
    blocks: list[Block] = []
    for row in rows:
        points = [PlottedValue(own["round"], own["value"], own["low"], own["high"]) for own in row["rounds"]]
        if sum(own.value is not None for own in points) > 1:
            reading = "Whether your agreement with your colleagues changed can't be tested on these rounds."
            if habits.was_tested(row):
                moved = habits.MOVES.get(row["change"]["verdict"], "did not clearly change").lower()
                reading = f"Your agreement with your colleagues {moved} from your first round to your last."
            blocks += [Heading("Round by round", 2), Text(reading), Trend(points, [], "Round", row["title"])]
    return blocks


def _label_use(tables: Mapping[str, JsonRows]) -> list[Block]:
    said = [
        f"{named(own['label'])} {counted(own['given'], 'time')} against {own['by_colleagues']:,.0f}"
        for own in tables["label_use"]
        if own["verdict"]
    ]
    return (
        [Text(f"Compared with the average colleague on the same material, you gave {listing(said, _LISTED)}.")]
        if said
        else []
    )


def _second_look(rows: JsonRows) -> list[Block]:
    if not rows:
        return []
    cells = [
        [
            "\n".join(filter(None, (where(row), excerpt(row)))),
            clipped(row["given"], _LONGEST_ANSWER),
            f"{clipped(row['by_colleagues'], _LONGEST_ANSWER)} ({row['agreeing']} of {row['colleagues']})",
            clipped(row["decision"] or DASH, _LONGEST_ANSWER),
        ]
        for row in rows[:_LISTED]
    ]
    reading = f"Where most of your colleagues gave one other answer in {round_name(rows[0]['round'])}."
    reading += f" These are the first {_LISTED}; the sheet as HTML or XLSX has more." * (len(rows) > _LISTED)
    table = figures.without_empty_columns(Table(["Where", "You", "Colleagues", "Decided"], cells, "llll"))
    return [Heading("To look at again", 2), Text(reading), table]
