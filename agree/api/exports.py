"""Files to hand on: exports, the final data set, the sheet of disagreements and the list of stale annotations."""

from pathlib import Path

import polars as pl

from agree.analyses.adjudication.final_data import checked_decisions, final_data
from agree.core import outputs
from agree.core.errors import AgreeError
from agree.core.notices import first_place
from agree.core.receipts import Exported
from agree.core.results import Results
from agree.core.settings import Settings
from agree.core.study import Study
from agree.core.text import counted, quoted
from agree.formats.conll import writing as conllu_writing
from agree.formats.sheets.decisions import sheet_bytes
from agree.formats.sheets.exchange import export_bytes
from agree.formats.sheets.stale import stale_bytes
from agree.formats.tables.writing import ENDINGS, ending_of, table_bytes
from agree.reading.files import read_files
from agree.reading.handed_out import filled_cells


def export_ending(output: Path, final: bool) -> str:
    return ending_of(output, (*ENDINGS, *[conllu_writing.ENDING] * final))


def export(study: Study, settings: Settings, ending: str, final: bool) -> tuple[bytes, Exported]:
    if not final:
        study = study.selecting(settings.round, settings.question)
        return export_bytes(study, ending), Exported(study.judgments.height, [])
    table, warnings = final_data(study, settings)
    if ending != conllu_writing.ENDING:
        return table_bytes(table.select(pl.all().replace("", None)), ending, "final"), Exported(table.height, warnings)
    if others := [name for name in table["question"].unique().sort() if study.questions[name].task != "dependencies"]:
        raise AgreeError(
            f"CoNLL-U holds only trees, and not {quoted(others)}. Choose with --question, or write a table."
        )
    return conllu_writing.conllu_bytes(table), Exported(table.height, warnings)


def check_not_filled(output: Path, study: Study, settings: Settings) -> None:
    """A sheet that people filled in may be the only copy of their work, above all if it doesn't import."""
    try:
        if not (filled := output.suffix.lower() in ENDINGS and output.is_file() and filled_cells(output)):
            return
    except AgreeError as refusal:
        raise AgreeError(
            f"{output} exists and can't be read, so it may hold somebody's work. Remove it, or write to another name."
        ) from refusal
    if (sheet := _decisions_in(output)) is None or sheet.height < filled:
        raise AgreeError(f"{output} has {counted(filled, 'answer')} filled in. Write to another name.")
    if (unsaved := _not_stored(sheet, study, settings)).height:
        raise AgreeError(
            f"{output} has {counted(unsaved.height, 'decision')} that no campaign holds yet, as at "
            f"{first_place(unsaved)}. Import it first, or write to another name."
        )


def write_disagreements(results: Results, output: Path) -> None:
    ending = ending_of(output)
    forms = {
        own["question"]: f"{own['form']}; or {own['accepting']} for the suggested one"
        for own in results.tables["disputed"]
    }
    outputs.write(output, sheet_bytes(results.tables["disagreements"], forms, ending))


def _not_stored(sheet: pl.DataFrame, study: Study, settings: Settings) -> pl.DataFrame:
    try:
        return checked_decisions(study, sheet, settings).join(study.decisions, on=study.decisions.columns, how="anti")
    except AgreeError:
        return sheet


def _decisions_in(file: Path) -> pl.DataFrame | None:
    try:
        return next(iter(read_files([file], Settings()).decisions), None)
    except AgreeError:
        return None


def write_stale(results: Results, output: Path) -> None:
    outputs.write(output, stale_bytes(results.tables["stale"], ending_of(output)))
