"""How labels are stored and exported."""

from agree.tasks.common.storage import Storage


class LabelStorage(Storage):
    pass
