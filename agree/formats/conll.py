"""Dependency trees: CoNLL-X, CoNLL-U and Malt-TAB. The first two are read alike."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from agree.columns import tidy
from agree.errors import AgreeError
from agree.formats.decoding import decode
from agree.formats.layout import UNNAMED_QUESTIONS
from agree.formats.table import Table
from agree.problems import Problem, at_lines, locate
from agree.settings import TREE_FIELDS, Settings
from agree.study import CONTINUED, EMPTY, JUDGMENTS
from agree.text import quote

ENDINGS = {".conllu": "conllu", ".conllx": "conllx", ".conll": "conllx"}
FORMATS = ("conllu", "conllx", "malt-tab")

_MALT = ("form", "postag", "head", "deprel")
_FEWEST_COLUMNS = TREE_FIELDS.index("deprel") + 1
_HEAD_BYTES = 65_536
_SENT_ID, _NEWDOC = r"^#\s*sent_id\s*=?\s*(\S.*)$", r"^#\s*newdoc\b\s*(?:id)?\s*=?\s*(.*)$"


def _first_lines(text: str, malt: bool = False) -> list[str]:
    """In Malt-TAB a line may start with the word #."""
    lines = (line.strip() for line in re.split("[\r\n]", text[:_HEAD_BYTES]))
    return [line for line in lines if line and (not line.startswith("#") or (malt and re.match("#\\S*\t", line)))]


def _cells(line: str) -> list[str]:
    return line.split("\t") if "\t" in line else line.split()


def format_of(data: bytes) -> str | None:
    """By the first token's line. A table has names there, where these have numbers."""
    head = data[:_HEAD_BYTES].replace(b"\0", b"").decode("ascii", "replace").lstrip("\ufffd")
    cells = _cells(next(iter(_first_lines(head)), ""))
    if (
        len(cells) >= _FEWEST_COLUMNS
        and re.fullmatch(r"1|1-[0-9]+|0\.1", cells[0])
        and re.fullmatch("[0-9]+|_", cells[6])
    ):
        return "conllu"
    return "malt-tab" if len(cells) == len(_MALT) and cells[2].isdecimal() and not cells[3][:1].isdecimal() else None


def read_conll(
    data: bytes, name: str, stem: str, fields: Mapping[str, str], file_format: str, settings: Settings
) -> Table:
    tokens, problems = read_tokens(data, name, file_format, settings)
    question = UNNAMED_QUESTIONS["dependencies"]
    constants = {"round": None, "team": None, "date": None, "coder": stem, "question": question, "item": "", **fields}
    if "document" in fields:
        tokens = tokens.with_columns(sentence=pl.struct("document", "sentence").rle_id().cast(pl.Int64) + 1)
    rows = tokens.with_columns(
        *(pl.lit(text, pl.Categorical).alias(role) for role, text in constants.items()),
        skipped=False,
        tool_id=pl.lit(None, JUDGMENTS["tool_id"]),
    )
    return Table(
        name, rows, problems, frozenset([question]), named_after_file="coder" not in fields, task="dependencies"
    )


def read_tokens(data: bytes, name: str, file_format: str, settings: Settings) -> tuple[pl.DataFrame, list[Problem]]:
    """A row for each word, with its `document`, `file` and `line` and the columns of `TREE_COLUMNS`."""
    text, problems = decode(data, name, settings.encoding)
    text = re.sub("\r\n?", "\n", text) if "\r" in text else text
    names = settings.columns or (_MALT if file_format == "malt-tab" else TREE_FIELDS)
    first = next(iter(_first_lines(text, malt="id" not in names)), None)
    if first is None:
        raise AgreeError(f"{name} holds no token. Remove it, or export it again.")
    if names is TREE_FIELDS:
        names = TREE_FIELDS[: max(len(_cells(first)), _FEWEST_COLUMNS)]
    blanks = settings.delimiter == " " or (settings.delimiter != "\t" and "\t" not in first)
    lines = _Lines(_split(text, len(names), blanks), names, name)
    return lines.words(problems), problems


def _split(text: str, width: int, blanks: bool) -> pl.DataFrame:
    """A row for each line, with one column more than is needed, which shows what spills over."""
    if blanks:
        lines = pl.Series([text]).str.split("\n").explode(empty_as_null=False).str.strip_chars(" \t")
        text = lines.str.replace_all("[ \t]+", "\t").str.join("\n").item()
    header = "\t".join(map(str, range(width + 1)))
    cells = pl.read_csv(
        f"{header}\n{text}".encode(), separator="\t", quote_char=None, infer_schema=False, truncate_ragged_lines=True
    )
    return cells.with_row_index("line", 1)


class _Lines:
    def __init__(self, cells: pl.DataFrame, names: Sequence[str], file: str) -> None:
        self._file, self._names, self._width = file, names, len(names)
        lead = pl.col("0").str.strip_chars(" \ufeff\x1a").fill_null("")
        is_blank = (lead == "") & pl.all_horizontal(
            pl.col(str(index)).str.strip_chars().fill_null("") == "" for index in (1, 2)
        )
        lacks_cells = pl.col(str(self._width - 1)).is_null() | ~pl.col(str(names.index("head"))).str.contains(
            "^[0-9_]+$"
        )
        is_comment = lead.str.starts_with("#") & (lacks_cells.fill_null(True) if names[0] != "id" else True)
        cells = cells.with_columns(lead.alias("0"), blank=is_blank, comment=is_comment)
        is_token = ~pl.col("blank") & ~pl.col("comment")
        # A sentence starts at the first token after a blank line, and owns the comments before it.
        cells = cells.with_columns(block=pl.col("blank").cum_sum())
        self._comments = cells.filter("comment")
        self._tokens = cells.filter(is_token).with_columns(sentence=pl.col("block").rle_id().cast(pl.Int64))

    def _refuse(self, rows: pl.DataFrame, wrong: pl.Expr, fault: str) -> None:
        """`fault` may name columns in braces."""
        if (found := rows.select(wrong.fill_null(True).arg_true().head(1)).to_series()).len():
            row = {
                key: quote(value) if isinstance(value, str) else value
                for key, value in rows.row(found[0], named=True).items()
            }
            raise AgreeError(f"{locate(self._file, rows['line'][found[0]])}: {fault.format(**row)}")

    def _named(self) -> pl.DataFrame:
        """Checked for their number, and under their names."""
        rows, width = self._tokens, self._width
        layout = (
            f"The columns should be {', '.join(name.upper() for name in self._names)}; --columns and --delimiter "
            "name others."
        )
        self._refuse(
            rows, pl.col(str(width)).str.strip_chars().fill_null("") != "", f"there are over {width} columns. {layout}"
        )
        self._refuse(
            rows, pl.col(str(width - 1)).is_null(), f"there are under {width} columns, or the last is empty. {layout}"
        )
        present = [pl.col(str(index)).alias(name) for index, name in enumerate(self._names) if name in TREE_FIELDS]
        absent = [pl.lit(EMPTY).alias(name) for name in TREE_FIELDS[1:] if name not in self._names]
        return rows.select("line", "block", "sentence", *present, *absent)

    def words(self, problems: list[Problem]) -> pl.DataFrame:
        rows = self._named()
        rows = (
            self._without_ranges(rows, problems) if "id" in rows else rows.with_columns(surface=pl.lit(None, pl.String))
        )
        index = pl.int_range(pl.len())
        is_first, is_last = (pl.col("sentence").ne_missing(pl.col("sentence").shift(step)) for step in (1, -1))
        rows = rows.with_columns(position=index - pl.when(is_first).then(index).forward_fill() + 1)
        if "id" in rows:
            fault = (
                "the ID is {id} where {position} is due. Number the words from 1, with a blank line between sentences."
            )
            self._refuse(rows, pl.col("number") != pl.col("position"), fault)
        rows = rows.with_columns(
            length=pl.when(is_last).then("position").backward_fill(),
            written=pl.col("head").fill_null("").str.strip_chars(),
        ).with_columns(head=pl.col("written").cast(pl.Int64, strict=False))
        rows = self._without_unannotated(rows, problems) if rows["head"].has_nulls() else rows
        fault = "the HEAD is {written}, in a sentence of {length} words. It must be a word's ID, or 0 for the root."
        self._refuse(rows, ~pl.col("head").is_between(0, pl.col("length")), fault)
        rows = rows.with_columns(
            tidy(rows["form"]).fill_null(EMPTY).alias("text"), tidy(rows["surface"]), label=tidy(rows["deprel"])
        )
        self._refuse(rows, pl.col("label").is_null(), "the DEPREL is empty. Fill it in.")
        facts = self._sentence_facts(rows)
        return rows.select(
            "line",
            "position",
            "head",
            "text",
            "surface",
            pl.col("label").cast(pl.Categorical),
            pl.col("lemma", "cpostag", "postag", "feats", "deps", "misc").fill_null(EMPTY),
            file=pl.lit(self._file, pl.Categorical),
        ).hstack(facts[rows["sentence"].rle_id()])

    def _without_ranges(self, rows: pl.DataFrame, problems: list[Problem]) -> pl.DataFrame:
        """Empty nodes go. A multiword token leaves its form on its first word, and `CONTINUED` on the others."""
        rows = rows.with_columns(number=pl.col("id").cast(pl.Int64, strict=False))
        if not rows["number"].has_nulls():
            return rows.with_columns(surface=pl.lit(None, pl.String))
        odd = rows.with_row_index().filter(pl.col("number").is_null())
        self._refuse(
            odd, ~pl.col("id").str.contains(r"^[0-9]{1,9}[-.][0-9]{1,9}$"), "{id} is no ID, as 3, 3-4 and 3.1 are."
        )
        is_node = pl.col("id").str.contains(".", literal=True)
        problems += at_lines(
            "Empty nodes, which are neither scored nor stored", self._file, odd.filter(is_node)["line"]
        )
        first, last = (pl.col("id").str.split("-").list.get(end).cast(pl.Int64) for end in (0, 1))
        words = rows.drop_nulls("number")
        ranges = odd.filter(~is_node).with_columns(first=first, last=last)
        start = words["line"].search_sorted(ranges["line"]).cast(pl.Int64)
        ranges = ranges.with_columns(start=start, stop=start + pl.col("last") - pl.col("first"))

        def at(column: str, place: str) -> pl.Expr:
            return pl.lit(words[column]).gather(pl.col(place), null_on_oob=True)

        fits = (
            (pl.col("last") > pl.col("first"))
            & (at("number", "start") == pl.col("first"))
            & (at("sentence", "stop") == pl.col("sentence"))
        )
        overlaps = pl.col("start") <= pl.col("stop").shift().fill_null(-1)
        self._refuse(ranges, ~fits | overlaps, "the multiword token {id} is not followed by its own words.")
        covered = ranges.select("form", "start", row=pl.int_ranges("start", pl.col("stop") + 1)).explode(
            "row", empty_as_null=False
        )
        forms = covered.select(
            pl.when(pl.col("row") == pl.col("start")).then(pl.col("form").fill_null(EMPTY)).otherwise(pl.lit(CONTINUED))
        )
        surface = pl.repeat(None, words.height, dtype=pl.String, eager=True).scatter(covered["row"], forms.to_series())
        return words.with_columns(surface=surface)

    def _without_unannotated(self, rows: pl.DataFrame, problems: list[Problem]) -> pl.DataFrame:
        untouched = (pl.col("written") == EMPTY).all().over("sentence")
        reason = "Sentences with no HEAD at all, which count as not annotated"
        problems += at_lines(reason, self._file, rows.filter(untouched, position=1)["line"])
        return rows.filter(~untouched)

    def _sentence_facts(self, rows: pl.DataFrame) -> pl.DataFrame:
        """For each sentence: its document, its number there, and the id that a comment gives it."""
        starts = rows.filter(position=1).select("line", "sentence")
        every = self._tokens.filter(pl.col("sentence").ne_missing(pl.col("sentence").shift())).select(
            "line", "sentence"
        )
        said = pl.concat_str(
            pl.col(map(str, range(min(self._width, 6)))), separator=" ", ignore_nulls=True
        ).str.strip_chars()
        comments = self._comments.filter(pl.col("0").str.contains(r"^#\s*(sent_id|newdoc|$)")).select("line", said=said)
        ids = comments.select("line", sent_id=pl.col("said").str.extract(_SENT_ID)).drop_nulls()
        ids = ids.join_asof(every, on="line", strategy="forward").unique("sentence", keep="last").drop("line")
        documents = comments.select("line", document=pl.col("said").str.extract(_NEWDOC)).drop_nulls()
        numbered = pl.format("document {}", pl.int_range(1, pl.len() + 1))
        documents = documents.with_columns(document=pl.lit(tidy(documents["document"])).fill_null(numbered))
        facts = every.join_asof(documents, on="line").with_columns(pl.col("document").fill_null(""))
        facts = facts.with_columns(number=pl.int_range(1, pl.len() + 1).over("document"))
        facts = facts.join(ids, on="sentence", how="left", maintain_order="left").join(
            starts, on="sentence", how="semi", maintain_order="left"
        )
        return facts.select("sent_id", document=pl.col("document").cast(pl.Categorical), sentence="number")
