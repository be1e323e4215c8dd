"""What a check is made of."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum, auto
from typing import TYPE_CHECKING

import msgspec

from ..model.facts import Environment, Fact
from ..model.findings import Status

if TYPE_CHECKING:
    from ..collect.plan import Experiment
    from .scope import Scope

LLVM, COMPUTE_RUNTIME = "intel/llvm", "intel/compute-runtime"


class Layer(IntEnum):
    """The order of the checks: the first that accounts for a problem reports it."""

    KERNEL = auto()
    DEVICE_NODE = auto()
    HARDWARE_SUPPORT = auto()
    RUNTIME = auto()
    DRIVER = auto()
    LOADER = auto()
    REGISTRATION = auto()
    FILTER = auto()
    DEVICES = auto()
    ADAPTER = auto()
    CONTEXT = auto()
    KERNEL_BUILD = auto()
    LIBSYCL = auto()
    ADVICE = auto()
    EXPECTATIONS = auto()


class Verdict(Fact, frozen=True):
    status: Status
    summary: str
    evidence: Sequence[str] = ()
    fix: str | None = None
    devices: Sequence[str] = ()
    comparison: tuple[tuple[str, str], ...] = ()
    project: str | None = None
    # Variables that should bring lost devices back. They are tried, and the result is added to the fix.
    remedy: Environment | None = None
    # The problems that this is about. If earlier checks account for all of them, this one becomes a skip.
    about: Sequence[str] = ()
    # Further problems that follow from this one.
    explains: Sequence[str] = ()


class Guess(Fact, frozen=True):
    """What a pasted listing suggests."""

    weight: int
    reason: str
    devices: Sequence[str] = ()


class Check(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    layer: Layer
    title: str
    symptom: str
    cause: str
    fix: str
    links: tuple[str, ...] = ()
    affects: str | None = None
    project: str | None = None
    experiments: tuple[Experiment, ...] = ()
    opt_in: bool = False
    on_machine: Callable[[Scope], Iterable[Verdict]] | None = None
    on_program: Callable[[Scope], Iterable[Verdict]] | None = None
    on_listing: Callable[[Scope], Iterable[Guess]] | None = None
    # RE2 patterns for pasted text, each with its weight out of 100. Case is ignored, and a space is any white space.
    signs: dict[str, int] = {}
    # Like signs, but they count only when a sign or the listing already points here.
    hints: dict[str, int] = {}
    confirm: str | None = None


def github(*references: str) -> tuple[str, ...]:
    """From owner/repository#number."""
    return tuple(f"https://github.com/{reference.replace('#', '/issues/')}" for reference in references)
