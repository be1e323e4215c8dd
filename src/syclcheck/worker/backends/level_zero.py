"""Lists, identifies, builds for and launches on Level Zero devices. Handles are ints, so that they can be cached."""

from __future__ import annotations

import ctypes
from ctypes import addressof, byref, c_size_t, c_uint32, c_void_p
from functools import cache

from ... import kernels
from ...knowledge.error_codes import level_zero_name
from ...knowledge.identifiers import ip_version, pci_address, uuid_text
from ...knowledge.systems import HERE
from .. import libraries, pattern
from ..channel import TaskFailed, announce
from . import ze_api as ze
from .matching import the_one_meant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..protocol import DeviceFacts, DeviceList, DriverDevice, Nothing

BUSY_RESULTS = ("ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY", "ZE_RESULT_ERROR_NOT_AVAILABLE")
GROUP_SIZE = 32
ALIGNMENT = 64


def list_devices(request: Nothing) -> DeviceList:
    found: list[DeviceFacts] = []
    for index, devices in enumerate(_drivers().values()):
        for device in devices:
            properties, _ = _properties(device)
            description: DeviceFacts = {
                "backend": "level_zero",
                "platform": "Level Zero",
                "platform_index": index,
                "name": properties.name.decode(errors="replace"),
                "type": "gpu" if properties.type == ze.ZE_DEVICE_TYPE_GPU else "unknown",
            }
            found.append(description | identify(device))
    return {"devices": found}


def identify(device: int) -> DeviceFacts:
    """What tells this device from others, and where a driver-level worker finds it again."""
    properties, design = _properties(device)
    identifiers: DeviceFacts = {
        "vendor_id": properties.vendorId,
        "device_id": properties.deviceId,
        "integrated": bool(properties.flags & ze.ZE_DEVICE_PROPERTY_FLAG_INTEGRATED),
        "uuid": uuid_text(bytes(properties.uuid)),
        "ip_version": ip_version(design.ipVersion),
        "pci_address": _pci_address(device),
        "takes_spirv": True,
    }
    return identifiers | _position(device)


def build(context: list[DriverDevice]) -> str:
    """Level Zero has no call that builds for a whole context: each device gets its module in the shared one."""
    devices = tuple(map(_find, context))
    return "\n".join(dict.fromkeys(_module(devices, device)[1] for device in devices))


def launch(context: list[DriverDevice], device: DriverDevice, given: bytes) -> bytes:
    devices, target = tuple(map(_find, context)), _find(device)
    module, _ = _module(devices, target)
    announce("allocate")
    size = c_size_t(len(given))
    memory = ze.ze_device_mem_alloc_desc_t(ze.ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC)
    buffer = _create("zeMemAllocDevice", _context(devices), byref(memory), size, c_size_t(ALIGNMENT), c_void_p(target))
    queue = ze.ze_command_queue_desc_t(
        ze.ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, mode=ze.ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS
    )
    commands = _create("zeCommandListCreateImmediate", _context(devices), c_void_p(target), byref(queue))

    announce("launch")
    entry = ze.ze_kernel_desc_t(ze.ZE_STRUCTURE_TYPE_KERNEL_DESC, pKernelName=kernels.KERNEL_NAME.encode())
    kernel = _create("zeKernelCreate", module, byref(entry))
    _call("zeKernelSetGroupSize", kernel, GROUP_SIZE, 1, 1)
    _call("zeKernelSetArgumentValue", kernel, 0, c_size_t(ctypes.sizeof(buffer)), byref(buffer))
    factor = c_uint32(pattern.FACTOR)
    _call("zeKernelSetArgumentValue", kernel, 1, c_size_t(ctypes.sizeof(factor)), byref(factor))
    groups, returned = ze.ze_group_count_t(pattern.ITEMS // GROUP_SIZE, 1, 1), ctypes.create_string_buffer(len(given))
    no_events = None, 0, None
    _call("zeCommandListAppendMemoryCopy", commands, buffer, given, size, *no_events)
    _call("zeCommandListAppendLaunchKernel", commands, kernel, byref(groups), *no_events)
    _call("zeCommandListAppendMemoryCopy", commands, returned, buffer, size, *no_events)
    return returned.raw


def _properties(device: int) -> tuple[ze.ze_device_properties_t, ze.ze_device_ip_version_ext_t]:
    design = ze.ze_device_ip_version_ext_t(ze.ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT)
    properties = ze.ze_device_properties_t(ze.ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, pNext=addressof(design))
    _call("zeDeviceGetProperties", c_void_p(device), byref(properties))
    return properties, design


def _pci_address(device: int) -> str | None:
    """Old loaders lack the function, and some drivers refuse it."""
    pci = ze.ze_pci_ext_properties_t(ze.ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES)
    ask = getattr(libraries.load(HERE.level_zero_loader), "zeDevicePciGetPropertiesExt", None)
    return pci_address(bytes(pci.address)) if ask and not ask(c_void_p(device), byref(pci)) else None


def _position(device: int) -> DeviceFacts:
    as_tile: DeviceFacts = {}
    for position, root in _roots().items():
        if device == root:
            return {"driver_position": position}
        if device in _tiles(root):
            as_tile = {"driver_position": position, "tile": _tiles(root).index(device)}
    return as_tile


def _find(wanted: DriverDevice) -> int:
    """libsycl can start other drivers than zeInit does."""
    matching = {}
    for position, root in _roots().items():
        part = wanted["part"]
        for device in [root] if part is None else _tiles(root)[part : part + 1]:
            if uuid_text(bytes(_properties(device)[0].uuid)) == wanted["uuid"]:
                matching[position] = device
    return the_one_meant(matching, wanted["position"], "Level Zero alone")


@cache
def _drivers() -> dict[int, list[int]]:
    """Each driver with its devices."""
    libraries.load(HERE.level_zero_loader)
    announce("start Level Zero")
    _call("zeInit", ze.ZE_INIT_FLAG_GPU_ONLY)
    return {driver: _handles("zeDeviceGet", c_void_p(driver)) for driver in _handles("zeDriverGet")}


def _roots() -> dict[tuple[int, int], int]:
    drivers = enumerate(_drivers().values())
    return {(index, number): device for index, devices in drivers for number, device in enumerate(devices)}


@cache
def _tiles(root: int) -> list[int]:
    return _handles("zeDeviceGetSubDevices", c_void_p(root))


def _driver_of(device: int) -> int:
    for driver, roots in _drivers().items():
        if device in roots or any(device in _tiles(root) for root in roots):
            return driver
    raise LookupError("no driver has this device")


@cache
def _context(devices: tuple[int, ...]) -> c_void_p:
    announce("create a context")
    description = ze.ze_context_desc_t(ze.ZE_STRUCTURE_TYPE_CONTEXT_DESC)
    members = (c_void_p * len(devices))(*devices)
    # zeContextCreate would take in every device of the driver, hidden ones too.
    return _create("zeContextCreateEx", c_void_p(_driver_of(devices[0])), byref(description), len(devices), members)


@cache
def _module(devices: tuple[int, ...], target: int) -> tuple[c_void_p, str]:
    """The module and its build log."""
    context, spirv = _context(devices), kernels.read("probe.spv")
    announce("build")
    description = ze.ze_module_desc_t(
        ze.ZE_STRUCTURE_TYPE_MODULE_DESC, format=ze.ZE_MODULE_FORMAT_IL_SPIRV, inputSize=len(spirv), pInputModule=spirv
    )
    module, log = c_void_p(), c_void_p()
    try:
        _call("zeModuleCreate", context, c_void_p(target), byref(description), byref(module), byref(log))
    except TaskFailed as failure:
        failure.log = _text_of(log)
        raise
    return module, _text_of(log)


def _text_of(log: c_void_p) -> str:
    if not log:
        return ""
    size = c_size_t()
    _call("zeModuleBuildLogGetString", log, byref(size), None)
    text = ctypes.create_string_buffer(size.value + 1)
    _call("zeModuleBuildLogGetString", log, byref(size), text)
    return text.value.decode(errors="replace").strip()


def _call(function: str, *arguments: object) -> None:
    if result := getattr(libraries.load(HERE.level_zero_loader), function)(*arguments):
        name = level_zero_name(result)
        raise TaskFailed(f"{function} returned {name} ({result:#x})", "busy" if name in BUSY_RESULTS else "failed")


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
