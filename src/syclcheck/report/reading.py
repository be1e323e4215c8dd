"""Finds saved reports in a file, however they were pasted, quoted or packed."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import msgspec

from ..errors import BadInput
from ..model.document import report_from_json
from ..model.report import Report
from .source import Source, too_large

REPORT_LIMIT = 16 * 2**20
REPORT_MEMBER = "report.json"
MOST_IN_ONE_TEXT = 256
# Keys that only a report has, from all its parts, so that a piece of one is known for what it is. RE2 reads this too.
_QUOTE = "(?:\\\\*[\"']+|&quot;|\u201c|\u201d)"
_OWN_KEYS = r"syclcheck\\?_version|checks_run|waived|physical_id|driver_only_devices|has_by_path|pasted"
KEY = f"{_QUOTE}({_OWN_KEYS}){_QUOTE} ?:"
VERSION_KEY = re.compile(r'"syclcheck_version"\s*:')
JSON_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"')
JSON_LINE = re.compile(r'^[ \t]*(?:".*|[][{}]+,?|-?[\d.]+,?)[ \t]*$', re.MULTILINE)
# Its first key as written, or after a tool has sorted the keys.
START = re.compile(r'\{\s*"(?:schema_version|syclcheck_version|assumed_gpus|created|findings|runtimes)"')
COLOUR = re.compile(r"(?:\x1b|\u241b|\^\[)\[[0-9;?]*[A-Za-z]")
# What editors, chat tools and web pages make of plain characters.
PLAIN = str.maketrans({"\xa0": " ", "\u201c": '"', "\u201d": '"', "\u2018": "'", "\u2019": "'", "\u200b": None})


class Saved(NamedTuple):
    name: str
    report: Report


def reports_in(files: list[Source]) -> list[Saved]:
    """Empty if there is no trace of one. A report that cannot be read is an error, so it is never taken for a log."""
    found: list[Saved] = []
    for file in sorted(files, key=lambda file: ".json" not in file.name):
        try:
            found += _reports_in(file)
        except BadInput:
            if not found or ".json" in file.name:  # Beside a whole report, a log may hold a piece of it.
                raise
    return found


def no_report(source: Source) -> BadInput:
    if source.is_archive:
        return BadInput(f"{source.name} is an archive, but not a syclcheck report: it has no {REPORT_MEMBER}")
    return BadInput(f"{source.name} is {'not a syclcheck report' if source.head.strip() else 'empty'}")


def _reports_in(file: Source) -> list[Saved]:
    starts_as_written = file.head.startswith(b'{\n  "schema_version"')
    if not starts_as_written and not _has_a_key(file):
        return []
    if file.size > 2 * REPORT_LIMIT:
        raise too_large(f"{file.name}, which holds a saved report,", 2 * REPORT_LIMIT)
    text = file.read(0, file.size).decode(file.encoding, errors="replace")
    with suppress(msgspec.DecodeError, RecursionError):
        document = msgspec.json.decode(text)
        if isinstance(document, dict) and "syclcheck_version" in document:
            return [Saved(file.name, report_from_json(file.name, document))]
    return _reports_among_other_text(file.name, _unescaped(text))


def _has_a_key(file: Source) -> bool:
    import re2

    key, previous = re2.compile(KEY.encode()), b""
    for chunk in file.chunks():
        chunk = chunk if file.encoding.startswith("utf-8") else chunk.replace(b"\0", b"")
        # Colour codes can stand anywhere around a key.
        if key.search(previous + chunk) or b'syclcheck_version"\x1b' in chunk:
            return True
        previous = chunk[-100:]
    return False


def _unescaped(text: str) -> str:
    """Undoes what a terminal, a web page, Markdown, CSV or another JSON document did to the report."""
    text = COLOUR.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    if '\\"syclcheck_version' in text:  # As in Docker's logs, Ansible's output or GitHub's API.
        with suppress(ValueError):
            text = _unescaped("".join(json.loads(string) for string in JSON_STRING.findall(text) if "\\n" in string))
    if "&quot;syclcheck" in text:
        text = html.unescape(text)
    if "syclcheck\\_version" in text:
        text = re.sub(r"\\([_*#<>\[\]`|~])", r"\1", text)
    if '""syclcheck_version' in text:
        text = text.replace('""', '"')
    return text if VERSION_KEY.search(text) else text.translate(PLAIN)


def _reports_among_other_text(name: str, text: str) -> list[Saved]:
    versions = list(VERSION_KEY.finditer(text))
    if not versions:
        raise BadInput(
            f"{name} holds a piece of a syclcheck report: its start is missing, or it is no longer JSON. "
            "Give the whole file."
        )
    if len(versions) > MOST_IN_ONE_TEXT:
        raise BadInput(f"{name} holds more than {MOST_IN_ONE_TEXT} reports; save them as one file each")
    found = []
    for number, key in enumerate(versions, 1):
        label = f"report {number} in {name}" if len(versions) > 1 else name
        found.append(Saved(label, report_from_json(label, _document_around(label, text, key.start()))))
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
        # A program's messages may have landed between the lines.
        yield "\n".join(JSON_LINE.findall(before)), "\n".join(JSON_LINE.findall(after))
        return
    # Exactly, which sorts out the interleaved lines of pdsh or srun; then with any numbers, as timestamps have.
    exact = re.escape(lead)
    for pattern in (exact, re.sub(r"(\\ )+", r"\\s*", re.sub(r"\d+", r"\\d+", exact))):
        line = re.compile(rf"^[ \t\xa0]*{pattern}[ \xa0]*(.*)", re.MULTILINE)
        yield "\n".join(line.findall(before)), "\n".join(line.findall(lead + after))
