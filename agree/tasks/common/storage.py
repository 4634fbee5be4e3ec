"""How a task's judgments are stored and exported."""


class Storage:
    pass
