"""Create the campaign schema"""

import sqlalchemy as sa
from alembic import op

from db.values import WHOLE

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "coders",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), server_default="coder", nullable=False),
        sa.Column("team", sa.Text(), nullable=True),
        sa.Column("same_as_id", WHOLE, nullable=True),
        sa.CheckConstraint("role IN ('coder', 'reference', 'adjudication', 'model')", name=op.f("ck_coders_role")),
        sa.ForeignKeyConstraint(["same_as_id"], ["coders.id"], name=op.f("fk_coders_same_as_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_coders")),
        sa.UniqueConstraint("name", name=op.f("uq_coders_name")),
    )
    op.create_table(
        "documents",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_documents")),
        sa.UniqueConstraint("name", name=op.f("uq_documents_name")),
    )
    op.create_table(
        "guidelines",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("date", sa.Date(), nullable=True),
        sa.Column("note", sa.Text(), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_guidelines")),
        sa.UniqueConstraint("name", name=op.f("uq_guidelines_name")),
    )
    op.create_table(
        "imports",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("imported_at", sa.DateTime(), nullable=False),
        sa.Column("settings_before", sa.Text(), nullable=True),
        sa.Column("settings_after", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_imports")),
    )
    op.create_table(
        "questions",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("scale", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_questions")),
        sa.UniqueConstraint("name", name=op.f("uq_questions_name")),
    )
    op.create_table(
        "import_changes",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("import_id", WHOLE, nullable=False),
        sa.Column("table_name", sa.Text(), nullable=False),
        sa.Column("row_id", WHOLE, nullable=False),
        sa.Column("column_name", sa.Text(), nullable=False),
        sa.Column("old_value", sa.Text(), nullable=True),
        sa.Column("new_value", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["import_id"], ["imports.id"], name=op.f("fk_import_changes_import_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_import_changes")),
    )
    with op.batch_alter_table("import_changes", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_import_changes_import_id"), ["import_id"], unique=False)

    op.create_table(
        "import_files",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("import_id", WHOLE, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("checksum", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["import_id"], ["imports.id"], name=op.f("fk_import_files_import_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_import_files")),
    )
    with op.batch_alter_table("import_files", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_import_files_import_id"), ["import_id"], unique=False)

    op.create_table(
        "import_problems",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("import_id", WHOLE, nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("place", sa.Text(), nullable=False),
        sa.Column("count", WHOLE, nullable=False),
        sa.ForeignKeyConstraint(
            ["import_id"], ["imports.id"], name=op.f("fk_import_problems_import_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_import_problems")),
    )
    with op.batch_alter_table("import_problems", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_import_problems_import_id"), ["import_id"], unique=False)

    op.create_table(
        "items",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("document_id", WHOLE, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["document_id"], ["documents.id"], name=op.f("fk_items_document_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_items")),
        sa.UniqueConstraint("document_id", "name", name=op.f("uq_items_document_id")),
    )
    op.create_table(
        "labels",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("question_id", WHOLE, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["question_id"], ["questions.id"], name=op.f("fk_labels_question_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_labels")),
        sa.UniqueConstraint("question_id", "name", name=op.f("uq_labels_question_id")),
    )
    op.create_table(
        "rounds",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("date", sa.Date(), nullable=True),
        sa.Column("training", sa.Boolean(), nullable=False),
        sa.Column("item_scope", sa.Text(), nullable=False),
        sa.Column("guideline_id", WHOLE, nullable=True),
        sa.CheckConstraint("item_scope IN ('campaign', 'round', 'row')", name=op.f("ck_rounds_item_scope")),
        sa.ForeignKeyConstraint(["guideline_id"], ["guidelines.id"], name=op.f("fk_rounds_guideline_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_rounds")),
        sa.UniqueConstraint("name", name=op.f("uq_rounds_name")),
    )
    op.create_table(
        "item_texts",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("item_id", WHOLE, nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name=op.f("fk_item_texts_item_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_item_texts")),
    )
    op.create_table(
        "label_sets",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("import_id", WHOLE, nullable=False),
        sa.Column("round_id", WHOLE, nullable=False),
        sa.Column("question_id", WHOLE, nullable=False),
        sa.ForeignKeyConstraint(
            ["import_id"], ["imports.id"], name=op.f("fk_label_sets_import_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["question_id"], ["questions.id"], name=op.f("fk_label_sets_question_id")),
        sa.ForeignKeyConstraint(["round_id"], ["rounds.id"], name=op.f("fk_label_sets_round_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_label_sets")),
    )
    with op.batch_alter_table("label_sets", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_label_sets_import_id"), ["import_id"], unique=False)

    op.create_table(
        "submissions",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("file_id", WHOLE, nullable=False),
        sa.Column("round_id", WHOLE, nullable=True),
        sa.Column("coder_id", WHOLE, nullable=False),
        sa.Column("question_id", WHOLE, nullable=False),
        sa.Column("document_id", WHOLE, nullable=False),
        sa.Column("superseded_by", WHOLE, nullable=True),
        sa.ForeignKeyConstraint(["coder_id"], ["coders.id"], name=op.f("fk_submissions_coder_id")),
        sa.ForeignKeyConstraint(["document_id"], ["documents.id"], name=op.f("fk_submissions_document_id")),
        sa.ForeignKeyConstraint(
            ["file_id"], ["import_files.id"], name=op.f("fk_submissions_file_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["question_id"], ["questions.id"], name=op.f("fk_submissions_question_id")),
        sa.ForeignKeyConstraint(["round_id"], ["rounds.id"], name=op.f("fk_submissions_round_id")),
        sa.ForeignKeyConstraint(
            ["superseded_by"], ["imports.id"], name=op.f("fk_submissions_superseded_by"), ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_submissions")),
    )
    with op.batch_alter_table("submissions", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_submissions_file_id"), ["file_id"], unique=False)

    op.create_table(
        "label_judgments",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("submission_id", WHOLE, nullable=False),
        sa.Column("item_id", WHOLE, nullable=False),
        sa.Column("label_id", WHOLE, nullable=True),
        sa.Column("skipped", sa.Boolean(), nullable=False),
        sa.Column("annotated_at", sa.DateTime(), nullable=True),
        sa.Column("text_id", WHOLE, nullable=True),
        sa.Column("tool_id", sa.Text(), nullable=True),
        sa.Column("line", WHOLE, nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name=op.f("fk_label_judgments_item_id")),
        sa.ForeignKeyConstraint(["label_id"], ["labels.id"], name=op.f("fk_label_judgments_label_id")),
        sa.ForeignKeyConstraint(
            ["submission_id"], ["submissions.id"], name=op.f("fk_label_judgments_submission_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["text_id"], ["item_texts.id"], name=op.f("fk_label_judgments_text_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_label_judgments")),
    )
    with op.batch_alter_table("label_judgments", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_label_judgments_submission_id"), ["submission_id"], unique=False)

    op.create_table(
        "label_set_members",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("label_set_id", WHOLE, nullable=False),
        sa.Column("position", WHOLE, nullable=False),
        sa.Column("label_id", WHOLE, nullable=False),
        sa.ForeignKeyConstraint(["label_id"], ["labels.id"], name=op.f("fk_label_set_members_label_id")),
        sa.ForeignKeyConstraint(
            ["label_set_id"], ["label_sets.id"], name=op.f("fk_label_set_members_label_set_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_label_set_members")),
    )
    with op.batch_alter_table("label_set_members", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_label_set_members_label_set_id"), ["label_set_id"], unique=False)


def downgrade() -> None:
    with op.batch_alter_table("label_set_members", schema=None) as batch_op:
        batch_op.drop_index(batch_op.f("ix_label_set_members_label_set_id"))

    op.drop_table("label_set_members")
    with op.batch_alter_table("label_judgments", schema=None) as batch_op:
        batch_op.drop_index(batch_op.f("ix_label_judgments_submission_id"))

    op.drop_table("label_judgments")
    with op.batch_alter_table("submissions", schema=None) as batch_op:
        batch_op.drop_index(batch_op.f("ix_submissions_file_id"))

    op.drop_table("submissions")
    with op.batch_alter_table("label_sets", schema=None) as batch_op:
        batch_op.drop_index(batch_op.f("ix_label_sets_import_id"))

    op.drop_table("label_sets")
    op.drop_table("item_texts")
    op.drop_table("rounds")
    op.drop_table("labels")
    op.drop_table("items")
    with op.batch_alter_table("import_problems", schema=None) as batch_op:
        batch_op.drop_index(batch_op.f("ix_import_problems_import_id"))

    op.drop_table("import_problems")
    with op.batch_alter_table("import_files", schema=None) as batch_op:
        batch_op.drop_index(batch_op.f("ix_import_files_import_id"))

    op.drop_table("import_files")
    with op.batch_alter_table("import_changes", schema=None) as batch_op:
        batch_op.drop_index(batch_op.f("ix_import_changes_import_id"))

    op.drop_table("import_changes")
    op.drop_table("questions")
    op.drop_table("imports")
    op.drop_table("guidelines")
    op.drop_table("documents")
    op.drop_table("coders")
