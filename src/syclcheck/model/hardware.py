"""Intel GPU families.

PCI ids and names: intel/compute-runtime, shared/source/dll/devices/devices_base.inl (legacy ids: its 24.35 branch).
IP versions: `ocloc ids`; the lab checks ids against IP versions with the real ocloc.
First kernels: the Linux release from which i915 or xe binds the family without `force_probe`.
"""

from __future__ import annotations

import re
from typing import NamedTuple


class Family(NamedTuple):
    name: str
    pci_ids: str  # A pattern for four hex digits.
    ip_versions: str = ""  # major.minor, each with its name among SYCL's architectures.
    product_names: str = ""  # A pattern for the names that drivers report.
    discrete: bool = False
    kernel_driver: str = "i915"
    first_kernel: str | None = None
    support: str = "current"  # Or "legacy" (drivers up to 24.35), or "none".


FAMILIES = (
    Family("Haswell or older", "0[01]..|04..|0[acd].[26abe]|0f3.|2[579ae]..|a0[01]1", support="none"),
    Family("Gen8", "16..|22b.", "8.0=bdw", r"HD Graphics (5[356]00|6000)\b", support="legacy"),
    Family(
        "Gen9",
        "19..|59..|87c.|3e[9a].|9b..|[015]a8[45]|318[45]",
        "9.0=skl 9.1=kbl 9.2=cfl 9.3=apl 9.4=glk 9.5=whl 9.6=aml 9.7=cml",
        r"HD Graphics P?[56]\d\d\b|Gen9",
        support="legacy",
    ),
    Family("Gen11", "8a..|45..|4e..", "11.0=icllp 11.2=ehl", r"Iris Plus", support="legacy"),
    Family("Tiger Lake", "9a..", "12.0=tgllp"),
    Family("Rocket Lake", "4c[89].", "12.1=rkl", r"UHD Graphics P?750"),
    Family("Alder Lake-S", "46[89].|a78.", "12.2=adl_s", r"UHD Graphics 7[17]0"),
    Family("Alder Lake-P", "46[2abc].|a7[2a].", "12.3=adl_p"),
    Family("Alder Lake-N", "46d.", "12.4=adl_n"),
    Family("DG1", "490[5-9]", "12.10=dg1", r"Xe MAX", discrete=True),
    Family(
        "Alchemist",
        "4f8.|56[9abc].",
        "12.55=acm_g10 12.56=acm_g11 12.57=acm_g12",
        r"Arc (Pro )?A\d\d|GPU Flex",
        discrete=True,
        first_kernel="6.2",
    ),
    Family("Ponte Vecchio", "0bd.|0b6[9e]", "12.60=pvc 12.61=pvc_vg", r"GPU Max", discrete=True),
    Family("Meteor Lake", "7d40|7d[45d]5", "12.70=mtl_u 12.71=mtl_h", first_kernel="6.7"),
    Family("Arrow Lake", "7d67|7d[45d]1", "12.70=mtl_u 12.74=arl_h", r"Arc 1[34]0T"),
    Family(
        "Battlemage",
        "e2[012].",
        "20.1=bmg_g21 20.2=bmg_g31",
        r"Arc (Pro )?B([5-9]\d\d|[5-9]\d)\b",
        discrete=True,
        kernel_driver="xe",
        first_kernel="6.12",
    ),
    Family("Lunar Lake", "64[2ab]0", "20.4=lnl_m", r"Arc 1[34]0V", kernel_driver="xe", first_kernel="6.12"),
    Family("Panther Lake", "b0[89ab].|fd8[01]", "30.0=ptl_h 30.1=ptl_u 30.3=wcl", kernel_driver="xe"),
)
_BY_IP_VERSION = {
    version: (family, f"intel_gpu_{architecture}")
    for family in reversed(FAMILIES)
    for version, architecture in (pair.split("=") for pair in family.ip_versions.split())
}
# Other vendors' display devices, such as a server's ASPEED or Matrox console, do not compute.
GPU_VENDORS = {0x8086: "Intel", 0x10DE: "NVIDIA", 0x1002: "AMD"}
# DPC++ drops OpenCL platforms whose names hold these (sycl/source/detail/platform_impl.cpp).
BANNED_PLATFORMS = ("NVIDIA CUDA", "AMD Accelerated Parallel Processing")


def family_of(pci_id: int | None = None, ip_version: str | None = None, name: str | None = None) -> Family | None:
    if pci_id:
        for family in FAMILIES:
            if re.fullmatch(family.pci_ids, f"{pci_id:04x}"):
                return family
    if known := _BY_IP_VERSION.get(_major_minor(ip_version)):
        return known[0]
    plain = re.sub(r"\((R|TM)\)", "", name or "")
    return next((f for f in FAMILIES if f.product_names and re.search(f.product_names, plain)), None)


def architecture_of(ip_version: str | None, number: int | None = None) -> str | None:
    """SYCL's name for it. `number` is a value of sycl's `architecture`, whose top byte is the category."""
    if known := _BY_IP_VERSION.get(_major_minor(ip_version)):
        return known[1]
    category, model = (number or 0) >> 56, (number or 0) & 0xFFFFFF
    cpus = {0: "x86_64", 0x800: "intel_cpu_spr", 0x900: "intel_cpu_gnr", 0x1000: "intel_cpu_dmr"}
    nvidia = f"nvidia_gpu_sm_{model >> 8:x}{'a' if model & 0xFF == 0xA0 else ''}"
    return {1: nvidia, 2: f"amd_gpu_gfx{model >> 8:x}", 3: cpus.get(model)}.get(category)


def is_banned(platform: str | None) -> bool:
    return any(name in (platform or "") for name in BANNED_PLATFORMS)


def _major_minor(ip_version: str | None) -> str:
    return ".".join((ip_version or "").split(".")[:2])


def concerns_gpus(boot_option: str) -> bool:
    name = boot_option.partition("=")[0]
    return (
        name.startswith(("i915.", "xe.", "drm.", "amdgpu.", "vfio"))
        or name in ("nomodeset", "pci")
        or name.endswith(("iommu", "blacklist"))
    )
