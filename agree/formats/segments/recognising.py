"""Which format of segments a file has, and its reader."""

import re
from collections.abc import Callable
from dataclasses import replace

from agree.core.errors import AgreeError
from agree.core.settings import Settings
from agree.formats.files.decoding import ascii_of, decode
from agree.formats.files.sources import Source
from agree.formats.segments.counted import read_lines, read_masses
from agree.formats.segments.eaf import eaf_tiers
from agree.formats.segments.pieces import Pieces, as_table
from agree.formats.segments.textgrid import textgrid_tiers
from agree.formats.segments.tiers import read_tiers
from agree.formats.segments.timed import read_audacity, read_rttm, read_times
from agree.formats.tables.labels import FileJudgments

ENDINGS = {".textgrid": "textgrid", ".eaf": "eaf", ".rttm": "rttm"}
# Files with these endings may hold anything, so their first lines decide.
SHARED_ENDINGS = (".txt", ".json", ".lab")

_TIER_READERS = {"textgrid": textgrid_tiers, "eaf": eaf_tiers}
_TEXT_READERS: dict[str, Callable[[str, str], Pieces]] = {
    "rttm": read_rttm,
    "audacity": read_audacity,
    "times": read_times,
    "masses": read_masses,
    "lines": read_lines,
}
_HEAD_BYTES = 4_096
_DECIMAL = r"-?[0-9]+[.,][0-9]+"
_HEADER = r"\s*([A-Za-z][^0-9\r\n]*[\r\n]\s*)?"
_MASSES_HEADER = r'\s*"?coder[" ]*[\t,;][" ]*(masses|positions)["\t,; ]*[\r\n]'
_SIGNS = {
    "textgrid": r'ooBinaryFile|\s*File type\s*=\s*"ooTextFile|"Praat chronological',
    "eaf": r"(?s)\s*<.*<ANNOTATION_DOCUMENT",
    "rttm": r"(\s*;;.*)*+\s*(SPEAKER|SPKR-INFO)[ \t]+\S+[ \t]+[0-9]",
    "masses": rf'(?is){_MASSES_HEADER}|\s*\{{.*("segmentation_type"|"items"\s*:\s*\{{)',
    "audacity": rf"{_HEADER}{_DECIMAL}[ \t]+{_DECIMAL}\s",
    "times": rf"{_HEADER}(0|{_DECIMAL})[ \t]+[^0-9\s].*[\r\n]\s*{_DECIMAL}(?![ \t]+{_DECIMAL}\s)\s",
}


def format_of(source: Source, data: bytes, settings: Settings, is_table: bool) -> str | None:
    """None for a table, or for a file of unknown format."""
    named = settings.format if settings.format in (*_TIER_READERS, *_TEXT_READERS) else None
    if "format" in settings.flags and (source.picked_by_user or not named):
        return named
    if source.ending in ENDINGS:
        return ENDINGS[source.ending]
    if named and source.picked_by_user and not is_table:
        return named
    head = ascii_of(data[:_HEAD_BYTES])
    found = next((name for name, sign in _SIGNS.items() if re.match(sign, head)), None)
    if is_table:
        return found if found in ("masses", named) else None
    return found


def read(file_format: str, data: bytes, source: Source, settings: Settings) -> list[FileJudgments]:
    """Segments, and for tiers that the settings call so, spans."""
    asked = settings.task if "task" in settings.flags else None
    if asked == "labels" or (asked == "spans" and file_format not in _TIER_READERS):
        raise AgreeError(f"{source.name} has the format {file_format}, which holds segments. Drop --task {asked}.")
    spans: list[FileJudgments] = []
    if file_format in _TIER_READERS:
        tiers, notices = _TIER_READERS[file_format](data, source.name, settings.encoding)
        pieces, spans = read_tiers(tiers, source, settings)
    else:
        if settings.base_tier and "base_tier" in settings.flags:
            raise AgreeError(f"{source.name} has no tiers, so --base-tier can't give it tokens. Drop that option.")
        text, notices = decode(data, source.name, settings.encoding)
        pieces = _TEXT_READERS[file_format](re.sub(r"\r\n?", "\n", text), source.name)
    pieces.notices += notices
    if spans and not pieces.frames:
        return [replace(spans[0], notices=pieces.notices)]
    return [as_table(pieces, source.name, source.stem, source.fields), *spans]
