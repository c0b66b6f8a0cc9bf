"""Commands in processes of their own, other accounts, and servers like a user's own."""

import contextlib
import json
import os
import pwd
import signal
import socket
import subprocess
import sys
import sysconfig
import time
import uuid
from pathlib import Path

import psutil
import psycopg
import pytest

from extremism import data
from extremism.store import binaries, processes
from tests.support import SMALL_ENCODER

COMMAND = [sys.executable, "-m", "extremism"]
POSTS = [json.loads(line) for line in data.DEMO.read_text(encoding="utf-8").splitlines()]
DEBIAN_15 = Path("/usr/lib/postgresql/15/bin")
PASSWORD = "tr0ub4dor-horse"

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to act as another account or to mount")


def start(home, *arguments, wrapper=(), command=COMMAND, env=None, **options):
    """A command in a process group of its own, as a shell starts it."""
    settings = {"EXTREMISM_HOME": str(home), "EXTREMISM_ENCODER": SMALL_ENCODER} | (env or {})
    return subprocess.Popen(
        [*wrapper, *command, *map(str, arguments)],
        env={name: value for name, value in (os.environ | settings).items() if value is not None},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores Ctrl-C.
        **options,
    )


def finish(process, succeeds=True):
    """The command's output. Whether it succeeds or not, it shows no traceback."""
    output, messages = process.communicate(timeout=900)
    assert "Traceback" not in messages, messages
    assert succeeds is None or (process.returncode == 0) == succeeds, messages
    return output + messages


def run(home, *arguments, succeeds=True, **options):
    return finish(start(home, *arguments, **options), succeeds)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


def postmaster(server):
    return psutil.Process(int((server.data / "postmaster.pid").read_text().split()[0]))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def rows(url, statement, params=None):
    with psycopg.connect(url, autocommit=True) as conn:
        cursor = conn.execute(statement, params)
        return cursor.fetchall() if cursor.description else None


def contents(study):
    """Every row of the study's data, by table."""
    tables = study.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'extremism_data'")["tablename"]
    return {
        table: sorted(study.sql(f"SELECT row::text FROM extremism_data.{table} AS row")["row"])
        for table in tables
        if table not in ("settings", "changes")
    }


def on_disk(server, *phrases):
    """The files of the server, its logs included, that hold one of the phrases."""
    rows(server.url("postgres"), "CHECKPOINT")
    patterns = [argument for phrase in phrases for argument in ("-e", phrase)]
    found = subprocess.run(["grep", "-rlsF", *patterns, server.folder], capture_output=True, text=True)
    return found.stdout.splitlines()


def dump(study, *options):
    command = [binaries.program("pg_dump"), *options, study.db_url(show_password=True)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def nobody():
    account = pwd.getpwnam("nobody")
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": [], "cwd": "/"}


def ordinary_user():
    """Options for `start` that run it without root. Root's Python may be closed to other accounts."""
    if os.geteuid() != 0:
        return {}
    script = f"import site; site.addsitedir({sysconfig.get_path('purelib')!r}); from extremism.cli import main; main()"
    for python in (sys.executable, f"/usr/bin/python3.{sys.version_info.minor}"):
        command = [python, "-c", script]
        with contextlib.suppress(OSError):
            if subprocess.run([*command, "--version"], capture_output=True, **nobody()).returncode == 0:
                return {"command": command, **nobody()}
    pytest.skip("no other account can read this checkout and a Python for it")


class OwnServer:
    """A server with stock settings, reached over loopback with passwords."""

    def __init__(self, folder, major):
        self.folder, self.major, self.port = folder, major, free_port()
        (folder / "data").mkdir(mode=0o700)
        processes.give_away(folder / "data")
        self._run("initdb", "-U", "admin", "--auth=trust", "--encoding=UTF8", "--no-sync")
        (folder / "data/pg_hba.conf").write_text(
            "host all admin 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        )
        options = f"-p {self.port} -h 127.0.0.1 -k '' -c fsync=off -c timezone=Pacific/Auckland"
        self._run("pg_ctl", "start", "-o", options)
        rows(self.admin(), f"CREATE ROLE researcher LOGIN PASSWORD '{PASSWORD}'")

    def admin(self, url="/postgres"):
        """The administrator's address of the same database."""
        return f"postgresql://admin@127.0.0.1:{self.port}/{url.rpartition('/')[2]}"

    def database(self, setup="CREATE EXTENSION vector", options="OWNER researcher"):
        """A new database's address for `researcher`, who is no superuser."""
        name = f"d_{uuid.uuid4().hex[:8]}"
        rows(self.admin(), f"CREATE DATABASE {name} {options}")
        rows(self.admin(name), setup)
        return f"postgresql://researcher:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def _run(self, program, *arguments):
        log = self.folder / "log"
        with (self.folder / "lock").open("a") as lock:
            command = [
                (DEBIAN_15 if self.major == 15 else binaries.program(program).parent) / program,
                *arguments,
            ]
            assert processes.run(command, self.folder / "data", log, lock) == 0, log.read_text()
