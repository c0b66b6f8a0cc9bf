"""Where things are kept, and how a folder or a file comes to exist whole or not at all."""

import contextlib
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import platformdirs

from extremism.errors import ExtremismError

STAMP = ".complete"


def home(chosen: str | os.PathLike[str] | None = None) -> Path:
    """The folder of the embedded server's data."""
    folder = chosen or os.environ.get("EXTREMISM_HOME") or platformdirs.user_data_dir("extremism")
    return Path(folder).expanduser().resolve()


def cache() -> Path:
    """The folder of what can be fetched or built again: converted encoders and the server's binaries."""
    return platformdirs.user_cache_path("extremism")


def is_built(folder: Path) -> bool:
    return (folder / STAMP).exists()


def built(folder: Path, build: Callable[[Path], object]) -> Path:
    """Have `build` fill `folder`, unless it already has.

    The folder counts only once it is stamped, so whatever a killed build left is thrown away. It is built in
    place rather than renamed, since installed binaries hold their own path.
    """
    if is_built(folder):
        return folder
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not is_built(folder):
            if folder.exists():
                shutil.rmtree(folder)
            folder.mkdir()
            try:
                build(folder)
            except Exception as error:
                full = shutil.disk_usage(folder.parent).free < 2**20  # Few libraries say so themselves.
                shutil.rmtree(folder, ignore_errors=True)
                if full:
                    raise ExtremismError(
                        f"The disk of {folder.parent} is full. Free some space and try again."
                    ) from error
                raise
            os.sync()
            (folder / STAMP).touch()
    return folder


def destination(given: str | os.PathLike[str], *suffixes: str) -> Path:
    """An output's path, checked before any work. The suffix keeps a slip from overwriting another kind of file."""
    path = Path(given).expanduser()
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise ExtremismError(f"Cannot write {given}. Name a file that ends in {' or '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise ExtremismError(f"Cannot write {given}: there is no folder {path.parent}. Make it first.")
    return path


@contextlib.contextmanager
def written(path: Path) -> Iterator[BinaryIO]:
    """A file that only its owner can read, and that gets its name once it is complete."""
    draft = path.with_name(f"{path.name}.partial")
    draft.unlink(missing_ok=True)  # A killed run left it.
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
