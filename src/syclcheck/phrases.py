"""Turns lists, counts and sizes into words."""

from __future__ import annotations

from collections.abc import Iterable

NAMES_SHOWN = 4
UNITS = {"GiB": 2**30, "MiB": 2**20, "KiB": 2**10}


def listed(names: Iterable[str]) -> str:
    """As in "a, b and c". Repeats are dropped, and a long list ends in a count."""
    unique = list(dict.fromkeys(names))
    if len(unique) > NAMES_SHOWN + 1:
        unique[NAMES_SHOWN:] = [f"{len(unique) - NAMES_SHOWN} more"]
    if len(unique) < 2:
        return "".join(unique)
    return f"{', '.join(unique[:-1])} and {unique[-1]}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' if number != 1 else ''}"


def size(byte_count: int | None) -> str:
    if byte_count is None:
        return "unknown"
    for unit, scale in UNITS.items():
        if byte_count >= scale:
            return f"{round(byte_count / scale, 1):g} {unit}"
    return f"{byte_count} B"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
