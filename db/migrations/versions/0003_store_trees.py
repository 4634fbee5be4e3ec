"""Store trees"""

import sqlalchemy as sa
from alembic import op

from db.values import WHOLE

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "word_judgments",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("submission_id", WHOLE, nullable=False),
        sa.Column("sentence", WHOLE, nullable=False),
        sa.Column("sent_id", sa.Text(), nullable=True),
        sa.Column("position", WHOLE, nullable=False),
        sa.Column("form", sa.Text(), nullable=False),
        sa.Column("lemma", sa.Text(), nullable=False),
        sa.Column("cpostag", sa.Text(), nullable=False),
        sa.Column("postag", sa.Text(), nullable=False),
        sa.Column("feats", sa.Text(), nullable=False),
        sa.Column("head", WHOLE, nullable=False),
        sa.Column("label_id", WHOLE, nullable=False),
        sa.Column("deps", sa.Text(), nullable=False),
        sa.Column("misc", sa.Text(), nullable=False),
        sa.Column("surface", sa.Text(), nullable=True),
        sa.Column("line", WHOLE, nullable=False),
        sa.ForeignKeyConstraint(["label_id"], ["labels.id"], name=op.f("fk_word_judgments_label_id")),
        sa.ForeignKeyConstraint(
            ["submission_id"], ["submissions.id"], name=op.f("fk_word_judgments_submission_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_word_judgments")),
    )
    op.create_index(op.f("ix_word_judgments_submission_id"), "word_judgments", ["submission_id"])


def downgrade() -> None:
    op.drop_table("word_judgments")
