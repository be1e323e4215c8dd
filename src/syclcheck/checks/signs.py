"""Looks for a check's signs in text."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import re2

    from .check import Check


def best_sign(check: Check, text: str) -> int:
    """The weight of the strongest that is there, or 0."""
    content = text.encode(errors="replace")
    return max(
        (weight for sign, weight in check.signs.items() if compiled(any_spacing(sign)).search(content)), default=0
    )


def options() -> re2.Options:
    import re2  # A probe that finds nothing wrong has no use for it.

    chosen = re2.Options()
    chosen.case_sensitive, chosen.log_errors, chosen.max_mem = False, False, 8 * 2**20
    chosen.encoding = re2.Options.Encoding.LATIN1
    return chosen


@cache
def compiled(pattern: str) -> re2._Regexp:
    import re2

    return re2.compile(pattern.encode(), options())


def any_spacing(pattern: str) -> str:
    return pattern.replace(" ?", r"\s*").replace(" ", r"\s+").replace(".?", r"(?:\s+|.)?")
