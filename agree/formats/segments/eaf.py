"""ELAN's EAF. Times that the file leaves open are spread evenly, as ELAN draws them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from xml.parsers import expat

import numpy as np

from agree.core.errors import AgreeError
from agree.core.nesting import check_depth
from agree.core.notices import Notice, at_lines, locate
from agree.core.text import as_number, quote
from agree.formats.segments.stretches import Interval
from agree.formats.segments.tiers import Tier

_ESTIMATED = "ELAN annotations with no times of their own, spread evenly over the time around them"


@dataclass
class _Annotation:
    id: str
    line: int
    # An aligned annotation has two time slots, and a symbolic one a parent.
    slots: tuple[str, str] | None = None
    parent: str | None = None
    previous: str | None = None
    text: list[str] = field(default_factory=list)


@dataclass
class _Layer:
    line: int
    parent: str | None
    annotations: list[_Annotation] = field(default_factory=list)


class _Document:
    """The slots and tiers of a file. Expat gives line numbers, and is told to expand no entity."""

    def __init__(self, data: bytes, name: str) -> None:
        self.name = name
        self.slots: dict[str, float | None] = {}
        self.layers: dict[str, _Layer] = {}
        self._annotations: list[_Annotation] = []
        self._depth = 0
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.StartDoctypeDeclHandler = self._doctype
        try:
            self._parser.Parse(data.lstrip(b" \t\r\n"), True)
        except expat.ExpatError as error:
            fault = expat.ErrorString(error.code)
            raise self.refusal(error.lineno, f"this is not well-formed XML ({fault})") from error
        except (ValueError, LookupError) as error:
            raise self.refusal(1, "its encoding can't be read") from error

    def refusal(self, line: int, fault: str) -> AgreeError:
        return AgreeError(f"{locate(self.name, line)}: {fault}. Save the file again from ELAN.")

    def _doctype(self, *_: object) -> None:
        raise self.refusal(self._parser.CurrentLineNumber, "an EAF file has no DOCTYPE, and one is not read")

    def _end(self, _: str) -> None:
        self._depth -= 1
        self._parser.CharacterDataHandler = None

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        line = self._parser.CurrentLineNumber
        self._depth += 1
        check_depth(self._depth, f"{self.name}, line {line}")
        if self._depth == 1 and tag != "ANNOTATION_DOCUMENT":
            raise self.refusal(line, f"this is XML of {quote(tag)}, not EAF")
        try:
            self._element(tag, attributes, line)
        except KeyError as error:
            raise self.refusal(line, f"{tag} lacks its {error.args[0]}") from error

    def _element(self, tag: str, attributes: Mapping[str, str], line: int) -> None:
        if tag == "HEADER" and attributes.get("TIME_UNITS", "milliseconds") != "milliseconds":
            raise self.refusal(line, "its times are not in milliseconds")
        if tag == "TIME_SLOT":
            written = attributes.get("TIME_VALUE")
            if written and as_number(written) is None:
                raise self.refusal(line, f"{quote(written)} is not a time")
            self.slots[attributes["TIME_SLOT_ID"]] = (as_number(written) or 0) / 1000 if written else None
        elif tag == "TIER":
            layer = _Layer(line, attributes.get("PARENT_REF"))
            if self.layers.setdefault(attributes["TIER_ID"], layer) is not layer:
                raise self.refusal(line, f"there are two tiers called {quote(attributes['TIER_ID'])}")
            self._annotations = layer.annotations
        elif tag == "ALIGNABLE_ANNOTATION":
            slots = attributes["TIME_SLOT_REF1"], attributes["TIME_SLOT_REF2"]
            if unknown := [slot for slot in slots if slot not in self.slots]:
                raise self.refusal(line, f"there is no time slot {quote(unknown[0])}")
            self._annotations.append(_Annotation(attributes["ANNOTATION_ID"], line, slots))
        elif tag == "REF_ANNOTATION":
            parent, previous = attributes["ANNOTATION_REF"], attributes.get("PREVIOUS_ANNOTATION")
            self._annotations.append(_Annotation(attributes["ANNOTATION_ID"], line, None, parent, previous))
        elif tag == "ANNOTATION_VALUE" and self._annotations:
            self._parser.CharacterDataHandler = self._annotations[-1].text.append

    def parents_first(self) -> list[str]:
        order = [name for name, layer in self.layers.items() if layer.parent not in self.layers]
        children: dict[str | None, list[str]] = {}
        for name, layer in self.layers.items():
            children.setdefault(layer.parent, []).append(name)
        depths: dict[str | None, int] = {}
        for name in order:
            depths[name] = depths.get(self.layers[name].parent, 0) + 1
            check_depth(depths[name], f"{locate(self.name, self.layers[name].line)}, tier {quote(name)}")
            order += children.get(name, [])
        if len(order) < len(self.layers):
            raise self.refusal(1, "some tiers are each other's parents")
        return order


def eaf_tiers(data: bytes, name: str, _: str | None) -> tuple[list[Tier], list[Notice]]:
    """XML declares its own encoding."""
    document = _Document(data, name)
    times = {slot: time for slot, time in document.slots.items() if time is not None}
    in_order = _by_slot_order(document.slots)
    # Each annotation's start and end, and whether they were estimated.
    spans: dict[str, tuple[float, float, bool]] = {}
    tiers = {}
    for title in document.parents_first():
        annotations = document.layers[title].annotations
        _fill_chains([own.slots for own in annotations if own.slots], times)
        for own in annotations:
            if own.slots:
                start, end = (times.setdefault(slot, in_order[slot]) for slot in own.slots)
                spans[own.id] = start, end, any(document.slots[slot] is None for slot in own.slots)
        for family in _families([own for own in annotations if not own.slots], document):
            if family[0].parent not in spans:
                raise document.refusal(
                    family[0].line, f"there is no annotation {quote(family[0].parent or '')} above this one"
                )
            start, end, estimated = spans[family[0].parent or ""]
            edges = [start + (end - start) * index / len(family) for index in range(len(family) + 1)]
            spans |= {own.id: (edges[i], edges[i + 1], estimated or len(family) > 1) for i, own in enumerate(family)}
        intervals = [Interval(*spans[own.id][:2], "".join(own.text), own.line) for own in annotations]
        notices = at_lines(_ESTIMATED, name, (own.line for own in annotations if spans[own.id][2]))
        tiers[title] = Tier(title, intervals, notices=notices)
    return [tiers[title] for title in document.layers], []


def _by_slot_order(slots: Mapping[str, float | None]) -> dict[str, float]:
    """For a slot that no chain of annotations ties down: between its neighbours in the file's list."""
    known = [(index, time) for index, time in enumerate(slots.values()) if time is not None] or [(0, 0.0)]
    indices, times = zip(*known, strict=True)
    return dict(zip(slots, np.interp(np.arange(len(slots)), indices, times).tolist(), strict=True))


def _fill_chains(links: list[tuple[str, str]], times: dict[str, float]) -> None:
    """Annotations that subdivide a parent share their slots, and so lead from one known time to the next."""
    following = dict(links)
    for first in [slot for slot in following if slot in times]:
        chain = [following.pop(first)]
        while chain[-1] not in times and chain[-1] in following:
            chain.append(following.pop(chain[-1]))
        if chain[-1] in times:
            step = (times[chain[-1]] - times[first]) / len(chain)
            times |= {slot: times[first] + step * index for index, slot in enumerate(chain[:-1], 1)}


def _families(annotations: list[_Annotation], document: _Document) -> Iterator[list[_Annotation]]:
    """The children of each parent, in the order of their links, or with no links in that of the file."""
    for _, siblings in groupby(sorted(annotations, key=lambda own: own.parent or ""), lambda own: own.parent):
        family = list(siblings)
        after = {own.previous: own for own in family}
        if set(after) == {None}:
            yield family
            continue
        ordered: list[_Annotation] = []
        while following := after.pop(ordered[-1].id if ordered else None, None):
            ordered.append(following)
        if len(ordered) < len(family):
            raise document.refusal(family[0].line, "the annotations under one parent don't form a sequence")
        yield ordered
