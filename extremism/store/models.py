"""Factor models in a study. Each keeps its document, and the weights that SQL scores with."""

from itertools import count

import msgspec
import psycopg
from msgspec.structs import replace

from extremism.errors import ExtremismError
from extremism.model import BUILT_IN, Model, built_ins, checked, is_built_in
from extremism.store import aggregates, items
from extremism.store.connection import lock
from extremism.store.queries import value

NO_MODEL = "No model is active. Fit one with `extremism fit --activate`."


def adopt_encoder(conn: psycopg.Connection, name: str, revision: str) -> None:
    """Call in a transaction when a study is created, or changes encoder before its first embedding.

    A new study gets the newest built-in as `eleven`, and keeps that version under that name for good.
    """
    if BUILT_IN not in names(conn):
        install(conn, list(built_ins().values())[-1])
    belongs = "document #>> '{encoding,revision}' = %(revision)s"
    conn.execute(
        f"UPDATE extremism_data.models SET active = false WHERE active AND NOT {belongs}",
        {"revision": revision},
    )
    conn.execute(
        f"UPDATE extremism_data.models SET active = true WHERE name = %(name)s AND {belongs}"
        " AND NOT EXISTS (SELECT FROM extremism_data.models WHERE active)",
        {"name": BUILT_IN, "revision": revision},
    )


def names(conn: psycopg.Connection) -> list[str]:
    return [name for (name,) in conn.execute("SELECT name FROM extremism_data.models ORDER BY model_id")]


def active(conn: psycopg.Connection) -> str | None:
    return value(conn, "SELECT name FROM extremism_data.models WHERE active")


def free_name(conn: psycopg.Connection, name: str | None) -> str:
    """The name, if a new model may take it. Without one, the first of fit-1, fit-2... that is free."""
    taken = names(conn)
    if name is None:
        return next(f"fit-{n}" for n in count(1) if f"fit-{n}" not in taken)
    if is_built_in(name):
        raise ExtremismError(f"The name {name!r} belongs to the built-in model. Choose another with --name.")
    if name in taken:
        raise ExtremismError(
            f"The study already has a model named {name!r}, and models are frozen. "
            "Choose another --name, or remove that one with `extremism models delete`."
        )
    return name


def unused_built_ins(conn: psycopg.Connection) -> dict[str, Model]:
    """The versions of the built-in model that the study has never used, named as they would be stored."""
    own, taken = load(conn, BUILT_IN).version, names(conn)
    return {
        name: replace(model, name=name)
        for name, model in built_ins().items()
        if model.version != own and name not in taken
    }


def load(conn: psycopg.Connection, name: str | None) -> Model:
    """A model of the study or a version of the built-in one. Without a name, the active model."""
    if name is None and (name := active(conn)) is None:
        raise ExtremismError(NO_MODEL)
    if document := value(conn, "SELECT document::text FROM extremism_data.models WHERE name = %s", [name]):
        return msgspec.json.decode(document, type=Model)
    if name in (unused := unused_built_ins(conn)):
        return unused[name]
    if name == f"{BUILT_IN}-{(own := load(conn, BUILT_IN)).version}":
        return own
    raise ExtremismError(f"There is no model {name!r}. The choices are {', '.join([*names(conn), *unused])}.")


def install(conn: psycopg.Connection, model: Model) -> None:
    """Store a model. Wordings that are new to the study must then be embedded, in the same transaction."""
    model = checked(model)
    positions = items.add(conn, [item.item for item in model.items], current=False)
    model_id = value(
        conn,
        "INSERT INTO extremism_data.models (name, encoder, document) VALUES (%s, %s, %s::jsonb) RETURNING model_id",
        [model.name, model.encoding.encoder, msgspec.json.encode(model).decode()],
    )
    for position, factor in enumerate(model.factors, 1):
        intercept, weights = model.raw_weights(factor)
        conn.execute(
            "INSERT INTO extremism_data.model_factors VALUES (%s, %s, %s, %s, %s)",
            [model_id, position, factor.name, intercept, factor.quantiles],
        )
        conn.execute(
            "INSERT INTO extremism_data.model_weights"
            " SELECT %s, %s, * FROM unnest(%s::integer[], %s::float8[], %s::float8[])",
            [model_id, position, positions, factor.loadings, weights],
        )


def activate(conn: psycopg.Connection, name: str) -> None:
    """Switch every view to a model. Readers see all of the old one or all of the new."""
    with conn.transaction():
        lock(conn, "refresh")
        conn.execute("UPDATE extremism_data.models SET active = false WHERE active")
        conn.execute("UPDATE extremism_data.models SET active = true WHERE name = %s", [name])
        aggregates.refresh(conn, force=True)


def position_of(model: Model, factor: str) -> int:
    """The place of a factor in its model, from 1. Case does not matter."""
    for position, candidate in enumerate(model.factors, 1):
        if candidate.name.casefold() == factor.strip().casefold():
            return position
    choices = ", ".join(candidate.name for candidate in model.factors)
    raise ExtremismError(f"The model {model.name!r} has no factor {factor!r}. Its factors are {choices}.")


def rename_factor(conn: psycopg.Connection, model: Model, factor: str, name: str) -> None:
    """Call in a transaction that holds the refresh lock."""
    position = position_of(model, factor)
    factors = [replace(f, name=name) if at == position else f for at, f in enumerate(model.factors, 1)]
    if sum(f.name.casefold() == name.casefold() for f in factors) > 1:
        raise ExtremismError(
            f"Another factor of {model.name!r} is already named {name!r}. Choose a new name."
        )
    model_id = value(
        conn,
        "UPDATE extremism_data.models SET document = %s::jsonb WHERE name = %s RETURNING model_id",
        [msgspec.json.encode(checked(replace(model, factors=factors))).decode(), model.name],
    )
    conn.execute(
        "UPDATE extremism_data.model_factors SET factor = %s WHERE model_id = %s AND position = %s",
        [name, model_id, position],
    )
    if model.name == active(conn):
        aggregates.refresh(conn, force=True)


def delete(conn: psycopg.Connection, name: str) -> None:
    with conn.transaction():
        lock(conn, "refresh")
        if is_built_in(load(conn, name).name):
            raise ExtremismError("The built-in model cannot be deleted.")
        if name == active(conn):
            raise ExtremismError(f"{name!r} is active. Switch to another with `extremism models use` first.")
        conn.execute("DELETE FROM extremism_data.models WHERE name = %s", [name])
