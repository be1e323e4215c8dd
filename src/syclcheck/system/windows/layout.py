"""Where runtimes and Python environments keep their files on Windows."""

from __future__ import annotations

import os

from ...knowledge.systems import WINDOWS
from ..files import children, on_path, search_path
from ..layout import Layout, toolkit_root, venv_settings
from .process import system_folder

LIBRARY_BIN = r"Library\bin"
TOOLKIT_COMPONENTS = ("umf", "tcm", "tbb", "mkl", "dnnl", "ocloc")


class WindowsLayout(Layout):
    library_folders = ("", LIBRARY_BIN, "bin", r"latest\bin", r"compiler\latest\bin", r"compiler\latest\windows\bin")
    python = "python"
    dpctl = "DPCTLSyclInterface.dll"

    def libsycl_in(self, folder: str, abi: int) -> str | None:
        name = WINDOWS.libsycl.format(abi)
        return os.path.join(os.path.realpath(folder), name) if os.path.isfile(os.path.join(folder, name)) else None

    def prefix_of(self, library_folder: str) -> str:
        """A program's own folder is its own prefix."""
        parent, name = os.path.split(library_folder)
        if name.lower() != "bin":
            return library_folder
        return os.path.dirname(parent) if os.path.basename(parent).lower() in ("library", "windows") else parent

    def toolkit_roots(self) -> list[str]:
        program_files = os.environ.get("PROGRAMFILES(X86)")
        return [os.path.join(program_files, "Intel", "oneAPI")] if program_files else []

    def folders_searched(self) -> list[tuple[str, str]]:
        return [(system_folder(), "in System32"), *((each, "on PATH") for each in search_path(os.environ.get("PATH")))]

    def release_of(self, library: str) -> str | None:
        """The DLL says 2025.0.0 for each 2025.0 release."""
        from .pe import Dll

        release = Dll(library).release
        return release and ".".join(release.split(".")[:2])

    def activation_scripts(self, prefix: str) -> list[str]:
        own = (os.path.join(prefix, name) for name in ("oneapi-vars.bat", r"env\vars.bat", r"Scripts\activate.bat"))
        return [os.path.join(toolkit_root(prefix), WINDOWS.setvars), *own]

    def site_packages(self, prefix: str) -> list[str]:
        """A user's own packages are in a folder for each Python."""
        parents = os.path.join(prefix, "Lib"), *children(prefix, "Python3")
        return list(filter(os.path.isdir, (os.path.join(parent, "site-packages") for parent in parents)))

    def user_site_packages(self, prefix: str) -> list[str]:
        """An embedded Python, such as ComfyUI's portable build has, fixes its path in a ._pth file."""
        home = venv_settings(prefix).get("home") or prefix
        files = [os.path.basename(path) for path in children(home, "python3")]
        if any(name.endswith("._pth") for name in files):
            return []
        releases = (name.removesuffix(".dll").capitalize() for name in files if name.endswith(".dll"))
        return list(filter(os.path.isdir, (os.path.join(user_base(), each, "site-packages") for each in releases)))

    def base_site_packages(self, prefix: str, home: str) -> list[str]:
        return self.site_packages(home)

    def python_in(self, prefix: str) -> str | None:
        pythons = (os.path.join(prefix, name) for name in (r"Scripts\python.exe", "python.exe"))
        return next(filter(os.path.isfile, pythons), None)

    def prefixes_of_python_on_path(self) -> list[str]:
        if not (python := on_path("python")):
            return [user_base()]  # The launcher `py` needs none on PATH.
        folder = os.path.dirname(python)
        return [os.path.dirname(folder)] if venv_settings(os.path.dirname(folder)) else [folder, user_base()]


def component_folders(root: str) -> list[str]:
    """Those that setvars.bat puts on PATH, besides the compiler's."""
    return list(filter(os.path.isdir, (os.path.join(root, name, "latest", "bin") for name in TOOLKIT_COMPONENTS)))


def user_base() -> str:
    return os.environ.get("PYTHONUSERBASE") or os.path.join(
        os.environ.get("APPDATA") or os.path.expanduser("~"), "Python"
    )
