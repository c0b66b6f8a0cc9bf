"""The tables, views and functions that analysts added to a study. PostgreSQL's own tools back them up."""

import logging
import os
import re
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import psycopg

from extremism.errors import ExtremismError
from extremism.store import binaries, connection, schema
from extremism.store.queries import query, value
from extremism.store.requirements import SCHEMAS

log = logging.getLogger(__name__)

MEMBER = "additions.dump"


def names(conn: psycopg.Connection) -> list[str]:
    return [
        name for (name,) in conn.execute(query("additions"), schema.made_names(conn) | {"schemas": SCHEMAS})
    ]


def save(conn: psycopg.Connection, archive: zipfile.ZipFile, embedded_url: str | None) -> None:
    """Add them to a backup, as of the connection's snapshot."""
    if not (found := names(conn)):
        return
    if not embedded_url:  # A database of the user's may hold much that has nothing to do with the study.
        log.warning(
            "The backup leaves out this database's %d other tables, views and functions. pg_dump can save those.",
            len(found),
        )
        return
    snapshot = value(conn, "SELECT pg_export_snapshot()")
    options = ["-Fc", f"--snapshot={snapshot}", *(f"--exclude-schema={name}" for name in SCHEMAS)]
    with _start(
        "pg_dump", *options, url=embedded_url, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as dump:
        with archive.open(MEMBER, "w", force_zip64=True) as member:
            shutil.copyfileobj(dump.stdout, member)
        if (complaint := dump.communicate()[1]) and dump.returncode:
            raise ExtremismError(f"Your own tables and views could not be backed up: {_text(complaint)}")


def restore(archive: zipfile.ZipFile, ours: schema.Names, url: str) -> None:
    """All of them or none, so an object that exists under one of their names is left as it is."""
    if MEMBER not in archive.namelist():
        return
    with tempfile.TemporaryDirectory() as folder:
        dump, chosen, script = archive.extract(MEMBER, folder), Path(folder, "list"), Path(folder, "script")
        listed = "|".join(map(re.escape, ours["views"] + ours["functions"]))
        skipped = re.compile(
            rf" (public (\w+ )?({listed})[ (.]|EXTENSION (- )?vector |(SCHEMA|- SCHEMA) (- )?public )"
        )
        entries = _text(_start("pg_restore", "--list", dump, stdout=subprocess.PIPE).communicate()[0])
        chosen.write_text(
            "\n".join(e for e in entries.split("\n") if not skipped.search(e)), encoding="utf-8"
        )
        options = ["--no-owner", "--no-acl", "--use-list", chosen, "--file=-", dump]
        with _start("pg_restore", *options, stdout=subprocess.PIPE) as source, script.open("wb") as file:
            # PostgreSQL 15 and 16 lack this setting.
            file.writelines(line for line in source.stdout if line != b"SET transaction_timeout = 0;\n")
        complaint = b"The dump is damaged."
        if source.returncode == 0:
            options = ["-X", "--single-transaction", "--set=ON_ERROR_STOP=1", "--file", script]
            psql = _start("psql", *options, url=url, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
            complaint = psql.communicate()[1]
            if psql.returncode == 0:
                return
    log.warning(
        "The study is restored, but not the tables and views that were added to it: %s\n"
        "The backup is a zip file, and pg_restore can read them from its %s.",
        _text(complaint).partition("\n")[0].rpartition("ERROR:  ")[2],
        MEMBER,
    )


def _start(program: str, *arguments: Any, url: str | None = None, **streams: Any) -> Any:
    """Anyone can read a command line, so a password goes in the environment."""
    environment = dict(os.environ)
    if url:
        options = connection.parse(url)
        arguments = (*arguments, "--no-password", "--dbname", connection.without_secrets(url))
        if "password" in options:
            environment["PGPASSWORD"] = options["password"]
        if options.get("host", "").startswith("/"):
            environment.pop("PGHOSTADDR", None)
    return subprocess.Popen([binaries.program(program), *arguments], env=environment, **streams)


def _text(output: bytes) -> str:
    return output.decode(errors="replace").strip()
