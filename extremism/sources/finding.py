"""From what the user names (files, folders, globs, `-`, DataFrames) to tables, by content and not by name."""

import glob
import hashlib
import io
import os
import re
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any

from extremism.errors import ExtremismError
from extremism.sources import convokit, typed
from extremism.sources.delimited import delimited
from extremism.sources.grids import Recogniser
from extremism.sources.json_documents import is_wrapper, json_document, replies_in
from extremism.sources.json_lines import json_lines, parse
from extremism.sources.streams import Hashed, decompressed, eight_bit, pieces
from extremism.sources.table import DamagedFile, Table, look_ahead

STANDARD_INPUT = "-"

# Names matter only inside a folder or a zip, to tell data from what lies beside it.
_DATA_FILE = re.compile(
    r"(?i)(\.(jsonl?|ndjson|csv|tsv|tab|xlsx|xlsm|xls|ods|parquet|pq|zip|gz|zst|zstd|bz2|xz)"
    r"|^R[CS]_\d{4}-\d\d|_(comments|submissions))$"
)
_NOT_DATA = (".", "~$", "__MACOSX")
_JSON_ARRAY = re.compile(rb"\s*\[\s*([\[\]{]|$)")
_BINARY = (b"PK\x03\x04", b"PK\x05\x06", b"PAR1", b"\xd0\xcf\x11\xe0")
_UNSUPPORTED = {
    b"SQLite format": "an SQLite database",
    b"%PDF": "a PDF",
    b"7z\xbc\xaf": "a 7z archive",
    b"ARROW1": "a Feather file",
}

Place = Path | zipfile.Path


def expand(source: Any) -> list[Any]:
    """The files that a path, a folder or a glob stands for. Anything else stands for itself."""
    if not isinstance(source, str | os.PathLike) or source == STANDARD_INPUT:
        return [source]
    path = Path(source).expanduser()
    matches = [path] if os.path.exists(path) else sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH110, PTH207
    if not matches:
        raise ExtremismError(f"{source}: no such file or folder. Check the path.")
    files = [file for match in matches for file in (_data_files(match) if match.is_dir() else [match])]
    if not files:
        raise ExtremismError(
            f"{source}: the folder holds no JSON, CSV, Excel, Parquet or compressed file. Name the files."
        )
    return list(dict.fromkeys(files))


def can_reopen(source: Any) -> bool:
    return source.is_file() if isinstance(source, Path) else not isinstance(source, str)


def _data_files(folder: Any) -> list[Any]:
    entries = sorted((e for e in folder.iterdir() if not e.name.startswith(_NOT_DATA)), key=lambda e: e.name)
    if utterances := [entry for entry in entries if entry.name in convokit.UTTERANCES]:
        return utterances[-1:]
    # Beside a Telegram export lie the attachments of its messages.
    if any(entry.name == "result.json" for entry in entries):
        entries = [entry for entry in entries if not (entry.is_dir() and entry.name in ("files", "chats"))]
    found = []
    for entry in entries:
        if entry.is_dir():
            found += [] if isinstance(entry, Path) and entry.is_symlink() else _data_files(entry)
        elif _DATA_FILE.search(entry.name):
            found.append(entry)
    return found


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put a file's name before what goes wrong with it."""
    try:
        yield
    except DamagedFile as error:
        raise ExtremismError(f"{name}: {error}") from None
    except (zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
        raise ExtremismError(
            f"{name}: the archive is truncated or cannot be read ({error}). Download or copy it again."
        ) from None
    except OSError as error:
        raise ExtremismError(f"{name}: cannot be read ({error.strerror or error}).") from None


@dataclass(frozen=True)
class Opener:
    recognises: Recogniser
    encoding: str | None = None

    def tables(self, source: Any) -> Generator[Table, None, None]:
        """The tables of one result of `expand`. Each is open until the next is asked for."""
        if isinstance(source, Path):
            with naming(str(source)), source.open("rb") as file:
                path = str(source.resolve()) if source.is_file() else None
                yield from self._tables(file, source, str(source), path)
        elif isinstance(source, str):
            with naming("standard input"):
                yield from self._tables(sys.stdin.buffer, None, "standard input", None)
        elif hasattr(source, "iloc") and hasattr(source, "columns"):
            yield typed.data_frame(source)
        else:
            raise ExtremismError(f"Cannot read a {type(source).__name__}. Give a path or a pandas DataFrame.")

    def _tables(self, file: IO[bytes], place: Place | None, name: str, path: str | None) -> Iterator[Table]:
        with ExitStack() as stack:
            hashed = Hashed(file)
            raw = stack.enter_context(io.BufferedReader(hashed))
            stream = stack.enter_context(decompressed(raw))
            head, content = look_ahead(pieces(stream), 1, len)
            sha256: Any = hashed.sha256
            if not b"".join(head).startswith(_BINARY):
                found: Any = [self._text_table(content, place, stack)]
            else:
                # These formats keep their index at the end, so they need a file that can seek.
                if stream is raw and isinstance(place, Path) and place.is_file():
                    sha256 = lambda: sha256_of(place)  # noqa: E731
                else:
                    file = stack.enter_context(tempfile.TemporaryFile())
                    file.writelines(content)
                archive = stack.enter_context(zipfile.ZipFile(file)) if head[0].startswith(b"PK") else None
                if archive and {"xl/workbook.xml", "content.xml"}.isdisjoint(archive.namelist()):
                    yield from self._members(archive, place, name, path)
                    return
                is_parquet = head[0].startswith(b"PAR1")
                found = [typed.parquet(file)] if is_parquet else typed.sheets(file, self.recognises)
            for table in found:
                sheet = f" [{table.name}]" if table.name else ""
                table.name, table.path, table.sha256 = name + sheet, path and path + sheet, sha256
                table.file = place if isinstance(place, Path) and place.is_file() else None
                yield table

    def _members(
        self, archive: zipfile.ZipFile, place: Place | None, name: str, path: str | None
    ) -> Iterator[Table]:
        if isinstance(place, zipfile.Path):
            raise DamagedFile("it is a zip inside a zip. Unpack the outer one first.")
        if any(member.flag_bits & 1 for member in archive.infolist()):
            raise DamagedFile("the zip needs a password. Unpack it first.")
        for member in _data_files(zipfile.Path(archive)):
            inner = f"{name}/{member.at}"
            with naming(inner), member.open("rb") as file:
                yield from self._tables(file, member, inner, path and f"{path}/{member.at}")

    def _text_table(self, content: Iterator[bytes], place: Place | None, stack: ExitStack) -> Table:
        head, content = look_ahead(eight_bit(content, self.encoding), 1, len)
        start = b"".join(head)
        for magic, what in _UNSUPPORTED.items():
            if start.startswith(magic):
                raise DamagedFile(
                    f"it is {what}, which cannot be read. Export the posts as CSV or JSON Lines."
                )
        if start[257:262] == b"ustar":
            raise DamagedFile("it is a tar archive. Unpack it, and name the folder.")
        if _JSON_ARRAY.match(start):
            table = json_document(content)
        elif _is_json_lines(start):
            table = json_lines(content)
        elif start.lstrip().startswith(b"{"):
            table = json_document(content)
        elif place and place.name.lower().endswith(".json") and start.strip():
            raise DamagedFile("it does not start with [ or {, as JSON does. Take out what comes before them.")
        else:
            return delimited(content, self.recognises)
        if place and place.name in convokit.UTTERANCES:
            folder: Any = place.parent
            conversations = folder / convokit.CONVERSATIONS
            if conversations.exists():
                titles = pieces(stack.enter_context(conversations.open("rb")))
                return convokit.with_titles(table, eight_bit(titles, self.encoding))
        return table


def _is_json_lines(start: bytes) -> bool:
    """Whether the top of a file has a post on a line of its own. Its very first lines may be bad."""
    lines = [line for line in start.split(b"\n", 100)[:100] if line.strip()]
    if not lines or lines[0].strip() == b"{" or lines[0].rstrip().endswith(b"["):
        return False
    opens_as_json = lines[0].lstrip().startswith(b"{")
    objects = [parse(line) for line in chain(lines[:1], (x for x in lines[1:] if x.startswith(b"{")))]
    records = [record for record in objects if isinstance(record, dict)]
    if not records:
        # One record may be longer than what has been read so far.
        keys = start[:4096]
        return opens_as_json and len(lines) > 1 and not re.search(rb'"(kind|messages|data)"|,\s*\n', keys)
    if is_wrapper(records[0]) or any(any(replies_in(record)) for record in records):
        return False
    # A CSV cell may quote JSON, but then with doubled quotation marks, which do not parse.
    return opens_as_json or any(records)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
