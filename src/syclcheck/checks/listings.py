"""Questions that several checks ask of a pasted device listing."""

from __future__ import annotations

from collections.abc import Callable

from ..knowledge import variables
from ..model.devices import Device
from ..model.physical import group_by
from ..model.versions import version_numbers
from .check import Guess
from .scope import Scope

NO_GPU = "The listing shows no GPU; text alone cannot tell the causes of that apart."
ONLY_CLINFO = "clinfo lists a GPU that SYCL does not."
PLATFORM_BEFORE_2025 = "Intel(R) Level-Zero"


def is_filtered(scope: Scope) -> bool:
    return any(name in scope.variables for name in variables.FILTERS)


def lacks_gpu(scope: Scope) -> bool:
    pasted = scope.snapshot.pasted
    return bool(pasted and pasted.complete) and not scope.gpus


def if_no_gpu(weight: int) -> Callable[[Scope], list[Guess]]:
    """For a cause that hides the GPU from every tool."""
    return lambda scope: [Guess(weight, NO_GPU)] if lacks_gpu(scope) and not scope.driver_only else []


def intel_gpus_sharing_a_context(scope: Scope) -> list[Device]:
    """Level Zero puts all of them on one platform; llama.cpp's short list names no backend."""
    groups = group_by((gpu for gpu in scope.gpus if gpu.is_intel_gpu), lambda gpu: gpu.backend)
    shared = groups.get("level_zero") or groups.get(None) or []
    return shared if len(shared) > 1 else []


def cpu_driver_version(scope: Scope) -> tuple[int, ...]:
    """A rough guide to the runtime's release, since this driver ships with it.

    That version is year.compiler.month: 2025.0 shipped 2024.18.10 to 2024.18.12, and 2025.1 shipped 2025.19.3.
    """
    versions = (version_numbers(device.driver_version) for device in scope.devices if not device.is_gpu)
    return max((version for version in versions if version and 2019 < version[0] < 2100), default=())
