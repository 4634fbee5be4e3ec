"""From stored rows to submissions and fragments, after checking that coders had the same text."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import polars as pl

from agree.core.columns import codes, distinct
from agree.core.errors import AgreeError
from agree.core.notices import Notice, at_rows, first_place
from agree.core.settings import QuestionSettings
from agree.core.study import Question, Study
from agree.core.text import natural_key, quote, tidy
from agree.history import document_judgments, latest_files
from agree.tasks.common.documents import DEFAULT_STEP, declared_labels
from agree.tasks.spans.corpus import NO_VALUE, Fragments
from agree.tasks.spans.storage import SPAN_COLUMNS
from agree.tasks.spans.texts import MICROSECONDS, Texts

_SUBMISSION = ["round", "document", "coder"]
_RARE = 0.1


@dataclass(frozen=True, eq=False)
class SpanJudgments:
    # A row for each submission, in order of `assignment` and coder, and one for each fragment.
    submissions: pl.DataFrame
    rows: pl.DataFrame
    texts: Texts
    labels: Sequence[str]
    fragments: Fragments


def gather(
    study: Study, question: Question, rounds: Sequence[str], own: QuestionSettings, notices: list[Notice]
) -> SpanJudgments:
    rows = document_judgments(study, question, rounds, notices).select(
        *_SUBMISSION, "question", "label", "skipped", "time", "text", "tool_id", "file", "line", *SPAN_COLUMNS
    )
    rows = latest_files(rows.filter(~pl.col("skipped")), notices)
    submissions = rows.filter(pl.col("span").is_null())
    documents = sorted(distinct(submissions["document"]), key=natural_key)
    place = codes(submissions["document"], documents) * len(rounds) + codes(submissions["round"], rounds)
    submissions = submissions.with_columns(assignment=np.unique(place, return_inverse=True)[1]).sort(
        "assignment", pl.col("coder").cast(pl.String)
    )
    submissions = submissions.unique(_SUBMISSION, keep="first", maintain_order=True).with_row_index("submission")
    noun = _noun(submissions)
    rows = (
        rows.drop_nulls("span")
        .join(submissions.select(*_SUBMISSION, "submission", "assignment"), on=_SUBMISSION)
        .sort("submission", "span", "start", "end")
    )
    rows = rows.with_columns(
        (pl.col("start", "end") * (MICROSECONDS if noun == "second" else 1)).round().cast(pl.Int64)
    )
    texts, rows = _common_texts(submissions, rows)
    rows = rows.filter(~pl.col("label").is_in(own.missing).fill_null(False)).with_columns(
        pl.col("label").fill_null(NO_VALUE)
    )
    declared = declared_labels(study, question, rounds)
    labels = [*declared, *sorted(set(distinct(rows["label"])) - set(declared), key=natural_key)]
    submission, span, start, end = (
        rows[name].to_numpy().astype(np.intp) for name in ("submission", "span", "start", "end")
    )
    number = np.cumsum((np.diff(submission, prepend=-1) != 0) | (np.diff(span, prepend=-1) != 0))
    notices += [*_misspelt(rows), *_unlisted(submissions, rows)]
    return SpanJudgments(
        submissions,
        rows,
        _texts(noun, texts, submissions, rows, own),
        labels,
        Fragments(number, submission, start, end, codes(rows["label"], labels)),
    )


def _noun(submissions: pl.DataFrame) -> str:
    """Plain positions take on what the other files count."""
    kinds = [own for own in distinct(submissions["measured_in"]) if own != "positions"]
    if len(kinds) > 1:
        places = " but ".join(f"in {own} in {first_place(submissions.filter(measured_in=own))}" for own in kinds[:2])
        raise AgreeError(f"Spans are counted {places}, so they can't be compared. Export all coders in one format.")
    worded = submissions.select(pl.col("text").is_not_null().any().over("assignment").all()).item()
    return kinds[0].removesuffix("s") if kinds and (worded or kinds == ["seconds"]) else "position"


def _plain(text: str) -> str:
    """Some formats keep only where white space stood."""
    return re.sub(r"\s", " ", text).rstrip(" ")


def _common_texts(submissions: pl.DataFrame, rows: pl.DataFrame) -> tuple[dict[int, str], pl.DataFrame]:
    """Each assignment's text. Where only some of its files have CR LF, offsets are moved to the text without CR."""
    wordings = submissions.drop_nulls("text").unique(["assignment", "text"], keep="first", maintain_order=True)
    texts: dict[int, str] = dict(wordings.select("assignment", "text").rows())
    start, end = (rows[name].to_numpy().copy() for name in ("start", "end"))
    for (assignment,), rivals in (
        wordings.filter(pl.len().over("assignment") > 1).partition_by("assignment", as_dict=True).items()
    ):
        versions = rivals["text"].to_list()
        if len(set(map(_plain, versions))) > 1:
            versions = [own.replace("\r\n", "\n") for own in versions]
            _check_same(rivals, list(map(_plain, versions)))
            for submission, text in (
                submissions.filter(assignment=assignment).drop_nulls("text").select("submission", "text").rows()
            ):
                returns = [found.start() for found in re.finditer("\r\n", text)]
                own = slice(*np.searchsorted(rows["submission"].to_numpy(), [submission, submission + 1]))
                start[own], end[own] = (edge[own] - np.searchsorted(returns, edge[own]) for edge in (start, end))
        texts[assignment] = max(versions, key=lambda own: (len(own), own))
    return texts, rows.with_columns(start=start, end=end)


def _check_same(rivals: pl.DataFrame, texts: Sequence[str]) -> None:
    if other := next((index for index, text in enumerate(texts) if text != texts[0]), None):
        at = next(index for index, (a, b) in enumerate(zip_longest(texts[0], texts[other])) if a != b)
        sides = (f"{first_place(rivals[i])} has {quote(texts[i][max(at - 15, 0) : at + 25])}" for i in (0, other))
        document = f" of {quote(rivals['document'][0])}" if rivals["document"][0] else ""
        if tidy(texts[0]) == tidy(texts[other]):
            document += ", which look alike but store accents or spaces in different ways,"
        raise AgreeError(
            f"The texts{document} differ at character {at:,}: {' but '.join(sides)}. Spans can be compared only on one "
            "text. If these are different documents, say so with --pattern '{coder}/{document}.*' or --item-col."
        )


def _texts(
    noun: str, texts: dict[int, str], submissions: pl.DataFrame, rows: pl.DataFrame, own: QuestionSettings
) -> Texts:
    """Without a text, a document ends where its file says, or with its last span."""
    first = submissions.unique("assignment", keep="first", maintain_order=True)
    wordings, scale = (
        [texts.get(assignment) for assignment in range(first.height)],
        MICROSECONDS if noun == "second" else 1,
    )
    lengths = np.zeros(first.height, np.intp)
    if noun in ("character", "token"):
        lengths += [
            len(text or "") if noun == "character" else bool(text) + (text or "").count(" ") for text in wordings
        ]
        if (outside := rows.filter(pl.col("end") > pl.Series(lengths).gather(rows["assignment"]))).height:
            raise AgreeError(
                f"{first_place(outside)}: this span ends past the text, which has "
                f"{lengths[outside['assignment'][0]]:,} {noun}s."
            )
    else:
        np.maximum.at(
            lengths,
            submissions["assignment"].to_numpy(),
            (submissions["end"].fill_null(0) * scale).round().cast(int).to_numpy(),
        )
        np.maximum.at(lengths, rows["assignment"].to_numpy(), rows["end"].to_numpy())
    step = round((own.step or DEFAULT_STEP) * scale) if noun == "second" else 1
    return Texts(
        noun, first["document"].to_list(), [None] * first.height if noun == "second" else wordings, lengths, step
    )


def _misspelt(rows: pl.DataFrame) -> list[Notice]:
    """A rare label of one coder that is nearly a common one."""
    uses = (
        rows.group_by("label").agg(pl.len(), pl.col("coder").n_unique()).cast({"label": pl.String}).sort("label").rows()
    )
    shared = {label: count for label, count, coders in uses if coders > 1}
    notices = []
    for label, count, _ in (own for own in uses if own[0] not in shared):
        if close := difflib.get_close_matches(label, [own for own in shared if count <= _RARE * shared[own]], 1, 0.8):
            reason = f"Spans labelled {quote(label)}, which only one coder uses and may be a slip for {quote(close[0])}"
            notices += at_rows(reason, rows.filter(label=label))
    return notices


def _unlisted(submissions: pl.DataFrame, rows: pl.DataFrame) -> list[Notice]:
    """A table of spans has no row for a coder who read a document and marked nothing."""
    if (
        submissions["tool_id"].count()
        or "tokens" in distinct(submissions["measured_in"])
        or rows["submission"].n_unique() < submissions.height
    ):
        return []
    lacking = submissions.filter(pl.len().over("assignment") < pl.col("coder").n_unique().over("round"))
    reason = (
        "Documents that some coders lack, and weren't assigned (if they marked nothing, add a row with no "
        "start and end)"
    )
    return (
        [Notice(reason, place=f"such as {quote(lacking['document'][0])}", count=lacking["assignment"].n_unique())]
        if lacking.height
        else []
    )
