"""Describes an installed runtime from its files."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence

from ..knowledge.abis import ABIS
from ..knowledge.systems import HERE
from ..model.runtime import Installer, Runtime
from .distributions import Distribution, installed_in
from .files import children, contains, read_text
from .install import Install
from .layout import Layout, venv_settings

RUNTIME_PACKAGE = "intel-sycl-rt"
RELEVANT_PACKAGE = re.compile(
    r"(torch|pytorch|triton|intel|dpcpp|onemkl|oneccl|onedpl).*|dpctl|dpnp|numba-dpex|mkl|umf|tcmlib|tbb|ipex-llm|vllm|"
    r"numpy"
)
PINS_THE_RUNTIME = re.compile(r"^Requires-Dist: intel.sycl.rt\W*==", re.MULTILINE)
# On Windows a debug build, whose name ends in d, lies beside each.
ADAPTER = re.compile(
    r"libur_adapter_\w+\.so\.0|libpi_(opencl|level_zero|cuda|hip)\.so|"
    r"(ur_adapter|pi)_(opencl|level_zero|level_zero_v2|cuda|hip|native_cpu)\.dll"
)
# The name that each of Level Zero's adapters gives its platform.
PLATFORM_NAMES = {"level_zero": b"Unified Runtime over Level-Zero\0", "level_zero_v2": b"over Level-Zero V2\0"}


def describe(layout: Layout, install: Install) -> Runtime:
    installed = installed_in(layout.site_packages(install.prefix))
    packages = {name: package for name, package in installed.items() if RELEVANT_PACKAGE.fullmatch(name)}
    conda_tool = conda_tool_of(install.prefix)
    scripts = layout.activation_scripts(install.prefix) if install.needs_activation else ()
    adapters = _adapters(install)
    return Runtime(
        path=install.library,
        version=layout.release_of(install.library),
        abi=install.abi,
        origin=install.origin,
        prefix=install.prefix,
        reason=install.reason,
        active=install.active,
        needs_activation=install.needs_activation,
        activation_script=next(filter(os.path.isfile, scripts), None),
        installer=_installer(install, packages.get(RUNTIME_PACKAGE), conda_tool),
        conda_tool=conda_tool,
        python=layout.python_in(install.prefix),
        untestable=install.untestable,
        python_packages={name: package.version for name, package in packages.items()},
        pinned_by=_pinned_by(packages),
        adapters=adapters,
        built_in_adapters=_built_in_adapters(install, adapters),
        dpctl=layout.dpctl_library(install.prefix),
    )


def conda_tool_of(prefix: str) -> Installer | None:
    if not os.path.isdir(f"{prefix}/conda-meta"):
        return None
    if os.path.exists(f"{prefix}/conda-meta/pixi") or os.path.join(os.sep, ".pixi", "envs", "") in prefix:
        return "pixi"
    history = read_text(f"{prefix}/conda-meta/history")
    made_by_micromamba = re.search(r"^# cmd: \S*micromamba(\.exe)? ", history, re.MULTILINE)
    return "micromamba" if made_by_micromamba and "CONDA_EXE" not in os.environ else "conda"


def installer_of(prefix: str, recorded: str, conda_tool: Installer | None) -> Installer | None:
    """pip can install into a conda environment too, and conda must not be set upon what pip installed."""
    if conda_tool and recorded in ("", "conda"):
        return conda_tool
    # An environment that uv made has no pip.
    if recorded.startswith("uv") or "uv" in venv_settings(prefix):
        return "uv"
    return "pip" if recorded else None


def _adapters(install: Install) -> tuple[str, ...]:
    """2024 also has adapters of the later kind, which it does not load."""
    start = HERE.library_prefix + (ABIS[install.abi].adapter_prefix if install.abi in ABIS else "")
    return tuple(path for path in children(install.folder, start) if ADAPTER.fullmatch(os.path.basename(path)))


def _built_in_adapters(install: Install, adapters: Sequence[str]) -> tuple[str, ...]:
    """Only libsycl's own text tells a release that needs no such files from one that has lost them."""
    if any("level_zero" in os.path.basename(path) for path in adapters):
        return ()
    return tuple(adapter for adapter, name in PLATFORM_NAMES.items() if contains(install.library, name) is not None)


def _pinned_by(packages: Mapping[str, Distribution]) -> str | None:
    pinning = [name for name, package in packages.items() if PINS_THE_RUNTIME.search(package.header)]
    return "torch" if "torch" in pinning else next(iter(pinning), None)


def _installer(install: Install, wheel: Distribution | None, conda_tool: Installer | None) -> Installer | None:
    installer = installer_of(install.prefix, wheel.installer if wheel else "", conda_tool)
    return installer or ("pip" if install.origin in ("wheel", "bundled") else None)
