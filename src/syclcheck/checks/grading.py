"""The one policy that gives every finding its status, from what is wrong and which devices it touches.

docs/probes.md states it for users.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ..knowledge import variables
from ..knowledge.gpus import INTEL, is_banned
from ..knowledge.vendors import GPU_BACKENDS
from ..model import selector
from ..model.cure import DeviceKind
from ..model.devices import Device
from ..model.findings import WORST_FIRST, Status
from . import needs
from .check import Claim, Verdict
from .lost_gpus import LostGpu
from .scope import Scope

# For a claim that names no device, and so is about the runtime or the program as a whole.
WITH_NO_DEVICE: dict[Claim, Status] = {
    "broken": "fail",
    "missing": "warn",
    "limit": "info",
    "latent": "warn",
    "unknown": "error",
    "note": "info",
    "pass": "pass",
    "skip": "skip",
}


FOR_A_BYSTANDER: dict[Status, Status] = {"fail": "warn", "error": "info"}


class Absent(NamedTuple):
    """A device that is there, but that the user's programs do not get."""

    backends: tuple[str | None, ...]  # Those on which it would show.
    type: str
    is_intel_gpu: bool
    is_discrete: bool
    is_given: bool = True  # To this job.
    has_other_way: bool = False  # Programs still reach it through another backend.

    def is_among(self, kinds: Iterable[DeviceKind]) -> bool:
        return any(kind.fits(backend, self.type) for kind in kinds for backend in self.backends)


class Policy:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        counts = [wanted for wanted in needs.counts(scope) if wanted.wanted[0] > 0]
        self._named = [needs.kind_of(wanted) for wanted in counts]
        self._short_of = [needs.kind_of(each) for each in counts if needs.count_met(scope, each) < each.wanted[0]]
        self._has_main_gpu = any(map(_is_main_gpu, scope.devices))

    def status_of(self, verdict: Verdict) -> Status:
        """For the programs that use this runtime."""
        if verdict.claim in ("note", "pass", "skip"):
            return WITH_NO_DEVICE[verdict.claim]
        if verdict.devices:
            return min((self.status_on(device, verdict.claim) for device in verdict.devices), key=WORST_FIRST.index)
        is_in_need = self._short_of or self._scope.no_usable_device
        return "fail" if verdict.claim in ("missing", "limit") and is_in_need else WITH_NO_DEVICE[verdict.claim]

    def for_the_job(self, status: Status) -> Status:
        return FOR_A_BYSTANDER.get(status, status) if self._scope.is_bystander else status

    def status_on(self, device_id: str, claim: Claim) -> Status:
        scope = self._scope
        lost = next((gpu for gpu in scope.all_lost if gpu.id == device_id), None)
        if claim == "latent":
            return "info" if lost and lost.is_withheld else "warn"
        # A GPU that only OpenCL reaches can have one id for the device that is listed and for the one that is lost.
        is_about_the_loss = claim == "missing" and lost
        listed = None if is_about_the_loss else next((each for each in scope.devices if each.id == device_id), None)
        if listed and self.wants(listed):
            return "error" if claim == "unknown" else "fail"
        if claim == "broken":
            return "warn" if scope.devices else "fail"
        if listed:
            return "info"
        return self._of_a_doubt(device_id, bool(lost)) if claim == "unknown" else self._of_absence(device_id, claim)

    def _of_a_doubt(self, device_id: str, is_lost: bool) -> Status:
        """For a device that SYCL does not list."""
        if is_lost:
            if_missing = self._of_absence(device_id, "missing")
            return "error" if if_missing == "fail" else if_missing
        return "info" if self._scope.devices and device_id not in self._stand_in_ids else "error"

    def _of_absence(self, device_id: str, claim: Claim) -> Status:
        absent = self._absent(device_id)
        if not absent or not absent.is_given:
            return "info"
        if self._needs(absent):
            return "fail"
        return self._of_a_loss(absent) if claim == "missing" else "info"

    def wants(self, device: Device) -> bool:
        """Whether the job would use this listed device."""
        scope = self._scope
        kinds = [kind for kind in self._named if kind.fits(device.backend, device.type)]
        is_default = bool(scope.runtime and scope.runtime.choices.get("default") == device.id)
        if scope.is_second_way(device) and not is_default:
            return any(kind.backend == device.backend for kind in kinds)
        if self._named:
            return bool(kinds) and (_is_main_gpu(device) or is_default or any(k in self._short_of for k in kinds))
        default_is_unknown = not (scope.runtime and scope.runtime.choices)
        return _is_main_gpu(device) or is_default or (not self._has_main_gpu and (device.is_gpu or default_is_unknown))

    def _needs(self, absent: Absent) -> bool:
        """Whether the job cannot do without it."""
        scope = self._scope
        is_pytorchs_only_hope = scope.serves_pytorch and "level_zero" in absent.backends and not self._has_level_zero
        if self._named:
            # A GPU that is listed on another backend has been counted already, unless this one is asked for.
            short_of = [kind for kind in self._short_of if kind.backend != "*" or not absent.has_other_way]
            return absent.is_among(short_of) or (is_pytorchs_only_hope and absent.is_among(self._named))
        if absent.is_intel_gpu:
            return is_pytorchs_only_hope or (not scope.devices and scope.tests_sycl)
        if any(backend in GPU_BACKENDS for backend in absent.backends):
            return not self._has_main_gpu and not any(gpu.discrete for gpu in scope.lost_gpus)
        # Where the GPU is what went missing, a CPU in its place is not what the job needs.
        return not scope.known and not scope.lost_gpus and scope.tests_sycl

    def _of_a_loss(self, absent: Absent) -> Status:
        """For a device that the job could do without."""
        if not absent.is_intel_gpu:
            return "info"
        if not absent.is_discrete:
            return "info" if self._has_another_gpu and "level_zero" in absent.backends else "warn"
        is_wanted = not self._named or absent.is_among(self._named)
        return "fail" if is_wanted and not absent.has_other_way else "warn"

    def _absent(self, device_id: str) -> Absent | None:
        scope = self._scope
        for gpu in scope.all_lost:
            if gpu.id == device_id:
                return self._of_lost_gpu(gpu)
        for device in (*scope.hidden, *scope.driver_only):
            if device.id == device_id and not is_banned(device.platform):
                twins = [twin for twin in scope.devices if twin.physical_id == device.physical_id]
                has_other_way = any(twin.backend == "level_zero" or not scope.serves_pytorch for twin in twins)
                is_main = _is_main_gpu(device) and device.is_intel_gpu
                return Absent(
                    backends=(device.backend,),
                    type=device.type,
                    is_intel_gpu=is_main,
                    is_discrete=bool(device.is_discrete),
                    has_other_way=has_other_way,
                )
        return None

    def _of_lost_gpu(self, gpu: LostGpu) -> Absent:
        scope, is_intels = self._scope, gpu.vendor_id == INTEL
        backends = (gpu.vendor.backend, "opencl") if is_intels and not gpu.through_opencl else (gpu.vendor.backend,)
        opencl_will_do = gpu.through_opencl and not scope.serves_pytorch
        return Absent(
            backends=backends,
            type="gpu",
            is_intel_gpu=is_intels,
            is_discrete=gpu.discrete,
            is_given=self._is_given(gpu),
            has_other_way=opencl_will_do,
        )

    def _is_given(self, gpu: LostGpu) -> bool:
        """A container with no GPU at all may have been meant to have one. A job that has one was given that one."""
        scope, host = self._scope, self._scope.host
        if gpu.is_withheld and host.scheduler:
            return False
        is_out_of_reach = gpu.is_withheld or (gpu.pci and not gpu.pci.nodes and (host.scheduler or host.container))
        if is_out_of_reach and (scope.gpus or any(pci.can_be_opened for pci in host.gpus if pci.vendor_id == INTEL)):
            return False
        return not scope.devices or self._filters_admit(gpu)

    def _filters_admit(self, gpu: LostGpu) -> bool:
        """Filters that leave some devices have named the job's. A number cannot be meant for a GPU that has none."""
        given = self._scope.variables
        if gpu.vendor_id == INTEL and given.get(variables.AFFINITY_MASK) and self._has_level_zero:
            return False
        try:
            targets = selector.parse(given.get(variables.SELECTOR, "*:*"))
        except selector.Mistake:
            return True
        backend = gpu.vendor.backend
        names_only_absent = not any(device.backend == backend for device in self._scope.devices)
        numbers = [None, 0] if names_only_absent else [None]
        return any(selector.shows(targets, backend, "gpu", number) for number in numbers)

    @property
    def _stand_in_ids(self) -> list[str]:
        return [part.id for part in self._scope.stand_ins]

    @property
    def _has_level_zero(self) -> bool:
        return any(device.backend == "level_zero" for device in self._scope.devices)

    @property
    def _has_another_gpu(self) -> bool:
        scope = self._scope
        return (
            self._has_level_zero
            or any(device.is_gpu and not device.is_intel_gpu for device in scope.seen_by_any)
            or any(gpu.vendor_id != INTEL and gpu.driver for gpu in scope.host.gpus)
        )


def _is_main_gpu(device: Device) -> bool:
    """As opposed to one that another maker's OpenCL driver happens to show."""
    return device.backend in GPU_BACKENDS or (device.is_intel_gpu and not device.is_third_party)
