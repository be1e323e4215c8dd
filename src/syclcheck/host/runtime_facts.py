"""Describes an installed runtime from its files."""

from __future__ import annotations

import mmap
import os
import re
import shlex

from ..model.facts import Runtime
from ..model.libraries import runtime_on_path
from .files import children, read_text
from .runtimes import Install

RELEASE_MARK = b"DPC++/C++ Compiler "
PYTHON_PACKAGES = re.compile(
    r"(torch\w*|pytorch\w*|triton\w*|intel\w*|dpctl|dpnp|dpcpp\w*|numba_dpex|onemkl\w*|mkl|oneccl\w*|onedpl\w*|umf|"
    r"tcmlib|tbb|ipex_llm|vllm|numpy)-([^-]+)\.dist-info",
    re.IGNORECASE,
)
ADAPTER = re.compile(r"libur_adapter_\w+\.so\.0|libpi_(opencl|level_zero|cuda|hip)\.so")


def describe(install: Install) -> Runtime:
    packages = _python_packages(install)
    adapters = [path for path in children(install.folder) if ADAPTER.fullmatch(os.path.basename(path))]
    return Runtime(
        path=install.library,
        version=release_of(install.library),
        abi=install.abi,
        origin="bundled" if install.bundled else install.origin,
        prefix=install.prefix,
        reason=install.reason,
        active=install.active,
        activation=_activation(install) if install.needs_activation else None,
        untestable=install.untestable,
        python_packages={name: version for name, (version, _) in packages.items()},
        pinned_by=_pinned_by(packages),
        adapters=tuple(path for path in adapters if install.abi >= 8 or "libpi_" in path),
        dpctl=install.dpctl,
    )


def contains(path: str, text: bytes, following: int = 0) -> bytes | None:
    """The bytes that follow `text` in a file of any size, or None if it is not there."""
    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            start = content.find(text)
            return content[start + len(text) : start + len(text) + following] if start >= 0 else None
    except (OSError, ValueError):
        return None


def release_of(library: str) -> str | None:
    release = re.match(rb"\d+(\.\d+)+", contains(library, RELEASE_MARK, following=32) or b"")
    return release[0].decode() if release else None


def _python_packages(install: Install) -> dict[str, tuple[str, str]]:
    found = {}
    for path in (path for folder in install.site_packages for path in children(folder)):
        if package := PYTHON_PACKAGES.fullmatch(os.path.basename(path)):
            found[package[1].lower().replace("_", "-")] = package[2], path
    return found


def _pinned_by(packages: dict[str, tuple[str, str]]) -> str | None:
    for name in sorted(packages, key=lambda name: name != "torch"):
        if re.search(r"^Requires-Dist: intel.sycl.rt\W*==", read_text(f"{packages[name][1]}/METADATA"), re.MULTILINE):
            return name
    return None


def _activation(install: Install) -> str:
    if install.origin == "conda":
        return f"conda activate {shlex.quote(install.prefix)}"
    root = os.path.dirname(os.path.dirname(install.prefix))
    for script in (f"{root}/setvars.sh", f"{install.prefix}/env/vars.sh", f"{install.prefix}/bin/activate"):
        if os.path.isfile(script):
            return f"source {shlex.quote(script)}"
    return runtime_on_path(install.folder)
