"""Dependency trees: CoNLL-X, CoNLL-U and Malt-TAB. The first two are read alike."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from agree.core.columns import recode, tidy
from agree.core.errors import AgreeError
from agree.core.notices import Notice, NoticeKind, at_lines, locate
from agree.core.options import TREE_FIELDS
from agree.core.settings import Settings
from agree.core.study import JUDGMENTS
from agree.core.text import quote
from agree.formats.contents import FileJudgments
from agree.formats.files.decoding import as_utf8, decode
from agree.tasks.dependencies.storage import CONTINUED, EMPTY, TREE_COLUMNS

# Also the name of the only question.
TASK = "dependencies"
FORMATS = ("conllu", "conllx", "malt-tab")

_MALT = ("form", "postag", "head", "deprel")
_FEWEST_COLUMNS = TREE_FIELDS.index("deprel") + 1
_FEW_VALUES = ("cpostag", "postag", "feats", "deprel", "spill")
UNANNOTATED = "Sentences with no HEAD at all, which count as not annotated"
NUMBERED_DOCUMENT = "document {}"
_HEAD_BYTES = 65_536
_TELLING_LINES = 9
_SENT_ID, _NEWDOC = r"^#\s*sent_id\b\s*=?\s*(\S.*)$", r"^#\s*newdoc\b\s*(?:id)?\s*=?\s*(.*)$"


def _first_lines(text: str, malt: bool = False) -> Iterator[str]:
    """In Malt-TAB a line may start with the word #."""
    lines = (line[0].strip() for line in re.finditer("[^\r\n]+", text))
    return (line for line in lines if line and (not line.startswith("#") or (malt and re.match("#\\S*\t", line))))


def _cells(line: str) -> list[str]:
    return line.split("\t") if "\t" in line else line.split()


def format_of(data: bytes) -> str | None:
    """By the first lines. A table has names there, where these have numbers."""
    head = data[:_HEAD_BYTES].replace(b"\0", b"").decode("ascii", "replace").lstrip("\ufffd")
    lines = [_cells(line) for line in islice(_first_lines(head), _TELLING_LINES)]
    cells = next(iter(lines), [])
    if (
        len(cells) >= _FEWEST_COLUMNS
        and re.fullmatch(r"1|1-[0-9]+|0\.1", cells[0])
        and re.fullmatch("[0-9]+|_", cells[6])
    ):
        return "conllu"
    # A title such as "Annotation round 2 results" fits too, so most lines must.
    fits = [len(own) == len(_MALT) and own[2].isdecimal() and not own[3][:1].isdecimal() for own in lines]
    return "malt-tab" if 2 * sum(fits) > len(fits) and fits[0] else None


def read_conll(
    data: bytes, name: str, stem: str, fields: Mapping[str, str], file_format: str, settings: Settings
) -> FileJudgments:
    tokens, notices = read_words(data, name, file_format, settings)
    constants = {"round": None, "team": None, "date": None, "coder": stem, "question": TASK, "item": "", **fields}
    if "document" in fields:
        tokens = tokens.with_columns(sentence=pl.struct("document", "sentence").rle_id().cast(pl.Int32) + 1)
    rows = tokens.with_columns(
        *(pl.lit(text, pl.Categorical).alias(role) for role, text in constants.items()),
        skipped=False,
        tool_id=pl.lit(None, JUDGMENTS["tool_id"]),
    )
    return FileJudgments(
        name,
        rows,
        notices,
        frozenset([TASK]),
        named_after_file="coder" not in fields,
        task=TASK,
        stem=None if "document" in fields else stem,
    )


def read_words(
    data: bytes, name: str, file_format: str | None, settings: Settings, without: Collection[str] = ()
) -> tuple[pl.DataFrame, list[Notice]]:
    """A row for each word, with its `document`, `file` and `line` and `TREE_COLUMNS`, `without` some."""
    data, notices = as_utf8(data, name, settings.encoding)
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
    names = settings.columns or (_MALT if file_format == "malt-tab" else TREE_FIELDS)
    first = next(_first_lines(data[:_HEAD_BYTES].decode("utf-8-sig", "replace"), malt="id" not in names), None)
    if first is None:
        raise AgreeError(f"{name} holds no token. Remove it, or export it again.")
    if names is TREE_FIELDS:
        names = TREE_FIELDS[: max(len(_cells(first)), _FEWEST_COLUMNS)]
    blanks = settings.delimiter == " " or (settings.delimiter != "\t" and "\t" not in first)
    try:
        cells = _split(data, names, blanks)
    except pl.exceptions.ComputeError:
        # This names the line that isn't UTF-8.
        decode(data, name, "utf-8")
        raise
    return _Lines(cells, names, name, notices, without, not blanks).words(), notices


def _split(data: bytes, names: Sequence[str], blanks: bool) -> pl.DataFrame:
    """A row for each line, with one column more than is needed, which shows what spills over."""
    if blanks:
        data = b"\n".join(b"\t".join(line.split()) for line in data.split(b"\n"))
    schema = dict.fromkeys(map(str, range(len(names) + 1)), pl.String)
    ragged: dict[str, Any] = {"truncate_ragged_lines": True, "missing_columns": "insert", "extra_columns": "ignore"}
    cells = pl.scan_csv(data, separator="\t", quote_char=None, has_header=False, schema=schema, **ragged)
    # Columns of few values take a quarter of the memory as categories, and are never held otherwise.
    few = [str(index) for index, name in enumerate([*names, "spill"]) if index and name in _FEW_VALUES]
    return cells.with_columns(pl.col(few).cast(pl.Categorical)).with_row_index("line", 1).collect(engine="streaming")


def _number(column: pl.Series) -> pl.Series:
    numbers = column.cast(pl.Int32, strict=False)
    padded = column.filter(numbers.is_null()).str.contains(r"^\s*[0-9]+\s*$").any()
    return column.str.strip_chars().cast(pl.Int32, strict=False) if padded else numbers


def _tidied(column: pl.Series) -> pl.Series:
    """Words repeat, so only the distinct ones are looked at."""
    written = column.drop_nulls().unique()
    return column if (plain := tidy(written)).equals(written) else column.replace(written, plain)


class _Lines:
    """Nearly all lines are words, so only the others are looked at closely."""

    def __init__(
        self,
        cells: pl.DataFrame,
        names: Sequence[str],
        file: str,
        notices: list[Notice],
        without: Collection[str],
        tabs: bool,
    ) -> None:
        self._file, self._names, self._notices = file, names, notices
        self._open_ended = names[-1] == EMPTY
        self._further = [
            name for name in ("lemma", "cpostag", "postag", "feats", "deps", "misc") if name not in without
        ]
        columns = {name: str(index) for index, name in enumerate(names) if name in TREE_FIELDS}
        head = _number(cells[columns["head"]])
        number = _number(cells[columns["id"]]) if "id" in columns else None
        odd = cells.filter(head.is_null() | (False if number is None else number.is_null()))
        odd = odd.with_columns(pl.col(pl.Categorical).cast(pl.String))
        lead = pl.col("0").str.strip_chars(" \ufeff\x1a").fill_null("")
        is_blank = (
            (lead == "") & (pl.col("1").str.strip_chars().fill_null("") == "") & pl.col(columns["head"]).is_null()
        )
        # Without ids, # may be a word.
        is_full = pl.col(columns["head"]).eq_missing(EMPTY) | (
            (lead == "#") & pl.col(str(len(names) - 1)).is_not_null() & tabs
        )
        is_comment = lead.str.starts_with("#") & (~is_full | (names[0] == "id"))
        self._comments = odd.with_columns(lead.alias("0")).filter(is_comment)
        self._blank_lines = odd.filter(is_blank)["line"]
        others = odd.filter(~is_blank & ~is_comment)
        is_word = np.ones(cells.height + 1, bool)
        is_word[np.concatenate([self._comments["line"], self._blank_lines])] = False
        self._check_width(cells, pl.Series(is_word[1:]))
        self._ranges = others.clear()
        if "id" in columns:
            others = others.select(
                "line", id=pl.col(columns["id"]).str.strip_chars().fill_null(""), form=columns["form"]
            )
            others = others.filter(~pl.col("id").str.contains("^[0-9]{1,9}$"))
            self._ranges = self._without_empty_nodes(others)
            is_word[others["line"].to_numpy()] = False
        named = {name: cells[column] for name, column in columns.items() if name not in ("id", *without)}
        parsed = {"line": cells["line"], "head": head} | ({} if number is None else {"number": number})
        self._words = pl.DataFrame(
            [column.alias(name).filter(is_word[1:]).rechunk() for name, column in (named | parsed).items()]
        )
        self._written_heads = named["head"]

    def _refuse(self, rows: pl.DataFrame, wrong: pl.Expr | pl.Series, fault: str) -> None:
        """`fault` may name columns in braces."""
        if (found := rows.select(wrong.fill_null(True).arg_true().head(1)).to_series()).len():
            row = {
                key: quote(value or "") if isinstance(value, str | None) else value
                for key, value in rows.row(found[0], named=True).items()
            }
            raise AgreeError(f"{locate(self._file, rows['line'][found[0]])}: {fault.format(**row)}")

    def _check_width(self, cells: pl.DataFrame, is_token: pl.Series) -> None:
        width = len(self._names)
        layout = (
            f"The columns should be {', '.join(name.upper() for name in self._names)}; --columns and --delimiter "
            "name others."
        )
        if cells[str(width)].null_count() < cells.height and not self._open_ended:
            spills = recode(cells[str(width)], tidy).is_not_null()
            self._refuse(
                cells,
                is_token & spills,
                f"there are over {width} columns. {layout} A last _ there passes over the rest.",
            )
        self._refuse(
            cells,
            is_token & cells[str(width - 1)].is_null(),
            f"there are under {width} columns, or the last is empty. {layout}",
        )

    def _without_empty_nodes(self, rows: pl.DataFrame) -> pl.DataFrame:
        self._refuse(
            rows,
            ~pl.col("id").str.contains(r"^[0-9]{1,9}[-.][0-9]{1,9}$"),
            "{id} is no ID, as 3, 3-4 and 3.1 are. A header or a note must start with #.",
        )
        is_node = pl.col("id").str.contains(".", literal=True)
        self._notices += at_lines(
            "Empty nodes, which are neither scored nor stored", self._file, rows.filter(is_node)["line"]
        )
        return rows.filter(~is_node)

    def words(self) -> pl.DataFrame:
        rows = self._words
        lines = rows["line"].to_numpy()
        starts = np.unique(np.append(0, np.searchsorted(lines, self._blank_lines.to_numpy())))
        starts = starts[starts < len(lines)]
        lengths = np.diff(starts, append=len(lines))
        tree = np.repeat(np.arange(len(starts), dtype=np.int32), lengths)
        position = np.arange(1, len(lines) + 1) - np.repeat(starts, lengths)
        rows = rows.with_columns(position=position, length=np.repeat(lengths.astype(np.int32), lengths), tree=tree)
        if "number" in rows:
            fault = (
                "the ID is {number} where {position} is due. Number the words from 1, with a blank line "
                "between sentences."
            )
            self._refuse(rows, pl.col("number") != pl.col("position"), fault)
        rows = rows.with_columns(surface=self._surfaces(rows))
        if rows["head"].has_nulls() or not rows.select(pl.col("head").is_between(0, pl.col("length")).all()).item():
            rows = self._without_unannotated(rows.with_columns(written=self._written_heads.gather(lines - 1)))
            fault = (
                "the HEAD is {written}, in a sentence of {length} words. It must be a word's ID, or 0 for the root. "
                "A sentence that is not annotated yet has _ for every HEAD."
            )
            self._refuse(rows, ~pl.col("head").is_between(0, pl.col("length")), fault)
        rows = rows.with_columns(text=_tidied(rows["form"]).fill_null(EMPTY), label=recode(rows["deprel"], tidy))
        self._refuse(rows, pl.col("label").is_null(), "the DEPREL is empty. Fill it in.")
        if rows.height and (rows["label"] == EMPTY).all():
            self._notices.append(Notice("Files with no relations, where only UAS means anything", self._file))
        if "lemma" in rows:
            rows = rows.with_columns(_tidied(rows["lemma"]))
        rows = rows.with_columns(
            (pl.col(name).fill_null(EMPTY) if name in rows else pl.lit(EMPTY)).cast(TREE_COLUMNS[name]).alias(name)
            for name in self._further
        )
        facts = self._sentence_facts(pl.Series("line", lines[starts]))[rows["tree"]]
        rows = rows.select("line", "position", "head", "text", "surface", "label", *self._further).hstack(facts)
        return rows.with_columns(file=pl.lit(self._file, pl.Categorical))

    def _surfaces(self, words: pl.DataFrame) -> pl.Series:
        """A multiword token leaves its form on its first word, and `CONTINUED` on the others."""
        surface = pl.repeat(None, words.height, dtype=pl.Categorical, eager=True)
        if not self._ranges.height:
            return surface
        first, last = (pl.col("id").str.split("-").list.get(end).cast(pl.Int32) for end in (0, 1))
        ranges = self._ranges.with_columns(start=words["line"].search_sorted(self._ranges["line"]).cast(pl.Int32))
        ranges = ranges.with_columns(stop=pl.col("start") + last - first)
        position, length = (
            pl.lit(words[name]).gather(pl.col("start"), null_on_oob=True) for name in ("position", "length")
        )
        fits = (
            (first < last)
            & (position == first)
            & (last <= length)
            & (pl.col("start") > pl.col("stop").shift().fill_null(-1))
        )
        self._refuse(ranges, ~fits, "the multiword token {id} is not followed by its own words.")
        ranges = ranges.select(
            "start", form=tidy(ranges["form"]).fill_null(EMPTY), row=pl.int_ranges("start", pl.col("stop") + 1)
        )
        covered = ranges.explode("row", empty_as_null=False)
        forms = covered.select(pl.when(pl.col("row") == pl.col("start")).then("form").otherwise(pl.lit(CONTINUED)))
        return surface.scatter(covered["row"], forms.to_series().cast(pl.Categorical))

    def _without_unannotated(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.with_columns(untouched=pl.col("written").eq_missing(EMPTY).all().over("tree"))
        lines = rows.filter("untouched", position=1)["line"]
        self._notices += at_lines(UNANNOTATED, self._file, lines, kind=NoticeKind.UNANNOTATED_SENTENCE)
        return rows.filter(~pl.col("untouched"))

    def _sentence_facts(self, first_lines: pl.Series) -> pl.DataFrame:
        """For each sentence: its document, its number there, and the id that a comment gives it."""
        sentences = first_lines.to_frame().with_row_index("tree")
        said = pl.concat_str(
            pl.col(map(str, range(len(self._names)))), separator=" ", ignore_nulls=True
        ).str.strip_chars()
        comments = self._comments.filter(pl.col("0").str.contains(r"^#\s*(sent_id|newdoc|$)")).select("line", said=said)
        ids = comments.select("line", sent_id=pl.col("said").str.extract(_SENT_ID)).drop_nulls()
        ids = ids.join_asof(sentences, on="line", strategy="forward").unique("tree", keep="last").drop("line")
        documents = comments.select("line", document=pl.col("said").str.extract(_NEWDOC)).drop_nulls()
        numbered = pl.format(NUMBERED_DOCUMENT, pl.int_range(1, pl.len() + 1))
        documents = documents.with_columns(tidy(documents["document"])).with_columns(
            pl.col("document").fill_null(numbered)
        )
        facts = sentences.join_asof(documents, on="line").join(ids, on="tree", how="left", maintain_order="left")
        facts = facts.select("sent_id", pl.col("document").fill_null("")).cast(pl.Categorical)
        return facts.with_columns(sentence=pl.int_range(1, pl.len() + 1, dtype=pl.Int32).over("document"))
