"""Where runtimes and Python environments keep their files on Linux."""

from __future__ import annotations

import os

from ...knowledge.abis import abi_in_name
from ..files import children, contains, on_path, search_path
from ..layout import Layout, toolkit_root
from . import loader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...processes.supervisor import Supervisor

SONAME = "libsycl.so."
RELEASE_MARK = b"DPC++/C++ Compiler "
SHIM_SECONDS = 10


class LinuxLayout(Layout):
    # Intel's runtime-only packages install to redist.
    library_folders = (
        *("", "lib", "lib64", "linux/lib", "latest/lib", "redist/lib"),
        *("compiler/latest/lib", "compiler/latest/linux/lib"),
    )
    python = "python3"
    dpctl = "libDPCTLSyclInterface.so"

    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor

    def libsycl_in(self, folder: str, abi: int) -> str | None:
        # Users link one soname to another; such a link is not a runtime of the ABI that it claims.
        if os.path.isfile(path := f"{folder}/{SONAME}{abi}") and abi_in_name(real := os.path.realpath(path)) == abi:
            return f"{os.path.dirname(real)}/{SONAME}{abi}"
        return None

    def prefix_of(self, library_folder: str) -> str:
        return os.path.dirname(library_folder).removesuffix("/linux")

    def toolkit_roots(self) -> list[str]:
        return ["/opt/intel/oneapi", os.path.expanduser("~/intel/oneapi")]

    def folders_searched(self) -> list[tuple[str, str]]:
        places = [(folder, "on LD_LIBRARY_PATH") for folder in search_path(os.environ.get("LD_LIBRARY_PATH"))]
        return places + [(os.path.dirname(path), "in the loader's cache") for path in loader.cached(SONAME)]

    def release_of(self, library: str) -> str | None:
        import re  # Listing devices has no use for it.

        release = re.match(rb"\d+(\.\d+)+", contains(library, RELEASE_MARK, following=32) or b"")
        return release[0].decode() if release else None

    def activation_scripts(self, prefix: str) -> list[str]:
        return [f"{toolkit_root(prefix)}/setvars.sh", f"{prefix}/env/vars.sh", f"{prefix}/bin/activate"]

    def site_packages(self, prefix: str) -> list[str]:
        folders = _package_folders(prefix)
        if len(folders) < 2:
            return folders
        # After an upgrade of Python, ~/.local and /usr/local still hold the packages of the earlier one.
        python = os.path.realpath(self.python_in(prefix) or on_path("python") or on_path("python3") or "")
        return _of_python(os.path.basename(python), folders) or folders

    def user_site_packages(self, prefix: str) -> list[str]:
        return _of_python(_python_of(self.site_packages(prefix)[0]), _package_folders(_user_base()))

    def base_site_packages(self, prefix: str, home: str) -> list[str]:
        base = os.path.dirname(home or "/usr/bin")
        pythons = _python_of(self.site_packages(prefix)[0]), "python3"  # Debian's own packages serve every release.
        folders = *_package_folders(f"{base}/local"), *_package_folders(base)
        return [folder for folder in folders if _python_of(folder) in pythons]

    def python_in(self, prefix: str) -> str | None:
        return next(filter(os.path.isfile, (f"{prefix}/bin/python", f"{prefix}/bin/python3")), None)

    def prefixes_of_python_on_path(self) -> list[str]:
        python = on_path("python") or on_path("python3")
        if not python:
            return []
        prefix = os.path.dirname(os.path.dirname(python))
        if os.path.isfile(f"{prefix}/pyvenv.cfg"):
            return [prefix]
        # A version manager's shim is slow to ask, so it is asked only when the answer can matter.
        versions = children(f"{prefix}/versions") if "/shims/" in python else ()
        if any(self.installs_in(f"{version}/lib", "") for version in versions):
            return [self._ask_for_prefix(python), _user_base()]
        # A system Python's pip installs under /usr/local.
        return ["/usr/local" if prefix in ("/usr", "/") else prefix, _user_base()]

    def is_drivable(self) -> bool:
        return os.uname().machine == "x86_64"

    def _ask_for_prefix(self, shim: str) -> str:
        """A shim chooses its Python by the working directory, so it is asked there."""
        from ...processes import commands

        question = [shim, "-I", "-c", "import sys; print(sys.prefix)"]
        try:
            answer = commands.run(self._supervisor, question, os.environ, SHIM_SECONDS)
        except (FileNotFoundError, PermissionError):
            return ""
        return answer.output.rpartition("\n")[2] if answer.status == 0 else ""


def _package_folders(prefix: str) -> list[str]:
    pythons = children(f"{prefix}/lib", "python3")
    folders = (f"{python}/{name}-packages" for python in pythons for name in ("site", "dist"))
    return [folder for folder in folders if os.path.isdir(folder)]


def _python_of(package_folder: str) -> str:
    """Such as python3.12."""
    return os.path.basename(os.path.dirname(package_folder))


def _of_python(python: str, package_folders: list[str]) -> list[str]:
    return [folder for folder in package_folders if _python_of(folder) == python]


def _user_base() -> str:
    return os.environ.get("PYTHONUSERBASE") or os.path.expanduser("~/.local")
