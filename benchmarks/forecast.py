"""A 13-horizon forecast against pulling the scores into pandas; and compare and trajectory.

Every time is that of a fresh process. The alternatives are handed the matched cohort, and compute no interval.
"""

import io
import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
import psycopg

from benchmarks.harness import RESULTS, Result, command, process
from benchmarks.large import TARGET, large_study
from extremism import Study
from extremism.stats.cohort import Cohort

COHORT = RESULTS / "forecast_cohort.parquet"
GROUPED = "copied into pandas and grouped per horizon"
# Our path, how the alternative pulls the scores, whether it fits models, and its description.
PAIRS = [
    ("forecast", "wide", "fit", f"scores pivoted in SQL, {GROUPED}, with the same models in scikit-learn"),
    ("forecast", "view", "group", f"post_scores {GROUPED}, with no model fitted"),
    ("forecast: cohort and features only", "wide", "group", f"scores pivoted in SQL, {GROUPED}"),
]


def run(posts: int) -> Iterator[Result]:
    study = large_study(posts)
    earlier, env = set(study.results().analysis_id), {"EXTREMISM_DB": study._url()}
    try:
        cohort, authors = _features(study)
        columns = {
            "date": pd.to_datetime(cohort.joined, utc=True),
            "case": cohort.case,
            "set": cohort.matched_set,
        }
        pd.DataFrame(columns, index=np.array(authors)[cohort.author]).to_parquet(COHORT)
        whole, part = command(study, "forecast", "--target", TARGET), process("-m", __name__, env=env)
        for path, shape, work, name in PAIRS:
            seconds, peak = whole if path == "forecast" else part
            its_seconds, its_peak = process("-m", __name__, shape, work, env=env)
            note = (
                f"{len(cohort.author):,} authors in the cohort; the alternative peaks at {its_peak:,.0f} MB"
            )
            yield Result(path, posts, seconds, name, its_seconds, peak, note)
        seconds, peak = command(study, "trajectory", "--target", TARGET)
        yield Result("trajectory", posts, seconds, peak_mb=peak)
        seconds, peak = command(study, "compare", "--by", "corpus", "corpus0", "corpus1")
        its_seconds, _ = process("-m", __name__, "compare", env=env)
        yield Result("compare", posts, seconds, "pandas, and Welch's test on authors", its_seconds, peak)
    finally:
        for analysis_id in set(study.results().analysis_id) - earlier:
            study.results(analysis_id, delete=True)


def _features(study: Study) -> tuple[Cohort, list[str]]:
    """The product's own steps up to the factor means at each horizon. Returns the cohort and the authors' names."""
    from extremism.analysis import joining
    from extremism.stats.features import History
    from extremism.store import histories

    design = joining.Design(
        [TARGET], [], "sound", 12, min_posts=1, controls=3, match_months=0, max_cases=None, seed=0
    )
    with study._connect() as conn:
        found, targets = joining.read(conn, design)
        history = History(found.activity, joining.choose(found.activity, targets, design, least=1), 12)
        means = histories.factor_means(conn, joining.cell_means(conn, history.cells))
    list(history.scores(means, [""] * means.shape[1]))
    return history.cohort, found.authors


def _copy(conn: psycopg.Connection, select: str) -> pd.DataFrame:
    """COPY into Arrow's CSV reader, which is several times quicker than pandas.read_sql."""
    buffer = io.BytesIO()
    with conn.cursor().copy(f"COPY ({select}) TO STDOUT (FORMAT csv, HEADER)") as copy:
        for block in copy:
            buffer.write(block)
    buffer.seek(0)
    return pd.read_csv(buffer, engine="pyarrow")


def _pull(shape: str, columns: str) -> tuple[pd.DataFrame, list[str]]:
    with psycopg.connect(Study()._url()) as conn:
        if shape == "view":
            scores = _copy(conn, "SELECT * FROM post_scores").pivot(
                index="post_id", columns="factor", values="score"
            )
            return _copy(conn, f"SELECT {columns} FROM posts").join(scores, on="post_id"), list(scores)
        factors = conn.execute(
            "SELECT weights::text, intercept FROM extremism_derived.active_factors"
        ).fetchall()
        scores = {
            f"f{n}": f"({b} - (scores <#> '{weights}'))::real" for n, (weights, b) in enumerate(factors)
        }
        columns += "".join(f", {score} AS {name}" for name, score in scores.items())
        select = f"SELECT {columns} FROM posts JOIN extremism_data.post_vectors USING (post_id)"
        return _copy(conn, select), list(scores)


def _compare() -> None:
    from scipy.stats import ttest_ind

    posts, factors = _pull("wide", "corpus, author")
    means = posts.groupby(["corpus", "author"])[factors].mean()
    print(ttest_ind(means.loc["corpus0"], means.loc["corpus1"], equal_var=False))


def _alternative(shape: str, work: str) -> None:
    posts, factors = _pull(shape, "post_id, author, forum, created_at, words")
    cohort = pd.read_parquet(COHORT)
    posts = posts.join(cohort.date, on="author", how="inner")
    for months in range(12, -1, -1):
        seen = posts.assign(
            days=(posts.date - pd.DateOffset(months=months) - posts.created_at) / pd.Timedelta(days=1)
        )
        seen = seen[seen.days > 0]
        grouped = seen.groupby("author")
        means = grouped[factors].mean()
        if work == "fit":
            activity = grouped.agg(
                n=("days", "size"), words=("words", "mean"), a=("days", "max"), b=("days", "min")
            )
            counts = seen.groupby(["author", "forum"]).size().unstack(fill_value=0)
            reach = (counts > 0).sum().nlargest(100)
            forums = np.sqrt(counts[reach[reach >= 5].index].div(activity.n, axis=0))
            for features in (means, np.log1p(activity), forums):
                print(months, _auc(features.loc[cohort.index].to_numpy(), cohort))


def _auc(features: np.ndarray, cohort: pd.DataFrame) -> float:
    from sklearn.linear_model import LogisticRegressionCV
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import GroupKFold, cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    from extremism.stats.forecast import STRENGTHS

    tuned = LogisticRegressionCV(Cs=STRENGTHS, cv=3, scoring="neg_log_loss", max_iter=5000)
    model = make_pipeline(StandardScaler(), tuned)
    scores = cross_val_predict(
        model, features, cohort.case, groups=cohort.set, cv=GroupKFold(5), method="predict_proba"
    )
    return roc_auc_score(cohort.case, scores[:, 1])


if __name__ == "__main__":
    if sys.argv[1:] == ["compare"]:
        _compare()
    elif sys.argv[1:]:
        _alternative(*sys.argv[1:])
    else:
        _features(Study())
