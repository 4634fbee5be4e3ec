"""What is said of labels alone."""

from agree.core.text import named
from agree.tasks.common.pages import Pages, TaskFigures

SCALE = "For labels, 1 is perfect agreement, and 0 is what coders would reach by chance."


def method(latest: TaskFigures) -> str:
    lead = latest.headline_measure
    form = f" with the {lead.form}" if lead.form else ""
    return (
        f"{named(latest.question.name)} is on the {latest.question.scale} scale, and its headline is "
        f"{lead.title}{form}."
    )


PAGES = Pages(how_to_read=lambda _: SCALE, method=method)
