"""Which wheel or system package provides a library.

The wheels are from the RECORD files of Intel's own, the Debian packages from `dpkg -S`, and PyTorch's index from its
"Getting Started on Intel GPU".
"""

from __future__ import annotations

import re

TORCH_XPU_INDEX = "https://download.pytorch.org/whl/xpu"
# The first that fits is taken.
WHEELS = {
    r"libsycl\.": "intel-sycl-rt",
    r"libDPCTLSyclInterface\.": "dpctl",
    r"libur_": "intel-cmplr-lib-ur",
    r"lib(svml|imf|irng|intlc|irc)\.": "intel-cmplr-lib-rt",
    r"libiomp5\.": "intel-openmp",
    r"libOpenCL\.": "intel-opencl-rt",
    r"libmkl_sycl_data_fitting\.": "onemkl-sycl-datafitting",
    r"libmkl_sycl_(blas|lapack|dft|rng|sparse|vm|stats)\.": r"onemkl-sycl-\1",
    r"libmkl_": "mkl",
    r"libdnnl\.": "onednn",
    r"libtbb": "tbb",
    r"libumf\.": "umf",
    r"lib(hwloc\.so\.15|tcm\.)": "tcmlib",
    r"libmpi\.so\.12": "impi-rt",
    r"libpti_": "intel-pti",
    r"libonedal\w*_dpc\.": "daal-gpu",
    r"libonedal": "daal",
}
# For the names in lower case.
WINDOWS_WHEELS = {
    r"sycl\d+(-preview)?d?\.dll|pi_win_proxy_loader\.": "intel-sycl-rt",
    r"dpctlsyclinterface\.": "dpctl",
    r"ur_(loader|win_proxy_loader)\.|(ur_adapter|pi)_(opencl|level_zero)\.": "intel-cmplr-lib-ur",
    r"(libmmd|svml_dispmd|libirngmd|libircmd|ur_adapter_level_zero_v2)\.": "intel-cmplr-lib-rt",
    r"libiomp5md\.": "intel-openmp",
    r"mkl_sycl_data_fitting\.": "onemkl-sycl-datafitting",
    r"mkl_sycl_(blas|lapack|dft|rng|sparse|vm|stats)\.": r"onemkl-sycl-\1",
    r"mkl_": "mkl",
    r"tbb": "tbb",
    r"umf\.": "umf",
    r"(libhwloc-15|tcm)\.": "tcmlib",
    r"onedal_dpc\.": "daal-gpu",
    r"onedal": "daal",
}
# These are numbered by oneAPI's year, which has to be that of the libsycl they are used with.
_NUMBERED_BY_YEAR = re.compile(r"intel-(sycl|cmplr|opencl|openmp).*|onemkl-.*|mkl|onednn|daal.*")
# Those that a SYCL runtime is made of, and with them all whose versions have to fit.
RUNTIME_WHEELS = re.compile(r"intel-(sycl|cmplr-lib|opencl)-.*|umf|tcmlib")
INTELS_WHEELS = re.compile(
    rf"{RUNTIME_WHEELS.pattern}|{_NUMBERED_BY_YEAR.pattern}|dpcpp-cpp-rt|dpctl|tbb|oneccl|intel-pti"
)
DEBIAN_PACKAGES = {
    "libgomp.so.1": "libgomp1",
    "libatomic.so.1": "libatomic1",
    "libstdc++.so.6": "libstdc++6",
    "libz.so.1": "zlib1g",
    "libnuma.so.1": "libnuma1",
    "libze_loader.so.1": "libze1",
    "libze_tracing_layer.so.1": "libze1",
    "libOpenCL.so.1": "ocl-icd-libopencl1",
    "libGL.so.1": "libgl1",
    "libICE.so.6": "libice6",
    "libSM.so.6": "libsm6",
    "libX11.so.6": "libx11-6",
    "libXext.so.6": "libxext6",
    "libXfixes.so.3": "libxfixes3",
    "libXi.so.6": "libxi6",
    "libXrender.so.1": "libxrender1",
    "libXt.so.6": "libxt6",
    "libXxf86vm.so.1": "libxxf86vm1",
    "libxkbcommon.so.0": "libxkbcommon0",
}


def wheel_with(library: str) -> str | None:
    table, name = (WINDOWS_WHEELS, library.lower()) if library.lower().endswith(".dll") else (WHEELS, library)
    for pattern, wheel in table.items():
        if found := re.match(pattern, name):
            return found.expand(wheel)
    return None


def requirement_for(wheel: str, year: int | None) -> str:
    return f"{wheel}=={year}.*" if year and _NUMBERED_BY_YEAR.fullmatch(wheel) else wheel
