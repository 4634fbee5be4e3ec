"""Label Studio: each control of the labelling configuration is a question."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate

from agree.core.errors import AgreeError
from agree.core.settings import Settings
from agree.core.text import quote
from agree.formats.files.found import FoundFiles
from agree.formats.files.sources import SourceFile
from agree.formats.tools import records
from agree.formats.tools.annotations import Span, Stamp, ToolAnnotations
from agree.formats.tools.format import ToolFormat
from agree.formats.tools.label_studio_tasks import Annotation, StudioTask, flat_tasks, from_cells, full_task
from agree.formats.tools.offsets import text_fault
from agree.formats.tools.records import Identities, Record, has_keys

_FLAT_SIGNS = ("annotator", "annotation_id", "lead_time")
_TASK_SIGN = re.compile(r'"(annotations|completions|predictions)"\s*:\s*\[')
_LINK = re.compile(r"([a-z0-9-]+://|/data/)\S+")
_RECORDING = re.compile(r"\S+\.(wav|mp3|flac|ogg|m4a|mp4|webm)", re.IGNORECASE)
# The kinds of answer that are scored, with their scales. Any other kind is a plural for a warning.
_SCALES = {"choices": None, "taxonomy": None, "pairwise": None, "rating": "ordinal", "number": "interval"}
_SPAN_KINDS = ("text", "time", "paragraphs", "html")
_NOUNS = {"relation": "relations", "textarea": "free-text answers"}
_SEPARATE = (
    "If each coder had a server or project of their own, name the files after the coders, and match tasks on a field "
    "of their data: --pattern '{coder}.json' --item-col text. In JSON-MIN or CSV, name answers with --label-col."
)


def recognises(source: SourceFile, head: str) -> bool:
    if not records.is_json(head):
        header = head[:20_000].lstrip().split("\n", 2)
        names = re.split(r'[,;\t|"\s]+', " ".join(header[: 2 if "sep=" in header[0] else 1]))
        return {"id", "created_at", "updated_at", *_FLAT_SIGNS} <= set(names)
    if has_keys(head, "from_name", "to_name", "result") or has_keys(head, "was_cancelled", "result"):
        return bool(_TASK_SIGN.search(head))
    # Tasks that nobody has annotated yet may fill the whole head.
    unannotated = has_keys(head, "inner_id", "total_annotations", "cancelled_annotations")
    return unannotated or (head.lstrip()[0] == "[" and has_keys(head, *_FLAT_SIGNS))


def read(sources: Sequence[SourceFile], all_files: FoundFiles, settings: Settings, collector: ToolAnnotations) -> None:
    files = [_tasks(source, all_files, settings, collector) for source in sources]
    _spread_emails(files)
    _check_authors(files, collector)
    kinds, identities = [_kinds(tasks) for tasks in files], Identities(_SEPARATE)
    first_with_data: dict[tuple[tuple[str, str], ...], tuple[str, str]] = {}
    for tasks, own in zip(files, kinds, strict=True):
        # Files of one project share questions, and a coder may never have used some of them.
        related = [index for index, other in enumerate(kinds) if not own or own.keys() & other.keys()]
        project = _Project(tasks, [task for index in related for task in files[index]], settings, collector)
        for task in tasks:
            fields = task.data.holding({"id": task.id, **task.data.values})
            item = records.item_of(fields, settings.item_col, task.id, "id")
            text, file = project.text_of(task), task.data.source.name
            content = {"text": text} if settings.item_col and text else {} if settings.item_col else _content(task)
            identities.check_item(
                task.data, item, {key: records.without_upload_prefix(x) for key, x in content.items()}
            )
            if content and not settings.item_col:
                known_file, known_item = first_with_data.setdefault(tuple(sorted(content.items())), (file, item))
                if known_file != file and known_item != item:
                    reason = "Tasks whose data another file has under another id (to match them, add --item-col)"
                    collector.note(reason, file, task.data.line)
            for annotation in task.annotations:
                if not annotation.is_prediction:
                    identities.check_author(annotation.record, item, annotation.author)
                if annotation.author or "coder" in task.data.source.fields:
                    project.add(task, item, annotation)


def _tasks(
    source: SourceFile, all_files: FoundFiles, settings: Settings, collector: ToolAnnotations
) -> list[StudioTask]:
    if source.ending in (".csv", ".tsv"):
        found = [from_cells(own) for own in records.csv_records(source, all_files, settings)]
    else:
        found = records.json_records(source, all_files)
    if any(own.has("annotator") or own.has("annotation_id") for own in found):
        return flat_tasks(found, settings, collector)
    if not any(own.has("annotations") or own.has("completions") or own.has("predictions") for own in found):
        raise AgreeError(f"{source.name} has no annotations with their authors. In Label Studio, export as JSON.")
    return [full_task(own, collector) for own in found]


def _content(task: StudioTask) -> dict[str, str]:
    return {key: task.data.name(key) for key, value in task.data.values.items() if records.is_name(value)}


def _by_people(tasks: Sequence[StudioTask]) -> list[Annotation]:
    return [own for task in tasks for own in task.annotations if not own.is_prediction]


def _spread_emails(files: Sequence[Sequence[StudioTask]]) -> None:
    """One export may give a user's id and another the address, and that person must not become two who agree."""

    def identity(own: Annotation) -> tuple[str, str]:
        return own.record.name("id"), own.record.name("created_at")

    emails = {identity(own): own.author for tasks in files for own in _by_people(tasks) if "@" in own.author}
    for tasks in files:
        repeated = (own for own in _by_people(tasks) if all(identity(own)) and identity(own) in emails)
        names = {own.author: emails[identity(own)] for own in repeated if own.author.isdecimal()}
        for task in tasks if names else ():
            task.annotations[:] = [own._replace(author=names.get(own.author, own.author)) for own in task.annotations]


def _check_authors(files: Sequence[Sequence[StudioTask]], collector: ToolAnnotations) -> None:
    first_uses: dict[tuple[str | None, str, str], Record] = {}
    sole_authors: dict[tuple[str | None, str], SourceFile] = {}
    for annotations in filter(None, map(_by_people, files)):
        source, authors = annotations[0].record.source, {own.author for own in annotations} - {""}
        if "coder" in source.fields:
            continue
        if not authors:
            raise AgreeError(
                f"{source.name} doesn't say who annotated. In Label Studio, export the project as JSON, which has "
                "`completed_by`. If the file is one coder's work, name it after them and add --pattern '{coder}.json'."
            )
        round_name, others = source.fields.get("round"), []
        if len(authors) == 1:
            others.append((min(authors), sole_authors.setdefault((round_name, min(authors)), source)))
        for record, author, _, _ in annotations:
            if not author:
                collector.note("Annotations that don't say who made them, passed over", source.name, record.line)
            elif record.name("id"):
                # One server never gives two annotations the same id.
                first = first_uses.setdefault((round_name, author, record.name("id")), record)
                others += [(author, first.source)] * (first.time("created_at") != record.time("created_at"))
        for author, other in others:
            if other.name != source.name:
                raise AgreeError(
                    f"{other.name} and {source.name} both call their user {quote(author)}. {_SEPARATE} If they are "
                    "exports of one project, keep the latest."
                )


def _kind(result: Record, task: StudioTask, regions: set[str]) -> str:
    kind, value = result.name("type"), result.child("value")
    if kind in _SCALES:
        in_region = result.name("id") in regions or result.has("item_index") or _is_region(value)
        return "choices and ratings of single regions" if in_region else kind
    if value.has("x") or value.has("points") or value.has("rle") or value.has("sequence"):
        return "boxes and other regions of images"
    if kind == "paragraphlabels":
        return "paragraphs" if _paragraphs(task) else "paragraph spans that can't be placed"
    if kind == "hypertextlabels" or (kind == "labels" and value.has("startOffset")):
        return "html" if value.has("globalOffsets") else "HTML spans that can't be placed"
    if kind != "labels":
        return _NOUNS.get(kind, f"results of the type {quote(kind)}")
    if value.has("text"):
        return "text"
    is_timed = result.has("original_length") or value.has("original_length") or value.has("channel")
    is_timed |= any(_RECORDING.fullmatch(own) for own in task.data.values.values() if isinstance(own, str))
    return "time" if is_timed or value.number("start") % 1 or value.number("end") % 1 else "text"


def _is_region(value: Record) -> bool:
    return any(map(value.has, ("start", "x", "points", "ranges", "rle")))


def _question(result: Record) -> str:
    if result.name("type") == "relation":
        return ""
    if not (name := result.name("from_name")):
        raise result.fault("from_name", "the name of a control")
    channel = result.child("value").name("channel")
    return name if channel in ("", "0") else f"{name} channel {channel}"


def _is_skip(annotation: Annotation) -> bool:
    return bool(annotation.record.get("was_cancelled", bool) or annotation.record.get("skipped", bool))


def _kinds(tasks: Sequence[StudioTask]) -> dict[str, str]:
    """A question with any result that can't be scored is left whole, since the rest would look like all there is."""
    found: dict[str, set[str]] = {}
    for task in tasks:
        for annotation in task.annotations:
            regions = {own.name("id") for own in annotation.results if _is_region(own.child("value"))} - {""}
            for result in annotation.results:
                found.setdefault(_question(result), set()).add(_kind(result, task, regions))
    kinds = {}
    for question, own in found.items():
        unscored = own.difference(_SCALES, _SPAN_KINDS)
        mixed = "time" if own == {"text", "time"} else f"results of {quote(question)}, which are of several types"
        kinds[question] = min(unscored) if unscored else min(own) if len(own) == 1 else mixed
    return kinds


def _paragraphs(task: StudioTask) -> list[str]:
    """The task's one list of objects that have a text."""
    lists = [
        [paragraph["text"] for paragraph in own]
        for own in task.data.values.values()
        if isinstance(own, list) and all(isinstance(x, dict) and isinstance(x.get("text"), str) for x in own) and own
    ]
    return lists[0] if len(lists) == 1 else []


def _text_key(tasks: Sequence[StudioTask], results: Sequence[tuple[StudioTask, Record]]) -> str | None:
    """`to_name` names a tag, which is usually but not always called as its data is."""
    keys = {key for task in tasks for key, value in task.data.values.items() if isinstance(value, str)}
    fits: Counter[str] = Counter()
    for task, result in results:
        if isinstance(covered := result.child("value").values.get("text"), str):
            fits.update(key for key in keys if isinstance(x := task.data.values.get(key), str) and covered.strip() in x)
    targets = {result.name("to_name") for _, result in results}
    likely = keys if len(keys) == 1 else keys & {*targets, "text", *fits}
    return max(sorted(likely), key=lambda key: (fits[key], key in targets, key == "text"), default=None)


def _labels(kind: str, results: Sequence[Record]) -> list[str]:
    values = [own.child("value") for own in results]
    if kind == "taxonomy":
        paths = (value.holding({kind: path}) for value in values for path in value.entries(kind))
        return ["/".join(path.names(kind)) for path in paths]
    if kind == "choices":
        return [label for value in values for label in value.names(kind)]
    return list(filter(None, (value.name("selected" if kind == "pairwise" else kind) for value in values[-1:])))


def _spans(kind: str, results: Sequence[Record], paragraphs: Sequence[str]) -> list[Span]:
    starts = {str(index): at for index, at in enumerate(accumulate((len(own) + 1 for own in paragraphs), initial=0))}
    spans = []
    for result in results:
        value = result.child("value")
        if kind == "paragraphs":
            if not {value.name("start"), value.name("end")} <= starts.keys():
                raise value.fault("start", "the number of a paragraph, as should 'end'")
            start, end = (starts[value.name(edge)] + value.number(f"{edge}Offset") for edge in ("start", "end"))
        else:
            start, end = map((value.child("globalOffsets") if kind == "html" else value).number, ("start", "end"))
        # Across paragraphs, the covered text takes in the speakers' names.
        is_plain = kind == "text" or (kind == "paragraphs" and value.name("start") == value.name("end"))
        covered = (value.get("text", str) or None) if is_plain else None
        spans += [Span(((start, end),), label, covered) for label in value.names(result.name("type")) or [""]]
    return spans


def _without_returns(spans: list[Span], text: str) -> list[Span]:
    """Reading a CSV turns CR LF into LF, while the offsets may count both."""
    original = text.replace("\n", "\r\n")
    if not any(text_fault(own, text) for own in spans) or any(text_fault(own, original) for own in spans):
        return spans
    return [
        own._replace(
            fragments=tuple(
                (a - original.count("\r", 0, int(a)), b - original.count("\r", 0, int(b))) for a, b in own.fragments
            )
        )
        for own in spans
    ]


def _duration(task: StudioTask) -> float | None:
    results = [result for own in task.annotations for result in own.results]
    holders = [own for result in results for own in (result, result.child("value")) if own.has("original_length")]
    return max((own.number("original_length") for own in holders), default=None)


class _Project:
    """The export has no labelling configuration, so this infers it from the results."""

    def __init__(
        self, tasks: Sequence[StudioTask], related: Sequence[StudioTask], settings: Settings, collector: ToolAnnotations
    ) -> None:
        self._settings, self._work, self._kinds = settings, collector, _kinds(related)
        self._sets = {own for own in self._kinds if settings.for_question(own).scale == "set"}
        self._predicted: set[tuple[str, str]] = set()
        results: dict[str, list[tuple[StudioTask, Record]]] = {}
        for task in related:
            for annotation in task.annotations:
                for question, own in _by_question(annotation).items():
                    results.setdefault(question, []).extend((task, result) for result in own)
                    if annotation.is_prediction:
                        self._predicted.add((annotation.author, question))
                    elif (kind := self._kinds[question]) in _SCALES and len(_labels(kind, own)) > 1:
                        self._sets.add(question)
        self._text_keys = {question: _text_key(tasks, own) for question, own in results.items()}

    def text_of(self, task: StudioTask, question: str | None = None) -> str | None:
        if self._settings.text_col:
            return task.data.name(task.data.chosen(self._settings.text_col, "--text-col"))
        key = self._text_keys[question] if question else next(filter(None, self._text_keys.values()), None)
        text = task.data.values.get(key or "")
        return text if isinstance(text, str) and not _LINK.fullmatch(text) else None

    def add(self, task: StudioTask, item: str, annotation: Annotation) -> None:
        record, collector, given = annotation.record, self._work, _by_question(annotation)
        stamp = Stamp(
            record.source.name,
            record.line,
            annotation.author,
            record.source.fields,
            record.time("updated_at") or record.time("created_at"),
            record.number("lead_time") if record.name("lead_time") else None,
            record.name("id") or None,
            "model" if annotation.is_prediction else "coder",
        )
        if record.has("parent_prediction") or record.has("parent_annotation"):
            reason = "Annotations begun from a prediction or another annotation, which may raise agreement"
            collector.note(reason, stamp.file, stamp.line)
        for question, kind in self._kinds.items():
            results = None if _is_skip(annotation) else given.get(question, [])
            if annotation.is_prediction and (annotation.author, question) not in self._predicted:
                continue
            if kind in _SCALES:
                self._answer(stamp, task, item, question, results)
            elif kind in _SPAN_KINDS:
                self._mark(stamp, task, item, question, results)
            else:
                collector.unscored(kind, stamp.file, len(results or ()))

    def _answer(
        self, stamp: Stamp, task: StudioTask, item: str, question: str, results: Sequence[Record] | None
    ) -> None:
        kind, is_set = self._kinds[question], question in self._sets
        labels = None if results is None else _labels(kind, results)
        if labels == [] and is_set:
            reason = f"Annotations with no choice for {quote(question)}, which takes several; taken as nothing marked"
            self._work.note(reason, stamp.file, stamp.line)
        scale = "set" if is_set else _SCALES[kind]
        self._work.answer(stamp, question, item, labels if labels or is_set else None, self.text_of(task), scale)

    def _mark(self, stamp: Stamp, task: StudioTask, item: str, question: str, results: Sequence[Record] | None) -> None:
        kind, document = self._kinds[question], records.document_of(task.data.source, item)
        paragraphs = _paragraphs(task) if kind == "paragraphs" else []
        spans = None if results is None else _spans(kind, results, paragraphs)
        if kind == "time":
            self._work.marks(stamp, question, document, spans, measured_in="seconds", length=_duration(task))
            return
        text = self.text_of(task, question) if kind == "text" else "\n".join(paragraphs) or None
        if text is None and spans:
            reason = "Annotations whose text is not in the export, or not known (see --text-col); offsets are unchecked"
            self._work.note(reason, stamp.file, stamp.line)
        elif text and spans and task.data.source.ending == ".csv":
            spans = _without_returns(spans, text)
        self._work.marks(stamp, question, document, spans, text)


def _by_question(annotation: Annotation) -> Mapping[str, list[Record]]:
    results: dict[str, list[Record]] = {}
    for result in annotation.results:
        results.setdefault(_question(result), []).append(result)
    return results


FORMAT = ToolFormat(shared_endings=(".json", ".csv"), recognises=recognises, reader=read)
