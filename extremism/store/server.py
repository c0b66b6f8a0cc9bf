"""The embedded server: one per home, reached through a socket that only its owner can open."""

import contextlib
import fcntl
import hashlib
import os
import pwd
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

import psycopg

from extremism.errors import ExtremismError
from extremism.store import binaries

OWNER = "postgres"
ROOT_ACCOUNT = "extremism"
DEFAULT_PORT = 5432
WAIT_SECONDS = 600  # Recovery after a crash can replay gigabytes.

SETTINGS = {
    "unix_socket_permissions": "0700",
    "shared_buffers": "256MB",
    "work_mem": "64MB",
    "maintenance_work_mem": "512MB",
    "random_page_cost": "1.1",
    "jit": "off",
    "wal_level": "minimal",
    "max_wal_senders": "0",
    "max_wal_size": "2GB",
    "checkpoint_timeout": "15min",
    "timezone": "UTC",
    # Statements and error details can quote posts, so neither is logged.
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
        # A socket's path may have about 100 bytes, so it cannot live in the home.
        self.sockets = Path(f"/tmp/extremism-{os.geteuid()}-{hashlib.sha256(bytes(home)).hexdigest()[:16]}")

    @property
    def port(self) -> int:
        """The port that names the socket. It is open on loopback only after `start(listen=...)`."""
        state = self._state()
        return int(state[3]) if len(state) > 3 else DEFAULT_PORT

    def url(self, database: str) -> str:
        return f"postgresql://{OWNER}@/{quote(database)}?host={self.sockets}&port={self.port}"

    def running(self) -> bool:
        if not self.data.exists() or not self._owns_sockets():
            return False
        try:
            psycopg.connect(self.url("postgres"), connect_timeout=10).close()
        except psycopg.OperationalError:
            return False
        return True

    def start(self, listen: int | None = None) -> None:
        """Install, create and start whatever is missing. With `listen`, restart with that loopback port open."""
        if listen is None and self.running():
            return
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        with self._lock("start.lock"):
            if listen is not None:
                self._shut_down()
            if not self.data.exists():
                self._create()
            deadline, launched = time.monotonic() + WAIT_SECONDS, False
            while not self.running():
                if self._idle():
                    if launched:
                        raise ExtremismError(f"The embedded server did not start. {self._last_words()}")
                    self._launch(listen)
                    launched = True
                elif time.monotonic() > deadline:
                    raise ExtremismError(f"The embedded server does not answer. {self._last_words()}")
                elif not launched:
                    self._end_leftovers()
                time.sleep(0.02)

    def stop(self) -> bool:
        """Stop the server, and say whether it was running."""
        if not self.data.exists():
            return False
        with self._lock("start.lock"):
            was_running = self._shut_down()
            if self._owns_sockets():
                shutil.rmtree(self.sockets)
        return was_running

    def _create(self) -> None:
        draft = self.data.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        if os.geteuid() == 0:
            os.chown(draft, *_root_account())
        options = ["--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        if self._run(
            [binaries.program("initdb"), "-U", OWNER, "--auth=reject", "--no-sync", *options], draft
        ):
            raise ExtremismError(f"The embedded server could not be created. {self._last_words()}")
        (draft / "pg_hba.conf").write_text(ACCESS)
        os.sync()
        draft.rename(self.data)

    def _launch(self, listen: int | None) -> None:
        with contextlib.suppress(FileExistsError):
            self.sockets.mkdir(mode=0o700)
            os.chown(self.sockets, self.data.stat().st_uid, -1)
        if not self._owns_sockets():
            raise ExtremismError(
                f"{self.sockets} is not this server's private folder. Remove it and try again."
            )
        # No process of this server is alive, so these are left from a crash, whatever pid they name.
        for stale in (self.data / "postmaster.pid", *self.sockets.iterdir()):
            stale.unlink(missing_ok=True)
        settings = SETTINGS | {
            "unix_socket_directories": str(self.sockets),
            "listen_addresses": "127.0.0.1" if listen else "",
            "port": str(listen or DEFAULT_PORT),
        }
        # The shell exits at once, so the server is nobody's child and outlives this command.
        detach: list[Any] = ["/bin/sh", "-c", '"$@" &', "sh", binaries.program("postgres")]
        self._run([*detach, *(f"--{name}={value}" for name, value in settings.items())], self.data)

    def _run(self, command: list[Any], data: Path) -> int:
        """Run as the data's owner. Every process that this starts holds alive.lock for as long as it lives."""
        with contextlib.ExitStack() as stack:
            kept = [stack.enter_context(self._lock("alive.lock")).fileno()]
            place, account = str(data), dict[str, Any]()
            if os.geteuid() == 0:
                # Through a descriptor the account reaches its own folder, while those above stay closed to it.
                kept.append(os.open(data, os.O_RDONLY))
                stack.callback(os.close, kept[-1])
                place = f"/proc/self/fd/{kept[-1]}"
                account = {"user": data.stat().st_uid, "group": data.stat().st_gid, "extra_groups": []}
            log = stack.enter_context(self.log.open("ab"))
            return subprocess.run(
                command,
                env={"PGDATA": place, "PATH": os.defpath, "LC_ALL": "C"},
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=kept,
                start_new_session=True,
                **account,
            ).returncode

    def _shut_down(self) -> bool:
        was_running = not self._idle()
        deadline = time.monotonic() + WAIT_SECONDS
        while not self._idle():
            if time.monotonic() > deadline:
                raise ExtremismError(f"The embedded server does not stop. {self._last_words()}")
            self._end_leftovers(postmaster=signal.SIGINT)
            time.sleep(0.05)
        return was_running

    def _end_leftovers(self, postmaster: signal.Signals | None = None) -> None:
        """End backends that outlived a killed postmaster; or, given a signal, pass it to a live postmaster."""
        import psutil

        state = self._state()
        ours = [
            p
            for p in psutil.process_iter(["name", "cwd"])
            if p.info == {"name": "postgres", "cwd": str(self.data)}
        ]
        head = [p for p in ours if state and str(p.pid) == state[0]]
        if head and not postmaster and self._owns_sockets() and any(self.sockets.iterdir()):
            return
        for process in head or ours:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGINT if head else signal.SIGQUIT)

    def _state(self) -> list[str]:
        """The lines of postmaster.pid: pid, data folder, start time, port, and more."""
        try:
            return (self.data / "postmaster.pid").read_text(errors="replace").splitlines()
        except FileNotFoundError:
            return []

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

    def _last_words(self) -> str:
        lines = self.log.read_text(errors="replace").strip().splitlines()
        return f"The end of {self.log}:\n" + "\n".join(lines[-4:])


def _root_account() -> tuple[int, int]:
    """An account for root's servers alone: as `nobody`, other services could read the data."""
    with contextlib.suppress(KeyError):
        return pwd.getpwnam(ROOT_ACCOUNT)[2:4]
    command = ["/usr/sbin/useradd", "--system", "--no-create-home", "--shell", "/bin/false", ROOT_ACCOUNT]
    try:
        subprocess.run(command, capture_output=True)
        return pwd.getpwnam(ROOT_ACCOUNT)[2:4]
    except (OSError, KeyError) as error:
        raise ExtremismError(
            f"PostgreSQL cannot run as root, and a system account named {ROOT_ACCOUNT} could not be made for it. "
            "Create that account, run as an ordinary user, or use --db."
        ) from error
