"""Lists the devices that libsycl shows, and finds them again for experiments."""

from __future__ import annotations

from ..model.libraries import OPENCL_LOADER
from . import libraries
from .identifiers import uuid_text
from .libsycl import NEXT_PARTITIONABLE, PARTITION_BY_AFFINITY, PARTITION_EQUALLY, libsycl
from .serve import keep, step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .libsycl import Object

    # (backend, place among the backend's visible devices, sub-device or None)
    Address = tuple[str, int, int | None]

LIMITS = {
    "max_work_group_size": "max_work_group_size",
    "max_allocation": "max_mem_alloc_size",
    "global_memory": "global_mem_size",
    "local_memory": "local_mem_size",
}


def list_devices() -> dict[str, Any]:
    """What the terse lines of sycl-ls hold."""
    sycl = libsycl()
    types = {number: name for name, number in sycl.abi.device_types.items()}
    listed = [
        {
            "backend": backend,
            "type": types.get(sycl.number(device, "device_type", bits=32), "unknown"),
            "platform": sycl.text(platform, "name", "platform"),
            "platform_index": index,
            **{field: sycl.text(device, field) for field in ("name", "version", "driver_version")},
        }
        for index, platform, backend, device in _enumeration()
    ]
    return {"devices": listed}


def describe_devices() -> dict[str, Any]:
    """The rest of what is known about each device, and about the runtime as loaded."""
    sycl, found = libsycl(), _enumeration()
    step("describe the devices")
    devices = [_describe(platform, backend, device) for _, platform, backend, device in found]
    choices = {}
    for selector in ("default", "accelerator", "cpu", "gpu"):
        scores = [sycl.score(selector, device) for *_, device in found]
        if scores and max(scores) >= 0:
            choices[selector] = scores.index(max(scores))
    if "default" in choices:
        # Ties are libsycl's to break.
        choices["default"] = [device[0] for *_, device in found].index(sycl.default_device()[0])
    return {"devices": devices, "choices": choices, "loaded": sorted({path for *_, path in libraries.mapped_files()})}


def architectures() -> dict[str, Any]:
    """A task of its own, because some releases throw for a device that they do not know."""
    return {"numbers": [libsycl().number(device, "architecture") for *_, device in _enumeration()]}


def compare_devices(devices: tuple[Address, ...]) -> dict[str, Any]:
    """Applies SYCL's `==` to two enumerations, and to sub-devices."""
    sycl = libsycl()
    first = [device[0] for *_, device in _enumeration()]
    step("list the devices again")
    second = [device[0] for platform in sycl.platforms() for device in sycl.devices(platform)]
    parts = [find(address)[0] for address in devices if address[2] is not None]
    if first != second:
        return {"outcome": "failed", "message": "a second enumeration gave devices that are unequal to the first's"}
    if len({*first, *parts}) != len(first) + len(parts):
        return {"outcome": "failed", "message": "two different devices or sub-devices compare equal"}
    return {}


def find(address: Address) -> Object:
    backend, place, part = address
    root = [device for *_, its_backend, device in _enumeration() if its_backend == backend][place]
    return root if part is None else keep(("parts", backend, place), lambda: _split(root))[part]


def _enumeration() -> list[tuple[int, Object, str, Object]]:
    def enumerate_them() -> list[tuple[int, Object, str, Object]]:
        sycl = libsycl()
        step("list SYCL devices")
        return [
            (index, platform, sycl.backend(platform), device)
            for index, platform in enumerate(sycl.platforms())
            for device in sycl.devices(platform)
        ]

    return keep("enumeration", enumerate_them)


def _describe(platform: Object, backend: str, device: Object) -> dict[str, Any]:
    sycl = libsycl()
    aspects = sycl.aspects(device)
    tiles = _tiles(device)
    facts: dict[str, Any] = {
        "platform_version": sycl.text(platform, "version", "platform"),
        "platform_vendor": sycl.text(platform, "vendor", "platform"),
        "vendor": sycl.text(device, "vendor"),
        "vendor_id": sycl.number(device, "vendor_id", bits=32),
        "compute_units": sycl.number(device, "max_compute_units", bits=32),
        "aspects": aspects,
        "sub_group_sizes": sycl.numbers(device, "sub_group_sizes"),
        "sub_devices": len(tiles),
        "sub_sub_devices": len(_tiles(tiles[0])) if tiles else 0,
        "splits": len(tiles) > 1 or _splits_equally(device),
        **{field: sycl.number(device, name) for field, name in LIMITS.items()},
    }
    if "ext_intel_device_info_uuid" in aspects:
        facts["uuid"] = uuid_text(sycl.uuid(device))
    if "ext_intel_device_id" in aspects:
        facts["device_id"] = sycl.number(device, "device_id", bits=32)
    if "ext_intel_pci_address" in aspects and backend in ("cuda", "hip"):
        facts["pci_address"] = sycl.text(device, "pci_address").lower()
    if backend == "opencl":
        from .opencl import OpenCl

        facts |= OpenCl(OPENCL_LOADER).identify(sycl.native(device))
    elif backend == "level_zero":
        from . import level_zero

        facts |= level_zero.identify(sycl.native(device))
    return facts


def _tiles(device: Object) -> list[Object]:
    sycl = libsycl()
    if PARTITION_BY_AFFINITY not in sycl.numbers(device, "partition_properties"):
        return []
    if sycl.number(device, "partition_max_sub_devices", bits=32) < 2:
        return []
    return sycl.sub_devices(device, PARTITION_BY_AFFINITY, NEXT_PARTITIONABLE)


def _splits_equally(device: Object) -> bool:
    sycl = libsycl()
    return (
        PARTITION_EQUALLY in sycl.numbers(device, "partition_properties")
        and sycl.number(device, "partition_max_sub_devices", bits=32) > 1
        and sycl.number(device, "max_compute_units", bits=32) > 1
    )


def _split(root: Object) -> list[Object]:
    step("create sub-devices")
    sycl = libsycl()
    if _splits_equally(root):
        return sycl.sub_devices(root, PARTITION_EQUALLY, sycl.number(root, "max_compute_units", bits=32) // 2)
    return _tiles(root)
