"""Users' own questionnaires."""

from extremism.study.base import Base


class Scales(Base):
    pass
