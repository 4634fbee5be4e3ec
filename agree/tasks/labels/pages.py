"""What is said of labels alone."""

from agree.analyses.report.review import QuestionReview
from agree.core.text import named
from agree.tasks.common.pages import Pages

SCALE = "For labels, 1 is perfect agreement, and 0 is what coders would reach by chance."


def method(review: QuestionReview) -> str:
    lead = review.lead("all")
    form = f" with the {lead.form}" if lead.form else ""
    return (
        f"{named(review.question.name)} is on the {review.question.scale} scale, and its headline is "
        f"{lead.title}{form}."
    )


PAGES = Pages(lambda _: SCALE, method)
