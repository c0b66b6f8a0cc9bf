"""The paper's analyses."""

from extremism.study.base import Base


class Analyses(Base):
    pass
