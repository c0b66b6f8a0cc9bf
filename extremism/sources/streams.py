"""From a file's bytes to blocks of text: decompression, encodings and the limit on a line."""

import bz2
import codecs
import functools
import gzip
import hashlib
import io
import json
import lzma
import sys
import zipfile
import zlib
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

from extremism.sources.table import BATCH_BYTES, MAX_RECORD_BYTES, DamagedFile, too_long

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# Pushshift compresses with a 2 GiB window, which decoders refuse unless told.
ZSTD_OPTIONS: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
_READ_BYTES = 2**18


class Hashed(io.RawIOBase):
    """Passes a stream through, taking its SHA-256 and telling how far it has come."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._digest = hashlib.sha256()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        self._digest.update(data)
        return len(data)

    def sha256(self) -> str:
        while self.read(_READ_BYTES):
            pass
        return self._digest.hexdigest()


def decompressed(stream: Any) -> Any:
    """The stream's content, whatever its name says about compression."""
    magic = stream.peek(10)
    if magic.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=stream)
    # A zstd file may open with a skippable frame, as pzstd writes.
    if magic.startswith(b"\x28\xb5\x2f\xfd") or magic[1:4] == b"\x2a\x4d\x18":
        return zstd.ZstdFile(stream, options=ZSTD_OPTIONS)
    if magic.startswith(b"BZh") and magic[4:10] in (b"1AY&SY", b"\x17rE8P\x90"):
        return bz2.BZ2File(stream)
    if magic.startswith(b"\xfd7zXZ\x00"):
        return lzma.LZMAFile(stream)
    return stream


def pieces(stream: Any) -> Iterator[bytes]:
    """The content in pieces of about a batch, and all of it up to any damage."""
    parts: list[bytes] = []
    size = 0
    problem = None
    try:
        while part := stream.read1(_READ_BYTES):
            parts.append(part)
            size += len(part)
            if size >= BATCH_BYTES:
                yield b"".join(parts)
                parts, size = [], 0
    except EOFError:
        problem = "the file is truncated: its compressed data ends early. Download or copy it again."
    except (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile) as error:
        problem = f"the file is damaged ({error}). Download or copy it again."
    if parts:
        yield b"".join(parts)
    if problem:
        raise DamagedFile(problem)


def eight_bit(content: Iterator[bytes], encoding: str | None) -> Iterator[bytes]:
    """The content without a byte-order mark, and as UTF-8 if it is UTF-16, UTF-32 or in a stated encoding."""
    first = next(content, b"")
    encoding = encoding or json.detect_encoding(first)
    if encoding.startswith("utf-8"):
        yield first.removeprefix(codecs.BOM_UTF8)
        yield from content
        return
    try:
        for text in codecs.iterdecode(chain([first], content), encoding, "surrogatepass"):
            yield text.encode(errors="surrogatepass").removeprefix(codecs.BOM_UTF8)
    except UnicodeError:
        raise DamagedFile(
            f"the file is truncated, or is not {encoding} text. Save it as UTF-8, or pass --encoding."
        ) from None


def decode(line: bytes) -> str:
    """A line of UTF-8 or Windows-1252. Going line by line, one stray byte cannot garble the rest."""
    return line.decode() if line.isascii() else _ftfy().guess_bytes(line)[0]


@functools.cache
def _ftfy() -> Any:
    """Slow to import, and most dumps are ASCII."""
    import ftfy

    return ftfy


def blocks(content: Iterator[bytes]) -> Iterator[bytes]:
    """The content, cut between lines. It ends early at a line past the limit, which `split_lines` refuses."""
    rest = b""
    for piece in content:
        # A CR at the very end may be the first half of CRLF.
        cut = piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1
        if cut:
            yield rest + memoryview(piece)[:cut]
            rest = b""
        rest += piece[cut:]
        if len(rest) > MAX_RECORD_BYTES + 1:
            break
    if rest:
        yield rest


def split_lines(block: bytes, first: int) -> list[bytes]:
    """Lines with their endings, given the first one's number. Only CR and LF end a line, so U+2028 does not."""
    # The two agree without CR, and the second is several times as fast.
    lines = block.splitlines(keepends=True) if b"\r" in block else io.BytesIO(block).readlines()
    if len(block) > MAX_RECORD_BYTES and len(longest := max(lines, key=len)) > MAX_RECORD_BYTES:
        raise too_long(first + lines.index(longest))
    return lines


def text_lines(content: Iterator[bytes]) -> Iterator[str]:
    first = 1
    for block in blocks(content):
        lines = split_lines(block, first)
        yield from map(decode, lines)
        first += len(lines)
