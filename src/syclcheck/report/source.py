"""Opens what users hand in: a file or standard input, and the files inside an archive."""

from __future__ import annotations

import io
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

from ..errors import BadInput

TEXT_LIMIT = 100 * 2**20
KEPT_IN_MEMORY = 4 * 2**20
CHUNK_SIZE = 2**18
MOST_MEMBERS = 10_000
# A CI system's download is a zip of the report's zip, and someone may compress that again.
DEEPEST_NESTING = 3
ZIP, TAR = b"PK\x03\x04", b"ustar"
# How each starts, and the standard module that reads it.
COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\xfd7zXZ\0": "lzma", b"BZh91AY": "bz2"}
TAR_MARK_AT = 257


class Source:
    """Bytes that can be read more than once."""

    def __init__(self, name: str, stream: IO[bytes]) -> None:
        self.name = name
        self.stream = stream
        self.size = stream.seek(0, os.SEEK_END)
        self.head = self.read(0, 512)
        self.encoding = json.detect_encoding(self.head)  # PowerShell's `>` writes UTF-16.

    @property
    def is_archive(self) -> bool:
        return self.head.startswith((ZIP, *COMPRESSIONS)) or self.head.startswith(TAR, TAR_MARK_AT)

    def read(self, start: int, size: int) -> bytes:
        self.stream.seek(start)
        return self.stream.read(size)

    def chunks(self) -> Iterator[bytes]:
        return (self.read(start, CHUNK_SIZE) for start in range(0, self.size, CHUNK_SIZE))


def too_large(name: str, limit: int) -> BadInput:
    return BadInput(f"{name} is larger than the limit of {limit // 2**20} MB")


class _Spool(tempfile.SpooledTemporaryFile[bytes]):
    def seekable(self) -> bool:
        """zipfile asks, and Python 3.10's class has no answer."""
        return True


@contextmanager
def opened(path: str) -> Iterator[Source]:
    name = "standard input" if path == "-" else path
    with ExitStack() as stack:
        try:
            stream: IO[bytes] = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
            if path == "-" or not os.path.isfile(path):
                stream = _copied(stream, stack.enter_context(_Spool(KEPT_IN_MEMORY)))
            source = Source(name, stream)
        except OSError as error:
            raise BadInput(f"{name}: {error.strerror}") from None
        if source.size > TEXT_LIMIT:
            raise too_large(name, TEXT_LIMIT)
        yield source


def unpacked(source: Source) -> list[Source]:
    """The plain files in an archive, or the source itself if it is none."""
    files, room = [source], TEXT_LIMIT
    for _ in range(DEEPEST_NESTING):
        archives, files = [file for file in files if file.is_archive], [file for file in files if not file.is_archive]
        for archive in archives:
            members = _members(archive, room)
            room -= sum(member.size for member in members)
            files += members
    return files


def _copied(stream: IO[bytes], copy: IO[bytes]) -> IO[bytes]:
    while copy.tell() <= TEXT_LIMIT and (chunk := stream.read(CHUNK_SIZE)):
        copy.write(chunk)
    return copy


def _members(archive: Source, room: int) -> list[Source]:
    members: list[Source] = []
    try:
        for name, stream in _streams(archive, room):
            content = stream.read(room + 1)
            if (room := room - len(content)) < 0:
                raise too_large(f"What {archive.name} unpacks to", TEXT_LIMIT)
            if len(members) == MOST_MEMBERS:
                raise BadInput(f"{archive.name} holds more than the limit of {MOST_MEMBERS:,} files")
            members.append(Source(name, io.BytesIO(content)))
    except BadInput:
        raise
    except Exception as error:  # Each format's module has errors of its own.
        kind = "zip" if archive.head.startswith(ZIP) else "archive"
        raise BadInput(f"{archive.name} is a truncated or damaged {kind} ({error})") from None
    return members


def _streams(archive: Source, room: int) -> Iterator[tuple[str, IO[bytes]]]:
    import importlib
    import tarfile

    archive.stream.seek(0)
    if archive.head.startswith(ZIP):
        yield from _zip_streams(archive, room)
    elif modules := [module for start, module in COMPRESSIONS.items() if archive.head.startswith(start)]:
        with importlib.import_module(modules[0]).open(archive.stream) as stream:
            yield archive.name, stream
    else:
        with tarfile.open(fileobj=archive.stream, mode="r:") as tar:
            for member in tar:
                if member.isfile() and (content := tar.extractfile(member)):
                    yield f"{member.name} in {archive.name}", content


def _zip_streams(archive: Source, room: int) -> Iterator[tuple[str, IO[bytes]]]:
    import zipfile

    with zipfile.ZipFile(archive.stream) as zipped:
        if sum(member.file_size for member in zipped.infolist()) > room:
            raise too_large(f"What {archive.name} unpacks to", TEXT_LIMIT)
        for member in zipped.infolist():
            if not member.file_size or member.filename.startswith("__MACOSX"):
                continue
            # Python unpacks the other methods with no bound on memory.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & 1:
                raise BadInput(f"{archive.name} is encrypted or unusually compressed; unpack it first")
            with zipped.open(member) as stream:
                yield f"{member.filename} in {archive.name}", stream
