"""What changed between two guideline versions, and which labels that touched."""

import difflib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from agree.core.study import CHANGES, Guideline, Study, require
from agree.core.text import as_number, natural_key
from agree.formats.guidelines import Section, sections
from agree.tasks.registry import task_named

_NUMBERING = re.compile(r"^([0-9]+\.)+[0-9]*\s+(?=\S)")
_BEFORE_A_NUMBER = r"(?:^|\b(?:labels?|ratings?|scores?|codes?|levels?|types?|vs\.?|or|and) |[(/] ?)"


@dataclass(frozen=True)
class SectionChange:
    headings: tuple[str, ...]
    # `added`, `removed`, `changed`, or `retitled` when the text is the same.
    change: str
    removed: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    earlier_headings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Touched:
    labels: Sequence[str]
    # `--touches`, `headings`, or both.
    source: str


def versions_between(study: Study, first: str, second: str) -> Sequence[Guideline]:
    """From the older of the two to the newer."""
    names = [own.name for own in study.guidelines]
    low, high = sorted(names.index(require("guideline version", name, names)) for name in (first, second))
    return study.guidelines[low : high + 1]


@lru_cache(maxsize=8)
def section_changes(old_text: str, new_text: str) -> list[SectionChange]:
    """Sections pair by all their headings, then by their own, then by their text. Numbering doesn't count."""
    old, new = sections(old_text), sections(new_text)
    partner: dict[int, Section] = {}
    for key in (lambda own: (_titles(own), own.sentences), _titles, lambda own: _titles(own)[-1:], _body):
        free: dict[object, list[Section]] = {}
        for section in old:
            free.setdefault(key(section), []).append(section)
        for index, section in enumerate(new):
            if index not in partner and free.get(key(section)):
                partner[index] = free[key(section)].pop(0)
        old = [section for section in old if any(section is left for left in free[key(section)])]
    changes = [_change(partner.get(index), section) for index, section in enumerate(new)]
    return [*filter(None, changes), *(SectionChange(own.headings, "removed", own.sentences) for own in old)]


def _titles(section: Section) -> tuple[str, ...]:
    return tuple(_NUMBERING.sub("", title).casefold() for title in section.headings)


def _body(section: Section) -> object:
    return section.sentences or id(section)


def _change(old: Section | None, new: Section) -> SectionChange | None:
    if old is None:
        return SectionChange(new.headings, "added", added=new.sentences)
    if old.sentences == new.sentences:
        same = _titles(old)[-1:] == _titles(new)[-1:]
        return None if same else SectionChange(new.headings, "retitled", earlier_headings=old.headings)
    edits = [
        own for own in difflib.SequenceMatcher(None, old.sentences, new.sentences).get_opcodes() if own[0] != "equal"
    ]
    removed = tuple(sentence for _, start, stop, _, _ in edits for sentence in old.sentences[start:stop])
    added = tuple(sentence for *_, start, stop in edits for sentence in new.sentences[start:stop])
    return SectionChange(new.headings, "changed", removed, added)


def labels_named(headings: Sequence[str], labels: Iterable[str]) -> list[str]:
    """Those in a section's own heading, or else in the nearest above it that has any. The longest name wins."""
    spelled: dict[str, list[str]] = {}
    for label in labels:
        spelled.setdefault(_plain(label), []).append(label)
    longest_first = sorted(filter(None, spelled), key=len, reverse=True)
    words, numbers = (
        "|".join(re.escape(x) for x in longest_first if (as_number(x) is not None) == kind) or "(?!)"
        for kind in (False, True)
    )
    for heading in reversed(headings):
        title = _plain(heading)
        found = re.findall(rf"(?<!\w)(?<!\w[:-])({words})(?:e?s)?(?!\w|[:-]\w)", title)
        # A bare number counts steps and chapters too, so it must lead the heading, or be called a label.
        found += re.findall(rf"{_BEFORE_A_NUMBER}({numbers})(?!\w|[.:-]\w)", title)
        if found:
            return [label for name in dict.fromkeys(found) for label in spelled[name]]
    return []


def _plain(text: str) -> str:
    return " ".join(text.casefold().replace("_", " ").split())


def known_labels(study: Study, question: str | None) -> list[str]:
    """Every label that any round or version has for a question, or for a campaign that has no question yet."""
    notes = [own for version in study.guidelines for own in version.notes(question or "", "label", *CHANGES)]
    known = {label for own in notes for label in (own.label, own.new_label) if label}
    known |= {label for (_, name), labels in study.label_sets.items() if name == question for label in labels}
    if question is not None and question in study.questions:
        rules = task_named(study.questions[question].task).label_rules
        known.update(rules.labels_used(study.judgments.filter(question=question)))
    return sorted(known, key=natural_key)


def touched(study: Study, question: str | None, versions: Sequence[Guideline]) -> Touched:
    """The labels that each version after the first touched, under the names that they had then."""
    known, found, sources = known_labels(study, question), set[str](), dict[str, None]()
    for old, new in pairwise(versions):
        stated = any(own.kind == "touches" for own in new.label_notes)
        sources["--touches" if stated else "headings"] = None
        notes = new.notes(question or "", *(("touches",) if stated else ("merge", "split")))
        found |= {label for own in notes for label in (own.label, own.new_label) if label}
        for change in section_changes(old.text, new.text) if old.text and new.text and not stated else ():
            found.update(labels_named(change.headings, known) if change.removed or change.added else ())
    return Touched(sorted(found, key=natural_key), " and ".join(sources))
