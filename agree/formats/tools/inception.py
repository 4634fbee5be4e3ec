"""A project export of INCEpTION or WebAnno: its JSON says who finished what, and the annotations lie in folders."""

import datetime as dt
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from agree.core.errors import AgreeError
from agree.core.nesting import parsed_json
from agree.core.notices import Notice, locate
from agree.core.settings import Settings
from agree.core.text import quote, tidy
from agree.formats.files.decoding import ascii_of
from agree.formats.files.found import FoundFiles
from agree.formats.files.sources import SourceFile
from agree.formats.tools import cas, webanno_tsv
from agree.formats.tools.annotations import Stamp, ToolAnnotations
from agree.formats.tools.format import ToolFormat
from agree.formats.tools.layers import CURATION, INITIAL, Document, Layer, Version, fill, is_internal, role_of

_AGAIN = "Export the project again, with UIMA CAS XMI or WebAnno TSV 3 as the secondary format."
_STATES = ("NEW", "IN_PROGRESS", "FINISHED", "IGNORE")
_CURATION_STATES = {"CURATION_FINISHED": "FINISHED", "CURATION_IN_PROGRESS": "IN_PROGRESS"}
_HEAD_BYTES = 100_000
_LATEST_MILLISECONDS = 1e14

# A document's name, and a user's.
_Key = tuple[str, str]


def recognises(source: SourceFile, head: str) -> bool:
    return bool(re.fullmatch(r"exportedproject[0-9]*\.json", source.path.name, re.IGNORECASE))


def read(sources: Sequence[SourceFile], all_files: FoundFiles, settings: Settings, collector: ToolAnnotations) -> None:
    parser = cas.Parser(all_files)
    versions: list[Version] = []
    layers: dict[str, Layer] = {}
    for source in sources:
        project = _project(source, all_files)
        own, defined = _versions(source, project, all_files, parser, settings, collector), _layers(project, source.name)
        in_tsv = any(version.content and not version.content.holds_document_layers for version in own)
        count = sum(layer.whole_document and layer.editable for layer in defined.values()) if in_tsv else 0
        collector.unscored("document-level layers, which TSV leaves out (export XMI for them)", source.name, count)
        versions += own
        layers |= defined
    fill(versions, layers, settings, collector)


def _project(source: SourceFile, all_files: FoundFiles) -> dict[str, Any]:
    project = parsed_json(all_files.text(source), source.name, _AGAIN)
    if not isinstance(project, dict):
        raise AgreeError(f"{source.name} doesn't describe a project. {_AGAIN}")
    return project


def _records(owner: Mapping[str, Any], key: str, texts: Sequence[str], file: str) -> list[dict[str, Any]]:
    """The list under `key`, whose records all have the fields `texts`."""
    records = [] if owner.get(key) is None else owner[key]
    if not isinstance(records, list):
        raise AgreeError(f"{file}: {key} is not a list. {_AGAIN}")
    for number, record in enumerate(records, 1):
        for name in texts:
            if not (isinstance(record, dict) and isinstance(record.get(name), str)):
                raise AgreeError(f"{locate(file, number)} of {key}: {quote(name)} is missing or not text. {_AGAIN}")
    return records


def _layers(project: Mapping[str, Any], file: str) -> dict[str, Layer]:
    layers = {}
    for record in _records(project, "layers", ["name"], file):
        if record.get("type") in ("relation", "chain") or is_internal(record["name"]):
            continue
        features = _records(record, "features", ["name"], file)
        features = [own for own in features if own.get("link_mode") != "WITH_ROLE"]
        layers[record["name"]] = Layer(
            features=[own["name"] for own in features],
            whole_document=record.get("type") == "document-metadata",
            ui_name=str(record.get("uiName") or ""),
            feature_ui_names={own["name"]: str(own["uiName"]) for own in features if own.get("uiName")},
            with_tagset={own["name"] for own in features if own.get("tag_set")},
            editable=not record.get("readonly") and record.get("enabled") is not False,
        )
    return layers


def _assignments(source: SourceFile, project: Mapping[str, Any]) -> Iterator[tuple[_Key, str, Stamp]]:
    """Each user's state on each document. The curation's is that of the document itself."""
    coded = _records(project, "annotation_documents", ["name", "user", "state"], source.name)
    documents = _records(project, "source_documents", ["name"], source.name)
    records = [(number, own) for number, own in enumerate(coded, 1) if own["user"] not in (CURATION, INITIAL)]
    records += [
        (number, own | {"user": CURATION, "state": _CURATION_STATES.get(str(own.get("state")), "NEW")})
        for number, own in enumerate(documents, 1)
    ]
    fields = {name: value for name, value in source.fields.items() if name != "document"}
    for number, record in records:
        place, user = locate(source.name, number), tidy(record["user"])
        if record["state"] not in _STATES:
            raise AgreeError(f"{place}: the state {quote(record['state'])} is none of {', '.join(_STATES)}. {_AGAIN}")
        time = _time(record.get("timestamp") or record.get("updated"), place)
        stamp = Stamp(
            source.name, number, user, fields, time, None, str(project.get("name") or "project"), role_of(user)
        )
        yield (tidy(record["name"]), user), record["state"], stamp


def _time(milliseconds: object, place: str) -> dt.datetime | None:
    if milliseconds is None:
        return None
    if not (isinstance(milliseconds, int | float) and 0 <= milliseconds < _LATEST_MILLISECONDS):
        raise AgreeError(f"{place}: the time {quote(str(milliseconds))} is not in milliseconds since 1970. {_AGAIN}")
    return dt.datetime(1970, 1, 1) + dt.timedelta(milliseconds=milliseconds)


def _versions(
    source: SourceFile,
    project: Mapping[str, Any],
    all_files: FoundFiles,
    parser: cas.Parser,
    settings: Settings,
    collector: ToolAnnotations,
) -> list[Version]:
    def parse(file: SourceFile) -> Document:
        is_tsv = webanno_tsv.recognises(file, _head(file))
        return webanno_tsv.parse(all_files.text(file), file.name) if is_tsv else parser.parse(file)

    assignments = list(_assignments(source, project))
    files = _files(source, {INITIAL, CURATION, *(user for (_, user), _, _ in assignments)}, all_files, collector)
    versions, unfinished = [], 0
    for (name, user), state, stamp in assignments:
        own = files.pop((name, user), [])
        if state == "IGNORE":
            versions.append(Version(stamp, name, None))
        elif state == "NEW":
            files[name, user] = own
        elif state == "IN_PROGRESS" and not settings.unfinished:
            unfinished += len(own)
            reason = "Documents left out because they are not finished (see --unfinished)"
            collector.notices.append(Notice(reason, place=own[0].name if own else f"{name} of {user}"))
        elif own:
            versions += [Version(replace(stamp, file=file.name, line=1), name, parse(file)) for file in own]
        else:
            reason = "Documents left out because the export has no TSV 3, XMI or CAS JSON for them"
            collector.notices.append(Notice(reason, source.name, f"{name} of {user}"))
    if not any(version.content for version in versions):
        raise _nothing_to_read(source, unfinished, any(files.values()), all_files)
    begun = {version.name for version in versions if version.content}
    for (name, user), own in files.items():
        if user != INITIAL:
            collector.notices += [
                Notice("Files passed over because their work was not begun", file.name) for file in own
            ]
        elif name in begun:
            versions += [Version(Stamp(file.name, 1, user), name, parse(file)) for file in own]
    return versions


def _nothing_to_read(source: SourceFile, unfinished: int, others: bool, all_files: FoundFiles) -> AgreeError:
    if unfinished:
        return AgreeError(
            f"The project in {source.name} has no finished document that can be read. Add --unfinished to read "
            f"those in progress ({unfinished:,})."
        )
    if others:
        return AgreeError(f"Nobody has begun a document of the project in {source.name}. Export it when they have.")
    if len(all_files.under(source.path.parent)) == 1:
        return AgreeError(f"{source.name} holds no annotations itself. Name the project's whole folder or zip.")
    return AgreeError(
        f"The project in {source.name} has no annotations that can be read: .ser files are for Java only, and plain "
        f"text holds none. {_AGAIN}"
    )


def _head(source: SourceFile) -> str:
    return ascii_of(source.head(_HEAD_BYTES))


def _files(
    source: SourceFile, users: Collection[str], all_files: FoundFiles, collector: ToolAnnotations
) -> dict[_Key, list[SourceFile]]:
    """The annotations in a format that can be read. Everything else in the project is claimed too."""
    files: dict[_Key, list[SourceFile]] = {}
    all_files.claim(everything := all_files.under(source.path.parent))
    for outer in everything:
        folder, *rest = outer.path.relative_to(source.path.parent).parts
        if folder not in ("annotation", "curation") or len(rest) < 2:
            continue
        for file in all_files.unzipped(outer) if outer.ending == ".zip" else [outer]:
            head = _head(file)
            if not (webanno_tsv.recognises(file, head) or cas.recognises(file, head)):
                continue
            # A zip that was unpacked where it lay leaves a folder of its name.
            if user := _user(outer.stem if len(rest) == 2 else tidy(rest[1]), users) or _user(file.stem, users):
                files.setdefault((tidy(rest[0]), user), []).append(file)
            else:
                collector.notices.append(
                    Notice("Files passed over because they are of no user in the project", file.name)
                )
    return files


def _user(stem: str, users: Collection[str]) -> str | None:
    """The tool may add a temporary file's random digits to the name."""
    if stem in users:
        return stem
    fitting = [own for own in users if re.fullmatch(rf"{re.escape(own)}(_[0-9]+|[0-9]{{6,}})", stem)]
    return fitting[0] if len(fitting) == 1 else None


class _ProjectFormat(ToolFormat):
    def takes_when_flagged(self, source: SourceFile) -> bool:
        """A project holds files of other formats, so even under the flag each is recognised for what it is."""
        return False


_IN_PROJECTS = ("inception", "webanno-tsv", "cas", "brat", "label-studio", "prodigy", "doccano", "bio", "pygamma")
FORMAT = _ProjectFormat(shared_endings=(".json",), recognises=recognises, reader=read, beside=_IN_PROJECTS)
