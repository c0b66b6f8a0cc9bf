"""The schema's views and functions, and the queries."""
