"""Finds the packages and programs that link libsycl, and the libraries that they would miss. None of them is run."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from ...errors import BadInput
from ...knowledge import providers
from ...knowledge.abis import ABIS
from ...knowledge.applications import recipe_for
from ...knowledge.libraries import COMPILER_LIBRARIES
from ...model.application import Application, Installed, MissingLibrary
from ...processes.supervisor import Supervisor
from .. import distributions
from ..distributions import Distribution, normalised
from ..files import children, contains, on_path, read_text
from ..install import Install
from .dynamic import Closure, Loader, Need
from .installs import importable_from, install_of, site_packages
from .runtime_facts import conda_tool_of, installer_of
from .symbols import SymbolCheck

# auditwheel adds a hash to the names of the libraries that it bundles.
LIBSYCL = re.compile(r"libsycl(-[0-9a-f]{8})?\.so\.\d+")
RUNTIME_PART = re.compile(r"lib(ur_loader|umf|hwloc|OpenCL)\.so")
TORCH_PACKAGES = ("torch", "torchvision", "torchaudio")
TORCH_BUILDS = {"libtorch_xpu.so": "xpu", "libtorch_cuda.so": "cuda", "libtorch_hip.so": "rocm"}
MOST_FILES_IN_A_FOLDER = 200_000


class Subject(NamedTuple):
    """A package or a folder."""

    name: str
    path: str
    roots: list[str]  # The files that are loaded first: extension modules, or programs and their plug-ins.
    distribution: Distribution | None = None


def survey_environment(
    supervisor: Supervisor, prefix: str, environment: Mapping[str, str], only: Sequence[str]
) -> Installed:
    """With `only`, just those packages are looked at."""
    installed = distributions.installed_in(importable_from(prefix))
    python = next(filter(os.path.isfile, (f"{prefix}/bin/python", f"{prefix}/bin/python3")), on_path("python3"))
    version = _python_version(prefix)
    markers = {"python_version": ".".join(version.split(".")[:2]), "python_full_version": version, "extra": ""}
    loader = Loader(environment, python)
    survey = _Survey(prefix, loader, installed, markers)

    chosen = [each for name, each in installed.items() if not only or name in only]
    users = [each for each in chosen if survey.has_to_do_with_sycl(each.own_libraries)]
    subjects = list(map(_package, users))
    applications = tuple(filter(None, map(survey.application, subjects)))
    conflicts = distributions.conflicts_among(installed, users, markers) if users or not only else []
    extensions = [root for subject in subjects for root in subject.roots] if conflicts else []
    symbols = SymbolCheck(supervisor, environment, loader, extensions)
    conda_tool = conda_tool_of(prefix)
    known = [each for name, each in installed.items() if name in TORCH_PACKAGES or recipe_for(name) or name in only]
    first = next(iter([*users, *known]), None)
    return Installed(
        prefix=prefix,
        python=python,
        python_version=version,
        installer=installer_of(prefix, first.installer if first else "", conda_tool) or "pip",
        conda_tool=conda_tool,
        applications=applications,
        conflicts=tuple(replace(each, unresolved=symbols.lacking_in(installed.get(each.wheel))) for each in conflicts),
        torch_build=_torch_build(installed["torch"]) if any(each.name == "torch" for each in chosen) else None,
        python_packages={each.name: each.version for each in known},
    )


def survey_folder(folder: str, environment: Mapping[str, str], installed: Mapping[str, Distribution]) -> Installed:
    """`installed` counts only if the folder holds a Python package, whose extensions may need another's libraries."""
    loader = Loader(environment, interpreter=None)
    files = [path for path in _files_under(folder) if loader.read(path)]
    needed = {name for path in files for name in _needed(loader, path)}
    # A library that another file links is reached through that one, with the run path that it lends.
    roots = [path for path in files if not any(os.path.basename(path).startswith(name) for name in needed)]
    roots = [path for path in roots if not re.match(r"lib(sycl|ur_|pi_)", os.path.basename(path))]
    subject = Subject(os.path.basename(folder), folder, roots)
    neighbours = installed if any(map(_is_in_a_package, roots)) else {}
    application = _Survey(folder, loader, neighbours, {}).application(subject)
    return Installed(prefix=folder, applications=(application,) if application else ())


def installs_of(installed: Installed) -> list[Install]:
    by_library: dict[str, Install] = {}
    for application in installed.applications:
        if application.library and application.library not in by_library:
            reason, abi = f"what {application.package} would load", _abi_of(application.needs or "")
            by_library[application.library] = install_of(application.library, abi, reason, True, application.loaded)
    return list(by_library.values())


class _Survey:
    def __init__(
        self, prefix: str, loader: Loader, installed: Mapping[str, Distribution], markers: distributions.Markers
    ) -> None:
        self._library_folder = os.path.realpath(f"{prefix}/lib")
        self._loader, self._installed, self._markers = loader, installed, markers

    def has_to_do_with_sycl(self, libraries: Sequence[str]) -> bool:
        return any(LIBSYCL.match(name) for path in libraries for name in _needed(self._loader, path))

    def application(self, subject: Subject) -> Application | None:
        closures = [closure for closure in map(self._loader.closure, subject.roots) if _libsycl_in(closure)]
        if not closures:
            return None
        needs = _libsycl_in(closures[0]) or ""
        # One extension finds what another has loaded, and which comes first is the package's secret.
        found = {name: path for closure in reversed(closures) for name, path in closure.found.items()}
        lacking = {name: need for closure in closures for name, need in closure.missing.items() if name not in found}
        found |= self._brought_by_others(subject, lacking)
        missing = {name: need for name, need in lacking.items() if name not in found}
        affected = sum(bool(missing.keys() & closure.missing.keys()) for closure in closures)
        return Application(
            package=subject.name,
            release=subject.distribution.version if subject.distribution else None,
            path=subject.path,
            needs=needs,
            library=_with_real_folder(found[needs]) if needs in found else None,
            loaded=(*filter(None, map(found.get, COMPILER_LIBRARIES)), *_runtime_parts(found)),
            missing=tuple(self._described(subject, needs, name, need) for name, need in missing.items()),
            may_do_without=0 < affected < len(closures) / 2 and not recipe_for(subject.name),
        )

    def _brought_by_others(self, subject: Subject, lacking: Mapping[str, Need]) -> dict[str, str]:
        """By a package that it imports first, as PyTorch's extensions do torch, or by its own calls to ctypes."""
        found: dict[str, str] = {}
        if not lacking:
            return found
        preloads = bool(subject.distribution and _may_preload(subject.distribution))
        for other in (each for each in self._installed.values() if preloads or _may_import(subject, each)):
            for path in other.libraries if preloads else other.own_libraries:
                name = os.path.basename(path)
                is_loaded_first = preloads or (other is not subject.distribution and ".libs/" not in path)
                if name in lacking and is_loaded_first and os.path.isfile(path):
                    found |= {name: path, **self._loader.closure(path).found}
        return found

    def _described(self, subject: Subject, needs: str, name: str, need: Need) -> MissingLibrary:
        in_folder = self._loader.read(f"{self._library_folder}/{name}")
        missing = MissingLibrary(
            library=name,
            needed_by=os.path.basename(need.needed_by),
            in_environment=bool(in_folder and in_folder.is_whole),
            looks_in_environment=self._library_folder in map(os.path.realpath, need.searched),
        )
        if missing.in_environment:
            return missing
        for owner in self._installed.values():
            if any(os.path.basename(path) == name and not self._is_whole(path) for path in owner.libraries):
                return replace(missing, requirement=f"{owner.name}=={owner.version}", was_installed=True)
        wheel = providers.wheel_with(name)
        return replace(missing, requirement=wheel and self._requirement(subject, needs, wheel))

    def _is_whole(self, path: str) -> bool:
        file = self._loader.read(path)
        return bool(file and file.is_whole)

    def _requirement(self, subject: Subject, needs: str, wheel: str) -> str:
        """In the application's own words if it names the wheel, be it only under an extra."""
        recipe = recipe_for(subject.name)
        family = [self._installed.get(name) for name in (subject.name, *(recipe.packages if recipe else ()))]
        declared = [wish for each in family if each for wish in each.on_intels_wheels(self._markers, with_extras=True)]
        if wishes := [wish for wish in declared if normalised(wish.name) == wheel and wish.specifier]:
            return f"{wheel}{wishes[0].specifier}"
        abi = ABIS.get(_abi_of(needs))
        return providers.requirement_for(wheel, abi.year if abi else None)


def _package(distribution: Distribution) -> Subject:
    recipe = recipe_for(distribution.name)
    optional = recipe.optional_extensions if recipe else ()
    names = {path: os.path.basename(path) for path in distribution.own_libraries}
    extensions = [path for path, name in names.items() if not name.startswith("lib") or ".cpython-" in name]
    roots = [path for path in extensions if not any(part in names[path] for part in optional)]
    path = os.path.commonpath(list(map(os.path.dirname, extensions or names)))
    return Subject(distribution.name, path, roots or list(names), distribution)


def _may_import(subject: Subject, other: Distribution) -> bool:
    """Extensions of PyTorch and the like often leave it out of their requirements, lest pip replace its build."""
    return bool(recipe_for(other.name) or (subject.distribution and other.name in subject.distribution.dependencies))


def _is_in_a_package(path: str) -> bool:
    return os.path.isfile(os.path.join(os.path.dirname(path), "__init__.py"))


def _abi_of(soname: str) -> int:
    return int(soname.partition(".so.")[2].partition(".")[0])


def _with_real_folder(library: str) -> str:
    """As an Install names it."""
    return os.path.join(os.path.dirname(os.path.realpath(library)), os.path.basename(library))


def _needed(loader: Loader, path: str) -> tuple[str, ...]:
    file = loader.read(path)
    return file.needed if file else ()


def _libsycl_in(closure: Closure) -> str | None:
    return next(filter(LIBSYCL.match, (*closure.found, *closure.missing)), None)


def _runtime_parts(found: dict[str, str]) -> list[str]:
    """In the order in which they can be loaded one by one."""
    return [path for name, path in reversed(found.items()) if RUNTIME_PART.match(name)]


def _may_preload(distribution: Distribution) -> bool:
    """Packages load libraries by hand in their __init__.py, or in a helper beside it."""
    folders = {os.path.dirname(path) for path in distribution.own_libraries}
    folders |= {f"{distribution.site}/{module}" for module in distribution.modules}
    sources = [path for folder in folders for path in children(folder, "_") if path.endswith(".py")]
    return any(contains(path, call) is not None for path in sources for call in (b"CDLL(", b"LoadLibrary("))


def _torch_build(torch: Distribution) -> str:
    names = set(map(os.path.basename, torch.own_libraries))
    by_library = next((build for library, build in TORCH_BUILDS.items() if library in names), None)
    local_version = torch.version.partition("+")[2]
    by_version = {"xp": "xpu", "cu": "cuda", "ro": "rocm"}.get(local_version[:2])
    # conda keeps the libraries in another package, so the build's own note of itself is read too.
    noted = re.findall(r"^(xpu|cuda|hip)\b[^=\n]*= *['\"]", read_text(f"{torch.site}/torch/version.py"), re.MULTILINE)
    if re.search(r"^Requires-Dist: intel.sycl.rt", read_text(f"{torch.dist_info}/METADATA"), re.MULTILINE):
        return "xpu"
    return by_library or by_version or next(iter(noted), "cpu").replace("hip", "rocm")


def _python_version(prefix: str) -> str:
    in_settings = re.search(r"^version(?:_info)? *= *(\d+\.\d+\.\d+)", read_text(f"{prefix}/pyvenv.cfg"), re.MULTILINE)
    names = " ".join(map(os.path.basename, children(f"{prefix}/conda-meta", "python-3")))
    found = (
        in_settings or re.search(r"python-(3[\d.]+)-", names) or re.search(r"python(3\.\d+)", site_packages(prefix)[0])
    )
    return found[1] if found else "3"


def _files_under(folder: str) -> list[str]:
    def walk() -> Iterator[str]:
        for parent, _, names in os.walk(folder):
            yield from (os.path.join(parent, name) for name in names)

    paths = list(islice(walk(), MOST_FILES_IN_A_FOLDER + 1))
    if len(paths) > MOST_FILES_IN_A_FOLDER:
        raise BadInput(f"{folder} holds more than {MOST_FILES_IN_A_FOLDER:,} files; give the program's own folder")
    candidates = (path for path in paths if ".so" in os.path.basename(path) or os.access(path, os.X_OK))
    return [path for path in candidates if os.path.isfile(path) and not os.path.islink(path)]
