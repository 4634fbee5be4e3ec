"""The public functions. Options have the names of the commands' flags, with underscores."""

import datetime as dt
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from agree.analyses import planning
from agree.analyses.adjudication import disputes
from agree.analyses.agreement import calibration
from agree.analyses.agreement import score as agreement
from agree.analyses.coders.comparison import compare_coders
from agree.analyses.coders.profiles import profile_coders
from agree.analyses.guidelines.comparison import compare_guidelines
from agree.analyses.rounds.comparison import compare_rounds
from agree.api import evald as evaluation
from agree.api import exports as handouts
from agree.core import outputs, progress
from agree.core.errors import AgreeError
from agree.core.notices import Notice
from agree.core.receipts import Exported, Imported, Revision, Status, Undone
from agree.core.results import Results
from agree.core.settings import FINDING_OPTIONS, TABLE_OPTIONS, Settings, load
from agree.core.study import Study
from agree.core.text import listing, quoted, tidy
from agree.formats.tables.typed import is_frame
from agree.formats.tables.writing import ending_of
from agree.reading.files import Contents, read_files, read_frame, to_study
from agree.reading.interpret import interpret

File = str | os.PathLike[str]
# A path or several, a pandas or polars frame, a `Study` or a `Campaign`.
Source = Any
Names = str | Sequence[str] | None


def read(source: Source, *, settings: File | None = None, **options: Any) -> Study:
    """Read files, folders, zips, globs, a data frame or a campaign once, for several analyses."""
    return _study(source, settings, options)[0]


def score(source: Source, *, settings: File | None = None, require: float | None = None, **options: Any) -> Results:
    """Agreement of all coders, of each pair, per label, and against the reference, in each round.

    With `require`, `tables["requirement"]` says whether each question's lower bound reaches it.
    """
    return agreement.score(*_study(source, settings, options), require)


def coders(source: Source, *, settings: File | None = None, **options: Any) -> Results:
    """Each coder's profile, and who is out of line, over the current guideline's rounds without training rounds."""
    return profile_coders(*_study(source, settings, options))


def compare(
    source: Source,
    *,
    coders: Sequence[object] | None = None,
    rounds: Sequence[object] | None = None,
    guidelines: Sequence[object] | None = None,
    stale: File | None = None,
    settings: File | None = None,
    **options: Any,
) -> Results:
    """The difference between two coders, rounds or guideline versions (second minus first), with its test.

    With `guidelines`, `stale` names a file for the earlier annotations that need a second look.
    """
    ways = [
        (how, two)
        for how, two in ((compare_coders, coders), (compare_rounds, rounds), (compare_guidelines, guidelines))
        if two
    ]
    names = [tidy(str(name)) for _, two in ways if not isinstance(two, str) for name in two]
    if len(ways) != 1 or len(names) != 2:
        raise AgreeError("Say what to compare: either --coders A B or --rounds A B, or else --guidelines A B.")
    if names[0] == names[1]:
        raise AgreeError(f"Both sides of the comparison are {quoted(names[:1])}. Name two different ones.")
    if stale and not (guidelines and ending_of(Path(stale))):
        raise AgreeError("--stale lists what a guideline change outdates, so it needs --guidelines A B.")
    study, chosen = _study(source, settings, options)
    _check_output(source, study, chosen, stale)
    results = ways[0][0](study, chosen, *names)
    if stale:
        handouts.write_stale(results, Path(stale))
    return results


def disagreements(
    source: Source, output: File | None = None, *, settings: File | None = None, **options: Any
) -> Results:
    """What to discuss in the latest round, worst first. `output` names a sheet with a column for decisions."""
    study, chosen = _study(source, settings, options)
    _check_output(source, study, chosen, output)
    results = disputes.disagreements(study, chosen)
    if output:
        handouts.write_disagreements(results, Path(output))
    return results


def plan(source: Source, *, settings: File | None = None, **options: Any) -> Results:
    """How much to annotate twice for an interval of some `width`, or to detect a `change`; and what lacks overlap."""
    return planning.plan(*_study(source, settings, options))


def calibrate(source: Source, *, settings: File | None = None, **options: Any) -> Results:
    """Each measure under known damage, and the damage that gives the latest round's real score."""
    return calibration.calibrate(*_study(source, settings, options))


def evald(gold: File, system: File, *, settings: File | None = None, **options: Any) -> Results:
    """Score one file of dependency trees against another, with an analysis of the errors.

    `evalb=` names a file for Bikel's comparator, and `output=` one for the report in plain text.
    """
    from agree.sections.terminal.evald import evald_text

    chosen = load(options, Path(settings) if settings else None)
    results = evaluation.evald(Path(gold), Path(system), chosen)
    if chosen.output:
        outputs.write(Path(chosen.output), evald_text(results))
    return results


def report(
    source: Source, output: File, *, coder: str | None = None, settings: File | None = None, **options: Any
) -> Results:
    """Write the report on the latest round, with its history, as PDF, HTML or XLSX. Returns the figures in it.

    With `coder`, it is a private sheet for that coder.
    """
    from agree.api.reporting import ENDINGS, write_report

    ending_of(Path(output), ENDINGS)
    study, chosen = _study(source, settings, options)
    _check_output(source, study, chosen, output)
    return write_report(study, chosen, Path(output), None if coder is None else tidy(str(coder)))


class Campaign:
    """A folder with `agree.toml` and a database. Pass it to `score`, `compare`, `calibrate` or `report`."""

    def __init__(self, folder: File = ".", *, settings: File | None = None) -> None:
        from agree.campaign.folder import Folder

        self._folder: Folder = Folder(Path(folder), Path(settings) if settings else None)

    def __repr__(self) -> str:
        return f"Campaign({str(self._folder.path)!r})"

    def init(self) -> bool:
        """Start the campaign, or upgrade it. Returns whether it is new."""
        from agree.campaign.importing import init

        return init(self._folder)

    def import_files(
        self, source: Source, *, date: str | dt.date | None = None, guideline: str | None = None, **options: Any
    ) -> Imported:
        """Store files or a data frame, whole or not at all. Starts the campaign if there is none."""
        from agree.campaign.editing import as_date
        from agree.campaign.import_plan import Request
        from agree.campaign.importing import import_contents

        chosen = self._folder.settings(options)
        request = Request(chosen, self._folder.own_settings(), as_date(date), guideline and tidy(guideline))
        return import_contents(self._folder, _contents(source, chosen), request)

    def undo(self) -> Undone:
        """Take back the last import, and restore what it replaced."""
        from agree.campaign.importing import undo

        return undo(self._folder)

    def status(self) -> Status:
        from agree.campaign.status import status

        return status(self._folder)

    def export(
        self, output: File, *, round: str | None = None, question: Names = None, final: bool = False
    ) -> Exported:
        """Write the current judgments, or with `final` one answer for each item."""
        content, receipt = exported(self, Path(output), round, question, final)
        outputs.write(Path(output), content)
        return receipt

    def set_round(
        self,
        name: str,
        *,
        date: str | dt.date | None = None,
        guideline: str | None = None,
        training: bool | None = None,
        redo: bool | None = None,
    ) -> None:
        """None leaves a value as it is, and an empty string clears it."""
        from agree.campaign.editing import set_round

        set_round(self._folder, str(name), date, guideline, training, redo)

    def set_coder(
        self, name: str, *, role: str | None = None, team: str | None = None, same_as: str | None = None
    ) -> None:
        """None leaves a value as it is, and an empty string clears it."""
        from agree.campaign.editing import set_coder

        set_coder(self._folder, str(name), role, team, same_as)

    def add_guideline(
        self,
        name: str,
        file: File,
        *,
        date: str | dt.date | None = None,
        note: str | None = None,
        labels: Names = None,
        touches: Names = None,
        rename: Names = None,
        merge: Names = None,
        split: Names = None,
        question: Names = None,
    ) -> Revision:
        """Store a guideline version, and say what it changes. Rounds imported from now on are tied to it."""
        from agree.campaign.guidelines import add_guideline
        from agree.campaign.label_notes import label_request

        request = label_request(question, labels, touches, {"rename": rename, "merge": merge, "split": split})
        return add_guideline(self._folder, str(name), Path(file), date, note, request)

    def guideline_diff(self, first: str, second: str) -> Revision:
        """What changed from one version to another, by section, and the labels that this touched."""
        from agree.campaign.guidelines import guideline_diff

        return guideline_diff(self._folder, str(first), str(second))


def exported(
    campaign: Campaign, output: Path | None, round_name: str | None, question: Names, final: bool
) -> tuple[bytes, Exported]:
    """For the command line; not public."""
    ending = handouts.export_ending(output, final) if output else ".csv"
    study, chosen = _study(campaign, None, {"round": round_name, "question": question})
    _check_output(campaign, study, chosen, output)
    chosen = chosen.overridden(round=chosen.round if round_name else None, question=chosen.question if question else ())
    return handouts.export(study, chosen, ending, final)


def demo_campaign(path: Path, seed: int) -> Campaign:
    """For the command line; not public."""
    from agree.api.demo import make_demo

    campaign = Campaign(path)
    campaign._folder = make_demo(path, seed)
    return campaign


def _check_output(source: Source, study: Study, settings: Settings, output: File | None) -> None:
    """A campaign has its own copy of what it read."""
    if output and not isinstance(source, Campaign) and Path(output).is_file():
        inputs = (Path(name) for name in study.checksums)
        if any(own.is_file() and own.samefile(output) for own in inputs if own.name == Path(output).name):
            raise AgreeError(f"{output} is among the files that were read, and would be overwritten. Name another.")
    if output:
        handouts.check_not_filled(Path(output), study, settings)


def _contents(source: Source, settings: Settings) -> Contents:
    progress.say("Reading")
    if is_frame(source):
        return read_frame(source, settings)
    paths = source if isinstance(source, list | tuple) else [source]
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise AgreeError(f"Expected paths or a pandas or polars frame, and got {type(source).__name__}.")
    return read_files([Path(path) for path in paths], settings)


def _study(source: Source, settings_file: File | None, options: dict[str, Any]) -> tuple[Study, Settings]:
    file = Path(settings_file) if settings_file else None
    if isinstance(source, Campaign):
        from agree.campaign import loading

        folder = replace(source._folder, other_settings=file) if file else source._folder
        with loading.reading(folder, options) as (store, settings):
            study = loading.load(store).study
    elif isinstance(source, Study):
        study, settings = source, load(options, file)
    else:
        settings = load(options, file)
        return to_study(_contents(source, settings), settings), settings
    if idle := sorted(settings.flags & {*TABLE_OPTIONS, *FINDING_OPTIONS} - {"reference", "ignore_case"}):
        names = listing("--" + name.replace("_", "-") for name in idle)
        study = replace(study, notices=(*study.notices, Notice(f"No files were named, so {names} had no effect.")))
    return interpret(study, settings), settings
