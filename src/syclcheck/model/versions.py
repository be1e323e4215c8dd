"""Version numbers. Those of kernels and drivers follow no standard, so they are read as dotted numbers and no more."""

from __future__ import annotations

import re

FIRST_BUILD_NUMBER = 10_000


def version_numbers(version: str | None) -> tuple[int, ...]:
    dotted = re.search(r"\d{1,12}(\.\d{1,12})*", version or "")
    return tuple(map(int, dotted[0].split("."))) if dotted else ()


def driver_build(numbers: tuple[int, ...]) -> int | None:
    """Intel's one GPU driver calls itself 1.6.32536 on Level Zero and 25.05.32536 on OpenCL. Both hold its build."""
    return next((number for number in numbers if number >= FIRST_BUILD_NUMBER), None)
