from collections.abc import Sequence

from agree.formats.sources import Source
from agree.formats.tools.shelf import Shelf
from agree.formats.tools.work import Work
from agree.settings import Settings

ENDINGS: tuple[str, ...] = ()


def recognises(source: Source, head: str) -> bool:
    return False


def read(sources: Sequence[Source], shelf: Shelf, settings: Settings, work: Work) -> None:
    raise NotImplementedError
