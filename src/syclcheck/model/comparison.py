"""What `diff` finds."""

from __future__ import annotations

import msgspec

UNREADABLE = "report"  # The category of the difference that a file holds no report.


class Difference(msgspec.Struct):
    category: str
    what: str
    baseline: str | None
    value: str | None


class Group(msgspec.Struct):
    reports: list[str]
    differences: list[Difference]
    ok: bool = False
    cause: str = ""  # Why its nodes fail, or else what sets them apart.

    @property
    def is_readable(self) -> bool:
        return not any(difference.category == UNREADABLE for difference in self.differences)


class Comparison(msgspec.Struct):
    groups: list[Group]  # The baseline first: the largest group, or the first report's.
