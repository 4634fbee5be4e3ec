"""Give a study's cells their meaning: missing values, sets, numbers, label sets and roles.

Files and campaigns both pass through here, so that an option does the same on either.
"""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import polars as pl

from agree.core import limits
from agree.core.columns import distinct, parts, rename
from agree.core.errors import AgreeError
from agree.core.notices import Notice, first_place
from agree.core.settings import QuestionSettings, Settings
from agree.core.study import EDGE, MARKED, NOTHING_MARKED, ORDERED_SCALES, UNMARKED, Question, Study, require
from agree.core.text import as_number, number_text, quote, quoted, tidy
from agree.formats.tables.typed import cell_text

_PYTHON_LIST = re.compile(r"\['[^']*'(, ?'[^']*')*\]")


def interpret(study: Study, settings: Settings, known: Study | None = None) -> Study:
    """`known` is a campaign whose spellings win under `--ignore-case`."""
    known = known or Study()
    if settings.ignore_case:
        study = _with_one_case_of_coders(study, known, settings)
    questions, pieces, notices = {}, [], list(study.notices)
    label_sets: dict[tuple[str | None, str], tuple[str, ...]] = {}
    for (name,), rows in sorted(parts(study.judgments, "question").items()):
        own = settings.for_question(str(name))
        question = questions[str(name)] = study.questions[str(name)]
        if question.task != "labels":
            rows, sets = (_segment_labels if question.task == "segments" else _plain_labels)(
                study, settings, question, rows, known
            )
            label_sets |= {(round_name, question.name): labels for round_name, labels in sets.items()}
            pieces.append(rows)
            continue
        question = questions[question.name] = replace(question, scale=own.scale or question.scale or "nominal")
        if question.scale != "set" and rows["label"].null_count() > rows["skipped"].sum():
            # Sets that are read on another scale: nothing marked is an answer of its own.
            rows = rows.with_columns(label=pl.when(~pl.col("skipped")).then(pl.col("label").fill_null("[]")))
        rows = _without_missing(rows, own.missing)
        if question.scale == "set":
            rows = _without_missing(_as_members(rows, own.separator), own.missing)
        elif "[]" not in own.labels:
            rows = rows.with_columns(rename(rows["label"], {"[]": NOTHING_MARKED}))
        rows, sets = _with_label_sets(study, settings, question, rows, known)
        label_sets |= {(round_name, question.name): labels for round_name, labels in sets.items()}
        if None in sets and (None, question.name) in study.label_sets:
            del sets[None]
            pieces.append(_serving(rows.filter(pl.col("round").is_null()), question, sets.values()))
            rows = rows.drop_nulls("round")
        for declared in sorted(set(sets.values())):
            rounds = pl.Series([key for key, labels in sets.items() if labels == declared], dtype=pl.Categorical)
            part = (
                rows
                if len(rounds) == len(sets)
                else rows.filter(pl.col("round").is_in(rounds.implode(), nulls_equal=True))
            )
            labels = distinct(part["label"])
            notices += _unsplit_sets(part, labels, question, own)
            pieces.append(_on_scale(part, labels, question, declared))
    study = replace(
        study,
        judgments=pl.concat(pieces) if pieces else study.judgments,
        questions=questions,
        label_sets=label_sets,
        notices=tuple(notices),
    )
    return _with_reference(study, settings, known)


def _with_label_sets(
    study: Study, settings: Settings, question: Question, rows: pl.DataFrame, known: Study
) -> tuple[pl.DataFrame, dict[str | None, tuple[str, ...]]]:
    """The rows, in one letter case if that was asked for, and the label set of each round."""
    sets = {
        round_name: _label_set(study, settings, question, round_name, rows)
        for round_name in (*distinct(rows["round"]), *[None] * rows["round"].has_nulls())
    }
    if settings.ignore_case:
        preferred = [*(label for labels in sets.values() for label in labels), *_labels_in(known, question.name)]
        rows = rows.with_columns(rename(rows["label"], _one_case(rows["label"], preferred)))
    return rows, sets


def _segment_labels(
    study: Study, settings: Settings, question: Question, rows: pl.DataFrame, known: Study
) -> tuple[pl.DataFrame, dict[str | None, tuple[str, ...]]]:
    """A missing label leaves its segment, and a missing mark is no boundary.

    Labels may be transcripts, so they have no limit."""
    missing = settings.for_question(question.name).missing
    no_boundary = {mark: UNMARKED for mark in missing if mark != EDGE}
    rows = rows.with_columns(rename(rows["label"], dict.fromkeys(missing)), rename(rows["boundary"], no_boundary))
    rows, sets = _with_label_sets(study, settings, question, rows, known)
    for (round_name,), part in parts(rows, "round").items():
        if sets[round_name]:
            _on_scale(part, distinct(part["label"]), question, sets[round_name])
            marks = set(distinct(part["boundary"])) - {EDGE, UNMARKED}
            separator = settings.for_question(question.name).separator or "+"
            outside = [x for x in marks if not set(x.replace(separator, "+").split("+")) <= set(sets[round_name])]
            if outside and marks != {MARKED}:
                _on_scale(part.with_columns(label="boundary"), outside, question, sets[round_name])
    return rows, sets


def _plain_labels(
    study: Study, settings: Settings, question: Question, rows: pl.DataFrame, known: Study
) -> tuple[pl.DataFrame, dict[str | None, tuple[str, ...]]]:
    """Relations and spans' labels."""
    rows, sets = _with_label_sets(study, settings, question, rows, known)
    for (round_name,), part in parts(rows, "round").items():
        _on_scale(part, distinct(part["label"]), question, sets[round_name])
    return rows, sets


def _labels_in(study: Study, question: str) -> list[str]:
    return distinct(study.judgments.filter(pl.col("question") == question)["label"])


def _with_reference(study: Study, settings: Settings, known: Study) -> Study:
    """A reference from the settings file may be absent from this week's files; one from a flag may not."""
    name = settings.reference
    if name and "reference" in settings.flags and name not in known.coders:
        require("coder", name, study.coders)
    if name is None or name not in study.coders:
        return study
    return replace(study, coders={**study.coders, name: replace(study.coders[name], role="reference")})


def _one_case(column: pl.Series, preferred: Iterable[str]) -> dict[str, str]:
    """Map each spelling to a preferred one, or else to the commonest."""
    counts = column.drop_nulls().cast(pl.String).value_counts().rows()
    spellings = [name for name, _ in sorted(counts, key=lambda row: (-row[1], row[0]))]
    preferred = list(preferred)
    best = {name.casefold(): name for name in reversed([*preferred, *spellings])}
    return {name: best[name.casefold()] for name in spellings if best[name.casefold()] != name}


def _with_one_case_of_coders(study: Study, known: Study, settings: Settings) -> Study:
    renames = _one_case(study.judgments["coder"], [*filter(None, [settings.reference]), *known.coders])
    coders = {renames[name]: replace(study.coders[name], name=renames[name]) for name in renames}
    coders |= {name: coder for name, coder in study.coders.items() if name not in renames}
    return replace(
        study, judgments=study.judgments.with_columns(rename(study.judgments["coder"], renames)), coders=coders
    )


def _without_missing(rows: pl.DataFrame, missing: Sequence[str]) -> pl.DataFrame:
    if not missing:
        return rows
    is_missing = pl.col("label").is_in(missing).fill_null(False)
    return rows.with_columns(skipped=pl.col("skipped") | is_missing, label=pl.when(~is_missing).then("label"))


def _json_list(cell: str) -> list[object] | None:
    """Also a list of strings as pandas writes it, in single quotation marks."""
    if _PYTHON_LIST.fullmatch(cell):
        return list(re.findall("'([^']*)'", cell))
    try:
        members = json.loads(cell) if cell.startswith("[") else None
    except (ValueError, RecursionError):
        return None
    return members if isinstance(members, list) else None


def _as_members(rows: pl.DataFrame, separator: str | None) -> pl.DataFrame:
    """A row for each member of a cell that is a JSON list or holds the separator. `[]` is nothing marked."""
    members: dict[str, list[str | None]] = {}
    for cell in distinct(rows["label"]):
        listed = [] if cell == NOTHING_MARKED else _json_list(cell)
        texts = [cell] if listed is None else [cell_text(member) or "" for member in listed]
        # Splitting a list's members too means that stored members never split any further.
        written = [part for text in texts for part in (text.split(separator) if separator else [text])]
        labels = dict.fromkeys(map(tidy, written))
        members[cell] = [label for label in labels if label] or [None]
    pairs = [(cell, label) for cell, labels in members.items() for label in labels]
    table = pl.DataFrame(pairs, {"label": pl.Categorical, "member": pl.Categorical}, orient="row")
    return rows.join(table, on="label", how="left", maintain_order="left").with_columns(label="member").drop("member")


def _unsplit_sets(rows: pl.DataFrame, labels: list[str], question: Question, own: QuestionSettings) -> list[Notice]:
    """Cells that look like several labels, and count as one."""
    if question.scale in ORDERED_SCALES or own.separator:
        return []
    if question.scale == "set":
        # A comma is common inside one label, so it is suspect only if its parts stand elsewhere too.
        split = {label: set(map(tidy, label.split(","))) for label in labels}
        seen = Counter(part for own_parts in split.values() for part in own_parts)
        found = [x for x in labels if re.search("[;|]", x) or ("," in x and all(seen[part] > 1 for part in split[x]))]
    else:
        found = [label for label in labels if _json_list(label) and re.search("['\"]", label)]
    if not found:
        return []
    remedy = "--separator" if question.scale == "set" else "--scale set"
    several = rows.filter(pl.col("label").is_in(found))
    reason = f"Cells of {quote(question.name)} that look like several labels, and count as one (add {remedy})"
    return [Notice(reason, place=f"first in {first_place(several)}", count=several.height)]


def _label_set(
    study: Study, settings: Settings, question: Question, round_name: str | None, rows: pl.DataFrame
) -> tuple[str, ...]:
    """A stored round keeps its label set against the settings file, though not against a flag."""
    kept, own = study.label_sets.get((round_name, question.name)), settings.for_question(question.name)
    given = tuple(label for label in own.labels if label not in own.missing)
    labels = given if kept is None or "labels" in settings.flags else kept
    if not labels and question.scale in ORDERED_SCALES:
        used = distinct(rows.filter(pl.col("round").eq_missing(round_name))["label"])
        if any(as_number(label) is None for label in used):
            # Words need an order: that of the settings, or else of the latest round that has one.
            earlier = [known for (_, name), known in study.label_sets.items() if name == question.name and known]
            labels = given or (earlier[-1] if earlier else ())
    if question.scale in ("interval", "ratio") and len({as_number(label) is None for label in labels}) > 1:
        raise AgreeError(
            f"The labels of {quote(question.name)} ({quoted(labels)}) mix numbers and words, which the "
            f"{question.scale} scale can't. Name the words with --missing, or use --scale ordinal."
        )
    return labels


def _serving(rows: pl.DataFrame, question: Question, sets: Iterable[Sequence[str]]) -> pl.DataFrame:
    """Stored answers without a round are only respelled. Each round that they serve checks them itself."""
    if question.scale not in ORDERED_SCALES:
        return rows
    numbers = [label for label in distinct(rows["label"]) if as_number(label) is not None]
    declared = [label for labels in sets for label in labels]
    return rows.with_columns(rename(rows["label"], _number_spellings(rows, numbers, question, declared)))


def _on_scale(rows: pl.DataFrame, labels: list[str], question: Question, declared: Sequence[str]) -> pl.DataFrame:
    """Give each number one spelling, and refuse labels that the scale has no place for."""
    if question.scale in ORDERED_SCALES:
        spellings = _number_spellings(rows, labels, question, declared)
        rows = rows.with_columns(rename(rows["label"], spellings))
        labels = sorted({spellings.get(label, label) for label in labels})
    if declared and (outside := sorted(set(labels) - set(declared))):
        place, label = _first_of(rows, outside)
        if label.casefold() in {known.casefold() for known in declared}:
            remedy = "It differs only in letter case: correct it, or add --ignore-case."
        else:
            remedy = "Correct it, add it to --labels, or name it with --missing if it means no answer."
        raise AgreeError(
            f"{place}: {quote(label)} is not among the labels of {quote(question.name)} ({quoted(declared)}). {remedy}"
        )
    limit = {"interval": math.inf, "ratio": limits.DISTANCES}.get(question.scale, limits.LABELS)
    if len(labels) > limit:
        raise AgreeError(
            f"{rows['file'][0]}: {quote(question.name)} has {len(labels):,} different labels; the limit on the "
            f"{question.scale} scale is {limit:,}. Check --label-col, or use --scale interval for measurements."
        )
    return rows


def _number_spellings(
    rows: pl.DataFrame, labels: Sequence[str], question: Question, declared: Sequence[str]
) -> Mapping[str, str]:
    numbers = {label: as_number(label) for label in labels}
    if any("," in x and n is not None for x, n in numbers.items()) and not any("." in label for label in labels):
        # Beside 3,25 the comma of 2,375 is a decimal one too.
        numbers = {label: as_number(label.replace(",", ".")) for label in labels}
    if question.scale == "ratio" and (negative := [x for x, n in numbers.items() if n is not None and n < 0]):
        place, label = _first_of(rows, negative)
        raise AgreeError(f"{place}: {quote(label)} is below zero, which a ratio scale can't be. Use --scale interval.")
    if not declared and (words := [label for label, number in numbers.items() if number is None]):
        place, label = _first_of(rows, words)
        raise AgreeError(
            f"{place}: {quote(label)} is not a plain number, so its place on the {question.scale} scale of "
            f"{quote(question.name)} is unknown. Write it like 1234.5, or name it with --missing if it means no "
            f"answer. If the labels are named steps, give them in order with --labels. They are {quoted(labels, 15)}."
        )
    as_declared = {as_number(label): label for label in declared}
    spelled = {
        label: as_declared.get(number) or (label if declared else number_text(number))
        for label, number in numbers.items()
        if number is not None and label not in declared
    }
    return {label: spelling for label, spelling in spelled.items() if spelling != label}


def _first_of(rows: pl.DataFrame, labels: Sequence[str]) -> tuple[str, str]:
    first = rows.filter(pl.col("label").is_in(labels)).sort(pl.col("file").cast(pl.String), "line").head(1)
    return first_place(first), first["label"][0]
