"""Names for what can be wrong, by which one check's verdict accounts for another's (Verdict.about and .explains)."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from ..model.results import Attempt, LibraryLoad


class Kind(Enum):
    NO_DEVICE = auto()
    LISTING_DIED = auto()
    NO_RUNTIME = auto()
    RUNTIME_UNUSABLE = auto()
    OCLOC_DIED = auto()
    LOST_GPU = auto()
    BROKEN_DEVICE = auto()
    NO_SHARED_CONTEXT = auto()
    UNLOADABLE = auto()


class Problem(NamedTuple):
    kind: Kind
    subject: str = ""  # A device or a library.


NO_DEVICE = Problem(Kind.NO_DEVICE)
LISTING_DIED = Problem(Kind.LISTING_DIED)
NO_RUNTIME = Problem(Kind.NO_RUNTIME)
RUNTIME_UNUSABLE = Problem(Kind.RUNTIME_UNUSABLE)
OCLOC_DIED = Problem(Kind.OCLOC_DIED)


def broken(device_ids: Iterable[str]) -> list[Problem]:
    """Devices that cannot build or run the probe kernel on their own."""
    return [Problem(Kind.BROKEN_DEVICE, device_id) for device_id in device_ids]


def unshared(attempt: Attempt) -> list[Problem]:
    """That its devices cannot share a context, if that is where the attempt stopped."""
    stopped_early = attempt.failure and attempt.failure.step in ("create a context", "allocate")
    return [Problem(Kind.NO_SHARED_CONTEXT, attempt.context[0])] if stopped_early else []


def unloadable(loads: Iterable[LibraryLoad]) -> list[Problem]:
    return [Problem(Kind.UNLOADABLE, load.library) for load in loads]


def not_found(sonames: Iterable[str]) -> list[Problem]:
    return [Problem(Kind.UNLOADABLE, soname) for soname in sonames]
