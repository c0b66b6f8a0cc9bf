"""Results out: exports, and access for other tools."""

from extremism.study.base import Base


class Sharing(Base):
    pass
