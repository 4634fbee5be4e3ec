"""Store spans, and time spent"""

import sqlalchemy as sa
from alembic import op

from db.values import WHOLE

revision = "0005"
down_revision = "0004"


def _submission(table: str) -> tuple[sa.Column[int], sa.ForeignKeyConstraint]:
    name = op.f(f"fk_{table}_submission_id")
    return (
        sa.Column("submission_id", WHOLE, nullable=False),
        sa.ForeignKeyConstraint(["submission_id"], ["submissions.id"], name=name, ondelete="CASCADE"),
    )


def upgrade() -> None:
    op.add_column("label_judgments", sa.Column("seconds_spent", sa.Double(), nullable=True))
    op.create_table(
        "document_texts",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("document_id", WHOLE, nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["document_id"], ["documents.id"], name=op.f("fk_document_texts_document_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_document_texts")),
    )
    op.create_table(
        "span_documents",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        *_submission("span_documents"),
        sa.Column("measured_in", sa.Text(), nullable=False),
        sa.Column("text_id", WHOLE, nullable=True),
        sa.Column("length", sa.Double(), nullable=True),
        sa.Column("skipped", sa.Boolean(), nullable=False),
        sa.Column("annotated_at", sa.DateTime(), nullable=True),
        sa.Column("seconds_spent", sa.Double(), nullable=True),
        sa.Column("tool_id", sa.Text(), nullable=True),
        sa.Column("line", WHOLE, nullable=False),
        sa.ForeignKeyConstraint(["text_id"], ["document_texts.id"], name=op.f("fk_span_documents_text_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_span_documents")),
    )
    op.create_table(
        "span_judgments",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        *_submission("span_judgments"),
        sa.Column("span", WHOLE, nullable=False),
        sa.Column("start_offset", sa.Double(), nullable=False),
        sa.Column("end_offset", sa.Double(), nullable=False),
        sa.Column("label_id", WHOLE, nullable=True),
        sa.Column("line", WHOLE, nullable=False),
        sa.ForeignKeyConstraint(["label_id"], ["labels.id"], name=op.f("fk_span_judgments_label_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_span_judgments")),
    )
    for table in ("span_documents", "span_judgments"):
        op.create_index(op.f(f"ix_{table}_submission_id"), table, ["submission_id"])


def downgrade() -> None:
    for table in ("span_judgments", "span_documents", "document_texts"):
        op.drop_table(table)
    with op.batch_alter_table("label_judgments") as batch:
        batch.drop_column("seconds_spent")
