"""PostgreSQL and pgvector from conda-forge, installed on first use."""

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


def program(name: str, major: int = MAJOR) -> Path:
    """The path of `postgres`, `initdb`, `pg_dump` or another of PostgreSQL's programs."""
    prefix = (SYSTEM_CACHE if os.geteuid() == 0 else paths.cache()) / f"postgres-{major}"
    umask = os.umask(0o022)
    try:
        return paths.built(prefix, lambda folder: _install(folder, major)) / "bin" / name
    finally:
        os.umask(umask)


def _install(prefix: Path, major: int) -> None:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    import rattler

    async def install(downloads: Path) -> None:
        records = await rattler.solve(
            ["conda-forge"],
            [f"postgresql {major}.*", "pgvector >=0.8"],
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)

    log.info("Installing PostgreSQL %d and pgvector. This is done once.", major)
    # A thread of its own, since a notebook already runs an event loop.
    with tempfile.TemporaryDirectory(dir=prefix) as downloads, ThreadPoolExecutor(1) as thread:
        try:
            thread.submit(asyncio.run, install(Path(downloads))).result()
        except Exception as error:  # rattler's errors share no base class.
            raise ExtremismError(
                f"PostgreSQL could not be installed from conda-forge: {error}. "
                "Check your connection, or name a server of your own with --db."
            ) from error
