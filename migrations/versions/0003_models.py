"""Validation results. A model's diagnostics need no table: the views read them from its document."""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE extremism_data.validations (
            model_id integer NOT NULL REFERENCES extremism_data.models ON DELETE CASCADE,
            label text NOT NULL,
            selection text NOT NULL,
            position integer NOT NULL,  -- the factor's, then those of the combination and the baseline
            predictor text NOT NULL,
            kind text NOT NULL,
            metric text NOT NULL,
            estimate double precision,
            ci_low double precision,
            ci_high double precision,
            posts bigint NOT NULL,
            authors bigint NOT NULL,
            positives bigint,
            seed bigint NOT NULL,
            created_at timestamptz NOT NULL DEFAULT now()
        );

        CREATE TABLE extremism_data.denial_checks (
            model_id integer,
            position integer,
            endorsing double precision NOT NULL,
            denying double precision NOT NULL,
            quoting double precision NOT NULL,
            off_topic double precision NOT NULL,
            denial_above_off_topic double precision NOT NULL,
            denial_share double precision,
            PRIMARY KEY (model_id, position),
            FOREIGN KEY (model_id, position) REFERENCES extremism_data.model_factors ON DELETE CASCADE
        );
    """)
