"""What a new guideline version says about labels: read from the flags, and checked against the campaign."""

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from agree.analyses.guidelines.revisions import known_labels
from agree.core.declaring import split_labels
from agree.core.errors import AgreeError
from agree.core.settings import Settings
from agree.core.study import CHANGES, Guideline, LabelNote, Study
from agree.core.text import quote, quoted, spelled, tidy
from agree.options.loading import load

Change = Literal["rename", "merge", "split"]
# In a campaign that has no questions yet, the only key is None.
_LabelsByQuestion = dict[str | None, list[str]]
_FORMS = {"rename": "OLD=NEW", "merge": "A,B=C", "split": "A=B,C"}
_UNQUOTED_EQUALS = re.compile(r'=(?=(?:[^"]*"[^"]*")*[^"]*$)')


@dataclass(frozen=True)
class LabelRequest:
    """What the flags of `guideline add` say about labels. A change is still as written, such as `a,b=c`."""

    questions: Sequence[str]
    labels: Sequence[str]
    touches: Sequence[str]
    changes: Sequence[tuple[Change, str]]


def label_request(
    question: object, labels: object, touches: object, changes: Mapping[Change, str | Sequence[str] | None]
) -> LabelRequest:
    """Make the request from options that may each be missing, one value or several."""
    settings = load({"question": question, "labels": labels})
    written_changes: list[tuple[Change, str]] = []
    for kind, value in changes.items():
        written_changes += [(kind, written) for written in ([value] if isinstance(value, str) else value or ())]
    # `--touches` is a list of names like `--question`, so it borrows that option's parser.
    return LabelRequest(settings.question, settings.labels, load({"question": touches}).question, written_changes)


def with_notes(version: Guideline, study: Study, remembered: Settings, request: LabelRequest) -> Guideline:
    """Return the version with the label notes that the request asks for. A stored name corrects that version."""
    names = [guideline.name for guideline in study.guidelines]
    is_new = version.name not in names
    index = len(names) if is_new else names.index(version.name)
    stored = version if is_new else study.guidelines[index]
    _check_version(version, stored, study, request, is_first=index == 0)
    chosen = [question.name for question in study.chosen_questions(request.questions)]
    questions: Sequence[str | None] = chosen or [None]
    if request.labels and len(questions) > 1 and not request.questions:
        raise AgreeError(f"Say with --question which of {quoted(chosen)} has these --labels.")

    without_version = replace(study, guidelines=tuple(other for other in study.guidelines if other is not stored))
    changes = _change_notes(request, {name: known_labels(without_version, name) for name in questions})
    notes = [*changes, *_touch_notes(request, {name: known_labels(study, name) for name in questions}, changes)]
    for name in questions:
        question_changes = [note for note in changes if note.question == name]
        labels = request.labels
        if not labels and (question_changes or is_new):
            labels = _after_changes(_earlier_labels(study, index, name, remembered), question_changes)
        if undeclared := [note.new_label or "" for note in question_changes if labels and note.new_label not in labels]:
            raise AgreeError(f"{quoted(undeclared)} is a new label, and not among --labels ({quoted(labels)}).")
        notes += [LabelNote(name, "label", label) for label in labels]
    all_notes = (*_uncorrected_notes(stored, request, chosen), *notes)
    return replace(version, date=version.date or stored.date, note=version.note or stored.note, label_notes=all_notes)


def _check_version(version: Guideline, stored: Guideline, study: Study, request: LabelRequest, is_first: bool) -> None:
    has_rounds = any(round_.guideline == version.name for round_ in study.rounds.values())
    if has_rounds and stored.text not in ("", version.text):
        raise AgreeError(
            f"There is already a guideline version {quote(version.name)}, with other text and with rounds. Give "
            "this one another name."
        )
    if is_first and (request.touches or request.changes):
        raise AgreeError(
            f"{quote(version.name)} is the first guideline version, so there is nothing for it to change. "
            "Add the version that the earlier rounds were made under first."
        )


def _uncorrected_notes(stored: Guideline, request: LabelRequest, questions: Sequence[str]) -> list[LabelNote]:
    """Return the stored notes that stay, since a correction replaces only the kinds and questions that it names."""
    kinds = {"label", *CHANGES} if request.changes else set()
    if request.labels:
        kinds.add("label")
    if request.touches:
        kinds.add("touches")
    return [
        note
        for note in stored.label_notes
        if note.kind not in kinds or (request.questions and note.question not in questions)
    ]


def _earlier_labels(study: Study, index: int, question: str | None, remembered: Settings) -> Sequence[str]:
    """Return the label set that was declared before the version with this index, if one was."""
    if index == len(study.guidelines):
        return remembered.for_question(question or "").labels
    return [note.label for note in study.guidelines[index - 1].notes(question or "", "label")] if index else []


def _after_changes(labels: Sequence[str], changes: Sequence[LabelNote]) -> list[str]:
    new_labels = []
    for label in labels:
        new_labels += [note.new_label or "" for note in changes if note.label == label] or [label]
    return list(dict.fromkeys(new_labels))


def _change_notes(request: LabelRequest, labels_of: _LabelsByQuestion) -> list[LabelNote]:
    """Return a note for each old and new label of each rename, merge and split."""
    notes: list[LabelNote] = []
    for kind, written in request.changes:
        old_labels, new_labels = _parse_change(kind, written)
        flag = f"--{kind} {written}"
        questions = [
            name
            for name, labels in labels_of.items()
            if set(old_labels) <= set(labels) or (name is None and not labels)
        ]
        if not questions:
            raise AgreeError(f"{flag}: {_unknown_label_message(old_labels, labels_of)}")
        if len(questions) > 1 and not request.questions:
            raise AgreeError(f"{flag} fits {quoted(map(str, questions))}. Say with --question where it holds.")
        if twice := [note.label for note in notes if note.label in old_labels and note.question in questions]:
            raise AgreeError(f"{flag}: {quote(twice[0])} is changed twice in one version. Keep one change.")
        notes += [LabelNote(name, kind, old, new) for name in questions for old in old_labels for new in new_labels]
    return notes


def _parse_change(kind: Change, written: str) -> tuple[list[str], list[str]]:
    """Return the old and the new labels. A label with a comma or an equals sign is written in double quotes."""
    sides = _UNQUOTED_EQUALS.split(written)
    if len(sides) == 2:
        old_labels = _parse_labels(sides[0].strip(), several=kind == "merge")
        new_labels = _parse_labels(sides[1].strip(), several=kind == "split")
        if old_labels and new_labels and old_labels != new_labels:
            return old_labels, new_labels
    raise AgreeError(f"--{kind} can't be {quote(written)}: write it as {_FORMS[kind]}.")


def _parse_labels(written: str, several: bool) -> list[str]:
    """Return the labels on one side of a change, or none if one is empty or there are too few or too many."""
    names = split_labels(written) if several or written.startswith('"') else [written]
    labels = list(dict.fromkeys(map(tidy, names)))
    return labels if all(labels) and (len(labels) > 1) == several else []


def _touch_notes(request: LabelRequest, labels_of: _LabelsByQuestion, changes: Sequence[LabelNote]) -> list[LabelNote]:
    """Return a note for each label of `--touches` in each question that has it, or gets it with this version."""
    notes = []
    for label in dict.fromkeys(request.touches):
        gaining = {note.question for note in changes if note.new_label == label}
        questions = [
            name
            for name, labels in labels_of.items()
            if label in labels or label in request.labels or name in gaining or (name is None and not labels)
        ]
        if not questions:
            message = _unknown_label_message([label], labels_of)
            raise AgreeError(f"--touches {label}: {message} For a new label, give --labels too.")
        notes += [LabelNote(name, "touches", label) for name in questions]
    return notes


def _unknown_label_message(wanted: Sequence[str], labels_of: _LabelsByQuestion) -> str:
    existing = list(dict.fromkeys(label for labels in labels_of.values() for label in labels))
    absent = [label for label in wanted if label not in existing] or wanted
    match = spelled(absent[0], existing) or next(iter(difflib.get_close_matches(absent[0], existing, 1, 0.8)), None)
    hint = f"Did you mean {quote(match)}?" if match and match != absent[0] else f"The labels are {quoted(existing)}."
    return f"no question has the {'labels' if len(absent) > 1 else 'label'} {quoted(absent)}. {hint}"
