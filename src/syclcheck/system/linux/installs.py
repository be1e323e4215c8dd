"""Finds SYCL runtimes, and picks the ones that the user's programs load."""

from __future__ import annotations

import os
import sys
from functools import cached_property

from ...errors import BadInput
from ...knowledge.abis import ABIS, abi_in_name
from ...knowledge.libraries import CPU_DRIVER
from ..files import children, on_path, read_text, search_path
from ..install import Install
from . import loader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from ...processes.supervisor import Supervisor

SONAME = "libsycl.so."
KNOWN_SONAMES = range(15, 3, -1)
# Under a prefix or a toolkit's root. Intel's runtime-only packages install to redist.
LIBRARY_FOLDERS = (
    *("", "lib", "lib64", "linux/lib", "latest/lib", "redist/lib"),
    *("compiler/latest/lib", "compiler/latest/linux/lib"),
)
TOOLKIT_ROOTS = ("/opt/intel/oneapi", "~/intel/oneapi")
SYCL_APPLICATIONS = ("dpnp", "numba_dpex", "torch/lib/libtorch_xpu.so")
LOCAL_ENVIRONMENT = ".venv"
SHIM_SECONDS = 10


class InstallFinder:
    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor

    def to_test(self, named: Sequence[str]) -> list[Install]:
        if named:
            chosen = _unique(install for name in named for install in self._named(name))
            return [install if install.active else install.chosen_because("named by --runtime") for install in chosen]
        if self._active:
            return self._active
        if installed := _unique(_installed()):
            newest = max(installed, key=lambda install: (install.abi, _release_in_name(install.prefix)))
            reason = f"the newest installed, {newest.reason}; none is active"
            return [newest.chosen_because(reason, needs_activation=True)]
        bundled = self.bundled()
        return [bundled.chosen_because(f"none is installed, so {bundled.reason}")] if bundled else []

    def everything(self) -> list[Install]:
        return _unique([*self._active, *_installed(), *filter(None, [self.bundled()])])

    def bundled(self) -> Install | None:
        return next((install for install in _under(sys.prefix, "syclcheck's own") if install.is_bundled), None)

    def python_environment(self, named: Sequence[str]) -> str | None:
        """The prefix whose packages the user's Python imports, or with --runtime, that of the runtime named."""
        prefixes = self._prefixes_named(named) if named else self._prefixes_in_use()
        return next((prefix for prefix in prefixes if any(map(children, importable_from(prefix)))), None)

    def _prefixes_named(self, named: Sequence[str]) -> list[str]:
        paths = [os.path.abspath(os.path.expanduser(name)) for name in named if name != "all"]
        return [*paths, *(install.prefix for path in paths for install in self._named(path))]

    def _prefixes_in_use(self) -> list[str]:
        activated = list(filter(None, map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX"))))
        of_pythons = list(filter(None, self._python_prefixes()))
        with_a_runtime = [each.prefix for each in self._active if each.prefix in (*of_pythons, sys.prefix)]
        return [*activated, *with_a_runtime, *of_pythons]

    def inactive_local_environment(self) -> str | None:
        """One in the working directory is mentioned, never loaded."""
        active = {install.library for install in self._active}
        has_another = any(install.library not in active for install in _under(LOCAL_ENVIRONMENT, ""))
        return LOCAL_ENVIRONMENT if has_another else None

    @cached_property
    def _active(self) -> list[Install]:
        environments = [
            (os.environ.get("VIRTUAL_ENV"), "active virtual environment"),
            (os.environ.get("CONDA_PREFIX"), "active conda environment"),
            *((prefix, "python on PATH") for prefix in self._python_prefixes()),
        ]
        found = [install for prefix, reason in environments if prefix for install in _under(prefix, reason, True)]
        found += _on_the_loaders_path()
        beside_us = _under(sys.prefix, "the environment that syclcheck runs in", active=True)
        return _unique([*found, *(install for install in beside_us if not install.is_bundled)])

    def _named(self, name: str) -> list[Install]:
        if name == "all":
            return self.everything()
        path = os.path.abspath(os.path.expanduser(name))
        if not os.path.exists(path):
            raise BadInput(f"--runtime {name}: there is no such file or folder")
        found = _under(path, "") if os.path.isdir(path) else _of_file(os.path.realpath(path))
        if not found:
            raise BadInput(f"--runtime {name}: no {SONAME}N there; give a prefix, its lib folder or the library")
        active = {install.library: install for install in self._active}
        return [active.get(install.library, install) for install in found]

    def _python_prefixes(self) -> list[str]:
        python = on_path("python") or on_path("python3")
        if not python:
            return []
        prefix = os.path.dirname(os.path.dirname(python))
        if os.path.isfile(f"{prefix}/pyvenv.cfg"):
            return [prefix]
        user_base = _user_base()
        # A version manager's shim is slow to ask, so it is asked only when the answer can matter.
        if "/shims/" in python and any(_in_folder(f"{version}/lib", "") for version in children(f"{prefix}/versions")):
            return [self._ask_for_prefix(python), user_base]
        # A system Python's pip installs under /usr/local.
        return ["/usr/local" if prefix in ("/usr", "/") else prefix, user_base]

    def _ask_for_prefix(self, shim: str) -> str:
        """A shim chooses its Python by the working directory, so it is asked there."""
        from ...processes import commands

        question = [shim, "-I", "-c", "import sys; print(sys.prefix)"]
        try:
            answer = commands.run(self._supervisor, question, os.environ, SHIM_SECONDS)
        except (FileNotFoundError, PermissionError):
            return ""
        return answer.output.rpartition("\n")[2] if answer.status == 0 else ""


def install_of(library: str, abi: int, reason: str, active: bool, linked: tuple[str, ...] = ()) -> Install:
    folder = os.path.dirname(library)
    prefix = os.path.dirname(folder).removesuffix("/linux")
    origin, untestable = _origin(prefix, folder), _why_untestable(abi)
    return Install(
        library, abi, prefix=prefix, origin=origin, reason=reason, active=active, untestable=untestable, linked=linked
    )


def is_x86_64() -> bool:
    return os.uname().machine == "x86_64"


def site_packages(prefix: str) -> list[str]:
    pythons = children(f"{prefix}/lib", "python3")
    folders = (f"{python}/{name}-packages" for python in pythons for name in ("site", "dist"))
    return [folder for folder in folders if os.path.isdir(folder)]


def venv_settings(prefix: str) -> dict[str, str]:
    """Empty unless it is a virtual environment."""
    lines = (line.partition("=") for line in read_text(f"{prefix}/pyvenv.cfg").splitlines())
    return {key.strip(): value.strip() for key, _, value in lines}


def _user_base() -> str:
    return os.environ.get("PYTHONUSERBASE") or os.path.expanduser("~/.local")


def importable_from(prefix: str) -> list[str]:
    """Its own site-packages and, for a virtual environment that is not isolated, the user's and its base Python's."""
    own, settings = site_packages(prefix), venv_settings(prefix)
    if not own or settings.get("include-system-site-packages", "").lower() != "true":
        return own
    base = os.path.dirname(settings.get("home", "/usr/bin"))
    others = (folder for each in (_user_base(), f"{base}/local", base) for folder in site_packages(each))
    of_this_python = os.path.basename(os.path.dirname(own[0])), "python3"
    return [*own, *(folder for folder in others if os.path.basename(os.path.dirname(folder)) in of_this_python)]


def dpctl_library(prefix: str) -> str | None:
    libraries = (f"{folder}/dpctl/libDPCTLSyclInterface.so" for folder in site_packages(prefix))
    return next(filter(os.path.isfile, libraries), None)


def _origin(prefix: str, folder: str) -> str:
    if prefix == os.path.realpath(sys.prefix) and _is_just_the_extra(prefix, folder):
        return "bundled"
    if os.path.isdir(f"{prefix}/conda-meta"):
        return "conda"
    if os.path.basename(os.path.dirname(prefix)) == "compiler" or os.path.isfile(f"{prefix}/env/vars.sh"):
        return "toolkit"
    return "wheel" if site_packages(prefix) else "other"


def _is_just_the_extra(prefix: str, folder: str) -> bool:
    """An application such as dpnp brings the same packages, and then the runtime is the user's own."""
    paths = (f"{packages}/{name}" for packages in site_packages(prefix) for name in SYCL_APPLICATIONS)
    has_the_packages = os.path.isfile(f"{folder}/{CPU_DRIVER}") and bool(dpctl_library(prefix))
    return has_the_packages and not any(map(os.path.exists, paths))


def _why_untestable(abi: int) -> str | None:
    if not is_x86_64():  # Other processors return C++ objects differently from how the binding expects.
        return "syclcheck drives libsycl on x86-64 Linux only"
    return None if abi in ABIS else f"syclcheck does not know the ABI of {SONAME}{abi}"


def _on_the_loaders_path() -> list[Install]:
    """The loader takes the first folder that has each soname."""
    places = [(folder, "on LD_LIBRARY_PATH") for folder in search_path(os.environ.get("LD_LIBRARY_PATH"))]
    places += [(os.path.dirname(path), "in the loader's cache") for path in loader.cached(SONAME)]
    first: dict[int, Install] = {}
    for folder, reason in places:
        for install in _in_folder(folder, reason, active=True):
            first.setdefault(install.abi, install)
    return list(first.values())


def _installed() -> Iterator[Install]:
    if compiler := on_path("icpx"):
        yield from _under(os.path.dirname(os.path.dirname(os.path.realpath(compiler))), "beside icpx")
    if root := os.environ.get("CMPLR_ROOT"):
        yield from _under(root, "under CMPLR_ROOT")
    for root in filter(None, (os.environ.get("ONEAPI_ROOT"), *map(os.path.expanduser, TOOLKIT_ROOTS))):
        for version in (*children(f"{root}/compiler"), root):
            yield from _under(version, "in the oneAPI toolkit")


def _under(prefix: str, reason: str, active: bool = False) -> list[Install]:
    for folder in (os.path.join(prefix, name) for name in LIBRARY_FOLDERS):
        if os.path.isdir(folder) and (found := _in_folder(folder, reason, active)):
            return found
    return []


def _of_file(library: str) -> list[Install]:
    if not os.path.basename(library).startswith("libsycl.so"):
        return []
    beside = _in_folder(os.path.dirname(library), "")
    return [install for install in beside if abi_in_name(library) in (None, install.abi)]


def _in_folder(folder: str, reason: str, active: bool = False) -> list[Install]:
    found = []
    for abi in KNOWN_SONAMES:
        # Users link one soname to another; such a link is not a runtime of the ABI that it claims.
        if os.path.isfile(path := f"{folder}/{SONAME}{abi}") and abi_in_name(real := os.path.realpath(path)) == abi:
            found.append(install_of(f"{os.path.dirname(real)}/{SONAME}{abi}", abi, reason, active))
    return found


def _release_in_name(prefix: str) -> list[int]:
    return [int(part) for part in os.path.basename(prefix).split(".") if part.isdecimal()]


def _unique(installs: Iterable[Install]) -> list[Install]:
    by_library: dict[str, Install] = {}
    for install in installs:
        by_library.setdefault(install.library, install)
    return list(by_library.values())
