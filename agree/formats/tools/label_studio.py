"""Label Studio: each control of the labelling configuration is a question."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate

from agree.core.settings import Settings
from agree.core.text import quote
from agree.formats.files.found import FoundFiles
from agree.formats.files.sources import SourceFile
from agree.formats.tools import records
from agree.formats.tools.annotations import Origin, ToolAnnotations
from agree.formats.tools.format import ToolFormat
from agree.formats.tools.label_studio_tasks import SEPARATE_PROJECTS, StudioAnnotation, StudioTask, read_tasks
from agree.formats.tools.offsets import FileSpan, text_fault
from agree.formats.tools.records import JsonRecord, MergeGuard, has_keys

_FLAT_EXPORT_KEYS = ("annotator", "annotation_id", "lead_time")
_ANNOTATION_LIST = re.compile(r'"(annotations|completions|predictions)"\s*:\s*\[')
_LINK = re.compile(r"([a-z0-9-]+://|/data/)\S+")
_RECORDING = re.compile(r"\S+\.(wav|mp3|flac|ogg|m4a|mp4|webm)", re.IGNORECASE)
# The kinds of answer that are scored, with their scales.
_SCALES = {"choices": None, "taxonomy": None, "pairwise": None, "rating": "ordinal", "number": "interval"}
_SPAN_KINDS = ("text", "time", "paragraphs", "html")
_UNSCORED_NAMES = {"relation": "relations", "textarea": "free-text answers"}
# An annotation's results for one question. None is a skip.
_Results = Sequence[JsonRecord] | None


def recognises(source: SourceFile, head: str) -> bool:
    if not records.is_json(head):
        header = head[:20_000].lstrip().split("\n", 2)
        names = re.split(r'[,;\t|"\s]+', " ".join(header[: 2 if "sep=" in header[0] else 1]))
        return {"id", "created_at", "updated_at", *_FLAT_EXPORT_KEYS} <= set(names)
    if has_keys(head, "from_name", "to_name", "result") or has_keys(head, "was_cancelled", "result"):
        return bool(_ANNOTATION_LIST.search(head))
    # The start of the file may hold only tasks that nobody has annotated yet.
    unannotated = has_keys(head, "inner_id", "total_annotations", "cancelled_annotations")
    return unannotated or (head.lstrip()[0] == "[" and has_keys(head, *_FLAT_EXPORT_KEYS))


def read(sources: Sequence[SourceFile], all_files: FoundFiles, settings: Settings, collector: ToolAnnotations) -> None:
    files = read_tasks(sources, all_files, settings, collector)
    questions_by_file = [set(_kinds(tasks)) for tasks in files]
    guard = MergeGuard(SEPARATE_PROJECTS)
    first_with_data: dict[tuple[tuple[str, str], ...], tuple[str, str]] = {}
    for tasks, questions in zip(files, questions_by_file, strict=True):
        # Files of one project share questions, and a coder may never have used some of them.
        related = [index for index, others in enumerate(questions_by_file) if not questions or questions & others]
        project = _Project(tasks, [task for index in related for task in files[index]], settings, collector)
        for task in tasks:
            data, file = task.data, task.data.source.name
            item = records.item_of(data.with_values({"id": task.id, **data.values}), settings.item_col, task.id, "id")
            text = project.text_of(task)
            if settings.item_col:
                content = {"text": text} if text else {}
            else:
                content = {key: data.name(key) for key, value in data.values.items() if records.is_name(value)}
            guard.check_item(data, item, {key: records.without_upload_prefix(value) for key, value in content.items()})
            if content and not settings.item_col:
                first_file, first_item = first_with_data.setdefault(tuple(sorted(content.items())), (file, item))
                if first_file != file and first_item != item:
                    reason = "Tasks whose data another file has under another id (to match them, add --item-col)"
                    collector.note(reason, file, data.line)
            for annotation in task.annotations:
                if not annotation.is_prediction:
                    guard.check_author(annotation.record, item, annotation.author)
                if annotation.author or "coder" in data.source.fields:
                    project.add(task, item, annotation)


def _kind(result: JsonRecord, task: StudioTask, regions: set[str]) -> str:
    """Return a key of `_SCALES`, one of `_SPAN_KINDS`, or else a plural noun that names an unscored kind."""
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
        return _UNSCORED_NAMES.get(kind, f"results of the type {quote(kind)}")
    if value.has("text"):
        return "text"
    is_timed = result.has("original_length") or value.has("original_length") or value.has("channel")
    is_timed |= any(_RECORDING.fullmatch(field) for field in task.data.values.values() if isinstance(field, str))
    return "time" if is_timed or value.number("start") % 1 or value.number("end") % 1 else "text"


def _is_region(value: JsonRecord) -> bool:
    return any(map(value.has, ("start", "x", "points", "ranges", "rle")))


def _question(result: JsonRecord) -> str:
    if result.name("type") == "relation":
        return ""
    if not (name := result.name("from_name")):
        raise result.fault("from_name", "the name of a control")
    channel = result.child("value").name("channel")
    return name if channel in ("", "0") else f"{name} channel {channel}"


def _kinds(tasks: Sequence[StudioTask]) -> dict[str, str]:
    """Return each question's kind. One unscored result makes the question unscored, as the rest would look complete."""
    result_kinds: dict[str, set[str]] = {}
    for task in tasks:
        for annotation in task.annotations:
            regions = {result.name("id") for result in annotation.results if _is_region(result.child("value"))} - {""}
            for result in annotation.results:
                result_kinds.setdefault(_question(result), set()).add(_kind(result, task, regions))
    return {question: _common_kind(question, kinds) for question, kinds in result_kinds.items()}


def _common_kind(question: str, kinds: set[str]) -> str:
    unscored = kinds.difference(_SCALES, _SPAN_KINDS)
    if unscored or len(kinds) == 1:
        return min(unscored or kinds)
    return "time" if kinds == {"text", "time"} else f"results of {quote(question)}, which are of several types"


def _paragraphs(task: StudioTask) -> list[str]:
    """Return the texts in the task's one list of objects that have a text."""

    def is_paragraph(entry: object) -> bool:
        return isinstance(entry, dict) and isinstance(entry.get("text"), str)

    lists = [field for field in task.data.values.values() if field and isinstance(field, list)]
    lists = [entries for entries in lists if all(map(is_paragraph, entries))]
    return [paragraph["text"] for paragraph in lists[0]] if len(lists) == 1 else []


def _text_key(tasks: Sequence[StudioTask], results: Sequence[tuple[StudioTask, JsonRecord]]) -> str | None:
    """Return the data key of the annotated text. `to_name` is only a hint, since a tag and its data key may differ."""
    keys = {key for task in tasks for key, value in task.data.values.items() if isinstance(value, str)}
    fits: Counter[str] = Counter()
    for task, result in results:
        if isinstance(covered := result.child("value").values.get("text"), str):
            covered = covered.strip()
            fields = task.data.values.items()
            fits.update(key for key, text in fields if isinstance(text, str) and key in keys and covered in text)
    targets = {result.name("to_name") for _, result in results}
    likely = keys if len(keys) == 1 else keys & {*targets, "text", *fits}
    return max(sorted(likely), key=lambda key: (fits[key], key in targets, key == "text"), default=None)


def _labels(kind: str, results: Sequence[JsonRecord]) -> list[str]:
    values = [result.child("value") for result in results]
    if kind == "taxonomy":
        paths = (value.with_values({kind: path}) for value in values for path in value.entries(kind))
        return ["/".join(path.names(kind)) for path in paths]
    if kind == "choices":
        return [label for value in values for label in value.names(kind)]
    return list(filter(None, (value.name("selected" if kind == "pairwise" else kind) for value in values[-1:])))


def _spans(kind: str, results: Sequence[JsonRecord], paragraphs: Sequence[str]) -> list[FileSpan]:
    # Where each paragraph starts, once the paragraphs are joined by line breaks.
    offsets = accumulate((len(paragraph) + 1 for paragraph in paragraphs), initial=0)
    starts = {str(index): offset for index, offset in enumerate(offsets)}
    spans = []
    for result in results:
        value = result.child("value")
        if kind == "paragraphs":
            if not {value.name("start"), value.name("end")} <= starts.keys():
                raise value.fault("start", "the number of a paragraph, as should 'end'")
            start, end = (starts[value.name(edge)] + value.number(f"{edge}Offset") for edge in ("start", "end"))
        else:
            start, end = map((value.child("globalOffsets") if kind == "html" else value).number, ("start", "end"))
        # The covered text of a span across paragraphs includes the speakers' names, so it can't be checked.
        is_plain = kind == "text" or (kind == "paragraphs" and value.name("start") == value.name("end"))
        covered = (value.get("text", str) or None) if is_plain else None
        spans += [FileSpan(((start, end),), label, covered) for label in value.names(result.name("type")) or [""]]
    return spans


def _without_returns(spans: list[FileSpan], text: str) -> list[FileSpan]:
    """Convert offsets that count CR LF as two, since reading a CSV has turned each into LF."""
    original = text.replace("\n", "\r\n")
    if not any(text_fault(span, text) for span in spans) or any(text_fault(span, original) for span in spans):
        return spans
    return [span.converted(lambda offset: offset - original.count("\r", 0, int(offset))) for span in spans]


def _duration(task: StudioTask) -> float | None:
    results = [result for annotation in task.annotations for result in annotation.results]
    holders = [holder for result in results for holder in (result, result.child("value"))]
    return max((holder.number("original_length") for holder in holders if holder.has("original_length")), default=None)


class _Project:
    """A project's questions, inferred from the results, since the export has no labelling configuration."""

    def __init__(
        self, tasks: Sequence[StudioTask], related: Sequence[StudioTask], settings: Settings, collector: ToolAnnotations
    ) -> None:
        self._settings = settings
        self._collector = collector
        self._kinds = _kinds(related)
        self._set_questions = {question for question in self._kinds if settings.for_question(question).scale == "set"}
        self._predicted: set[tuple[str, str]] = set()
        by_question: dict[str, list[tuple[StudioTask, JsonRecord]]] = {}
        for task in related:
            for annotation in task.annotations:
                for question, results in _by_question(annotation).items():
                    by_question.setdefault(question, []).extend((task, result) for result in results)
                    if annotation.is_prediction:
                        self._predicted.add((annotation.author, question))
                    elif self._kinds[question] in _SCALES and len(_labels(self._kinds[question], results)) > 1:
                        self._set_questions.add(question)
        self._text_keys = {question: _text_key(tasks, results) for question, results in by_question.items()}

    def text_of(self, task: StudioTask, question: str | None = None) -> str | None:
        if self._settings.text_col:
            return task.data.chosen_field(self._settings.text_col, "--text-col")
        key = self._text_keys[question] if question else next(filter(None, self._text_keys.values()), None)
        text = task.data.values.get(key or "")
        return text if isinstance(text, str) and not _LINK.fullmatch(text) else None

    def add(self, task: StudioTask, item: str, annotation: StudioAnnotation) -> None:
        record = annotation.record
        by_question = _by_question(annotation)
        origin = Origin(
            record.source.name,
            record.line,
            annotation.author,
            record.source.fields,
            time=record.time("updated_at") or record.time("created_at"),
            seconds=record.number("lead_time") if record.name("lead_time") else None,
            tool_id=record.name("id") or None,
            role="model" if annotation.is_prediction else "coder",
        )
        if record.has("parent_prediction") or record.has("parent_annotation"):
            reason = "Annotations begun from a prediction or another annotation, which may raise agreement"
            self._collector.note(reason, origin.file, origin.line)
        for question, kind in self._kinds.items():
            is_skip = record.get("was_cancelled", bool) or record.get("skipped", bool)
            results = None if is_skip else by_question.get(question, [])
            if annotation.is_prediction and (annotation.author, question) not in self._predicted:
                continue
            if kind in _SCALES:
                self._add_answer(origin, task, item, question, results)
            elif kind in _SPAN_KINDS:
                self._add_spans(origin, task, item, question, results)
            else:
                self._collector.note_unscored(kind, origin.file, len(results or ()))

    def _add_answer(self, origin: Origin, task: StudioTask, item: str, question: str, results: _Results) -> None:
        kind = self._kinds[question]
        is_set = question in self._set_questions
        labels = None if results is None else _labels(kind, results)
        if labels == [] and is_set:
            reason = f"Annotations with no choice for {quote(question)}, which takes several; taken as nothing marked"
            self._collector.note(reason, origin.file, origin.line)
        labels, scale = (labels, "set") if is_set else (labels or None, _SCALES[kind])
        self._collector.add_answer(origin, question, item, labels, text=self.text_of(task), scale=scale)

    def _add_spans(self, origin: Origin, task: StudioTask, item: str, question: str, results: _Results) -> None:
        kind = self._kinds[question]
        document = records.document_of(task.data.source, item)
        paragraphs = _paragraphs(task) if kind == "paragraphs" else []
        spans = None if results is None else _spans(kind, results, paragraphs)
        if kind == "time":
            self._collector.add_spans(origin, question, document, spans, unit="seconds", length=_duration(task))
            return
        text = self.text_of(task, question) if kind == "text" else "\n".join(paragraphs) or None
        if text is None and spans:
            reason = "Annotations whose text is not in the export, or not known (see --text-col); offsets are unchecked"
            self._collector.note(reason, origin.file, origin.line)
        elif text and spans and task.data.source.ending == ".csv":
            spans = _without_returns(spans, text)
        self._collector.add_spans(origin, question, document, spans, text)


def _by_question(annotation: StudioAnnotation) -> Mapping[str, list[JsonRecord]]:
    results: dict[str, list[JsonRecord]] = {}
    for result in annotation.results:
        results.setdefault(_question(result), []).append(result)
    return results


FORMAT = ToolFormat(shared_endings=(".json", ".csv"), recognises=recognises, reader=read)
