"""A SYCL runtime, and what the dynamic loader makes of a file."""

from __future__ import annotations

from typing import Literal

from .fact import Fact
from .paths import file_name

Installer = Literal["pip", "uv", "conda", "micromamba", "pixi"]


class LibraryFile(Fact, frozen=True, kw_only=True):
    path: str
    release: str | None = None


class UnfitCopy(LibraryFile, frozen=True, kw_only=True):
    """A DLL that Windows finds under the name that is asked for, and cannot use."""

    defect: Literal["damaged", "not 64-bit", "lacks a function"]
    function: str | None = None  # The first that it lacks.


class OutdatedLibrary(LibraryFile, frozen=True, kw_only=True):
    """A msvcp140.dll that is older than the compiler of a file that would get it."""

    needed_by: str
    is_in_core: bool  # As opposed to a few extensions, which may never be imported.


class Toolkit(Fact, frozen=True, kw_only=True):
    activation_script: str
    folders: tuple[str, ...]  # Those of its components' DLLs, which need each other.


class MissingLibrary(Fact, frozen=True, kw_only=True):
    library: str
    needed_by: str  # A file's name.
    in_environment: bool = False  # It lies in the environment's lib folder, where the loader is not told to look.
    looks_in_environment: bool = False  # The loader would find it there, once it was installed.
    requirement: str | None = None  # What provides it, if it is known to be a wheel.
    was_installed: bool = False  # That wheel is installed, but this file of it is gone or cut short.
    # On Windows:
    unfit: UnfitCopy | None = None  # The copy that wins.
    fit: LibraryFile | None = None  # One that would do, but is looked for too late or not at all.
    toolkit: Toolkit | None = None  # The one that holds that copy.


class Runtime(Fact, frozen=True, kw_only=True):
    """One libsycl."""

    path: str
    version: str | None = None
    abi: int | None = None
    origin: str = "other"  # Or "wheel", "conda", "toolkit", or "bundled" for that of the `runtime` extra.
    prefix: str = ""
    reason: str = ""
    active: bool | None = None  # Whether programs started in the same environment would find it.
    needs_activation: bool = False  # It was chosen although programs started from this shell would not find it.
    activation_script: str | None = None
    installer: Installer | None = None  # The tool that installed libsycl itself.
    conda_tool: Installer | None = None  # In a conda environment, the tool that manages it.
    python: str | None = None  # The interpreter of its environment.
    untestable: str | None = None
    python_packages: dict[str, str] = {}
    pinned_by: str | None = None
    adapters: tuple[str, ...] = ()
    built_in_adapters: tuple[str, ...] = ()  # Those of Level Zero that are a part of libsycl, as from 2026.3.
    dpctl: str | None = None
    loaded: tuple[str, ...] = ()
    choices: dict[str, str] = {}  # The device that each built-in selector picks.

    def has_adapter(self, backend: str) -> bool:
        return bool(self.files_with_adapter(backend))

    def files_with_adapter(self, backend: str) -> list[str]:
        if backend in self.built_in_adapters:
            return [self.path]
        return [path for path in self.adapters if f"_{backend}" in file_name(path)]


class Linkage(Fact, frozen=True, kw_only=True):
    """What the dynamic loader makes of one file, without running it."""

    path: str
    resolved: dict[str, str | None] = {}
    problems: tuple[str, ...] = ()
    refusal: str | None = None  # Why the loader could not go through with it, as for a damaged file.
    missing: tuple[MissingLibrary, ...] = ()  # On Windows, whose loader does not name them.
    outdated: OutdatedLibrary | None = None

    @property
    def files(self) -> list[str]:
        return [path for path in self.resolved.values() if path]
