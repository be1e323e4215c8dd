"""Whether a SYCL runtime is there, loads, and comes from one install."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ...advice.steps import ActivateRuntime, Fix, InstallFromCondaForge, InstallInEnvironment, fix, run
from ...knowledge import traits
from ...knowledge.abis import ABIS, abi_in_name
from ...knowledge.libraries import CXX_LIBRARY
from ...knowledge.providers import TORCH_XPU_INDEX
from ...knowledge.systems import LINUX
from ...knowledge.traits import Trait
from ...model.failure import Failure
from ...model.paths import file_name, folder_of
from ...model.results import LibraryLoad, Outcome
from ...model.runtime import Runtime
from .. import dlls
from ..application.linking import program_finds_runtime, program_mixes_runtimes
from ..check import Check, Claim, Verdict, github
from ..goals import bad_outcome
from ..mixing import foreign_parts, mixed, with_library_folders
from ..problems import LISTING_DIED, NO_RUNTIME, RUNTIME_UNUSABLE, Problem, broken, unloadable
from ..scope import Scope
from ..wording import load_error, message_of, what_happened
from .losses import lost

OLD_CXX = re.compile(
    r"(?P<file>\S+): version `(?P<version>(?:GLIBCXX|CXXABI)_[\d.]+)' not found \(required by (?P<by>.*?)\)"
)


def load_failure(scope: Scope) -> Failure | None:
    """Why libsycl itself did not load."""
    fault = scope.listing.fault if scope.listing else None
    is_libsycl = fault and scope.runtime and fault.library == file_name(scope.runtime.path)
    return fault if is_libsycl else None


def _everything_lost(scope: Scope) -> list[Problem]:
    return [RUNTIME_UNUSABLE, LISTING_DIED, *(gpu.problem for gpu in scope.all_lost)]


def mixed_runtimes(scope: Scope) -> Iterator[Verdict]:
    """libsycl has been given parts of another install. That matters as far as it breaks the listing."""
    runtime, listing, linkage = scope.runtime, scope.listing, scope.discovery.linkage
    if not runtime or not listing:
        return
    would_load = [*(linkage.files if linkage else ()), scope.discovery.ur_loader or ""]
    foreign = foreign_parts(runtime.path, [*runtime.loaded, *would_load])
    if not foreign:
        if runtime.loaded:
            yield Verdict("pass", "The runtime's libraries come from one install.")
        return
    verdict = mixed(scope, runtime.path, foreign)
    if listing.fault or (not scope.known and scope.driver_only) or any(map(scope.is_mended_by, verdict.remedies)):
        evidence = [*verdict.evidence, f"SYCL {what_happened(listing.failure)}" if listing.failure else ""]
        yield replace(verdict, evidence=evidence, explains=[*_everything_lost(scope), *broken(_failing(scope))])
    elif _are_of_the_same_release(scope, runtime, foreign):
        yield replace(verdict, claim="note", summary=f"{verdict.summary} Both are {runtime.version}.")
    else:
        variable = scope.host.conventions.library_path
        advice = fix(f"Take {folder_of(foreign[0])} off {variable}, or match the two versions exactly.")
        yield replace(verdict, claim="latent", remedies=verdict.remedies if bad_outcome(scope) else (), fixes=[advice])


def _failing(scope: Scope) -> list[str]:
    return [device.id for device in scope.devices if scope.fails(device.id)]


def _are_of_the_same_release(scope: Scope, runtime: Runtime, foreign: list[str]) -> bool:
    releases = {folder_of(path): version for path, version in scope.host.other_runtimes.items()}
    return bool(runtime.version) and all(releases.get(folder_of(path)) == runtime.version for path in foreign)


def old_libstdcxx(scope: Scope) -> Iterator[Verdict]:
    """Something failed to load because the C++ library that was loaded first is too old for it."""
    victims = [load for load in _every_load(scope) if OLD_CXX.search(message_of(load.failure))]
    if not victims:
        if scope.runtime and scope.runtime.loaded:
            yield Verdict("pass", "The C++ library is new enough for what was loaded.")
        return
    only_level_zero = all(re.search("libze_|level_zero", file_name(load.library)) for load in victims)
    if only_level_zero and not scope.lost_gpus and not scope.no_usable_device:
        return  # This machine has no use for Level Zero.
    yield _too_old_for(scope, victims)


def _every_load(scope: Scope) -> list[LibraryLoad]:
    loads = [*scope.driver_loads, *scope.discovery.adapters, *scope.experiments.compiler_loads]
    if scope.runtime and scope.listing:
        return [LibraryLoad(library=scope.runtime.path, failure=scope.listing.failure), *loads]
    return loads


def _too_old_for(scope: Scope, victims: list[LibraryLoad]) -> Verdict:
    messages = [message_of(load.failure) for load in victims]
    lack = OLD_CXX.search(messages[0])
    assert lack
    needed_by = file_name(lack["by"])
    reason = f"this environment's C++ library (libstdc++) is too old: {needed_by} needs {lack['version']}"
    explains = [*([RUNTIME_UNUSABLE] if load_failure(scope) else []), *unloadable(victims)]
    verdict = replace(lost(scope.lost_gpus, reason, messages), explains=explains)
    if not scope.lost_gpus and (failing := _failing(scope)):  # The driver loads its compiler only at the first build.
        verdict = replace(verdict, claim="broken", devices=failing, explains=[*explains, *broken(failing)])

    systems_own = scope.host.libraries.get(CXX_LIBRARY)
    # /lib is a link to /usr/lib, and the loader may name either.
    if not systems_own or lack["file"].removeprefix("/usr") == systems_own.removeprefix("/usr"):
        return replace(
            verdict, fixes=[fix("Install a driver built for this distribution, or upgrade the distribution.")]
        )
    is_condas = scope.runtime and scope.runtime.conda_tool
    fixes = [fix("To fix the environment for good:", InstallFromCondaForge("libstdcxx-ng"))] if is_condas else []
    preloaded = ":".join(filter(None, [systems_own, scope.variables.get("LD_PRELOAD")]))
    return replace(verdict, fixes=fixes, remedies=[{"LD_PRELOAD": preloaded}])


def runtime_not_found(scope: Scope) -> Iterator[Verdict]:
    """Programs started from this shell need a libsycl that they can find and load."""
    runtime = scope.runtime
    if not runtime:
        yield _no_runtime(scope)
    elif runtime.untestable:
        yield Verdict("skip", f"SYCL was not tested: {runtime.untestable}.")
    elif missing := scope.runtimes_missing_dlls:
        advice = dlls.for_runtime(scope.host, runtime, missing)
        summary = f"The SYCL runtime cannot start: {dlls.cause(missing)}."
        verdict = Verdict("broken", summary, dlls.evidence(missing), advice.fixes, remedies=advice.remedies)
        yield replace(verdict, about=[RUNTIME_UNUSABLE], explains=_everything_lost(scope))
    elif failure := load_failure(scope):
        reinstalling = fix("Reinstall the runtime, with the packages that it depends on.")
        damage = [f"{file} is cut short." for file in scope.discovery.damaged_files]
        evidence = [*damage, load_error(Outcome(failure=failure))]
        folders = scope.discovery.libsycl.folders_with_missing if scope.discovery.libsycl else ()
        verdict = Verdict("broken", f"The SYCL runtime, {runtime.path}, does not load.", evidence, [reinstalling])
        verdict = replace(verdict, remedies=with_library_folders(scope, folders))
        yield replace(verdict, about=[RUNTIME_UNUSABLE], explains=_everything_lost(scope))
    elif runtime.needs_activation:
        summary = "A SYCL runtime is installed but not active, so programs started from this shell will not find it."
        yield Verdict("latent", summary, [runtime.path], [fix(ActivateRuntime())])
    else:
        yield Verdict("pass", f"{file_name(runtime.path)} loads.")


def _no_runtime(scope: Scope) -> Verdict:
    host = scope.host
    if not host.can_drive_sycl:
        return Verdict(
            "skip", f"SYCL was not tested: syclcheck supports it on x86-64 Linux and Windows, not {host.machine}."
        )
    libsycl, setvars = host.conventions.libsycl.format("N"), host.conventions.setvars
    variable, verb = host.conventions.library_path, "run" if host.is_windows else "source"
    advice = fix(
        f"Activate the environment that your programs use, {verb} oneAPI's {setvars}, or name one with --runtime."
    )
    if host.local_environment:
        local = f"./{host.local_environment}"
        advice = fix(f"{local} has one. To test it:", run("syclcheck", "probe", "--runtime", local))
    claim: Claim = "missing" if scope.has_intel_gpu else "limit"
    if all(device.hidden_by for device in scope.driver_only):
        claim = "broken"  # Not even OpenCL has a device.
    return Verdict(
        claim,
        "No SYCL runtime was found, so SYCL was not tested.",
        [f"There is no {libsycl} in the active environment, on {variable} or in a oneAPI toolkit."],
        fixes=[advice],
        about=[NO_RUNTIME],
    )


def _runtime_for_a_guess(scope: Scope) -> list[Fix]:
    setvars = scope.host.conventions.setvars
    abi = ABIS.get(abi_in_name(scope.details.get(traits.LIBRARY, "")) or 0)
    release = f"oneAPI {abi.year}" if abi else "the oneAPI release that the program was built with"
    from_toolkit = f"Install {release}, and run its {setvars} in the terminal that starts the program."
    if Trait.PYTORCH not in scope.traits:
        return [fix(from_toolkit, "Another year's runtime will not do, even under a link with the right name.")]
    wheels = InstallInEnvironment(("torch",), index=TORCH_XPU_INDEX, upgrade=True)
    return [
        fix("PyTorch's XPU build brings its own runtime:", wheels),
        fix(f"For an older build or IPEX: {from_toolkit}"),
    ]


MIXED_RUNTIMES = Check(
    id="mixed-runtimes",
    title="Parts of two runtimes are loaded together",
    symptom="\"version `LIBUR_LOADER_0.11' not found\", an undefined ur* symbol in libsycl, or 'UR error'.",
    cause="PyTorch and other wheels bring their own runtime, and oneAPI's setvars puts parts of another before it.",
    fix="Use a shell where setvars.sh was not sourced, or match the two versions exactly.",
    fix_on_windows="Use a shell where setvars.bat was not run, or match the two versions exactly.",
    links=github("pytorch/pytorch#149953", "intel/intel-extension-for-pytorch#850"),
    on_machine=mixed_runtimes,
    on_program=program_mixes_runtimes,
)

OLD_LIBSTDCXX = Check(
    id="old-libstdcxx",
    title="The environment's libstdc++ is too old for the GPU driver",
    symptom='torch.xpu.is_available() is False with no message; a trace shows "GLIBCXX_3.4.32\' not found".',
    cause="conda's copy of this C++ library loads first, and is older than the system's GPU driver needs.",
    fix="Run `conda install -c conda-forge libstdcxx-ng`, or set LD_PRELOAD to the system's libstdc++.so.6.",
    links=github("pytorch/pytorch#147226"),
    only_on=LINUX,
    on_machine=old_libstdcxx,
)

RUNTIME_NOT_FOUND = Check(
    id="runtime-not-found",
    advice=_runtime_for_a_guess,
    title="The SYCL runtime is not found, or is of another year",
    symptom="'libsycl.so.8: cannot open shared object file', the same for libsvml or MKL, or WinError 126.",
    cause=(
        "The environment is not active, or the program was built for another year's runtime. The 7, 8 or 9 in the "
        "library's name stands for 2024, 2025 or 2026."
    ),
    fix=(
        "Source setvars.sh, install the matching runtime (for PyTorch, its XPU build), or rebuild. "
        "A link from one name to another does not work."
    ),
    fix_on_windows="Run setvars.bat, or install the matching runtime. `syclcheck app` names the DLL that is missing.",
    links=github("ggml-org/llama.cpp#10327", "intel/ipex-llm#12594"),
    on_machine=runtime_not_found,
    on_program=program_finds_runtime,
    confirm="syclcheck app PROGRAM",
)
