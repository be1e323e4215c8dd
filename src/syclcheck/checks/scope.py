"""What a check is given: the facts about one runtime, and the questions that several checks ask of them."""

from __future__ import annotations

import copy
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from ..knowledge import variables
from ..knowledge.abis import ABIS, NEWEST_VERIFIED_RELEASE
from ..knowledge.traits import Trait
from ..model.devices import Device
from ..model.expectations import Expectation
from ..model.findings import Status
from ..model.outcome import outcomes
from ..model.results import LibraryLoad, VariableChanges
from ..model.runtime import MissingLibrary
from ..model.snapshot import RuntimeFacts, Snapshot
from ..model.versions import version_numbers
from ..phrases import listed
from .check import Verdict
from .lost_gpus import find_lost_gpus, find_lost_of_others


class Concluded(NamedTuple):
    check_id: str
    verdict: Verdict
    status: Status


class Scope:
    def __init__(self, snapshot: Snapshot, facts: RuntimeFacts, expectations: Sequence[Expectation] = ()) -> None:
        self.snapshot, self.host, self.expectations = snapshot, snapshot.host, expectations
        self.variables = snapshot.pasted.variables if snapshot.pasted else snapshot.host.variables
        self.traits = snapshot.pasted.context if snapshot.pasted else ()
        self.details = snapshot.pasted.details if snapshot.pasted else {}
        self.knows_system = not snapshot.pasted or Trait.LINUX in self.traits or Trait.WINDOWS in self.traits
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

        self.lost_of_others = find_lost_of_others(self.host, facts.runtime, self.known, self.driver_only)
        self.all_lost = (*self.lost_gpus, *self.lost_of_others)

        self.is_bystander = False  # See `scopes`.
        # What is installed is the same whichever runtime is judged, so it is judged with the first.
        self.is_first = facts is snapshot.runtimes[0]
        self.installed = snapshot.installed if self.is_first else None
        self.icds = facts.icds
        self.discovery = facts.discovery
        self.listing = facts.discovery.sycl.as_set if facts.discovery.sycl else None
        self.experiments = facts.experiments
        self.outcomes = outcomes(facts)
        self.tried_fixes = facts.tried_fixes
        self.elimination = facts.elimination
        self.earlier: tuple[Concluded, ...] = ()  # The verdicts of the checks before this one.

    def after(self, earlier: Sequence[Concluded]) -> Scope:
        later = copy.copy(self)
        later.earlier = tuple(earlier)
        return later

    def device(self, device_id: str) -> Device:
        return next(device for device in (*self.seen_by_any, *self.stand_ins) if device.id == device_id)

    def named(self, device_ids: Iterable[str]) -> str:
        return listed(self.device(device_id).short_label for device_id in device_ids)

    def works(self, device_id: str) -> bool:
        return device_id in self.outcomes and not self.outcomes[device_id]

    def fails(self, device_id: str) -> bool:
        """A device that was not tried neither works nor fails."""
        return bool(self.outcomes.get(device_id))

    def is_second_way(self, device: Device) -> bool:
        """Whether this is the OpenCL side of a GPU that programs get through Level Zero."""
        twins = (twin for twin in self.devices if twin.physical_id == device.physical_id)
        return device.backend == "opencl" and any(twin.backend == "level_zero" for twin in twins)

    def is_mended_by(self, changes: VariableChanges) -> bool:
        return any(tried.ok and tried.remedy.variables == changes for tried in self.tried_fixes)

    def hidden_by(self, variable: str) -> list[Device]:
        return [device for device in self.hidden if device.hidden_by == variable]

    def earlier_about(self, device_ids: Collection[str]) -> list[Concluded]:
        notable = (earlier for earlier in self.earlier if earlier.status not in ("pass", "skip"))
        return [earlier for earlier in notable if any(device in device_ids for device in earlier.verdict.devices)]

    @property
    def driver_loads(self) -> list[LibraryLoad]:
        """Each OpenCL or Level Zero driver that was loaded by itself."""
        discovery = self.discovery
        return list(filter(None, [*discovery.opencl_drivers, discovery.level_zero, discovery.level_zero_driver]))

    @property
    def runtimes_missing_dlls(self) -> tuple[MissingLibrary, ...]:
        """On Windows. What the files suggest counts only if SYCL really lists nothing."""
        return self.discovery.libsycl.missing if self.discovery.libsycl and not self.known else ()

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
    def binding_is_proven(self) -> bool:
        """Whether a failure through libsycl can be put down to something other than the way syclcheck calls it."""
        release = version_numbers(self.runtime.version if self.runtime else None)[:2]
        return bool(release and release <= NEWEST_VERIFIED_RELEASE) or self.has_culprit

    @property
    def has_culprit(self) -> bool:
        """Whether elimination found what breaks a listed device."""
        return bool(self.elimination and self.elimination.mended)

    @property
    def serves_pytorch(self) -> bool:
        """PyTorch takes Level Zero devices only."""
        installed = self.snapshot.installed
        is_another_build = installed and installed.torch_build not in (None, "xpu")
        return bool(self.runtime and "torch" in self.runtime.python_packages and not is_another_build)


def scopes(snapshot: Snapshot, expectations: Sequence[Expectation] = (), all_were_named: bool = False) -> list[Scope]:
    """Where an installed application uses the first runtime, one that no application uses is only a bystander."""
    first, *others = [Scope(snapshot, facts, expectations) for facts in snapshot.runtimes]
    in_use = {application.library for application in (snapshot.installed.applications if snapshot.installed else ())}
    has_an_application = bool(
        first.runtime and (first.runtime.path in in_use or first.runtime.dpctl or first.serves_pytorch)
    )
    for other in others:
        is_used = bool(other.runtime and other.runtime.path in in_use)
        other.is_bystander = has_an_application and not is_used and not all_were_named
    return [first, *others]
