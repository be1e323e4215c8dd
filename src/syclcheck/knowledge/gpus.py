"""The families of Intel's GPUs.

PCI ids and names: intel/compute-runtime, shared/source/dll/devices/devices_base.inl (legacy ids: its 24.35 branch), and
Linux's pciids.h. IP versions: `ocloc ids`; the lab holds ids and IP versions to the real ocloc.
Legacy support and Level Zero: compute-runtime's LEGACY_PLATFORMS.md.
First kernels: Jellyfin's hardware-acceleration/known-issues.md, and Linux's i915_pci.c and xe_pci.c for 6.17 to 6.19.
Firmware: intel_uc_fw.c and xe_uc_fw.c in Linux 6.12, and for Panther Lake the logs of later kernels.
"""

from __future__ import annotations

import re
from functools import cache
from typing import Literal, NamedTuple

INTEL = 0x8086
# DPC++ drops OpenCL platforms whose names hold these (sycl/source/detail/platform_impl.cpp).
BANNED_PLATFORMS = ("NVIDIA CUDA", "AMD Accelerated Parallel Processing")
BACKPORTED_I915 = "https://github.com/intel-gpu/intel-gpu-i915-backports"


class Family(NamedTuple):
    name: str
    pci_ids: str  # A pattern for four hex digits.
    ip_versions: str = ""  # Each as major.minor=name, with its name among SYCL's architectures if it has one.
    product_names: str = ""  # A pattern for the names that drivers report.
    discrete: bool = False
    kernel_driver: Literal["i915", "xe"] = "i915"
    first_kernel: str | None = None  # The first Linux that is known to drive it fully, with no force_probe.
    # Where no released kernel drives it by itself.
    kernel_needs: Literal["force_probe", "backported i915"] | None = None
    support: Literal["current", "legacy", "none"] = "current"  # "legacy" is drivers up to 24.35.
    has_level_zero: bool = True
    firmware: str = ""  # Where it cannot do without the GuC: how that file's path starts, under /lib/firmware.


# The first family whose pattern fits is taken.
FAMILIES = (
    Family("Haswell or older", "0[01]..|04..|0[acd].[26abe]|0f3.|2[579ae]..|a0[01]1", support="none"),
    Family("Gen8", "16..|22b.", "8.0=bdw", r"HD Graphics (5[356]00|6000)\b", support="legacy", has_level_zero=False),
    Family(
        "Gen9 Atom",
        "[015]a8[45]|318[45]",
        "9.3=apl 9.4=glk",
        r"HD Graphics [56]0[05]\b",
        support="legacy",
        has_level_zero=False,
    ),
    Family(
        "Gen9",
        "19..|59..|87c.|3e[9a].|9b..",
        "9.0=skl 9.1=kbl 9.2=cfl 9.5=whl 9.6=aml 9.7=cml",
        r"HD Graphics P?[56]\d\d\b|Iris Plus Graphics 6\d\d|Gen9",
        support="legacy",
    ),
    Family("Gen11", "8a..", "11.0=icllp", r"Iris Plus", support="legacy"),
    Family("Gen11 Atom", "45..|4e..|9840", "11.2=ehl", support="legacy", has_level_zero=False),
    Family("Tiger Lake", "9a..", "12.0=tgllp", first_kernel="5.9"),
    Family("Rocket Lake", "4c[89].", "12.1=rkl", r"UHD Graphics P?750"),
    Family("Alder Lake-S", "46[89].", "12.2=adl_s", r"UHD Graphics 7[17]0", first_kernel="5.17"),
    Family("Raptor Lake-S", "a78.", "12.2=adl_s"),
    Family("Alder Lake-P", "46[2abc].", "12.3=adl_p", first_kernel="5.17"),
    Family("Raptor Lake-P", "a7[2a].", "12.3=adl_p"),
    Family("Twin Lake", "46d[34]", first_kernel="6.9"),
    Family("Alder Lake-N", "46d.", "12.4=adl_n"),
    Family("DG1", "490[5-9]", "12.10=dg1", r"Xe MAX", discrete=True, first_kernel="6.17"),
    Family("Flex", "56c[012]", "", r"GPU Flex", discrete=True, kernel_needs="backported i915"),
    Family(
        "Alchemist",
        "4f8.|56[9ab].",
        "12.55=acm_g10 12.56=acm_g11 12.57=acm_g12",
        r"Arc (Pro )?A\d\d",
        discrete=True,
        first_kernel="6.2",
        firmware="i915/dg2",
    ),
    Family(
        "Ponte Vecchio",
        "0bd.|0be[015]|0b6[9e]",
        "12.60=pvc 12.61=pvc_vg",
        r"GPU Max",
        discrete=True,
        kernel_needs="backported i915",
    ),
    Family("Meteor Lake", "7d[46]0|7d[45d]5", "12.70=mtl_u 12.71=mtl_h", first_kernel="6.7", firmware="i915/mtl"),
    Family(
        "Arrow Lake",
        "7d67|7d[45d]1|b640",
        "12.70=mtl_u 12.74=arl_h",
        r"Arc 1[34]0T",
        first_kernel="6.11",
        firmware="i915/mtl",
    ),
    Family(
        "Battlemage",
        "e20.|e21[^1]",
        "20.1=bmg_g21",
        r"Arc B[5-9]\d\d\b|Arc Pro B50\b",
        discrete=True,
        kernel_driver="xe",
        first_kernel="6.12",
        firmware="xe/bmg",
    ),
    # The Arc Pro B60, B65 and B70. Their ids came after 6.12, and are in 6.17.
    Family(
        "Battlemage",
        "e211|e22.",
        "20.2=bmg_g31 20.1=bmg_g21",
        r"Arc Pro B[6-9]\d\b",
        discrete=True,
        kernel_driver="xe",
        first_kernel="6.17",
        firmware="xe/bmg",
    ),
    Family(
        "Lunar Lake",
        "64[2ab]0",
        "20.4=lnl_m",
        r"Arc 1[34]0V",
        kernel_driver="xe",
        first_kernel="6.12",
        firmware="xe/lnl",
    ),
    Family(
        "Panther Lake",
        "b0[89ab].",
        "30.0=ptl_h 30.1=ptl_u",
        r"Arc B3[79]0",
        kernel_driver="xe",
        first_kernel="6.17",
        firmware="xe/ptl",
    ),
    Family("Wildcat Lake", "fd8[01]", "30.3=wcl", kernel_driver="xe", first_kernel="6.17"),
    Family("Nova Lake", "d74[0-5ab]", "30.4= 30.5=", kernel_driver="xe", kernel_needs="force_probe"),
    Family("Nova Lake-P", "d75[0-7f]", "35.10=", kernel_driver="xe"),
    Family("Crescent Island", "674[c-f]|6750", "35.11=", discrete=True, kernel_driver="xe", kernel_needs="force_probe"),
)
# sycl::ext::oneapi::experimental::architecture keeps a category in its top byte (device_architecture.def).
_NVIDIA_GPU, _AMD_GPU, _INTEL_CPU = 1, 2, 3
_CPU_ARCHITECTURES = {0: "x86_64", 0x800: "intel_cpu_spr", 0x900: "intel_cpu_gnr", 0x1000: "intel_cpu_dmr"}


@cache
def family_of(pci_id: int | None = None, ip_version: str | None = None, name: str | None = None) -> Family | None:
    """By the surest identifier that is given."""
    plain_name = re.sub(r"\((R|TM)\)", "", name or "")
    by_id = (family for family in FAMILIES if pci_id and re.fullmatch(family.pci_ids, f"{pci_id:04x}"))
    by_version = (family for family in FAMILIES if _design(ip_version) in _architectures(family))
    by_name = (family for family in FAMILIES if family.product_names and re.search(family.product_names, plain_name))
    return next(by_id, None) or next(by_version, None) or next(by_name, None)


def architecture_of(ip_version: str | None, number: int | None = None) -> str | None:
    """SYCL's name for the device's design. `number` is what SYCL's own query gave."""
    if (family := family_of(ip_version=ip_version)) and (name := _architectures(family)[_design(ip_version)]):
        return f"intel_gpu_{name}"
    category, model = (number or 0) >> 56, (number or 0) & 0xFFFFFF
    if category == _NVIDIA_GPU:
        return f"nvidia_gpu_sm_{model >> 8:x}{'a' if model & 0xFF == 0xA0 else ''}"
    if category == _AMD_GPU:
        return f"amd_gpu_gfx{model >> 8:x}"
    return _CPU_ARCHITECTURES.get(model) if category == _INTEL_CPU else None


def is_banned(platform: str | None) -> bool:
    return any(name in (platform or "") for name in BANNED_PLATFORMS)


def concerns_gpus(boot_option: str) -> bool:
    name = boot_option.partition("=")[0]
    return (
        name.startswith(("i915.", "xe.", "drm.", "amdgpu.", "vfio"))
        or name in ("nomodeset", "pci")
        or name.endswith(("iommu", "blacklist"))
    )


def _architectures(family: Family) -> dict[str, str]:
    return dict(pair.split("=") for pair in family.ip_versions.split())


def _design(ip_version: str | None) -> str:
    """An IP version without its last number, which counts revisions of one design."""
    return ".".join((ip_version or "").split(".")[:2])
