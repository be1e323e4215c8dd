"""Intel's user-mode GPU driver, the Level Zero loader, and SYCL's adapters."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from msgspec.structs import replace

from ..model.facts import Trial
from ..model.hardware import GPU_VENDORS, is_banned
from ..model.libraries import LEVEL_ZERO_DRIVER as DRIVER
from ..model.libraries import LEVEL_ZERO_LOADER as LOADER
from ..model.libraries import OPENCL_LOADER
from .base import COMPUTE_RUNTIME, Check, Guess, Layer, Verdict, github
from .listings import NO_GPU, ONLY_CLINFO, is_filtered, lacks_gpu
from .problems import broken, unloadable
from .scope import Scope
from .wording import DRIVER_RELEASES, device_names, install, listed, lost, what_happened

ABSENT = re.compile(r"^(\S+): cannot open shared object file")
OTHER_DRIVERS, OTHER_ADAPTERS = "ZE_ENABLE_ALT_DRIVERS", "UR_ADAPTERS_FORCE_LOAD"
# For each backend: the PCI vendor, its kernel driver, and the variable that hides its GPUs.
OTHER_VENDORS = {"cuda": (0x10DE, "nvidia", "CUDA_VISIBLE_DEVICES"), "hip": (0x1002, "amdgpu", "HIP_VISIBLE_DEVICES")}


def _is_intel_driver(trial: Trial) -> bool:
    return "igdrcl" in trial.subject or "ze_intel_gpu" in trial.subject or trial.experiment == "list-level-zero"


def _adapter_failures(scope: Scope, backend: str) -> list[Trial]:
    """If none of the backend's adapters loads: Level Zero has two, and one is enough."""
    trials = [trial for trial in scope.trials("load") if backend in os.path.basename(trial.subject).lower()]
    failures = [trial for trial in trials if trial.broke]
    return failures if backend != "level_zero" or len(failures) == len(trials) else []


def driver_parts_mismatch(scope: Scope) -> Iterator[Verdict]:
    trials = [trial for trial in scope.trials("list-opencl", "list-level-zero", "load") if _is_intel_driver(trial)]
    aborted = [trial for trial in trials if trial.died and "Abort was called" in trial.log]
    refused = [t for t in trials if t.outcome == "failed" and t.step.startswith("load") and LOADER not in t.step]
    compilers = [trial for trial in scope.trials("load-compiler") if trial.broke]
    parts = [f"{name}: {path}" for name, path in scope.host.libraries.items() if re.match("libig|libze_intel", name)]
    fix = (
        f"Reinstall the driver, IGC and gmmlib together from one source, such as {DRIVER_RELEASES}, "
        "and remove other copies."
    )
    if faults := aborted + refused:
        reason = f"Intel's GPU driver {'aborts as it starts' if aborted else 'does not load'}"
        verdict = lost(scope, scope.lost_gpus, reason, [*map(what_happened, faults), *parts], fix)
        subjects = unloadable(faults)
        status = "fail" if aborted else verdict.status
        yield replace(verdict, status=status, about=[*(verdict.about or subjects)], explains=subjects)
    elif compilers:
        failed = [i for trial in scope.trials("driver-build") if trial.broke for i in trial.devices]
        summary = f"The GPU driver cannot load its compiler, so no kernel builds on {listed(failed)}."
        evidence = [*(trial.message for trial in compilers), *parts]
        about = unloadable(compilers)
        yield Verdict("fail", summary, evidence, fix, failed, about=about, explains=broken(failed))
    elif any(device.is_intel_gpu for device in scope.known):
        yield Verdict("pass", "Intel's GPU driver loads.")


def no_level_zero(scope: Scope) -> Iterator[Verdict]:
    if not scope.lost_gpus:
        if any(device.backend == "level_zero" for device in (*scope.known, *scope.driver_only)):
            yield Verdict("pass", "Level Zero reaches each Intel GPU.")
        return
    listing = next(iter(scope.trials("list-level-zero")), None)
    libraries = scope.host.libraries
    has_driver = any(name.startswith("libze_intel_gpu") for name in libraries) or bool(listing and listing.count)
    missing = [name for name, there in ((LOADER, listing or LOADER in libraries), (DRIVER, has_driver)) if not there]
    if missing:
        parts = ["level-zero", *(["opencl-driver"] if not any(gpu.through_opencl for gpu in scope.lost_gpus) else [])]
        fix = f"{install(scope.host, *parts)}\nIf your distribution has none that is new enough: {DRIVER_RELEASES}"
        yield lost(scope, scope.lost_gpus, f"{listed(missing)} {'are' if missing[1:] else 'is'} not installed", fix=fix)
    elif listing and not listing.died and not any(device.backend == "level_zero" for device in scope.driver_only):
        evidence = [listing.message, *(f"{name}: {libraries[name]}" for name in (LOADER, DRIVER) if name in libraries)]
        if scope.variables.get(OTHER_DRIVERS):
            verdict = lost(scope, scope.lost_gpus, f"{OTHER_DRIVERS} puts another driver in place of Intel's", evidence)
            yield replace(verdict, remedy={OTHER_DRIVERS: None})
        else:
            fix = f"Update the driver, which may be older than the GPU: {DRIVER_RELEASES}"
            yield lost(scope, scope.lost_gpus, "the Level Zero driver is installed but does not list it", evidence, fix)


def no_level_zero_in_listing(scope: Scope) -> Iterator[Guess]:
    pasted = scope.snapshot.pasted
    lists_sycl = pasted and pasted.complete and any(name != "clinfo" for name in pasted.formats)
    opencl = [gpu for gpu in scope.gpus if gpu.is_intel_gpu and gpu.backend == "opencl"]
    if lacks_gpu(scope):
        yield Guess(45, ONLY_CLINFO) if scope.driver_only else Guess(30, NO_GPU)
    elif lists_sycl and not is_filtered(scope) and len(opencl) > sum(g.backend == "level_zero" for g in scope.gpus):
        twins = {gpu.physical_id for gpu in scope.gpus if gpu.backend == "level_zero"}
        alone = [gpu for gpu in opencl if gpu.physical_id not in twins]
        names = device_names(alone)
        yield Guess(70, f"{names} is listed under OpenCL but not under Level Zero.", [gpu.id for gpu in alone])


def level_zero_too_old(scope: Scope) -> Iterator[Verdict]:
    failures = [t for t in _adapter_failures(scope, "level_zero") if re.search(r"undefined symbol: ze", t.message)]
    if failures and scope.lost_gpus:
        evidence = [failures[0].message, f"{LOADER}: {scope.host.libraries.get(LOADER)}"]
        fix = f"Upgrade the Level Zero loader and driver: {install(scope.host, 'level-zero')}, or see {DRIVER_RELEASES}"
        yield lost(scope, scope.lost_gpus, "the Level Zero loader is older than this runtime needs", evidence, fix)


def adapter_dependency(scope: Scope) -> Iterator[Verdict]:
    if not scope.runtime or not scope.tests_sycl:
        return
    waiting = {d.backend for d in scope.driver_only if not d.hidden_by and not is_banned(d.platform)}
    waiting -= {device.backend for device in scope.known}
    failures = [trial for backend in sorted(filter(None, waiting)) for trial in _adapter_failures(scope, backend)]
    gpus = scope.lost_gpus if "level_zero" in waiting else []
    reinstall = "Reinstall the runtime with its packages intel-cmplr-lib-ur, umf and tcmlib."
    if scope.runtime.origin == "toolkit":
        reinstall = "Source the whole of setvars.sh, or reinstall the toolkit."
    # 2026 has its OpenCL adapter built in.
    as_files = {"level_zero", "opencl"} if (scope.runtime.abi or 0) < 9 else {"level_zero"}
    if waiting and scope.variables.get(OTHER_ADAPTERS):
        yield replace(
            lost(scope, gpus, f"{OTHER_ADAPTERS} replaces SYCL's own adapters"), remedy={OTHER_ADAPTERS: None}
        )
    elif failures:
        needed = [found[1] for trial in failures if (found := ABSENT.search(trial.message))]
        reason = f"SYCL's adapter cannot load {listed(needed)}" if needed else "SYCL's adapter does not load"
        only_loader = set(needed) == {OPENCL_LOADER}
        fix = install(scope.host, "opencl-loader") if only_loader else reinstall
        verdict = lost(scope, gpus, reason, [f"{trial.subject}: {trial.message}" for trial in failures], fix)
        if folders := [folder for trial in failures for folder in trial.names]:
            path = ":".join(dict.fromkeys([*scope.host.library_path, *folders]))
            verdict = replace(verdict, remedy={"LD_LIBRARY_PATH": path})
        yield replace(verdict, about=[*(verdict.about or unloadable(failures))])
    elif absent := [backend for backend in sorted(as_files & waiting) if not scope.runtime.has_adapter(backend)]:
        yield lost(scope, gpus, f"this runtime has no adapter for {listed(absent)}", fix=reinstall)
    elif scope.known:
        yield Verdict("pass", "The adapters that are needed load.")


def cuda_hip_adapter(scope: Scope) -> Iterator[Verdict]:
    for backend, (vendor, kernel_driver, mask) in OTHER_VENDORS.items():
        opencl = [device for device in scope.driver_only if device.is_gpu and device.vendor_id == vendor]
        on_bus = [gpu for gpu in scope.host.gpus if gpu.vendor_id == vendor and gpu.driver == kernel_driver]
        names = device_names(opencl) or listed(gpu.label for gpu in on_bus)
        ids = [device.id for device in opencl] or [gpu.address for gpu in on_bus]
        if any(device.backend == backend for device in scope.known):
            yield Verdict("pass", f"The {backend} adapter reaches the {GPU_VENDORS[vendor]} GPUs.")
            continue
        if not names:
            continue
        banned = [
            f"DPC++ leaves out the OpenCL platform '{d.platform}' by design." for d in opencl if is_banned(d.platform)
        ]
        failures = _adapter_failures(scope, f"_{backend}.")
        withholder = scope.host.scheduler or (mask if mask in scope.variables else scope.host.container)
        if not scope.runtime or not scope.runtime.has_adapter(backend):
            summary = f"SYCL reaches {names} only through a {backend} adapter, and none is installed."
            yield Verdict(
                "info", summary, banned, f"To use it from SYCL, install a DPC++ with the {backend} adapter.", ids
            )
        # A container gets libcuda only with a GPU.
        elif withholder and all(trial.message.startswith("libcuda.so") for trial in failures):
            yield Verdict("info", f"{names} is withheld by {withholder}.", banned, devices=ids)
        elif failures:
            evidence = [*map(what_happened, failures), *banned]
            yield Verdict("fail", f"{names} is missing: the {backend} adapter does not load.", evidence, devices=ids)
        else:
            yield Verdict("warn", f"The {backend} adapter loads but does not list {names}.", banned, devices=ids)


def other_vendor_in_listing(scope: Scope) -> Iterator[Guess]:
    for gpu in scope.gpus:
        if is_banned(gpu.platform) and not any(other.backend in OTHER_VENDORS for other in scope.gpus):
            yield Guess(
                25, f"{gpu.name} is listed under OpenCL only; DPC++ needs a cuda or hip adapter for it.", [gpu.id]
            )


CHECKS = (
    Check(
        id="driver-parts-mismatch",
        layer=Layer.DRIVER,
        title="The GPU driver, its compiler and gmmlib do not match",
        symptom="'Abort was called at N line in file' naming gmm_helper or built_ins; even clinfo dies.",
        cause=(
            "Each compute-runtime release needs its own IGC and gmmlib. Partial upgrades and mixed sources break that."
        ),
        fix="Reinstall the whole set from one source, and remove copies in /usr/local.",
        links=github("intel/compute-runtime#657", "intel/compute-runtime#861"),
        project=COMPUTE_RUNTIME,
        on_machine=driver_parts_mismatch,
        signs={
            r"gmm_helper/|built_ins/|gmm_(interface|client_context)|compiler_interface\.(cpp|inl)": 85,
            r"Abort was called at": 58,
            r"lib(igdgmm|igc|igdfcl|opencl-clang)[\w.]*:? (cannot open|=> not found|undefined symbol)": 88,
            r"(igc|gmm).*(incompatible|version mismatch)|Installed Compiler Library .* is incompatible": 80,
            r"Depends: (libigdgmm|intel-igc|libigc|libigdfcl|intel-gmmlib)": 75,
            r"ERROR_DEPENDENCY_UNAVAILABLE|COMPILER_NOT_AVAILABLE": 55,
        },
    ),
    Check(
        id="no-level-zero",
        layer=Layer.LOADER,
        title="The GPU is not reached through Level Zero",
        symptom=(
            "No level_zero:gpu line; 'libze_intel_gpu.so.1: cannot open shared object file'; '0 Drivers Discovered'."
        ),
        cause="The Level Zero loader and driver are packages of their own, apart from OpenCL's and from the toolkit.",
        fix="Install libze1 and libze-intel-gpu1 (older names: level-zero and intel-level-zero-gpu).",
        links=github("intel/compute-runtime#832", "intel/llvm#22313"),
        affects="Programs that need Level Zero, such as PyTorch XPU.",
        on_machine=no_level_zero,
        on_listing=no_level_zero_in_listing,
        signs={
            r"libze_(intel_gpu|loader)\.so[\d.]*.?:? (cannot open|=> not found|not found)": 92,
            r"\b0 Drivers Discovered|ze_loader\.dll.*(not found|missing)": 85,
            r"DeviceList is empty": 70,
            r"zeInit.*(fail|error|78000001|2013265921)|(level.?zero|L0) .*init\w* (fail|error)": 55,
            r"ERROR_UNINITIALIZED|UR adapter initialization failed": 40,
            r"XPU device count is zero|No XPU devices|XPU is not available|No platforms found": 34,
            r"No device of requested type|DEVICE_NOT_FOUND|Number of platforms 0": 32,
            r"can not find preferred GPU platform": 32,
        },
    ),
    Check(
        id="level-zero-too-old",
        layer=Layer.LOADER,
        title="The Level Zero loader is older than the runtime's adapter",
        symptom="'failed to load adapter ... undefined symbol: zeDeviceGetRootDevice', or sycl-ls crashes.",
        cause="The adapter imports functions that the installed loader does not have.",
        fix="Upgrade the Level Zero loader and driver together.",
        links=github("intel/compute-runtime#818"),
        on_machine=level_zero_too_old,
        signs={
            r"undefined (symbol:?|reference to) .?ze[sltr]?[a-z]{4}": 95,
            r"ZE_RESULT_ERROR_UNSUPPORTED_VERSION": 55,
            r"segmentation fault.*sycl-ls|sycl-ls.*\s+segmentation fault": 45,
        },
    ),
    Check(
        id="adapter-dependency",
        layer=Layer.LOADER,
        title="SYCL's adapters cannot load a library that they need",
        symptom="No platforms; the trace shows 'libumf.so.0: cannot open shared object file'.",
        cause="Only part of the toolkit is on the library path: the adapters need UMF, which needs hwloc.",
        fix="Source the whole of setvars.sh, or add the umf and tcm folders to LD_LIBRARY_PATH.",
        links=github("intel/llvm#15261"),
        on_machine=adapter_dependency,
        on_listing=lambda scope: [Guess(24, "The listing is empty.")] if lacks_gpu(scope) and not scope.devices else [],
        signs={
            r"lib(umf|hwloc|tcm)\.so[\d.]*.?:? (cannot open|=> not found|not found)|umf\.dll.*not found": 94,
            r"load adapter.*lib(OpenCL|svml|imf|intlc|irng)\.so[\d.]*: cannot open": 92,
            r"libOpenCL\.so[\d.]*:? (cannot open|=> not found)": 60,
        },
    ),
    Check(
        id="cuda-hip-adapter",
        layer=Layer.LOADER,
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
    ),
)
