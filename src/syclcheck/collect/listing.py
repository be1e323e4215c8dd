"""Asks SYCL for its devices, once."""

from __future__ import annotations

from collections import Counter
from typing import Any

import msgspec

from ..knowledge.abis import ABIS
from ..knowledge.gpus import architecture_of
from ..model.devices import Device
from ..model.failure import Failure
from ..model.results import Outcome
from ..model.snapshot import SyclListing
from ..processes.worker_spec import WorkerSpec
from ..worker.protocol import ARCHITECTURES, DESCRIBE_SYCL, LIST_SYCL, NOTHING, Description, DeviceFacts
from .pool import Worker
from .runner import Runner


class Enumeration(msgspec.Struct):
    """Its worker stays alive, ready for experiments on these devices."""

    worker: Worker
    listing: SyclListing
    devices: list[Device] = []
    choices: dict[str, int] = {}  # The place of the device that each selector picks.
    loaded: tuple[str, ...] = ()


def as_device(facts: DeviceFacts, identifier: str, architecture_number: int | None = None) -> Device:
    fields: dict[str, Any] = dict(facts)  # A key that Device lacks is an error here.
    return Device(**fields, id=identifier, architecture=architecture_of(facts.get("ip_version"), architecture_number))


def enumerate_devices(runner: Runner, spec: WorkerSpec) -> Enumeration:
    worker = runner.pool.worker_for_listing(spec)
    listed = runner.run(worker, LIST_SYCL, NOTHING, "list devices")
    if isinstance(listed, Failure):
        return Enumeration(worker, SyclListing(failure=listed))
    basics = listed["devices"]
    names = tuple(f"{device['backend']} {device['name']}" for device in basics)
    described = runner.run(worker, DESCRIBE_SYCL, NOTHING, "describe devices")
    if isinstance(described, Failure):
        listing = SyclListing(names=names, description=Outcome(failure=described))
        return Enumeration(worker, listing, _numbered(basics, [None] * len(basics)))
    facts = [first | rest for first, rest in zip(basics, described["devices"], strict=True)]
    devices = _numbered(facts, _architectures(runner, worker, described))
    return Enumeration(worker, SyclListing(names=names), devices, described["choices"], tuple(described["loaded"]))


def _architectures(runner: Runner, worker: Worker, described: Description) -> list[int | None]:
    """An IP version says as much, so SYCL is asked only if some device has none."""
    unknown: list[int | None] = [None] * len(described["devices"])
    is_needed = not all(device.get("ip_version") for device in described["devices"])
    if not is_needed or not ABIS[worker.spec.libraries["abi"]].tells_architecture:
        return unknown
    answer = runner.run(worker, ARCHITECTURES, NOTHING, "describe devices")
    return unknown if isinstance(answer, Failure) else list(answer["numbers"])


def _numbered(found: list[DeviceFacts], architectures: list[int | None]) -> list[Device]:
    so_far: Counter[str] = Counter()
    devices = []
    for facts, architecture in zip(found, architectures, strict=True):
        backend = facts["backend"]
        devices.append(as_device(facts, f"{backend}:{so_far[backend]}", architecture))
        so_far[backend] += 1
    return devices
