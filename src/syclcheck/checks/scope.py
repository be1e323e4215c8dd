"""What a check is given: the facts about one runtime, and the questions that several checks ask of them."""

from __future__ import annotations

import copy
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..knowledge import variables
from ..knowledge.abis import ABIS
from ..model.devices import Device
from ..model.expectations import Expectation
from ..model.results import LibraryLoad
from ..model.snapshot import RuntimeFacts, Snapshot
from .check import Verdict
from .lost_gpus import find_lost_gpus


class Concluded(NamedTuple):
    check_id: str
    verdict: Verdict


class Scope:
    def __init__(self, snapshot: Snapshot, facts: RuntimeFacts, expectations: Sequence[Expectation] = ()) -> None:
        self.snapshot, self.host, self.expectations = snapshot, snapshot.host, expectations
        self.variables = snapshot.pasted.variables if snapshot.pasted else snapshot.host.variables
        self.runtime = facts.runtime
        self.abi = ABIS.get(facts.runtime.abi) if facts.runtime else None
        self.tests_sycl = bool(facts.runtime and not facts.runtime.untestable)

        self.devices = facts.devices  # Those that SYCL lists under the user's filters.
        self.gpus = tuple(device for device in facts.devices if device.is_gpu)
        self.hidden = facts.hidden_devices
        self.known = (*facts.devices, *facts.hidden_devices)  # To SYCL, with no filter.
        self.driver_only = facts.driver_only_devices
        self.stand_ins = facts.stand_ins
        self.seen_by_any = (*self.known, *self.driver_only)
        self.lost_gpus = find_lost_gpus(
            self.host, self.known if self.tests_sycl else self.driver_only, self.seen_by_any
        )

        self.icds = facts.icds
        self.discovery = facts.discovery
        self.listing = facts.discovery.sycl.as_set if facts.discovery.sycl else None
        self.experiments = facts.experiments
        self.tried_fixes = facts.tried_fixes
        self.earlier: tuple[Concluded, ...] = ()  # The verdicts of the checks before this one.

    def after(self, earlier: Sequence[Concluded]) -> Scope:
        later = copy.copy(self)
        later.earlier = tuple(earlier)
        return later

    def device(self, device_id: str) -> Device:
        return next(device for device in (*self.seen_by_any, *self.stand_ins) if device.id == device_id)

    def hidden_by(self, variable: str) -> list[Device]:
        return [device for device in self.hidden if device.hidden_by == variable]

    def earlier_about(self, device_ids: Collection[str]) -> list[Concluded]:
        notable = (earlier for earlier in self.earlier if earlier.verdict.status not in ("pass", "skip"))
        return [earlier for earlier in notable if any(device in device_ids for device in earlier.verdict.devices)]

    @property
    def driver_loads(self) -> list[LibraryLoad]:
        """Each OpenCL or Level Zero driver that was loaded by itself."""
        discovery = self.discovery
        return list(filter(None, [*discovery.opencl_drivers, discovery.level_zero, discovery.level_zero_driver]))

    @property
    def has_intel_gpu(self) -> bool:
        return bool(self.lost_gpus) or any(device.is_intel_gpu for device in self.seen_by_any)

    @property
    def no_usable_device(self) -> bool:
        """SYCL lists none, and not merely because a filter hides good ones."""
        if not self.tests_sycl or self.devices:
            return False
        selector = self.variables.get(variables.SELECTOR, "").lower()
        wants_a_lost_gpu = bool(self.lost_gpus) and ("level_zero" in selector or "gpu" in selector)
        return not self.hidden or wants_a_lost_gpu

    @property
    def serves_pytorch(self) -> bool:
        """PyTorch takes Level Zero devices only."""
        return bool(self.runtime and "torch" in self.runtime.python_packages)


def scopes(snapshot: Snapshot, expectations: Sequence[Expectation] = ()) -> list[Scope]:
    return [Scope(snapshot, facts, expectations) for facts in snapshot.runtimes]
