"""Files to hand on: exports, the final data set, the sheet of disagreements and the list of stale annotations."""

from pathlib import Path

import polars as pl

from agree.analyses.adjudication.final_data import final_data
from agree.core import outputs
from agree.core.errors import AgreeError
from agree.core.receipts import Exported
from agree.core.results import Results
from agree.core.settings import Settings
from agree.core.study import Study
from agree.core.text import quoted
from agree.formats.conll import writing
from agree.formats.sheets.decisions import sheet_bytes
from agree.formats.sheets.exporting import export_bytes
from agree.formats.sheets.stale import stale_bytes
from agree.formats.tables.writing import ENDINGS, ending_of, table_bytes


def export_ending(output: Path, final: bool) -> str:
    """Return the ending of an export's file, if it is one that can be written."""
    return ending_of(output, (*ENDINGS, writing.ENDING) if final else ENDINGS)


def export(study: Study, settings: Settings, ending: str, final: bool) -> tuple[bytes, Exported]:
    """Return the content of a file with the current judgments or the final data, and its receipt."""
    if not final:
        study = study.selecting(settings.round, settings.question)
        return export_bytes(study, ending), Exported(study.judgments.height, [])
    table, warnings = final_data(study, settings)
    receipt = Exported(table.height, warnings)
    if ending != writing.ENDING:
        return table_bytes(table.select(pl.all().replace("", None)), ending, "final"), receipt
    if others := [name for name in table["question"].unique().sort() if study.questions[name].task != "dependencies"]:
        raise AgreeError(
            f"CoNLL-U holds only trees, and not {quoted(others)}. Choose with --question, or write a table."
        )
    return writing.conllu_bytes(table), receipt


def write_disagreements(results: Results, output: Path) -> None:
    """Write the sheet in which people enter their decisions."""
    forms = {
        row["question"]: f"{row['form']}; or {row['accepting']} for the suggested one"
        for row in results.tables["disputed"]
    }
    outputs.write(output, sheet_bytes(results.tables["disagreements"], forms, ending_of(output)))


def write_stale(results: Results, output: Path) -> None:
    """Write the list of annotations that a guideline change has outdated."""
    outputs.write(output, stale_bytes(results.tables["stale"], ending_of(output)))
