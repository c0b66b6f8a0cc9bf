"""What an encoder is, and which exact one a name stands for."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from extremism.errors import ExtremismError

if TYPE_CHECKING:
    import numpy as np


class Encoder(Protocol):
    precision: str

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """One unit float32 vector per text."""


@dataclass(frozen=True)
class Spec:
    """A model's name or folder, and its hub commit or the hash of its files."""

    name: str
    revision: str

    @property
    def is_folder(self) -> bool:
        return Path(self.name).is_absolute()


# The paper's encoder, at the commit that the built-in models were fitted with.
DEFAULT = Spec("mixedbread-ai/mxbai-embed-large-v1", "b33106f585b9ce46904ad7443a3b52b7a63e231c")


def canonical_name(name: str) -> str:
    """A folder's absolute path, or a hub name with its publisher."""
    if (folder := Path(name).expanduser()).is_dir():
        return str(folder.resolve())
    return name if "/" in name else f"sentence-transformers/{name}"


def resolve(name: str) -> Spec:
    """Pin a name to a revision. The hub is asked only about a model that was never downloaded."""
    name = canonical_name(name)
    if name == DEFAULT.name:
        return DEFAULT
    if Path(name).is_dir():
        return Spec(name, _folder_hash(Path(name)))
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    files = ["config.json", "modules.json"]
    for local in (True, False):
        try:
            with disable_progress_bars():
                folder = snapshot_download(name, allow_patterns=files, local_files_only=local)
            return Spec(name, Path(folder).name)
        except Exception as error:  # The hub's errors share no base class.
            cause = error
    raise ExtremismError(
        f"The encoder {name!r} is not a folder, and could not be fetched from huggingface.co "
        f"({type(cause).__name__}). Check the name and your connection."
    ) from cause


def _folder_hash(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not any(part.startswith(".") for part in path.relative_to(folder).parts):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]
