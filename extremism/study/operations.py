"""Run, protect and remove a study."""

from extremism.errors import ExtremismError
from extremism.study.base import Base


class Operations(Base):
    def db_url(self) -> str:
        """The study's address, for psql, pandas or R. The embedded server is started if need be."""
        with self._connect():
            return self._url()

    def db_stop(self) -> bool:
        """Stop the embedded server, and say whether it was running."""
        if self._db:
            raise ExtremismError("Only the embedded server can be stopped from here, and --db names another.")
        return self._server.stop()
