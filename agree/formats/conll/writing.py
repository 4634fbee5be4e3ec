"""The final trees as CoNLL-U."""

from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile

import polars as pl

from agree.core.errors import AgreeError
from agree.core.study import Question
from agree.core.text import quoted
from agree.formats.conll.reading import TASK
from agree.tasks.dependencies.storage import CONTINUED, EMPTY

ENDING = ".conllu"
_FIELDS = ("position", "text", "lemma", "cpostag", "postag", "feats", "head", "label")
# Rows of the final data set.
Words = list[dict[str, str]]


def _sentence_text(tree: Words) -> str:
    tokens = (word for word in tree if word["surface"] != CONTINUED)
    spaced = ((word["surface"] or word["text"]) + ("" if "SpaceAfter=No" in word["misc"] else " ") for word in tokens)
    return "".join(spaced).strip()


def _word_lines(tree: Words) -> Iterator[str]:
    for index, word in enumerate(tree):
        if word["surface"] not in (None, CONTINUED):
            further_words = len(list(takewhile(lambda later: later["surface"] == CONTINUED, tree[index + 1 :])))
            yield f"{index + 1}-{index + 1 + further_words}\t{word['surface']}" + f"\t{EMPTY}" * 8
        others = [entry for entry in word["misc"].split("|") if entry != EMPTY and not entry.startswith("Basis=")]
        misc = "|".join(["Basis=" + word["basis"].split()[0], *others])
        yield "\t".join([*(word[name] or EMPTY for name in _FIELDS), EMPTY, misc])


def check_only_trees(questions: Sequence[Question]) -> None:
    if others := [question.name for question in questions if question.task != TASK]:
        raise AgreeError(
            f"CoNLL-U holds only trees, and not {quoted(others)}. Choose with --question, or write a table."
        )


def conllu_bytes(words: pl.DataFrame) -> bytes:
    """Write the trees. An undecided word has neither head nor relation, and MISC gives the basis of each decision."""
    lines, document = [], None
    for _, rows in groupby(words.iter_rows(named=True), lambda row: (row["round"], row["document"], row["sentence"])):
        tree = list(rows)
        if tree[0]["document"] and tree[0]["document"] != document:
            document = tree[0]["document"]
            lines.append(f"# newdoc id = {document}")
        lines += [f"# {key} = {tree[0][key]}" for key in ("sent_id", "round", "fault") if tree[0][key]]
        lines += [f"# text = {_sentence_text(tree)}", *_word_lines(tree), ""]
    return "".join(line + "\n" for line in lines).encode()
