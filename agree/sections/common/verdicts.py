"""The three answers of page one: good enough, changed, weakest."""

import math
from collections.abc import Callable, Sequence

from agree.analyses.common.differences import HIGHER, LOWER, UNCLEAR
from agree.analyses.common.estimates import TOO_FEW, TOO_FEW_SUPPORT
from agree.analyses.report.crowds import FEW_SHARED
from agree.analyses.report.latest_round import Confusions
from agree.analyses.report.review import QuestionReview
from agree.analyses.rounds.comparison import RoundDifference
from agree.core import figures
from agree.core.estimates import Difference, Estimate
from agree.core.figures import round_name
from agree.core.measure import CHANCE_CORRECTED_TARGET, LOWER_BAR
from agree.core.study import NOTHING_MARKED, ORDERED_SCALES
from agree.core.text import capitalised, counted, listing, named
from agree.sections.common import calibration, coders, drift, guidelines, habits, teams
from agree.stats.targets import MET, NOT_MET, TOO_EARLY
from reports.document import Card, Tone

_TONES: dict[str | None, Tone] = {MET: "good", TOO_EARLY: "open", NOT_MET: "bad"}
_BADGES: dict[str | None, str] = {MET: "Target met", TOO_EARLY: "Too early to tell", NOT_MET: "Target not met"}
_WEAKEST = 3
_RARELY_EQUAL = 0.05
# Raw agreement this high with a missed target is the prevalence paradox, which needs explaining.
_HIGH_RAW_AGREEMENT = 0.9


def badge(row: Estimate) -> str:
    return _BADGES.get(row.verdict, "No verdict" if row.low is None else "No target set")


def card(review: QuestionReview, latest_round: str, detail: int) -> Card:
    """With a `detail` of 0 it has the three answers in brief, and the alarms; with 1 in full; with 2 more besides."""
    row, in_full = review.headline, detail > 0
    title = review.question.name + ("" if row.round == latest_round else f" (last seen in {round_name(row.round)})")
    alone = len(review.latest.people.coders) < 2 and bool(review.latest.people.reference_pairs)
    labels = weakest(
        review.latest.select("all", per_label=True),
        review.latest.confusions,
        review.latest.labelled,
        _WEAKEST if in_full else 2,
    )
    enough = good_enough(row, review.latest.lead("all").title, review.latest.noun, review.question.scale, in_full)
    answers = {
        "Good enough?": "Agreement needs two coders, so this round is scored against the reference only."
        if alone
        else enough,
        "Did it change?": None
        if alone or not (review.history.change or in_full)
        else change(review)
        if in_full
        else movement(review),
        "Drift alarm": drift.alarm(review.history.drift),
        "Weakest labels?": labels if review.latest.measures["label"] and not alone else None,
        "Teams apart?": teams.parting(review.profiles.teams),
        "Who differs?": coders.flagged(review.profiles.deviations),
        "Too alike?": habits.copies(review.profiles.tables),
        "Did the guideline change help?": guidelines.in_brief(review.guidelines[0 if in_full else -1 :]),
        "And correct?": correctness(review) if in_full or alone else None,
    }
    if detail > 1:
        pairs = (
            pair_range(review.latest.select("pair"), review.latest.lead("pair").title)
            if len(review.latest.people.coders) > 2
            else None
        )
        answers |= {"Which pairs?": pairs, "What does it mean?": calibration.in_brief(review.calibration)}
    return Card(title, badge(row), _TONES.get(row.verdict, "neutral"), [(a, b) for a, b in answers.items() if b])


def outcome(review: QuestionReview) -> str:
    row, title = review.headline, capitalised(review.latest.lead("all").title)
    return f"{badge(row)}: {title} is {figures.with_interval(row)}" + (
        f", as {row.undefined}." if row.undefined else "."
    )


def movement(review: QuestionReview) -> str:
    if not (row := review.history.change) or row.value is None or row.p is None:
        return change(review)
    moved = {HIGHER: "It rose", LOWER: "It fell", UNCLEAR: "No clear change"}.get(row.verdict or "", "Too few to test")
    evidence = f"{' to '.join(figures.sides(row))}, {figures.p_phrase(row.p_adjusted)}"
    return f"{moved} since {round_name(row.between[0])} ({evidence})."


def caveats(review: QuestionReview) -> list[str]:
    return [f"{capitalised(caveat)}." for caveat in review.history.caveats]


def correctness(review: QuestionReview) -> str | None:
    lead = review.latest.lead("reference")
    return against_reference(review.latest.select("reference", measure=lead.name), lead.title)


def more_needed(row: Estimate, noun: str) -> str | None:
    """What would settle the target, if the value holds."""
    if not (more := row.more_items) or row.items < FEW_SHARED:
        return None
    if row.unit == "document":
        more, noun = math.ceil(more * row.n / row.items), "document"
    return counted(figures.rounded_up(more), f"more {noun}")


def good_enough(row: Estimate, title: str, noun: str, scale: str, in_full: bool = True) -> str:
    if row.value is None:
        raw = row.agreement
        return f"{capitalised(title)} is undefined: {row.undefined}." + (
            f" Raw agreement is {figures.percent(raw)}." if raw is not None else ""
        )
    target = row.target
    under_bar = target == CHANCE_CORRECTED_TARGET and (row.high or 0) < LOWER_BAR
    figure = figures.against_target(row, *[LOWER_BAR] * under_bar)
    found = f"{capitalised(title)} is {figure} on {counted(row.items, noun)}"
    if row.verdict == MET:
        answer = f"Yes. {found}, above the target of {target:g}."
    elif row.verdict == NOT_MET:
        answer = f"No. {found}, below the target of {target:g}" + (
            f" and the usual lower bar of {LOWER_BAR}." if under_bar else "."
        )
    elif row.verdict == TOO_EARLY:
        outlook = (
            f"If the value holds, about {more} would settle it."
            if (more := more_needed(row, noun))
            else f"The value is so close to the target that more {noun}s are unlikely to settle it."
        )
        if row.items < FEW_SHARED:
            outlook = "So few can't say how many more would settle it."
        answer = f"Too early to tell. {found}, and the target of {target:g} lies inside that interval. {outlook}"
    else:
        answer = f"{found}. " + (
            "With no interval there is no verdict." if row.low is None else "No target is set; --target sets one."
        )
    return " ".join([answer, *(_qualifications(row, scale) if in_full else ())])


def _qualifications(row: Estimate, scale: str) -> list[str]:
    said = []
    # Measurements can agree well and hardly ever be equal.
    if (raw := row.agreement) is not None and raw >= _RARELY_EQUAL:
        said.append(f"Two coders give the very same answer {figures.percent(raw)} of the time.")
        if raw >= _HIGH_RAW_AGREEMENT and (row.value or 0) < LOWER_BAR:
            why = (
                "the few disagreements are large beside the spread of the ratings"
                if scale in ORDERED_SCALES
                else "one label is so common that chance would do nearly as well"
            )
            said.append(f"The value is low all the same, because {why}.")
    if (shuffled := row.shuffled) is not None:
        said.append(f"The same annotations placed at random would score {figures.number(shuffled)}.")
    if row.holds_for and row.low is not None:
        said.append("With so few documents, the interval holds for these documents only.")
    return said + ([f"Note that {row.note}."] if row.note else [])


def change(review: QuestionReview) -> str:
    row = review.history.change
    if row is None:
        return "That needs an earlier round to compare with."
    earlier = round_name(row.between[0])
    if row.value is None:
        return f"It can't be compared with {earlier}: {row.undefined}."
    moved = f" in {earlier} to ".join(figures.sides(row))
    evidence = [
        f"change {figures.value(row)}",
        *([f"95% interval {figures.interval(row)}"] if row.low is not None else []),
    ]
    if row.p is None:
        answer = f"It went from {moved} ({', '.join(evidence)}). There is {row.note}."
    else:
        corrected = " after correction" if row.p_adjusted != row.p else ""
        test = f"{', '.join(evidence)}; randomization test, {figures.p_phrase(row.p_adjusted)}{corrected}"
        if row.verdict == TOO_FEW:
            answer = f"The test can't tell: {row.note}. It went from {moved} ({', '.join(evidence)})."
        elif row.verdict == UNCLEAR:
            answer = f"No clear change. It went from {moved}, which chance could explain ({test})."
        else:
            answer = f"Yes, it {'rose' if row.verdict == HIGHER else 'fell'} from {moved} ({test})."
    return " ".join([answer, *caveats(review), *common_coders(row)])


def common_coders(row: Difference) -> list[str]:
    common = row.common_coders if isinstance(row, RoundDifference) else None
    if not common or common.value is None:
        return []
    test = f" ({figures.p_phrase(common.p)})" if common.p is not None else ""
    return [
        f"Among the {len(common.coders)} coders in both rounds the change is "
        f"{figures.number(common.value, signed=True)}{test}."
    ]


def ranked_labels(rows: Sequence[Estimate]) -> list[Estimate]:
    """The labels with enough support to judge, weakest first."""
    judged = [row for row in rows if row.value is not None and (row.support or 0) >= TOO_FEW_SUPPORT]
    return sorted(judged, key=lambda row: row.value or 0)


def ranked_pairs(rows: Sequence[Estimate]) -> list[Estimate]:
    """Lowest first, and without pairs that share a handful of items, whose extremes are noise."""
    defined = sorted((row for row in rows if row.value is not None), key=lambda row: row.value or 0)
    return [row for row in defined if row.items >= FEW_SHARED] or defined


def pair_phrase(row: Estimate) -> str:
    thin = f" on only {row.items} shared" if row.items < FEW_SHARED else ""
    return f"{figures.with_interval(row)} for {listing(map(named, row.coders))}{thin}"


def _span(ranked: Sequence[Estimate], phrase: Callable[[Estimate], str], everyone: str) -> str:
    if len(ranked) == 1:
        return f"is {phrase(ranked[0])}"
    if figures.value(ranked[0]) == figures.value(ranked[-1]):
        return f"is {figures.value(ranked[0])} for {everyone}"
    return f"runs from {phrase(ranked[0])} to {phrase(ranked[-1])}"


def pair_range(rows: Sequence[Estimate], title: str) -> str | None:
    ranked = ranked_pairs(rows)
    return f"{capitalised(title)} {_span(ranked, pair_phrase, counted(len(ranked), 'pair'))}." if ranked else None


def weakest(rows: Sequence[Estimate], confusions: Confusions, noun: str, most: int = _WEAKEST) -> str:
    ranked = ranked_labels(rows)
    rare = [row for row in rows if row.value is not None and row not in ranked]
    too_few = (
        f"{capitalised(TOO_FEW)} {noun}s to judge {listing((named(row.label) for row in rare), 3)}." if rare else ""
    )
    if not ranked:
        return too_few or "No label can be scored."
    if len(rows) == len(ranked) == 2 and figures.value(ranked[0]) == figures.value(ranked[1]):
        return f"With two labels, both score the same: {figures.with_interval(ranked[0])}."
    if len(ranked) > 2 and len(set(map(figures.value, ranked))) == 1:
        names = listing((named(row.label) for row in ranked), 3)
        return f"None stands out: {names} all score {figures.value(ranked[0])}. {too_few}".strip()
    short = [row for row in ranked if row.verdict != MET][:most]
    if not short:
        lead = f"Each{f' label with enough {noun}s' * bool(rare)} meets the target; the lowest is"
    elif short == ranked[: len(short)]:
        lead = "Scored label by label, agreement is lowest for"
    else:
        lead = "Scored label by label, agreement does not clearly meet the target for"
    shown = short or ranked[:1]
    said = [f"{lead} {listing(f'{named(row.label)} at {figures.with_interval(row)}' for row in shown)}."]
    said += [rivalry(shown[0].label, confusions), too_few * (most == _WEAKEST)]
    return " ".join(filter(None, said))


def rivalry(label: str | None, confusions: Confusions) -> str:
    found = [(count, b if a == label else a) for a, b, count in confusions if a != b and label in (a, b)]
    rivals = [other for count, other in found if count == max(found)[0]]
    if rivals == [NOTHING_MARKED]:
        return f"Where coders differ on {named(label)}, one has most often marked nothing."
    return f"{named(label)} is most often confused with {listing(map(named, rivals), 3)}." * bool(rivals)


def against_reference(rows: Sequence[Estimate], title: str) -> str | None:
    def phrase(row: Estimate) -> str:
        return f"{figures.value(row)} for {named(row.coders[1])} (n\xa0=\xa0{row.items:,})"

    said = []
    for reference in dict.fromkeys(row.coders[0] for row in rows):
        if ranked := ranked_pairs([row for row in rows if row.coders[0] == reference]):
            span = _span(ranked, phrase, counted(len(ranked), "coder"))
            said.append(f"Against the reference {named(reference)}, {title} {span}.")
    return " ".join(said) or None
