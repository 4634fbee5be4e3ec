"""Trees as rows. A row is a word: its text is the FORM, and its label the DEPREL."""

import polars as pl

from agree.core.study import SUBMISSION
from agree.tasks.common.storage import JudgmentTable, Storage, refuse_faulty

TREE_COLUMNS = pl.Schema(
    {
        # Counts within the document.
        "sentence": pl.Int32(),
        "sent_id": pl.Categorical(),
        # These two count within the sentence.
        "position": pl.Int64(),
        "head": pl.Int32(),
        "lemma": pl.String(),
        "cpostag": pl.Categorical(),
        "postag": pl.Categorical(),
        "feats": pl.Categorical(),
        # The form of the multiword token that starts at this word, or `CONTINUED` inside one.
        "surface": pl.Categorical(),
        "deps": pl.String(),
        "misc": pl.String(),
    }
)
EMPTY, CONTINUED = "_", "(continued)"


def _checked(words: pl.DataFrame) -> pl.DataFrame:
    sentence, position = [*SUBMISSION, "sentence"], pl.col("position")
    required = ("sentence", "position", "head", "label", "text")
    faults = {f"the {name} is empty": pl.col(name).is_null() for name in required}
    faults["the positions of this sentence are not 1, 2, 3…"] = position != position.rank("ordinal").over(sentence)
    faults["the head is outside the sentence"] = ~pl.col("head").is_between(0, pl.len().over(sentence))
    refuse_faulty(words, faults)
    return words.with_columns(pl.col("lemma", "cpostag", "postag", "feats", "deps", "misc").fill_null(EMPTY))


def _sentences(words: pl.DataFrame) -> pl.DataFrame:
    """Name each sentence by its text and which occurrence of that text it is, since coders' numbers may differ."""
    text = pl.col("text").sort_by("position").str.join("").str.replace_all(" ", "", literal=True)
    sentences = words.group_by("round", "document", "coder", "sentence").agg(text)
    occurrence = pl.int_range(pl.len()).over("round", "document", "coder", "text")
    return sentences.with_columns(item=pl.format("{} {}", "text", occurrence))


_ORDER = ("sentence", "position")
STORAGE = Storage(
    tables=[JudgmentTable("word_judgments", {"text": "form"}, _ORDER)],
    columns=TREE_COLUMNS,
    export_order=_ORDER,
    from_export=_checked,
    with_counted_items=_sentences,
)
