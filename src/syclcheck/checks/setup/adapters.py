"""SYCL's adapters: the libraries through which libsycl reaches each backend."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ...advice.steps import Fix, fix, install_driver
from ...knowledge.distributions import Part
from ...knowledge.gpus import INTEL, VENDORS, Vendor, is_banned
from ...knowledge.libraries import OPENCL_LOADER
from ...model.results import LibraryLoad
from ...model.runtime import Runtime
from ...phrases import listed
from ..check import Check, Guess, Verdict, github
from ..listings import lacks_gpu
from ..lost_gpus import LostGpu
from ..problems import unloadable
from ..scope import Scope
from ..wording import device_names, message_of, what_happened
from .losses import lost

ABSENT_LIBRARY = re.compile(r"^(\S+): cannot open shared object file")
OTHER_ADAPTERS = "UR_ADAPTERS_FORCE_LOAD"
OTHER_VENDORS = {vendor_id: vendor for vendor_id, vendor in VENDORS.items() if vendor_id != INTEL}


def adapter_failures(scope: Scope, backend: str) -> list[LibraryLoad]:
    """Empty unless the backend is really cut off: Level Zero has two adapters, and one is enough."""
    loads = [load for load in scope.discovery.adapters if backend in os.path.basename(load.library).lower()]
    failures = [load for load in loads if load.fault]
    return failures if backend != "level_zero" or failures == loads else []


def adapter_dependency(scope: Scope) -> Iterator[Verdict]:
    """A driver lists devices, and SYCL lists none of that backend, so the adapter between them is at fault."""
    if not scope.runtime or not scope.abi or not scope.tests_sycl:
        return
    backends = _backends_that_sycl_misses(scope)
    gpus = scope.lost_gpus if "level_zero" in backends else []
    failures = [load for backend in backends for load in adapter_failures(scope, backend)]
    absent = [name for name in backends if name in scope.abi.adapters_in_files and not scope.runtime.has_adapter(name)]
    if backends and scope.variables.get(OTHER_ADAPTERS):
        verdict = lost(scope, gpus, f"{OTHER_ADAPTERS} replaces SYCL's own adapters")
        yield replace(verdict, remedy={OTHER_ADAPTERS: None})
    elif failures:
        yield _does_not_load(scope, scope.runtime, gpus, failures)
    elif absent:
        yield lost(scope, gpus, f"this runtime has no adapter for {listed(absent)}", fixes=[_reinstall(scope.runtime)])
    elif scope.known:
        yield Verdict("pass", "The adapters that are needed load.")


def _backends_that_sycl_misses(scope: Scope) -> list[str]:
    usable = [device for device in scope.driver_only if not device.hidden_by and not is_banned(device.platform)]
    missed = {device.backend for device in usable} - {device.backend for device in scope.known}
    return sorted(filter(None, missed))


def _does_not_load(scope: Scope, runtime: Runtime, gpus: Sequence[LostGpu], failures: list[LibraryLoad]) -> Verdict:
    needed = [found[1] for load in failures if (found := ABSENT_LIBRARY.search(message_of(load.failure)))]
    reason = f"SYCL's adapter cannot load {listed(needed)}" if needed else "SYCL's adapter does not load"
    advice = fix(install_driver(Part.OPENCL_LOADER)) if set(needed) == {OPENCL_LOADER} else _reinstall(runtime)
    verdict = lost(scope, gpus, reason, [f"{load.library}: {message_of(load.failure)}" for load in failures], [advice])
    verdict = replace(verdict, about=verdict.about or unloadable(failures))
    if folders := [folder for load in failures for folder in load.folders_with_missing]:
        library_path = ":".join(dict.fromkeys([*scope.host.library_path, *folders]))
        return replace(verdict, remedy={"LD_LIBRARY_PATH": library_path})
    return verdict


def _reinstall(runtime: Runtime) -> Fix:
    if runtime.origin == "toolkit":
        return fix("Source the whole of setvars.sh, or reinstall the toolkit.")
    return fix("Reinstall the runtime with its packages intel-cmplr-lib-ur, umf and tcmlib.")


def cuda_hip_adapter(scope: Scope) -> Iterator[Verdict]:
    """DPC++ reaches NVIDIA's and AMD's GPUs only through an adapter for each."""
    for vendor_id, vendor in OTHER_VENDORS.items():
        if any(device.backend == vendor.backend for device in scope.known):
            yield Verdict("pass", f"The {vendor.backend} adapter reaches the {vendor.name} GPUs.")
        elif verdict := _unreached(scope, vendor_id, vendor):
            yield verdict


def _unreached(scope: Scope, vendor_id: int, vendor: Vendor) -> Verdict | None:
    in_opencl = [device for device in scope.driver_only if device.is_gpu and device.vendor_id == vendor_id]
    on_the_bus = [gpu for gpu in scope.host.gpus if gpu.vendor_id == vendor_id and gpu.driver in vendor.kernel_drivers]
    if not in_opencl and not on_the_bus:
        return None
    names = device_names(in_opencl) or listed(gpu.label for gpu in on_the_bus)
    ids = [device.id for device in in_opencl] or [gpu.address for gpu in on_the_bus]
    platforms = [device.platform for device in in_opencl if is_banned(device.platform)]
    evidence = [f"DPC++ leaves out the OpenCL platform '{platform}' by design." for platform in platforms]
    adapter = f"{vendor.backend} adapter"

    if not scope.runtime or not scope.runtime.has_adapter(vendor.backend):
        advice = fix(f"To use it from SYCL, install a DPC++ with the {adapter}.")
        summary = f"SYCL reaches {names} only through a {adapter}, and none is installed."
        return Verdict("info", summary, evidence, [advice], ids)
    failures = adapter_failures(scope, f"_{vendor.backend}.")
    # A container gets libcuda only along with a GPU, so its absence there means that no GPU was given.
    only_lacks_libcuda = all(message_of(load.failure).startswith("libcuda.so") for load in failures)
    if only_lacks_libcuda and (keeper := _what_may_withhold(scope, vendor)):
        return Verdict("info", f"{names} is withheld by {keeper}.", evidence, devices=ids)
    if failures:
        evidence = [*(what_happened(load.failure) for load in failures), *evidence]
        return Verdict("fail", f"{names} is missing: the {adapter} does not load.", evidence, devices=ids)
    return Verdict("warn", f"The {adapter} loads but does not list {names}.", evidence, devices=ids)


def _what_may_withhold(scope: Scope, vendor: Vendor) -> str | None:
    mask = vendor.mask_variable if vendor.mask_variable in scope.variables else None
    return scope.host.scheduler or mask or scope.host.container


def empty_listing(scope: Scope) -> Iterator[Guess]:
    if lacks_gpu(scope) and not scope.devices:
        yield Guess(24, "The listing is empty.")


def other_vendor_in_listing(scope: Scope) -> Iterator[Guess]:
    backends = {vendor.backend for vendor in OTHER_VENDORS.values()}
    if any(gpu.backend in backends for gpu in scope.gpus):
        return
    for gpu in scope.gpus:
        if is_banned(gpu.platform):
            yield Guess(
                25, f"{gpu.name} is listed under OpenCL only; DPC++ needs a cuda or hip adapter for it.", [gpu.id]
            )


ADAPTER_DEPENDENCY = Check(
    id="adapter-dependency",
    title="SYCL's adapters cannot load a library that they need",
    symptom="No platforms; the trace shows 'libumf.so.0: cannot open shared object file'.",
    cause="Only part of the toolkit is on the library path: the adapters need UMF, which needs hwloc.",
    fix="Source the whole of setvars.sh, or add the umf and tcm folders to LD_LIBRARY_PATH.",
    links=github("intel/llvm#15261"),
    on_machine=adapter_dependency,
    on_listing=empty_listing,
    signs={
        r"lib(umf|hwloc|tcm)\.so[\d.]*.?:? (cannot open|=> not found|not found)|umf\.dll.*not found": 94,
        r"load adapter.*lib(OpenCL|svml|imf|intlc|irng)\.so[\d.]*: cannot open": 92,
        r"libOpenCL\.so[\d.]*:? (cannot open|=> not found)": 60,
    },
)

CUDA_HIP_ADAPTER = Check(
    id="cuda-hip-adapter",
    title="No working CUDA or HIP adapter",
    symptom="No cuda or hip line; an undefined symbol in the adapter; 'cuda backend failed with error'.",
    cause="DPC++ reaches these GPUs only through its adapter, which is built for one CUDA or ROCm version.",
    fix="Install an adapter, SDK and driver that match, or leave the backend out with ONEAPI_DEVICE_SELECTOR.",
    links=github("intel/llvm#10655", "intel/llvm#20282"),
    on_machine=cuda_hip_adapter,
    on_listing=other_vendor_in_listing,
    signs={
        r"(cuda|hip) backend failed|<(CUDA|HIP)>.?\[ERROR\]|(PI|UR) (CUDA|HIP) ERROR|pi_die:.*(cuda|hip)": 75,
        r"lib(pi|ur_adapter)_(cuda|hip)\.so[\d.]*: (undefined symbol|version)": 88,
        r"lib(amd_comgr|amdhip64|hsa-runtime64|cupti)\.so[\d.]*:? (cannot open|=> not found)": 72,
        r"lib(cuda|nvidia-ml)\.so[\d.]*:? (cannot open|=> not found)": 27,
        r"CUDA_ERROR_(UNSUPPORTED_PTX|SYSTEM_DRIVER_MISMATCH|NO_DEVICE|NOT_INITIALIZED)": 70,
    },
    hints={r"nvidia-smi|rocm-smi|GeForce|Radeon": 20},
)
