"""Stored comparisons, forecasts and trajectories."""

from alembic import op

revision = "0004"
down_revision = "0003"

PARENT = "analysis_id integer NOT NULL REFERENCES extremism_data.analyses ON DELETE CASCADE"


def upgrade() -> None:
    op.execute(f"""
        -- The model and encoder are kept by name: a result outlives the model that gave it.
        CREATE TABLE extremism_data.analyses (
            analysis_id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            kind text NOT NULL CHECK (kind IN ('compare', 'forecast', 'trajectory')),
            label text NOT NULL,
            protocol text NOT NULL,
            settings jsonb NOT NULL,
            seed bigint,
            model text NOT NULL,
            encoder text NOT NULL,
            fingerprint text NOT NULL,
            notes text[] NOT NULL,
            created_at timestamptz NOT NULL DEFAULT now()
        );

        -- In each table of results, position keeps the order in which the command printed the rows.
        CREATE TABLE extremism_data.compare_results (
            {PARENT}, position integer, PRIMARY KEY (analysis_id, position),
            factor text NOT NULL, difference float8, ci_low float8, ci_high float8, effect_size float8,
            p_value float8, p_adjusted float8, unit text NOT NULL, mean_a float8, mean_b float8,
            units_a integer, units_b integer, authors_a integer, authors_b integer, posts_a bigint, posts_b bigint
        );

        CREATE TABLE extremism_data.forecast_results (
            {PARENT}, position integer, PRIMARY KEY (analysis_id, position),
            months_before integer NOT NULL, features text NOT NULL, auc float8, ci_low float8, ci_high float8,
            cases integer, controls integer, null_auc float8, p_value float8
        );

        CREATE TABLE extremism_data.forecast_calibration (
            {PARENT}, position integer, PRIMARY KEY (analysis_id, position),
            months_before integer NOT NULL, features text NOT NULL, band integer, predicted float8,
            observed float8, authors integer
        );

        CREATE TABLE extremism_data.forecast_coefficients (
            {PARENT}, position integer, PRIMARY KEY (analysis_id, position),
            months_before integer NOT NULL, features text NOT NULL, term text, coefficient float8,
            fold_low float8, fold_high float8
        );

        CREATE TABLE extremism_data.forecast_precision (
            {PARENT}, position integer, PRIMARY KEY (analysis_id, position),
            months_before integer NOT NULL, features text NOT NULL, base_rate float8, target_recall float8,
            recall float8, false_positive_rate float8, precision float8, ci_low float8, ci_high float8
        );

        CREATE TABLE extremism_data.forecast_predictions (
            {PARENT}, position integer, PRIMARY KEY (analysis_id, position),
            months_before integer NOT NULL, features text NOT NULL, author text NOT NULL, joined boolean,
            matched_set integer, weight float8, fold integer, probability float8
        );

        CREATE TABLE extremism_data.trajectory_results (
            {PARENT}, position integer, PRIMARY KEY (analysis_id, position),
            factor text NOT NULL, cohort text NOT NULL, month integer NOT NULL, smoothed float8,
            ci_low float8, ci_high float8, mean float8, authors integer
        );

        CREATE TABLE extremism_data.trajectory_changes (
            {PARENT}, position integer, PRIMARY KEY (analysis_id, position),
            factor text NOT NULL, difference float8, ci_low float8, ci_high float8, joiners_change float8,
            controls_change float8, joiners integer, controls integer
        );
    """)
