"""Trees as votes: a point is a word, and an answer its head and relation."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from agree.core.counts import Ints, edges_of, runs
from agree.core.text import spelled
from agree.tasks.common.votes import Answers, Points, Votes, one_label_each
from agree.tasks.dependencies.pairing import SentencePairing
from agree.tasks.dependencies.sample import TreeSample
from agree.tasks.dependencies.treebank import Treebank

_ANSWER_FORM = "the number of the head (0 for the root) and a relation, as in '3 obj'"
_SENTENCE_COLUMNS = ("document", "sentence", "sent_id")
_WORD_COLUMNS = ("position", "text", "lemma", "cpostag", "postag", "feats", "misc", "surface")
_CONTEXT_WORDS = 30


def tree_votes(sample: TreeSample, coders: Sequence[str], prevailing: Sequence[str]) -> Votes:
    corpus, bank, pairing = sample.corpus, sample.corpus.bank, sample.pairing
    unit_of, round_of = sample.submissions.first_unit, sample.submissions.round
    trees = _one_version(pairing, sample.submitted_by(coders), sample.submitted_by(prevailing))
    trees = trees[corpus.short_enough(trees)]
    _, first, sentence = np.unique(pairing.assignment[trees], return_index=True, return_inverse=True)
    in_reading_order = np.lexsort((round_of[trees[first]], unit_of[trees[first]]))
    # One tree stands for each sentence.
    representatives = trees[first][in_reading_order]
    sentence = np.argsort(in_reading_order)[sentence]
    lengths = bank.lengths[representatives]
    words, point = (runs(starts, bank.lengths[trees]) for starts in (bank.edges[trees], edges_of(lengths)[sentence]))
    heads = bank.rows["head"].to_numpy().astype(np.intp)[words]
    excluded = corpus.excluded.words[words] | corpus.excluded.by_arc(bank.label[words], lambda: heads)
    order = np.argsort(point, kind="stable")
    order = order[(np.bincount(point, excluded) == 0)[point[order]]]
    size = len(bank.labels)
    arcs, answer = np.unique(heads[order] * size + bank.label[words[order]], return_inverse=True)
    names = [f"{arc // size} {bank.labels[arc % size]}" for arc in arcs.tolist()]
    members = one_label_each(size, size)
    answers = Answers(names, arcs % size, bank.labels, bank.labels, members, _ANSWER_FORM, "another head")
    shown = runs(bank.edges[representatives], lengths)
    # A sentence is the same in another round only if its tokens are.
    version = np.unique(unit_of[representatives] * len(bank) + pairing.words[representatives], return_inverse=True)[1]
    return Votes(
        "word",
        answers,
        Words(bank, representatives, shown),
        np.repeat(unit_of[representatives], lengths),
        runs(version * lengths.max(initial=0), lengths),
        np.repeat(round_of[representatives], lengths),
        point[order],
        pairing.coder[bank.tree_of[words[order]]],
        answer,
    )


def _one_version(pairing: SentencePairing, trees: Ints, prevailing: Ints) -> Ints:
    """Keep one tokenisation of each sentence: the prevailing coders', else most coders', else the first coder's."""
    rows = pl.DataFrame({"assignment": pairing.assignment, "words": pairing.words, "coder": pairing.coder})[trees]
    coders = int(pairing.coder.max()) + 1
    version = ("assignment", "words")
    strength_of_version = pl.col("weight").sum().over(version) * coders - pl.col("coder").min().over(version)
    rows = rows.with_columns(weight=np.where(np.isin(trees, prevailing), 1 + coders, 1))
    rows = rows.with_columns(votes=strength_of_version)
    strength = np.zeros(len(pairing.bank), np.intp)
    strength[trees] = rows["votes"].to_numpy()
    is_strongest = rows.select(pl.col("votes") == pl.col("votes").max().over("assignment")).to_series().to_numpy()
    rivals = pairing.counterparts[:, np.isin(pairing.counterparts, trees).all(axis=0)]
    apart = pairing.assignment[rivals[0]] != pairing.assignment[rivals[1]]
    firsts, seconds = rivals[:, apart & (np.ptp(strength[rivals], axis=0) > 0)]
    beaten = np.where(strength[firsts] < strength[seconds], firsts, seconds)
    key = pairing.assignment * len(pairing.bank) + pairing.words
    return np.asarray(trees[is_strongest & ~np.isin(key[trees], key[beaten])])


@dataclass(frozen=True, eq=False)
class Words(Points):
    bank: Treebank
    # The tree that stands for each sentence, and its row for each point.
    trees: Ints
    rows: Ints

    @cached_property
    def _names(self) -> pl.Series:
        """A name for each tree. A mere number gets a checksum of the words, lest a decision move to another."""
        named = self.bank.trees.select("round", "document")[self.trees]
        texts = self.bank.joined(self.bank.rows["text"], " ").gather(self.trees)
        unnamed = self.bank.trees["sent_id"].gather(self.trees).is_null()
        checked = [
            f"{name} [{zlib.crc32(text.encode()) >> 16:04x}]" if numbered else name
            for name, text, numbered in zip(self.bank.names(self.trees), texts, unnamed, strict=True)
        ]
        named = named.with_columns(name=pl.Series(checked, dtype=pl.String))
        turn = pl.int_range(1, pl.len() + 1).over(named.columns)
        names = named.select(pl.when(turn > 1).then(pl.format("{} ({})", "name", turn)).otherwise("name"))
        return pl.repeat(None, len(self.bank), dtype=pl.String, eager=True).scatter(self.trees, names.to_series())

    def described(self, points: Ints) -> pl.DataFrame:
        bank, rows = self.bank, self.rows[points]
        trees, texts = bank.tree_of[rows], []
        numbered: dict[int, list[str]] = {}
        for tree, position in zip(trees.tolist(), bank.position[rows].tolist(), strict=True):
            if tree not in numbered:
                forms = bank.rows["text"].slice(bank.edges[tree], bank.lengths[tree])
                numbered[tree] = [f"{number}:{form}" for number, form in enumerate(forms, 1)]
            words, at = numbered[tree], position - 1
            before, after = words[max(at - _CONTEXT_WORDS, 0) : at], words[at + 1 :][:_CONTEXT_WORDS]
            texts.append(" ".join([*before, f"[{words[at]}]", *after]))
        place = pl.format("{} {}", "position", "text")
        sources = bank.rows.select("document", "position", "text")[rows]
        context = pl.Series(texts, dtype=pl.String)
        return sources.select("document", item=self._names.gather(trees), place=place, text=context).cast(pl.String)

    def parse_decision(self, point: int, written: str, labels: Sequence[str]) -> str | None:
        row, match = self.rows[point], re.fullmatch(r"([0-9]{1,9})[\s:,;/]+(\S+)", written)
        if not match or int(match[1]) > self.bank.lengths[self.bank.tree_of[row]]:
            return None
        label = spelled(match[2], [*self.bank.labels, *labels]) or (None if self.bank.declared else match[2])
        return f"{int(match[1])} {label}" if label and int(match[1]) != self.bank.position[row] else None

    def final_rows(self, answers: pl.Series, doubts: Ints) -> pl.DataFrame:
        """Return the final trees. All but the head and the relation comes from the first coder."""
        arcs = answers.str.splitn(" ", 2).struct.rename_fields(["head", "label"]).struct.unnest()
        rows = self.bank.rows.select(*_SENTENCE_COLUMNS, *_WORD_COLUMNS)[self.rows].hstack(arcs)
        rows = rows.with_columns(point=np.arange(len(self.rows)), doubt=doubts)
        # An undecided word makes no fault.
        whole = Treebank(rows.select("position", pl.col("head").cast(pl.Int32).fill_null(0)))
        roots = whole.by_tree((rows["head"] == "0").fill_null(False).to_numpy())
        faults = pl.Series(np.select([whole.faults["a cycle"], roots > 1], list(whole.faults), "")).replace("", None)
        first = pl.col("position") == 1
        fault = pl.when(first).then(faults.gather(whole.tree_of))
        return rows.with_columns(sentence=first.cum_sum().over("document"), fault=fault)
