"""Load posts and forum attributes."""

from extremism.study.base import Base


class Loading(Base):
    pass
