"""Keywords as rows. A row's label is the keyword, and its `rank` says where the coder listed it."""

import polars as pl

from agree.tasks.common.storage import JudgmentTable, Storage

STORAGE = Storage(
    tables=[JudgmentTable("keyword_judgments", order=["rank"])],
    columns=pl.Schema({"rank": pl.Int32()}),
    export_order=["rank"],
)
