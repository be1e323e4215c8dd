"""Tells syclcheck's own output files from everything else, so that only those are ever replaced."""

from __future__ import annotations

import re
import zlib

import msgspec

from ..model.report import Report

# People add their own words to Markdown and text files, so those end with a checksum of what syclcheck wrote.
SEALS = {
    "markdown": "\n<!-- Written by syclcheck; checksum {:08x} -->\n",
    "table": "\nWritten by syclcheck; checksum {:08x}\n",
}
JUNIT = re.compile(rb'<\?xml [^>]*>\s*<testsuites name="syclcheck"')


def sealed(content: bytes, format_name: str) -> bytes:
    if format_name not in SEALS:
        return content
    return content + SEALS[format_name].format(zlib.crc32(content)).encode()


def is_own_output(content: bytes) -> bool:
    return _is_junit(content) or _is_report(content) or any(_is_sealed(content, name) for name in SEALS)


def _is_sealed(content: bytes, format_name: str) -> bool:
    return content == sealed(content[: -len(sealed(b"", format_name))], format_name)


def _is_junit(content: bytes) -> bool:
    return bool(JUNIT.match(content)) and content.count(b"<testcase ") == content.count(b' classname="syclcheck')


def _is_report(content: bytes) -> bool:
    try:
        keys = msgspec.json.decode(content, type=dict[str, msgspec.Raw]).keys()
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError):
        return False
    return {"schema_version", "syclcheck_version", "findings"} <= keys <= set(Report.__struct_fields__)
