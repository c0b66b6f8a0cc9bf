"""Score forum posts against published extremism questionnaires, in Postgres."""

from typing import TYPE_CHECKING

from extremism.errors import ExtremismError

if TYPE_CHECKING:
    from extremism.study import Study

__all__ = ["ExtremismError", "Study"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    # On demand, so that `--help` and a cluster's workers load no database driver.
    if name == "Study":
        from extremism.study import Study

        return Study
    raise AttributeError(name)
