"""Migrations run on the connection that `app.storage.database` passes in, inside its transaction."""

from alembic import context
from sqlmodel import SQLModel

import app.storage.tables  # noqa: F401

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=SQLModel.metadata,
    render_as_batch=True,
    transactional_ddl=True,
)
with context.begin_transaction():
    context.run_migrations()
