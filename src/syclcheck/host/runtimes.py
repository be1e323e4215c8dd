"""Finds SYCL runtimes, and picks the ones that the user's programs load.

This runs before anything else is imported, so that the first worker starts early: it imports little.
"""

from __future__ import annotations

import os
import sys
from functools import cache, cached_property

from ..errors import BadInput
from ..model.abi import ABIS
from . import loader
from .files import children, on_path, search_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

SONAME = "libsycl.so."
CPU_DRIVER = "libintelocl.so"
LIBRARY_FOLDERS = (
    "",
    "lib",
    "lib64",
    "linux/lib",
    "compiler/latest/lib",
    "compiler/latest/linux/lib",
    "latest/lib",
    "redist/lib",
)
TOOLKIT_ROOTS = ("/opt/intel/oneapi", "~/intel/oneapi")
KNOWN_SONAMES = range(15, 3, -1)


class Install:
    def __init__(self, library: str, abi: int, reason: str, active: bool) -> None:
        self.library = library
        self.abi = abi
        self.reason = reason
        self.active = active
        self.needs_activation = False
        self.folder = os.path.dirname(library)
        self.prefix = os.path.dirname(self.folder).removesuffix("/linux")

    @property
    def untestable(self) -> str | None:
        # Other processors return C++ objects differently from how the binding expects.
        if sys.platform != "linux" or os.uname().machine != "x86_64":
            return "syclcheck drives libsycl on x86-64 Linux only"
        return None if self.abi in ABIS else f"syclcheck does not know the ABI of {SONAME}{self.abi}"

    @cached_property
    def origin(self) -> str:
        if os.path.isdir(f"{self.prefix}/conda-meta"):
            return "conda"
        if os.path.basename(os.path.dirname(self.prefix)) == "compiler" or os.path.isfile(f"{self.prefix}/env/vars.sh"):
            return "toolkit"
        return "wheel" if self.site_packages else "other"

    @cached_property
    def site_packages(self) -> list[str]:
        pythons = children(f"{self.prefix}/lib", "python3")
        folders = (f"{python}/{name}-packages" for python in pythons for name in ("site", "dist"))
        return [folder for folder in folders if os.path.isdir(folder)]

    @cached_property
    def dpctl(self) -> str | None:
        libraries = (f"{folder}/dpctl/libDPCTLSyclInterface.so" for folder in self.site_packages)
        return next(filter(os.path.isfile, libraries), None)

    @cached_property
    def bundled(self) -> bool:
        """Whether this is what the `runtime` extra installed."""
        own = self.prefix == os.path.realpath(sys.prefix)
        return own and os.path.isfile(f"{self.folder}/{CPU_DRIVER}") and self.dpctl is not None


@cache
def choose(requested: tuple[str, ...]) -> list[Install]:
    if requested:
        chosen = _unique(install for name in requested for install in _named(name))
        for install in chosen:
            install.reason = install.reason if install.active else "named by --runtime"
        return chosen
    if active := _unique(_active()):
        return active
    if installed := _unique(_installed()):
        newest = max(installed, key=lambda install: (install.abi, _numbers(install.prefix)))
        newest.reason = f"the newest installed, {newest.reason}; none is active"
        newest.needs_activation = True
        return [newest]
    fallback = own()
    for install in fallback:
        install.reason = f"none is installed, so {install.reason}"
    return fallback


def everything() -> list[Install]:
    return _unique([*_active(), *_installed(), *own()])


def own() -> list[Install]:
    return [install for install in _under(sys.prefix, "syclcheck's own") if install.bundled]


def local_environment() -> str | None:
    """An inactive ./.venv that has a runtime. It is mentioned, never loaded."""
    local = _under(".venv", "")
    return ".venv" if local and any(not install.active for install in _unique([*_active(), *local])) else None


def _named(name: str) -> list[Install]:
    if name == "all":
        return everything()
    path = os.path.abspath(os.path.expanduser(name))
    if not os.path.exists(path):
        raise BadInput(f"--runtime {name}: there is no such file or folder")
    if os.path.isdir(path):
        found = _under(path, "")
    else:
        real = os.path.realpath(path)
        nearby = _in_folder(os.path.dirname(real), "") if os.path.basename(real).startswith("libsycl.so") else []
        found = [install for install in nearby if _abi_in_name(real) in (None, install.abi)]
    if not found:
        raise BadInput(f"--runtime {name}: no {SONAME}N there; give a prefix, its lib folder or the library")
    active = {install.library: install for install in _active()}
    return [active.get(install.library, install) for install in found]


def _active() -> Iterator[Install]:
    environment = os.environ
    places = [
        (environment.get("VIRTUAL_ENV"), "active virtual environment"),
        (environment.get("CONDA_PREFIX"), "active conda environment"),
        *((prefix, "python on PATH") for prefix in _python_prefixes()),
    ]
    for prefix, reason in places:
        if prefix:
            yield from _under(prefix, reason, active=True)
    # The loader takes the first folder that has each soname.
    first: dict[int, Install] = {}
    on_library_path = [(folder, "on LD_LIBRARY_PATH") for folder in search_path(environment.get("LD_LIBRARY_PATH"))]
    in_cache = [(os.path.dirname(path), "in the loader's cache") for path in loader.cached(SONAME)]
    for folder, reason in (*on_library_path, *in_cache):
        for install in _in_folder(folder, reason, active=True):
            first.setdefault(install.abi, install)
    yield from first.values()
    yield from (i for i in _under(sys.prefix, "the environment that syclcheck runs in", active=True) if not i.bundled)


def _python_prefixes() -> list[str]:
    python = on_path("python") or on_path("python3")
    if not python:
        return []
    prefix = os.path.dirname(os.path.dirname(python))
    if os.path.isfile(f"{prefix}/pyvenv.cfg"):
        return [prefix]
    user_base = os.environ.get("PYTHONUSERBASE") or os.path.expanduser("~/.local")
    # A version manager's shim is slow to ask, so it is asked only when the answer can matter.
    if "/shims/" in python and any(_in_folder(f"{version}/lib", "") for version in children(f"{prefix}/versions")):
        return [_ask_prefix(python), user_base]
    # A system Python's pip installs under /usr/local.
    return ["/usr/local" if prefix in ("/usr", "/") else prefix, user_base]


@cache
def _ask_prefix(python: str) -> str:
    from ..processes import commands

    # A shim chooses its Python by the working directory, so it is asked there.
    try:
        answer = commands.run([python, "-I", "-c", "import sys; print(sys.prefix)"], os.environ, seconds=10)
    except (FileNotFoundError, PermissionError):
        return ""
    return answer.output.rpartition("\n")[2] if answer.status == 0 else ""


def _installed() -> Iterator[Install]:
    if compiler := on_path("icpx"):
        yield from _under(os.path.dirname(os.path.dirname(os.path.realpath(compiler))), "beside icpx")
    if root := os.environ.get("CMPLR_ROOT"):
        yield from _under(root, "under CMPLR_ROOT")
    for root in filter(None, (os.environ.get("ONEAPI_ROOT"), *map(os.path.expanduser, TOOLKIT_ROOTS))):
        for version in (*children(f"{root}/compiler"), root):
            yield from _under(version, "in the oneAPI toolkit")


def _under(prefix: str, reason: str, active: bool = False) -> list[Install]:
    folders = (os.path.join(prefix, folder) for folder in LIBRARY_FOLDERS)
    return next(filter(None, (_in_folder(folder, reason, active) for folder in folders if os.path.isdir(folder))), [])


def _in_folder(folder: str, reason: str, active: bool = False) -> list[Install]:
    found = []
    for abi in KNOWN_SONAMES:
        # Users link one soname to another; such a link is not a runtime of the ABI that it claims.
        if os.path.isfile(path := f"{folder}/{SONAME}{abi}") and _abi_in_name(real := os.path.realpath(path)) == abi:
            found.append(Install(f"{os.path.dirname(real)}/{SONAME}{abi}", abi, reason, active))
    return found


def _abi_in_name(path: str) -> int | None:
    numbers = _numbers(os.path.basename(path).partition(SONAME)[2])
    return numbers[0] if numbers else None


def _numbers(path: str) -> list[int]:
    return [int(part) for part in os.path.basename(path).split(".") if part.isdecimal()]


def _unique(installs: Iterable[Install]) -> list[Install]:
    by_library: dict[str, Install] = {}
    for install in installs:
        by_library.setdefault(install.library, install)
    return list(by_library.values())
