"""Alembic's entry point. extremism.store.schema calls it, inside its own transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table_schema="extremism_data")
context.run_migrations()
