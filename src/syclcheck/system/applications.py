"""Finds the packages that use SYCL in a Python environment. What each would load is for its system's Linker to say."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from ..errors import BadInput
from ..knowledge import providers
from ..knowledge.abis import ABIS, abi_in_name
from ..knowledge.applications import recipe_for
from ..model.application import Application, Conflict, Installed
from ..model.runtime import MissingLibrary
from . import distributions, triton
from .distributions import Distribution, Markers, normalised
from .files import children, on_path, read_text
from .install import Install
from .layout import Layout, venv_settings
from .runtime_facts import conda_tool_of, installer_of

TORCH_PACKAGES = ("torch", "torchvision", "torchaudio")
TORCH_BUILDS = {"torch_xpu": "xpu", "torch_cuda": "cuda", "torch_hip": "rocm"}
LOCAL_VERSIONS = {"+xpu": "xpu", "+cu": "cuda", "+rocm": "rocm"}
MOST_FILES_IN_A_FOLDER = 200_000


class Subject(NamedTuple):
    """A package or a folder."""

    name: str
    path: str
    roots: list[str]  # The files that are loaded first: extension modules, or programs and their plug-ins.
    distribution: Distribution | None = None


class Place(NamedTuple):
    """A Python environment, or a folder of programs."""

    prefix: str
    python: str | None
    installed: Mapping[str, Distribution]
    markers: Markers


class Linker(Protocol):
    """Works out what the system's loader would do in one Place, from the files alone."""

    def links_libsycl(self, path: str) -> bool: ...

    def is_extension(self, name: str) -> bool: ...

    def roots_under(self, folder: str) -> list[str]:
        """Its programs, and the libraries that none of them links."""

    def application(self, subject: Subject) -> Application | None: ...

    def with_unresolved(self, conflicts: Sequence[Conflict], subjects: Sequence[Subject]) -> Iterator[Conflict]:
        """Adds a function that a subject needs, where the wheel in conflict lacks one."""


def survey_environment(
    layout: Layout, linker_for: Callable[[Place], Linker], prefix: str, only: Sequence[str]
) -> Installed:
    """With `only`, just those packages are looked at."""
    sites = layout.importable_from(prefix)
    installed = distributions.installed_in(sites)
    python, version = layout.python_in(prefix) or on_path(layout.python), _python_version(layout, prefix)
    markers = {"python_version": ".".join(version.split(".")[:2]), "python_full_version": version, "extra": ""}
    linker = linker_for(Place(prefix, python, installed, markers))

    chosen = [each for name, each in installed.items() if not only or name in only]
    users = [each for each in chosen if any(map(linker.links_libsycl, each.own_libraries))]
    subjects = [_package(linker, user) for user in users]
    conflicts = distributions.conflicts_among(installed, users, markers) if users or not only else []
    conda_tool = conda_tool_of(prefix)
    known = [each for name, each in installed.items() if name in TORCH_PACKAGES or recipe_for(name) or name in only]
    first = next(iter([*users, *known]), None)
    return Installed(
        prefix=prefix,
        real_prefix=real if (real := os.path.realpath(prefix)) != prefix else None,
        python=python,
        python_version=version,
        installer=installer_of(prefix, first.installer if first else "", conda_tool) or "pip",
        conda_tool=conda_tool,
        applications=tuple(filter(None, map(linker.application, subjects))),
        conflicts=tuple(linker.with_unresolved(conflicts, subjects)) if conflicts else (),
        torch_build=_torch_build(installed["torch"]) if any(each.name == "torch" for each in chosen) else None,
        triton_lacks=triton.unmet_needs(sites, prefix, python, version),
        python_packages={each.name: each.version for each in known},
    )


def installs_of(layout: Layout, installed: Installed) -> list[Install]:
    by_library: dict[str, Install] = {}
    for application in installed.applications:
        if application.library and application.library not in by_library:
            reason, abi = f"what {application.package} would load", abi_in_name(application.needs or "") or 0
            by_library[application.library] = layout.install_of(
                application.library, abi, reason, True, application.loaded
            )
    return list(by_library.values())


def with_provider(
    missing: MissingLibrary, place: Place, wanted_by: str, libsycl: str, is_whole: Callable[[str], bool]
) -> MissingLibrary:
    """Names the wheel to install, or to install again, for the package `wanted_by` and the libsycl that it needs."""
    name = os.path.normcase(missing.library)
    for owner in place.installed.values():
        copies = (path for path in owner.libraries if os.path.normcase(os.path.basename(path)) == name)
        if not all(map(is_whole, copies)):
            return replace(missing, requirement=f"{owner.name}=={owner.version}", was_installed=True)
    wheel = providers.wheel_with(missing.library)
    return replace(missing, requirement=wheel and _requirement(place, wanted_by, libsycl, wheel))


def may_import(subject: Subject, other: Distribution) -> bool:
    """Extensions of PyTorch and the like often leave it out of their requirements, lest pip replace its build."""
    return bool(recipe_for(other.name) or (subject.distribution and other.name in subject.distribution.dependencies))


def mentions(distribution: Distribution, *words: bytes) -> bool:
    return any(word in distribution.startup_code for word in words)


def is_in_a_package(path: str) -> bool:
    return os.path.isfile(os.path.join(os.path.dirname(path), "__init__.py"))


def files_under(folder: str) -> list[str]:
    def walk() -> Iterator[str]:
        for parent, _, names in os.walk(folder):
            yield from (os.path.join(parent, name) for name in names)

    paths = list(islice(walk(), MOST_FILES_IN_A_FOLDER + 1))
    if len(paths) > MOST_FILES_IN_A_FOLDER:
        raise BadInput(f"{folder} holds more than {MOST_FILES_IN_A_FOLDER:,} files; give the program's own folder")
    return paths


def _package(linker: Linker, distribution: Distribution) -> Subject:
    recipe = recipe_for(distribution.name)
    optional = recipe.optional_extensions if recipe else ()
    names = {path: os.path.basename(path) for path in distribution.own_libraries}
    extensions = [path for path, name in names.items() if linker.is_extension(name)]
    roots = [path for path in extensions if not any(part in names[path] for part in optional)]
    path = os.path.commonpath(list(map(os.path.dirname, extensions or names)))
    return Subject(distribution.name, path, roots or list(names), distribution)


def _requirement(place: Place, package: str, libsycl: str, wheel: str) -> str:
    """In the application's own words if it names the wheel, be it only under an extra."""
    recipe = recipe_for(package)
    family = [place.installed.get(name) for name in (package, *(recipe.packages if recipe else ()))]
    declared = [wish for each in family if each for wish in each.on_intels_wheels(place.markers, with_extras=True)]
    if wishes := [wish for wish in declared if normalised(wish.name) == wheel and wish.specifier]:
        return f"{wheel}{wishes[0].specifier}"
    abi = ABIS.get(abi_in_name(libsycl))
    return providers.requirement_for(wheel, abi.year if abi else None)


def _torch_build(torch: Distribution) -> str:
    if re.search(r"^Requires-Dist: intel.sycl.rt", torch.header, re.MULTILINE):
        return "xpu"
    names = {os.path.basename(path).removeprefix("lib").partition(".")[0] for path in torch.own_libraries}
    if by_library := next((build for library, build in TORCH_BUILDS.items() if library in names), None):
        return by_library
    if by_version := next((build for mark, build in LOCAL_VERSIONS.items() if mark in torch.version), None):
        return by_version
    # conda keeps the libraries in another package, so the build's own note of itself is read too.
    noted = re.search(r"^(xpu|cuda|hip)\b[^=\n]*= *['\"]", read_text(f"{torch.site}/torch/version.py"), re.MULTILINE)
    return noted[1].replace("hip", "rocm") if noted else "cpu"


def _python_version(layout: Layout, prefix: str) -> str:
    settings = venv_settings(prefix)
    in_settings = re.match(r"(\d+\.\d+\.\d+)", settings.get("version") or settings.get("version_info", ""))
    of_conda = " ".join(map(os.path.basename, children(f"{prefix}/conda-meta", "python-3")))
    if found := in_settings or re.search(r"python-(3[\d.]+)-", of_conda):
        return found[1]
    # As in lib/python3.12 on Linux, and python312.dll or Python312\site-packages on Windows.
    names = " ".join([*layout.site_packages(prefix)[:1], *map(os.path.basename, children(prefix, "python3"))])
    minor = re.search(r"python3\.?(\d+)", names, re.IGNORECASE)
    return f"3.{minor[1]}" if minor else "3"
