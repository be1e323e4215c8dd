"""Intel's user-mode GPU driver, and the Level Zero loader."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ...advice.steps import Fix, fix, install_driver
from ...knowledge.distributions import DRIVER_RELEASES, Part
from ...knowledge.libraries import LEVEL_ZERO_DRIVER as DRIVER
from ...knowledge.libraries import LEVEL_ZERO_LOADER as LOADER
from ...knowledge.messages.message import Strength
from ...knowledge.systems import LINUX
from ...knowledge.traits import Trait
from ...model.physical import ids_of
from ...model.results import LibraryLoad
from ...model.snapshot import DriverListing
from ..check import COMPUTE_RUNTIME, Check, Guess, Verdict, github
from ..listings import intel_family, shows_every_backend
from ..problems import LISTING_DIED, broken, unloadable
from ..scope import Scope
from ..wording import device_names, message_of, what_happened
from .adapters import absent_libraries, adapter_failures
from .losses import lost
from .windows_driver import updating_driver

OTHER_DRIVERS = "ZE_ENABLE_ALT_DRIVERS"
REINSTALL = fix(
    f"Reinstall Intel's GPU driver with its compiler (IGC) and its memory library (gmmlib), all from one source, and "
    f"remove other copies: {DRIVER_RELEASES}"
)


def driver_parts_mismatch(scope: Scope) -> Iterator[Verdict]:
    """The driver needs the compiler (IGC) and the memory library (gmmlib) of its own release."""
    loads = [load for load in scope.driver_loads if _is_intels_driver(scope, load)]
    aborted, refused = list(filter(_aborted, loads)), list(filter(_did_not_load, loads))
    compilers = [load for load in scope.experiments.compiler_loads if load.fault]
    if aborted or refused:
        yield _does_not_start(scope, aborted, refused)
    elif compilers:
        yield _has_no_compiler(scope, compilers)
    elif any(device.is_intel_gpu for device in scope.known):
        yield Verdict("pass", "Intel's GPU driver loads.")


def _is_intels_driver(scope: Scope, load: LibraryLoad) -> bool:
    return load is scope.discovery.level_zero or "igdrcl" in load.library or "ze_intel_gpu" in load.library


def _aborted(load: LibraryLoad) -> bool:
    return bool(load.failure and load.failure.is_death and "Abort was called" in load.failure.log)


def _did_not_load(load: LibraryLoad) -> bool:
    failure = load.failure
    return bool(failure and failure.kind == "failed" and failure.step == "load" and failure.library != LOADER)


def _parts(scope: Scope) -> list[str]:
    return [f"{name}: {path}" for name, path in scope.host.libraries.items() if re.match("libig|libze_intel", name)]


def _does_not_start(scope: Scope, aborted: list[LibraryLoad], refused: list[LibraryLoad]) -> Verdict:
    faults = [*aborted, *refused]
    reason = f"Intel's GPU driver {'aborts as it starts' if aborted else 'does not load'}"
    if absent := absent_libraries(refused):
        reason += f", because {absent[0]} is missing"
    evidence = [*(what_happened(load.failure) for load in faults), *_parts(scope)]
    verdict = lost(scope.lost_gpus, reason, evidence, [REINSTALL])
    if scope.listing and scope.listing.died:  # It takes every program down, whichever device that wants.
        verdict = replace(verdict, claim="broken", devices=())
    return replace(verdict, about=verdict.about or unloadable(faults), explains=unloadable(faults))


def _has_no_compiler(scope: Scope, compilers: list[LibraryLoad]) -> Verdict:
    failed = [device for run in scope.experiments.driver_runs if run.build.fault for device in run.build.context]
    summary = f"The GPU driver cannot load its compiler, so no kernel builds on {scope.named(failed)}."
    evidence = [*(message_of(load.failure) for load in compilers), *_parts(scope)]
    verdict = Verdict("broken", summary, evidence, [REINSTALL], failed, about=unloadable(compilers))
    if all(map(scope.works, failed)):  # SYCL's kernels need only the part that takes SPIR-V.
        return replace(
            verdict, claim="latent", summary=f"The GPU driver cannot compile OpenCL C for {scope.named(failed)}."
        )
    return replace(verdict, explains=broken(failed))


def no_level_zero(scope: Scope) -> Iterator[Verdict]:
    """Level Zero's loader or driver is not installed, or is installed and does not list a GPU."""
    listing = scope.discovery.level_zero
    if not scope.lost_gpus:
        if any(device.backend == "level_zero" for device in scope.seen_by_any):
            yield Verdict("pass", "Level Zero reaches each Intel GPU.")
    elif missing := _missing_libraries(scope):
        yield _not_installed(scope, missing)
    elif listing and not listing.died and not any(device.backend == "level_zero" for device in scope.driver_only):
        yield _not_listed(scope, listing)


def _missing_libraries(scope: Scope) -> list[str]:
    listing, libraries = scope.discovery.level_zero, scope.host.libraries
    has_loader = listing or LOADER in libraries
    has_driver = (listing and listing.device_count) or any(name.startswith("libze_intel_gpu") for name in libraries)
    return [name for name, is_there in ((LOADER, has_loader), (DRIVER, has_driver)) if not is_there]


def _not_installed(scope: Scope, missing: list[str]) -> Verdict:
    parts = [Part.LEVEL_ZERO_LOADER] if missing == [LOADER] else [Part.LEVEL_ZERO_LOADER, Part.LEVEL_ZERO_DRIVER]
    if DRIVER in missing and not any(gpu.through_opencl for gpu in scope.lost_gpus):
        parts.append(Part.OPENCL_DRIVER)
    reason = f"Level Zero, the driver by which programs use it, is not installed (there is no {' or '.join(missing)})"
    return lost(scope.lost_gpus, reason, fixes=[fix(install_driver(*parts))])


def _not_listed(scope: Scope, listing: DriverListing) -> Verdict:
    libraries = scope.host.libraries
    evidence = [message_of(listing.failure), *(f"{n}: {libraries[n]}" for n in (LOADER, DRIVER) if n in libraries)]
    if scope.variables.get(OTHER_DRIVERS):
        verdict = lost(scope.lost_gpus, f"{OTHER_DRIVERS} puts another driver in place of Intel's", evidence)
        return replace(verdict, remedies=[{OTHER_DRIVERS: None}])
    advice = fix(f"Update the driver, which may be older than the GPU: {DRIVER_RELEASES}")
    return lost(scope.lost_gpus, "the Level Zero driver is installed but does not list it", evidence, [advice])


def no_level_zero_in_listing(scope: Scope) -> Iterator[Guess]:
    on_level_zero = [gpu.physical_id for gpu in scope.gpus if gpu.backend == "level_zero"]
    on_opencl = [gpu for gpu in scope.gpus if gpu.is_intel_gpu and gpu.backend == "opencl"]
    capable = [gpu for gpu in on_opencl if not gpu.is_third_party and (not gpu.family or gpu.family.has_level_zero)]
    if not shows_every_backend(scope) or len(capable) <= len(on_level_zero):
        return
    alone = [gpu for gpu in capable if gpu.physical_id not in on_level_zero]
    reason = f"{device_names(alone)} is listed under OpenCL but not under Level Zero."
    # A single line may be all that somebody chose to paste.
    is_sure = len(scope.devices) > len(capable) or Trait.ERROR in scope.traits
    if on_level_zero:
        yield Guess(
            Strength.LIKELY if any(gpu.is_discrete for gpu in alone) else Strength.REMARK, reason, ids_of(alone)
        )
    else:
        yield Guess(Strength.LIKELY if is_sure else Strength.POSSIBLE, reason, ids_of(alone))


def _installing_level_zero(scope: Scope) -> list[Fix]:
    if scope.host.is_windows:
        return [updating_driver(intel_family(scope))]
    parts = [Part.LEVEL_ZERO_LOADER, Part.LEVEL_ZERO_DRIVER]
    return [fix(install_driver(*parts, *([] if Trait.ON_OPENCL in scope.traits else [Part.OPENCL_DRIVER])))]


def level_zero_too_old(scope: Scope) -> Iterator[Verdict]:
    """SYCL's adapter imports functions that the installed loader does not have."""
    messages = [message_of(load.failure) for load in adapter_failures(scope, "level_zero")]
    too_old = [message for message in messages if "undefined symbol: ze" in message]
    if scope.discovery.loader_is_too_old and scope.listing and scope.listing.died:
        too_old.append(f"Asked for its devices, SYCL {what_happened(scope.listing.failure)}")
    if too_old and scope.lost_gpus:
        evidence = [too_old[0], f"{LOADER}: {scope.host.libraries.get(LOADER)}"]
        fixes = [
            fix(
                "Upgrade it together with the GPU driver:",
                install_driver(Part.LEVEL_ZERO_LOADER, Part.LEVEL_ZERO_DRIVER),
            ),
            fix(f"If your distribution has none that is new enough: {DRIVER_RELEASES}"),
        ]
        verdict = lost(
            scope.lost_gpus, f"the Level Zero library {LOADER} is too old for this SYCL runtime", evidence, fixes
        )
        yield replace(
            verdict, explains=[LISTING_DIED, *broken(d.id for d in scope.driver_only if d.backend == "level_zero")]
        )


DRIVER_PARTS_MISMATCH = Check(
    id="driver-parts-mismatch",
    title="The parts of Intel's GPU driver do not match",
    symptom="'Abort was called at N line in file' naming gmm_helper or built_ins; even clinfo dies.",
    cause="Each release needs its own compiler (IGC) and memory library (gmmlib), and a partial upgrade breaks that.",
    fix="Reinstall the whole set from one source, and remove copies in /usr/local.",
    links=github("intel/compute-runtime#657", "intel/compute-runtime#861"),
    project=COMPUTE_RUNTIME,
    only_on=LINUX,
    on_machine=driver_parts_mismatch,
)

NO_LEVEL_ZERO = Check(
    id="no-level-zero",
    title="The GPU is not reached through Level Zero",
    symptom=("No level_zero:gpu line; 'libze_intel_gpu.so.1: cannot open shared object file'; '0 Drivers Discovered'."),
    cause="Level Zero is the driver by which programs use an Intel GPU. It does not come with PyTorch or oneAPI.",
    fix="Install the Level Zero loader and Intel's Level Zero driver. `syclcheck probe` names your system's packages.",
    links=github("intel/compute-runtime#832", "intel/llvm#22313"),
    affects="Programs that need Level Zero, such as PyTorch XPU.",
    fix_on_windows="Install Intel's latest graphics driver, which brings Level Zero, and restart Windows.",
    advice=_installing_level_zero,
    examined_only_on=LINUX,
    on_machine=no_level_zero,
    on_text=no_level_zero_in_listing,
)

LEVEL_ZERO_TOO_OLD = Check(
    id="level-zero-too-old",
    title="The system's Level Zero library is too old for the SYCL runtime",
    symptom="'failed to load adapter ... undefined symbol: zeDeviceGetRootDevice', or sycl-ls crashes.",
    cause="SYCL reaches the GPU through libze_loader, and calls functions that the installed one does not have.",
    fix="Upgrade the Level Zero library and the GPU driver together.",
    links=github("intel/compute-runtime#818"),
    only_on=LINUX,
    on_machine=level_zero_too_old,
)
