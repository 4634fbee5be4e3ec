"""What `import`, `undo` and `status` print."""

from agree.core.figures import DASH, without_empty_columns
from agree.core.receipts import Imported, Status, Undone
from agree.core.text import counted, listing, quoted
from reports.document import Block, Heading, Table, Text

_RECENT_IMPORTS = 10
_MOST_CODERS = 40


def import_summary(done: Imported) -> list[Block]:
    rounds = f"{counted(len(done.rounds), 'round')} ({listing(done.rounds, 8)})" if done.rounds else "all rounds"
    said = [
        f"Read {counted(done.read, 'judgment')} from {counted(done.files, 'file')}: "
        f"{counted(len(done.coders), 'coder')} on {quoted(done.questions, 8)}, for {rounds}."
    ]
    if not done.coders:
        said = [f"Read {counted(done.read, 'decision')} on {quoted(done.questions, 8)}, for {rounds}."]
    if done.number is None:
        said.append("Nothing changed: the campaign already holds these.")
    else:
        same = f", and left {done.unchanged:,} that were there already" if done.unchanged else ""
        said.append(
            f"Stored {done.stored:,} as import {done.number}, replaced {done.replaced:,}{same}. `agree undo` "
            "takes it back."
        )
    if done.new_coders:
        said.append(f"New coders: {quoted(done.new_coders, 30)}.")
    return [Text(line) for line in (*said, *done.notes)]


def undo_summary(done: Undone) -> list[Block]:
    files = f" ({listing(done.files, 3)})" if done.files else ""
    return [
        Text(
            f"Undid import {done.number}{files}: removed {counted(done.removed, 'judgment')}, and restored "
            f"{done.restored:,}."
        )
    ]


def guideline_table(status: Status) -> list[Block]:
    rows = [
        [
            own["name"],
            own["date"] or DASH,
            listing(own["rounds"], 8),
            own["note"] or DASH,
            listing(own["labels"]) if own["labels"] else DASH,
            "; ".join(own["label_changes"]) or DASH,
        ]
        for own in status.guidelines
    ]
    if not rows:
        return [Text("There is no guideline version yet. Add one with `agree guideline add NAME FILE`.")]
    return [
        Heading("Guideline versions"),
        without_empty_columns(Table(["Version", "Date", "Rounds", "Note", "Labels", "Label changes"], rows, "llllll")),
    ]


def status_summary(status: Status) -> list[Block]:
    if not status.imports:
        return [Text("The campaign is empty. Add a round with `agree import FILES --round NAME`.")]
    counts = ("coders", "items", "double_annotated", "judgments")
    rounds = [
        [
            own["name"] + " (training)" * own["training"] + " (redo)" * own["redo"],
            own["date"] or DASH,
            own["guideline"] or DASH,
            *(f"{own[key]:,}" for key in counts),
        ]
        for own in status.rounds
    ]
    questions = [
        [own["name"], own["task"], own["scale"] or DASH, listing(own["labels"]) if own["labels"] else "not declared"]
        for own in status.questions
    ]
    coders = [
        [
            own["name"] + (f" (also {listing(own['also_called'])})" if own["also_called"] else ""),
            own["role"],
            own["team"] or DASH,
            f"{own['judgments']:,}",
        ]
        for own in status.coders
    ]
    imports = [
        [str(own["number"]), own["time"], listing(own["files"], 1), f"{own['stored']:,}", f"{own['current']:,}"]
        for own in status.imports[-_RECENT_IMPORTS:]
    ]
    more = len(coders) - _MOST_CODERS
    return [
        Heading("Rounds"),
        Table(["Round", "Date", "Guideline", "Coders", "Items", "Done by 2+", "Judgments"], rounds, "lllrrrr"),
        Heading("Questions"),
        Table(["Question", "Task", "Scale", "Labels"], questions, "llll"),
        Heading("Coders"),
        Table(["Coder", "Role", "Team", "Judgments"], coders[:_MOST_CODERS], "lllr"),
        *([Text(f"… and {more:,} more; --json lists all.")] if more > 0 else []),
        *(guideline_table(status) if status.guidelines else []),
        Heading("Latest imports"),
        Table(["Import", "Time", "Files", "Stored", "Current"], imports, "rllrr"),
    ]
