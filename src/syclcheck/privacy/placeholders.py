"""Stand-ins for hidden values. Within one report the same value gets the same one, and the mapping is not kept."""

from __future__ import annotations

import re
from collections.abc import Callable

PLACEHOLDER = r"<[a-z]+-\d+>"
Match = re.Match[str]


class Placeholders:
    def __init__(self) -> None:
        self._by_kind: dict[str, dict[str, str]] = {}

    def forget(self) -> None:
        self._by_kind.clear()

    def of(self, kind: str, value: str) -> str:
        known = self._by_kind.setdefault(kind, {})
        return known.setdefault(value, f"<{kind}-{len(known) + 1}>")


def replace_value(pattern: re.Pattern[str], text: str, change: Callable[[Match], str | None]) -> str:
    """Replaces the last named group of each match and keeps the rest of it. None from `change` keeps all."""

    def swap(found: Match) -> str:
        if (replacement := change(found)) is None:
            return found[0]
        start, end = found.span(found.lastgroup or 0)
        return text[found.start() : start] + replacement + text[end : found.end()]

    return pattern.sub(swap, text)


def value_of(found: Match) -> str:
    return found[found.lastgroup or 0]


def outside_placeholders(text: str, change: Callable[[str], str]) -> str:
    pieces = re.split(f"({PLACEHOLDER})", text)
    return "".join(piece if place % 2 else change(piece) for place, piece in enumerate(pieces))
