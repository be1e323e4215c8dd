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

    An identifier that one platform repeats identifies nothing: tiles share their card's address.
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
    cards = group_by(dict.fromkeys(groups), lambda group: addresses.get(group) or _card_uuid(devices[group]) or group)
    used: Counter[str] = Counter()
    names: dict[int, str] = {}
    for tiles in cards.values():
        kind = devices[tiles[0]].type
        card = f"pci:{addresses[tiles[0]]}" if tiles[0] in addresses else f"{kind}{used[kind]}"
        used[kind] += 1
        names |= {group: f"{card}/{place}" if len(tiles) > 1 else card for place, group in enumerate(tiles)}
    return [replace(device, physical_id=names[group]) for group, device in zip(groups, devices, strict=True)]


def _card_uuid(device: Device) -> str | None:
    """Intel's driver ends a tile's UUID with the tile's number, from 1."""
    is_tile = device.is_intel_gpu and device.uuid and device.uuid[-8:-1] == "0000000" and device.uuid[-1] != "0"
    return device.uuid[:-1] if is_tile and device.uuid else None


def _identifiers(device: Device) -> list[str]:
    return [key for key in (device.uuid, device.pci_address) if key]
