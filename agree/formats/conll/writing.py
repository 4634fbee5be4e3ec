"""The final trees as CoNLL-U."""

from itertools import groupby, takewhile

import polars as pl

from agree.tasks.dependencies.storage import CONTINUED, EMPTY

ENDING = ".conllu"
_FIELDS = ("position", "text", "lemma", "cpostag", "postag", "feats", "head", "label")


def _text(tree: list[dict[str, str]]) -> str:
    tokens = (word for word in tree if word["surface"] != CONTINUED)
    return "".join(
        (word["surface"] or word["text"]) + " " * ("SpaceAfter=No" not in word["misc"]) for word in tokens
    ).strip()


def conllu_bytes(words: pl.DataFrame) -> bytes:
    """An undecided word has neither head nor relation. MISC says what each arc rests on."""
    lines, document = [], None
    for _, own in groupby(words.iter_rows(named=True), lambda row: (row["round"], row["document"], row["sentence"])):
        tree = list(own)
        if tree[0]["document"] and tree[0]["document"] != document:
            lines.append(f"# newdoc id = {(document := tree[0]['document'])}")
        lines += [f"# {key} = {tree[0][key]}" for key in ("sent_id", "round", "fault") if tree[0][key]]
        lines.append(f"# text = {_text(tree)}")
        for index, word in enumerate(tree):
            if word["surface"] not in (None, CONTINUED):
                rest = len(list(takewhile(lambda later: later["surface"] == CONTINUED, tree[index + 1 :])))
                lines.append("\t".join([f"{index + 1}-{index + 1 + rest}", word["surface"], *[EMPTY] * 8]))
            others = [own for own in word["misc"].split("|") if own != EMPTY and not own.startswith("Basis=")]
            basis = "|".join(["Basis=" + word["basis"].split()[0], *others])
            lines.append("\t".join([*(word[name] or EMPTY for name in _FIELDS), EMPTY, basis]))
        lines.append("")
    return "".join(line + "\n" for line in lines).encode()
