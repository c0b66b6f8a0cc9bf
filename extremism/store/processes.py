"""Run PostgreSQL's programs under the right account, and find their processes again."""

from __future__ import annotations

import contextlib
import os
import pwd
import subprocess
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from extremism.errors import ExtremismError

if TYPE_CHECKING:
    import psutil

ROOT_ACCOUNT = "extremism"


def give_away(folder: Path) -> None:
    """PostgreSQL refuses to run as root, so root's data goes to an account that does nothing else."""
    if os.geteuid() != 0:
        return
    if sys.platform != "linux":
        raise ExtremismError("PostgreSQL cannot run as root. Run this without sudo.")
    try:
        os.chown(folder, *_root_account())
    except (OSError, KeyError) as error:
        raise ExtremismError(
            f"PostgreSQL cannot run as root, and {folder} could not be given to a system account named "
            f"{ROOT_ACCOUNT}. Create that account, run as an ordinary user, or use --db."
        ) from error


def _root_account() -> tuple[int, int]:
    """Not `nobody`, as which other services could read the data."""
    with contextlib.suppress(KeyError):
        return pwd.getpwnam(ROOT_ACCOUNT)[2:4]
    command = ["/usr/sbin/useradd", "--system", "--no-create-home", "--shell", "/bin/false", ROOT_ACCOUNT]
    subprocess.run(command, capture_output=True)
    return pwd.getpwnam(ROOT_ACCOUNT)[2:4]


def run(command: Sequence[Any], data: Path, log: Path, lock: IO[str]) -> int:
    """Run as the owner of `data`. Every process that this starts holds `lock` for as long as it lives."""
    with contextlib.ExitStack() as stack:
        kept, place, account = [lock.fileno()], str(data), dict[str, Any]()
        if os.geteuid() == 0:
            # Through a descriptor the account reaches its own folder, while those above stay closed to it.
            kept.append(os.open(data, os.O_RDONLY))
            stack.callback(os.close, kept[-1])
            place = f"/proc/self/fd/{kept[-1]}"
            account = {"user": data.stat().st_uid, "group": data.stat().st_gid, "extra_groups": []}
        output = stack.enter_context(log.open("ab"))
        return subprocess.run(
            command,
            env={"PGDATA": place, "PATH": os.defpath, "LC_ALL": "C"},
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=kept,
            start_new_session=True,
            **account,
        ).returncode


def named(names: Collection[str], uid: int) -> list[psutil.Process]:
    """The account's postgres processes whose title holds one of the names.

    A recorded pid may have gone to another program, and root in a container may read little else of a process.
    """
    import psutil

    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.name() == "postgres" and process.uids().real == uid:
                title = " ".join(process.cmdline())
                if any(name in title for name in names):
                    found.append(process)
    return found
