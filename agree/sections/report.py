"""The campaign report, from page one to the methods."""

from agree.analyses.differences import HIGHER, LOWER, UNCLEAR
from agree.analyses.review import QuestionReview, Review
from agree.problems import summarise
from agree.sections import coders, drift, figures, guidelines, teams, verdicts
from agree.sections.evidence import question_blocks
from agree.sections.figures import round_name
from agree.sections.methods import method_blocks, problem_blocks
from agree.sections.tasks import TASK_WORDING
from agree.text import capitalised, counted, listing, named
from reports.document import Block, Document, Heading, Table, Text

# More cards than this don't fit on page one.
_CARDS_ON_PAGE_ONE = 2


def campaign_report(review: Review) -> Document:
    cards = [verdicts.card(own, review.round) for own in review.questions]
    in_front = len(cards) <= _CARDS_ON_PAGE_ONE
    blocks: list[Block] = (
        [*cards] if in_front else [Table(["Question", "Answers"], list(map(_in_brief, review.questions)), "ll")]
    )
    blocks += _footnotes(review)
    for own, card in zip(review.questions, cards, strict=True):
        blocks += [Heading(own.question.name), *([] if in_front else [card]), *question_blocks(own, review.study)]
    title = review.settings.title or "Annotation agreement"
    footer = f"{title} · {round_name(review.round)} · agree {review.results.version} · seed {review.settings.seed}"
    return Document(title, _subtitle(review), footer, [*blocks, *problem_blocks(review), *method_blocks(review)])


def _subtitle(review: Review) -> str:
    current = [own for own in review.questions if own.headline.round == review.round]
    coders = {name for own in current for name in own.people.coders}
    date, guideline = review.study.round_dates.get(review.round), review.study.rounds[review.round].guideline
    parts = [
        capitalised(round_name(review.round)),
        date and f"{date.day} {date:%B %Y}",
        guideline and f"guideline {guideline}",
        counted(len(coders), "coder"),
        counted(*max((own.history[-1].units, own.noun) for own in current)),
    ]
    return " · ".join(part for part in parts if part)


def _in_brief(own: QuestionReview) -> list[str]:
    row, change = own.headline, own.change
    said = [f"{verdicts.badge(row)}: {capitalised(own.lead('all').title)} is {figures.with_interval(row)}."]
    if change and change.verdict:
        earlier, p = round_name(change.extra["between"][0]), figures.p_phrase(change.extra["p_adjusted"])
        moved = {HIGHER: "It rose", LOWER: "It fell", UNCLEAR: "No clear change"}.get(change.verdict, "Too few to test")
        said.append(f"{moved} since {earlier} ({figures.value(change)}, {p}).")
    if weakest := verdicts.ranked_labels(own.select("all", per_label=True))[:2]:
        said.append(f"Weakest: {listing(f'{named(r.label)} ({figures.value(r)})' for r in weakest)}.")
    said += filter(
        None, [drift.alarm(own.drift), teams.parting(own.profiles.teams), coders.flagged(own.profiles.deviations)]
    )
    said += [
        f"Guideline {last.rows[-1].extra['between'][1]}: {guidelines.brief(last.rows[-1])}."
        for last in own.guidelines[-1:]
    ]
    said += ["Two coders are so alike that one may have copied."] * bool(own.profiles.tables["possible_copies"])
    return [own.question.name, " ".join(said)]


def _footnotes(review: Review) -> list[Block]:
    kinds = len(summarise(review.problems))
    data = (
        f"The data gave {counted(kinds, 'warning')}; see Data problems, near the end, before acting on these figures."
        if kinds
        else "The data gave no warnings."
    )
    scales = dict.fromkeys(TASK_WORDING[own.question.task].scale(own) for own in review.questions)
    scale = (
        f"How to read the figures: {' '.join(scales)} A 95% interval is the range in which the value could "
        "lie on other "
        "material like this. A p under 0.05 means that chance alone would rarely give so large a change."
    )
    return [Text(data), Text(scale, quiet=True)]
