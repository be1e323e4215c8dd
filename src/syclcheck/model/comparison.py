"""What `diff` finds."""

from __future__ import annotations

import msgspec


class Difference(msgspec.Struct):
    category: str
    what: str
    baseline: str | None
    value: str | None


class Group(msgspec.Struct):
    reports: list[str]
    differences: list[Difference]


class Comparison(msgspec.Struct):
    groups: list[Group]  # The baseline first: the largest group, or the first report's.
