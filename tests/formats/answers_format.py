"""A format that only the tests register: a line `item = label` for each judgment."""

from agree.core.errors import AgreeError
from agree.core.notices import locate
from agree.formats.text import TextFormat


def recognises(source, head):
    return head.startswith("# answers")


def parse(text, file):
    for line, written in enumerate(text.split("\n"), 1):
        if written.strip() and not written.startswith("#"):
            item, sign, label = written.partition("=")
            if not sign:
                raise AgreeError(f"{locate(file, line)} has no =. Write item = label.")
            yield {"line": line, "item": item, "label": label}


FORMAT = TextFormat(
    tasks=("labels",), endings=(".answers",), shared_endings=(".txt",), recognises=recognises, parse=parse
)
