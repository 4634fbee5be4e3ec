"""The eleven questions that a manager asks each week, each with its answer or with what data an answer needs."""

from agree.analyses.report.review import QuestionReview
from agree.core.figures import round_name
from agree.core.text import counted, named
from agree.sections.common import calibration, coders, disputes, guidelines, planning, verdicts
from agree.sections.report.question_pages import heading_key
from reports.document import Link, Links

_TWO_CODERS = "That needs two coders on the same material."
_TWO_VERSIONS = "That needs rounds under two guideline versions; add each with `agree guideline add`."
_NO_REFERENCE = "Only consistent, as far as is known. That needs a reference on some of this material (--reference)."


def weekly_questions(review: QuestionReview, warning_count: int, in_brief: bool) -> Links:
    """Answer each weekly question, with a link to the evidence. Use `in_brief` if page one has the full verdicts."""
    latest, headline, last_change = review.latest, review.headline, review.guidelines[-1:]
    on_warnings = f"Reading gave {counted(warning_count, 'warning')}." if warning_count else None
    complete = " ".join([*filter(None, [_completeness(review), on_warnings]), *verdicts.caveats(review)])
    enough = verdicts.good_enough(headline, latest.lead("all").title, latest.noun, review.question.scale)
    labels = "This question has no labels to tell apart."
    if latest.measures["label"]:
        label_rows = latest.select("all", per_label=True)
        labels = verdicts.weakest(label_rows, latest.confusions, latest.labelled, 1 if in_brief else 3)
    changed = verdicts.movement(review) if in_brief else verdicts.change(review)
    out_of_line = coders.verdict(review.profiles.deviations) if headline.items else _TWO_CODERS
    redo = guidelines.to_redo(last_change[0]) if last_change else f"Nothing that is known of. {_TWO_VERSIONS}"
    meaning = calibration.in_brief(review.calibration) or calibration.why_none(review.calibration)
    answers = [
        ("Is agreement good enough?", verdicts.outcome(review) if in_brief else enough, "trend"),
        ("Which labels fail?", labels if headline.items else _TWO_CODERS, "labels"),
        ("Did it change since the last round?", changed, "trend"),
        ("Is any coder out of line?", out_of_line, "coders"),
        ("What do we discuss first?", disputes.in_brief(review.disagreements), "discuss"),
        ("Did the guideline change help?", guidelines.in_brief(last_change) or _TWO_VERSIONS, "guideline"),
        ("What must be redone?", redo, "guideline"),
        ("Are we right, or only consistent?", verdicts.correctness(review) or _NO_REFERENCE, "reference"),
        ("How much double annotation next?", planning.in_brief(review.plan), "plan"),
        ("What does the score mean here?", meaning, "meaning"),
    ]
    links = [Link(asked, answer, heading_key(review, section)) for asked, answer, section in answers]
    return Links([Link("Are the data complete and comparable?", complete, "problems"), *links])


def _completeness(review: QuestionReview) -> str:
    """Say how much of the latest round each coder annotated."""
    latest, units = review.latest, review.history.rounds[-1].units
    volumes = {name: latest.volumes[name] for name in latest.people.coders}
    if not volumes:
        return f"{named(review.question.name)}: no coder answered."
    subject, material = f"{named(review.question.name)} in {round_name(latest.name)}", counted(units, latest.noun)
    least, most = min(volumes.values()), max(volumes.values())
    if least == units:
        return f"{subject} is complete: {counted(len(volumes), 'coder')}, each with all {material}."
    least_active = min(volumes, key=volumes.__getitem__)
    amount = f"from {least:,} ({named(least_active)}) to {most:,}" if least < most else f"{most:,}"
    text = f"{subject}: each coder annotated {amount} of {material}."
    if unshared := units - review.headline.items:
        text += f" Those where no two coders can be compared ({unshared:,}) add nothing to observed agreement."
    return text
