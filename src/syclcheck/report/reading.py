"""Finds saved reports in a file, however they were pasted, quoted or packed."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from ..errors import BadInput
from ..model.findings import SCHEMA_VERSION, Report
from .source import Source, too_large

REPORT_LIMIT = 16 * 2**20
REPORT_MEMBER = "report.json"
MOST_IN_ONE_TEXT = 256
# Keys that only a report has: one from its start, and others that show a report whose start was cut off.
MARKS = ("syclcheck_version", "driver_only_devices", "has_by_path")
KEY = re.compile(r'(?:"|&quot;)(syclcheck_version|driver_only_devices|has_by_path)\\?(?:"|&quot;)\s*:')
# Its first key as written, or after a tool has sorted the keys.
START = re.compile(r'\{\s*"(?:schema_version|syclcheck_version|assumed_gpus|created|findings|runtimes)"')
COLOUR = re.compile(r"(?:\x1b|\u241b|\^\[)\[[0-9;?]*[A-Za-z]")
# What editors, chat tools and web pages make of plain characters.
PLAIN = str.maketrans({"\xa0": " ", "\u201c": '"', "\u201d": '"', "\u2018": "'", "\u2019": "'", "\u200b": None})


class Version(msgspec.Struct):
    schema_version: int
    syclcheck_version: str


class Saved(NamedTuple):
    name: str
    report: Report


def reports_in(files: list[Source]) -> list[Saved]:
    """Empty if there is no trace of one. A report that cannot be read is an error, so it is never taken for a log."""
    return [saved for file in files for saved in _reports_in(file)]


def no_report(source: Source) -> BadInput:
    if source.is_archive:
        return BadInput(f"{source.name} is an archive, but not a syclcheck report: it has no {REPORT_MEMBER}")
    return BadInput(f"{source.name} is {'not a syclcheck report' if source.head.strip() else 'empty'}")


def _reports_in(file: Source) -> list[Saved]:
    if not _has_mark(file):
        return []
    if file.size > 2 * REPORT_LIMIT:
        raise too_large(f"{file.name}, which holds a saved report,", 2 * REPORT_LIMIT)
    text = file.read(0, file.size).decode(file.encoding, errors="replace")
    try:
        return [Saved(file.name, _as_report(file.name, msgspec.json.decode(text)))]
    except (msgspec.DecodeError, RecursionError):
        return _reports_among_other_text(file.name, text)


def _has_mark(file: Source) -> bool:
    encoding = file.encoding.removesuffix("-sig").removesuffix("-le").removesuffix("-be")
    # Less its last zeros, a little-endian mark is found in text of either byte order.
    marks = [mark.encode(encoding if encoding == "utf-8" else f"{encoding}-le").rstrip(b"\0") for mark in MARKS]
    previous = b""
    for chunk in file.chunks():
        seam = previous[-128:] + chunk[:128]
        if any(mark in chunk or mark in seam for mark in marks):
            return True
        previous = chunk
    return False


def _reports_among_other_text(name: str, text: str) -> list[Saved]:
    text = COLOUR.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    if not KEY.search(text):
        text = text.translate(PLAIN)
    keys = list(KEY.finditer(text))
    versions = [key for key in keys if key[1] == "syclcheck_version"]
    if keys and not versions:
        raise BadInput(f"{name} holds a piece of a syclcheck report, but its start is missing. Give the whole file.")
    if len(versions) > MOST_IN_ONE_TEXT:
        raise BadInput(f"{name} holds more than {MOST_IN_ONE_TEXT} reports; save them as one file each")
    found = []
    for number, key in enumerate(versions, 1):
        label = f"report {number} in {name}" if len(versions) > 1 else name
        found.append(Saved(label, _as_report(label, _document_around(label, text, key.start()))))
    return found


def _document_around(name: str, text: str, position: int) -> object:
    trouble = "is a syclcheck report, but it was changed in copying"
    for before, after in _cleanings(text, position):
        starts = [start.start() for start in START.finditer(before + after[:30])]
        try:
            if starts:
                return json.JSONDecoder().raw_decode(before[starts[-1] :] + after)[0]
        except (json.JSONDecodeError, RecursionError):
            continue
    if not re.search(r'"(pasted|trials)\\?"', text[position:]):
        trouble = "is truncated"
    raise BadInput(f"{name} {trouble}. Ask for the file itself, as an attachment.")


def _cleanings(text: str, position: int) -> Iterator[tuple[str, str]]:
    """The text before and after the position: as it is, and then without what stands at the start of each line."""
    line_start = text.rfind("\n", 0, position) + 1
    before, after = text[max(position - REPORT_LIMIT, 0) : position], text[position : position + REPORT_LIMIT]
    yield before, after
    yield before.translate(PLAIN), after.translate(PLAIN)
    if not (lead := text[line_start:position].translate(PLAIN).strip()) or len(lead) > 200:
        return
    # Exactly, which sorts out the interleaved lines of pdsh or srun; then with any numbers, as timestamps have.
    exact = re.escape(lead)
    for pattern in (exact, re.sub(r"(\\ )+", r"\\s*", re.sub(r"\d+", r"\\d+", exact))):
        line = re.compile(rf"^[ \t\xa0]*{pattern}[ \xa0]*(.*)", re.MULTILINE)
        yield "\n".join(line.findall(before)), "\n".join(line.findall(lead + after))


def _as_report(name: str, document: Any) -> Report:
    try:
        version = msgspec.convert(document, Version)
    except msgspec.ValidationError:
        raise BadInput(f"{name} is JSON, but not a syclcheck report: it lacks the report's version fields") from None
    if version.schema_version > SCHEMA_VERSION:
        raise BadInput(
            f"{name} was written by a newer syclcheck ({version.syclcheck_version}, format {version.schema_version}); "
            f"this one reads format {SCHEMA_VERSION}. Upgrade syclcheck."
        )
    try:
        return msgspec.convert(document, Report)
    except msgspec.ValidationError as error:
        raise BadInput(f"{name} is a damaged report: {error}") from None
