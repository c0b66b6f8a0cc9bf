"""Score forum posts against published extremism questionnaires, in Postgres."""
