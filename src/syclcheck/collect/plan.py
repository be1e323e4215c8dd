"""What a run is asked to do."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Experiment = Literal["kernel", "device0", "source", "link", "identity", "allocate", "peer-copy", "cache"]


@dataclass(frozen=True, kw_only=True)
class Plan:
    timeout: float
    runtimes: tuple[str, ...] = ()
    experiments: frozenset[Experiment] = frozenset()
    reproducers: tuple[str, ...] = ()
    assumed_gpus: tuple[str, ...] = ()
    only_assumed: bool = False
    ignore_selectors: bool = False
    traced: bool = False
    attachments: bool = False
