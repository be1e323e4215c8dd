"""The output of sycl-ls, which scripts parse."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..knowledge import variables
from ..knowledge.abis import ABIS

if TYPE_CHECKING:
    from ..model.devices import Device
    from ..model.runtime import Runtime

NO_PLATFORMS = "No platforms found - run with '--verbose' to get more details."
NO_CHOICE = "No device of requested type available."
SELECTORS = {
    "default_selector()": "default",
    "accelerator_selector()": "accelerator",
    "cpu_selector()": "cpu",
    "gpu_selector()": "gpu",
    "custom_selector(gpu)": "gpu",
    "custom_selector(cpu)": "cpu",
    "custom_selector(acc)": "accelerator",
}


def filters_in(environment: Mapping[str, str], abi: int | None) -> dict[str, str]:
    reads_old_filter = abi in ABIS and ABIS[abi].reads_device_filter
    names = variables.SYCL_FILTERS if reads_old_filter else (variables.SELECTOR, variables.ALLOWLIST)
    return {name: environment[name] for name in names if name in environment}


def banner(filters: Mapping[str, str]) -> list[str]:
    advice = "To see device ids, use the --ignore-device-selectors CLI option."
    lines = (
        f"INFO: Output filtered by {name} environment variable, which is set to {value}."
        for name, value in filters.items()
    )
    return [line for first in lines for line in (first, advice, "")]


def terse(devices: Sequence[Mapping[str, Any]], numbered: bool) -> list[str]:
    lines: list[str] = []
    counts: dict[str, int] = {}
    for device in devices:
        backend = device["backend"]
        number = counts[backend] = counts.get(backend, -1) + 1
        lines.append(
            f"[{backend}:{_type(device['type'])}]{f'[{backend}:{number}]' if numbered else ''} {_description(device)}"
        )
    return lines


def verbose(runtime: Runtime, devices: Sequence[Device], numbered: bool) -> list[str]:
    from msgspec.structs import asdict

    from ..model.physical import group_by, platform_of

    platforms = group_by(devices, platform_of).values()
    lines = [*terse([asdict(device) for device in devices], numbered), "", f"Platforms: {len(platforms)}"]
    for number, members in enumerate(platforms, 1):
        first = members[0]
        fields = {"Version": first.platform_version, "Name": first.platform, "Vendor": first.platform_vendor}
        lines.append(f"Platform [#{number}]:")
        lines += [f"    {label:9}: {value}" for label, value in {**fields, "Devices": len(members)}.items()]
        for device in members:
            lines += [f"        {line}" for line in _details(device, numbered)]
    chosen = {device.id: f"{_type(device.type)}, {_description(asdict(device))}" for device in devices}
    return lines + [
        f"{label:24}: {chosen.get(runtime.choices.get(key, ''), NO_CHOICE)}" for label, key in SELECTORS.items()
    ]


def _details(device: Device, numbered: bool) -> list[str]:
    fields = {
        "Type": _type(device.type),
        "Version": device.version,
        "Name": device.name,
        "Vendor": device.vendor,
        "Driver": device.driver_version,
        "UUID": device.uuid,
        "DeviceID": device.device_id,
        "Num SubDevices": device.sub_devices,
        "Num SubSubDevices": device.sub_sub_devices,
        "Aspects": " ".join(device.aspects),
    }
    return [
        *([f"Device [#{device.id.rpartition(':')[2]}]:"] if numbered else []),
        *(f"{label:18}: {value}" for label, value in fields.items() if value is not None),
        f"info::device::sub_group_sizes: {' '.join(map(str, device.sub_group_sizes))}",
        f"Architecture: {device.architecture or 'unknown'}",
    ]


def _type(kind: str) -> str:
    return "fpga" if kind == "accelerator" else kind


def _description(device: Mapping[str, Any]) -> str:
    return f"{device['platform']}, {device['name']} {device['version']} [{device['driver_version']}]"
