"""Whether a program finds the runtime that it was built for, and only that one."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ...advice.steps import SetVariable, fix, set_variables
from ...knowledge.abis import ABIS, abi_in_name
from ...knowledge.variables import LIBRARY_PATH
from ...model.paths import folder_of
from ...model.program import Program
from ...model.runtime import Linkage
from ...phrases import listed
from .. import dlls
from ..check import Verdict
from ..mixing import foreign_parts, mixed
from ..problems import RUNTIME_UNUSABLE
from ..scope import Scope

SYCL_SYMBOL = re.compile(r"sycl|\bur[A-Z]|LIBUR")
LINES_SHOWN = 3


def program_finds_runtime(scope: Scope) -> Iterator[Verdict]:
    """The first thing that would keep the loader from starting the program."""
    program, linkage = scope.snapshot.program, scope.snapshot.program_linkage
    assert program and linkage
    if damage := _damage(program, linkage):
        yield damage
    elif linkage.missing:
        summary = f"The program cannot start: {dlls.cause(linkage.missing)}."
        yield Verdict(
            "broken", summary, dlls.evidence(linkage.missing), dlls.for_program(scope.host, linkage.missing).untried
        )
    elif not program.needs:
        yield _without_libsycl(program)
    else:
        yield _wrong_file(program, linkage) or _not_found(scope, program.needs, linkage) or _as_found(program, linkage)


def _damage(program: Program, linkage: Linkage) -> Verdict | None:
    evidence = [linkage.refusal or ""]
    if program.damaged:
        summary = f"The program cannot start, because {listed(program.damaged)} is cut short or damaged."
        return Verdict("broken", summary, evidence, [fix("Reinstall the package that the file belongs to.")])
    return _unloadable(linkage) if linkage.refusal and not linkage.resolved else None


def _unloadable(linkage: Linkage) -> Verdict:
    advice = fix("Copy or build the program again, and reinstall any library that the message names.")
    summary = "The system cannot load the program, so it or one of its libraries is damaged."
    return Verdict("broken", summary, [linkage.refusal or ""], [advice])


def _without_libsycl(program: Program) -> Verdict:
    """A script may still start a program that links it."""
    for run in program.runs:
        if refusal := re.search(r".*error while loading shared libraries.*", run.output):
            return Verdict("broken", "A program that the command starts cannot be loaded.", [refusal[0]])
    return Verdict("skip", "The file does not use SYCL. If it loads a SYCL library later, give that library instead.")


def _with_year(soname: str | None) -> str:
    abi = ABIS.get(abi_in_name(soname or ""))
    return f"{soname} (oneAPI {abi.year})" if abi else f"{soname}"


def _libsycl(program: Program, linkage: Linkage) -> str:
    return linkage.resolved.get(program.needs or "") or ""


def _wrong_file(program: Program, linkage: Linkage) -> Verdict | None:
    if not program.mislabelled:
        return None
    needs = _with_year(program.needs)
    summary = f"The program needs {needs}, and the file of that name is really {program.mislabelled}."
    advice = fix(f"Remove the link, and install {needs} or rebuild.")
    return Verdict("broken", summary, [_libsycl(program, linkage)], [advice])


def _not_found(scope: Scope, soname: str, linkage: Linkage) -> Verdict | None:
    absent = [name for name, path in linkage.resolved.items() if not path]
    if not absent:
        return None
    if soname not in absent:
        advice = fix("Activate the environment that your programs use, or source oneAPI's setvars.sh.")
        return Verdict("broken", f"The program does not find {listed(absent)}.", fixes=[advice])
    installed = scope.host.other_runtimes
    evidence = [f"Installed: {path} ({version or 'unknown release'})" for path, version in installed.items()]
    fixes = [fix(f"Install {_with_year(soname)}, or rebuild the program.")]
    if matching := [folder_of(path) for path in installed if path.endswith(soname)]:
        library_path = ":".join([matching[0], *scope.host.library_path])
        fixes = [fix(SetVariable(LIBRARY_PATH, library_path)), fix("Or link it with an RPATH to that folder.")]
    return Verdict(
        "broken", f"The program needs the SYCL runtime {_with_year(soname)}, and does not find it.", evidence, fixes
    )


def _as_found(program: Program, linkage: Linkage) -> Verdict:
    """Every library is there, but one may be too old."""
    libsycl = _libsycl(program, linkage)
    # The loader puts the file that wants the symbol in brackets, and that is often libsycl itself.
    if lacking := [problem for problem in linkage.problems if SYCL_SYMBOL.search(problem.partition("(")[0])]:
        summary = f"The SYCL runtime that the program would load, {program.needs}, is too old: it lacks functions."
        evidence = [libsycl, *(problem.partition(" (/")[0] for problem in lacking[:LINES_SHOWN])]
        advice = fix("Use the release that it was compiled with, or a later one of the same year.")
        return Verdict("broken", summary, evidence, [advice], about=[RUNTIME_UNUSABLE])
    if versions := [problem for problem in linkage.problems if "not found (required by" in problem]:
        summary = "A library that the program would load is too old."
        return Verdict("broken", summary, versions[:LINES_SHOWN], [fix("Update that library.")])
    if linkage.refusal:
        return _unloadable(linkage)
    return Verdict("pass", f"The program needs {_with_year(program.needs)}, and would load {libsycl}, which fits.")


def program_mixes_runtimes(scope: Scope) -> Iterator[Verdict]:
    """The program would load two libsycls, or one with parts of another."""
    program, linkage = scope.snapshot.program, scope.snapshot.program_linkage
    assert program and linkage
    if not (libsycl := _libsycl(program, linkage)):
        return
    sonames = [name for name in linkage.resolved if abi_in_name(name)]
    if len(sonames) > 1:
        advice = fix("Rebuild the program and its libraries with one oneAPI release.")
        yield Verdict("broken", f"The program would load two SYCL runtimes at once: {listed(sonames)}.", fixes=[advice])
    elif foreign := foreign_parts(libsycl, linkage.files):
        verdict = mixed(scope, libsycl, foreign)
        evidence = [*verdict.evidence, *linkage.problems[:LINES_SHOWN]]
        fixes = [*(fix(*set_variables(changes)) for changes in verdict.remedies), *verdict.fixes]
        verdict = replace(verdict, claim="broken" if linkage.problems else "latent", fixes=fixes, remedies=())
        yield replace(verdict, evidence=evidence, explains=[RUNTIME_UNUSABLE])
    else:
        yield Verdict("pass", "The runtime's libraries come from one install.")
