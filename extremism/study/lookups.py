"""Nearest items, top posts, and the evidence behind a score."""

from extremism.study.base import Base


class Lookups(Base):
    pass
