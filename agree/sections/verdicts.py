"""The three answers of page one: good enough, changed, weakest."""

import math
from collections.abc import Callable, Sequence

from agree.analyses.differences import HIGHER, UNCLEAR
from agree.analyses.estimates import TOO_FEW, TOO_FEW_SUPPORT
from agree.analyses.review import Confusions, QuestionReview
from agree.measure import CHANCE_CORRECTED_TARGET, LOWER_BAR
from agree.results import Result
from agree.sections import calibration, coders, drift, figures, guidelines, habits, teams
from agree.sections.figures import round_name
from agree.stats.targets import MET, NOT_MET, TOO_EARLY
from agree.text import capitalised, counted, listing, named
from reports.document import Card, Tone

_TONES: dict[str | None, Tone] = {MET: "good", TOO_EARLY: "open", NOT_MET: "bad"}
_BADGES: dict[str | None, str] = {MET: "Target met", TOO_EARLY: "Too early to tell", NOT_MET: "Target not met"}
_WEAKEST = 3
_RARELY_EQUAL = 0.05
FEW_SHARED = 10
# Raw agreement this high with a missed target is the prevalence paradox, which needs explaining.
_HIGH_RAW_AGREEMENT = 0.9


def badge(row: Result) -> str:
    return _BADGES.get(row.verdict, "No verdict" if row.low is None else "No target set")


def card(review: QuestionReview, latest_round: str) -> Card:
    row = review.headline
    title = review.question.name + ("" if row.round == latest_round else f" (last seen in {round_name(row.round)})")
    answers = [
        ("Good enough?", good_enough(row, review.lead("all").title, review.noun)),
        ("Did it change?", change(review)),
    ]
    alone = len(review.people.coders) < 2 and bool(review.people.reference_pairs)
    if alone:
        answers = [("Good enough?", "Agreement needs two coders, so this round is scored against the reference only.")]
    if drifting := drift.alarm(review.drift):
        answers.append(("Drift alarm", drifting))
    if review.measures["label"] and not alone:
        answers.append(
            ("Weakest labels?", weakest(review.select("all", per_label=True), review.confusions, review.labelled))
        )
    if len(review.people.coders) > 2 and (pairs := pair_range(review.select("pair"), review.lead("pair").title)):
        answers.append(("Which pairs?", pairs))
    if parting := teams.parting(review.profiles.teams):
        answers.append(("Teams apart?", parting))
    if who := coders.flagged(review.profiles.deviations):
        answers.append(("Who differs?", who))
    if copied := habits.copies(review.profiles.tables):
        answers.append(("Too alike?", copied))
    if helped := guidelines.in_brief(review.guidelines):
        answers.append(("Did the guideline change help?", helped))
    if against := against_reference(
        review.select("reference", measure=review.lead("reference").name), review.lead("reference").title
    ):
        answers.append(("And correct?", against))
    if meaning := calibration.in_brief(review):
        answers.append(("What does it mean?", meaning))
    return Card(title, badge(row), _TONES.get(row.verdict, "neutral"), answers)


def good_enough(row: Result, title: str, noun: str) -> str:
    if row.value is None:
        raw = row.extra.get("agreement")
        return f"{capitalised(title)} is undefined: {row.undefined}." + (
            f" Raw agreement is {figures.percent(raw)}." if raw is not None else ""
        )
    found = f"{capitalised(title)} is {figures.against_target(row)} on {counted(row.extra['items'], noun)}"
    target = row.extra.get("target")
    if row.verdict == MET:
        answer = f"Yes. {found}, above the target of {target:g}."
    elif row.verdict == NOT_MET:
        under_bar = target == CHANCE_CORRECTED_TARGET and (row.high or 0) < LOWER_BAR
        answer = f"No. {found}, below the target of {target:g}" + (
            f" and the usual lower bar of {LOWER_BAR}." if under_bar else "."
        )
    elif row.verdict == TOO_EARLY:
        more = row.extra["more_items"]
        if more and row.unit == "document":
            more, noun = math.ceil(more * row.n / row.extra["items"]), "document"
        outlook = (
            f"If the value holds, about {counted(figures.rounded_up(more), f'more {noun}')} would settle it."
            if more
            else f"The value is so close to the target that more {noun}s are unlikely to settle it."
        )
        if row.extra["items"] < FEW_SHARED:
            outlook = "So few can't say how many more would settle it."
        answer = f"Too early to tell. {found}, and the target of {target:g} lies inside that interval. {outlook}"
    else:
        answer = f"{found}. " + (
            "With no interval there is no verdict." if row.low is None else "No target is set; --target sets one."
        )
    return " ".join([answer, *_qualifications(row)])


def _qualifications(row: Result) -> list[str]:
    said = []
    # Measurements can agree well and hardly ever be equal.
    if (raw := row.extra.get("agreement")) is not None and raw >= _RARELY_EQUAL:
        said.append(f"Two coders give the very same answer {figures.percent(raw)} of the time.")
        if raw >= _HIGH_RAW_AGREEMENT and (row.value or 0) < LOWER_BAR:
            said.append(
                "The value is low all the same, because one label is so common that chance would do nearly as well."
            )
    if (shuffled := row.extra.get("shuffled")) is not None:
        said.append(f"The same annotations placed at random would score {figures.number(shuffled)}.")
    if "holds_for" in row.extra and row.low is not None:
        said.append("With so few documents, the interval holds for these documents only.")
    return said + ([f"Note that {row.extra['note']}."] if "note" in row.extra else [])


def change(review: QuestionReview) -> str:
    row = review.change
    if row is None:
        return "There is no earlier round to compare with."
    earlier = round_name(row.extra["between"][0])
    if row.value is None:
        return f"It can't be compared with {earlier}: {row.undefined}."
    moved = f" in {earlier} to ".join(figures.sides(row))
    evidence = [
        f"change {figures.value(row)}",
        *([f"95% interval {figures.interval(row)}"] if row.low is not None else []),
    ]
    if row.extra["p"] is None:
        answer = f"It went from {moved} ({', '.join(evidence)}). There is {row.extra['note']}."
    else:
        corrected = " after correction" if row.extra["p_adjusted"] != row.extra["p"] else ""
        test = f"{', '.join(evidence)}; randomization test, {figures.p_phrase(row.extra['p_adjusted'])}{corrected}"
        if row.verdict == TOO_FEW:
            answer = f"The test can't tell: {row.extra['note']}. It went from {moved} ({', '.join(evidence)})."
        elif row.verdict == UNCLEAR:
            answer = f"No clear change. It went from {moved}, which chance could explain ({test})."
        else:
            answer = f"Yes, it {'rose' if row.verdict == HIGHER else 'fell'} from {moved} ({test})."
    return " ".join([answer, *(f"{capitalised(caveat)}." for caveat in review.caveats), *common_coders(row)])


def common_coders(row: Result) -> list[str]:
    common = row.extra.get("common_coders")
    if not common or common["value"] is None:
        return []
    test = f" ({figures.p_phrase(common['p'])})" if common["p"] is not None else ""
    return [
        f"Among the {len(common['coders'])} coders in both rounds the change is "
        f"{figures.number(common['value'], signed=True)}{test}."
    ]


def ranked_labels(rows: Sequence[Result]) -> list[Result]:
    """The labels with enough support to judge, weakest first."""
    judged = [row for row in rows if row.value is not None and row.extra["support"] >= TOO_FEW_SUPPORT]
    return sorted(judged, key=lambda row: row.value or 0)


def ranked_pairs(rows: Sequence[Result]) -> list[Result]:
    """Lowest first, and without pairs that share a handful of items, whose extremes are noise."""
    defined = sorted((row for row in rows if row.value is not None), key=lambda row: row.value or 0)
    return [row for row in defined if row.extra["items"] >= FEW_SHARED] or defined


def pair_phrase(row: Result) -> str:
    thin = f" on only {row.extra['items']} shared" if row.extra["items"] < FEW_SHARED else ""
    return f"{figures.with_interval(row)} for {listing(map(named, row.coders))}{thin}"


def _span(ranked: Sequence[Result], phrase: Callable[[Result], str], everyone: str) -> str:
    if len(ranked) == 1:
        return f"is {phrase(ranked[0])}"
    if figures.value(ranked[0]) == figures.value(ranked[-1]):
        return f"is {figures.value(ranked[0])} for {everyone}"
    return f"runs from {phrase(ranked[0])} to {phrase(ranked[-1])}"


def pair_range(rows: Sequence[Result], title: str) -> str | None:
    ranked = ranked_pairs(rows)
    return f"{capitalised(title)} {_span(ranked, pair_phrase, counted(len(ranked), 'pair'))}." if ranked else None


def weakest(rows: Sequence[Result], confusions: Confusions, noun: str) -> str:
    ranked = ranked_labels(rows)
    rare = [row for row in rows if row.value is not None and row not in ranked]
    too_few = (
        f"{capitalised(TOO_FEW)} {noun}s to judge {listing((named(row.label) for row in rare), 3)}." if rare else ""
    )
    if not ranked:
        return too_few or "No label can be scored."
    if len(rows) == len(ranked) == 2 and figures.value(ranked[0]) == figures.value(ranked[1]):
        return f"With two labels, both score the same: {figures.with_interval(ranked[0])}."
    short = [row for row in ranked if row.verdict != MET][:_WEAKEST]
    shown = listing(f"{named(row.label)} at {figures.with_interval(row)}" for row in short or ranked[:1])
    lead = "Scored label by label, agreement is lowest for" if short else "Each meets the target; the lowest is"
    said = [f"{lead} {shown}."]
    rivals = [
        (count, b if a == ranked[0].label else a) for a, b, count in confusions if a != b and ranked[0].label in (a, b)
    ]
    if rivals:
        most = [named(other) for count, other in rivals if count == max(rivals)[0]]
        said.append(f"{named(ranked[0].label)} is most often confused with {listing(most, 3)}.")
    return " ".join([*said, too_few]).strip()


def against_reference(rows: Sequence[Result], title: str) -> str | None:
    def phrase(row: Result) -> str:
        return f"{figures.value(row)} for {named(row.coders[1])} (n\xa0=\xa0{row.extra['items']:,})"

    said = []
    for reference in dict.fromkeys(row.coders[0] for row in rows):
        if ranked := ranked_pairs([row for row in rows if row.coders[0] == reference]):
            span = _span(ranked, phrase, counted(len(ranked), "coder"))
            said.append(f"Against the reference {named(reference)}, {title} {span}.")
    return " ".join(said) or None
