"""What a new guideline version says about labels: read from the flags, and checked against the campaign."""

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from agree.analyses.guidelines.revisions import known_labels
from agree.core.errors import AgreeError
from agree.core.settings import Settings, split_labels
from agree.core.settings import load as load_settings
from agree.core.study import CHANGES, Guideline, LabelNote, Study
from agree.core.text import quote, quoted, spelled, tidy

Change = Literal["rename", "merge", "split"]
_FORMS = {"rename": "OLD=NEW", "merge": "A,B=C", "split": "A=B,C"}


@dataclass(frozen=True)
class LabelRequest:
    """As the flags give them."""

    questions: Sequence[str]
    labels: Sequence[str]
    touches: Sequence[str]
    changes: Sequence[tuple[Change, str]]


def label_request(
    question: object, labels: object, touches: object, changes: Mapping[Change, str | Sequence[str] | None]
) -> LabelRequest:
    given = load_settings({"question": question, "labels": labels})
    listed = [
        (kind, own)
        for kind, all_own in changes.items()
        for own in ([all_own] if isinstance(all_own, str) else all_own or ())
    ]
    # Touched labels are names, as questions are.
    return LabelRequest(given.question, given.labels, load_settings({"question": touches}).question, listed)


def with_notes(version: Guideline, study: Study, remembered: Settings, request: LabelRequest) -> Guideline:
    names = [own.name for own in study.guidelines]
    place = names.index(version.name) if version.name in names else len(names)
    stored = study.guidelines[place] if place < len(names) else version
    if stored.text not in ("", version.text) and any(own.guideline == version.name for own in study.rounds.values()):
        raise AgreeError(
            f"There is already a guideline version {quote(version.name)}, with other text and with rounds. Give "
            "this one another name."
        )
    if not place and (request.touches or request.changes):
        raise AgreeError(
            f"{quote(version.name)} is the first guideline version, so there is nothing for it to change. "
            "Add the version that the earlier rounds were made under first."
        )
    chosen = [own.name for own in study.chosen_questions(request.questions)]
    questions: Sequence[str | None] = chosen or [None]
    if request.labels and len(questions) > 1 and not request.questions:
        raise AgreeError(f"Say with --question which of {quoted(chosen)} has these --labels.")
    others = replace(study, guidelines=tuple(own for own in study.guidelines if own is not stored))
    known = {name: known_labels(others, name) for name in questions}
    changes = _changes(request, known)
    notes = [*changes, *_touches(request, {name: known_labels(study, name) for name in questions}, changes)]
    for name in questions:
        own = [note for note in changes if note.question == name]
        earlier = _earlier_labels(study, place, name, remembered)
        labels = request.labels or (_changed(earlier, own) if own or stored is version else ())
        if strays := [note.new_label or "" for note in own if labels and note.new_label not in labels]:
            raise AgreeError(f"{quoted(strays)} is a new label, and not among --labels ({quoted(labels)}).")
        notes += [LabelNote(name, "label", label) for label in labels]
    # A correction replaces only what it speaks of.
    spoken = {*["touches"] * bool(request.touches), *CHANGES * bool(request.changes)}
    spoken |= {"label"} if request.labels or request.changes else set()
    kept = [
        own
        for own in stored.label_notes
        if own.kind not in spoken or (request.questions and own.question not in chosen)
    ]
    return Guideline(
        version.name, version.date or stored.date, version.note or stored.note, version.text, (*kept, *notes)
    )


def _earlier_labels(study: Study, place: int, question: str | None, remembered: Settings) -> Sequence[str]:
    """The label set that was declared before the version at this place, if one was."""
    if place == len(study.guidelines):
        return remembered.for_question(question or "").labels
    return [own.label for own in study.guidelines[place - 1].notes(question or "", "label")] if place else []


def _changed(labels: Sequence[str], changes: Sequence[LabelNote]) -> Sequence[str]:
    new = ([own.new_label or "" for own in changes if own.label == label] or [label] for label in labels)
    return list(dict.fromkeys(label for own in new for label in own))


def _changes(request: LabelRequest, known: dict[str | None, list[str]]) -> list[LabelNote]:
    notes: list[LabelNote] = []
    for kind, written in request.changes:
        olds, news = _sides(kind, written)
        having = [name for name, labels in known.items() if set(olds) <= set(labels) or (name is None and not labels)]
        if not having:
            raise AgreeError(f"--{kind} {written}: {_unknown(olds, known)}")
        if len(having) > 1 and not request.questions:
            raise AgreeError(f"--{kind} {written} fits {quoted(map(str, having))}. Say with --question where it holds.")
        if twice := [own.label for own in notes if own.label in olds and own.question in having]:
            raise AgreeError(f"--{kind} {written}: {quote(twice[0])} is changed twice in one version. Keep one change.")
        notes += [LabelNote(name, kind, old, new) for name in having for old in olds for new in news]
    return notes


def _sides(kind: Change, written: str) -> tuple[list[str], list[str]]:
    """A label that holds a comma or an equals sign stands in double quotation marks."""
    sides = [side.strip() for side in re.split(r'=(?=(?:[^"]*"[^"]*")*[^"]*$)', written)]
    listed = (kind == "merge", kind == "split")
    found = [
        split_labels(side) if several or side.startswith('"') else [side]
        for side, several in zip(sides, listed, strict=False)
    ]
    labels = [list(dict.fromkeys(map(tidy, side))) for side in found]
    if (
        len(sides) != 2
        or not all(all(side) and side for side in labels)
        or [len(x) > 1 for x in labels] != [*listed]
        or labels[0] == labels[1]
    ):
        raise AgreeError(f"--{kind} can't be {quote(written)}: write it as {_FORMS[kind]}.")
    return labels[0], labels[1]


def _touches(
    request: LabelRequest, known: dict[str | None, list[str]], changes: Sequence[LabelNote]
) -> list[LabelNote]:
    notes = []
    for label in dict.fromkeys(request.touches):
        having = [
            name
            for name, labels in known.items()
            if label in (*labels, *request.labels, *(own.new_label for own in changes if own.question == name))
            or (name is None and not labels)
        ]
        if not having:
            raise AgreeError(f"--touches {label}: {_unknown([label], known)} For a new label, give --labels too.")
        notes += [LabelNote(name, "touches", label) for name in having]
    return notes


def _unknown(labels: Sequence[str], known: dict[str | None, list[str]]) -> str:
    present = list(dict.fromkeys(label for own in known.values() for label in own))
    absent = [label for label in labels if label not in present] or labels
    close = spelled(absent[0], present) or next(iter(difflib.get_close_matches(absent[0], present, 1, 0.8)), None)
    hint = f"Did you mean {quote(close)}?" if close and close != absent[0] else f"The labels are {quoted(present)}."
    return f"no question has the label{'s' * (len(absent) > 1)} {quoted(absent)}. {hint}"
