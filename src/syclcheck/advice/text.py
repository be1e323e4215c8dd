"""Writes advice for one machine: its distribution, its installers and its shell."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..knowledge import windows
from ..knowledge.distributions import (
    DRIVER_RELEASES,
    EXTRAS,
    LEGACY_DRIVER_RELEASE,
    LOADERS,
    Extra,
    Part,
    distribution_of,
)
from ..knowledge.gpus import INTEL, family_of
from ..knowledge.providers import DEBIAN_PACKAGES, TORCH_XPU_INDEX
from ..model.application import Installed
from ..model.host import Host
from ..model.paths import file_name, folder_of
from ..model.runtime import Installer, Runtime
from ..phrases import listed
from .shells import Shell, shell_named
from .steps import (
    ActivateRuntime,
    Fix,
    InstallBesideRuntime,
    InstallDriver,
    InstallExtras,
    InstallFromCondaForge,
    InstallInEnvironment,
    InstallLibraries,
    Run,
    SetAside,
    SetVariable,
    Source,
    Step,
    ValueOf,
    WriteAsRoot,
)
from .windows_shells import CannotQuote, Cmd, PathChange, PowerShell

TRIED = "(tried here: works)"
AS_ADMINISTRATOR = "That takes a terminal that is run as administrator."
IN_CMD = "That is for PowerShell. In cmd:"


class Line(NamedTuple):
    text: str
    is_command: bool = False
    is_for_cmd: bool = False  # It repeats a command for PowerShell.


class Written(NamedTuple):
    text: str | None
    commands: tuple[str, ...]
    other_commands: tuple[str, ...]
    lines_of_first: int | None  # None if there is no other way.


class AdviceWriter:
    def __init__(
        self, host: Host, runtime: Runtime | None, installed: Installed | None = None, shell: Shell | None = None
    ) -> None:
        self._installed = installed or Installed(prefix="")
        self._host = host
        self._runtime = runtime or Runtime(path="")
        self._shell = shell or shell_named(host.shell)

    def write(self, fixes: Sequence[Fix]) -> Written:
        first, *others = [self.lines(fix) for fix in fixes] or [[]]
        later = [line for lines in others for line in lines]
        text = "\n".join(line.text for line in (*first, *later))
        own = [line for line in first if not line.is_for_cmd]
        other_commands = _commands([*(line for line in first if line.is_for_cmd), *later])
        lines_of_first = sum(line.text.count("\n") + 1 for line in first) if later else None
        return Written(text or None, _commands(own), other_commands, lines_of_first)

    def lines(self, fix: Fix) -> list[Line]:
        lines = self._in_own_shell(fix)
        return [*lines, *self._in_cmd(fix, _commands(lines))] if isinstance(self._shell, PowerShell) else lines

    def _in_cmd(self, fix: Fix, for_powershell: tuple[str, ...]) -> list[Line]:
        try:
            commands = _commands(AdviceWriter(self._host, self._runtime, self._installed, Cmd()).lines(fix))
        except CannotQuote:
            return []
        if commands == for_powershell:
            return []
        return [Line(IN_CMD), *(Line(text, is_command=True, is_for_cmd=True) for text in commands)]

    def _in_own_shell(self, fix: Fix) -> list[Line]:
        lines = [line for step in fix.steps for line in self._step(step)]
        if not fix.tried:
            return lines
        if lines[-1].is_command:  # Interactive zsh knows no comments, so nothing may follow a command on its line.
            return [*lines, Line(TRIED)]
        return [*lines[:-1], Line(f"{lines[-1].text.removesuffix('.')} {TRIED}.")]

    def _step(self, step: Step) -> Iterator[Line]:
        match step:
            case str():
                yield Line(step)
            case SetVariable(name, value):
                yield self._setting(name, value)
            case SetAside(path):
                yield Line(self._shell.rename(path, f"{file_name(path)}.disabled"), is_command=True)
            case Run(words, as_root):
                yield self._command(*words, as_root=as_root)
                if as_root and self._host.is_windows and not self._host.is_root:
                    yield Line(AS_ADMINISTRATOR)
            case WriteAsRoot(path, line):
                yield self._command("mkdir", "-p", folder_of(path), as_root=True)
                printing, writing = self._command("printf", r"%s\n", line), self._command("tee", path, as_root=True)
                yield Line(f"{printing.text} | {writing.text}", is_command=True)
            case ActivateRuntime():
                yield self._activation()
            case Source(script):
                yield Line(self._shell.source(script), is_command=True)
            case InstallDriver(parts) if self._host.is_windows:
                yield self._driver_installation_on_windows(parts)
            case InstallDriver(parts):
                yield from self._driver_installation(parts)
            case InstallExtras(extras):
                yield from self._extras_installation(extras)
            case InstallBesideRuntime(requirement, again):
                yield self._installation(self._runtime, InstallInEnvironment((requirement,), again=again))
            case InstallInEnvironment():
                yield self._installation(self._installed, step)
            case InstallLibraries(sonames):
                yield self._library_installation(sonames)
            case InstallFromCondaForge(package):
                yield self._conda_installation(self._runtime, self._runtime.conda_tool or "conda", [package])

    def _setting(self, name: str, value: str | None) -> Line:
        if name == "PATH" and value and isinstance(self._shell, PowerShell | Cmd):
            change = PathChange.between([*self._host.library_path], value.split(";"))
            return Line(self._shell.change_path(change), is_command=True)
        return Line(self._shell.set_variable(name, value), is_command=True)

    def _command(self, *words: str | ValueOf, as_root: bool = False) -> Line:
        """Containers run as root and have no sudo."""
        sudo = ["sudo"] if as_root and not self._host.is_root and not self._host.is_windows else []
        return Line(self._shell.command([*sudo, *words]), is_command=True)

    def _activation(self) -> Line:
        runtime = self._runtime
        if runtime.conda_tool == "pixi":
            return self._command("pixi", "shell", *_pixi_workspace(runtime), "-e", file_name(runtime.prefix))
        if runtime.conda_tool:
            return self._command(runtime.conda_tool, "activate", runtime.prefix)
        if runtime.activation_script:
            return Line(self._shell.source(runtime.activation_script), is_command=True)
        conventions = self._host.conventions
        return self._setting(
            conventions.library_path, conventions.joined([folder_of(runtime.path), *self._host.library_path])
        )

    def _driver_installation_on_windows(self, parts: Sequence[Part]) -> Line:
        if Part.OCLOC in parts:
            return Line("Install Intel's oneAPI Base Toolkit, which has ocloc, and run its setvars.bat.")
        families = [family_of(gpu.device_id) for gpu in self._host.gpus if gpu.vendor_id == INTEL]
        if families:
            return Line(
                f"Install Intel's latest graphics driver, and restart Windows: {windows.driver_page(families[0])}"
            )
        return Line("Install the graphics driver of your GPU. For the CPU alone, the wheel intel-opencl-rt will do.")

    def _driver_installation(self, parts: Sequence[Part]) -> Iterator[Line]:
        source = LEGACY_DRIVER_RELEASE if Part.LEGACY_DRIVER in parts else DRIVER_RELEASES
        distribution = distribution_of(self._host.distribution, self._host.releases)
        if not distribution:
            yield Line(f"Install {listed(part.value for part in parts)}, from your distribution or from {source}")
            return
        packaged = [part for part in parts if part in distribution.packages]
        if packaged:
            packages = dict.fromkeys(distribution.packages[part] for part in packaged)
            yield self._command(*distribution.install, *packages, as_root=True)
        if distribution.caution and any(part not in LOADERS for part in packaged):
            yield Line(distribution.caution)
        if unpackaged := [part.value for part in parts if part not in packaged]:
            yield Line(f"Install {listed(unpackaged)} from Intel's own packages, as this system has none: {source}")

    def _extras_installation(self, extras: Sequence[Extra]) -> Iterator[Line]:
        distribution = distribution_of(self._host.distribution, self._host.releases)
        packages = EXTRAS.get(distribution.ids[0], {}) if distribution else {}
        if distribution and (packaged := [packages[extra] for extra in extras if extra in packages]):
            yield self._command(*distribution.install, *packaged, as_root=True)
        if others := [extra.value for extra in extras if extra not in packages]:
            yield Line(f"Install {listed(others)} from your distribution.")

    def _library_installation(self, sonames: Sequence[str]) -> Line:
        distribution = distribution_of(self._host.distribution, self._host.releases)
        install = distribution.install if distribution else ("",)
        if install[0] in ("dnf", "zypper"):  # RPM packages are found by the libraries that they provide.
            return self._command(*install, *(f"{name}()(64bit)" for name in sonames), as_root=True)
        if install[0] == "apt" and all(name in DEBIAN_PACKAGES for name in sonames):
            return self._command(*install, *dict.fromkeys(DEBIAN_PACKAGES[name] for name in sonames), as_root=True)
        return Line(f"Install the system's packages that hold {listed(sonames)}.")

    def _installation(self, place: Runtime | Installed, wanted: InstallInEnvironment) -> Line:
        installer, requirements = place.installer or "pip", wanted.requirements
        if place.conda_tool == "pixi" and installer != "pixi":
            return self._command("pixi", "add", *_pixi_workspace(place), "--pypi", *requirements)
        if installer not in ("pip", "uv") and not wanted.index:
            return self._conda_installation(place, installer, requirements, wanted.again)
        options = ["--force-reinstall", "--no-deps"] if wanted.again else ["--upgrade"] if wanted.upgrade else []
        index = wanted.index or (TORCH_XPU_INDEX if all(each.endswith("+xpu") for each in requirements) else None)
        options += ["--index-url", index] if index else []
        if installer == "uv":
            return self._command(
                "uv", "pip", "install", "--python", place.python or place.prefix, *options, *requirements
            )
        python = place.python or ("python" if self._host.is_windows else "python3")
        return self._command(python, "-m", "pip", "install", *options, *requirements)

    def _conda_installation(
        self, place: Runtime | Installed, tool: Installer, requirements: Sequence[str], again: bool = False
    ) -> Line:
        if tool == "pixi":
            return self._command("pixi", "add", *_pixi_workspace(place), *requirements)
        options = ["--force-reinstall"] if again else []
        return self._command(tool, "install", "--prefix", place.prefix, "-c", "conda-forge", *options, *requirements)


def without_mark(text: str) -> str:
    """For where a heading says that it was tried."""
    return text.replace(f"\n{TRIED}", "").replace(f" {TRIED}", "")


def _commands(lines: Sequence[Line]) -> tuple[str, ...]:
    return tuple(line.text for line in lines if line.is_command)


def _pixi_workspace(runtime: Runtime | Installed) -> list[str]:
    """pixi keeps a workspace's environments in its .pixi/envs, unless it is told otherwise."""
    environments = folder_of(runtime.prefix)
    is_inside = (file_name(folder_of(environments)), file_name(environments)) == (".pixi", "envs")
    return ["--manifest-path", folder_of(folder_of(environments))] if is_inside else []
