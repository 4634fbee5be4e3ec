"""The eleven questions that a manager asks each week, each answered, or with the data that an answer needs."""

from agree.analyses.report.review import QuestionReview
from agree.core.text import counted
from agree.sections.common import calibration, coders, disputes, guidelines, planning, verdicts
from agree.sections.report.methods import completeness
from agree.sections.report.question_pages import heading_key
from reports.document import Link, Links

_TWO_CODERS = "That needs two coders on the same material."
_TWO_VERSIONS = "That needs rounds under two guideline versions; add each with `agree guideline add`."


def weekly_questions(own: QuestionReview, warnings: int, in_brief: bool) -> Links:
    """They are `in_brief` where page one has the full verdicts."""
    row, shared, last = own.headline, bool(own.headline.items), own.guidelines[-1:]
    noted = f" Reading gave {counted(warnings, 'warning')}." * bool(warnings)
    enough = (
        verdicts.outcome(own)
        if in_brief
        else verdicts.good_enough(row, own.latest.lead("all").title, own.latest.noun, own.question.scale)
    )
    labels = verdicts.weakest(
        own.latest.select("all", per_label=True), own.latest.confusions, own.latest.labelled, 1 if in_brief else 3
    )
    correct = (
        verdicts.correctness(own)
        or "Only consistent, as far as is known. That needs a reference on some of this material (--reference)."
    )
    answers = [
        ("Are the data complete and comparable?", " ".join([completeness(own) + noted, *verdicts.caveats(own)]), None),
        ("Is agreement good enough?", enough, "trend"),
        (
            "Which labels fail?",
            _TWO_CODERS
            if not shared
            else labels
            if own.latest.measures["label"]
            else "This question has no labels to tell apart.",
            "labels",
        ),
        ("Did it change since the last round?", verdicts.movement(own) if in_brief else verdicts.change(own), "trend"),
        ("Is any coder out of line?", coders.verdict(own.profiles.deviations) if shared else _TWO_CODERS, "coders"),
        ("What do we discuss first?", disputes.in_brief(own.disagreements), "discuss"),
        ("Did the guideline change help?", guidelines.in_brief(last) or _TWO_VERSIONS, "guideline"),
        (
            "What must be redone?",
            guidelines.to_redo(last[0]) if last else f"Nothing that is known of. {_TWO_VERSIONS}",
            "guideline",
        ),
        ("Are we right, or only consistent?", correct, "reference"),
        ("How much double annotation next?", planning.in_brief(own.plan), "plan"),
        (
            "What does the score mean here?",
            calibration.in_brief(own.calibration) or calibration.why_none(own.calibration),
            "meaning",
        ),
    ]
    return Links(
        [Link(asked, said, heading_key(own, section) if section else "problems") for asked, said, section in answers]
    )
