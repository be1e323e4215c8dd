"""Says which DLL keeps something from loading on Windows, and how to get it. Windows itself names none."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..advice.steps import (
    Fix,
    InstallBesideRuntime,
    InstallInEnvironment,
    SetAside,
    Source,
    Step,
    fix,
    install_driver,
    run,
    set_variables,
)
from ..knowledge import providers, windows
from ..knowledge.distributions import LOADERS
from ..model.application import Installed
from ..model.host import Host
from ..model.paths import folder_of, inside
from ..model.results import VariableChanges
from ..model.runtime import LibraryFile, MissingLibrary, Runtime

LIBRARIES_SHOWN = 4
LONGEST_FUNCTION = 120
INSTALL_VISUAL_CPP: tuple[Step, ...] = (
    f"Install the Visual C++ redistributable, from {windows.VISUAL_CPP_INSTALLER} or with:",
    run("winget", "install", "--force", "--id", windows.VISUAL_CPP_PACKAGE),
)


class Advice(NamedTuple):
    fixes: list[Fix]
    remedies: list[VariableChanges]
    script: str | None = None  # A toolkit's, which does what the remedies do, and sets its other variables too.

    @property
    def untried(self) -> list[Fix]:
        """For what has no experiment of its own to repeat."""
        by_variables = [fix(*set_variables(changes)) for changes in self.remedies]
        return [*([fix(Source(self.script))] if self.script else by_variables), *self.fixes]


def cause(missing: Sequence[MissingLibrary]) -> str:
    """A clause about the first."""
    first = missing[0]
    if not (unfit := first.unfit):
        return f"{first.needed_by} needs {first.library}, which Windows does not find"
    if unfit.defect == "damaged":
        return f"{unfit.path} is cut short or damaged"
    if unfit.defect == "not 64-bit":
        return f"{unfit.path} is not a 64-bit DLL"
    winner = f"the {first.library} that Windows finds first, {_named(unfit)}"
    return f"{winner}, lacks a function that {first.needed_by} needs"


def evidence(missing: Sequence[MissingLibrary]) -> list[str]:
    first, *others = missing
    lines = [
        f"The function is {first.unfit.function[:LONGEST_FUNCTION]}" if first.unfit and first.unfit.function else ""
    ]
    lines += [f"A copy that would do is {_named(first.fit)}." if first.fit else "", _provider(first)]
    lines += [f"Also, {cause([other])}." for other in others[:LIBRARIES_SHOWN]]
    return lines


def for_runtime(host: Host, runtime: Runtime | None, missing: Sequence[MissingLibrary]) -> Advice:
    has_wheels = bool(runtime and runtime.origin in ("wheel", "conda", "bundled"))
    wheels = [
        InstallBesideRuntime(each.requirement, each.was_installed)
        for each in missing
        if _needs_a_wheel(each) and each.requirement
    ]
    return _advice(host, missing, [*dict.fromkeys(wheels)] if has_wheels else None)


def for_package(host: Host, installed: Installed, missing: Sequence[MissingLibrary]) -> Advice:
    steps: list[Step] = []
    of_wheels = [each for each in missing if each.requirement]
    for is_gone in (True, False):
        wanted = [
            each.requirement or "" for each in of_wheels if each.was_installed == is_gone and _needs_a_wheel(each)
        ]
        lead = "It was removed or damaged after it was installed. Put it back:" if is_gone else "Install what holds it:"
        steps += [lead, InstallInEnvironment(tuple(dict.fromkeys(wanted)), again=is_gone)] if wanted else []
    for each in of_wheels:
        if each.fit and each.in_environment and not each.unfit:
            steps.append(_adding_folder(folder_of(each.fit.path)))
        elif not each.looks_in_environment and not each.unfit:
            steps.append(_adding_folder(inside(installed.prefix, "Library", "bin")))
    return _advice(host, missing, steps)


def for_program(host: Host, missing: Sequence[MissingLibrary]) -> Advice:
    return _advice(host, missing, None)


def _advice(host: Host, missing: Sequence[MissingLibrary], wheels: Sequence[Step] | None) -> Advice:
    """`wheels` are the steps for the DLLs that come in wheels, and None unless Python loads it."""
    steps: list[Step] = []
    for each in missing:
        steps += _in_python(each) if wheels is not None else _in_a_program(host, each)
    steps += wheels or ()
    by_path = [each for each in missing if wheels is None and _path_would_mend(host, each)]
    remedies = [_with_folders(host, by_path)] if by_path else []
    return Advice([fix(*dict.fromkeys(steps))] if steps else [], remedies, _script_for(by_path))


def _script_for(missing: Sequence[MissingLibrary]) -> str | None:
    scripts = {each.toolkit.activation_script if each.toolkit and not each.unfit else None for each in missing}
    return scripts.pop() if len(scripts) == 1 else None


def _needs_a_wheel(missing: MissingLibrary) -> bool:
    """Not if the wheel's copy is whole, and only loses to another or is not looked for."""
    return missing.was_installed or not (missing.in_environment or (missing.unfit and missing.fit))


def _in_python(missing: MissingLibrary) -> list[Step]:
    if missing.was_installed:
        return []
    if steps := _from_an_installer(missing) or _setting_aside(missing):
        return steps
    if missing.requirement:
        return []
    return [_adding_folder(folder_of(missing.fit.path)) if missing.fit else _from_its_makers(missing)]


def _adding_folder(folder: str) -> str:
    return f"Python looks for DLLs only where it is told to. Before the import, call os.add_dll_directory({folder!r})."


def _in_a_program(host: Host, missing: MissingLibrary) -> list[Step]:
    if _path_would_mend(host, missing):
        return []
    if steps := _from_an_installer(missing) or _setting_aside(missing):
        return steps
    if windows.is_only_beside_libsycl(missing.library):
        return [f"The runtime is not whole. Put all DLLs of one release into the folder of {missing.needed_by}."]
    if missing.fit:  # Other programs may need the copy in System32.
        return [f"Copy {missing.fit.path} into the program's own folder, where Windows looks first."]
    if providers.wheel_with(missing.library):
        return ["Install or repair the oneAPI release that it was built with, and run its setvars.bat."]
    return [_from_its_makers(missing)]


def _from_an_installer(missing: MissingLibrary) -> list[Step]:
    """Unless the copy that wins is a stray one."""
    if missing.unfit and missing.fit and not _is_in_windows(missing.unfit):
        return []
    stray: list[Step] = [SetAside(missing.unfit.path)] if missing.unfit and not _is_in_windows(missing.unfit) else []
    if windows.is_of_visual_cpp(missing.library):
        return [*stray, *INSTALL_VISUAL_CPP]
    if windows.is_of_the_graphics_driver(missing.library):
        return [*stray, install_driver(*LOADERS)]
    return []


def _setting_aside(missing: MissingLibrary) -> list[Step]:
    if missing.unfit and missing.fit and not _is_in_windows(missing.unfit):
        return ["Put the wrong copy out of the way:", SetAside(missing.unfit.path)]
    return []


def _from_its_makers(missing: MissingLibrary) -> str:
    if windows.is_of_visual_studio(missing.library):
        return f"{missing.needed_by} is a debug build, which runs only where Visual Studio is. Use a release build."
    return f"Reinstall what {missing.needed_by} belongs to, or ask its makers where {missing.library} comes from."


def _path_would_mend(host: Host, missing: MissingLibrary) -> bool:
    """PATH comes last, after a program's own folder and Windows'."""
    if not missing.fit or windows.is_only_beside_libsycl(missing.library):
        return False
    if not (unfit := missing.unfit) or unfit.defect == "not 64-bit":
        return folder_of(missing.fit.path) not in host.library_path.values()
    return folder_of(unfit.path) in host.library_path.values() and not _is_in_windows(unfit)


def _with_folders(host: Host, missing: Sequence[MissingLibrary]) -> VariableChanges:
    """A folder goes last, to displace nothing, unless it has to come before a wrong copy."""
    first = [folder_of(each.fit.path) for each in missing if each.fit and each.unfit]
    last = [folder_of(each.fit.path) for each in missing if each.fit and not each.unfit]
    last += [folder for each in missing if each.toolkit and not each.unfit for folder in each.toolkit.folders]
    return {"PATH": host.conventions.joined([*first, *host.library_path, *last])}


def _is_in_windows(file: LibraryFile) -> bool:
    return folder_of(file.path).lower()[2:] in (r"\windows", r"\windows\system32")


def _provider(missing: MissingLibrary) -> str:
    if windows.is_of_visual_cpp(missing.library):
        return f"{missing.library} comes with Microsoft's Visual C++ redistributable."
    if windows.is_of_the_graphics_driver(missing.library):
        return f"{missing.library} comes with the graphics driver."
    if missing.was_installed:
        return f"{missing.library} was installed with {missing.requirement}, and has been removed or changed since."
    wheel = providers.wheel_with(missing.library)
    return f"{missing.library} comes with oneAPI, and with the wheel {wheel}." if wheel else ""


def _named(file: LibraryFile) -> str:
    return f"{file.path} ({file.release})" if file.release else file.path
