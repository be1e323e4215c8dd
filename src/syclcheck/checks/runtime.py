"""Whether a SYCL runtime is there, loads, and comes from one install."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from ..model.abi import ABIS
from ..model.facts import Linkage, Trial
from ..model.findings import Status
from ..model.libraries import CXX_LIBRARY, LOADER_GAVE_UP, runtime_on_path
from .base import Check, Layer, Verdict, github
from .problems import LISTING_DIED, RUNTIME_UNUSABLE, unloadable
from .scope import Scope
from .wording import listed, lost

RUNTIME_PART = re.compile(r"lib(ur_loader|ur_adapter_\w+|pi_\w+)\.so")
OLD_CXX = re.compile(r"(\S+): version `((?:GLIBCXX|CXXABI)_[\d.]+)' not found \(required by (.*?)\)")
GET_A_RUNTIME = (
    "Activate the environment that your programs use, source oneAPI's setvars.sh, or name one with --runtime."
)


def _load_failure(scope: Scope) -> Trial | None:
    listing = scope.listing
    return listing if listing and listing.broke and listing.step.startswith("load libsycl") else None


def _everything_lost(scope: Scope) -> list[str]:
    return [RUNTIME_UNUSABLE, LISTING_DIED, *(gpu.problem for gpu in scope.lost_gpus)]


def mixed_runtimes(scope: Scope) -> Iterator[Verdict]:
    runtime = scope.runtime
    if not runtime or not scope.listing:
        return
    linked = [path for linkage in scope.snapshot.linkages if linkage.path == runtime.path for path in _files(linkage)]
    foreign = _foreign_parts(runtime.path, [*runtime.loaded, *linked])
    if not foreign:
        if runtime.loaded:
            yield Verdict("pass", "The runtime's libraries come from one install.")
        return
    others = {os.path.dirname(path): version for path, version in scope.host.other_runtimes.items()}
    verdict = _mixed(scope, runtime.path, foreign)
    if scope.listing.broke or (not scope.known and scope.driver_only):
        yield replace(verdict, evidence=[*verdict.evidence, scope.listing.message], explains=_everything_lost(scope))
    elif runtime.version and all(others.get(os.path.dirname(path)) == runtime.version for path in foreign):
        yield replace(verdict, status="info", summary=f"{verdict.summary} Both are {runtime.version}.", remedy=None)
    else:
        fix = f"Take {os.path.dirname(foreign[0])} off LD_LIBRARY_PATH, or match the two versions exactly."
        yield replace(verdict, status="warn", remedy=None, fix=fix)


def _files(linkage: Linkage) -> list[str]:
    return list(filter(None, linkage.resolved.values()))


def _foreign_parts(libsycl: str, loaded: Iterable[str]) -> list[str]:
    parts = [path for path in loaded if RUNTIME_PART.match(os.path.basename(path))]
    return [path for path in parts if os.path.dirname(path) != os.path.dirname(libsycl)]


def _mixed(scope: Scope, libsycl: str, foreign: list[str]) -> Verdict:
    folders = {os.path.dirname(path) for path in foreign}
    kept = [entry for entry, real in scope.host.library_path.items() if real not in folders]
    by_path = len(kept) < len(scope.host.library_path)
    joiner: str | None = next(
        (name for name in ("LD_PRELOAD", "UR_ADAPTERS_FORCE_LOAD") if name in scope.variables), None
    )
    joiner = "LD_LIBRARY_PATH" if by_path else joiner
    return Verdict(
        "fail",
        f"{joiner or 'The loader'} gives libsycl the {os.path.basename(foreign[0])} of another install.",
        evidence=[libsycl, *foreign],
        fix="A wheel or conda runtime needs no setvars.sh: use a shell where it was not sourced.",
        remedy={joiner: (":".join(kept) if by_path else "") or None} if joiner else None,
    )


def old_libstdcxx(scope: Scope) -> Iterator[Verdict]:
    trials = scope.trials("list-sycl", "list-opencl", "list-level-zero", "load", "load-compiler")
    hits = [(trial, found) for trial in trials if (found := OLD_CXX.search(trial.message))]
    if not hits:
        if scope.runtime and scope.runtime.loaded:
            yield Verdict("pass", "The C++ library is new enough for what was loaded.")
        return
    only_level_zero = all(
        "level" in trial.experiment or re.search("libze_|level_zero", os.path.basename(trial.subject))
        for trial, _ in hits
    )
    if only_level_zero and not scope.lost_gpus and not scope.starved:
        return
    old, version, needed_by = hits[0][1].groups()
    system = scope.host.libraries.get(CXX_LIBRARY)
    is_systems = (
        not system or os.path.basename(os.path.dirname(old)) == os.path.basename(os.path.dirname(system)) != "lib"
    )
    conda = "To mend the environment:\nconda install -c conda-forge libstdcxx-ng"
    fix = "Install a driver built for this distribution, or upgrade the distribution." if is_systems else conda
    reason = f"the libstdc++ that this environment loads lacks {version}, which {os.path.basename(needed_by)} needs"
    verdict = lost(scope, scope.lost_gpus, reason, [trial.message for trial, _ in hits], fix)
    unusable = [RUNTIME_UNUSABLE] if _load_failure(scope) else []
    explains = [*unusable, *unloadable(trial for trial, _ in hits)]
    yield replace(verdict, remedy=None if is_systems else {"LD_PRELOAD": system}, explains=explains)


def runtime_not_found(scope: Scope) -> Iterator[Verdict]:
    runtime = scope.runtime
    local = f"./{scope.host.local_environment}" if scope.host.local_environment else None
    fix = f"{local} has one:\nsyclcheck probe --runtime {local}" if local else GET_A_RUNTIME
    if not runtime:
        usable = [device for device in scope.driver_only if not device.hidden_by]
        if not scope.host.machine.endswith("Linux x86_64"):
            yield Verdict(
                "skip", f"SYCL was not tested: syclcheck drives libsycl on x86-64 Linux, not {scope.host.machine}."
            )
        else:
            status: Status = "fail" if not usable else "warn" if scope.has_intel_gpu else "info"
            yield Verdict(status, "No SYCL runtime was found, so SYCL was not tested.", fix=fix)
    elif runtime.untestable:
        yield Verdict("skip", f"SYCL was not tested: {runtime.untestable}.")
    elif failure := _load_failure(scope):
        fix = "Reinstall the runtime, with the packages that it depends on."
        details = {"about": [RUNTIME_UNUSABLE], "explains": _everything_lost(scope)}
        yield replace(Verdict("fail", f"{runtime.path} does not load.", [failure.message], fix), **details)
    elif runtime.activation:
        summary = "A runtime is installed but not active, so programs started from this shell will not find it."
        yield Verdict("warn", summary, [runtime.path], runtime.activation)
    else:
        yield Verdict("pass", f"{os.path.basename(runtime.path)} loads.")


def program_finds_runtime(scope: Scope) -> Iterator[Verdict]:
    program = scope.snapshot.program
    assert program
    refusals = (re.search(r".*error while loading shared libraries.*", run.output) for run in program.runs)
    if not program.needs and (refusal := next(filter(None, refusals), None)):
        yield Verdict("fail", "A program that the command starts cannot be loaded.", [refusal[0]])
        return
    linkage = scope.snapshot.linkages[0]
    gave_up = [problem for problem in linkage.problems if problem.startswith(LOADER_GAVE_UP)]
    if program.damaged:
        summary = f"It cannot start, because {listed(program.damaged)} is cut short or damaged."
        yield Verdict("fail", summary, gave_up, "Reinstall the package that the file belongs to.")
        return
    if gave_up and not linkage.resolved:
        fix = "Copy or build the program again, and reinstall any library that the message names."
        yield Verdict("fail", "The system's loader cannot load it, so it or a library is damaged.", gave_up, fix)
        return
    if not program.needs:
        yield Verdict("skip", "It does not link libsycl. If it loads a SYCL library later, give that library instead.")
        return
    abi = ABIS.get(int(program.needs.split(".")[2]))
    needs = f"{program.needs} (oneAPI {abi.year})" if abi else program.needs
    installed = {**scope.host.other_runtimes, **{r.path: r.version for r in scope.snapshot.runtimes}}
    absent = [name for name, path in linkage.resolved.items() if not path]
    sycl_problems = [
        problem for problem in linkage.problems if re.search(r"sycl|\bur[A-Z]|LIBUR", problem.split("(")[0])
    ]
    if program.mislabelled:
        summary = f"It needs {needs}, and the file of that name is really {program.mislabelled}."
        yield Verdict(
            "fail",
            summary,
            [linkage.resolved[program.needs] or ""],
            f"Remove the link, and install {needs} or rebuild.",
        )
    elif program.needs in absent:
        matching = [os.path.dirname(path) for path in installed if path.endswith(program.needs)]
        fix = f"Install {needs}, or rebuild the program."
        if matching:
            fix = f"Link it with an RPATH, or:\n{runtime_on_path(matching[0])}"
        evidence = [f"Installed: {path} ({version or 'unknown release'})" for path, version in installed.items()]
        yield Verdict("fail", f"It needs {needs}, which the loader does not find.", evidence, fix)
    elif absent:
        yield Verdict(
            "fail", f"The loader does not find {listed(absent)}.", fix=GET_A_RUNTIME.partition(", or")[0] + "."
        )
    elif sycl_problems:
        summary = f"The {program.needs} that it would load lacks symbols that it needs: that release is too old."
        fix = "Use the release that it was compiled with, or a later one of the same year."
        yield Verdict(
            "fail",
            summary,
            [linkage.resolved[program.needs] or "", *(problem.partition(" (/")[0] for problem in sycl_problems[:3])],
            fix,
            about=[RUNTIME_UNUSABLE],
        )
    elif versions := [problem for problem in linkage.problems if "not found (required by" in problem]:
        yield Verdict("fail", "A library that it would load is too old.", versions[:5], "Update that library.")
    elif gave_up:
        yield Verdict("fail", "The system's loader cannot load it, so it or a library is damaged.", gave_up)
    else:
        yield Verdict(
            "pass", f"It needs {needs} and would load {linkage.resolved.get(program.needs)}, which has its symbols."
        )


def program_mixes_runtimes(scope: Scope) -> Iterator[Verdict]:
    program = scope.snapshot.program
    assert program
    linkage = scope.snapshot.linkages[0]
    if not (libsycl := linkage.resolved.get(program.needs or "")):
        return
    sonames = [name for name in linkage.resolved if name.startswith("libsycl.so")]
    if len(sonames) > 1:
        fix = "Rebuild the program and its libraries with one oneAPI release."
        yield Verdict("fail", f"It would load {listed(sonames)} into one process.", fix=fix)
    elif foreign := _foreign_parts(libsycl, _files(linkage)):
        verdict = _mixed(scope, libsycl, foreign)
        status = "fail" if linkage.problems else "warn"
        yield replace(
            verdict, status=status, evidence=[*verdict.evidence, *linkage.problems[:3]], explains=[RUNTIME_UNUSABLE]
        )
    else:
        yield Verdict("pass", "The runtime's libraries come from one install.")


CHECKS = (
    Check(
        id="mixed-runtimes",
        layer=Layer.RUNTIME,
        title="Parts of two runtimes are loaded together",
        symptom="\"version `LIBUR_LOADER_0.11' not found\", an undefined ur* symbol in libsycl, or 'UR error'.",
        cause="LD_LIBRARY_PATH, usually from setvars.sh, gives a wheel's libsycl the loader of another release.",
        fix="Use a shell where setvars.sh was not sourced, or match the two versions exactly.",
        links=github("pytorch/pytorch#149953", "intel/intel-extension-for-pytorch#850"),
        on_machine=mixed_runtimes,
        on_program=program_mixes_runtimes,
        signs={
            r"LIBUR_LOADER_[\d.]+": 95,
            r"undefined symbol:? .?ur[a-z]{5}|undefined reference to .ur[a-z]{5}": 90,
            r"UMF_[\d.]+. not found|undefined symbol:? umf": 80,
            r"undefined (symbol:?|reference to) .?(_ZNK?4sycl|sycl::|__sycl)": 65,
            r"libsycl\.so\.\d.* may conflict with libsycl": 85,
            r"entry point .*(sycl|\bur[a-z]).* could not be located|WinError 127": 60,
            r"RuntimeError: UR error": 50,
        },
        hints={r"site-packages|dist-packages": 5, r"setvars|/opt/intel": 8},
    ),
    Check(
        id="old-libstdcxx",
        layer=Layer.RUNTIME,
        title="The environment's libstdc++ is too old for the GPU driver",
        symptom='torch.xpu.is_available() is False with no message; a trace shows "GLIBCXX_3.4.32\' not found".',
        cause="conda's libstdc++ loads first, and is older than the system's driver needs.",
        fix="Run `conda install -c conda-forge libstdcxx-ng`, or set LD_PRELOAD to the system's libstdc++.so.6.",
        links=github("pytorch/pytorch#147226"),
        on_machine=old_libstdcxx,
        signs={
            r"(GLIBCXX|CXXABI)_[\d.]+.{0,2} not found.*(libze|igdrcl|libigc|sycl|libur_|libpi_|intel|xpu)": 96,
            r"(GLIBCXX|CXXABI)_[\d.]+.{0,2} not found": 35,
            r"XPU device count is zero|No XPU devices": 20,
        },
        hints={r"conda|miniforge": 4},
    ),
    Check(
        id="runtime-not-found",
        layer=Layer.RUNTIME,
        title="The SYCL runtime is not found, or is of another year",
        symptom="'libsycl.so.8: cannot open shared object file', the same for libsvml or MKL, or WinError 126.",
        cause=(
            "The environment is not active, or the program was built for another ABI: .so.7 is 2024, "
            ".8 is 2025, .9 is 2026."
        ),
        fix=(
            "Source setvars.sh, install the matching runtime (for PyTorch, its XPU build), or rebuild. "
            "Never link one soname to another."
        ),
        links=github("ggml-org/llama.cpp#10327", "intel/ipex-llm#12594"),
        on_machine=runtime_not_found,
        on_program=program_finds_runtime,
        signs={
            (
                r"lib(sycl|svml|mkl_|imf|intlc|irng|dnnl|iomp5|ur_loader|ccl|pti)[\w-]*\.so[\d.]*.?:? (cannot open|"
                r"=> not found|not found)"
            ): 90,
            (
                r"(sycl\d*d?|mkl_\w+(\.\d)?|svml_dispmd|libmmd|ur_win_proxy_loader|"
                r"pi_win_proxy_loader)\.dll.*(not (be )?found|missing)"
            ): 90,
            r"(cannot|could not|unable to|failed to) (find|open|load|locate).*(libsycl|sycl\d\.dll)": 80,
            r"WinError 126|DLL load failed|0xc0000135|-1073741515": 35,
            r"Torch not compiled with XPU enabled": 85,
            r"(sycl-ls|icpx|dpcpp).?:? (command not found|not found|is not recognized)": 60,
        },
        hints={r"(WinError 126|DLL load failed).*(intel|xpu|sycl|ipex|oneapi)|llama\S*\.exe": 30},
        confirm="syclcheck app PROGRAM",
    ),
)
