"""The report's time and size, beside those at a tenth of the posts. No other tool writes such a page."""

import contextlib
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Result, command, timed
from benchmarks.large import TARGET, large_study
from extremism import Study
from extremism.errors import ExtremismError

PATHS = {
    "report": [],
    "report --examples": ["--examples"],
    "report --figures": ["--figures", "{folder}/figures"],
}


def run(posts: int) -> Iterator[Result]:
    whole, tenth = _measure(large_study(posts)), _measure(large_study(posts // 10))
    for path, (seconds, peak, note) in whole.items():
        growth = f"{seconds / tenth[path][0]:.2f} times as long as at a tenth of the posts"
        yield Result(path, posts, seconds, peak_mb=peak, note=f"{note}; {growth}")


def _measure(study: Study) -> dict[str, tuple[float, float | None, str]]:
    """Seconds, peak megabytes and a note per path, with one stored analysis of each kind for it to show."""
    analyses = [partial(study.compare, "corpus", "corpus0", "corpus1")]
    analyses += [partial(method, TARGET) for method in (study.forecast, study.trajectory)]
    stored, measured = [], {}
    try:
        for analysis in analyses:
            # A small study has too few joiners. The note says how many analyses the page has.
            with contextlib.suppress(ExtremismError):
                stored.append(analysis().attrs["analysis_id"])
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder) / "report.html"

            def note() -> str:
                return f"page {page.stat().st_size / 1e6:.2f} MB with {len(stored)} analyses"

            for path, options in PATHS.items():
                arguments = [option.format(folder=folder) for option in options]
                measured[path] = *command(study, "report", "-o", page, *arguments), note()
            measured["Study.report"] = timed(partial(study.report, page), repeats=2), None, note()
    finally:
        for analysis_id in stored:
            study.results(analysis_id, delete=True)
    return measured
