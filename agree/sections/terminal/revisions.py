"""What `guideline add` and `guideline diff` print."""

from agree.core.receipts import Revision
from agree.core.text import counted, listing, named
from reports.document import Block, Heading, Text

_ADVICE = "If that is wrong, add the same name and file again, with --touches LABEL for each label whose rules changed."


def added_summary(revision: Revision) -> list[Block]:
    earlier, added = revision.between[0], revision.between[-1]
    lines = [f"Added guideline version {added}."]
    if earlier != added:
        sections = counted(len(revision.sections), "section")
        lines.append(f"{sections} changed since {earlier}; `agree guideline diff` shows how.")
    for label_set in revision.label_sets:
        whose = f" for {named(label_set['question'])}" if label_set["question"] else ""
        lines.append(f"Its labels{whose}: {listing(map(named, label_set['labels']), 40)}.")
    return [*map(Text, lines), *_effect_on_labels(revision)]


def diff_summary(revision: Revision) -> list[Block]:
    blocks: list[Block] = []
    if not revision.sections:
        blocks.append(Text("The two say the same, apart from layout and the order of sections."))
    for section in revision.sections:
        earlier = f" from {_title(section['earlier_headings'][-1:])}" if section["earlier_headings"] else ""
        blocks.append(Heading(f"{_title(section['headings'])} ({section['change']}{earlier})"))
        blocks += [Text(f"- {sentence}") for sentence in section["removed"]]
        blocks += [Text(f"+ {sentence}") for sentence in section["added"]]
    return [*blocks, Text(""), *_effect_on_labels(revision)]


def _title(headings: list[str]) -> str:
    return " › ".join(headings) or "(before the first heading)"


def _effect_on_labels(revision: Revision) -> list[Block]:
    lines = [f"Label changes: {'; '.join(revision.label_changes)}."] if revision.label_changes else []
    for touched in revision.touched:
        whose = f" of {named(touched['question'])}" if len(revision.touched) > 1 else ""
        source = "by the changed sections' headings, merges and splits"
        if touched["source"] == "--touches":
            source = "as --touches names them"
        labels = f"Touched labels{whose}, {source}: {listing(map(named, touched['labels']), 40)}."
        lines.append(labels if touched["labels"] else f"No label{whose} is touched.")
    reworded = [section for section in revision.sections if section["added"] or section["removed"]]
    if titles := [named(_title(section["headings"][-2:])) for section in reworded if not section["labels"]]:
        lines.append(f"Changed sections that name no label: {listing(titles, 8)}.")
    return [*map(Text, lines), *([Text(_ADVICE, quiet=True)] if revision.touched else [])]
