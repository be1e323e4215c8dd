"""Finds again, in a driver's own listing, the device that SYCL listed."""

from __future__ import annotations

from ..channel import TaskFailed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    Position = tuple[int, int]  # Of the platform or driver, and of the device in that.


def the_one_meant(matching: Mapping[Position, int], position: Position, shown_by: str) -> int:
    """`matching` has each handle with its identity. Listings differ in order, so position only breaks a tie."""
    if position in matching:
        return matching[position]
    if len(matching) != 1:
        raise TaskFailed(f"{shown_by} does not show this device", "skipped")
    return next(iter(matching.values()))
