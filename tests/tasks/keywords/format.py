"""Files of keywords, with a line such as `doc1: cat, dog` for each document."""

from collections.abc import Iterator

from agree.core.errors import AgreeError
from agree.core.notices import locate
from agree.formats.text import Row, TextFormat


def parse(text: str, file: str) -> Iterator[Row]:
    for line, written in enumerate(text.splitlines(), 1):
        document, colon, keywords = written.partition(":")
        if not colon:
            raise AgreeError(f"{locate(file, line)} has no colon. Write document: keyword, keyword.")
        for rank, keyword in enumerate(keywords.split(","), 1):
            yield {"line": line, "document": document, "label": keyword, "rank": rank}


FORMAT = TextFormat(tasks=("keywords",), endings=(".keywords",), parse=parse)
