"""The embedded server: who can reach it, and what it comes back from."""

import contextlib
import fcntl
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import psycopg
import pytest

from extremism import ExtremismError, Study, paths
from extremism.store import binaries, connection
from extremism.store import server as server_module
from extremism.store.server import Server
from tests.operations import tools
from tests.operations.tools import needs_root, postmaster, rows, wait_until


def marked(server):
    server.start()
    rows(server.url("postgres"), "CREATE TABLE mark AS SELECT 'kept' AS word")


def comes_back(server):
    server.start()
    return rows(server.url("postgres"), "TABLE mark") == [("kept",)]


def test_first_commands_started_together_start_one_server(server):
    commands = [tools.start(server.home, "db", "url") for _ in range(3)]

    assert len({tools.finish(command) for command in commands}) == 1
    assert server.log.read_text().count("starting PostgreSQL") == 1
    assert rows(server.url("default"), "SELECT count(*) FROM items") == [(89,)]


def test_it_comes_back_from_each_way_of_dying(server):
    marked(server)

    # A busy backend does not notice that its postmaster is dead.
    with connection.connect(server.url("postgres")) as busy:
        backend = psutil.Process(busy.info.backend_pid)
        busy.pgconn.send_query(b"DO $$ BEGIN LOOP END LOOP; END $$")
        wait_until(lambda: "DO" in " ".join(backend.cmdline()))
        postmaster(server).kill()
        assert comes_back(server)

    postmaster(server).children()[0].kill()
    wait_until(lambda: "reinitializing" in server.log.read_text())
    assert comes_back(server)

    shutil.rmtree(server.sockets)  # as a cleaner of /tmp would
    assert comes_back(server)


def test_a_recorded_pid_that_went_to_another_program_is_left_alone(server):
    marked(server)
    state = (server.data / "postmaster.pid").read_text().partition("\n")[2]
    server.stop()
    with subprocess.Popen(["sleep", "600"]) as bystander:
        (server.data / "postmaster.pid").write_text(f"{bystander.pid}\n{state}")
        survived = comes_back(server) and server.stop() and bystander.poll() is None
        bystander.kill()
    assert survived


def test_a_home_can_be_moved_or_deleted_under_its_running_server(server, tmp_path):
    first = Server(tmp_path / "first")
    marked(first)
    sockets = first.sockets
    first.home.rename(server.home)
    assert comes_back(server)
    shutil.rmtree(sockets)

    old, sockets = postmaster(server), server.sockets
    shutil.rmtree(server.home)
    marked(server)
    with contextlib.suppress(psutil.NoSuchProcess):  # Without its files, it may have crashed already.
        old.send_signal(signal.SIGQUIT)
        wait_until(lambda: old.status() == psutil.STATUS_ZOMBIE)
    assert server.running()
    shutil.rmtree(sockets)


def test_a_server_on_another_machine_that_shares_the_home_is_not_started_twice(server, monkeypatch):
    marked(server)
    server.stop()
    monkeypatch.setattr(server_module, "UNSEEN_SECONDS", 0)
    with (server.folder / "alive.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(ExtremismError, match="running on another machine"):
            server.start()

    server.sockets.mkdir(mode=0o755)
    with pytest.raises(ExtremismError, match="not this server's private folder"):
        server.start()
    server.sockets.rmdir()
    assert comes_back(server)


def test_a_port_is_open_only_on_request_and_never_to_the_owner_role(server):
    marked(server)
    assert rows(server.url("postgres"), "SHOW listen_addresses") == [("",)]
    before = postmaster(server)
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(ExtremismError, match="Choose another"),
    ):
        server.start(listen=taken.getsockname()[1])
    assert postmaster(server) == before

    server.start(listen=(port := tools.free_port()))
    listening = postmaster(server)
    server.start(listen=port)
    assert postmaster(server) == listening
    with pytest.raises(psycopg.OperationalError, match="rejects connection"):
        psycopg.connect(f"postgresql://postgres@127.0.0.1:{port}/postgres")


@needs_root
def test_another_local_user_can_neither_connect_nor_read_the_data(study):
    psql = [binaries.program("psql"), "-X", study.db_url(), "-c", "TABLE posts"]
    assert subprocess.run(psql, capture_output=True).returncode == 0

    assert b"Permission denied" in subprocess.run(psql, capture_output=True, **tools.nobody()).stderr
    assert postmaster(study._server).username() == "extremism"
    for folder in (study._server.folder, study._server.data):
        assert folder.stat().st_mode & 0o077 == 0


@needs_root
def test_root_can_stop_it_without_the_right_to_trace_as_in_a_container(server):
    marked(server)
    tools.run(server.home, "db", "stop", wrapper=["setpriv", "--bounding-set=-sys_ptrace"])
    assert not server.running()


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's folders")
def test_an_ordinary_user_with_a_long_home_recovers_from_a_killed_first_installation():
    user = tools.ordinary_user()
    with tempfile.TemporaryDirectory() as top:
        home = Path(top, *["Éléonore d'Aubigné's folder " + "x" * 70] * 3)
        home.mkdir(parents=True)
        for folder in (top, home):
            os.chown(folder, user.get("user", -1), -1)
        env = {"HOME": str(home), "XDG_CACHE_HOME": None, "XDG_DATA_HOME": None, "EXTREMISM_HOME": None}
        options = {"env": env, "umask": 0, **user}
        try:
            for sign in (
                ".cache/extremism/postgres-18/bin",
                ".local/share/extremism/postgres-18/data.new/base",
            ):
                command = tools.start(None, "db", "url", **options)
                wait_until(lambda: (home / sign).exists() or command.poll() is not None)  # noqa: B023
                command.kill()
                tools.finish(command, succeeds=False)
            query = "SELECT count(*), (timestamptz '2020-01-01 12:00Z' AT TIME ZONE 'Asia/Tokyo')::text FROM items"
            assert "89,2020-01-01 21:00" in tools.run(None, "sql", query, "--format", "csv", **options)
            assert (home / ".local/share/extremism").stat().st_mode & 0o077 == 0
        finally:
            tools.run(None, "db", "stop", **options)
            for link in Path("/var/tmp").glob("extremism-*"):
                if link.resolve().is_relative_to(top):
                    link.unlink()


def test_a_home_that_postgres_cannot_name_is_refused(tmp_path):
    with pytest.raises(ExtremismError, match="EXTREMISM_HOME to a shorter"):
        Study(home=tmp_path.joinpath(*["x" * 200] * 5)).db_url()


def test_libpq_settings_meant_for_another_server_do_not_redirect_a_study(server, monkeypatch):
    server.start(listen=tools.free_port())  # A redirected connection would then reach only this server.
    monkeypatch.setenv("PGHOSTADDR", "127.0.0.1")
    with connection.connect(connection.embedded_url(server, "pilot")) as conn:
        assert conn.execute("SELECT inet_server_addr()").fetchone() == (None,)


@pytest.mark.parametrize("name", ["postgres", "../up", 'quote"d', "x" * 49, "line\n"])
def test_a_name_that_cannot_be_a_database_is_refused(home, name):
    with pytest.raises(ExtremismError, match="cannot name a study"):
        Study(name, home=home).db_url()


def test_a_half_built_folder_is_never_used(tmp_path):
    script = (
        "import os, pathlib, sys; from extremism import paths; "
        "paths.built(pathlib.Path(sys.argv[1]), lambda f: ((f / 'half').touch(), os.kill(os.getpid(), 9)))"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "cache"])
    assert (tmp_path / "cache/half").exists()

    folder = paths.built(tmp_path / "cache", lambda folder: (folder / "whole").touch())
    paths.built(folder, lambda folder: (folder / "again").touch())
    assert [path.name for path in folder.glob("[!.]*")] == ["whole"]
