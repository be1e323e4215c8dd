"""Learns which filter hides which device, by lifting one filter at a time. Hidden devices are listed, and no more."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ..knowledge import variables
from ..model.devices import Device
from ..model.snapshot import FilteredListing, LiftedFilter
from ..processes.worker_spec import WorkerSpec
from .listing import Enumeration, enumerate_devices
from .runner import Runner


class View(NamedTuple):
    """What SYCL lists with this variable lifted, and those before it. None is the user's own view."""

    lifted: str | None
    devices: Sequence[Device]


class SyclDevices(msgspec.Struct):
    enumeration: Enumeration  # Under the user's filters.
    listings: FilteredListing
    visible: list[Device]
    hidden: list[Device]
    loaded: tuple[str, ...]

    @property
    def dies_with_no_filter(self) -> bool:
        """A filter can crash the driver too: Intel's reads ZE_AFFINITY_MASK with a bare std::stoul."""
        widest = self.listings.lifted[-1].listing if self.listings.lifted else self.listings.as_set
        return widest.died


def list_with_hidden(runner: Runner, spec: WorkerSpec) -> SyclDevices:
    own = latest = enumerate_devices(runner, spec)
    views, lifted, loaded = [View(None, own.devices)], [], own.loaded
    for variable in [name for name in variables.FILTERS if name in spec.environment]:
        if latest.listing.failure and latest.listing.failure.kind == "hung":
            break
        spec = spec.with_variables({variable: None})
        latest = enumerate_devices(runner, spec)
        latest.worker.close()
        views.append(View(variable, latest.devices))
        lifted.append(LiftedFilter(variable=variable, listing=latest.listing))
        loaded = loaded or latest.loaded
    devices = merge_views(views)
    visible, hidden = [d for d in devices if not d.hidden_by], [d for d in devices if d.hidden_by]
    return SyclDevices(own, FilteredListing(as_set=own.listing, lifted=tuple(lifted)), visible, hidden, loaded)


def merge_views(views: Sequence[View]) -> list[Device]:
    """Each device once, with the filter that hides it and the selector that really picks it."""
    # A selector counts the devices that the other filters leave, so its numbers show once the selectors are lifted.
    with_no_selector = [view for view in views if view.lifted is None or view.lifted in variables.SELECTORS][-1]
    numbering = by_identity(with_no_selector.devices)
    # Platforms are renumbered when a filter empties one, so their numbers come from the widest view.
    widest = by_identity(next((view.devices for view in reversed(views) if view.devices), ()))
    merged: dict[Hashable, Device] = {}
    for view in views:
        for identity, device in by_identity(view.devices).items():
            if identity in merged:
                continue
            selector = numbering[identity].id if identity in numbering else None
            merged[identity] = replace(
                device,
                id=selector or f"{device.backend}:{'hidden' if view.lifted else 'part'}-{len(merged)}",
                selector=selector,
                hidden_by=view.lifted,
                platform_index=widest.get(identity, device).platform_index,
            )
    return list(merged.values())


def by_identity(devices: Sequence[Device]) -> dict[Hashable, Device]:
    """Keys that stay the same from one enumeration to the next. An affinity mask changes a GPU's position."""
    seen: Counter[Hashable] = Counter()
    keyed: dict[Hashable, Device] = {}
    for device in devices:
        place = device.uuid if device.is_gpu and device.uuid else device.driver_position
        key = device.backend, device.driver_library, device.name, place
        keyed[key, seen[key]] = device
        seen[key] += 1
    return keyed
