"""Devices, and the OpenCL drivers that provide some of them."""

from __future__ import annotations

from typing import Literal

from ..knowledge.gpus import INTEL, Family, family_of
from .fact import Fact
from .paths import file_name

NOT_REGISTERED = "OpenCL registration"
OF_A_GRAPHICS_DRIVER = "The graphics driver of "  # How the source of an Icd starts on Windows, before the GPU's name.


class Device(Fact, frozen=True, kw_only=True):
    """One device as one backend shows it."""

    id: str
    backend: str | None
    type: str
    name: str | None = None
    driver_version: str | None = None
    physical_id: str = ""
    selector: str | None = None
    hidden_by: str | None = None  # A variable, or NOT_REGISTERED.
    parent: str | None = None  # For a stand-in: the device it was split from.
    platform: str | None = None
    platform_index: int = 0
    platform_version: str | None = None
    platform_vendor: str | None = None
    version: str | None = None
    vendor: str | None = None
    vendor_id: int | None = None
    device_id: int | None = None
    uuid: str | None = None
    pci_address: str | None = None
    ip_version: str | None = None
    architecture: str | None = None
    integrated: bool | None = None
    aspects: tuple[str, ...] = ()
    sub_group_sizes: tuple[int, ...] = ()
    compute_units: int | None = None
    max_work_group_size: int | None = None
    global_memory: int | None = None
    local_memory: int | None = None
    max_allocation: int | None = None
    sub_devices: int = 0
    sub_sub_devices: int = 0
    splits: bool = False
    takes_spirv: bool = False
    driver_library: str | None = None
    driver_position: tuple[int, int] | None = None
    tile: int | None = None  # For a sub-device that the selector shows as a device: its number in its card.

    @property
    def is_gpu(self) -> bool:
        return self.type == "gpu"

    @property
    def is_intel_gpu(self) -> bool:
        return self.is_gpu and self.vendor_id == INTEL

    @property
    def is_third_party(self) -> bool:
        """Whether its OpenCL platform is not Intel's, be the hardware whose it may."""
        return self.backend == "opencl" and bool(self.platform) and "intel" not in (self.platform or "").lower()

    @property
    def takes_probe_kernel(self) -> bool:
        return self.takes_spirv or self.backend == "cuda"

    @property
    def lacks_spirv(self) -> bool:
        """Other backends take machine code by design."""
        return self.backend == "opencl" and bool(self.driver_library) and not self.takes_spirv

    @property
    def has_usm(self) -> bool:
        """Whether kernels can be given pointers, which SYCL calls unified shared memory."""
        return "usm_device_allocations" in self.aspects or "usm_host_allocations" in self.aspects

    @property
    def family(self) -> Family | None:
        return family_of(self.device_id, self.ip_version, self.name) if self.is_intel_gpu else None

    @property
    def is_discrete(self) -> bool | None:
        if family := self.family:
            return family.discrete
        return None if self.integrated is None else not self.integrated

    @property
    def plain_name(self) -> str:
        return " ".join((self.name or self.platform or "unnamed").split())

    @property
    def short_label(self) -> str:
        """An id that is no selector would mean nothing to the reader."""
        if self.parent:
            return f"part {self.id.rpartition(':')[2]} of {self.plain_name}"
        return self.plain_name if "-only:" in self.id else self.id

    @property
    def label(self) -> str:
        return f"{self.id} ({self.plain_name})" if self.name and self.short_label == self.id else self.short_label


def library_stem(library: str) -> str:
    """The same for every copy and version of one library."""
    name = file_name(library)
    return name.lower().removesuffix(".dll") if name.lower().endswith(".dll") else name.partition(".so")[0]


class Icd(Fact, frozen=True, kw_only=True):
    """An OpenCL driver, and whether the runtime's OpenCL loader is told about it."""

    library: str
    path: str | None  # None when the library does not exist.
    source: str  # The .icd file, variable, registry key or display adapter that names it.
    # "ignored" is for one in a variable that the loader does not read, because the process is elevated.
    state: Literal["registered", "bundled", "overlooked", "unregistered", "ignored"]

    @property
    def stem(self) -> str:
        return library_stem(self.path or self.library)

    @property
    def is_of_a_graphics_driver(self) -> bool:
        return self.source.startswith(OF_A_GRAPHICS_DRIVER)

    @property
    def is_active(self) -> bool:
        return self.state in ("registered", "bundled")
