"""Decide which format a file has.

--format decides for the files that it applies to, which are as a rule those that the user picked or that have the
format's ending. For any other file each format says how sure it is, and the surest gets it. `Certainty` ranks the
reasons: a signature, a remembered format with its ending, the columns, the ending, other options, a resemblance.
Of formats that are equally sure, the registry's order of precedence decides.
"""

from collections.abc import Mapping

from agree.core.settings import Settings
from agree.formats.files.sources import SourceFile
from agree.formats.format import Candidate, Certainty, Format


def format_of(source: SourceFile, settings: Settings, formats: Mapping[str, Format]) -> str | None:
    """The name of the file's format, or None if no format would take it. `formats` are in order of precedence."""
    if settings.format and "format" in settings.flags:
        flagged = formats[settings.format]
        if flagged.takes_when_flagged(source):
            return settings.format
        formats = {name: formats[name] for name in flagged.beside}
    candidate = Candidate(source, settings)
    surest, strongest = None, Certainty.NONE
    for name, file_format in formats.items():
        evidence = file_format.certainty(candidate, in_settings=name == settings.format)
        if evidence == Certainty.SIGNATURE:
            return name
        if evidence > strongest:
            surest, strongest = name, evidence
    return surest
