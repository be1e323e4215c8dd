"""Where runtimes and Python environments keep their files. Each system says what is particular to it."""

from __future__ import annotations

import os
import sys
from abc import ABC, abstractmethod

from ..knowledge.abis import ABIS
from ..knowledge.systems import HERE
from .files import read_text
from .install import Install

SYCL_APPLICATIONS = ("dpnp", "numba_dpex", "torch/lib/libtorch_xpu.so", "torch/lib/torch_xpu.dll")
KNOWN_ABIS = range(15, 3, -1)


class Layout(ABC):
    library_folders: tuple[str, ...]  # Under a prefix or a toolkit's root, where libsycl may be.
    python: str  # Its name on PATH.
    dpctl: str  # Under site-packages.

    @abstractmethod
    def libsycl_in(self, folder: str, abi: int) -> str | None:
        """Its path, with the folder's links resolved."""

    @abstractmethod
    def prefix_of(self, library_folder: str) -> str: ...

    @abstractmethod
    def toolkit_roots(self) -> list[str]:
        """Where oneAPI's installer puts it by default."""

    @abstractmethod
    def folders_searched(self) -> list[tuple[str, str]]:
        """Where programs look for libsycl, in order, each with the words for that place."""

    @abstractmethod
    def release_of(self, library: str) -> str | None: ...

    @abstractmethod
    def activation_scripts(self, prefix: str) -> list[str]: ...

    @abstractmethod
    def site_packages(self, prefix: str) -> list[str]: ...

    @abstractmethod
    def user_site_packages(self, prefix: str) -> list[str]:
        """Where `pip install --user` puts the packages for that prefix's release of Python."""

    @abstractmethod
    def base_site_packages(self, prefix: str, home: str) -> list[str]:
        """Those of the Python that a virtual environment was made from."""

    @abstractmethod
    def python_in(self, prefix: str) -> str | None: ...

    @abstractmethod
    def prefixes_of_python_on_path(self) -> list[str]: ...

    def is_drivable(self) -> bool:
        """Whether the binding to libsycl fits this processor."""
        return True

    def importable_from(self, prefix: str) -> list[str]:
        """In the order in which Python looks."""
        own, settings = self.site_packages(prefix), venv_settings(prefix)
        is_isolated = bool(settings) and settings.get("include-system-site-packages", "").lower() != "true"
        if not own or is_isolated:
            return own
        users = [] if os.environ.get("PYTHONNOUSERSITE") else self.user_site_packages(prefix)
        if settings:
            return [*own, *users, *self.base_site_packages(prefix, settings.get("home", ""))]
        return list(dict.fromkeys([*users, *own]))

    def dpctl_library(self, prefix: str) -> str | None:
        libraries = (os.path.join(folder, "dpctl", self.dpctl) for folder in self.site_packages(prefix))
        return next(filter(os.path.isfile, libraries), None)

    def installs_in(self, folder: str, reason: str, active: bool = False) -> list[Install]:
        libraries = ((self.libsycl_in(folder, abi), abi) for abi in KNOWN_ABIS)
        return [self.install_of(library, abi, reason, active) for library, abi in libraries if library]

    def install_of(self, library: str, abi: int, reason: str, active: bool, linked: tuple[str, ...] = ()) -> Install:
        folder = os.path.dirname(library)
        prefix = self.prefix_of(folder)
        return Install(
            library,
            abi,
            prefix=prefix,
            origin=self._origin(prefix, folder),
            reason=reason,
            active=active,
            untestable=self._why_untestable(abi),
            linked=linked,
        )

    def _origin(self, prefix: str, folder: str) -> str:
        if prefix == os.path.realpath(sys.prefix) and self._is_just_the_extra(prefix, folder):
            return "bundled"
        if os.path.isdir(f"{prefix}/conda-meta"):
            return "conda"
        scripts = (f"{prefix}/{name}" for name in ("env/vars.sh", "env/vars.bat", "oneapi-vars.bat"))
        if os.path.basename(os.path.dirname(prefix)) == "compiler" or any(map(os.path.isfile, scripts)):
            return "toolkit"
        return "wheel" if self.site_packages(prefix) else "other"

    def _is_just_the_extra(self, prefix: str, folder: str) -> bool:
        """An application such as dpnp brings the same packages, and then the runtime is the user's own."""
        paths = (f"{packages}/{name}" for packages in self.site_packages(prefix) for name in SYCL_APPLICATIONS)
        has_the_packages = os.path.isfile(f"{folder}/{HERE.cpu_driver}") and bool(self.dpctl_library(prefix))
        return has_the_packages and not any(map(os.path.exists, paths))

    def _why_untestable(self, abi: int) -> str | None:
        if not self.is_drivable():  # Other processors return C++ objects differently from how the binding expects.
            return "syclcheck drives libsycl on x86-64 processors only"
        return None if abi in ABIS else f"syclcheck does not know the ABI of {HERE.libsycl.format(abi)}"


def venv_settings(prefix: str) -> dict[str, str]:
    """Empty unless it is a virtual environment."""
    lines = (line.partition("=") for line in read_text(f"{prefix}/pyvenv.cfg").splitlines())
    return {key.strip(): value.strip() for key, _, value in lines}


def toolkit_root(prefix: str) -> str:
    """Of a compiler's folder, ROOT/compiler/RELEASE."""
    return os.path.dirname(os.path.dirname(prefix))
