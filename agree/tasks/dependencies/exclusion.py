"""Which words are scored."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from agree.core.columns import recode
from agree.core.counts import Ints, Mask
from agree.core.notices import Notice
from agree.core.settings import QuestionSettings
from agree.tasks.dependencies.options import parse_exclusion
from agree.tasks.dependencies.treebank import Treebank

_COMPARISONS: dict[str, Callable[[Any, int], Mask]] = {"=": operator.eq, "<": operator.lt, ">": operator.gt}
_COLUMNS = {"FORM": "text", "LEMMA": "lemma", "CPOSTAG": "cpostag", "POSTAG": "postag"}


@dataclass(frozen=True, eq=False)
class Exclusion:
    """What a word is decides for both sides, by the reference. Its head and relation decide for each side alone."""

    words: Mask
    # The words that only the punctuation rule excludes, if it applies.
    punctuation: Mask | None
    labels: Mask
    heads: Sequence[tuple[str, int]]

    def by_arc(self, labels: Ints, heads: Callable[[], Ints]) -> Mask:
        excluded = np.append(self.labels, False)[labels]
        for sign, bound in self.heads:
            excluded |= _COMPARISONS[sign](heads(), bound)
        return np.asarray(excluded)


def sorted_features(feats: pl.Series, kept: Sequence[str] | None = None) -> pl.Series:
    """One spelling for each set of features; with `kept`, of only those features."""

    def respelled(sets: pl.Series) -> pl.Series:
        members = sets.str.split("|").list.eval(pl.element().filter(~pl.element().is_in(["_", "-"])))
        if kept is not None:
            members = members.list.eval(pl.element().filter(pl.element().str.extract("^([^=]*)").is_in(kept)))
        return members.list.sort().list.join("|")

    return recode(feats, respelled)


def exclusion(bank: Treebank, own: QuestionSettings, notices: list[Notice]) -> Exclusion:
    words, labels, heads = np.zeros(bank.rows.height, bool), np.zeros(len(bank.labels), bool), []
    for rule in own.exclude:
        field, sign, value = parse_exclusion(rule)
        if field == "HEAD":
            heads.append((sign, int(value)))
            continue
        found = np.array(bank.labels, object) == value if field == "DEPREL" else _matching(bank.rows, field, value)
        np.logical_or(into := labels if field == "DEPREL" else words, found, out=into)
        if not found.any():
            hint = " FEATS is a whole set, and FEAT one feature." * field.startswith("FEAT")
            notices.append(Notice(f"--exclude {rule} matches no word; letter case counts.{hint}"))
    if not own.exclude_punctuation:
        return Exclusion(words, None, labels, heads)
    punctuation = bank.rows["text"].str.contains(r"^\p{P}+$").to_numpy()
    return Exclusion(words | punctuation, punctuation & ~words, labels, heads)


def _matching(rows: pl.DataFrame, field: str, value: str) -> Mask:
    if field == "FEAT":
        return ("|" + rows["feats"].cast(pl.String) + "|").str.contains(f"|{value}|", literal=True).to_numpy()
    if field == "FEATS":
        return (sorted_features(rows["feats"]) == str(sorted_features(pl.Series([value]))[0])).to_numpy()
    return (rows[_COLUMNS[field]] == value).to_numpy()
