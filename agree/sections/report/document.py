"""The campaign report, from page one to the methods."""

import math
from collections.abc import Sequence

from agree.analyses.report.review import QuestionReview, Review
from agree.core import figures
from agree.core.figures import round_name
from agree.core.notices import summarise
from agree.core.text import capitalised, counted, listing, named
from agree.sections.common import coders, drift, guidelines, teams, verdicts
from agree.sections.report.actions import this_week
from agree.sections.report.methods import method_blocks, notice_blocks
from agree.sections.report.question_pages import heading_key, question_blocks
from agree.sections.report.weekly import weekly_questions
from agree.stats.targets import MET, NOT_MET
from agree.tasks.registry import task_named
from agree.version import VERSION
from reports.document import Block, Card, Contents, Heading, Link, Links, PageBreak, ReportDocument, Text

# What page one holds between its title and its foot, in lines of a card.
_LINES = {"a4": 50, "letter": 46}
_CARD_CHARACTERS, _LIST_CHARACTERS, _LEAD_CHARACTERS = 78, 88, 18


def campaign_report(review: Review) -> ReportDocument:
    warnings = len(summarise(review.notices))
    actions, scale = this_week(review, warnings), _footnote(review, warnings)
    room = (
        _LINES[review.settings.paper or "a4"]
        - sum(_lines(f"{own.lead} {own.text}", _LIST_CHARACTERS) for own in actions)
        - len(scale) / 125
    )
    front = _verdicts(review, room)
    to_do: Block = Links(actions, numbered=True) if actions else Text("Nothing here calls for action.")
    blocks: list[Block] = [
        *front,
        Heading("To do this week", 2),
        to_do,
        Text(scale, quiet=True),
        PageBreak(),
        Heading("Contents", 2),
        Contents(),
    ]
    for own in review.questions:
        asked = weekly_questions(own, warnings, in_brief=isinstance(front[0], Card))
        blocks += [Heading(own.question.name, key=heading_key(own, "")), asked, *question_blocks(own, review.study)]
    title = review.settings.title or "Annotation agreement"
    footer = f"{title} · {round_name(review.round)} · agree {VERSION} · seed {review.settings.seed}"
    return ReportDocument(title, _subtitle(review), footer, [*blocks, *notice_blocks(review), *method_blocks(review)])


def _lines(text: str, width: float) -> float:
    """With the space around it."""
    return math.ceil(len(text) / width) + 0.8


def _card_lines(card: Card) -> float:
    return 3 + sum(max(_lines(asked, _LEAD_CHARACTERS), _lines(said, _CARD_CHARACTERS)) for asked, said in card.answers)


def _verdicts(review: Review, room: float) -> Sequence[Block]:
    """The fullest form that leaves room for the things to do."""
    for detail in (2, 1, 0):
        cards = [verdicts.card(own, review.round, detail) for own in review.questions]
        if sum(map(_card_lines, cards)) <= room:
            return cards
    ranked = sorted(review.questions, key=lambda own: (own.headline.verdict != NOT_MET, own.headline.verdict == MET))
    for say in (_in_brief, verdicts.outcome):
        links = [Link(own.question.name, say(own), heading_key(own, "")) for own in ranked]
        heights = [max(_lines(own.lead, _LEAD_CHARACTERS), _lines(own.text, 0.8 * _CARD_CHARACTERS)) for own in links]
        if sum(heights) <= room:
            return [Links(links)]
    shown = max(1, sum(sum(heights[: index + 1]) <= room - 2 for index in range(len(links))))
    met = sum(own.headline.verdict == MET for own in ranked[shown:])
    return [
        Links(links[:shown]),
        Text(f"Of the other {counted(len(links) - shown, 'question')}, {met} meet their target."),
    ]


def _subtitle(review: Review) -> str:
    current = [own for own in review.questions if own.headline.round == review.round]
    coders = {name for own in current for name in own.latest.people.coders}
    date, guideline = review.study.round_dates.get(review.round), review.study.rounds[review.round].guideline
    parts = [
        capitalised(round_name(review.round)),
        date and f"{date.day} {date:%B %Y}",
        guideline and f"guideline {guideline}",
        counted(len(coders), "coder"),
        counted(
            *max(
                ((own.history.rounds[-1].units, own.latest.noun) for own in current),
                key=lambda own: (own[1] == "item", own),
            )
        ),
    ]
    return " · ".join(part for part in parts if part)


def _in_brief(own: QuestionReview) -> str:
    said = [verdicts.outcome(own), *[verdicts.movement(own)] * bool(own.history.change)]
    if weakest := verdicts.ranked_labels(own.latest.select("all", per_label=True))[:2]:
        said.append(f"Weakest: {listing(f'{named(r.label)} ({figures.value(r)})' for r in weakest)}.")
    said += filter(
        None,
        [drift.alarm(own.history.drift), teams.parting(own.profiles.teams), coders.flagged(own.profiles.deviations)],
    )
    said += [f"Guideline {last.effect.between[1]}: {guidelines.brief(last.effect)}." for last in own.guidelines[-1:]]
    return " ".join(
        said + ["Two coders are so alike that one may have copied."] * bool(own.profiles.tables["possible_copies"])
    )


def _footnote(review: Review, warnings: int) -> str:
    scales = dict.fromkeys(
        task_named(own.question.task).pages.how_to_read(own.latest.for_task) for own in review.questions
    )
    data = (
        f"The data gave {counted(warnings, 'warning')}; see Data problems."
        if warnings
        else "The files were read without a warning."
    )
    return (
        f"{data} How to read the figures: {' '.join(scales)} A 95% interval is the range in which the value could lie "
        "on other material like this. A p under 0.05 means that chance alone would rarely give so large a change."
    )
