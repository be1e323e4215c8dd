"""The steps that advice is made of. A check says what to do; text.py decides how that is written on this machine."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ..knowledge.distributions import Part


@dataclass(frozen=True)
class SetVariable:
    name: str
    value: str | None  # None unsets it.


@dataclass(frozen=True)
class ValueOf:
    """A word of a command that the shell is to take from a variable."""

    name: str


@dataclass(frozen=True)
class Run:
    words: tuple[str | ValueOf, ...]
    as_root: bool = False


@dataclass(frozen=True)
class WriteAsRoot:
    path: str
    line: str


@dataclass(frozen=True)
class ActivateRuntime:
    """Makes the runtime under test the one that programs started from the shell find."""


@dataclass(frozen=True)
class InstallDriver:
    """With the distribution's package manager."""

    parts: tuple[Part, ...]


@dataclass(frozen=True)
class InstallBesideRuntime:
    """With the tool that installed the runtime under test."""

    requirement: str


@dataclass(frozen=True)
class InstallFromCondaForge:
    """Into the conda environment of the runtime under test."""

    package: str


# A str is a whole sentence.
Step = (
    str
    | SetVariable
    | Run
    | WriteAsRoot
    | ActivateRuntime
    | InstallDriver
    | InstallBesideRuntime
    | InstallFromCondaForge
)


@dataclass(frozen=True)
class Fix:
    """One way to mend a problem. Its steps are taken in order."""

    steps: tuple[Step, ...]
    tried: bool = False  # It was tried on this machine, and worked.


def fix(*steps: Step, tried: bool = False) -> Fix:
    return Fix(steps, tried)


def run(*words: str | ValueOf) -> Run:
    return Run(words)


def run_as_root(*words: str | ValueOf) -> Run:
    return Run(words, as_root=True)


def install_driver(*parts: Part) -> InstallDriver:
    return InstallDriver(parts)


def set_variables(changes: Mapping[str, str | None]) -> list[SetVariable]:
    return [SetVariable(name, value) for name, value in changes.items()]
