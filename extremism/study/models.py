"""Fit, keep and validate factor models."""

from extremism.study.base import Base


class Models(Base):
    pass
