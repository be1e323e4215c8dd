"""Every check, in the order in which they run. The first to account for a problem reports it, so the order is blame."""

from __future__ import annotations

from collections.abc import Iterable

from ..errors import BadInput, suggestion
from ..model.findings import NAMES_WITHOUT_CONDA
from . import at_work, capabilities, context_build, environment, expectations, unexplained
from .application import device_images, global_queue, packages, runs, triton, visual_cpp
from .check import Check
from .multi_device import buffer, device0, identity, link, ocloc, peer_copy, shared_context, v2_adapter
from .setup import (
    access,
    adapters,
    affinity,
    damage,
    devices,
    elevation,
    filters,
    firmware,
    flatpak,
    gpu_driver,
    install_path,
    kernel_driver,
    other_runtimes,
    other_vendors,
    registration,
    runtime,
    unseen_drivers,
    windows_driver,
)

# What can keep a device from SYCL, from the kernel up.
LINKS = (
    windows_driver.WINDOWS_DRIVER,
    access.WSL,
    firmware.GPU_FIRMWARE,  # It leaves to the next what no firmware would mend.
    kernel_driver.KERNEL_TOO_OLD,
    kernel_driver.KERNEL_6_8,
    flatpak.FLATPAK,
    access.RENDER_PERMISSION,  # A driver that cannot open the GPU never gets to object to the next two.
    kernel_driver.I915_VS_XE,
    kernel_driver.SMALL_BAR,
    access.CONTAINER_BY_PATH,
    kernel_driver.LEGACY_GPU,
    damage.DAMAGED_LIBRARY,
    runtime.MIXED_RUNTIMES,
    runtime.OLD_LIBSTDCXX,
    runtime.RUNTIME_NOT_FOUND,
    install_path.LETTERS_IN_PATH,
    gpu_driver.DRIVER_PARTS_MISMATCH,  # Before icd-crash, whose advice would unregister Intel's own driver.
    registration.ICD_CRASH,
    gpu_driver.NO_LEVEL_ZERO,
    gpu_driver.LEVEL_ZERO_TOO_OLD,
    adapters.ADAPTER_DEPENDENCY,
    other_vendors.CUDA_HIP_ADAPTER,
    unseen_drivers.WINDOWS_COMPAT_PACK,
    registration.DUPLICATE_ICD,
    elevation.ELEVATED_PROCESS,
    unseen_drivers.CONDA_ICD,
    unseen_drivers.UNREGISTERED_ICD,
)
FILTERS = (
    filters.DEVICE_SELECTOR,
    filters.DEVICE_FILTER,
    affinity.AFFINITY_MASK,
    affinity.FLAT_HIERARCHY,
)
# Whether the devices work. What would make a later experiment fail comes before it.
BEHAVIOUR = (
    install_path.SPACE_IN_PATH,
    v2_adapter.LEVEL_ZERO_V2,
    shared_context.MULTI_GPU_CONTEXT_REGRESSION,
    context_build.CONTEXT_BUILD,
    context_build.JIT_FAILURE,
    device0.DEVICE0_ONLY_BUILD,
    identity.DEVICE_IDENTITY,
    link.LINK_DUPLICATE_DEVICES,
    buffer.MULTI_GPU_BUFFER,
    peer_copy.PEER_COPY,
    ocloc.OCLOC_TOO_OLD,
    ocloc.OCLOC_MIXED_GPUS,
    device_images.NO_DEVICE_IMAGE,
    global_queue.GLOBAL_QUEUE,
)
# Worth knowing about devices that work.
NOTES = (
    capabilities.IGPU_DGPU,
    capabilities.OPENCL_FALLBACK,
    capabilities.FP64,
    capabilities.ALLOC_4GB,
    capabilities.PERSISTENT_CACHE,
    capabilities.FREE_MEMORY_QUERY,
    capabilities.DEVICE_LIMITS,
    triton.TRITON_BUILD_DEPS,
    at_work.OUT_OF_MEMORY,
    at_work.GPU_PAGE_FAULT,
    at_work.ONECCL_IPC,
    kernel_driver.GPU_HANG,
)
# These are known from a program's output alone.
IN_TEXT = (
    devices.DISCOVERY_CRASH,
    other_runtimes.ACPP_BACKEND,
    other_runtimes.CUDA_DRIVER_TOO_OLD,
    other_runtimes.FOREIGN_OPENCL,
)
# It comes first, because a cause that an experiment has found outranks those that the facts suggest.
ENVIRONMENT = environment.ENVIRONMENT
EXPECTATIONS = expectations.EXPECTATIONS

SETUP = (*LINKS, *FILTERS)
FOR_LISTING = (*SETUP, devices.DEVICES_FOUND)
# What is installed. A wheel that does not fit would otherwise be taken for a fault of the runtime or the driver.
WHEELS = packages.WHEEL_MISMATCH
PACKAGES = (packages.WRONG_TORCH_WHEEL, packages.MISSING_LIBRARY, visual_cpp.OLD_VISUAL_CPP)
CAUSES = (WHEELS, ENVIRONMENT, *PACKAGES, *FOR_LISTING, *IN_TEXT, *BEHAVIOUR, *NOTES)
COMMAND_FAILED, PACKAGE_RUN = runs.checks_that_know(CAUSES)
ALL = (*CAUSES, COMMAND_FAILED, PACKAGE_RUN, EXPECTATIONS, unexplained.UNKNOWN_ERROR, unexplained.NOT_SYCL)
# Whether one package's kernels can run. The other experiments are about things that it may never do.
FOR_AN_APPLICATION = (
    *(WHEELS, ENVIRONMENT, *PACKAGES, *FOR_LISTING),
    *(install_path.SPACE_IN_PATH, v2_adapter.LEVEL_ZERO_V2, context_build.CONTEXT_BUILD),
    *(triton.TRITON_BUILD_DEPS, PACKAGE_RUN),
)
BY_ID = {check.id: check for check in ALL}
BY_NAME = BY_ID | {name: BY_ID[check_id] for check_id, name in NAMES_WITHOUT_CONDA.items()}
# A program that uses one GPU meets none of these.
OF_SEVERAL_GPUS = (
    shared_context.MULTI_GPU_CONTEXT_REGRESSION,
    device0.DEVICE0_ONLY_BUILD,
    link.LINK_DUPLICATE_DEVICES,
    buffer.MULTI_GPU_BUFFER,
    peer_copy.PEER_COPY,
    ocloc.OCLOC_MIXED_GPUS,
)
SHARED_CONTEXT = shared_context.MULTI_GPU_CONTEXT_REGRESSION
WRONG_BUILD = packages.WRONG_TORCH_WHEEL

# The checks that options stand for: --assume-gpus, --peer-copy and `app --run`.
REPLAYABLE = (ocloc.OCLOC_TOO_OLD, ocloc.OCLOC_MIXED_GPUS)
PEER_COPY = peer_copy.PEER_COPY
NEEDS_A_RUN = global_queue.GLOBAL_QUEUE


def named(ids: Iterable[str], where: str) -> list[Check]:
    """`where` says in an error where the user named them."""
    wanted = list(ids)
    for check_id in wanted:
        if check_id not in BY_NAME:
            hint = suggestion(check_id, BY_ID) or " `syclcheck explain` lists them."
            raise BadInput(f"{where}: there is no check '{check_id}'.{hint}")
    chosen = [BY_NAME[name] for name in wanted]
    return [check for check in ALL if check in chosen]
