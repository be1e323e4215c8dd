"""Are SYCL's devices equal to themselves in a second enumeration, and unequal to each other?"""

from __future__ import annotations

from msgspec.structs import replace

from ...model.results import Experiments
from ...worker.protocol import COMPARE
from .session import Devices, SyclSession


def run(session: SyclSession, results: Experiments) -> Experiments:
    groups: list[Devices] = [session.devices]
    if stand_ins := session.stand_ins:
        # Comparing a device's own parts compares its whole enumeration too. Lent ones have another enumeration.
        groups = [session.devices, stand_ins.parts] if stand_ins.are_lent else [stand_ins.parts]
    return replace(results, identity=tuple(session.in_context("identity", COMPARE, group) for group in groups if group))
