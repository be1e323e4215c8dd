"""Questions that several checks ask of a pasted text."""

from __future__ import annotations

from ..knowledge import traits, variables
from ..knowledge.gpus import INTEL, Family, family_of
from ..knowledge.messages.message import Strength
from ..knowledge.traits import Trait
from ..model.devices import Device
from ..model.physical import group_by
from ..model.versions import version_numbers
from .scope import Scope

PLATFORM_BEFORE_2025 = "Intel(R) Level-Zero"
TOOLS_OF_DPCPP = ("sycl-ls", "dpctl", "llama.cpp")


def is_filtered(scope: Scope) -> bool:
    return any(name in scope.variables for name in variables.FILTERS)


def lacks_gpu(scope: Scope) -> bool:
    return Trait.NO_DEVICE in scope.traits


def shows_every_backend(scope: Scope) -> bool:
    """Whether the listing would have each GPU under both Level Zero and OpenCL."""
    pasted = scope.snapshot.pasted
    return bool(pasted and pasted.complete and pasted.formats[0].startswith(TOOLS_OF_DPCPP)) and not is_filtered(scope)


def if_it_fails(scope: Scope, strength: Strength = Strength.FAINT) -> Strength:
    """For what working machines show too."""
    return strength if Trait.ERROR in scope.traits or lacks_gpu(scope) else Strength.REMARK


def intel_family(scope: Scope) -> Family | None:
    """Of the GPU that the text is about. A card comes before integrated graphics."""
    on_the_bus = [family_of(gpu.device_id, name=gpu.name) for gpu in scope.host.gpus if gpu.vendor_id == INTEL]
    named = family_of(name=scope.details.get(traits.GPU_NAME))
    families = filter(None, [*on_the_bus, *(gpu.family for gpu in scope.seen_by_any), named])
    return max(families, key=lambda family: family.discrete, default=None)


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
