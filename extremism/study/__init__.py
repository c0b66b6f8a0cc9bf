"""The Python API: one method per command. It joins the parts, and holds no logic of its own."""

from extremism.study.analyses import Analyses
from extremism.study.loading import Loading
from extremism.study.lookups import Lookups
from extremism.study.models import Models
from extremism.study.operations import Operations
from extremism.study.reporting import Reporting
from extremism.study.running import Running
from extremism.study.scales import Scales
from extremism.study.sharing import Sharing


class Study(Running, Analyses, Reporting, Lookups, Scales, Sharing, Operations, Loading, Models):
    """A study: one database of posts and their scores. Methods return DataFrames.

    >>> study = Study("pilot")
    >>> study.run("posts.csv")
    >>> study.sql("SELECT * FROM forum_scores")
    """
