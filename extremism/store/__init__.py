"""Postgres: server, schema, loading, queries."""
