"""The verdict for GPUs that are missing for one reason, and how much their loss matters."""

from __future__ import annotations

from collections.abc import Sequence

from ...advice.steps import Fix
from ...knowledge.gpus import INTEL
from ...model.findings import Status
from ...phrases import capitalised, listed
from ..check import Verdict
from ..lost_gpus import LostGpu
from ..scope import Scope


def lost(
    scope: Scope, gpus: Sequence[LostGpu], reason: str, evidence: Sequence[str] = (), fixes: Sequence[Fix] = ()
) -> Verdict:
    """`reason` is a clause, such as "its render node cannot be opened". With no GPU to name, it stands alone."""
    names, verb = listed(gpu.label for gpu in gpus), "is" if len(gpus) == 1 else "are"
    state = "reached through OpenCL only" if all(gpu.through_opencl for gpu in gpus) else "missing"
    return Verdict(
        _severity(scope, gpus),
        f"{names} {verb} {state}: {reason}." if gpus else f"{capitalised(reason)}.",
        evidence,
        fixes,
        devices=[gpu.id for gpu in gpus],
        about=[gpu.problem for gpu in gpus],
    )


def _severity(scope: Scope, gpus: Sequence[LostGpu]) -> Status:
    cards = [gpu for gpu in gpus if gpu.discrete]
    opencl_will_do = not scope.serves_pytorch and all(card.through_opencl for card in cards)
    if scope.no_usable_device or (cards and not opencl_will_do):
        return "fail"
    return "info" if gpus and not cards and _has_another_gpu(scope) else "warn"


def _has_another_gpu(scope: Scope) -> bool:
    return (
        any(device.backend == "level_zero" for device in scope.known)
        or any(device.is_gpu and not device.is_intel_gpu for device in scope.seen_by_any)
        or any(gpu.vendor_id != INTEL and gpu.driver for gpu in scope.host.gpus)
    )
