"""`evald`: one file of trees against another."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import polars as pl

from agree.analyses.common.analysis import as_result
from agree.analyses.common.estimates import estimate
from agree.analyses.common.selection import MeasureChoice
from agree.core import outputs
from agree.core.errors import AgreeError
from agree.core.estimates import Estimate, Subject
from agree.core.measure import Measure
from agree.core.notices import Notice, as_warnings
from agree.core.records import to_json
from agree.core.results import Results
from agree.core.settings import Settings
from agree.core.study import FIRST_ROUND
from agree.formats.conll import reading as conll
from agree.formats.files.sources import file_source
from agree.tasks.common.units import Units
from agree.tasks.dependencies.breakdowns import breakdown
from agree.tasks.dependencies.evaluation import (
    Evaluation,
    TreeFile,
    class_scores,
    compare_files,
    evalb_rows,
    word_errors,
)
from agree.tasks.dependencies.measures import HEADLINES, measures_for
from agree.tasks.dependencies.options import TreeOptions
from agree.tasks.dependencies.views import TreePairs

SIDES = ("gold", "system")
_SUBJECT = Subject(conll.TASK, FIRST_ROUND, "reference", SIDES)


def evald(gold: Path, system: Path, settings: Settings) -> tuple[Evaluation, Results]:
    """Score `system` against `gold`, and return the outcome both as a typed record and as public `Results`."""
    _check_outputs([gold, system], settings)
    notices: list[Notice] = []
    with ThreadPoolExecutor() as pool:
        words = list(pool.map(partial(_read, settings=settings, notices=notices), (gold, system), SIDES))
        view = compare_files(words, settings.task_options(TreeOptions, conll.TASK), settings.seed, notices)
        bank = view.corpus.bank
        selection = MeasureChoice(settings.measure)
        measures = selection.among(measures_for(bank)["reference"])
        pending_breakdown = pool.submit(breakdown, view)
        scores = _scores(measures, view, settings)
        ill_formed = bank.ill_formed()
    by_class = list(class_scores(pending_breakdown.result(), _SUBJECT, len(view.units)))
    selection.check(also={row.measure for row in by_class})
    if settings.evalb:
        outputs.write(Path(settings.evalb), evalb_rows(view).encode())
    sizes = zip(SIDES, words, (len(view.tree), len(bank) - len(view.tree)), strict=True)
    files = [TreeFile(side, rows["file"][0], sentences, rows.height) for side, rows, sentences in sizes]
    titles = {measure.name: measure.title for measure in measures}
    errors = word_errors(view) if settings.list_errors else None
    evaluation = Evaluation(files, scores, titles, pending_breakdown.result(), ill_formed, errors, settings)
    notices = sorted({*notices, *bank.notices()})
    tables = to_json({"ill_formed": ill_formed}) | to_json(evaluation.breakdown)
    if errors is not None:
        tables["word_errors"] = errors.to_dicts()
    tables |= to_json({"files": files, "measures": selection.facts(titles), "problems": notices})
    rows = [*scores, *(row for row in by_class if selection.wants(row.measure))]
    return evaluation, Results(list(map(as_result, rows)), tables, as_warnings(notices), settings.record())


def _scores(measures: Sequence[Measure[TreePairs]], view: TreePairs, settings: Settings) -> list[Estimate]:
    """Estimate the measures. Only the headlines get an interval."""
    units = Units("sentence", view.corpus.bank.trees.select("document").head(len(view.tree)))
    headlines = [measure for measure in measures if measure in HEADLINES]
    others = [measure for measure in measures if measure not in HEADLINES]
    scores = estimate(headlines, view, units, _SUBJECT, settings)
    return scores + estimate(others, view, units, _SUBJECT, settings.overridden(resamples=0))


def _check_outputs(taken: list[Path], settings: Settings) -> None:
    """Refuse an output that would overwrite one of the inputs in `taken`, or the other output."""
    for option, name in (("--evalb", settings.evalb), ("-o", settings.output)):
        if not name:
            continue
        path = Path(name)
        for other in taken:
            if path.resolve() == other.resolve() or (path.exists() and other.exists() and path.samefile(other)):
                raise AgreeError(f"{option} {name} would overwrite {other}. Name another file.")
        taken = [*taken, path]


def _read(path: Path, side: str, settings: Settings, notices: list[Notice]) -> pl.DataFrame:
    source = file_source(path)
    data = source.read()
    if settings.format not in (None, *conll.FORMATS) and "format" in settings.flags:
        raise AgreeError(f"evald reads trees, so --format can't be {settings.format}.")
    file_format = settings.format if settings.format in conll.FORMATS else conll.format_of(data)
    words, file_notices = conll.read_words(data, source.name, file_format, settings, without=("deps", "misc"))
    if not words.height:
        raise AgreeError(f"{source.name} has no sentence with a HEAD. Name an annotated file.")
    notices += file_notices
    return words.with_columns(coder=pl.lit(side, pl.Categorical))
