"""The user's own application: what is installed of it, and how it fared when it was run."""

from __future__ import annotations

from typing import Literal

from ..phrases import how_it_ended
from .fact import Fact
from .results import Outcome
from .runtime import Installer, MissingLibrary, OutdatedLibrary

TritonNeed = Literal["compiler", "level_zero_headers", "python_headers"]


class Application(Fact, frozen=True, kw_only=True):
    """A Python package, or a folder of programs, that links or bundles libsycl."""

    package: str
    release: str | None = None
    path: str
    needs: str | None = None  # The libsycl soname.
    library: str | None = None  # The libsycl that it would load.
    loaded: tuple[str, ...] = ()  # The parts of a runtime that it links itself.
    missing: tuple[MissingLibrary, ...] = ()
    may_do_without: bool = False  # Only a few of its extensions lack them, and those may be optional.
    outdated: OutdatedLibrary | None = None


class Conflict(Fact, frozen=True, kw_only=True):
    """One of Intel's wheels that is not what the installed packages ask for."""

    wheel: str
    release: str | None  # None if it is not installed.
    requirement: str
    required_by: tuple[str, ...]  # Each with its release.
    held_by: tuple[str, ...] = ()  # These need the release that is installed, so that no other would suit them all.
    unresolved: str | None = None  # The loader's words, if a library that links the wheel lacks a symbol.


class Installed(Fact, frozen=True, kw_only=True):
    """What was found in a Python environment or a folder, with none of it run."""

    prefix: str
    real_prefix: str | None = None  # Where its links lead, if that is elsewhere.
    python: str | None = None
    python_version: str | None = None
    installer: Installer | None = None
    conda_tool: Installer | None = None
    applications: tuple[Application, ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    torch_build: str | None = None  # "xpu", "cuda", "rocm" or "cpu".
    triton_lacks: tuple[TritonNeed, ...] | None = None  # None without Intel's Triton.
    python_packages: dict[str, str] = {}  # The releases of PyTorch's packages, and of those that have a recipe.


class Computation(Outcome, frozen=True, kw_only=True):
    device: str  # As the package names it.


class PackageRun(Outcome, frozen=True, kw_only=True):
    """A package was imported and asked for its devices. The failure is of those steps."""

    package: str
    has_recipe: bool = False
    computations: tuple[Computation, ...] = ()

    @property
    def found_a_device(self) -> bool:
        """Such a run outranks what the package's files suggest."""
        return self.ok and bool(self.computations)


class CommandRun(Fact, frozen=True, kw_only=True):
    """The user's command, run as they would run it."""

    line: str
    status: int | None  # None when it ran out of time.
    signal: str | None = None
    output: str = ""

    @property
    def failed(self) -> bool:
        return self.status != 0

    @property
    def ending(self) -> str:
        return how_it_ended(self.status, self.signal)
