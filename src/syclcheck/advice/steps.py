"""The steps that advice is made of. A check says what to do; text.py decides how that is written on this machine."""

from __future__ import annotations

from collections.abc import Mapping

import msgspec

from ..knowledge.distributions import Extra, Part
from ..knowledge.windows import OPENCL_VENDORS


class SetVariable(msgspec.Struct, frozen=True):
    name: str
    value: str | None  # None unsets it.


class ValueOf(msgspec.Struct, frozen=True):
    """A word of a command that the shell is to take from a variable."""

    name: str


class Run(msgspec.Struct, frozen=True):
    words: tuple[str | ValueOf, ...]
    as_root: bool = False


class WriteAsRoot(msgspec.Struct, frozen=True):
    path: str
    line: str


class SetAside(msgspec.Struct, frozen=True):
    """Renames a file, so that it is no longer found."""

    path: str


class ActivateRuntime(msgspec.Struct, frozen=True):
    """Makes the runtime under test the one that programs started from the shell find."""


class Source(msgspec.Struct, frozen=True):
    """Runs a script that sets the shell's variables."""

    script: str


class InstallDriver(msgspec.Struct, frozen=True):
    """With the distribution's package manager."""

    parts: tuple[Part, ...]


class InstallExtras(msgspec.Struct, frozen=True):
    """With the distribution's package manager."""

    extras: tuple[Extra, ...]


class InstallBesideRuntime(msgspec.Struct, frozen=True):
    """With the tool that installed the runtime under test."""

    requirement: str
    again: bool = False  # It is installed, but its files are not whole.


class InstallInEnvironment(msgspec.Struct, frozen=True):
    """Into the Python environment of the applications, with the tool that installed them."""

    requirements: tuple[str, ...]
    index: str | None = None
    upgrade: bool = False
    again: bool = False  # They are installed, but their files are not whole.


class InstallLibraries(msgspec.Struct, frozen=True):
    """The system's packages that hold these."""

    sonames: tuple[str, ...]


class InstallFromCondaForge(msgspec.Struct, frozen=True):
    """Into the conda environment of the runtime under test."""

    package: str


# A str is a whole sentence.
Step = (
    str
    | SetVariable
    | Run
    | WriteAsRoot
    | SetAside
    | ActivateRuntime
    | Source
    | InstallDriver
    | InstallExtras
    | InstallBesideRuntime
    | InstallInEnvironment
    | InstallLibraries
    | InstallFromCondaForge
)


class Fix(msgspec.Struct, frozen=True):
    """One way to mend a problem. Its steps are taken in order."""

    steps: tuple[Step, ...]
    tried: bool = False  # The problem's own experiment passed under it, on this machine.

    @property
    def has_commands(self) -> bool:
        return not all(isinstance(step, str) for step in self.steps)


def fix(*steps: Step, tried: bool = False) -> Fix:
    return Fix(steps, tried)


def run(*words: str | ValueOf) -> Run:
    return Run(words)


def run_as_root(*words: str | ValueOf) -> Run:
    return Run(words, as_root=True)


def unregister(icd_file: str) -> Run:
    """Loaders read only files that end in .icd. A deleted one is lost: on Debian no reinstall brings it back."""
    words = "mv", "--backup=numbered", icd_file, f"{icd_file}.disabled"
    return Run(words, as_root=icd_file.startswith(("/etc/", "/usr/", "/opt/")))


def register_in_registry(driver: str, is_wanted: bool = True) -> Run:
    """On Windows. The loader passes over an entry whose value is not 0, so none has to be deleted."""
    return run_as_root(
        "reg", "add", OPENCL_VENDORS, "/v", driver, "/t", "REG_DWORD", "/d", "0" if is_wanted else "1", "/f"
    )


def install_driver(*parts: Part) -> InstallDriver:
    return InstallDriver(parts)


def set_variables(changes: Mapping[str, str | None]) -> list[SetVariable]:
    return [SetVariable(name, value) for name, value in changes.items()]
