"""Writes advice for one machine: its distribution, its installers and its shell."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..knowledge.distributions import DRIVER_RELEASES, LEGACY_DRIVER_RELEASE, LOADERS, Part, distribution_of
from ..knowledge.providers import DEBIAN_PACKAGES
from ..model.application import Installed
from ..model.host import Host
from ..model.runtime import Installer, Runtime
from ..phrases import listed
from .shells import shell_named
from .steps import (
    ActivateRuntime,
    Fix,
    InstallBesideRuntime,
    InstallDriver,
    InstallFromCondaForge,
    InstallInEnvironment,
    InstallLibraries,
    Run,
    SetVariable,
    Step,
    ValueOf,
    WriteAsRoot,
)

TRIED = "(tried here: works)"


class Line(NamedTuple):
    text: str
    is_command: bool = False


class Written(NamedTuple):
    text: str | None
    commands: tuple[str, ...]
    other_commands: tuple[str, ...]


class AdviceWriter:
    def __init__(self, host: Host, runtime: Runtime | None, installed: Installed | None = None) -> None:
        self._installed = installed or Installed(prefix="")
        self._host = host
        self._runtime = runtime or Runtime(path="")
        self._shell = shell_named(host.shell)

    def write(self, fixes: Sequence[Fix]) -> Written:
        first, *others = [self.lines(fix) for fix in fixes] or [[]]
        later = [line for lines in others for line in lines]
        text = "\n".join(line.text for line in (*first, *later))
        return Written(text or None, _commands(first), _commands(later))

    def lines(self, fix: Fix) -> list[Line]:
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
                yield Line(self._shell.set_variable(name, value), is_command=True)
            case Run(words, as_root):
                yield self._command(*words, as_root=as_root)
            case WriteAsRoot(path, line):
                yield self._command("mkdir", "-p", os.path.dirname(path), as_root=True)
                printing, writing = self._command("printf", r"%s\n", line), self._command("tee", path, as_root=True)
                yield Line(f"{printing.text} | {writing.text}", is_command=True)
            case ActivateRuntime():
                yield self._activation()
            case InstallDriver(parts):
                yield from self._driver_installation(parts)
            case InstallBesideRuntime(requirement):
                yield self._installation(self._runtime, InstallInEnvironment((requirement,)))
            case InstallInEnvironment():
                yield self._installation(self._installed, step)
            case InstallLibraries(sonames):
                yield self._library_installation(sonames)
            case InstallFromCondaForge(package):
                yield self._conda_installation(self._runtime, self._runtime.conda_tool or "conda", [package])

    def _command(self, *words: str | ValueOf, as_root: bool = False) -> Line:
        """Containers run as root and have no sudo."""
        sudo = ["sudo"] if as_root and not self._host.is_root else []
        return Line(self._shell.command([*sudo, *words]), is_command=True)

    def _activation(self) -> Line:
        runtime = self._runtime
        if runtime.conda_tool == "pixi":
            return self._command("pixi", "shell", *_pixi_workspace(runtime), "-e", os.path.basename(runtime.prefix))
        if runtime.conda_tool:
            return self._command(runtime.conda_tool, "activate", runtime.prefix)
        if runtime.activation_script:
            return Line(self._shell.source(runtime.activation_script), is_command=True)
        folders = ":".join([os.path.dirname(runtime.path), *self._host.library_path])
        return Line(self._shell.set_variable("LD_LIBRARY_PATH", folders), is_command=True)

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
        options += ["--index-url", wanted.index] if wanted.index else []
        if installer == "uv":
            return self._command(
                "uv", "pip", "install", "--python", place.python or place.prefix, *options, *requirements
            )
        return self._command(place.python or "python3", "-m", "pip", "install", *options, *requirements)

    def _conda_installation(
        self, place: Runtime | Installed, tool: Installer, requirements: Sequence[str], again: bool = False
    ) -> Line:
        if tool == "pixi":
            return self._command("pixi", "add", *_pixi_workspace(place), *requirements)
        options = ["--force-reinstall"] if again else []
        return self._command(tool, "install", "--prefix", place.prefix, "-c", "conda-forge", *options, *requirements)


def _commands(lines: Sequence[Line]) -> tuple[str, ...]:
    return tuple(line.text for line in lines if line.is_command)


def _pixi_workspace(runtime: Runtime | Installed) -> list[str]:
    """pixi keeps a workspace's environments in its .pixi/envs, unless it is told otherwise."""
    workspace, is_inside, _ = runtime.prefix.rpartition("/.pixi/envs/")
    return ["--manifest-path", workspace] if is_inside else []
