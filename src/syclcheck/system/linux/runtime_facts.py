"""Describes an installed runtime from its files."""

from __future__ import annotations

import glob
import os
import re
from typing import NamedTuple

from ...knowledge.abis import ABIS
from ...model.runtime import Installer, Runtime
from ..files import children, contains, read_text
from ..install import Install
from .installs import dpctl_library, site_packages, venv_settings

RELEASE_MARK = b"DPC++/C++ Compiler "
RUNTIME_PACKAGE = "intel-sycl-rt"
RELEVANT_PACKAGE = re.compile(
    r"(torch\w*|pytorch\w*|triton\w*|intel\w*|dpctl|dpnp|dpcpp\w*|numba_dpex|onemkl\w*|mkl|oneccl\w*|onedpl\w*|umf|"
    r"tcmlib|tbb|ipex_llm|vllm|numpy)-([^-]+)\.dist-info",
    re.IGNORECASE,
)
PINS_THE_RUNTIME = re.compile(r"^Requires-Dist: intel.sycl.rt\W*==", re.MULTILINE)
ADAPTER = re.compile(r"libur_adapter_\w+\.so\.0|libpi_(opencl|level_zero|cuda|hip)\.so")


class Package(NamedTuple):
    version: str
    dist_info: str


def describe(install: Install) -> Runtime:
    packages, conda_tool = _python_packages(install.prefix), conda_tool_of(install.prefix)
    python = f"{install.prefix}/bin/python"
    return Runtime(
        path=install.library,
        version=release_of(install.library),
        abi=install.abi,
        origin=install.origin,
        prefix=install.prefix,
        reason=install.reason,
        active=install.active,
        needs_activation=install.needs_activation,
        activation_script=_activation_script(install.prefix) if install.needs_activation else None,
        installer=_installer(install, packages.get(RUNTIME_PACKAGE), conda_tool),
        conda_tool=conda_tool,
        python=python if os.path.isfile(python) else None,
        untestable=install.untestable,
        python_packages={name: package.version for name, package in packages.items()},
        pinned_by=_pinned_by(packages),
        adapters=_adapters(install),
        dpctl=dpctl_library(install.prefix),
    )


def release_of(library: str) -> str | None:
    release = re.match(rb"\d+(\.\d+)+", contains(library, RELEASE_MARK, following=32) or b"")
    return release[0].decode() if release else None


def folders_with_missing(runtime: Runtime, load_error: str) -> list[str]:
    """With those that hold what the missing library needs in turn: UMF needs TCM's hwloc."""
    own_folder, name = os.path.dirname(runtime.path), load_error.partition(": cannot open shared object file")[0]
    if "/" not in name and os.path.isfile(f"{own_folder}/{name}"):
        return [own_folder]  # Some wheels' libraries have no run path, and miss what lies beside them.
    if runtime.origin != "toolkit" or not load_error.startswith(("libumf", "libhwloc")):
        return []
    root, missing = glob.escape(_toolkit_root(runtime.prefix)), glob.escape(load_error.partition(":")[0])
    copies = [glob.glob(pattern) for pattern in (f"{root}/umf/*/lib/{missing}", f"{root}/tcm/*/lib/libhwloc.so*")]
    return list(dict.fromkeys(os.path.dirname(max(paths)) for paths in copies if paths))


def _toolkit_root(prefix: str) -> str:
    return os.path.dirname(os.path.dirname(prefix))


def _adapters(install: Install) -> tuple[str, ...]:
    """2024 also has adapters of the later kind, which it does not load."""
    prefix = ABIS[install.abi].adapter_prefix if install.abi in ABIS else "lib"
    return tuple(path for path in children(install.folder, prefix) if ADAPTER.fullmatch(os.path.basename(path)))


def _python_packages(prefix: str) -> dict[str, Package]:
    found = {}
    for folder in site_packages(prefix):
        for path in children(folder):
            if package := RELEVANT_PACKAGE.fullmatch(os.path.basename(path)):
                found[package[1].lower().replace("_", "-")] = Package(package[2], path)
    return found


def _pinned_by(packages: dict[str, Package]) -> str | None:
    pinning = [name for name, found in packages.items() if PINS_THE_RUNTIME.search(_metadata(found, "METADATA"))]
    return "torch" if "torch" in pinning else next(iter(pinning), None)


def _metadata(package: Package, name: str) -> str:
    return read_text(f"{package.dist_info}/{name}")


def conda_tool_of(prefix: str) -> Installer | None:
    if not os.path.isdir(f"{prefix}/conda-meta"):
        return None
    if os.path.exists(f"{prefix}/conda-meta/pixi") or "/.pixi/envs/" in prefix:
        return "pixi"
    made_by_micromamba = re.search(r"^# cmd: \S*micromamba ", read_text(f"{prefix}/conda-meta/history"), re.MULTILINE)
    return "micromamba" if made_by_micromamba and "CONDA_EXE" not in os.environ else "conda"


def _installer(install: Install, wheel: Package | None, conda_tool: Installer | None) -> Installer | None:
    installer = installer_of(install.prefix, _metadata(wheel, "INSTALLER") if wheel else "", conda_tool)
    return installer or ("pip" if install.origin in ("wheel", "bundled") else None)


def installer_of(prefix: str, recorded: str, conda_tool: Installer | None) -> Installer | None:
    """pip can install into a conda environment too, and conda must not be set upon what pip installed."""
    if conda_tool and recorded in ("", "conda"):
        return conda_tool
    # An environment that uv made has no pip.
    if recorded.startswith("uv") or "uv" in venv_settings(prefix):
        return "uv"
    return "pip" if recorded else None


def _activation_script(prefix: str) -> str | None:
    scripts = f"{_toolkit_root(prefix)}/setvars.sh", f"{prefix}/env/vars.sh", f"{prefix}/bin/activate"
    return next(filter(os.path.isfile, scripts), None)
