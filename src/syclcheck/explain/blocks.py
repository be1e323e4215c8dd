"""Turns a text, however it was saved, into clean UTF-8 in blocks that end with a whole line."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Iterator

from ..checks.signs import LONGEST_LINE

# One pattern for each way that the escape character arrives: `re` is fast only when a pattern starts with a literal.
COLOURS = [re.compile(escape + rb"\[[0-9;?]*[A-Za-z]") for escape in (rb"\x1b", rb"\xe2\x90\x9b", rb"\^\[")]
# A healthy machine's `sycl-ls --verbose` says this of each type that it lacks.
NO_CHOICE = re.compile(rb"_selector\(\w*\)[ \t]*:[ \t]*No[ \t]+device.*")
# What editors, chat tools and web pages make of plain characters.
LOOKALIKES = {
    "\xa0": " ",
    "\u2018": "'",
    "\u2019": "'",
    "\u201c": '"',
    "\u201d": '"',
    "\u200b": "",
    "\ufeff": "",
    "\r": "\n",
}


def blocks_of(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    rest = b""
    for text in codecs.iterdecode(chunks, encoding, errors="replace"):
        for odd, plain in LOOKALIKES.items():
            text = text.replace(odd, plain)
        block = rest + text.encode(errors="replace")
        end = block.rfind(b"\n", max(len(block) - LONGEST_LINE, 0)) + 1 or max(len(block) - LONGEST_LINE, 0)
        yield _without_noise(block[:end])
        rest = block[end:]
    yield _without_noise(rest) + b"\n"


def _without_noise(block: bytes) -> bytes:
    for colour in COLOURS:
        block = colour.sub(b"", block)
    return NO_CHOICE.sub(b"", block)
