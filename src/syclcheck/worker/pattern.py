"""The numbers that go into the probe kernel, and the check of those that come out."""

from __future__ import annotations

import os

from .channel import TaskFailed, announce

ITEMS = 256
SIZE = ITEMS * 4
FACTOR = 2654435761


def fresh_input() -> bytes:
    return os.urandom(SIZE)


def verify(given: bytes, returned: bytes) -> None:
    announce("check the numbers")
    expected = [(value * FACTOR + item + 1) % 2**32 for item, value in enumerate(memoryview(given).cast("I"))]
    wrong = sum(want != got for want, got in zip(expected, memoryview(returned).cast("I"), strict=True))
    if wrong:
        untouched = " (the buffer came back unchanged)" if returned == given else ""
        raise TaskFailed(f"wrong numbers: {wrong} of {ITEMS} results differ from the expected ones{untouched}", "wrong")
