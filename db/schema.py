"""The tables. A change here needs a new migration; a test compares the two."""

from typing import Any

from sqlalchemy import (
    Boolean,
    CheckConstraint,
    Column,
    Date,
    DateTime,
    Double,
    ForeignKey,
    Integer,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    false,
)

# SQLite can only alter a constraint that has a name.
metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


def _table(name: str, *parts: Any) -> Table:
    return Table(name, metadata, Column("id", Integer, primary_key=True), *parts)


def _name() -> Column[str]:
    return Column("name", Text, nullable=False, unique=True)


def _link(name: str, table: str, nullable: bool = False) -> Column[int]:
    return Column(name, Integer, ForeignKey(f"{table}.id"), nullable=nullable)


def _part_of(name: str, table: str) -> Column[int]:
    """A link to the row that this one is removed with when an import is undone."""
    return Column(name, Integer, ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, index=True)


coders = _table(
    "coders",
    _name(),
    Column("role", Text, nullable=False, server_default="coder"),
    Column("team", Text),
    _link("same_as_id", "coders", nullable=True),
    CheckConstraint("role IN ('coder', 'reference', 'adjudication', 'model')", name="role"),
)
questions = _table("questions", _name(), Column("task", Text, nullable=False), Column("scale", Text))
labels = _table(
    "labels",
    _link("question_id", "questions"),
    Column("name", Text, nullable=False),
    UniqueConstraint("question_id", "name"),
)
guidelines = _table(
    "guidelines", _name(), Column("date", Date), Column("note", Text), Column("text", Text, nullable=False)
)
# A version's label set in order (`label`), the labels that it `touches`, and those that it makes `new_label`.
# A version may be older than its question, so that is named and not linked. With none, the row holds for all.
guideline_labels = _table(
    "guideline_labels",
    _part_of("guideline_id", "guidelines"),
    Column("question", Text),
    Column("kind", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("new_label", Text),
    CheckConstraint("kind IN ('label', 'touches', 'rename', 'merge', 'split')", name="kind"),
)
rounds = _table(
    "rounds",
    _name(),
    Column("date", Date),
    Column("training", Boolean, nullable=False),
    Column("redo", Boolean, nullable=False, server_default=false()),
    # Whether an item here is the same item as in other rounds (`campaign`), or only within this one.
    Column("item_scope", Text, nullable=False),
    _link("guideline_id", "guidelines", nullable=True),
    CheckConstraint("item_scope IN ('campaign', 'round', 'row')", name="item_scope"),
)
# The document called '' holds the items of files that name none.
documents = _table("documents", _name())
items = _table(
    "items",
    _link("document_id", "documents"),
    Column("name", Text, nullable=False),
    UniqueConstraint("document_id", "name"),
)
# Each wording of an item that some file had.
item_texts = _table("item_texts", _link("item_id", "items"), Column("text", Text, nullable=False))

imports = _table(
    "imports",
    Column("imported_at", DateTime, nullable=False),
    # agree.toml around the import, if it remembered options, so that undoing can forget them.
    Column("settings_before", Text),
    Column("settings_after", Text),
)
import_files = _table(
    "import_files", _part_of("import_id", "imports"), Column("name", Text, nullable=False), Column("checksum", Text)
)
import_problems = _table(
    "import_problems",
    _part_of("import_id", "imports"),
    Column("reason", Text, nullable=False),
    Column("file", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("count", Integer, nullable=False),
)
# What an import changed in an existing coder, question or round.
import_changes = _table(
    "import_changes",
    _part_of("import_id", "imports"),
    Column("table_name", Text, nullable=False),
    Column("row_id", Integer, nullable=False),
    Column("column_name", Text, nullable=False),
    Column("old_value", Text),
    Column("new_value", Text),
)
# The labels declared for a question in a round. The row with the highest id counts.
label_sets = _table(
    "label_sets", _part_of("import_id", "imports"), _link("round_id", "rounds"), _link("question_id", "questions")
)
label_set_members = _table(
    "label_set_members",
    _part_of("label_set_id", "label_sets"),
    Column("position", Integer, nullable=False),
    _link("label_id", "labels"),
)
# One coder's work on one question in one document and round, from one file: what an import replaces.
# Without a round it serves every round. It is current until another import supersedes it.
submissions = _table(
    "submissions",
    _part_of("file_id", "import_files"),
    _link("round_id", "rounds", nullable=True),
    _link("coder_id", "coders"),
    _link("question_id", "questions"),
    _link("document_id", "documents"),
    Column("superseded_by", Integer, ForeignKey("imports.id", ondelete="SET NULL")),
)
# One row per answer, or per member of a set. With no label it is a skip, or else nothing marked.
label_judgments = _table(
    "label_judgments",
    _part_of("submission_id", "submissions"),
    _link("item_id", "items"),
    _link("label_id", "labels", nullable=True),
    Column("skipped", Boolean, nullable=False),
    Column("annotated_at", DateTime),
    _link("text_id", "item_texts", nullable=True),
    Column("tool_id", Text),
    Column("line", Integer, nullable=False),
    Column("seconds_spent", Double),
)
# One row per token where the words are known, and else per segment. `position` counts the tokens up to its end.
segment_judgments = _table(
    "segment_judgments",
    _part_of("submission_id", "submissions"),
    Column("position", Integer),
    Column("start_seconds", Double),
    Column("end_seconds", Double),
    Column("text", Text),
    _link("label_id", "labels", nullable=True),
    # The type of the boundary that follows, if one does, and where it was before it was snapped to a token.
    Column("boundary", Text),
    Column("marked_seconds", Double),
    Column("annotated_at", DateTime),
    Column("line", Integer, nullable=False),
)
# One row per word. `sentence` counts within the document, and `position` and `head` within the sentence.
word_judgments = _table(
    "word_judgments",
    _part_of("submission_id", "submissions"),
    Column("sentence", Integer, nullable=False),
    Column("sent_id", Text),
    Column("position", Integer, nullable=False),
    Column("form", Text, nullable=False),
    *(Column(name, Text, nullable=False) for name in ("lemma", "cpostag", "postag", "feats")),
    Column("head", Integer, nullable=False),
    _link("label_id", "labels"),
    *(Column(name, Text, nullable=False) for name in ("deps", "misc")),
    # The form of the multiword token that starts here, or '(continued)' inside one.
    Column("surface", Text),
    Column("line", Integer, nullable=False),
)
# Each wording of a document that spans were marked on. Tokens have one space between them.
document_texts = _table("document_texts", _link("document_id", "documents"), Column("text", Text, nullable=False))
# One row for each submission of spans: the coder finished the document, perhaps with nothing marked, or skipped it.
span_documents = _table(
    "span_documents",
    _part_of("submission_id", "submissions"),
    Column("measured_in", Text, nullable=False),
    _link("text_id", "document_texts", nullable=True),
    Column("length", Double),
    Column("skipped", Boolean, nullable=False),
    Column("annotated_at", DateTime),
    Column("seconds_spent", Double),
    Column("tool_id", Text),
    Column("line", Integer, nullable=False),
)
# One row per fragment of a span. Offsets are half-open and count from 0.
span_judgments = _table(
    "span_judgments",
    _part_of("submission_id", "submissions"),
    Column("span", Integer, nullable=False),
    Column("start_offset", Double, nullable=False),
    Column("end_offset", Double, nullable=False),
    _link("label_id", "labels", nullable=True),
    Column("line", Integer, nullable=False),
)
# What an adjudicator settled for an item, a word or a boundary, named as in the sheet. The highest id counts.
decisions = _table(
    "decisions",
    _part_of("file_id", "import_files"),
    _link("round_id", "rounds"),
    _link("question_id", "questions"),
    _link("document_id", "documents"),
    *(Column(name, Text, nullable=False) for name in ("item", "place", "answer")),
)
JUDGMENT_TABLES = (label_judgments, segment_judgments, word_judgments, span_documents, span_judgments)
