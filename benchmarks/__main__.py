"""Run the benchmarks. Each module's `run(posts)` yields its results."""

import importlib
import sys
from dataclasses import asdict

import click
import pandas as pd

from benchmarks.harness import HOME, RESULTS, SHARED
from extremism import Study, tables

NAMES = (
    "embed",
    "cluster",
    "intervals",
    "scoring",
    "ingest",
    "commands",
    "lookups",
    "fit",
    "forecast",
    "report",
    "operations",
    "changes",
)


@click.command()
@click.argument("names", nargs=-1)
@click.option(
    "--posts", "sizes", type=int, multiple=True, default=[10_000], help="Sizes of the large studies."
)
def main(names: tuple[str, ...], sizes: tuple[int, ...]) -> None:
    """Time the product beside its alternatives. Run it on a quiet machine."""
    if not SHARED.is_dir():
        sys.exit(f"The benchmarks need real posts in {SHARED / 'corpora'}. See docs/performance.md.")
    RESULTS.mkdir(parents=True, exist_ok=True)
    try:
        for name in names or NAMES:
            module = importlib.import_module(f"benchmarks.{name}")
            for posts in getattr(module, "SIZES", sizes):
                table = pd.DataFrame(map(asdict, module.run(posts)))
                table.insert(5, "ratio", table["its_seconds"].astype(float) / table["seconds"])
                table.to_csv(RESULTS / f"{name}_{posts}.csv", index=False)
                click.echo(tables.as_table(table))
    finally:
        Study(home=HOME).db_stop()


if __name__ == "__main__":  # Dask's workers import this module.
    main()
