"""The records by which a compiled program registers its device code, from sycl/source/detail/compiler.hpp."""

from __future__ import annotations

from ctypes import Structure, c_int32, c_size_t, c_uint8, c_uint16, c_void_p, sizeof

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...knowledge.abis import Abi
    from .itanium import Itanium

SYCL_DEVICE_BINARIES_VERSION = 1
SYCL_DEVICE_BINARY_OFFLOAD_KIND_SYCL = 4
SYCL_DEVICE_BINARY_TYPE_SPIRV = 2

_BEFORE_MANIFEST = (
    ("Version", c_uint16),
    ("Kind", c_uint8),
    ("Format", c_uint8),
    ("DeviceTargetSpec", c_void_p),
    ("CompileOptions", c_void_p),
    ("LinkOptions", c_void_p),
)
_AFTER_MANIFEST = (
    ("BinaryStart", c_void_p),
    ("BinaryEnd", c_void_p),
    ("EntriesBegin", c_void_p),
    ("EntriesEnd", c_void_p),
    ("PropertySetsBegin", c_void_p),
    ("PropertySetsEnd", c_void_p),
)


class OffloadEntry(Structure):
    _fields_ = (("addr", c_void_p), ("name", c_void_p), ("size", c_size_t), ("flags", c_int32), ("reserved", c_int32))


class DeviceBinary(Structure):
    _fields_ = (*_BEFORE_MANIFEST, *_AFTER_MANIFEST)


class DeviceBinaryWithManifest(Structure):
    _fields_ = (*_BEFORE_MANIFEST, ("ManifestStart", c_void_p), ("ManifestEnd", c_void_p), *_AFTER_MANIFEST)


class DeviceBinaries(Structure):
    _fields_ = (
        ("Version", c_uint16),
        ("NumDeviceBinaries", c_uint16),
        ("DeviceBinaries", c_void_p),
        ("HostEntriesBegin", c_void_p),
        ("HostEntriesEnd", c_void_p),
    )


def binaries_for(cxx: Itanium, abi: Abi, spirv: bytes, kernel_name: str) -> c_void_p:
    """What __sycl_register_lib takes, for one image with one kernel."""
    code = cxx.address_of(spirv)
    entry = cxx.address_of(bytes(OffloadEntry(name=cxx.address_of(kernel_name.encode()))))
    binary = (DeviceBinaryWithManifest if abi.image_has_manifest else DeviceBinary)(
        Version=abi.image_version,
        Kind=SYCL_DEVICE_BINARY_OFFLOAD_KIND_SYCL,
        Format=SYCL_DEVICE_BINARY_TYPE_SPIRV,
        DeviceTargetSpec=cxx.address_of(b"spir64"),
        CompileOptions=cxx.address_of(b""),
        LinkOptions=cxx.address_of(b""),
        BinaryStart=code,
        BinaryEnd=code + len(spirv),
        EntriesBegin=entry,
        EntriesEnd=entry + sizeof(OffloadEntry),
    )
    binaries = DeviceBinaries(SYCL_DEVICE_BINARIES_VERSION, 1, cxx.address_of(bytes(binary)))
    return c_void_p(cxx.address_of(bytes(binaries)))
