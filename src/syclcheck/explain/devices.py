"""Makes Devices of what listings print, inferring what they leave out."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable
from typing import Any

from ..knowledge.gpus import INTEL, architecture_of
from ..model.devices import Device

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
# The device's version ends the description: "OpenCL 3.0 NEO", "gfx1100" or a dotted number.
VERSION_AT_END = re.compile(r" (OpenCL \d\.\d.*|gfx\w+(?::\S+)?|\d+(?:\.\d+)+)$")
TEXT_FIELDS = ("name", "driver_version", "platform", "platform_version", "platform_vendor", "version", "vendor")


def backend_name(printed: str) -> str:
    return re.sub(r"^(backend_type\.|ext_oneapi_|ext_intel_)", "", printed)


def split_description(text: str, has_name: bool = True) -> dict[str, str]:
    """From `platform, name version [driver]`, of which the end may be cut off."""
    facts: dict[str, str] = {}
    body, bracket, driver = text.rstrip("` ").rpartition(" [")
    # A name can end in a PCI id in brackets.
    if bracket and not driver.startswith("0x"):
        text = body
        facts |= {"driver_version": driver.partition("]")[0]} if "]" in driver else {}
    platform, _, name = text.partition(", ") if has_name else ("", "", text)
    if has_name and (version := VERSION_AT_END.search(name)):
        name, facts["version"] = name[: version.start()], version[1]
    return facts | ({"platform": platform, "name": name} if has_name else {"platform": name.rpartition(" ")[0]})


def finish(listed: list[dict[str, Any]]) -> list[Device]:
    numbers: Counter[Hashable] = Counter()
    hardware: dict[Hashable, str] = {}
    devices = []
    for place, facts in enumerate(listed):
        texts: dict[str, Any] = {field: (facts.get(field) or "").strip() or None for field in TEXT_FIELDS}
        name, backend = texts["name"] or "", _backend(facts)
        kind = _type(facts, name)
        # Text has no UUIDs to go by: the nth device of one name under each backend is taken for the same one.
        product = kind, re.sub(r"\((R|TM)\)|\s", "", name)
        same = product, numbers[backend, product]
        hardware.setdefault(same, f"{kind}{sum(known.startswith(kind) for known in hardware.values())}")
        identifier = f"{backend or 'device'}:{facts['number'] if facts.get('selects') else numbers[backend]}"
        numbers.update([backend, (backend, product)])
        is_intel = "Intel" in f"{name} {texts['platform']}" or backend == "level_zero"
        ip_version = texts["version"] if is_intel and re.fullmatch(r"\d\d?\.\d+\.\d+", texts["version"] or "") else None
        devices.append(
            Device(
                id=identifier,
                backend=backend,
                type=kind,
                physical_id=hardware[same],
                selector=identifier if facts.get("selects") else None,
                platform_index=facts.get("platform_index", place),
                vendor_id=INTEL if is_intel else None,
                device_id=_pci_id(facts, name),
                ip_version=ip_version,
                architecture=facts.get("architecture") or architecture_of(ip_version),
                aspects=tuple(re.findall(r"\w+", facts.get("aspects", ""))) if facts.get("sub_group_sizes") else (),
                sub_group_sizes=tuple(map(int, re.findall(r"\b[0-9]{1,4}\b", facts.get("sub_group_sizes", "")))),
                **texts,
            )
        )
    return devices


def _backend(facts: dict[str, Any]) -> str | None:
    if "backend" in facts:
        return backend_name(facts["backend"]) if facts["backend"] else None
    if "filter" in facts:
        return backend_name(facts["filter"].partition(":")[0])
    return next((backend for mark, backend in PLATFORM_BACKENDS.items() if mark in facts.get("platform", "")), "opencl")


def _type(facts: dict[str, Any], name: str) -> str:
    printed = str(facts.get("type") or [*facts.get("filter", "").split(":"), ""][1]).lower()
    if printed:
        return TYPES.get(printed, printed)
    return "accelerator" if "FPGA" in name else "cpu" if CPU_NAME.search(name) else "gpu"


def _pci_id(facts: dict[str, Any], name: str) -> int | None:
    if in_name := re.search(r"\[0x([0-9a-f]{4})\]", name):
        return int(in_name[1], 16)
    return int(facts["device_id"]) if re.fullmatch("[0-9]{1,5}", facts.get("device_id", "")) else None
