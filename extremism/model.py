"""A factor model as a document: all that is needed to score posts and to judge the fit, and no post."""

import json
import operator
import re
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta, Struct

from extremism import data
from extremism.errors import ExtremismError

BUILT_IN = "eleven"
LARGEST_FILE = 50_000_000
SEEDS = 2**32
MOST_ITEMS = 500
MOST_FACTORS = 100  # The aggregates take several columns per factor, and Postgres allows 1,664.

Method = Literal["minres", "ml", "pa"]
Rotation = Literal["promax", "oblimin", "varimax", "target"]
Scoring = Literal["regression", "tenberge"]
Name = Annotated[str, Meta(min_length=1, max_length=200, pattern=r"\A[^\x00-\x1f]+\Z")]
Count = Annotated[int, Meta(ge=0, lt=2**31)]
# Weights and intercepts are stored as float32.
Number = Annotated[float, Meta(ge=-1e6, le=1e6)]


class Encoding(Struct, frozen=True, kw_only=True):
    """How the posts behind the model were turned into item scores."""

    encoder: Name
    revision: Name
    keep_quotes: bool = False


class Settings(Struct, frozen=True, kw_only=True):
    """The choices of a fit. With `factors` unset, Horn's analysis chooses."""

    factors: int | None = None
    method: Method = "minres"
    rotation: Rotation = "promax"
    target: str | None = None
    scores: Scoring = "regression"
    balance: bool = False
    seed: Annotated[int, Meta(ge=0, lt=SEEDS)] = 0


class Selection(Struct, frozen=True, kw_only=True):
    """Which posts were asked for, and how many each corpus gave."""

    corpora: dict[str, int]
    unscored: int = 0
    forums: list[str] = []
    authors: int | None = None
    since: str | None = None
    until: str | None = None


class ModelItem(Struct, frozen=True, kw_only=True):
    """One wording, with the mean and SD of its raw cosine in the model's sample."""

    item_id: Name
    scale: Name
    text: Annotated[str, Meta(min_length=1)]
    reverse_keyed: bool
    wording_source: str
    citation: str | None
    mean: Annotated[float, Meta(ge=-1, le=1)]
    sd: Annotated[float, Meta(ge=1e-6, le=2)]
    kmo: float
    communality: float
    heywood: bool

    @property
    def item(self) -> data.Item:
        return data.Item(**{field.name: getattr(self, field.name) for field in fields(data.Item)})


class Factor(Struct, frozen=True, kw_only=True):
    """Loadings and weights follow the model's items and apply to keyed, standardised item scores.

    The two lists of correlations follow the model's factors.
    """

    name: Name
    loadings: list[Number]
    weights: list[Number]
    scored_by: Literal["regression", "tenberge", "printed loadings"]
    paper_factor: str | None
    congruence: float | None
    replicates: bool
    top_items: list[str]
    variance_share: float | None
    stability: float | None
    lowest_stability: float | None
    factor_correlations: list[float | None]
    score_correlations: list[float]
    quantiles: Annotated[list[Number], Meta(min_length=101, max_length=101)]


class Eigenvalue(Struct, frozen=True, kw_only=True):
    eigenvalue: float
    null_mean: float
    threshold: float


class Scale(Struct, frozen=True, kw_only=True):
    scale: str
    items: Count
    alpha: float
    random_alpha: float
    random_alpha_95: float
    omega: float | None = None
    random_omega: float | None = None
    random_omega_95: float | None = None


class Diagnostics(Struct, frozen=True, kw_only=True):
    posts: Count
    effective_posts: float
    kmo: float
    bartlett_chi_square: float
    bartlett_df: Count
    bartlett_p: float
    first_factor_share: float
    horn_factors: Count
    naming_threshold: float | None
    converged: bool
    eigenvalues: list[Eigenvalue]
    scales: list[Scale]
    warnings: list[str]


class Model(Struct, frozen=True, kw_only=True):
    format: Literal[1]
    name: Name
    version: Annotated[int, Meta(ge=1, le=1_000_000)] = 1
    encoding: Encoding
    settings: Settings
    selection: Selection
    items: Annotated[list[ModelItem], Meta(min_length=1, max_length=MOST_ITEMS)]
    factors: Annotated[list[Factor], Meta(min_length=1, max_length=MOST_FACTORS)]
    diagnostics: Diagnostics

    def __post_init__(self) -> None:
        if len({item.item_id for item in self.items}) < len(self.items):
            raise ValueError("two items have the same item_id")
        if len({factor.name.casefold() for factor in self.factors}) < len(self.factors):
            raise ValueError("two factors have the same name")
        for factor in self.factors:
            if not len(factor.loadings) == len(factor.weights) == len(self.items):
                raise ValueError(f"factor {factor.name!r} needs one loading and one weight per item")
            if not len(factor.factor_correlations) == len(factor.score_correlations) == len(self.factors):
                raise ValueError(f"factor {factor.name!r} needs one correlation per factor")

    def raw_weights(self, factor: Factor) -> tuple[float, list[float]]:
        """The intercept and weights that give the factor's score from raw cosines."""
        weights = [
            (-weight if item.reverse_keyed else weight) / item.sd
            for item, weight in zip(self.items, factor.weights, strict=True)
        ]
        return -sum(weight * item.mean for item, weight in zip(self.items, weights, strict=True)), weights


def require_seed(seed: int) -> None:
    if not 0 <= seed < SEEDS:
        raise ExtremismError(f"--seed must be from 0 to {SEEDS - 1}.")


def settings_of(**choices: Any) -> Settings:
    for option, kind in (("method", Method), ("rotation", Rotation), ("scores", Scoring)):
        if choices[option] not in get_args(kind):
            raise ExtremismError(
                f"--{option} is one of {', '.join(get_args(kind))}, not {choices[option]!r}."
            )
    if choices["target"] and choices["rotation"] != "target":
        raise ExtremismError("--target goes with --rotation target.")
    require_seed(choices["seed"])
    # NumPy's integers, which a loop over an array gives, cannot be written as JSON.
    choices |= {
        name: operator.index(choices[name]) for name in ("factors", "seed") if choices[name] is not None
    }
    return Settings(**choices)


def summary(model: Model) -> str:
    found = model.diagnostics
    p_value = "p < 0.001" if found.bartlett_p < 0.001 else f"p = {found.bartlett_p:.3f}"
    return (
        f"Fitted {model.name!r}: {len(model.items)} items, {found.posts:,} posts. Factors: {len(model.factors)} "
        f"(Horn's analysis supports {found.horn_factors}). KMO {found.kmo:.3f}; Bartlett's chi-square "
        f"{found.bartlett_chi_square:,.0f} on {found.bartlett_df:,} df, {p_value}."
    )


def checked(model: Model) -> Model:
    """The model, once it has passed the checks that a file would have to pass."""
    try:
        return msgspec.convert(msgspec.to_builtins(model), Model)
    except msgspec.ValidationError as error:
        raise ExtremismError(
            f"The model cannot be saved: {error}. A name is 1 to 200 characters, on one line."
        ) from error


def read(path: Path) -> Model:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
        if len(content) > LARGEST_FILE:
            raise ValueError(f"it is over {LARGEST_FILE // 10**6} MB")
        # The standard decoder takes the byte-order marks and UTF-16 that editors and PowerShell write.
        document = json.loads(content)
        encoded = msgspec.json.encode(document)
        if b"\\u0000" in encoded.replace(b"\\\\", b""):
            raise ValueError("it holds a NUL character")
        return msgspec.json.decode(encoded, type=Model)
    except OSError as error:
        raise ExtremismError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise ExtremismError(
            f"{path} is not a model file: {error}. Use a file written by `extremism models export`."
        ) from error


def dumps(model: Model) -> bytes:
    """Indented JSON, with each list of numbers on one line."""
    indented = msgspec.json.format(msgspec.json.encode(model), indent=1)
    return re.sub(rb"\[\n[-+.,\deul\sn]+\]", lambda numbers: b"".join(numbers[0].split()), indented) + b"\n"


def is_built_in(name: str) -> bool:
    """Whether the name is kept for the built-in model: `eleven`, or one version of it, such as `eleven-1`."""
    return bool(re.fullmatch(rf"{BUILT_IN}(-\d+)?", name))


def built_in_path(version: int) -> Path:
    return data.FOLDER / f"{BUILT_IN}-{version}.json"


def built_ins() -> dict[str, Model]:
    """Every version of the built-in model by its full name, oldest first."""
    models = sorted(map(read, data.FOLDER.glob(f"{BUILT_IN}-*.json")), key=lambda model: model.version)
    return {f"{BUILT_IN}-{model.version}": model for model in models}
