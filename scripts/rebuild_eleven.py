"""Rebuild a version of the built-in model from the research corpora, and print its model card's tables.

    python -m scripts.rebuild_eleven 2 ../shared/corpora

The posts are loaded into the study `eleven-2`, so an interrupted run carries on where it stopped.
A released version never changes: this script shows where its numbers come from, and makes the next one.
"""

import argparse
import json
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from extremism import Study, encoders, model, tables
from extremism.model import Model, Settings
from extremism.stats import fitting
from extremism.stats.moments import Sample, correlation
from extremism.stats.patterns import table4
from extremism.store import fitting as stored
from extremism.store.filters import Filters
from scripts import reference_sample

SETTINGS = {1: Settings(factors=11), 2: Settings(factors=11, balance=True)}
KNOWN_GROUPS = """
    SELECT corpus AS name, factor, mean FROM corpus_scores
    UNION ALL SELECT forum, factor, mean FROM forum_scores WHERE forum IN ('communism', 'Anarchism')
"""


def as_eleven(fitted: Model, sample: Sample, columns: fitting.Columns, version: int) -> Model:
    """The paper's factors in its order: the fitted one where it replicates, else the printed loadings."""
    paper = table4()
    places = [[factor.paper_factor for factor in fitted.factors].index(name) for name in paper.names]
    # Every study inherits these factors, so earning a name is not enough: one must also be stable.
    factors = [
        replace(factor, replicates=factor.replicates and (factor.stability or 0) >= fitting.STABLE)
        for factor in (fitted.factors[place] for place in places)
    ]
    printed = paper.on(columns.items).T
    weights = np.array(
        [f.weights if f.replicates else row for f, row in zip(factors, printed, strict=True)]
    ).T
    r = correlation(columns.covariance(sample.total))
    weights /= np.sqrt(np.diag(weights.T @ r @ weights))  # Every score gets an SD of 1.
    correlations, quantiles = columns.score_summary(sample, weights)
    rebuilt = []
    for f, factor in enumerate(factors):
        phi = [
            factor.factor_correlations[place] if factor.replicates and other.replicates else None
            for place, other in zip(places, factors, strict=True)
        ]
        if not factor.replicates:
            factor = replace(
                factor,
                loadings=printed[f].tolist(),
                scored_by="printed loadings",
                top_items=fitting.top_items(printed[f], columns.items),
                variance_share=None,
            )
        rebuilt.append(
            replace(
                factor,
                name=paper.names[f],
                weights=weights[:, f].tolist(),
                factor_correlations=phi,
                score_correlations=correlations[f],
                quantiles=quantiles[f],
            )
        )
    warnings = fitting.doubts(fitted.diagnostics, fitted.items, rebuilt, fitted.selection)
    if missing := [factor.name for factor in rebuilt if not factor.replicates]:
        warnings.append(f"Not replicated, so scored from the paper's printed loadings: {', '.join(missing)}.")
    diagnostics = replace(fitted.diagnostics, warnings=warnings)
    return replace(fitted, name=model.BUILT_IN, version=version, factors=rebuilt, diagnostics=diagnostics)


def save(eleven: Model) -> None:
    rounded = json.loads(msgspec.json.encode(eleven), parse_float=lambda text: float(f"{float(text):.7g}"))
    model.built_in_path(eleven.version).write_bytes(model.dumps(msgspec.convert(rounded, Model)))


def embedded(name: str, posts: list[dict], **options: Any) -> Study:
    study = Study(name, encoder=encoders.DEFAULT.name)
    # The splits by author follow the pseudonyms. These authors are hashes already, so a known key is safe.
    study.sql("UPDATE extremism_data.pseudonym_key SET key = sha256('eleven')")
    with tempfile.TemporaryDirectory() as folder:
        study.ingest(reference_sample.write(posts, Path(folder) / "posts.jsonl"), **options)
    study.embed()
    return study


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("version", type=int, choices=SETTINGS)
    parser.add_argument("corpora", type=Path)
    options = parser.parse_args()
    posts, held_out = reference_sample.select(options.corpora)
    if options.version == 1:
        posts = reference_sample.read(options.corpora, "pool")

    study = embedded(f"{model.BUILT_IN}-{options.version}", posts)
    settings = SETTINGS[options.version]
    with study._connect() as conn:
        available, encoding = stored.current_items(conn), stored.encoding_of(conn)
    sample, selection = stored.read_sample(study._connect, available, Filters(), settings)
    columns = fitting.Columns(list(available), list(available))
    fitted = fitting.fit(model.BUILT_IN, sample, columns, settings, encoding, selection)
    save(as_eleven(fitted, sample, columns, options.version))

    check = embedded(f"{model.BUILT_IN}-held-out", held_out, keep=["hate"])
    for each in (study, check):
        name = f"rebuilt {datetime.now(UTC):%F %T}"
        each.models_import(model.built_in_path(options.version), name=name, activate=True)
    means = study.sql(KNOWN_GROUPS).pivot(index="factor", columns="name", values="mean").reset_index()
    for table in (study.sql("SELECT * FROM factors"), means, check.validate("hate"), check.validate()):
        print(tables.as_table(table))


if __name__ == "__main__":
    main()
