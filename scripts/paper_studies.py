"""Run the analyses behind docs/results.md, and print their tables.

    python -m scripts.paper_studies CORPORA_FOLDER

The first run embeds several thousand posts into the studies `college` and `political`. Later runs take under a minute.
"""

import logging
import sys
import tempfile
from pathlib import Path

import pandas as pd

from extremism import Study, tables
from scripts import reference_sample

FORECAST_CASES, TRAJECTORY_CASES = 60, 40
FORUMS = ("Anarchism", "Conservative")


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n## {title}\n\n{tables.as_table(table)}", flush=True)


def college(folder: Path) -> None:
    study = Study("college")
    study.ingest(folder / "college.jsonl.gz", corpus="college")
    # One control each and one history length, so that the trajectory's cohort is part of the forecast's.
    cohort = {"target": "GradSchool", "controls": 1, "embed": True}
    forecast = study.forecast(**cohort, max_cases=FORECAST_CASES, features=["items", "embedding"])
    show("Forecast", forecast)
    precision = study.results(forecast.attrs["analysis_id"], show="precision")
    show("Precision", precision.query("months_before == 0 and features == 'factors'"))
    for without_target in (False, True):
        options = {"max_cases": TRAJECTORY_CASES, "min_history": 12, "without_target": without_target}
        show(f"Trajectory, {without_target=}", study.trajectory(**cohort, **options, show="change"))


def political(folder: Path) -> None:
    study = Study("political")
    sample = reference_sample.select(folder)[0]
    posts = [post for post in sample if post["corpus"] == "political" and post["forum"] in FORUMS]
    with tempfile.TemporaryDirectory() as scratch:
        study.ingest(reference_sample.write(posts, Path(scratch) / "political.jsonl"))
    study.embed()
    for protocol in ("sound", "paper"):
        show(f"Compare, {protocol}", study.compare("forum", *FORUMS, protocol=protocol))


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("extremism").setLevel(logging.INFO)
    for analysis in (college, political):
        analysis(Path(sys.argv[1]))
