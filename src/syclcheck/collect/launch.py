"""The environment and the libraries that a worker starts with."""

from __future__ import annotations

import os
import sys

from ..host import loader
from ..host.files import children, read_text, search_path
from ..host.runtimes import CPU_DRIVER, Install
from ..model.abi import ABIS
from ..model.libraries import CXX_LIBRARY, OPENCL_LOADER
from ..processes.scratch_variables import writing_only_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

CACHES_OFF = {
    "SYCL_CACHE_PERSISTENT": "0",
    "NEO_CACHE_PERSISTENT": "0",
    "PYOPENCL_NO_CACHE": "1",
    "CUDA_CACHE_DISABLE": "1",
    "AMD_COMGR_CACHE": "0",
    "OPENBLAS_NUM_THREADS": "1",  # pyopencl imports numpy, whose thread pool is never used.
    "DPCTL_VERBOSITY": "error",
}
# Every program built by icpx links these, and the wheels' plugins and OpenCL loader rely on that. In load order.
COMPILER_LIBRARIES = ("libintlc.so.5", "libimf.so", "libsvml.so", "libirng.so")
TOOLKIT_COMPONENTS = ("umf/latest/lib", "tcm/latest/lib", "tbb/latest/lib", "tbb/latest/lib/intel64/gcc4.8")


class Launch:
    def __init__(self, environment: Mapping[str, str], settings: Mapping[str, Any]) -> None:
        self.environment = dict(environment)
        self.settings = dict(settings)

    def changed(self, variables: Mapping[str, str | None] | None = None, **settings: Any) -> Launch:
        merged = {**self.environment, **(variables or {})}
        return Launch({name: value for name, value in merged.items() if value is not None}, self.settings | settings)

    def environment_in(self, scratch: str) -> dict[str, str]:
        return writing_only_in(scratch, self.environment)


def for_runtime(install: Install | None, traced: bool = False) -> Launch:
    """The user's environment; for a runtime that is not active, with what activating it would add."""
    environment = {**os.environ, **CACHES_OFF}
    # Workers run in a scratch folder, where relative paths would mean something else.
    for name in ("LD_LIBRARY_PATH", "OCL_ICD_VENDORS"):
        if os.path.isdir(environment.get(name, "")) or (name == "LD_LIBRARY_PATH" and name in environment):
            environment[name] = os.pathsep.join(search_path(environment[name]))
    if install is None:
        return Launch(environment, {"preload": []})
    cpu_driver = f"{install.folder}/{CPU_DRIVER}"
    needs_variables = not install.active and install.origin in ("toolkit", "other")
    if needs_variables:
        root = os.path.dirname(os.path.dirname(install.prefix))
        parts = [f"{install.prefix}/opt/compiler/lib", *(f"{root}/{part}" for part in TOOLKIT_COMPONENTS)]
        _prepend(environment, "LD_LIBRARY_PATH", [install.folder, *filter(os.path.isdir, parts)])
    # The wheel's own .icd file names a path that does not exist.
    registers_cpu = install.bundled or (needs_variables and os.path.isfile(cpu_driver))
    if registers_cpu and CPU_DRIVER not in environment.get("OCL_ICD_FILENAMES", ""):
        _prepend(environment, "OCL_ICD_FILENAMES", [cpu_driver])
    if traced and install.abi in ABIS:
        environment[ABIS[install.abi].trace_variable] = "2"
    preload = [*_cxx_library(install, environment), *_beside(install, COMPILER_LIBRARIES, environment)]
    if install.abi == 7:  # Its OpenCL plugin has no RUNPATH.
        preload += _beside(install, (OPENCL_LOADER,), environment)
    return Launch(environment, {"preload": preload, "libsycl": install.library, "abi": install.abi})


def with_only(launch: Launch, drivers: list[str], folder: str) -> Launch:
    """Shows OpenCL loaders just these drivers. A folder of .icd files is the one setting that all of them obey."""
    for number, driver in enumerate(drivers):
        with open(os.path.join(folder, f"{number:03}.icd"), "wb") as icd:
            icd.write(os.fsencode(driver) + b"\n")
    return launch.changed({"OCL_ICD_VENDORS": folder, "OCL_ICD_FILENAMES": None})


def with_bundled_cpu(launch: Launch, install: Install, bundled: Install, folder: str) -> Launch:
    """Lends syclcheck's CPU driver to another runtime, leaving LD_LIBRARY_PATH and so the runtime's libraries alone."""
    has_loader = loader.find(OPENCL_LOADER, launch.environment, [install.folder])
    # Ahead of the runtime's own copies, because the newer driver may need newer ones.
    lent = [f"{bundled.folder}/{name}" for name in (*COMPILER_LIBRARIES, *([OPENCL_LOADER] if not has_loader else []))]
    own = [path for path in launch.settings["preload"] if os.path.basename(path) not in COMPILER_LIBRARIES]
    return with_only(launch, [f"{bundled.folder}/{CPU_DRIVER}"], folder).changed(preload=[*lent, *own])


def opencl_loader() -> str:
    """The loader that pyopencl uses, so that listing and building see the same devices."""
    bundled = (path for folder in sys.path for path in children(os.path.join(folder, "pyopencl", ".libs")))
    system = {"win32": "OpenCL.dll", "darwin": "/System/Library/Frameworks/OpenCL.framework/OpenCL"}
    return next((path for path in bundled if "libOpenCL" in path), system.get(sys.platform, OPENCL_LOADER))


def _prepend(environment: dict[str, str], name: str, entries: list[str]) -> None:
    environment[name] = os.pathsep.join(filter(None, [*entries, environment.get(name)]))


def _beside(install: Install, names: tuple[str, ...], environment: Mapping[str, str]) -> list[str]:
    present = [name for name in names if os.path.isfile(f"{install.folder}/{name}")]
    return list(filter(None, (loader.find(name, environment, [install.folder]) for name in present)))


def _cxx_library(install: Install, environment: Mapping[str, str]) -> list[str]:
    """conda's Python, and virtual environments made from it, load conda's libstdc++ before any other."""
    if "libstdc++" in environment.get("LD_PRELOAD", ""):
        return []
    settings = read_text(f"{install.prefix}/pyvenv.cfg").splitlines()
    bases = [os.path.dirname(line.partition("=")[2].strip()) for line in settings if line.startswith("home")]
    for prefix in (install.prefix, *bases):
        if os.path.isdir(f"{prefix}/conda-meta") and os.path.isfile(f"{prefix}/lib/{CXX_LIBRARY}"):
            return [f"{prefix}/lib/{CXX_LIBRARY}"]
    # Likewise the worker's interpreter would impose its own, which the user's programs never see.
    ours_is_conda = os.path.isdir(f"{sys.base_prefix}/conda-meta")
    return list(filter(None, [loader.find(CXX_LIBRARY, environment, [install.folder])])) if ours_is_conda else []
