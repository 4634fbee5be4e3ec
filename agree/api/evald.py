"""`evald`: one file of trees against another, with the error analysis that Sabine Buchholz proposed."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from agree.analyses.common.analysis import as_result
from agree.analyses.common.estimates import estimate
from agree.analyses.common.selection import MeasureChoice
from agree.core import outputs
from agree.core.counts import Ints
from agree.core.errors import AgreeError
from agree.core.estimates import Row, Subject
from agree.core.measure import RATIOS
from agree.core.notices import Notice, as_warnings, locate
from agree.core.records import to_json
from agree.core.results import JsonRows, Results
from agree.core.settings import Settings
from agree.core.study import FIRST_ROUND
from agree.core.text import quote
from agree.formats.conll import reading as conll
from agree.formats.files.sources import file_source
from agree.formats.tables.layout import UNNAMED_QUESTIONS
from agree.tasks.common.units import Units
from agree.tasks.dependencies import breakdowns
from agree.tasks.dependencies import measures as registry
from agree.tasks.dependencies.evald import Evaluation
from agree.tasks.dependencies.exclusion import exclusion
from agree.tasks.dependencies.frames import frame_confusions
from agree.tasks.dependencies.treebank import Treebank
from agree.tasks.dependencies.views import TreeCorpus, TreePairs, compare_trees

SIDES = ("gold", "system")
_QUESTION = UNNAMED_QUESTIONS["dependencies"]
_SUBJECT = Subject(_QUESTION, FIRST_ROUND, "reference", SIDES)
_CONTEXT = 3


@dataclass(frozen=True, kw_only=True)
class ClassScore(Row):
    """Precision, recall or F1 of one relation, direction or distance. `support` is its denominator."""

    support: float


def evald(gold: Path, system: Path, settings: Settings) -> Results:
    _check_outputs([gold, system], settings)
    notices: list[Notice] = []
    own = settings.for_question(_QUESTION)
    with ThreadPoolExecutor() as pool:
        files = list(pool.map(partial(_read, settings=settings, notices=notices), (gold, system), SIDES))
    bank = Treebank(pl.concat(files), own.ignore_subtypes)
    firsts, seconds = np.split(np.arange(len(bank)), [bank.tree_of[files[0].height]])
    try:
        (_check_texts if own.align else _check_words)(bank, files[0].height)
    except AgreeError as difference:
        if places := sorted(notice.where for notice in notices if notice.reason == conll.UNANNOTATED):
            raise AgreeError(
                f"{places[0]}: the sentence has no HEAD, so the files don't hold the same trees. Annotate it, or use "
                "`agree score`, which scores the sentences that both have."
            ) from difference
        raise
    corpus = TreeCorpus(bank, own, exclusion(bank, own, notices), settings.seed)
    view = compare_trees(corpus, firsts, seconds, firsts, own.align)
    units = Units("sentence", bank.trees.select("document").head(len(firsts)))
    choice = MeasureChoice(settings.measure)
    measures = choice.among(registry.measures(bank)["reference"])
    with ThreadPoolExecutor() as pool:
        analysis = pool.submit(lambda: breakdowns.tables(view) | {"frames": frame_confusions(view)})
        rows = estimate([m for m in measures if m in registry.HEADLINES], view, units, _SUBJECT, settings)
        rows += estimate(
            [m for m in measures if m not in registry.HEADLINES],
            view,
            units,
            _SUBJECT,
            settings.overridden(resamples=0),
        )
        tables = {"ill_formed": breakdowns.ill_formed(bank)} | analysis.result()
    tables |= {"word_errors": breakdowns.word_errors(view)} if settings.list_errors else {}
    by_class = list(_class_rows(tables, len(view.units)))
    chosen = [*rows, *(row for row in by_class if choice.wants(row.measure))]
    choice.check(also={row.measure for row in by_class})
    notices = sorted({*notices, *breakdowns.tree_notices(bank)})
    sizes = zip(SIDES, files, (firsts, seconds), strict=True)
    tables |= {
        "files": [
            {"side": name, "file": words["file"][0], "sentences": len(trees), "tokens": words.height}
            for name, words, trees in sizes
        ],
        "measures": to_json(choice.facts(measure.name for measure in measures)),
        "problems": to_json(notices),
    }
    if settings.evalb:
        outputs.write(Path(settings.evalb), _evalb_rows(view, firsts).encode())
    evaluation = Evaluation(rows, tables, settings.record())
    return Results(list(map(as_result, chosen)), tables, as_warnings(notices), settings.record(), _analysis=evaluation)


def _check_outputs(taken: list[Path], settings: Settings) -> None:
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
    named = settings.format if settings.format in conll.FORMATS else None
    words, found = conll.read_tokens(
        data, source.name, named or conll.format_of(data) or "conllu", settings, without=("deps", "misc")
    )
    if not words.height:
        raise AgreeError(f"{source.name} has no sentence with a HEAD. Name an annotated file.")
    notices += found
    return words.with_columns(coder=pl.lit(side, pl.Categorical))


def _around(bank: Treebank, word: int, stop: int) -> str:
    """A word of the file that ends before `stop`, in its sentence."""
    ended = word >= stop
    word = min(word, stop - 1)
    tree, forms = bank.tree_of[word], bank.rows["text"]
    before, after = (
        forms[max(bank.edges[tree], word - _CONTEXT) : word],
        forms[word + 1 : min(bank.edges[tree + 1], word + 1 + _CONTEXT)],
    )
    shown = " ".join([*before, f"{forms[word]} [the end]" if ended else f"[{forms[word]}]", *after])
    return f"{locate(bank.rows['file'][word], bank.rows['line'][word])} has {quote(shown)}"


def _check_words(bank: Treebank, split: int) -> None:
    """Both files must hold the same FORMs in the same sentences. The first `split` words are gold's."""
    common = min(split, bank.rows.height - split)
    gold, system = (
        {name: bank.rows[name].slice(start, common) for name in ("text", "position")} for start in (0, split)
    )
    differing = ((gold["text"] != system["text"]) | (gold["position"] != system["position"])).arg_true()
    if len(differing) or 2 * split != bank.rows.height:
        at = differing[0] if len(differing) else common
        breaks = at < common and gold["text"][at] == system["text"][at]
        raise AgreeError(
            f"The files' {'sentences break in different places' if breaks else 'words differ'}: "
            f"{_around(bank, at, split)}, but "
            f"{_around(bank, split + at, bank.rows.height)}. If only their tokens or sentence breaks differ, "
            "add --align."
        )


def _check_texts(bank: Treebank, split: int) -> None:
    parts = bank.surface[:split], bank.surface[split:]
    gold, system = (np.frombuffer(part.str.join("").item().encode(), np.uint8) for part in parts)
    common = min(len(gold), len(system))
    if len(differing := np.flatnonzero(gold[:common] != system[:common])) or len(gold) != len(system):
        at = differing[0] if len(differing) else common
        first, second = (int(np.searchsorted(part.str.len_bytes().cum_sum().to_numpy(), at, "right")) for part in parts)
        raise AgreeError(
            f"The files' texts differ, so they can't be aligned: {_around(bank, first, split)}, but "
            f"{_around(bank, split + second, bank.rows.height)}. Apart from spaces, they must have the same characters."
        )


def _class_rows(tables: dict[str, JsonRows], sentences: int) -> Iterator[ClassScore]:
    """Precision, recall and F1 of each relation, and the first two of each direction and distance."""
    kinds = [("", "relations", "label", "correct"), ("las_", "relations", "label", "with_head")]
    kinds += [(f"{key}_", f"{key}s", key, "correct") for key in ("direction", "distance")]
    for prefix, table, key, right in kinds:
        for row in tables[table]:
            for name, (_, (of_gold, of_system)) in RATIOS.items():
                if key == "label" or name != "f1":
                    total = of_gold * row["gold"] + of_system * row["system"]
                    value = (of_gold * row[right] + of_system * row[f"system_{right}"]) / total if total else None
                    whose = {
                        "f1": "neither file has",
                        "precision": "the system has no",
                        "recall": "the gold file has no",
                    }[name]
                    undefined = None if total else f"{whose} such word"
                    yield ClassScore(
                        **vars(replace(_SUBJECT, label=row[key])),
                        n=sentences,
                        unit="sentence",
                        measure=prefix + name,
                        value=value,
                        undefined=undefined,
                        support=total,
                    )


def _evalb_rows(view: TreePairs, firsts: Ints) -> str:
    """Bikel's comparator weights column 4 by column 7, and column 5 by column 8, so both hold the scored words.

    With the count of right words in column 7, as the CoNLL-X scorer writes it, its "recall" is not the UAS.
    """
    heads, arcs, scored = (
        view.by_unit(view.kept[0] & right).tolist() for right in (view.same_head, view.same_arc, True)
    )
    rows = zip(
        (view.units + 1).tolist(),
        view.corpus.bank.lengths[firsts[view.units]].tolist(),
        heads,
        arcs,
        scored,
        strict=True,
    )
    lines = [
        "     Sent.          Attachment   Correct     Scoring tokens",
        "    ID Tokens  -   Unlab.   Lab.    HEAD    (twice, as weights)   - - - -",
        "  " + "=" * 76,
        *(
            f"  {number:4d} {length:4d}    0  {100 * head / max(n, 1):6.2f} {100 * arc / max(n, 1):6.2f}  "
            f"{head:4d}    {n:4d}        {n:4d}    0 0 0 0"
            for number, length, head, arc, n in rows
        ),
        "",
    ]
    for title, right in (("Labeled", arcs), ("Unlabeled", heads)) if sum(scored) else ():
        lines.append(
            f"  {title:9} attachment score: {sum(right)} / {sum(scored)} * 100 = {100 * sum(right) / sum(scored):.2f} %"
        )
    return "\n".join([*lines, ""])
