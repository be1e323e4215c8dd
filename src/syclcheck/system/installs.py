"""Finds SYCL runtimes, and picks the ones that the user's programs load."""

from __future__ import annotations

import os
import sys
from functools import cached_property

from ..errors import BadInput
from ..knowledge.abis import abi_in_name
from ..knowledge.systems import HERE
from .files import children, on_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from .install import Install
    from .layout import Layout

LOCAL_ENVIRONMENT = ".venv"


class InstallFinder:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def to_test(self, named: Sequence[str]) -> list[Install]:
        if named:
            chosen = _unique(install for name in named for install in self._named(name))
            return [install if install.active else install.chosen_because("named by --runtime") for install in chosen]
        if self._active:
            return self._active
        if installed := _unique(self._installed()):
            newest = max(installed, key=lambda install: (install.abi, _release_in_name(install.prefix)))
            reason = f"the newest installed, {newest.reason}; none is active"
            return [newest.chosen_because(reason, needs_activation=True)]
        bundled = self.bundled()
        return [bundled.chosen_because(f"none is installed, so {bundled.reason}")] if bundled else []

    def untested(self, tested: Sequence[Install]) -> dict[str, str | None]:
        """The library of each other runtime, with its release."""
        files = {os.path.realpath(install.library) for install in tested}
        others = (each.library for each in self._everything() if os.path.realpath(each.library) not in files)
        return {library: self._layout.release_of(library) for library in others}

    def bundled(self) -> Install | None:
        return next((install for install in self._under(sys.prefix, "syclcheck's own") if install.is_bundled), None)

    def python_environment(self, named: Sequence[str]) -> str | None:
        """The prefix whose packages the user's Python imports, or with --runtime, that of the runtime named."""
        prefixes = self._prefixes_named(named) if named else self._prefixes_in_use()
        return next((prefix for prefix in prefixes if any(map(children, self._layout.importable_from(prefix)))), None)

    def inactive_local_environment(self) -> str | None:
        """One in the working directory is mentioned, never loaded."""
        active = {install.library for install in self._active}
        has_another = any(install.library not in active for install in self._under(LOCAL_ENVIRONMENT, ""))
        return LOCAL_ENVIRONMENT if has_another else None

    def _everything(self) -> list[Install]:
        return _unique([*self._active, *self._installed(), *filter(None, [self.bundled()])])

    def _prefixes_named(self, named: Sequence[str]) -> list[str]:
        paths = [os.path.abspath(os.path.expanduser(name)) for name in named if name != "all"]
        return [*paths, *(install.prefix for path in paths for install in self._named(path))]

    def _prefixes_in_use(self) -> list[str]:
        activated = list(filter(None, map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX"))))
        of_pythons = list(filter(None, self._layout.prefixes_of_python_on_path()))
        with_a_runtime = [each.prefix for each in self._active if each.prefix in (*of_pythons, sys.prefix)]
        return [*activated, *with_a_runtime, *of_pythons]

    @cached_property
    def _active(self) -> list[Install]:
        environments = [
            (os.environ.get("VIRTUAL_ENV"), "active virtual environment"),
            (os.environ.get("CONDA_PREFIX"), "active conda environment"),
            *((prefix, "python on PATH") for prefix in self._layout.prefixes_of_python_on_path()),
        ]
        found = [install for prefix, reason in environments if prefix for install in self._under(prefix, reason, True)]
        found += self._on_the_loaders_path()
        beside_us = self._under(sys.prefix, "the environment that syclcheck runs in", active=True)
        return _unique([*found, *(install for install in beside_us if not install.is_bundled)])

    def _named(self, name: str) -> list[Install]:
        if name == "all":
            return self._everything()
        path = os.path.abspath(os.path.expanduser(name))
        if not os.path.exists(path):
            raise BadInput(f"--runtime {name}: there is no such file or folder")
        found = self._under(path, "") if os.path.isdir(path) else self._of_file(os.path.realpath(path))
        if not found:
            libsycl = HERE.libsycl.format("N")
            raise BadInput(f"--runtime {name}: no {libsycl} there; give a prefix, the library's folder or the library")
        active = {install.library: install for install in self._active}
        return [active.get(install.library, install) for install in found]

    def _on_the_loaders_path(self) -> list[Install]:
        """The loader takes the first folder that has each name."""
        first: dict[int, Install] = {}
        for folder, reason in self._layout.folders_searched():
            for install in self._layout.installs_in(folder, reason, active=True):
                first.setdefault(install.abi, install)
        return list(first.values())

    def _installed(self) -> Iterator[Install]:
        if compiler := on_path("icpx"):
            yield from self._under(os.path.dirname(os.path.dirname(os.path.realpath(compiler))), "beside icpx")
        if root := os.environ.get("CMPLR_ROOT"):
            yield from self._under(root, "under CMPLR_ROOT")
        for root in filter(None, (os.environ.get("ONEAPI_ROOT"), *self._layout.toolkit_roots())):
            for version in (*children(f"{root}/compiler"), root):
                yield from self._under(version, "in the oneAPI toolkit")

    def _under(self, prefix: str, reason: str, active: bool = False) -> list[Install]:
        for folder in (os.path.join(prefix, name) for name in self._layout.library_folders):
            if os.path.isdir(folder) and (found := self._layout.installs_in(folder, reason, active)):
                return found
        return []

    def _of_file(self, library: str) -> list[Install]:
        abi = abi_in_name(library)
        if abi is None and not os.path.basename(library).startswith("libsycl.so"):
            return []
        beside = self._layout.installs_in(os.path.dirname(library), "")
        return [install for install in beside if abi in (None, install.abi)]


def _release_in_name(prefix: str) -> list[int]:
    return [int(part) for part in os.path.basename(prefix).split(".") if part.isdecimal()]


def _unique(installs: Iterable[Install]) -> list[Install]:
    by_library: dict[str, Install] = {}
    for install in installs:
        by_library.setdefault(install.library, install)
    return list(by_library.values())
