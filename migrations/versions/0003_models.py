"""Diagnostics of fitted models, and validation results."""

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    pass
