"""What a run is asked to do."""

from __future__ import annotations

from enum import Enum, auto

import msgspec


class Experiment(Enum):
    """What a check can ask for. collect/experiments/schedule.py says what each one runs."""

    IDENTITY = auto()
    SHARED_CONTEXT = auto()
    DEVICE0 = auto()
    KERNEL = auto()
    BUFFER = auto()
    LINK = auto()
    SOURCE = auto()
    CACHE = auto()
    PEER_COPY = auto()


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    timeout: float
    experiments: frozenset[Experiment] = frozenset()
    reproducers: tuple[str, ...] = ()  # The ids of the checks whose C++ reproducers are compiled and run.
    assumed_gpus: tuple[str, ...] = ()
    looks_at_devices: bool = True
    unset_variables: tuple[str, ...] = ()
    traced: bool = False
