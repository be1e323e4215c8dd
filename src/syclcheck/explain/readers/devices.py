"""Makes Devices of what listings print, inferring what they leave out."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Sequence

from msgspec.structs import replace

from ...knowledge.gpus import INTEL, architecture_of
from ...model.devices import Device
from .reader import Listed

TYPES = {"acc": "accelerator", "fpga": "accelerator"}
PLATFORM_BACKENDS = {
    "Level-Zero": "level_zero",
    "CUDA BACKEND": "cuda",
    "HIP BACKEND": "hip",
    "NATIVE_CPU": "native_cpu",
    "host platform": "host",
    "ESIMD": "esimd_emulator",
}
CPU_NAME = re.compile(
    r"CPU|Core\(TM\)|\bCore (i\d|Ultra)|Xeon|Celeron|Pentium|Ryzen|EPYC|Processor|^(pthread|cpu|basic)-"
)


def devices_of(listing: Sequence[Listed]) -> list[Device]:
    """Text has no UUIDs to go by, so the nth device of one name under each backend is taken for the same one."""
    counts: Counter[Hashable] = Counter()
    physical_ids: dict[Hashable, str] = {}
    devices = []
    for place, listed in enumerate(each for each in listing if each.type or each.name):
        device = _device(listed, place)
        product = device.type, re.sub(r"\((R|TM)\)|\s", "", device.name or "")
        hardware = product, counts[device.backend, product]
        of_its_type = sum(known.startswith(device.type) for known in physical_ids.values())
        physical_ids.setdefault(hardware, f"{device.type}{of_its_type}")
        device_id = f"{device.backend or 'device'}:{listed.number if listed.selects else counts[device.backend]}"
        counts.update([device.backend, (device.backend, product)])
        selector = device_id if listed.selects else None
        devices.append(replace(device, id=device_id, physical_id=physical_ids[hardware], selector=selector))
    return devices


def _device(listed: Listed, place: int) -> Device:
    name, backend, version = _clean(listed.name), _backend(listed), _clean(listed.version)
    is_intel = "Intel" in f"{name} {listed.platform}" or backend == "level_zero"
    ip_version = version if is_intel and re.fullmatch(r"\d\d?\.\d+\.\d+", version or "") else None
    return Device(
        id="",
        backend=backend,
        type=_type(listed),
        name=name,
        version=version,
        driver_version=_clean(listed.driver_version),
        vendor=_clean(listed.vendor),
        platform=_clean(listed.platform),
        platform_version=_clean(listed.platform_version),
        platform_vendor=_clean(listed.platform_vendor),
        platform_index=place if listed.platform_index is None else listed.platform_index,
        vendor_id=INTEL if is_intel else None,
        device_id=_pci_id(listed),
        ip_version=ip_version,
        architecture=listed.architecture or architecture_of(ip_version),
        # The sizes come after the aspects, and show that those were not cut short.
        aspects=tuple(re.findall(r"\w+", listed.aspects or "")) if listed.sub_group_sizes else (),
        sub_group_sizes=tuple(map(int, re.findall(r"\b[0-9]{1,4}\b", listed.sub_group_sizes or ""))),
    )


def _clean(text: str | None) -> str | None:
    return (text or "").strip() or None


def _backend(listed: Listed) -> str | None:
    if listed.backend:
        return re.sub(r"^(ext_oneapi_|ext_intel_)", "", listed.backend)
    if not listed.platform:
        return None
    return next((backend for mark, backend in PLATFORM_BACKENDS.items() if mark in listed.platform), "opencl")


def _type(listed: Listed) -> str:
    if printed := (listed.type or "").lower():
        return TYPES.get(printed, printed)
    name = listed.name or ""
    return "accelerator" if "FPGA" in name else "cpu" if CPU_NAME.search(name) else "gpu"


def _pci_id(listed: Listed) -> int | None:
    if in_name := re.search(r"\[0x([0-9a-f]{4})\]", listed.name or ""):
        return int(in_name[1], 16)
    return int(listed.device_id) if listed.device_id and re.fullmatch("[0-9]{1,5}", listed.device_id) else None
