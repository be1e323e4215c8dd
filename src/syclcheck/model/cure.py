"""What a fix must achieve, and what came of trying fixes and of searching for one."""

from __future__ import annotations

from typing import Literal

from .fact import Fact
from .results import Outcome, VariableChanges


class DeviceKind(Fact, frozen=True, kw_only=True):
    backend: str = "*"
    type: str = "*"

    def fits(self, backend: str | None, device_type: str) -> bool:
        return self.backend in ("*", backend) and self.type in ("*", device_type)


class Goal(Fact, frozen=True, kw_only=True):
    """The problem's own experiment. With neither part, it is enough that SYCL answers when asked for devices."""

    working: tuple[str, ...] = ()  # These devices, which are listed but fail, run the kernel.
    alone: bool = False  # They need not keep the other devices of their platform.
    listed: tuple[DeviceKind, ...] = ()  # SYCL lists more devices of one of these kinds.


class Remedy(Fact, frozen=True, kw_only=True):
    variables: VariableChanges
    goal: Goal


class TriedFix(Outcome, frozen=True, kw_only=True):
    """It failed unless it reached its goal."""

    remedy: Remedy
    names: tuple[str, ...] = ()  # Of the devices that SYCL listed under it.


class Change(Fact, frozen=True, kw_only=True):
    """One thing that elimination can do to the environment."""

    action: Literal["unset", "drop entry", "unregister driver", "leave out adapter", "add folder"]
    subject: str  # The variable, the entry, the .icd file, the adapter or the folder.
    variable: str = ""  # The one that holds the entry.


class Elimination(Fact, frozen=True, kw_only=True):
    goal: Goal
    trials: int
    recurred: bool = True  # Whether the problem showed again before anything was changed.
    cure: tuple[Change, ...] = ()  # None of these can be left out. Empty if nothing mends it.
    variables: VariableChanges = {}  # As the cure leaves them.
    mended: tuple[str, ...] = ()  # The goal's devices that work under the cure.
