"""Opens what users hand in: saved reports, zipped or not, and text."""

from __future__ import annotations

import io
import json
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import msgspec

from ..errors import BadInput
from ..model.findings import SCHEMA_VERSION, Report

TEXT_LIMIT = 100 * 2**20
REPORT_LIMIT = 16 * 2**20
REPORT_MEMBER = "report.json"
HEAD_SIZE = 4096
# pdsh and `srun --label` put the node before each line.
NODE_LABEL = re.compile(r"( *[\w.-]+: )\{")


class _Version(msgspec.Struct):
    schema_version: int
    syclcheck_version: str


class Source:
    """A file or standard input, read once and no further than the limit."""

    def __init__(self, name: str, stream: IO[bytes]) -> None:
        self.name = name
        self._stream = stream
        self._head = stream.read(HEAD_SIZE)
        self.encoding = json.detect_encoding(self._head)

    @property
    def is_zip(self) -> bool:
        return self._head.startswith(b"PK\x03\x04")

    @property
    def is_report(self) -> bool:
        """Whether it is a zip or one JSON document, which a log of JSON lines is not."""
        head = self._head.decode(self.encoding, errors="replace").lstrip()
        if NODE_LABEL.match(head):
            return '"schema_version"' in head
        return self.is_zip or (bool(re.match(r'\{\s*["}]', head)) and not re.match(r".*\}\s*\n\{", head))

    def chunks(self, limit: int, size: int = 2**18) -> Iterator[bytes]:
        chunk, total = self._head, 0
        while chunk:
            if (total := total + len(chunk)) > limit:
                raise too_large(self.name, limit)
            yield chunk
            chunk = self._stream.read(size)


def too_large(name: str, limit: int) -> BadInput:
    return BadInput(f"{name} is larger than the limit of {limit // 2**20} MB")


@contextmanager
def opened(path: str) -> Iterator[Source]:
    try:
        if path == "-":
            yield Source("standard input", sys.stdin.buffer)
            return
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size > TEXT_LIMIT:
                raise too_large(path, TEXT_LIMIT)
            yield Source(path, file)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None


def read_report(source: Source) -> Report:
    content = b"".join(source.chunks(REPORT_LIMIT))
    if source.is_zip:
        content = _unzipped(source.name, content)
    text = content.decode(json.detect_encoding(content), errors="replace")
    if label := NODE_LABEL.match(text):
        if not all(line.startswith(label[1].rstrip()) for line in text.splitlines() if line):
            raise BadInput(
                f"{source.name} mixes the output of several nodes; save one file each with --output '{{host}}.json'"
            )
        text = text.removeprefix(label[1]).replace(f"\n{label[1]}", "\n")
    if not text.strip():
        raise BadInput(f"{source.name} is empty")
    try:
        version = msgspec.json.decode(text, type=_Version)
    except msgspec.ValidationError:
        raise BadInput(
            f"{source.name} is JSON, but not a syclcheck report: it lacks the report's version fields"
        ) from None
    except (msgspec.DecodeError, RecursionError) as error:
        cause = "is truncated" if "truncated" in str(error) else f"is not a syclcheck report, or is damaged ({error})"
        raise BadInput(f"{source.name} {cause}") from None
    if version.schema_version > SCHEMA_VERSION:
        raise BadInput(
            f"{source.name} was written by a newer syclcheck ({version.syclcheck_version}, "
            f"format {version.schema_version}); "
            f"this one reads format {SCHEMA_VERSION}. Upgrade syclcheck."
        )
    try:
        return msgspec.json.decode(text, type=Report)
    except msgspec.ValidationError as error:
        raise BadInput(f"{source.name} is a damaged report: {error}") from None


def _unzipped(name: str, content: bytes) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > TEXT_LIMIT:
                raise too_large(f"What {name} unpacks to", TEXT_LIMIT)
            # Unpacking and zipping it again adds a folder.
            members = [member for member in archive.infolist() if member.filename.split("/")[-1] == REPORT_MEMBER]
            if not members:
                raise BadInput(f"{name} is a zip, but not a syclcheck report: it has no {REPORT_MEMBER}")
            if members[0].file_size > REPORT_LIMIT:
                raise too_large(f"{REPORT_MEMBER} in {name}", REPORT_LIMIT)
            if members[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise BadInput(f"{name} is compressed in a way that syclcheck does not use; unpack it first")
            with archive.open(members[0]) as member:
                return member.read(REPORT_LIMIT)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise BadInput(f"{name} is a truncated or damaged zip ({error})") from None
