"""Which packages hold the parts of Intel's GPU driver on each distribution, and how they are installed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import NamedTuple

DRIVER_RELEASES = "https://github.com/intel/compute-runtime/releases"
LEGACY_DRIVER_RELEASE = "https://github.com/intel/compute-runtime/blob/master/LEGACY_PLATFORMS.md"
INTEL_REPOSITORY = "https://dgpu-docs.intel.com"


class Part(Enum):
    LEVEL_ZERO_LOADER = "the Level Zero loader"
    LEVEL_ZERO_DRIVER = "Intel's Level Zero driver"
    OPENCL_DRIVER = "Intel's OpenCL driver"
    OPENCL_LOADER = "the OpenCL loader"
    OCLOC = "ocloc"
    LEGACY_DRIVER = "Intel's legacy driver"


class Extra(Enum):
    """What some programs or GPUs need beside the driver."""

    FIRMWARE = "the firmware for Intel's GPUs (linux-firmware)"
    CXX_COMPILER = "a C++ compiler"
    LEVEL_ZERO_HEADERS = "Level Zero's headers"
    PYTHON_HEADERS = "Python's headers"


class Distribution(NamedTuple):
    ids: tuple[str, ...]  # As in os-release's ID and ID_LIKE.
    releases: tuple[str, ...]  # VERSION_IDs and code names. With none, the row is for any release.
    install: tuple[str, ...]
    packages: Mapping[Part, str]  # A part that is left out has no package there.
    caution: str = ""  # Holds for the driver's packages, not the loaders'.
    backports_drivers: bool = False  # The kernel's version number says nothing about which GPUs it drives.


APT, DNF = ("apt", "install"), ("dnf", "install")
LOADERS = (Part.LEVEL_ZERO_LOADER, Part.OPENCL_LOADER)
_DEBIAN_LOADERS = {Part.LEVEL_ZERO_LOADER: "libze1", Part.OPENCL_LOADER: "ocl-icd-libopencl1"}
_DEBIAN_DRIVER = {
    Part.LEVEL_ZERO_DRIVER: "libze-intel-gpu1",
    Part.OPENCL_DRIVER: "intel-opencl-icd",
    Part.OCLOC: "intel-ocloc",
}
_FROM_INTEL = f"These packages come from Intel's repository, which must be set up first: {INTEL_REPOSITORY}"

# The first row that fits is taken.
DISTRIBUTIONS = (
    # Tried with apt, in the lab. One package holds the whole driver.
    Distribution(
        ("debian",),
        ("12", "bookworm"),
        APT,
        _DEBIAN_LOADERS | dict.fromkeys(_DEBIAN_DRIVER, "intel-opencl-icd"),
        f"Debian 12's driver is 22.43, from 2022. For a newer GPU, install Intel's own packages: {DRIVER_RELEASES}",
    ),
    # Tried with apt, in the lab. The driver was dropped from this release (Debian bug 1072376).
    Distribution(("debian",), ("13", "trixie"), APT, _DEBIAN_LOADERS),
    # Tried with apt on Debian testing, in the lab.
    Distribution(("debian",), (), APT, _DEBIAN_LOADERS | _DEBIAN_DRIVER),
    # intel/oneapi-containers, the Ubuntu Dockerfiles.
    Distribution(("ubuntu",), ("22.04", "jammy", "24.04", "noble"), APT, _DEBIAN_LOADERS | _DEBIAN_DRIVER, _FROM_INTEL),
    # The legacy package: QSVEncC's installation notes.
    Distribution(
        ("ubuntu",),
        ("26.04",),
        APT,
        _DEBIAN_LOADERS | _DEBIAN_DRIVER | {Part.LEGACY_DRIVER: "intel-opencl-icd-legacy"},
    ),
    Distribution(("ubuntu",), (), APT, _DEBIAN_LOADERS | _DEBIAN_DRIVER),
    # intel/oneapi-containers, Dockerfile.rockylinux-9.
    Distribution(
        ("rhel", "centos"),
        (),
        DNF,
        {
            Part.LEVEL_ZERO_LOADER: "level-zero",
            Part.LEVEL_ZERO_DRIVER: "intel-level-zero-gpu",
            Part.OPENCL_DRIVER: "intel-opencl",
            Part.OPENCL_LOADER: "ocl-icd",
        },
        _FROM_INTEL,
        backports_drivers=True,
    ),
    # As public Dockerfiles use them.
    Distribution(
        ("fedora",),
        (),
        DNF,
        {
            Part.LEVEL_ZERO_LOADER: "oneapi-level-zero",
            Part.LEVEL_ZERO_DRIVER: "intel-level-zero",
            Part.OPENCL_DRIVER: "intel-opencl",
            Part.OPENCL_LOADER: "ocl-icd",
            Part.OCLOC: "intel-ocloc",
        },
    ),
    # SUSE's enterprise releases were not checked, so only their kernels are known.
    Distribution(("sles", "sled"), (), ("zypper", "install"), {}, backports_drivers=True),
    # openSUSE's spec file for compute-runtime.
    Distribution(
        ("suse", "opensuse"),
        (),
        ("zypper", "install"),
        {
            Part.LEVEL_ZERO_LOADER: "level-zero",
            Part.LEVEL_ZERO_DRIVER: "libze_intel_gpu1",
            Part.OPENCL_DRIVER: "intel-opencl",
            Part.OPENCL_LOADER: "libOpenCL1",
            Part.OCLOC: "intel-opencl",
        },
    ),
    # As public scripts use them.
    Distribution(
        ("arch",),
        (),
        ("pacman", "-S"),
        {
            Part.LEVEL_ZERO_LOADER: "level-zero-loader",
            Part.OPENCL_LOADER: "ocl-icd",
            **dict.fromkeys(_DEBIAN_DRIVER, "intel-compute-runtime"),
        },
    ),
)
_DEBIAN_EXTRAS = {Extra.CXX_COMPILER: "g++", Extra.LEVEL_ZERO_HEADERS: "libze-dev", Extra.PYTHON_HEADERS: "python3-dev"}
# By the first of a row's ids. From the distributions' lists of packages, and for Arch from public scripts.
EXTRAS: dict[str, dict[Extra, str]] = {
    "debian": _DEBIAN_EXTRAS,
    "ubuntu": _DEBIAN_EXTRAS | {Extra.FIRMWARE: "linux-firmware"},
    "fedora": {
        Extra.FIRMWARE: "intel-gpu-firmware",
        Extra.CXX_COMPILER: "gcc-c++",
        Extra.LEVEL_ZERO_HEADERS: "oneapi-level-zero-devel",
        Extra.PYTHON_HEADERS: "python3-devel",
    },
    "arch": {
        Extra.FIRMWARE: "linux-firmware",
        Extra.CXX_COMPILER: "gcc",
        Extra.LEVEL_ZERO_HEADERS: "level-zero-headers",
    },
}
DEBIAN_FIRMWARE = "It is firmware-intel-graphics, in non-free-firmware. Debian 12 has it in its backports."
# The newest kernel that each Ubuntu LTS gets through linux-generic-hwe, where that is settled.
UBUNTU_NEWEST_HWE_KERNEL = {"22.04": "6.8"}


def distribution_of(ids: Sequence[str], releases: Sequence[str]) -> Distribution | None:
    """`ids` is ID and then ID_LIKE, so a derivative falls back on its parent."""
    for own_id in ids:
        for row in DISTRIBUTIONS:
            if own_id in row.ids and (not row.releases or set(releases) & set(row.releases)):
                return row
    return None
