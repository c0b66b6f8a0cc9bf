"""The embedded server: one per home, reached through a socket that only its owner can open."""

import contextlib
import fcntl
import hashlib
import os
import secrets
import shutil
import signal
import socket
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

import psycopg

from extremism.errors import ExtremismError
from extremism.store import binaries, processes

OWNER = "postgres"
DEFAULT_PORT = 5432
WAIT_SECONDS = 600  # Recovery after a crash can replay gigabytes.
UNSEEN_SECONDS = 10  # How long a lock may be held by no process in sight, such as one that is ending.
LONGEST_HOME = 800  # PostgreSQL cuts paths at 1,024 bytes.
LEAST_FREE_BYTES = 64 * 2**20

SETTINGS = {
    "unix_socket_permissions": "0700",
    "shared_buffers": "256MB",
    "work_mem": "64MB",
    "maintenance_work_mem": "512MB",
    "random_page_cost": "1.1",
    "jit": "off",
    "default_toast_compression": "lz4",
    "wal_level": "minimal",
    "max_wal_senders": "0",
    "max_wal_size": "2GB",
    "checkpoint_timeout": "15min",
    "timezone": "UTC",
    # A recycled file of the write-ahead log would keep erased text.
    "wal_recycle": "off",
    # A killed command's statement ends too, and frees its locks.
    "client_connection_check_interval": "1s",
    # Statements and their errors can quote posts and names, so neither is logged.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
    # Containers cap /dev/shm at 64 MB, which parallel queries outgrow.
    "dynamic_shared_memory_type": "sysv" if sys.platform == "linux" else "posix",
}
ACCESS = f"""\
local all {OWNER} trust
host all {OWNER} all reject
host all all 127.0.0.1/32 scram-sha-256
"""


class Server:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.folder = home / f"postgres-{binaries.MAJOR}"
        self.data = self.folder / "data"
        self.log = self.folder / "server.log"

    @property
    def sockets(self) -> Path:
        """The socket's folder. Its path may have about 100 bytes, so it cannot live in the home.

        The token keeps a new home apart from a deleted one at the same path, whose server may still run.
        """
        digest = hashlib.sha256(bytes(self.home) + self._read("token").encode()).hexdigest()
        return Path(f"/tmp/extremism-{os.geteuid()}-{digest[:16]}")

    @property
    def port(self) -> int:
        """The port that names the socket. It is open on loopback only after `start(listen=...)`."""
        return int(self._state().get("port") or DEFAULT_PORT)

    @property
    def listening(self) -> bool:
        return self.running() and bool(self._state().get("address"))

    def url(self, database: str) -> str:
        return f"postgresql://{OWNER}@/{quote(database)}?host={self.sockets}&port={self.port}"

    def running(self) -> bool:
        if not self.data.exists() or not self._owns_sockets():
            return False
        # The empty hostaddr keeps PGHOSTADDR from naming another server.
        address = f"{self.url('postgres')}&hostaddr=&connect_timeout=10"
        return psycopg.pq.PGconn.ping(address.encode()) == psycopg.pq.Ping.OK

    def start(self, listen: int | None = None) -> None:
        """Install, create and start whatever is missing. With `listen`, restart with that loopback port open."""
        if self._serves(listen):
            return
        if len(bytes(self.home)) > LONGEST_HOME:
            raise ExtremismError(
                f"The home's path is longer than {LONGEST_HOME} bytes. Set EXTREMISM_HOME to a shorter one."
            )
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        with self._lock("start.lock"):
            if not self.data.exists():
                self._create()
            if listen and not self._serves(listen):
                _require_free(listen)
                self._shut_down()
            for _ in self._waiting("answer"):
                if self.running():
                    return
                if self._idle():
                    break
                self._end_leftovers()
            self._launch(listen)
            for _ in self._waiting("answer"):
                if self.running():
                    return
                if self._idle():
                    raise self._failure("did not start")

    def stop(self) -> bool:
        """Stop the server, and say whether it was running."""
        if not self.data.exists():
            return False
        with self._lock("start.lock"):
            was_running = self._shut_down()
            if self._owns_sockets():
                shutil.rmtree(self.sockets)
        return was_running

    def processes(self) -> list[Any]:
        """The server's processes on this machine. The recorded name differs from today's if the home has moved."""
        names = {self.sockets.name, Path(self._state().get("sockets") or self.sockets).name}
        return processes.named(names, self.data.stat().st_uid)

    def _serves(self, listen: int | None) -> bool:
        return self.listening and self.port == listen if listen else self.running()

    def _create(self) -> None:
        initdb, draft = binaries.program("initdb"), self.data.with_suffix(".new")
        options = ["--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        with self._lock("alive.lock") as alive:  # This waits for the initdb of a command that was killed.
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(mode=0o700)
            processes.give_away(draft)
            if processes.run(
                [initdb, "-U", OWNER, "--auth=reject", "--no-sync", *options], draft, self.log, alive
            ):
                raise self._failure("could not be created")
        (draft / "pg_hba.conf").write_text(ACCESS)
        (draft / "token").write_text(secrets.token_hex(16))
        os.sync()
        draft.rename(self.data)

    def _launch(self, listen: int | None) -> None:
        postgres, sockets = binaries.program("postgres"), self.sockets
        with contextlib.suppress(FileExistsError):
            sockets.mkdir(mode=0o700)
        if sockets.lstat().st_uid == os.geteuid():
            os.lchown(sockets, self.data.stat().st_uid, -1)
        if not self._owns_sockets():
            raise ExtremismError(f"{sockets} is not this server's private folder. Remove it and try again.")
        # No process of this server is alive, so these are left from a crash, whatever pid they name.
        for stale in (self.data / "postmaster.pid", *sockets.iterdir()):
            stale.unlink(missing_ok=True)
        settings = SETTINGS | {
            "cluster_name": sockets.name,  # It stands in every process's title.
            "unix_socket_directories": str(sockets),
            "listen_addresses": "127.0.0.1" if listen else "",
            "port": str(listen or DEFAULT_PORT),
        }
        # The shell exits at once, so the server is nobody's child and outlives this command.
        command = ["/bin/sh", "-c", '"$@" &', "sh", postgres, *(f"--{k}={v}" for k, v in settings.items())]
        with self._lock("alive.lock") as alive:
            processes.run(command, self.data, self.log, alive)

    def _shut_down(self) -> bool:
        was_running = not self._idle()
        for _ in self._waiting("stop"):
            if self._idle():
                break
            self._end_leftovers(stopping=True)
        return was_running

    def _end_leftovers(self, *, stopping: bool = False) -> None:
        """End backends that outlived a killed postmaster, and a postmaster that should stop or has no socket."""
        import psutil

        ours = self.processes()
        head = [process for process in ours if str(process.pid) == self._state().get("pid")]
        if head and not stopping and self._owns_sockets() and any(self.sockets.iterdir()):
            return
        for process in head or ours:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGINT if head else signal.SIGQUIT)

    def _waiting(self, verb: str) -> Iterator[None]:
        """Yield at intervals, until the server has had time enough to do what `verb` says."""
        started = time.monotonic()
        while (waited := time.monotonic() - started) < WAIT_SECONDS:
            yield
            if waited > UNSEEN_SECONDS and not self.processes() and not self._idle():
                raise ExtremismError(
                    f"The server of {self.home} is running on another machine or in another container. "
                    "Run `extremism db stop` there, or share one server with --db."
                )
            time.sleep(min(0.01 + waited / 10, 0.5))
        raise self._failure(f"does not {verb}")

    def _state(self) -> dict[str, str]:
        """What postmaster.pid says. The server writes it a line at a time."""
        lines = self._read("postmaster.pid").split("\n")[:-1]
        return dict(zip(("pid", "data", "started", "port", "sockets", "address"), lines, strict=False))

    def _read(self, name: str) -> str:
        try:
            return (self.data / name).read_text(errors="replace")
        except FileNotFoundError:
            return ""

    def _owns_sockets(self) -> bool:
        """Anyone can make a folder in /tmp, so check whose it is before trusting a socket in it."""
        try:
            found = self.sockets.lstat()
        except FileNotFoundError:
            return False
        return found.st_uid == self.data.stat().st_uid and found.st_mode & 0o170777 == 0o040700

    def _idle(self) -> bool:
        """Whether no process of this server is alive, here or on another machine that shares the home."""
        try:
            with self._lock("alive.lock", fcntl.LOCK_NB):
                return True
        except BlockingIOError:
            return False

    @contextlib.contextmanager
    def _lock(self, name: str, flags: int = 0) -> Iterator[IO[str]]:
        with (self.folder / name).open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX | flags)
            yield file

    def _failure(self, what: str) -> ExtremismError:
        lines = self.log.read_text(errors="replace").strip().splitlines()
        # On a full disk the log cannot say so, and initdb gives back what it took before it ends.
        if shutil.disk_usage(self.folder).free < LEAST_FREE_BYTES:
            return ExtremismError(
                f"The embedded server {what}: the disk of {self.home} is full. Free some space and try again."
            )
        return ExtremismError(f"The embedded server {what}. The end of {self.log}:\n" + "\n".join(lines[-4:]))


def _require_free(port: int) -> None:
    """Checked before the restart, so that a taken port does not leave the server stopped."""
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, OverflowError) as error:
        raise ExtremismError(f"Port {port} cannot be opened: {error}. Choose another.") from None
