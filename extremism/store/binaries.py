"""PostgreSQL and pgvector from conda-forge, installed on first use."""

import contextlib
import hashlib
import logging
import os
import tempfile
from pathlib import Path

from extremism import paths
from extremism.errors import ExtremismError

log = logging.getLogger(__name__)

# A major version is a storage format: data written by one does not open in the next.
MAJOR = 18
# The server cannot run as root, and its own account cannot enter root's cache.
SYSTEM_CACHE = Path("/var/cache/extremism")
# The installer writes the prefix into the binaries, over a placeholder of 255 bytes.
LONGEST_PREFIX = 240


def program(name: str) -> Path:
    """The path of `postgres`, `initdb`, `pg_dump` or another of PostgreSQL's programs."""
    prefix = (SYSTEM_CACHE if os.geteuid() == 0 else paths.cache()) / f"postgres-{MAJOR}"
    if not paths.is_built(prefix):
        umask = os.umask(0o022)  # The server's account must read what root installs.
        try:
            paths.built(prefix, _install)
        finally:
            os.umask(umask)
    return _short(prefix) / "bin" / name


def _short(prefix: Path) -> Path:
    """The prefix itself or, if it is too long, a link to it that lasts across reboots."""
    if len(bytes(prefix)) <= LONGEST_PREFIX:
        return prefix
    link = Path(f"/var/tmp/extremism-{hashlib.sha256(bytes(prefix)).hexdigest()[:16]}")
    with contextlib.suppress(FileExistsError):
        link.symlink_to(prefix)
    if link.lstat().st_uid != os.geteuid() or link.resolve() != prefix.resolve():
        raise ExtremismError(
            f"{link} is not yours. Have it removed, or set XDG_CACHE_HOME to a shorter path."
        )
    return link


def _install(prefix: Path) -> None:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    import rattler

    async def install(downloads: Path) -> None:
        records = await rattler.solve(
            ["conda-forge"],
            [f"postgresql {MAJOR}.*", "pgvector >=0.8"],
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records,
            prefix,
            cache_dir=downloads / "packages",
            show_progress=False,
            alternative_target_prefix=_short(prefix),
        )

    log.info("Installing PostgreSQL %d and pgvector. This is done once.", MAJOR)
    # A thread of its own, since a notebook already runs an event loop.
    with tempfile.TemporaryDirectory(dir=prefix) as downloads, ThreadPoolExecutor(1) as thread:
        try:
            thread.submit(asyncio.run, install(Path(downloads))).result()
        except Exception as error:  # rattler's errors share no base class.
            raise ExtremismError(
                f"PostgreSQL could not be installed from conda-forge: {str(error).splitlines()[0].rstrip('.')}. "
                f"Check your connection and the free space in {prefix.parent}, or name a server of your own with --db."
            ) from error
