"""Looks for many patterns in a text of any size, in linear time."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import re2

GAP = " ... "
# One set of all 400 is as fast on most logs, but four times slower on one that is dense with their words.
PIECES_IN_A_SET = 100
LONGEST_LINE = 4096
EXCERPT_LENGTH = 240
# Quote marks, and the time stamps of logs.
LINE_START = re.compile(
    r"(?:\s|>(?!\S*>)|\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?Z?\]?|\[\d\d:\d\d:\d\d\]|#\d+ \d+\.\d+ )*"
)


class Sighting(NamedTuple):
    """Where a pattern was first found."""

    excerpt: str
    value: str  # What its first group took.


class Scanner:
    """Its patterns are written as knowledge/messages/message.py describes."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self.found: dict[str, Sighting] = {}
        # A gap in a set of patterns can double its automaton's states, so the set has only the pieces between gaps.
        self._pieces_of = {pattern: pattern.split(GAP) for pattern in patterns}
        every = tuple(dict.fromkeys(piece for pieces in self._pieces_of.values() for piece in pieces))
        self._groups = [every[start : start + PIECES_IN_A_SET] for start in range(0, len(every), PIECES_IN_A_SET)]

    def scan(self, block: bytes) -> None:
        present = {group[place] for group in self._groups for place in _set_of(group).Match(block) or ()}
        for pattern, pieces in self._pieces_of.items():
            if pattern not in self.found and present.issuperset(pieces):
                self._look_for(pattern, block)

    def _look_for(self, pattern: str, block: bytes) -> None:
        whole = ".*".join(f"(?:{_any_spacing(piece)})" for piece in self._pieces_of[pattern])
        if match := compiled(whole).search(block):
            start = match.start() + len(match[0]) - len(match[0].lstrip())
            excerpt = _excerpt(line_at(block, start)[0], match[0].decode(errors="replace"))
            value = next(iter(match.groups()), None) or b""
            self.found[pattern] = Sighting(excerpt, value.decode(errors="replace"))


def line_at(block: bytes, position: int) -> tuple[str, int]:
    """The line around a position, less what LINE_START takes, and where the next begins."""
    first, last = max(position - LONGEST_LINE // 8, 0), min(position + LONGEST_LINE, len(block))
    start = block.rfind(b"\n", first, position) + 1 or first
    end = block.find(b"\n", position + 1, last) + 1 or last
    return LINE_START.sub("", block[start:end].decode(errors="replace"), count=1).strip(), end


@cache
def compiled(pattern: str) -> re2._Regexp:
    import re2  # A probe that finds nothing wrong has no use for it.

    return re2.compile(pattern.encode(), _options())


@cache
def _set_of(pieces: tuple[str, ...]) -> re2.Set:
    import re2

    matcher = re2.Set.SearchSet(_options())
    for piece in pieces:
        matcher.Add(_any_spacing(piece).encode())
    matcher.Compile()
    return matcher


def _options() -> re2.Options:
    import re2

    chosen = re2.Options()
    chosen.case_sensitive, chosen.log_errors, chosen.max_mem = False, False, 8 * 2**20
    chosen.encoding = re2.Options.Encoding.LATIN1
    return chosen


def _any_spacing(pattern: str) -> str:
    return pattern.replace(" ?", r"\s*").replace(" ", r"\s+").replace(".?", r"(?:\s+|.)?")


def _excerpt(line: str, matched: str) -> str:
    """The line, or as much around the match as is worth showing."""
    line = " ".join(line.split())
    start = max(min(line.find(matched.split()[0]) - EXCERPT_LENGTH // 2, len(line) - EXCERPT_LENGTH), 0)
    end = start + EXCERPT_LENGTH
    return f"{'...' if start else ''}{line[start:end]}{'...' if line[end:] else ''}"
