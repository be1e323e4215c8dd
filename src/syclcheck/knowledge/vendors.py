"""The makers of GPUs that SYCL can use, with each link between their hardware and SYCL.

Nodes and containers: ROCm's "Running ROCm Docker containers", and the manuals of nvidia-modprobe and NVIDIA's container
toolkit.
"""

from __future__ import annotations

from typing import NamedTuple

from .gpus import INTEL

NVIDIA, AMD = 0x10DE, 0x1002


class Vendor(NamedTuple):
    name: str
    backend: str
    kernel_drivers: tuple[str, ...]  # The first is the usual one.
    shared_nodes: tuple[str, ...]  # Files in /dev that serve all of its GPUs.
    uses_render_node: bool
    mask_variables: tuple[str, ...]
    container_option: str  # What passes its GPUs into a container.
    software: str  # What provides the libraries that SYCL's adapter needs.


# Other vendors' display devices, such as a server's ASPEED or Matrox console, do not compute.
VENDORS = {
    INTEL: Vendor(
        name="Intel",
        backend="level_zero",
        kernel_drivers=("i915", "xe"),
        shared_nodes=(),
        uses_render_node=True,
        mask_variables=("ZE_AFFINITY_MASK",),
        container_option="--device /dev/dri",
        software="Intel's GPU driver",
    ),
    NVIDIA: Vendor(
        name="NVIDIA",
        backend="cuda",
        kernel_drivers=("nvidia",),
        shared_nodes=("/dev/nvidiactl",),
        uses_render_node=False,
        mask_variables=("CUDA_VISIBLE_DEVICES",),
        container_option="--gpus all",
        software="NVIDIA's driver and the CUDA toolkit",
    ),
    AMD: Vendor(
        name="AMD",
        backend="hip",
        kernel_drivers=("amdgpu",),
        shared_nodes=("/dev/kfd",),
        uses_render_node=True,
        mask_variables=("HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "CUDA_VISIBLE_DEVICES"),
        container_option="--device /dev/kfd --device /dev/dri",
        software="ROCm",
    ),
}
OTHER_VENDORS = {vendor_id: vendor for vendor_id, vendor in VENDORS.items() if vendor_id != INTEL}
GPU_BACKENDS = tuple(vendor.backend for vendor in VENDORS.values())
