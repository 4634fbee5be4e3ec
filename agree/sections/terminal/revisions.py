"""What `guideline add` and `guideline diff` print."""

from typing import Any

from agree.core.receipts import Revision
from agree.core.text import counted, listing, named
from reports.document import Block, Heading, Text


def _title(headings: list[str]) -> str:
    return " › ".join(headings) or "(before the first heading)"


def _touched(own: dict[str, Any], several: bool) -> str:
    where = f" of {named(own['question'])}" * several
    if not own["labels"]:
        return f"No label{where} is touched."
    source = (
        "as --touches names them"
        if own["source"] == "--touches"
        else "by the changed sections' headings, merges and splits"
    )
    return f"Touched labels{where}, {source}: {listing(map(named, own['labels']), 40)}."


def _labels(revision: Revision) -> list[Block]:
    said = [f"Label changes: {'; '.join(revision.label_changes)}."] * bool(revision.label_changes)
    said += [_touched(own, len(revision.touched) > 1) for own in revision.touched]
    if unnamed := [
        named(_title(own["headings"][-2:]))
        for own in revision.sections
        if not own["labels"] and (own["added"] or own["removed"])
    ]:
        said.append(f"Changed sections that name no label: {listing(unnamed, 8)}.")
    remedy = (
        "If that is wrong, add the same name and file again, with --touches LABEL for each label whose rules changed."
    )
    return [*map(Text, said), *[Text(remedy, quiet=True)] * bool(revision.touched)]


def added_summary(revision: Revision) -> list[Block]:
    first, name = revision.between[0], revision.between[-1]
    said = [f"Added guideline version {name}."]
    if first != name:
        said.append(
            f"{counted(len(revision.sections), 'section')} changed since {first}; `agree guideline diff` shows how."
        )
    for own in revision.label_sets:
        whose = f" for {named(own['question'])}" if own["question"] else ""
        said.append(f"Its labels{whose}: {listing(map(named, own['labels']), 40)}.")
    return [*map(Text, said), *_labels(revision)]


def diff_summary(revision: Revision) -> list[Block]:
    blocks: list[Block] = (
        [] if revision.sections else [Text("The two say the same, apart from layout and the order of sections.")]
    )
    for own in revision.sections:
        earlier = f" from {_title(own['earlier_headings'][-1:])}" if own["earlier_headings"] else ""
        blocks.append(Heading(f"{_title(own['headings'])} ({own['change']}{earlier})"))
        blocks += [Text(f"{sign} {line}") for sign, key in (("-", "removed"), ("+", "added")) for line in own[key]]
    return [*blocks, Text(""), *_labels(revision)]
