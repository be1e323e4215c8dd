"""Lists SYCL's devices, and learns which filter hides which by lifting one filter at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec.structs import replace

from ..model import variables
from ..model.facts import Device
from ..model.hardware import architecture_of
from .bench import Bench
from .launch import Launch
from .process import Worker, worker_for


@dataclass
class Listing:
    worker: Worker
    ok: bool = False
    died: bool = False  # With every filter lifted.
    hung: bool = False
    threw: bool = False  # libsycl loaded, and then threw an exception.
    devices: list[Device] = field(default_factory=list)
    hidden: list[Device] = field(default_factory=list)
    choices: dict[str, int] = field(default_factory=dict)
    loaded: tuple[str, ...] = ()


def as_device(facts: dict[str, Any], identifier: str, runtime: str | None) -> Device:
    device = msgspec.convert({**facts, "id": identifier, "runtime": runtime}, Device)
    return replace(device, architecture=architecture_of(device.ip_version, facts.get("architecture_number")))


def enumerate_devices(bench: Bench, launch: Launch, experiment: str = "list-sycl", **fields: Any) -> Listing:
    """One enumeration. Its worker stays alive, ready for experiments."""
    listing = Listing(worker_for(launch))
    result = bench.call(listing.worker, "sycl_devices.list_devices", "list devices")
    found = result.get("devices", [])
    names = [f"{device['backend']} {device['name']}" for device in found]
    trial = bench.record(experiment, result, count=len(found), names=names, **fields)
    listing.ok, listing.died, listing.hung = trial.ok, trial.died, trial.outcome == "hung"
    listing.threw = trial.outcome == "failed" and not trial.step.startswith("load")
    if not trial.ok:
        return listing
    details = bench.call(listing.worker, "sycl_devices.describe_devices", "describe devices")
    if details["outcome"] != "ok":
        bench.record("describe", details, **fields)
    listing.choices, listing.loaded = details.get("choices", {}), tuple(details.get("loaded", ()))
    described = details.get("devices") or [{} for _ in found]
    if details["outcome"] == "ok" and launch.settings["abi"] > 7 and not all(d.get("ip_version") for d in described):
        answer = bench.call(listing.worker, "sycl_devices.architectures", "describe devices")
        for more, number in zip(described, answer.get("numbers", ()), strict=False):
            more["architecture_number"] = number
    numbers: Counter[str] = Counter()
    for basics, more in zip(found, described, strict=True):
        backend = basics["backend"]
        listing.devices.append(as_device(basics | more, f"{backend}:{numbers[backend]}", bench.runtime))
        numbers[backend] += 1
    return listing


def list_with_hidden(bench: Bench, launch: Launch, experiment: str = "list-sycl") -> Listing:
    """The listing under the user's filters, with each device's true selector and with the devices that are hidden."""
    listing = enumerate_devices(bench, launch, experiment)
    levels: list[tuple[str | None, dict[Hashable, Device]]] = [(None, _by_identity(listing.devices))]
    hung = listing.hung
    for variable in (name for name in variables.FILTERS if name in launch.environment):
        if hung:
            break
        launch = launch.changed({variable: None})
        wider = enumerate_devices(bench, launch, f"{experiment}-unfiltered", subject=variable)
        wider.worker.close()
        # A filter can crash the driver too: Intel's reads ZE_AFFINITY_MASK with a bare std::stoul.
        listing.died, listing.loaded, hung = wider.died, listing.loaded or wider.loaded, wider.hung
        levels.append((variable, _by_identity(wider.devices)))

    # A selector counts the devices that the other filters leave.
    numbering = next((found for name, found in reversed(levels) if name in variables.SYCL_FILTERS[:2]), levels[0][1])
    widest = next((found for _, found in reversed(levels) if found), {})
    known: dict[Hashable, Device] = {}
    for hidden_by, found in levels:
        for identity, device in found.items():
            selector = numbering[identity].id if identity in numbering else None
            unnumbered = f"{device.backend}:{'hidden' if hidden_by else 'part'}-{len(known)}"
            # Platforms are renumbered when a filter empties one.
            platform = widest.get(identity, device).platform_index
            changes = {"id": selector or unnumbered, "selector": selector, "platform_index": platform}
            known.setdefault(identity, replace(device, hidden_by=hidden_by, **changes))
    listing.devices = [device for device in known.values() if not device.hidden_by]
    listing.hidden = [device for device in known.values() if device.hidden_by]
    return listing


def _by_identity(devices: list[Device]) -> dict[Hashable, Device]:
    """Keys that stay the same from one enumeration to the next. An affinity mask changes a GPU's position."""
    seen: Counter[Hashable] = Counter()
    keyed: dict[Hashable, Device] = {}
    for device in devices:
        place = device.uuid if device.is_gpu and device.uuid else device.driver_position
        key = device.backend, device.driver_library, device.name, place
        keyed[key, seen[key]] = device
        seen[key] += 1
    return keyed
