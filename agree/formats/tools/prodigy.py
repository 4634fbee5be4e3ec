"""Prodigy: a line for each decision."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from agree.core.errors import AgreeError
from agree.core.notices import Notice
from agree.core.settings import Settings
from agree.core.text import listing, quote
from agree.formats.files.found import FoundFiles
from agree.formats.files.sources import SourceFile
from agree.formats.tools.annotations import Span, Stamp, ToolAnnotations
from agree.formats.tools.format import ToolFormat
from agree.formats.tools.records import Identities, Record, document_of, has_keys, is_json, item_of, json_records

_ANSWER = re.compile(r'"answer"\s*:\s*"(accept|reject|ignore)"')
_UNNAMED = re.compile(r"|(.*-)?(\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d|default)")
_SPAN_VIEWS = ("ner_manual", "spans_manual", "pos_manual", "relations")
# These don't say what was asked, so their records have to.
_OPEN_VIEWS = ("blocks", "")
_UNSCORED_VIEWS = {"image_manual": "boxes and polygons", "text_input": "free-text answers", "pages": "paged tasks"}
_SEPARATE = "Name a field that tells them apart with --item-col."


@dataclass(frozen=True)
class _Decision:
    record: Record
    stamp: Stamp
    view: str
    item: str
    text: str | None
    # Empty where the session has no name.
    dataset: str

    @property
    def options(self) -> frozenset[str]:
        return frozenset(own.name("id") for own in self.record.children("options"))


def recognises(source: SourceFile, head: str) -> bool:
    return is_json(head) and has_keys(head, "_input_hash", "_task_hash") and bool(_ANSWER.search(head))


def read(sources: Sequence[SourceFile], all_files: FoundFiles, settings: Settings, collector: ToolAnnotations) -> None:
    identities = Identities(_SEPARATE)
    decisions = [
        own
        for source in sources
        for own in _decisions(json_records(source, all_files), settings, identities, collector)
    ]
    _check_coders(decisions, settings, collector)
    # A record without `spans` has none, so only its neighbours show that spans were asked for.
    marked = {(key, own.dataset, own.view) for own in decisions for key in _marked_keys(own.record)}
    parts: dict[str, list[_Decision]] = {"label": [], "decision": [], "spans": [], "audio_spans": []}
    for own in decisions:
        for kind in _kinds(own, marked, collector):
            asked = _subject(own) if kind in ("label", "decision") else []
            parts[kind].append(replace(own, item=" ".join([own.item, *asked])))
    several = sum(map(bool, parts.values())) > 1
    usual = {"decision": "label", "audio_spans": "spans"}
    for kind, own_parts in parts.items():
        name = usual[kind] if kind in usual and not parts[usual[kind]] else kind
        for own, question in zip(
            own_parts, _questions(own_parts, name, kind == "label", several, collector), strict=True
        ):
            _add(own, kind, question, collector)


def _session(record: Record) -> str:
    ids = (record.name("_annotator_id"), record.name("_session_id"))
    return next((own for own in ids if not _UNNAMED.fullmatch(own)), "")


def _authored(record: Record) -> list[tuple[Record, str | None]]:
    """Each answer in a record with its session. That of a reviewer has none."""
    if record.name("_view_id") != "review" and not (record.has("sessions") and record.has("versions")):
        return [(record, _session(record))]
    versions = [
        (version, "" if _UNNAMED.fullmatch(session) else session)
        for version in record.children("versions")
        for session in version.names("sessions") or [_session(version)]
    ]
    return [*versions, (record, None)]


def _decisions(
    records: Sequence[Record], settings: Settings, identities: Identities, collector: ToolAnnotations
) -> Iterator[_Decision]:
    authored = [(record, _authored(record)) for record in records]
    sessions = sorted({session for _, answers in authored for _, session in answers if session})
    columns = zip(*(own.split("-")[:-1] for own in sessions), strict=False)
    shared = "-".join(words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns))
    for whole, answers in authored:
        source, meta = whole.source, whole.values.get("meta")
        fields = whole.holding({**(meta if isinstance(meta, dict) else {}), **whole.values})
        item = item_of(fields, settings.item_col, whole.name("_input_hash"), "_input_hash")
        text = fields.name(fields.chosen(settings.text_col, "--text-col") if settings.text_col else "text") or None
        identities.check_item(whole, item, {"text": text} if text else {})
        dataset = ""
        for record, session in answers:
            if record.name("answer") not in ("accept", "reject", "ignore"):
                raise record.fault("answer", "accept, reject or ignore")
            coder = "review" if session is None else session or source.stem
            # Either part may hold hyphens. Other ids could show where to cut, but they change from week to week.
            if session and re.fullmatch("[^-]+-[^-]+", session):
                dataset, coder = session.split("-")
            elif session is not None:
                dataset = session and shared
            if session:
                identities.check_author(record, item, coder)
            tool_id = f"{record.name('_task_hash') or item}@{record.name('_timestamp')}"
            stamp = Stamp(source.name, record.line, coder, source.fields, record.time("_timestamp"), tool_id=tool_id)
            view = record.name("_view_id")
            if view == "review":
                view = record.name("view_id") or answers[0][0].name("_view_id").replace("review", "")
            yield _Decision(
                record, replace(stamp, role="reference") if session is None else stamp, view, item, text, dataset
            )
    if records and "coder" not in records[0].source.fields:
        reason = "Coders named by their whole id, whose hyphens leave open where the dataset's name ends"
        collector.notices += [Notice(reason, place=quote(own)) for own in sessions if own.count("-") > 1]


def _check_coders(decisions: Sequence[_Decision], settings: Settings, collector: ToolAnnotations) -> None:
    coded = [own for own in decisions if own.stamp.role == "coder"]
    unnamed = [
        own
        for own in coded
        if own.stamp.coder == own.record.source.stem != settings.reference
        and "coder" not in own.stamp.fields
        and not _session(own.record)
    ]
    if unnamed and len({own.stamp.fields.get("coder", own.stamp.coder) for own in coded}) == 1:
        raise AgreeError(
            f"{unnamed[0].stamp.file} doesn't say who annotated. Have each coder open Prodigy with "
            "?session=NAME after its address, and export with `prodigy db-out`. If each coder has a file of "
            "their own, name all the files, or add --pattern '{coder}.jsonl'."
        )
    first_copies: dict[str, Stamp] = {}
    for own in unnamed:
        stamp, session = own.stamp, own.record.name("_session_id")
        first = first_copies.setdefault(f"{session} {stamp.tool_id}", stamp)
        if first.coder != stamp.coder and stamp.time:
            raise AgreeError(
                f"{first.file} and {stamp.file} hold the same decision, so they are not two coders. Keep "
                "the latest export, and have each coder open Prodigy with ?session=NAME after its address."
            )
        collector.note("Decisions without a named session, whose coder is taken to be the file", stamp.file, stamp.line)


def _labelled(record: Record, key: str) -> list[Record]:
    """A span without a label is a highlight, and one with points is a shape on an image."""
    return [own for own in record.children(key) if own.name("label") and not own.has("points")]


def _marked_keys(record: Record) -> list[str]:
    return [key for key in ("spans", "audio_spans") if _labelled(record, key)]


def _kinds(decision: _Decision, marked: set[tuple[str, str, str]], collector: ToolAnnotations) -> list[str]:
    """What the decision answers. What it holds besides is counted."""
    record, view, file = decision.record, decision.view, decision.stamp.file
    if view in _UNSCORED_VIEWS:
        collector.unscored(_UNSCORED_VIEWS[view], file)
        return []
    kinds = ["label"] if view == "choice" or record.has("options") or record.has("accept") else []
    for key, views in (("spans", _SPAN_VIEWS), ("audio_spans", ("audio_manual",))):
        if view in views or (view in _OPEN_VIEWS and (key, decision.dataset, view) in marked):
            kinds.append(key)
    others = {
        "relations": len(record.entries("relations")),
        "boxes and polygons": sum(own.has("points") for own in record.children("spans")),
        "free-text answers": record.has("user_input"),
    }
    for kind, count in others.items():
        collector.unscored(kind, file, count)
    if kinds or view not in _OPEN_VIEWS:
        return kinds or ["decision"]
    return ["spans"] if record.has("tokens") else [] if any(others.values()) else ["decision"]


def _subject(decision: _Decision) -> list[str]:
    """The label, spans or arcs that the coder was asked about, as one input may be asked about several."""
    record = decision.record
    words = [record.name("label")]
    if decision.view not in (*_OPEN_VIEWS, *_SPAN_VIEWS, "audio_manual"):
        for key, first, last in (("spans", "start", "end"), ("audio_spans", "start", "end"), ("arcs", "head", "child")):
            # Beside options, a highlight is the very thing to choose for.
            shown = record.children(key) if decision.view == "choice" else _labelled(record, key)
            words += sorted(f"{own.name('label')}[{own.name(first)}:{own.name(last)}]" for own in shown)
    return list(filter(None, words))


def _questions(
    parts: Sequence[_Decision], usual: str, has_options: bool, several: bool, collector: ToolAnnotations
) -> list[str]:
    """One input may serve several tasks. Those are named after their datasets, or failing that their options.

    With `several` kinds of task in the export, a dataset's name alone could stand for two of them.
    """
    options = [own.options if has_options else frozenset() for own in parts]
    items = [(own.stamp.fields.get("round"), document_of(own.record.source, own.item)) for own in parts]

    def options_clash(names: Sequence[str]) -> bool:
        first: dict[object, frozenset[str]] = {}
        offers = zip(zip(names, items, strict=True), options, strict=True)
        return any(first.setdefault(key, own).isdisjoint(own) for key, own in offers if own)

    datasets: dict[object, str] = {}
    twice = any(
        datasets.setdefault((item, own.stamp.fields.get("coder", own.stamp.coder)), own.dataset) != own.dataset
        for own, item in zip(parts, items, strict=True)
        if own.dataset
    )
    names = [usual] * len(parts)
    by_dataset = [f"{own.dataset} {usual}".strip() if several else own.dataset or usual for own in parts]
    if twice or (options_clash(names) and not options_clash(by_dataset)):
        names = by_dataset
    if options_clash(names):
        names = [f"{name} ({', '.join(sorted(own))})" for name, own in zip(names, options, strict=True)]
    if len(set(names)) > 1:
        reason = "Tasks on the same inputs, read as separate questions (for rounds, put {round} in --pattern)"
        collector.notices.append(Notice(reason, place=listing(sorted(set(names))), count=len(set(names))))
    return names


def _add(decision: _Decision, kind: str, question: str, collector: ToolAnnotations) -> None:
    record, stamp, item, text = decision.record, decision.stamp, decision.item, decision.text
    answer = record.name("answer")
    if kind == "decision":
        collector.answer(stamp, question, item, None if answer == "ignore" else [answer], text)
    elif kind == "label":
        scale = "set" if record.child("config").name("choice_style") == "multiple" else None
        collector.answer(stamp, question, item, record.names("accept") if answer == "accept" else None, text, scale)
    else:
        found, document = _labelled(record, kind), document_of(record.source, item)
        collector.unscored(
            "highlights without a label", stamp.file, sum(not x.name("label") for x in record.children(kind))
        )
        spans = [Span(((x.number("start"), x.number("end")),), x.name("label"), x.get("text", str)) for x in found]
        kept = spans if answer == "accept" else None
        if kind == "audio_spans":
            collector.marks(stamp, question, document, kept, measured_in="seconds")
        else:
            # Spans snap to tokens, whose offsets Python counted.
            certain = record.has("tokens") and all(span.covered is None for span in spans)
            collector.marks(stamp, question, document, kept, text, certain=certain)


FORMAT = ToolFormat(shared_endings=(".jsonl", ".json", ".ndjson"), recognises=recognises, reader=read)
