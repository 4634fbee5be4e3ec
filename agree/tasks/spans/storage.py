"""How spans are stored and exported."""

from agree.tasks.common.storage import Storage


class SpanStorage(Storage):
    pass
