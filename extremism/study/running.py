"""The main job: from files to profiles."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from extremism.study.loading import Loading
from extremism.study.models import Models
from extremism.study.scoring import Scoring

if TYPE_CHECKING:
    pass

log = logging.getLogger(__name__)


class Running(Scoring, Loading, Models):
    pass
