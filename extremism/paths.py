"""Where things are kept, and how a folder comes to exist whole or not at all."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

import platformdirs


def home(chosen: str | os.PathLike[str] | None = None) -> Path:
    """The folder of the embedded server's data."""
    folder = chosen or os.environ.get("EXTREMISM_HOME") or platformdirs.user_data_dir("extremism")
    return Path(folder).expanduser().resolve()


def cache() -> Path:
    """The folder of what can be fetched or built again: converted encoders and the server's binaries."""
    return platformdirs.user_cache_path("extremism")


def built(folder: Path, build: Callable[[Path], object]) -> Path:
    """Have `build` fill `folder`, unless it already has.

    The folder counts only once it is stamped, so whatever a killed build left is thrown away. It is built in
    place rather than renamed, since installed binaries hold their own path.
    """
    stamp = folder / ".complete"
    if stamp.exists():
        return folder
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not stamp.exists():
            if folder.exists():
                shutil.rmtree(folder)
            folder.mkdir()
            build(folder)
            os.sync()
            stamp.touch()
    return folder
