"""Microsoft's C++ library must be at least as new as the compiler of whatever uses it."""

from __future__ import annotations

from collections.abc import Iterator

from ...advice.steps import Fix, InstallFromCondaForge, SetAside, fix
from ...knowledge.systems import WINDOWS
from ...knowledge.windows import NEWEST_CRASHING_VISUAL_CPP, VISUAL_CPP_LIBRARY
from ...model.paths import file_name, is_under
from ...model.physical import group_by
from ...model.runtime import OutdatedLibrary
from ...model.versions import version_numbers
from ...phrases import listed
from ..check import Check, Verdict, always, github
from ..dlls import INSTALL_VISUAL_CPP
from ..scope import Scope


def old_visual_cpp(scope: Scope) -> Iterator[Verdict]:
    """Intel's runtime itself works with an old one, so only the user's own applications are looked at."""
    applications = scope.installed.applications if scope.installed else ()
    outdated = [(each.package, each.outdated) for each in applications if each.outdated]
    if (linkage := scope.snapshot.program_linkage) and linkage.outdated:
        outdated.append((file_name(linkage.path), linkage.outdated))
    for alike in group_by(outdated, lambda pair: pair[1].path).values():
        yield _too_old(scope, [name for name, _ in alike], max((each for _, each in alike), key=lambda e: e.is_in_core))
    if not outdated and (applications or (scope.snapshot.program and scope.snapshot.program.needs)):
        yield Verdict("pass", "Microsoft's C++ library is new enough for what would use it.")


def _too_old(scope: Scope, users: list[str], library: OutdatedLibrary) -> Verdict:
    run = scope.snapshot.package_run
    crashes = library.is_in_core and version_numbers(library.release)[:2] <= NEWEST_CRASHING_VISUAL_CPP
    has_worked = bool(run and run.found_a_device)
    return Verdict(
        "broken" if crashes and not has_worked else "latent",
        f"Microsoft's C++ library is too old for {listed(users)}, which {'will' if crashes else 'can'} crash with it.",
        [f"{library.path} is {library.release}, and {library.needed_by} comes from a newer compiler."],
        [_updating(scope, library)],
    )


def _updating(scope: Scope, library: OutdatedLibrary) -> Fix:
    if library.path.lower() == scope.host.libraries.get(VISUAL_CPP_LIBRARY, "").lower():
        return fix(*INSTALL_VISUAL_CPP)
    if scope.runtime and scope.runtime.conda_tool and is_under(library.path, scope.runtime.prefix):
        return fix(InstallFromCondaForge("vc14_runtime>=14.40"))
    reason = "Put that copy out of the way, so that the system's is taken:"
    return fix(reason, SetAside(library.path), *INSTALL_VISUAL_CPP)


OLD_VISUAL_CPP = Check(
    id="old-visual-cpp",
    advice=always(*INSTALL_VISUAL_CPP),
    title="Microsoft's C++ library is older than the programs that use it",
    symptom="An access violation (0xC0000005) in msvcp140.dll, or WinError 1114 or 998 on import.",
    cause="Code from Visual Studio 17.10 or later crashes at its first lock with an old msvcp140.dll.",
    fix="Install the latest Visual C++ redistributable, and remove old copies of msvcp140.dll beside the program.",
    links=github("microsoft/STL#4730"),
    only_on=WINDOWS,
    on_machine=old_visual_cpp,
    on_program=old_visual_cpp,
)
