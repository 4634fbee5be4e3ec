"""How segments are stored and exported."""

from agree.tasks.common.storage import Storage


class SegmentStorage(Storage):
    pass
