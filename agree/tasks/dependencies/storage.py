"""How trees are stored and exported."""

from agree.tasks.common.storage import Storage


class TreeStorage(Storage):
    pass
