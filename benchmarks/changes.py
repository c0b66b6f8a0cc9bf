"""The commands that change a large study. It is spent by them, and is built again when next needed."""

from collections.abc import Iterator

from benchmarks.harness import RESULTS, Result, command, empty_study
from benchmarks.large import fill, large_study, posts_file

SCALE = "item_id,scale,text,reverse_keyed\n" + "".join(
    f"trust_{n},Trust,Most {people} can be trusted.,false\n"
    for n, people in enumerate(["neighbours", "strangers", "officials", "journalists", "scientists"])
)


def run(posts: int) -> Iterator[Result]:
    study, scale = large_study(posts), RESULTS / "scale.csv"
    scale.write_text(SCALE)
    try:
        yield from fill(study, posts, posts_file(posts // 100, first=posts), ", 1% more")
        for name, arguments in {
            "models use": ["eleven-1"],
            "items import": [scale],
        }.items():
            seconds, peak = command(study, *name.split(), *arguments)
            yield Result(name, posts, seconds, peak_mb=peak)
    finally:
        empty_study(study.name)
