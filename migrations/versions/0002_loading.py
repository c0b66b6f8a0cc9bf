"""Loads, rejected rows and forum attributes."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.execute("""
        -- A small number may be a mere row number, so such a post's key is a hash of its content.
        -- Its row_key, a hash of its place, then tells an edited row from a new one.
        ALTER TABLE extremism_data.posts ADD row_key uuid;
        CREATE INDEX ON extremism_data.posts (row_key) WHERE row_key IS NOT NULL;

        -- Names that differ only in case are stored as they were first spelled.
        CREATE TABLE extremism_data.spellings (
            field text CHECK (field IN ('forum', 'author')),
            lowered text,
            spelling text NOT NULL,
            PRIMARY KEY (field, lowered)
        );

        CREATE TABLE extremism_data.loads (
            load_id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            file text NOT NULL,
            origin uuid,  -- a hash of the full path; NULL for standard input and DataFrames
            format text NOT NULL,
            sha256 text,
            columns jsonb NOT NULL,
            options jsonb NOT NULL,
            counts jsonb NOT NULL DEFAULT '{}',  -- rows by outcome: 'stored', or why not
            started_at timestamptz NOT NULL DEFAULT now(),
            finished_at timestamptz,
            error text
        );

        -- Never the row's content, which may name someone.
        CREATE TABLE extremism_data.rejected_rows (
            load_id integer NOT NULL,
            line bigint NOT NULL,
            reason text NOT NULL
        );

        CREATE TABLE extremism_data.forum_attributes (
            lowered text,
            name text,
            forum text NOT NULL,
            value text NOT NULL,
            PRIMARY KEY (lowered, name)
        );
    """)
