"""All that a report shows, read from one snapshot. Small cells and authors never leave the database."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import pandas as pd
import psycopg
from psycopg.rows import dict_row

from extremism.model import Model
from extremism.store import models, results, settings
from extremism.store.queries import frame, query

# What a page can hold, whatever the size of the study.
MOST_LINES, MOST_ANALYSES = 6, 6
SHOWN_TABLES = {"compare": ["differences"], "forecast": ["auc"], "trajectory": ["curves", "change"]}


@dataclass(frozen=True)
class Level:
    """The cells of one kind and their posts: all of them, and those large enough to show."""

    cells: int = 0
    posts: int = 0
    shown_cells: int = 0
    shown_posts: int = 0


@dataclass(frozen=True)
class Analysis:
    """A row of the analyses view. It has `tables` only if it is to be shown."""

    analysis_id: int
    kind: str
    label: str
    protocol: str
    settings: dict[str, Any]
    seed: int | None
    model: str
    fingerprint: str
    notes: list[str]
    created_at: datetime
    same_model: bool
    outdated: bool
    reportable: bool
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Facts:
    eligible: int  # posts that passed the filters
    counted: int  # those of them that the aggregates rest on
    unsampled: int  # those that are neither counted nor stood for by a random sample
    stale: bool
    versions: dict[str, str]
    settings: dict[str, Any]
    inputs: list[dict[str, Any]]
    exclusions: dict[str, int]
    model: Model | None
    levels: dict[str, Level]
    corpora: pd.DataFrame
    forums: pd.DataFrame
    months: pd.DataFrame
    analyses: list[Analysis]
    validations: pd.DataFrame
    denial: pd.DataFrame

    @property
    def estimated(self) -> bool:
        """Whether the counted posts are a random sample that stands for others."""
        return self.counted + self.unsampled < self.eligible


def read(conn: psycopg.Connection) -> Facts:
    def rows(name: str) -> list[dict[str, Any]]:
        return conn.cursor(row_factory=dict_row).execute(query(name)).fetchall()

    def scores(level: str, names: list[str] | None = None) -> pd.DataFrame:
        return frame(conn, query("report_scores"), {"level": level, "names": names}).astype({"se": float})

    with conn.transaction():
        conn.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL jit = off")
        dated = "SELECT name FROM extremism_derived.report_cells WHERE level = 'corpus_month' GROUP BY name"
        lines = conn.execute(f"{dated} ORDER BY sum(posts) DESC, name LIMIT %s", [MOST_LINES])
        excluded = "SELECT reason, sum(posts)::bigint FROM exclusions GROUP BY 1 ORDER BY 2 DESC, 1"
        return Facts(
            **rows("report_totals")[0],
            settings=settings.read(conn),
            inputs=rows("report_inputs"),
            exclusions=dict(conn.execute(excluded).fetchall()),
            model=models.load(conn, None) if models.active(conn) else None,
            levels=defaultdict(Level, {row.pop("level"): Level(**row) for row in rows("report_levels")}),
            corpora=scores("corpus"),
            forums=scores("forum"),
            months=scores("corpus_month", [name for (name,) in lines]),
            analyses=_with_tables(conn, [Analysis(**row) for row in rows("report_analyses")]),
            validations=frame(conn, query("report_validations")),
            denial=frame(conn, "SELECT * FROM denial_checks WHERE active").drop(columns=["model", "active"]),
        )


def _with_tables(conn: psycopg.Connection, analyses: list[Analysis]) -> list[Analysis]:
    for kind, tables in SHOWN_TABLES.items():
        usable = [a for a in analyses if a.kind == kind and a.same_model and a.reportable]
        for analysis in usable[:MOST_ANALYSES]:
            analysis.tables.update({show: results.load(conn, analysis.analysis_id, show) for show in tables})
    return analyses
