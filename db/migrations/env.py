"""Run migrations on the connection that agree passes in or, under the `alembic` command, on the configured URL."""

import os
from contextlib import nullcontext

from alembic import context

from db.engine import transaction
from db.schema import exists_in, metadata
from db.urls import parse_url

config = context.config
given = config.attributes.get("connection")
url = os.environ.get("AGREE_DATABASE_URL") or config.get_main_option("sqlalchemy.url", "")

with nullcontext(given) if given else transaction(parse_url(url), writes=True, foreign_keys=False) as connection:
    context.configure(
        connection=connection,
        target_metadata=metadata,
        render_as_batch=True,
        include_object=lambda part, *_: exists_in(connection.dialect.name, part),
    )
    with context.begin_transaction():
        context.run_migrations()
