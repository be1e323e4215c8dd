"""The driver layer on Level Zero, through ctypes. Layouts and numbers are those of ze_api.h."""

from __future__ import annotations

import ctypes
import struct
from ctypes import byref, c_size_t, c_uint32, c_void_p

from .. import kernels
from ..model.error_codes import level_zero_name
from ..model.libraries import LEVEL_ZERO_LOADER
from . import libraries, pattern
from .identifiers import ip_version, pci_address, uuid_text
from .serve import Refused, keep, step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    # (driver and device numbers, tile or None, name, UUID)
    Address = tuple[tuple[int, int], int | None, str, str | None]

DEVICE_PROPERTIES, CONTEXT_DESC, QUEUE_DESC, DEVICE_MEMORY_DESC, MODULE_DESC, KERNEL_DESC = 3, 13, 14, 21, 27, 29
PCI_PROPERTIES, IP_VERSION_PROPERTIES = 0x10008, 0x1000F
GPU_ONLY = SYNCHRONOUS = INTEGRATED = GPU = 1
BUSY_RESULTS = ("ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY", "ZE_RESULT_ERROR_NOT_AVAILABLE")
GROUP_SIZE = 32


def list_devices() -> dict[str, Any]:
    found = [
        _properties(device)[0] | identify(device) | {"backend": "level_zero", "platform_index": index}
        for index, (_, devices) in enumerate(_drivers())
        for device in devices
    ]
    return {"devices": found}


def identify(device: int) -> dict[str, Any]:
    """What tells this device from others, and where a driver-level worker finds it again."""
    facts = _properties(device)[1] | {"takes_spirv": True}
    pci = _structure(PCI_PROPERTIES, "40x")
    ask = getattr(libraries.load(LEVEL_ZERO_LOADER), "zeDevicePciGetPropertiesExt", None)
    if ask and not ask(c_void_p(device), pci):
        facts["pci_address"] = pci_address(pci.raw[16:32])
    for index, (_, devices) in enumerate(_drivers()):
        for number, root in enumerate(devices):
            if device == root:
                return facts | {"driver_position": (index, number)}
            if device in (tiles := _handles("zeDeviceGetSubDevices", c_void_p(root))):
                facts |= {"driver_position": (index, number), "tile": tiles.index(device)}
    return facts


def build(devices: tuple[Address, ...]) -> dict[str, Any]:
    """Level Zero has no call that builds for a whole context: each device gets its module in the shared one."""
    return {"log": "\n".join(dict.fromkeys(_module(devices, target)[1] for target in devices))}


def launch(devices: tuple[Address, ...], targets: tuple[Address]) -> None:
    (target,) = targets
    context, device, module = _context(devices), _device(target), _module(devices, target)[0]
    step("allocate")
    size = c_size_t(pattern.SIZE)
    buffer = _create("zeMemAllocDevice", context, _structure(DEVICE_MEMORY_DESC, "8x"), size, c_size_t(64), device)
    queue_description = _structure(QUEUE_DESC, "IIII8x", 0, 0, 0, SYNCHRONOUS)
    commands = _create("zeCommandListCreateImmediate", context, device, queue_description)
    step("launch")
    name = ctypes.create_string_buffer(kernels.KERNEL_NAME.encode())
    kernel = _create("zeKernelCreate", module, _structure(KERNEL_DESC, "IP", 0, ctypes.addressof(name)))
    _call("zeKernelSetGroupSize", kernel, GROUP_SIZE, 1, 1)
    _call("zeKernelSetArgumentValue", kernel, 0, c_size_t(ctypes.sizeof(buffer)), byref(buffer))
    given, returned = pattern.fresh_input(), ctypes.create_string_buffer(pattern.SIZE)
    groups = (c_uint32 * 3)(pattern.ITEMS // GROUP_SIZE, 1, 1)
    _call("zeCommandListAppendMemoryCopy", commands, buffer, given, size, None, 0, None)
    _call("zeCommandListAppendLaunchKernel", commands, kernel, groups, None, 0, None)
    _call("zeCommandListAppendMemoryCopy", commands, returned, buffer, size, None, 0, None)
    pattern.verify(given, returned.raw)


def _properties(device: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """The device's description and its identifiers."""
    version = _structure(IP_VERSION_PROPERTIES, "8x")
    properties = ctypes.create_string_buffer(struct.pack("IP", DEVICE_PROPERTIES, ctypes.addressof(version)), 368)
    _call("zeDeviceGetProperties", c_void_p(device), properties)
    kind, vendor, device_id, flags = struct.unpack_from("4I", properties, 16)
    name = properties.raw[112:].partition(b"\0")[0].decode(errors="replace")
    description = {"name": name, "type": "gpu" if kind == GPU else "unknown", "platform": "Level Zero"}
    return description, {
        "vendor_id": vendor,
        "device_id": device_id,
        "integrated": bool(flags & INTEGRATED),
        "uuid": uuid_text(properties.raw[96:112]),
        "ip_version": ip_version(struct.unpack_from("I", version, 16)[0]),
    }


def _drivers() -> list[tuple[int, list[int]]]:
    def enumerate_them() -> list[tuple[int, list[int]]]:
        libraries.load(LEVEL_ZERO_LOADER)
        step("start Level Zero")
        _call("zeInit", GPU_ONLY)
        return [(driver, _handles("zeDeviceGet", c_void_p(driver))) for driver in _handles("zeDriverGet")]

    return keep("drivers", enumerate_them)


def _device(address: Address) -> c_void_p:
    return _locate(address)[1]


def _locate(address: Address) -> tuple[c_void_p, c_void_p]:
    """The driver and the device. libsycl can start other drivers than zeInit does, so a position only settles a tie."""
    position, tile, _, uuid = address
    matching = {}
    for driver_number, (driver, roots) in enumerate(_drivers()):
        for number, root in enumerate(roots):
            candidates = [root] if tile is None else _handles("zeDeviceGetSubDevices", c_void_p(root))[tile : tile + 1]
            if candidates and _properties(candidates[0])[1]["uuid"] == uuid:
                matching[driver_number, number] = c_void_p(driver), c_void_p(candidates[0])
    if len(matching) != 1 and position not in matching:
        raise Refused("Level Zero alone does not show this device", "skipped")
    return matching.get(position) or matching.popitem()[1]


def _context(devices: tuple[Address, ...]) -> c_void_p:
    def create() -> c_void_p:
        members = (c_void_p * len(devices))(*map(_device, devices))
        step("create a context")
        # zeContextCreate would take in every device of the driver, hidden ones too.
        driver = _locate(devices[0])[0]
        return _create("zeContextCreateEx", driver, _structure(CONTEXT_DESC, "8x"), len(devices), members)

    return keep(("context", devices), create)


def _module(devices: tuple[Address, ...], target: Address) -> tuple[c_void_p, str]:
    def create() -> tuple[c_void_p, str]:
        context, code = _context(devices), kernels.read("probe.spv")
        step("build")
        spirv, module, log = ctypes.create_string_buffer(code), c_void_p(), c_void_p()
        description = _structure(MODULE_DESC, "INPPP", 0, len(code), ctypes.addressof(spirv), 0, 0)
        try:
            _call("zeModuleCreate", context, _device(target), description, byref(module), byref(log))
        except Refused as refusal:
            refusal.log = _build_log(log)
            raise
        return module, _build_log(log)

    return keep(("module", devices, target), create)


def _build_log(log: c_void_p) -> str:
    if not log:
        return ""
    size = c_size_t()
    _call("zeModuleBuildLogGetString", log, byref(size), None)
    text = ctypes.create_string_buffer(size.value + 1)
    _call("zeModuleBuildLogGetString", log, byref(size), text)
    return text.value.decode(errors="replace").strip()


def _structure(kind: int, layout: str, *values: int) -> ctypes.Array[ctypes.c_char]:
    return ctypes.create_string_buffer(struct.pack("IP" + layout, kind, 0, *values))


def _call(function: str, *arguments: object) -> None:
    if result := getattr(libraries.load(LEVEL_ZERO_LOADER), function)(*arguments):
        name = level_zero_name(result)
        raise Refused(f"{function} returned {name} ({result:#x})", "busy" if name in BUSY_RESULTS else "failed")


def _create(function: str, *arguments: object) -> c_void_p:
    handle = c_void_p()
    _call(function, *arguments, byref(handle))
    return handle


def _handles(function: str, *leading: object) -> list[int]:
    count = c_uint32()
    _call(function, *leading, byref(count), None)
    handles = (c_size_t * count.value)()
    _call(function, *leading, byref(count), handles)
    return list(handles)
