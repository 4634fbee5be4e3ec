"""From paths or a data frame to a `Study`."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path

import polars as pl

from agree.core.errors import AgreeError
from agree.core.notices import Notice, at_rows
from agree.core.settings import QUESTION_OPTIONS, TABLE_OPTIONS, Settings
from agree.core.study import DECIDED, Study, stacked
from agree.core.text import listing, name_key, natural_key, quote, quoted
from agree.formats import segments
from agree.formats.conll import reading as conll
from agree.formats.files.found import FoundFiles
from agree.formats.files.sources import UNKNOWN_FORMAT, Source, choose_sources, find_files
from agree.formats.sheets.decisions import is_decision_sheet, read_decisions
from agree.formats.sheets.exchange import is_export, read_export
from agree.formats.sheets.stale import is_stale_sheet, read_stale
from agree.formats.tables import workbook
from agree.formats.tables.delimited import read_delimited
from agree.formats.tables.grid import Grid
from agree.formats.tables.json_lines import read_json_lines
from agree.formats.tables.labels import FileJudgments, read_table, table_layout
from agree.formats.tables.layout import find_header, names_items
from agree.formats.tables.rows import Body, body_of
from agree.formats.tables.spans import read_span_table
from agree.formats.tables.typed import frame_grid
from agree.formats.tables.writing import unguarded
from agree.formats.tools import registry as tools
from agree.history.repeats import repeat_note, without_repeats
from agree.reading.assemble import assemble, check_sizes
from agree.reading.identity import check_across_rounds, check_single_versions
from agree.reading.interpret import interpret
from agree.reading.tree_documents import with_common_documents

READERS: dict[str, Callable[[bytes, str, Settings], list[Grid]]] = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), read_delimited),
    **dict.fromkeys(workbook.ENDINGS, workbook.read_workbook),
    **dict.fromkeys((".jsonl", ".ndjson"), read_json_lines),
}
_FRAME = "data frame"
_FINAL_COLUMNS = {"question", "round", "basis"}


@dataclass
class Contents:
    """What the files hold, before rounds, questions and labels are settled."""

    tables: list[FileJudgments] = field(default_factory=list)
    exports: list[Study] = field(default_factory=list)
    # From sheets of disagreements.
    decisions: list[pl.DataFrame] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    checksums: dict[str, str] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)


def read_files(paths: Sequence[Path], settings: Settings) -> Contents:
    contents = Contents()
    unasked_exports: list[Study] = []
    by_file_name: dict[tuple[str, ...], Source] = {}
    with ExitStack() as open_zips:
        endings = {*READERS, *segments.ENDINGS, *segments.SHARED_ENDINGS, *conll.ENDINGS, *tools.ENDINGS}
        any_ending = settings.format not in (None, *segments.ENDINGS.values(), *tools.READERS)
        found = find_files(paths, settings, open_zips)
        sources, passed_over = choose_sources(found, paths, settings, endings, any_ending)
        shelf = FoundFiles(found, settings.encoding, open_zips)
        work = tools.read_exports(sources, shelf, settings)
        passed_over = [notice for notice in passed_over if notice.place not in shelf.claimed]
        contents.notices = [*passed_over, *shelf.notices, *work.all_notices()]
        contents.tables, contents.checksums = _of_asked_task(work.tables(), settings), shelf.checksums
        for source in (source for source in sources if source.name not in shelf.claimed):
            if "format" in settings.flags and settings.format in tools.READERS:
                contents.notices.append(Notice(UNKNOWN_FORMAT, place=source.name))
                continue
            before, exports = len(contents.tables), len(contents.exports)
            _add_file(contents, source, settings)
            unasked_exports += [] if source.named else contents.exports[exports:]
            for table in contents.tables[before:]:
                if table.named_after_file:
                    _check_namesakes(table, source, by_file_name)
    if not contents.checksums:
        present = sorted({notice.place for notice in contents.notices if notice.reason == UNKNOWN_FORMAT})
        raise AgreeError(
            f"No file in {listing(map(str, paths), 3)} has a known format. Pick the files with --pattern, such as "
            "'{coder}.out', and if need be add --format, such as `lines` for one segment a line. The files there "
            f"are: {listing(present, 5)}."
        )
    # An export that lies among coders' files is an old copy of them.
    for export in unasked_exports if contents.tables else ():
        contents.exports.remove(export)
        reason = "Exports passed over because they lie among other tables"
        contents.notices += [Notice(reason, place=name) for name in export.judgments["file"].head(1)]
    return contents


def _of_asked_task(tables: list[FileJudgments], settings: Settings) -> list[FileJudgments]:
    """An export may hold questions of several tasks."""
    kept = [table for table in tables if "task" not in settings.flags or table.task == settings.task]
    if tables and not kept:
        raise AgreeError(f"{tables[0].name} holds {tables[0].task}. Drop --task {settings.task}.")
    return kept


def _add_file(contents: Contents, source: Source, settings: Settings) -> None:
    data = source.read()
    segment_format = segments.format_of(source, data, settings, is_table=source.ending in READERS)
    tree_format = _tree_format(source, data, settings)
    if not (segment_format or tree_format or source.picked_by_user or source.ending in READERS):
        contents.notices.append(Notice(UNKNOWN_FORMAT, place=source.name))
        return
    if not data.strip():
        raise AgreeError(f"{source.name} is empty. Remove it, or export it again.")
    contents.checksums[source.name] = hashlib.sha256(data).hexdigest()
    if tree_format:
        _add_table(contents, conll.read_conll(data, source.name, source.stem, source.fields, tree_format, settings))
    elif segment_format:
        for table in segments.read(segment_format, data, source, settings):
            _add_table(contents, table)
    else:
        reader = READERS.get(source.ending, read_json_lines if source.ending == ".json" else read_delimited)
        _add_grids(contents, reader(data, source.name, settings), source, _for_tables(settings))


def _tree_format(source: Source, data: bytes, settings: Settings) -> str | None:
    """Files that the options or their ending call trees are read as such, so that a fault in them is located."""
    flagged = settings.format if "format" in settings.flags else None
    if flagged:
        return (
            flagged if flagged in conll.FORMATS and (source.picked_by_user or source.ending in conll.ENDINGS) else None
        )
    task = settings.task if "task" in settings.flags else None
    is_table = (
        source.ending in (*READERS, ".json") and source.ending not in (".tab", ".tsv") and b"\t" not in data[:4096]
    )
    found = None if is_table else conll.format_of(data) or conll.ENDINGS.get(source.ending)
    if task not in (None, "dependencies"):
        if source.ending in conll.ENDINGS:
            raise AgreeError(f"{source.name} holds trees. Drop --task {task}.")
        return None
    asked = settings.task == "dependencies" or settings.columns or settings.format in conll.FORMATS
    plain = source.ending not in (*READERS, *segments.ENDINGS) or (
        source.ending in (".tab", ".tsv") and (task or "columns" in settings.flags)
    )
    return found or ("conllu" if asked and source.picked_by_user and plain else None)


def _possible_tasks(settings: Settings) -> set[str]:
    """A table's task must be known before its questions are, so all those in the settings have a say."""
    asked = {name_key(name) for name in settings.question or settings.questions}
    own = [known for name, known in settings.questions.items() if name_key(name) in asked]
    if "task" in settings.flags:
        own = []
    tasks = {settings.task, *(known.task or (known.scale and "labels") for known in own)}
    return {task for task in tasks if task and (task != "dependencies" or "task" in settings.flags)}


def _for_tables(settings: Settings) -> Settings:
    tasks = _possible_tasks(settings)
    return settings.overridden(task=tasks.pop()) if len(tasks) == 1 else settings


def read_frame(frame: object, settings: Settings) -> Contents:
    contents = Contents()
    index = getattr(getattr(frame, "index", None), "name", None)
    if index is not None and settings.wide and not settings.item_col:
        settings = settings.overridden(item_col=(str(index),))
    _add_grid(contents, frame_grid(frame), _FRAME, None, {}, _for_tables(settings))
    return contents


def _add_grid(
    contents: Contents, grid: Grid, name: str, stem: str | None, fields: dict[str, str], settings: Settings
) -> None:
    body = body_of(grid, name, settings)
    if is_decision_sheet(body.header):
        contents.decisions.append(read_decisions(body))
        contents.sheets.append(name)
        return
    if is_stale_sheet(body.header):
        _add_table(contents, read_stale(body))
        return
    if settings.format == "export" or (settings.format is None and is_export(body.header)):
        contents.exports.append(read_export(body))
        return
    if set(body.header) >= _FINAL_COLUMNS:
        body = _as_ordinary_table(body)
    if len(tasks := _possible_tasks(settings)) > 1:
        options = " or ".join(f"--task {task}" for task in sorted(tasks))
        raise AgreeError(f"{name} is a table, and the settings have questions of several tasks. Add {options}.")
    if settings.task == "dependencies" and "task" in settings.flags:
        raise AgreeError(f"{name} is a table. Trees are read from CoNLL-U, CoNLL-X or Malt-TAB.")
    reader = {"segments": segments.read_segment_table, "spans": read_span_table}.get(settings.task or "", read_table)
    _add_table(contents, reader(body, table_layout(body, stem, fields, settings), stem, fields, settings))


def _as_ordinary_table(final: Body) -> Body:
    """The final data set, without its empty columns and the apostrophes that writing it added."""
    cells = unguarded(final.cells) if final.delimited else final.cells
    used = [bool((column.str.len_bytes() > 0).any()) for column in cells]
    return replace(final, header=[name * own for name, own in zip(final.header, used, strict=False)], cells=cells)


def _add_table(contents: Contents, table: FileJudgments) -> None:
    if table.rows["skipped"].all():
        contents.notices += [*table.notices, Notice("Files with no answer at all", place=table.name)]
    else:
        contents.tables.append(table)


def _add_grids(contents: Contents, grids: list[Grid], source: Source, settings: Settings) -> None:
    """A file's table, or the sheets that `--sheet` names, or else the one sheet that reads as a table."""
    if grids[0].sheet is None or (len(grids) == 1 and not settings.sheet):
        _add_grid(contents, grids[0], source.name, source.stem, source.fields, settings)
    elif settings.sheet:
        chosen = workbook.named_sheets(grids, settings.sheet, source.name)
        if len(chosen) > 1 and any(tables := [not _refusal(grid, source, settings) for grid, _ in chosen]):
            others = [grid for (grid, _), ok in zip(chosen, tables, strict=True) if not ok]
            contents.notices += workbook.passed_over(others, source.name)
            chosen = list(compress(chosen, tables))
        for grid, fields in chosen:
            name = source.name if len(chosen) == 1 else f"sheet {quote(grid.sheet or '')} of {source.name}"
            contents.checksums[name] = contents.checksums[source.name]
            _add_grid(contents, grid, name, source.stem, source.fields | fields, settings)
    else:
        grid = _only_table(grids, source, settings)
        _add_grid(contents, grid, source.name, source.stem, source.fields, settings)
        contents.notices += workbook.passed_over([other for other in grids if other is not grid], source.name)


def _refusal(grid: Grid, source: Source, settings: Settings) -> str | None:
    """Why this sheet doesn't read as a table, if it doesn't."""
    try:
        body = body_of(grid, f"sheet {quote(grid.sheet or '')} of {source.name}", settings)
        if not any(is_ours(body.header) for is_ours in (is_export, is_decision_sheet, is_stale_sheet)):
            table_layout(body, source.stem, source.fields, settings)
    except AgreeError as refusal:
        return str(refusal)
    return None


def _only_table(grids: list[Grid], source: Source, settings: Settings) -> Grid:
    visible = [grid for grid in grids if not grid.hidden] or grids
    # A sheet with ids outranks one without, such as a codebook, even if it needs more options.
    candidates = [grid for grid in visible if names_items(find_header(grid, settings)[1])] or visible
    refusals = [(grid.cells.height * grid.cells.width, _refusal(grid, source, settings) or "") for grid in candidates]
    usable = [grid for grid, (_, refusal) in zip(candidates, refusals, strict=True) if not refusal]
    titles = quoted(grid.sheet or "" for grid in usable or grids)
    if not usable:
        raise AgreeError(f"{max(refusals)[1]} (Its sheets are {titles}; --sheet names one.)")
    if len(usable) > 1:
        raise AgreeError(
            f"{source.name} has tables on the sheets {titles}. Name one with --sheet, or read them all with "
            "--sheet '{coder}' or --sheet '{round}'."
        )
    return usable[0]


def _check_namesakes(table: FileJudgments, source: Source, seen: dict[tuple[str, ...], Source]) -> None:
    """Two `anna.csv` in different folders could be two rounds or two documents."""
    for key in table.rows.select("coder", "round", "document").unique().sort(pl.all()).iter_rows():
        other = seen.setdefault(key, source)
        if other.path.parent != source.path.parent:
            pairs = zip(reversed(source.path.parts), reversed(other.path.parts), strict=False)
            depth = next((index for index, (a, b) in enumerate(pairs) if index and a != b), 1)
            middle, name = "*/" * (depth - 1), f"{{coder}}{source.path.suffix}"
            raise AgreeError(
                f"{other.name} and {source.name} have the same name. Say what their folders are: "
                f"--pattern '{{round}}/{middle}{name}' for rounds, --pattern '{{document}}/{middle}{name}' for "
                f"documents, or --pattern '{{coder}}/{middle}*{source.path.suffix}' for coders."
            )


def to_study(contents: Contents, settings: Settings, stored: Study | None = None) -> Study:
    """Settle what the contents mean, in the light of the campaign that they are to join, if any."""
    stored = stored or Study()
    if frames := [*(table.rows for table in contents.tables), *(own.judgments for own in contents.exports)]:
        check_sizes(frames, stored)
    tables = with_common_documents(segments.with_documents(contents.tables), stored)
    studies = [*contents.exports, *([assemble(tables, settings, stored)] if tables else [])]
    if contents.sheets and not studies:
        raise AgreeError(f"{contents.sheets[0]} holds decisions. Import it into the campaign with `agree import`.")
    if not any(study.judgments.height for study in studies):
        raise AgreeError(f"There are no answers in {listing(contents.checksums or [_FRAME], 5)}.")
    study = interpret(_merged(studies, contents, stored).selecting(questions=settings.question), settings, stored)
    study = study if stored.rounds else _in_first_rounds(study)
    check_across_rounds(study)
    check_single_versions(study)
    skipped, in_tool = study.judgments.filter("skipped"), pl.col("tool_id").is_not_null()
    skips = at_rows("Answers that are empty or named by --missing", skipped.filter(~in_tool))
    skips += at_rows(
        "Skipped by their coder, or left without an answer", skipped.filter(in_tool).unique(["file", "line", "coder"])
    )
    options = {k: v for k, v in settings.record().items() if k in (*TABLE_OPTIONS, *QUESTION_OPTIONS, "questions")}
    skips += [
        Notice("Sheets of disagreements passed over; import each on its own", place=name) for name in contents.sheets
    ]
    return replace(study, notices=(*study.notices, *skips), options=options)


def _in_first_rounds(study: Study) -> Study:
    """Several weeks' exports read at once. An import does the same, in the light of what is stored."""
    if len(study.rounds) < 2:
        return study
    kept = without_repeats(study.judgments, study.judgments.clear(), sorted(study.rounds, key=natural_key))
    if not (repeated := study.judgments.height - kept.height):
        return study
    return replace(study.with_judgments(kept), notices=(*study.notices, Notice(repeat_note(repeated))))


def _merged(studies: Sequence[Study], contents: Contents, stored: Study) -> Study:
    """An export knows more about its coders, rounds and questions than a plain table, so the first wins."""
    return Study(
        judgments=stacked(study.judgments for study in studies),
        questions={name: own for study in reversed(studies) for name, own in study.questions.items()},
        coders={name: own for study in reversed(studies) for name, own in study.coders.items()},
        rounds={name: own for study in reversed(studies) for name, own in study.rounds.items()},
        label_sets={key: own for key, own in stored.label_sets.items() if key[0] is not None}
        | {key: own for study in reversed(studies) for key, own in study.label_sets.items()},
        decisions=pl.concat(study.decisions for study in studies).unique(DECIDED, keep="last", maintain_order=True),
        checksums=contents.checksums,
        notices=(*contents.notices, *(notice for study in studies for notice in study.notices)),
    )
