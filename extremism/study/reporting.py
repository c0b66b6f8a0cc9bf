"""The report and its figures."""

from extremism.study.base import Base


class Reporting(Base):
    pass
