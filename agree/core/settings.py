"""One validated model for flags, API arguments and `agree.toml`."""

import csv
import difflib
import re
import tomllib
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from agree.core import limits
from agree.core.errors import AgreeError
from agree.core.nesting import check_brackets, check_depth
from agree.core.text import name_key, quote, tidy

SETTINGS_FILE = "agree.toml"
Format = Literal[
    "table",
    "export",
    "textgrid",
    "eaf",
    "rttm",
    "audacity",
    "times",
    "masses",
    "lines",
    "conllu",
    "conllx",
    "malt-tab",
    "bio",
    "brat",
    "doccano",
    "prodigy",
    "label-studio",
    "inception",
    "webanno-tsv",
    "cas",
    "pygamma",
]
TREE_FIELDS = ("id", "form", "lemma", "cpostag", "postag", "feats", "head", "deprel", "deps", "misc")
_UNIVERSAL_NAMES = {"upos": "cpostag", "xpos": "postag", "phead": "deps", "pdeprel": "misc"}
_EXCLUDABLE = ("FORM", "LEMMA", "CPOSTAG", "POSTAG", "FEATS", "FEAT", "DEPREL")


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str | int | float) else value


def split_labels(written: str) -> list[str]:
    return next(csv.reader(written.splitlines() or [""], skipinitialspace=True))


def _split_labels(value: object) -> object:
    return split_labels(value) if isinstance(value, str) else value


def _check_labels(labels: tuple[str, ...]) -> tuple[str, ...]:
    if "" in labels:
        raise ValueError("a label is empty")
    if len(set(labels)) < len(labels):
        raise ValueError("a label is listed twice")
    if len(labels) > limits.LABELS:
        raise ValueError(f"the limit is {limits.LABELS:,} labels")
    return labels


def _unescape_tab(value: object) -> object:
    return "\t" if value in ("tab", "\\t") else " " if value in ("blank", "space") else value


def _tree_field(name: str) -> str:
    return _UNIVERSAL_NAMES.get(name.lower(), name.lower())


def _check_columns(names: tuple[str, ...]) -> tuple[str, ...]:
    fields = tuple(map(_tree_field, names))
    used = [name for name in fields if name not in ("_", "-")]
    if unknown := [name for name in used if name not in TREE_FIELDS]:
        raise ValueError(f"{unknown[0]} is none of {', '.join(TREE_FIELDS)}, or _ for a column to pass over")
    if fields and (len(set(used)) < len(used) or not {"form", "head", "deprel"} <= set(used)):
        raise ValueError("it needs form, head and deprel, and no name twice")
    return fields


def parse_exclusion(rule: str) -> tuple[str, str, str]:
    """A field in capitals, a sign and a value."""
    found = re.fullmatch(r"\s*(\w+)\s*([=<>])\s*(.+)", rule)
    field = _tree_field(found[1]).upper() if found else None
    if found and (found[3].isdecimal() if field == "HEAD" else field in _EXCLUDABLE and found[2] == "="):
        return field or "", found[2], found[3]
    raise ValueError(f"write FIELD=VALUE with one of {', '.join(_EXCLUDABLE)}; or HEAD=N, HEAD<N or HEAD>N")


def _check_exclusions(rules: tuple[str, ...]) -> tuple[str, ...]:
    return tuple("".join(parse_exclusion(rule)) for rule in rules)


def _check_bins(edges: tuple[int, ...]) -> tuple[int, ...]:
    if any(low >= high for low, high in pairwise((0, *edges))):
        raise ValueError("the upper edges must rise from 1")
    return edges


def _check_label_names(pairs: tuple[str, ...]) -> tuple[str, ...]:
    if not all(re.fullmatch(r"[0-9][0-9, -]*=.+", pair) for pair in pairs):
        raise ValueError("write ID=NAME, such as 3=PERSON or 3-14,20=PERSON")
    return pairs


def _check_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError as error:
        raise ValueError("no such encoding is known; try utf-8, utf-16 or latin-1") from error
    return name


def _truth_as_text(value: object) -> object:
    return str(value).lower() if isinstance(value, bool) else value


Name = Annotated[str, BeforeValidator(_truth_as_text), AfterValidator(tidy)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_as_list)]
Labels = Annotated[tuple[Name, ...], BeforeValidator(_split_labels), AfterValidator(_check_labels)]
Count = Annotated[int, Field(ge=0, le=limits.RESAMPLES)]
Character = Annotated[str, Field(min_length=1, max_length=1), BeforeValidator(_unescape_tab)]


class QuestionSettings(BaseModel):
    """What may differ by question."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    task: Literal["labels", "segments", "dependencies", "spans"] | None = None
    scale: Literal["nominal", "ordinal", "interval", "ratio", "set"] | None = None
    labels: Labels = ()
    missing: Names = ()
    separator: str | None = None
    target: Annotated[float, Field(gt=0, lt=1)] | None = None
    tier: Names = ()
    base_tier: Name | None = None
    layer: Names = ()
    trim: str | None = None
    near_miss: Annotated[int, Field(ge=1, le=limits.NEAR_MISS)] | None = None
    step: Annotated[float, Field(ge=0.001, le=limits.SECONDS)] | None = None
    tolerance: Annotated[float, Field(ge=0, le=limits.SECONDS)] | None = None
    window: Annotated[int, Field(ge=1, le=limits.POSITIONS)] | None = None
    exclude: Annotated[Names, AfterValidator(_check_exclusions)] = ()
    exclude_punctuation: bool = False
    ignore_subtypes: bool = False
    shorter_than: Annotated[int, Field(ge=2)] | None = None
    align: bool = False
    distance_bins: Annotated[
        tuple[Count, ...], BeforeValidator(_as_list), BeforeValidator(_split_labels), AfterValidator(_check_bins)
    ] = ()
    examples: Count | None = None
    top_frames: Annotated[Count, Field(ge=1)] | None = None
    head_marker: Annotated[str, Field(min_length=1, max_length=5)] | None = None
    frame_tag: Annotated[Literal["cpostag", "postag"], BeforeValidator(lambda name: _tree_field(str(name)))] | None = (
        None
    )
    frame_tokens: bool = False


class Options(QuestionSettings):
    """Every option, under the name that it has in the API and in `agree.toml`."""

    format: Format | None = None
    encoding: str | None = None
    delimiter: Character | None = None
    columns: Annotated[tuple[Name, ...], BeforeValidator(_split_labels), AfterValidator(_check_columns)] = ()
    pattern: str | None = None
    sheet: Name | None = None
    wide: Names = ()
    item_col: Names = ()
    label_col: Names = ()
    coder_col: Name | None = None
    question_col: Name | None = None
    round_col: Name | None = None
    document_col: Name | None = None
    team_col: Name | None = None
    date_col: Name | None = None
    text_col: Name | None = None
    annotation_id_col: Name | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    label_name: Annotated[Names, AfterValidator(_check_label_names)] = ()
    unfinished: bool = False
    skip_empty: bool = False
    ignore_case: bool = False
    reference: Name | None = None
    item_scope: Literal["campaign", "round"] | None = None
    round: Name | None = None

    measure: Names = ()
    question: Names = ()
    by: Literal["document", "team", "week", "month"] | None = None
    resamples: Annotated[int, Field(ge=0, le=limits.RESAMPLES)] | None = None
    permutations: Annotated[int, Field(ge=1, le=limits.RESAMPLES)] | None = None
    repeats: Annotated[int, Field(ge=1, le=limits.REPEATS)] | None = None
    seed: Annotated[int, Field(ge=0)] = 0
    alternative: Literal["two-sided", "greater", "less"] = "two-sided"
    min_overlap: Annotated[int, Field(ge=0)] | None = None

    ignore_documents: bool = False
    width: Annotated[float, Field(ge=0.001, le=1)] | None = None
    change: Annotated[float, Field(ge=0.001, le=1)] | None = None

    top_confusions: Annotated[Count, Field(ge=1)] | None = None
    list_errors: bool = False
    evalb: Annotated[str, BeforeValidator(str)] | None = None
    output: Annotated[str, BeforeValidator(str)] | None = None
    output_encoding: Annotated[str, AfterValidator(_check_encoding)] | None = None

    title: str | None = None
    logo: Annotated[str, BeforeValidator(str)] | None = None
    paper: Annotated[Literal["a4", "letter"], BeforeValidator(lambda name: str(name).lower())] | None = None
    anonymize: bool = False
    database_url: str | None = Field(default=None, repr=False)
    questions: dict[str, QuestionSettings] = {}


_NAMES = list(Options.model_fields)
QUESTION_OPTIONS = tuple(QuestionSettings.model_fields)
TABLE_OPTIONS = tuple(_NAMES[_NAMES.index("format") : _NAMES.index("round")])
# These find the questions in a file, and have no effect on stored ones.
FINDING_OPTIONS = ("task", "tier", "base_tier", "layer")
_LONG_LAYOUT = ("label_col", "coder_col")


class Settings(Options):
    """Options from the file and from flags. `flags` names those given in this call."""

    flags: frozenset[str] = frozenset()

    def for_question(self, name: str) -> QuestionSettings:
        """A flag wins over `[questions.NAME]`, which wins over the top of the file."""
        values = {option: getattr(self, option) for option in QUESTION_OPTIONS}
        for key, own in self.questions.items():
            if name_key(key) == name_key(name):
                values |= {option: getattr(own, option) for option in own.model_fields_set - self.flags}
        return QuestionSettings.model_construct(**values)

    def record(self) -> dict[str, Any]:
        """The settings that an output cites. The database URL may hold a password."""
        given = self.model_dump(mode="json", exclude_defaults=True, exclude={"flags", "database_url", "logo"})
        return {"seed": self.seed} | given

    def overridden(self, **values: object) -> "Settings":
        return self.model_copy(update=values)


def load(flags: Mapping[str, object], file: Path | None = None) -> Settings:
    """Lay the flags over the file. A flag that is `None` was not given."""
    given = _validated({name: value for name, value in flags.items() if value is not None}, None)
    stored = _validated(_read_file(file), file) if file else {}
    if file and stored.get("logo"):
        stored["logo"] = str(file.parent / stored["logo"])
    for name in set(displaced_by(given)) - set(given):
        stored.pop(name, None)
    settings = Settings(**(stored | given), flags=frozenset(given))
    if settings.wide and (settings.label_col or settings.coder_col):
        raise AgreeError("--wide finds coders and labels in the column names: drop --label-col and --coder-col.")
    return settings


def displaced_by(flags: Mapping[str, object] | frozenset[str]) -> tuple[str, ...]:
    """A table is wide or long, so naming one layout sets the other aside."""
    if "wide" in flags:
        return _LONG_LAYOUT
    return ("wide",) if any(name in flags for name in _LONG_LAYOUT) else ()


def _read_file(file: Path) -> dict[str, Any]:
    try:
        check_brackets(text := file.read_text(encoding="utf-8-sig"), str(file))
        content = tomllib.loads(text)
    except OSError as error:
        raise AgreeError(f"{file} can't be read ({error.strerror}).") from error
    except ValueError as error:
        raise AgreeError(f"{file} is not valid TOML in UTF-8: {error}.") from error
    # Dotted keys nest without brackets.
    tables, depth = [content], 1
    while tables := [own for table in tables for own in table.values() if isinstance(own, dict)]:
        check_depth(depth := depth + 1, str(file))
    if isinstance(questions := content.get("questions"), dict):
        content["questions"] = {
            name: _underscored(own) if isinstance(own, dict) else own for name, own in questions.items()
        }
    return _underscored(content)


def _underscored(table: dict[str, Any]) -> dict[str, Any]:
    return {key.replace("-", "_"): value for key, value in table.items()}


def _validated(values: dict[str, Any], file: Path | None) -> dict[str, Any]:
    try:
        return Options(**values).model_dump(exclude_unset=True)
    except ValidationError as error:
        fault = error.errors()[0]
    path = [part for part in fault["loc"] if isinstance(part, str)]
    if fault["type"] == "extra_forbidden":
        known = QUESTION_OPTIONS if len(path) > 1 else _NAMES
        close = difflib.get_close_matches(path[-1], known, 1)
        hint = f"Did you mean {quote(close[0])}?" if close else f"The settings are {', '.join(known)}."
        raise AgreeError(f"{f'{file}: ' if file else ''}{quote('.'.join(path))} is not a setting. {hint}")
    name = f"{file}: {'.'.join(path)}" if file else "--" + path[0].replace("_", "-")
    cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    # A URL can hold a password.
    given = "this" if "://" in str(fault["input"]) or path[0] == "database_url" else quote(str(fault["input"]))
    raise AgreeError(f"{name} can't be {given}: {cause}.")
