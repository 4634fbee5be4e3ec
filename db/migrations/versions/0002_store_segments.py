"""Store segments"""

import sqlalchemy as sa
from alembic import op

from db.values import WHOLE

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "segment_judgments",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("submission_id", WHOLE, nullable=False),
        sa.Column("position", WHOLE, nullable=True),
        sa.Column("start_seconds", sa.Double(), nullable=True),
        sa.Column("end_seconds", sa.Double(), nullable=True),
        sa.Column("text", sa.Text(), nullable=True),
        sa.Column("label_id", WHOLE, nullable=True),
        sa.Column("boundary", sa.Text(), nullable=True),
        sa.Column("marked_seconds", sa.Double(), nullable=True),
        sa.Column("annotated_at", sa.DateTime(), nullable=True),
        sa.Column("line", WHOLE, nullable=False),
        sa.ForeignKeyConstraint(["label_id"], ["labels.id"], name=op.f("fk_segment_judgments_label_id")),
        sa.ForeignKeyConstraint(
            ["submission_id"], ["submissions.id"], name=op.f("fk_segment_judgments_submission_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_segment_judgments")),
    )
    op.create_index(op.f("ix_segment_judgments_submission_id"), "segment_judgments", ["submission_id"])


def downgrade() -> None:
    op.drop_table("segment_judgments")
