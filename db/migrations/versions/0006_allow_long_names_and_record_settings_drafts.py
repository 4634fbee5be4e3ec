"""Allow long names on PostgreSQL, and record drafts of the settings"""

import sqlalchemy as sa
from alembic import op

from db.values import WHOLE

revision = "0006"
down_revision = "0005"

_NAMED_WITHIN = {
    **{table: [] for table in ("coders", "documents", "guidelines", "questions", "rounds")},
    "items": ["document_id"],
    "labels": ["question_id"],
}


def upgrade() -> None:
    op.create_table(
        "settings_drafts",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_settings_drafts")),
    )
    if op.get_context().dialect.name == "postgresql":
        for table, parents in _NAMED_WITHIN.items():
            op.drop_constraint(op.f(f"uq_{table}_{[*parents, 'name'][0]}"), table)
            op.create_index(op.f(f"uq_{table}_digest"), table, [*parents, sa.text("md5(name)")], unique=True)


def downgrade() -> None:
    if op.get_context().dialect.name == "postgresql":
        for table, parents in _NAMED_WITHIN.items():
            op.drop_index(op.f(f"uq_{table}_digest"), table)
            op.create_unique_constraint(op.f(f"uq_{table}_{[*parents, 'name'][0]}"), table, [*parents, "name"])
    op.drop_table("settings_drafts")
