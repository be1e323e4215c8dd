"""Lists and identifies OpenCL devices through ctypes: pyopencl cannot ask for PCI addresses or IP versions."""

from __future__ import annotations

import ctypes
from ctypes import byref, c_size_t, c_uint32, c_uint64, c_void_p

from . import libraries
from .identifiers import ip_version, pci_address, uuid_text
from .serve import Refused, keep, settings, step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PLATFORM_TEXTS = {"platform_version": 0x0901, "platform": 0x0902, "platform_vendor": 0x0903}
DEVICE_TEXTS = {"name": 0x102B, "vendor": 0x102C, "driver_version": 0x102D, "version": 0x102F}
DEVICE_NUMBERS = {
    "vendor_id": 0x1001,
    "compute_units": 0x1002,
    "max_work_group_size": 0x1004,
    "max_allocation": 0x1010,
    "global_memory": 0x101F,
    "local_memory": 0x1023,
}
TYPE, EXTENSIONS, PLATFORM, UNIFIED_MEMORY, IL_VERSION = 0x1000, 0x1030, 0x1031, 0x1035, 0x105B
UUID, PCI_BUS_INFO, INTEL_IP_VERSION, INTEL_DEVICE_ID = 0x106A, 0x410F, 0x4250, 0x4251
TYPE_BITS = {"gpu": 4, "cpu": 2, "accelerator": 8}
ALL_TYPES = 0xFFFFFFFF
DISPATCH_SLOT_OF_GET_DEVICE_INFO = 3


class OpenCl:
    def __init__(self, loader: str) -> None:
        self._loader = libraries.load(loader)

    def platforms(self) -> list[int]:
        return self._handles(self._loader.clGetPlatformIDs)

    def devices(self, platform: int) -> list[int]:
        return self._handles(self._loader.clGetDeviceIDs, c_void_p(platform), c_uint64(ALL_TYPES))

    def describe(self, device: int) -> dict[str, Any]:
        platform = self._number(device, PLATFORM)
        facts: dict[str, Any] = {"backend": "opencl"}
        for field, key in PLATFORM_TEXTS.items():
            facts[field] = _text(self._query(self._loader.clGetPlatformInfo, platform, key))
        facts |= {field: _text(self._info(device, key)) for field, key in DEVICE_TEXTS.items()}
        facts |= {field: self._number(device, key) for field, key in DEVICE_NUMBERS.items()}
        bits = self._number(device, TYPE)
        facts["type"] = next((name for name, bit in TYPE_BITS.items() if bits & bit), "unknown")
        extensions = self._info(device, EXTENSIONS)
        facts["aspects"] = [name for name in ("fp16", "fp64") if f"cl_khr_{name}".encode() in extensions]
        return facts | self.identify(device)

    def identify(self, device: int) -> dict[str, Any]:
        """What tells this device from others, and where a driver-level worker finds it again."""
        platform = self._number(device, PLATFORM)
        siblings = self.devices(platform)
        driver = self._driver_of(platform)
        same_driver = [other for other in self.platforms() if self._driver_of(other) == driver]
        extensions = self._info(device, EXTENSIONS)
        facts: dict[str, Any] = {
            "driver_library": driver,
            "takes_spirv": b"SPIR-V" in self._info(device, IL_VERSION) or b"cl_khr_il_program" in extensions,
        }
        if device in siblings and platform in same_driver:
            facts["driver_position"] = (same_driver.index(platform), siblings.index(device))
        if b"cl_khr_device_uuid" in extensions:
            facts["uuid"] = uuid_text(self._info(device, UUID))
        if b"cl_khr_pci_bus_info" in extensions:
            facts["pci_address"] = pci_address(self._info(device, PCI_BUS_INFO))
        if self._number(device, TYPE) & TYPE_BITS["gpu"]:
            facts["integrated"] = bool(self._number(device, UNIFIED_MEMORY))
            if b"cl_intel_device_attribute_query" in extensions:
                facts["ip_version"] = ip_version(self._number(device, INTEL_IP_VERSION))
                facts["device_id"] = self._number(device, INTEL_DEVICE_ID)
        return facts

    @staticmethod
    def _driver_of(platform: int) -> str | None:
        """The library behind an ICD object, whose first member points to its driver's function table."""

        def find() -> str | None:
            if not (files := libraries.mapped_files()):
                return None
            function = ctypes.cast(platform, ctypes.POINTER(ctypes.POINTER(c_size_t)))[0]
            address = function[DISPATCH_SLOT_OF_GET_DEVICE_INFO]
            return next((path for start, end, path in files if start <= address < end), None)

        return keep(("driver of", platform), find)

    @staticmethod
    def _handles(function: Any, *leading: object) -> list[int]:
        count = c_uint32()
        if function(*leading, 0, None, byref(count)) or not count.value:
            return []
        handles = (c_size_t * count.value)()
        return [] if function(*leading, count, handles, None) else list(handles)

    @staticmethod
    def _query(function: Any, handle: int, key: int) -> bytes:
        size = c_size_t()
        if function(c_void_p(handle), key, c_size_t(0), None, byref(size)):
            return b""
        value = ctypes.create_string_buffer(size.value)
        return b"" if function(c_void_p(handle), key, size, value, None) else value.raw

    def _info(self, device: int, key: int) -> bytes:
        return self._query(self._loader.clGetDeviceInfo, device, key)

    def _number(self, device: int, key: int) -> int:
        return int.from_bytes(self._info(device, key), "little")


def _text(value: bytes) -> str:
    return value.partition(b"\0")[0].decode(errors="replace")


def connect() -> OpenCl:
    """To the one driver that this worker's loader is pointed at."""
    if driver := settings["opencl_driver"]:
        libraries.load(driver)  # The loader would swallow the reason for a failure.
    try:
        return OpenCl(settings["opencl_loader"])
    except Refused as refusal:
        raise Refused(f"there is no OpenCL loader: {refusal}", "skipped") from None


def list_devices() -> dict[str, Any]:
    opencl = connect()
    step("list OpenCL devices")
    return {
        "devices": [
            opencl.describe(device) | {"platform_index": index}
            for index, platform in enumerate(opencl.platforms())
            for device in opencl.devices(platform)
        ]
    }
