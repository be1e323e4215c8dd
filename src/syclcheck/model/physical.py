"""Decides which entries of a device list are the same hardware."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from .facts import Device

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


def group_by(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def platform_of(device: Device) -> Hashable:
    return device.backend, device.driver_library, device.platform_index


def card_of(device: Device) -> str:
    return device.physical_id.partition("/")[0]


def with_physical_ids(devices: Sequence[Device]) -> list[Device]:
    """Joins entries by UUID or PCI address, never by index or name.

    An identifier that one platform repeats identifies nothing: tiles share their card's address, and PoCL gives all
    its devices one UUID.
    """
    seen = Counter((platform_of(device), key) for device in devices for key in _identifiers(device))
    repeated = {key for (_, key), count in seen.items() if count > 1}
    group_of: dict[str, int] = {}
    groups: list[int] = []
    for place, device in enumerate(devices):
        keys = [key for key in _identifiers(device) if key not in repeated]
        groups.append(next((group_of[key] for key in keys if key in group_of), place))
        group_of |= dict.fromkeys(keys, groups[-1])

    addresses = {group: device.pci_address for group, device in zip(groups, devices, strict=True) if device.pci_address}
    used: Counter[str] = Counter()
    names: dict[int, str] = {}
    for group in dict.fromkeys(groups):
        address = addresses.get(group)
        stem = f"pci:{address}" if address else devices[group].type
        names[group] = stem if address and address not in repeated else f"{stem}{'/' * bool(address)}{used[stem]}"
        used[stem] += 1
    return [replace(device, physical_id=names[group]) for group, device in zip(groups, devices, strict=True)]


def _identifiers(device: Device) -> list[str]:
    return [key for key in (device.uuid, device.pci_address) if key]
