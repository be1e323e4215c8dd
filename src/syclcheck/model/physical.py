"""Decides which entries of a device list are the same hardware."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from .devices import Device

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


def group_by(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def platform_of(device: Device) -> Hashable:
    return device.backend, device.driver_library, device.platform_index


def by_platform(devices: Iterable[Device]) -> list[list[Device]]:
    return list(group_by(devices, platform_of).values())


def card_of(device: Device) -> str:
    return device.physical_id.partition("/")[0]


def ids_of(devices: Iterable[Device]) -> tuple[str, ...]:
    return tuple(device.id for device in devices)


def with_physical_ids(devices: Sequence[Device]) -> list[Device]:
    """Joins entries by UUID or PCI address, never by index or name."""
    names: dict[int, str] = {}
    cards_so_far: Counter[str] = Counter()
    for tiles in _cards(devices, _same_hardware(devices)):
        address, kind = _address(devices, tiles[0]), devices[tiles[0][0]].type
        card = f"pci:{address}" if address else f"{kind}{cards_so_far[kind]}"
        cards_so_far[kind] += 1
        for number, places in enumerate(tiles):
            names |= dict.fromkeys(places, f"{card}/{number}" if len(tiles) > 1 else card)
    return [replace(device, physical_id=names[place]) for place, device in enumerate(devices)]


def _same_hardware(devices: Sequence[Device]) -> list[list[int]]:
    """The places of the entries of each physical device."""
    seen = Counter((platform_of(device), key) for device in devices for key in _identifiers(device))
    # An identifier that one platform repeats identifies nothing: tiles share their card's address.
    repeated = {key for (_, key), count in seen.items() if count > 1}
    groups: list[list[int]] = []
    group_of: dict[str, list[int]] = {}
    for place, device in enumerate(devices):
        keys = [key for key in _identifiers(device) if key not in repeated]
        group = next((group_of[key] for key in keys if key in group_of), None)
        if group is None:
            groups.append(group := [])
        group.append(place)
        group_of |= dict.fromkeys(keys, group)
    return groups


def _cards(devices: Sequence[Device], groups: list[list[int]]) -> list[list[list[int]]]:
    def card(places: list[int]) -> Hashable:
        return _address(devices, places) or _card_uuid(devices[places[0]]) or places[0]

    return list(group_by(groups, card).values())


def _address(devices: Sequence[Device], places: list[int]) -> str | None:
    return next(filter(None, (devices[place].pci_address for place in places)), None)


def _card_uuid(device: Device) -> str | None:
    """Intel's driver ends a tile's UUID with the tile's number, from 1."""
    uuid = device.uuid or ""
    is_tile = device.is_intel_gpu and uuid[-8:-1] == "0000000" and uuid[-1] != "0"
    return uuid[:-1] if is_tile else None


def _identifiers(device: Device) -> list[str]:
    return [key for key in (device.uuid, device.pci_address) if key]
