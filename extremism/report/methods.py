"""How the numbers were made: as a manifest, and as a paragraph for a paper that is written from it."""

import contextlib
import hashlib
import json
import platform
from collections import Counter
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import PurePath
from typing import Any

import msgspec

from extremism import __version__
from extremism.model import Model, dumps, is_built_in
from extremism.report import factors, posts, words
from extremism.report.profiles import SMALL
from extremism.store.reporting import Facts

PAPER = (
    "Unifying the Extremes: Developing a Unified Model for Detecting and Predicting Extremist Traits and "
    "Radicalization"
)
LIBRARIES = (
    "sentence-transformers", "torch", "onnxruntime", "tokenizers", "pycld2", "factor_analyzer",
    "numpy", "scipy", "scikit-learn", "pandas", "matplotlib",
)  # fmt: skip
EXTRACTIONS = {"minres": "minimum residuals", "ml": "maximum likelihood", "pa": "principal axes"}
SCORINGS = {"regression": "the regression method", "tenberge": "ten Berge's method"}
ANALYSES = {
    (
        "compare",
        "sound",
    ): (
        "Groups were compared on author-weighted means, with authors or forums as the independent units and "
        "Holm's adjustment over factors."
    ),
    (
        "compare",
        "paper",
    ): "Under the original paper's protocol, groups were compared by Student's t-test on posts.",
    (
        "forecast",
        "sound",
    ): (
        "Joining was forecast by logistic regression on earlier posts, tested on held-out authors against "
        "controls matched on date and activity."
    ),
    (
        "forecast",
        "paper",
    ): (
        "Under the original paper's protocol, joining was forecast by logistic regression against unmatched "
        "controls, as the mean AUC of five folds."
    ),
    (
        "trajectory",
        "sound",
    ): (
        "Scores around joining were smoothed by LOESS on each side of the joining date, for joiners and "
        "matched controls, with bands from resampling authors."
    ),
    (
        "trajectory",
        "paper",
    ): (
        "Under the original paper's protocol, scores around joining were smoothed by LOESS, with a random "
        "joining date for each control."
    ),
}


def manifest(facts: Facts) -> dict[str, Any]:
    """Plain JSON values. Files are known by hash and not by name, since a file is often named after a person."""
    settings, model = facts.settings, facts.model
    document = {
        "written_at": datetime.now(UTC).replace(microsecond=0),
        "aggregates": {"refreshed_at": settings.get("refreshed_at"), "stale": facts.stale},
        "posts": {
            "passed_filters": facts.eligible,
            "counted": facts.counted,
            "unsampled": facts.unsampled,
            "excluded": facts.exclusions,
        },
        # What --corpus and --forum say is no filter, and may name a withheld cell.
        "inputs": [
            load | {"options": {k: v for k, v in load["options"].items() if k not in ("corpus", "forum")}}
            for load in facts.inputs
        ],
        "encoder": {
            # A folder's path may name its owner.
            "name": PurePath(name).name if PurePath(name := settings["encoder"]).is_absolute() else name,
            "revision": settings["revision"],
            "precision": settings.get("precision"),
            "number_formats": settings.get("number_formats", []),
            "seeds": settings.get("embed_seeds", []),
        },
        "model": model and _model(model),
        "items": [asdict(item.item) for item in model.items] if model else [],
        "analyses": [
            {
                name: getattr(analysis, name)
                for name in (
                    "analysis_id",
                    "kind",
                    "label",
                    "protocol",
                    "settings",
                    "seed",
                    "fingerprint",
                    "created_at",
                    "outdated",
                )
            }
            for analysis in facts.analyses
            if analysis.tables
        ],
        "validations": facts.validations[["label", "selection", "seed", "outdated"]]
        .drop_duplicates()
        .to_dict("records"),
        "versions": {
            "extremism": __version__,
            "python": platform.python_version(),
            **facts.versions,
            **_libraries(),
        },
    }
    return _unnamed(msgspec.to_builtins(document))


def _model(model: Model) -> dict[str, Any]:
    return {
        "name": model.name,
        "version": model.version,
        "built_in": is_built_in(model.name),
        "sha256": hashlib.sha256(dumps(model)).hexdigest(),
        "posts": model.diagnostics.posts,
        "settings": model.settings,
        "selection": {"corpora": len(model.selection.corpora), "forums": len(model.selection.forums) or None}
        | {name: getattr(model.selection, name) for name in ("authors", "since", "until")},
        "factors": [{"name": factor.name, "scored_by": factor.scored_by} for factor in model.factors],
    }


def _libraries() -> dict[str, str]:
    found = {}
    for library in LIBRARIES:
        with contextlib.suppress(PackageNotFoundError):
            found[library] = version(library)
    return found


def _unnamed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unnamed(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_unnamed, value))
    return words.unnamed(value) if isinstance(value, str) else value


def as_json(document: dict[str, Any]) -> str:
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def paragraph(facts: Facts, document: dict[str, Any]) -> str:
    if not (facts.model and (facts.counted or document["analyses"])):
        return ""
    used = {(analysis["kind"], analysis["protocol"]) for analysis in document["analyses"]}
    sentences = [
        f"Posts were analysed with extremism {__version__}, which implements the method of “{PAPER}”.",
        *_preparing(facts),
        *_embedding(facts.model, document["encoder"]),
        *_factoring(facts.model),
        posts.sampling(facts),
        "Means are over posts, with 95% t intervals from standard errors clustered by author; a post with "
        f"no known author is its own cluster. Cells with {SMALL} were withheld.",
        *(sentence for key, sentence in ANALYSES.items() if key in used),
        "Scores measure how much a text resembles the items, and not whether its author agrees with them.",
    ]
    return " ".join(filter(None, sentences))


def _preparing(facts: Facts) -> list[str]:
    options = [load["options"] for load in facts.inputs]

    def values(option: str) -> str:
        return " or ".join(sorted({str(given[option]) for given in options if option in given}))

    steps = [
        "HTML entities were decoded",
        f"quoted lines were {'kept' if facts.settings.get('keep_quotes') else 'dropped'}",
    ]
    if not facts.settings.get("keep_names"):
        steps += ["user mentions were masked", "authors were replaced by keyed pseudonyms"]
    sentences = [f"{words.listed(steps)}."]
    selections = {
        "only_forum": "chosen forums",
        "only_authors": "chosen authors",
        "since": f"posts from {values('since').replace('T00:00:00+00:00', '')} on",
        "until": f"posts before {values('until').replace('T00:00:00+00:00', '')}",
        "sample": f"a random share of {values('sample')}, drawn by {values('sample_by')} with seed {values('seed')}",
    }
    if chosen := [text for option, text in selections.items() if values(option)]:
        alike = len({json.dumps([given.get(option) for option in selections]) for given in options}) == 1
        sentences.append(f"{'The' if alike else 'Part of the'} input was limited to {words.listed(chosen)}.")
    language = {"en": "in English", "any": "in any language"}.get(
        values("language"), f"in the languages {values('language')}"
    )
    rule = f", which required {values('min_words')} or more words {language}" if options else ""
    total = facts.eligible + sum(facts.exclusions.values())
    excluded = f" (excluded: {posts.reasons(facts)})" if facts.exclusions else ""
    return [
        *sentences,
        f"Of {words.count(total, 'post')}, {facts.eligible:,} passed the filters{rule}{excluded}.",
    ]


def _embedding(model: Model, encoder: dict[str, Any]) -> list[str]:
    sources = Counter(item.wording_source for item in model.items)
    own = {
        "reconstructed": "model-written reconstructions and not the published wording",
        "user": "our own wording",
    }
    caveats = [f"{sources[source]} are {text}" for source, text in own.items() if sources[source]]
    return [
        "Each post was split into chunks of up to 100 words and embedded with "
        f"{words.name(encoder['name'])} (revision {encoder['revision'][:8]}; "
        f"{words.listed(encoder['number_formats'])}). Its score on each of {len(model.items)} items from "
        f"{words.count(len({item.scale for item in model.items}), 'scale')} is the mean cosine similarity "
        "of its chunks with the item.",
        *[f"Of the items, {words.listed(caveats)}."] * bool(caveats),
    ]


def _factoring(model: Model) -> list[str]:
    settings, found = model.settings, model.diagnostics
    return [
        "Factor scores come from "
        f"{factors.described(model)}{', with each corpus given equal weight' * settings.balance}.",
        f"With reverse-keyed items negated, it extracts {words.count(len(model.factors), 'factor')} by "
        f"{EXTRACTIONS[settings.method]}, with {settings.rotation} rotation, and scores them by "
        f"{SCORINGS[settings.scores]} (KMO {words.number(found.kmo)}; Horn's parallel analysis supports "
        f"{found.horn_factors}).",
        factors.from_printed(model),
    ]
