"""What to do this week. Each finding has an urgency, and the five most urgent go on page one."""

import shlex
from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from agree.analyses.coders.deviation import CoderDeviation, lapsed, present_deviation
from agree.analyses.coders.similarity import may_be_careful
from agree.analyses.common.differences import LOWER
from agree.analyses.report.review import QuestionReview, Review
from agree.core import figures
from agree.core.figures import round_name
from agree.core.notices import NoticeKind
from agree.core.study import Study
from agree.core.text import capitalised, counted, listing, named
from agree.history import continues_earlier_work
from agree.sections.common import guidelines, planning, teams, verdicts
from agree.sections.report.question_pages import heading_key
from agree.stats.targets import MET, NOT_MET, TOO_EARLY
from reports.document import Link

_MOST_ACTIONS = 5
# Where no target says so, a label this far under the headline stands out, and so does an error that costs this much.
_WEAK = 0.1
# Nobody annotates more than this many times a round's size to settle a target.
_MOST_GROWTH = 4


class Urgency(IntEnum):
    """First what makes the figures themselves doubtful, then what got worse, then what is weak, then routine."""

    NO_FIGURE = auto()
    DOUBTFUL = auto()
    FELL = auto()
    BROKE = auto()
    CODER = auto()
    TEAMS = auto()
    MISSED_TARGET = auto()
    LAGGING = auto()
    STALE = auto()
    WEAK_LABELS = auto()
    MORE_DATA = auto()
    DISCUSS = auto()
    WARNINGS = auto()
    OVERLAP = auto()
    REFERENCE = auto()


class _Action(NamedTuple):
    urgency: Urgency
    lead: str
    why: str
    section: str


def this_week(review: Review, warnings: int) -> list[Link]:
    """Of one kind, the question that does worst comes first, and the others only after all else."""
    current = [own for own in review.questions if own.headline.round == review.round]
    found, turns = list[tuple[bool, Urgency, Link]](), dict.fromkeys(Urgency, 0)
    for own in sorted(current, key=lambda own: (own.headline.verdict == MET, own.headline.value or 0)):
        for action in _of_question(own, review):
            about = (
                f"In {named(own.question.name)}, {action.why}" if len(review.questions) > 1 else capitalised(action.why)
            )
            late = turns[action.urgency] >= (1 if action.urgency >= Urgency.MORE_DATA else 2)
            late |= any(link.lead == f"{action.lead}." for *_, link in found)
            found.append((late, action.urgency, Link(f"{action.lead}.", about, heading_key(own, action.section))))
            turns[action.urgency] += 1
    if warnings:
        why = (
            f"See whether {'the warning' if warnings == 1 else f'any of the {warnings:,} warnings'} bears on "
            "the figures."
        )
        found.append((False, Urgency.WARNINGS, Link("Check the data.", why, "problems")))
    return [link for *_, link in sorted(found, key=lambda own: own[:2])[:_MOST_ACTIONS]]


def _of_question(own: QuestionReview, review: Review) -> Iterator[_Action]:
    yield from _on_the_figures(own, review.study)
    yield from _on_changes(own)
    yield from _on_people(own, review.settings.anonymize)
    yield from _on_labels(own)
    yield from _routine(own)


def _names(names: Sequence[str | None]) -> str:
    return listing(map(named, names), 3)


def _for_want_of_a_figure(own: QuestionReview, study: Study) -> Iterator[_Action]:
    if continues_earlier_work(study, own.question.name, str(own.headline.round)):
        why = (
            "coders did the same items in different rounds, so this one has no figure. `agree report FILE` joins them."
        )
        yield _Action(Urgency.NO_FIGURE, "Score the latest export alone", why, "trend")
    elif not own.latest.people.reference_pairs:
        why = f"there is no agreement to measure: {own.headline.undefined}."
        for last in [past.headline for past in own.history.rounds if past.headline.value is not None][-1:]:
            why += f" The last figure is {figures.value(last)}, in {round_name(last.round)}."
        yield _Action(Urgency.NO_FIGURE, "Give two coders the same material", why, "trend")


def _fell_since(own: QuestionReview, earlier: str | None) -> bool:
    """Without a name, since any round."""
    if own.history.drift and own.history.drift.alarm:
        return True
    return (
        own.history.change is not None
        and own.history.change.verdict == LOWER
        and earlier in (None, own.history.change.between[0])
    )


def _on_the_figures(own: QuestionReview, study: Study) -> Iterator[_Action]:
    row = own.headline
    if not row.items or len(own.latest.people.coders) < 2:
        yield from _for_want_of_a_figure(own, study)
    elif row.round in study.second_passes:
        why = "the coders had done this material before. If they corrected their work, agreement is overstated."
        yield _Action(Urgency.DOUBTFUL, "Measure on new material", why, "trend")
    if (copies := own.profiles.tables["possible_copies"]) and not copies[0]["ongoing"]:
        why = "they were so alike that one may have copied, which would overstate agreement in those rounds."
        fell = _fell_since(own, copies[0].get("round"))
        why += " That may be why later ones look lower." * fell
        urgency = Urgency.DOUBTFUL if fell else Urgency.STALE
        yield _Action(urgency, f"Check the earlier work of {_names(copies[0]['coders'])}", why, "coders")
    elif copies:
        why = "they are so alike that one may have copied, which would overstate agreement."
        lone = may_be_careful(copies[0], len(own.profiles.deviations))
        why += " Or they are careful, and the third is not." if lone else ""
        if others := [row.coders[0] for row in own.profiles.deviations if row.outvoted]:
            why += f" If they worked alone, go through some examples with {_names(others)}."
        lead = f"Ask how {_names(copies[0]['coders'])} worked"
        yield _Action(Urgency.TEAMS if lone else Urgency.DOUBTFUL, lead, why, "coders")
    if row.note and row.note.kind is NoticeKind.UNTRIMMED_SPANS:
        lead = "Settle whether stray spaces and punctuation count"
        yield _Action(Urgency.DOUBTFUL, lead, f"{row.note.advice}.", "task")


def _newly_flagged(row: CoderDeviation) -> bool:
    return row.flagged and len(row.rounds) == 1


def _on_changes(own: QuestionReview) -> Iterator[_Action]:
    if own.history.drift and own.history.drift.alarm:
        why = "agreement has been clearly below its earlier level twice in a row."
        yield _Action(Urgency.FELL, "Hold a refresher on the guideline", why, "trend")
    elif own.history.change and own.history.change.verdict == LOWER:
        judged = (row for row in own.profiles.deviations if not row.outvoted)
        sudden = [row.coders[0] for row in judged if lapsed(row) or _newly_flagged(row)]
        look = f"first at the work of {_names(sudden)}" if sudden else "at new coders, new material and new rules"
        why = f"agreement fell from {' to '.join(figures.sides(own.history.change))}. Look {look}."
        yield _Action(
            Urgency.FELL, f"Find out what changed since {round_name(own.history.change.between[0])}", why, "trend"
        )
    for last in own.guidelines[-1:]:
        version = named(last.effect.between[1])
        if worse := [row.label for row in guidelines.by_label(last.differences) if row.verdict == LOWER]:
            yield _Action(
                Urgency.BROKE,
                f"Review what {version} says on {_names(worse)}",
                "agreement there is clearly lower than before it.",
                "guideline",
            )
        if behind := [row["coder"] for row in last.tables["uptake"] if row["flagged"]]:
            yield _Action(
                Urgency.LAGGING,
                f"Go through {version} with {_names(behind)}",
                "they may not have taken up the change.",
                "guideline",
            )
        if stale := sum(row["count"] for row in last.tables["stale_counts"]):
            why = f"{version} made them stale. `{guidelines.stale_command(last.effect.between)}` lists them."
            yield _Action(Urgency.STALE, f"Have {counted(stale, 'earlier annotation')} redone", why, "guideline")


def _on_people(own: QuestionReview, anonymous: bool) -> Iterator[_Action]:
    gaps = {row.coders[0]: gap for row in own.profiles.deviations if (gap := present_deviation(row))}
    if names := sorted(gaps, key=lambda name: -gaps[name]):
        why = f"they differ from their colleagues by {'up to ' * (len(names) > 1)}{figures.number(gaps[names[0]])}"
        typical = [row for row in own.profiles.tables["coder_confusions"] if row["coder"] == names[0]]
        # Confusions are pooled, so they say little about a lapse.
        steady = len(names) == 1 and not any(map(lapsed, own.profiles.deviations))
        if steady and typical and typical[0]["count"] > max([1, *(row["count"] for row in typical[1:])]):
            theirs = typical[0]["difference"] or named(typical[0]["by_colleagues"])
            why += f", most often with {named(typical[0]['given'])} where those have {theirs}"
        why += "." if anonymous else f". `agree report --coder {shlex.quote(names[0])}` writes a private sheet."
        yield _Action(Urgency.CODER, f"Go through some examples with {_names(names)}", why, "coders")
    if teams.parting(own.profiles.teams):
        yield _Action(
            Urgency.TEAMS,
            "Have the teams discuss the same items together",
            "coders agree clearly more within their team than across teams.",
            "teams",
        )


def _on_labels(own: QuestionReview) -> Iterator[_Action]:
    row, ranked = own.headline, verdicts.ranked_labels(own.latest.select("all", per_label=True))
    weak = [
        label
        for label in ranked
        if label.verdict == NOT_MET or (label.verdict is None and (label.high or 1) < (row.value or 0) - _WEAK)
    ]
    weak = (weak or ranked[:1] * (row.verdict == NOT_MET))[:2] if len(ranked) > 2 else []
    urgency = Urgency.MISSED_TARGET if row.verdict == NOT_MET else Urgency.WEAK_LABELS
    kinds = (kind for kind in own.calibration.tables.get("error_kinds", ()) if not kind["reference"])
    worst = max(kinds, key=lambda kind: kind["share"], default=None)
    if weak:
        low = "lowest" if weak == ranked[: len(weak)] else "low"
        why = f"agreement is {low} there ({listing(map(figures.value, weak))})."
        why = f"{why} {verdicts.rivalry(weak[0].label, own.latest.confusions)}".strip()
        yield _Action(urgency, f"Sharpen the guideline on {_names([label.label for label in weak])}", why, "labels")
    elif row.verdict == NOT_MET:
        why = f"{own.latest.lead('all').title} is {figures.value(row)}, below the target of {row.target:g}."
        yield _Action(urgency, "Revise the guideline from the disputed cases", why, "discuss")
    elif (
        row.verdict != MET
        and worst
        and worst["name"] != "scattered"
        and worst["share"] * (1 - (row.value or 0)) >= _WEAK
    ):
        why = f"{figures.percent(worst['share'])} of the disagreement is {worst['phrase']}."
        yield _Action(urgency, "Add a rule for the commonest kind of error", why, "meaning")


def _routine(own: QuestionReview) -> Iterator[_Action]:
    [disputed], row = own.disagreements.tables["disputed"], own.headline
    within_reach = row.verdict == TOO_EARLY and (row.more_items or 0) <= _MOST_GROWTH * row.items
    if within_reach and (more := verdicts.more_needed(row, own.latest.noun)):
        yield _Action(
            Urgency.MORE_DATA,
            f"Have about {more} annotated twice",
            "that should settle whether the target is met.",
            "plan",
        )
    if disputed["undecided"]:
        why = (
            f"coders differ on {counted(disputed['undecided'], disputed['decides'])} with no decision yet. `agree "
            "disagreements -o FILE.xlsx` lists them."
        )
        yield _Action(Urgency.DISCUSS, "Discuss the worst disagreements", why, "discuss")
    if row.items and (thin := planning.thin_overlap(own.plan)):
        yield _Action(Urgency.OVERLAP, "Give coders more in common", thin, "plan")
    if row.items and not own.latest.people.reference_pairs:
        yield _Action(
            Urgency.REFERENCE,
            "Have an expert annotate a sample",
            "without a reference, consistent coders may all be wrong.",
            "",
        )
