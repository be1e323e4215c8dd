"""What Intel's Triton needs in order to compile its launcher, which it does as a program first calls torch.compile.

The places are those of triton/runtime/build.py and triton/backends/intel/driver.py, and the compilers' own.
"""

from __future__ import annotations

import os
from collections.abc import Sequence

from ..model.application import TritonNeed
from .files import entries_of, on_path
from .layout import venv_settings

COMPILERS = ("icpx", "dpclang++", *(("cl",) if os.name == "nt" else ("clang++", "g++")))
SYSTEMS_HEADERS = () if os.name == "nt" else ("/usr/local/include", "/usr/include")
HEADER_VARIABLES = ("CPATH", "CPLUS_INCLUDE_PATH", "INCLUDE")


def unmet_needs(sites: Sequence[str], prefix: str, python: str | None, version: str) -> tuple[TritonNeed, ...] | None:
    """None where Intel's Triton is not installed."""
    backends = (os.path.join(site, "triton", "backends", "intel") for site in sites)
    if not (backend := next(filter(os.path.isdir, backends), None)):
        return None
    compiler = next(filter(None, map(_program, (os.environ.get("CXX", ""), *COMPILERS))), None)
    sdk = os.environ.get("LEVEL_ZERO_V1_SDK_PATH") or os.environ.get("ZE_PATH")
    # It takes SYCL's headers from the environment or from beside the compiler, and with them whatever else is there.
    roots = [backend, prefix, os.path.join(prefix, "Library"), sdk, compiler and _two_above(compiler)]
    folders = [os.path.join(root, "include") for root in roots if root]
    folders += [*SYSTEMS_HEADERS, *(entry for name in HEADER_VARIABLES for entry in entries_of(os.environ.get(name)))]
    met: dict[TritonNeed, bool] = {
        "compiler": bool(compiler),
        "level_zero_headers": _is_in(folders, "level_zero/ze_api.h"),
        # On Windows they are always installed with Python.
        "python_headers": os.name == "nt" or not python or _is_in([_headers_of(python, version), *folders], "Python.h"),
    }
    return tuple(need for need, is_met in met.items() if not is_met)


def _program(name: str) -> str | None:
    if os.path.isabs(name) and os.path.isfile(name):
        return name
    return on_path(name) if name else None


def _two_above(program: str) -> str:
    return os.path.dirname(os.path.dirname(program))


def _headers_of(python: str, version: str) -> str:
    """A virtual environment has none of its own, and links to the Python that has."""
    real = os.path.realpath(python)
    name = os.path.basename(real) if "." in os.path.basename(real) else f"python{'.'.join(version.split('.')[:2])}"
    home = venv_settings(_two_above(python)).get("home")
    is_copy = home and not os.path.islink(python)
    return os.path.join(os.path.dirname(home) if home and is_copy else _two_above(real), "include", name)


def _is_in(folders: Sequence[str], header: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, header)) for folder in folders if folder)
