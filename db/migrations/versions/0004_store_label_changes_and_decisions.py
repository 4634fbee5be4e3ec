"""Store label changes and decisions"""

import sqlalchemy as sa
from alembic import op

from db.values import WHOLE

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("rounds", sa.Column("redo", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_table(
        "guideline_labels",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("guideline_id", WHOLE, nullable=False),
        sa.Column("question", sa.Text(), nullable=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("new_label", sa.Text(), nullable=True),
        sa.CheckConstraint(
            "kind IN ('label', 'touches', 'rename', 'merge', 'split')", name=op.f("ck_guideline_labels_kind")
        ),
        sa.ForeignKeyConstraint(
            ["guideline_id"], ["guidelines.id"], name=op.f("fk_guideline_labels_guideline_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_guideline_labels")),
    )
    with op.batch_alter_table("guideline_labels", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_guideline_labels_guideline_id"), ["guideline_id"], unique=False)

    op.create_table(
        "decisions",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("file_id", WHOLE, nullable=False),
        sa.Column("round_id", WHOLE, nullable=False),
        sa.Column("question_id", WHOLE, nullable=False),
        sa.Column("document_id", WHOLE, nullable=False),
        sa.Column("item", sa.Text(), nullable=False),
        sa.Column("place", sa.Text(), nullable=False),
        sa.Column("answer", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["document_id"], ["documents.id"], name=op.f("fk_decisions_document_id")),
        sa.ForeignKeyConstraint(
            ["file_id"], ["import_files.id"], name=op.f("fk_decisions_file_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["question_id"], ["questions.id"], name=op.f("fk_decisions_question_id")),
        sa.ForeignKeyConstraint(["round_id"], ["rounds.id"], name=op.f("fk_decisions_round_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_decisions")),
    )
    with op.batch_alter_table("decisions", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_decisions_file_id"), ["file_id"], unique=False)


def downgrade() -> None:
    op.drop_column("rounds", "redo")
    with op.batch_alter_table("decisions", schema=None) as batch_op:
        batch_op.drop_index(batch_op.f("ix_decisions_file_id"))

    op.drop_table("decisions")
    with op.batch_alter_table("guideline_labels", schema=None) as batch_op:
        batch_op.drop_index(batch_op.f("ix_guideline_labels_guideline_id"))

    op.drop_table("guideline_labels")
