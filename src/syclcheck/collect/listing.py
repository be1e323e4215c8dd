"""Asks SYCL for its devices, once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import msgspec

from ..knowledge.abis import ABIS
from ..knowledge.gpus import architecture_of
from ..model.devices import Device
from ..model.failure import Failure
from ..model.results import Outcome
from ..model.snapshot import SyclListing, Undescribed
from ..processes.worker_spec import WorkerSpec
from ..worker.protocol import (
    ARCHITECTURES,
    CHOOSE,
    DESCRIBE_SYCL,
    LIST_SYCL,
    LOADED,
    NOTHING,
    DeviceFacts,
    Topic,
    TopicRequest,
)
from .pool import Worker
from .runner import Runner, failure_in

TOPICS: tuple[Topic, ...] = ("properties", "aspects", "driver")
DESCRIBING = "describe devices"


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


def name_of(device: DeviceFacts) -> str:
    return f"{device['backend']} {device['name']}"


def enumerate_devices(runner: Runner, spec: WorkerSpec) -> Enumeration:
    worker = runner.pool.worker_for_listing(spec)
    listed = runner.run(worker, LIST_SYCL, NOTHING, "list devices")
    if isinstance(listed, Failure):
        return Enumeration(worker, SyclListing(failure=listed))
    loaded = runner.run(worker, LOADED, NOTHING, DESCRIBING)
    facts, undescribed = _described(runner, worker, listed["devices"])
    chosen = runner.run(worker, CHOOSE, NOTHING, DESCRIBING)
    choice = Outcome(failure=failure_in(chosen))
    return Enumeration(
        worker,
        SyclListing(names=tuple(map(name_of, facts)), undescribed=tuple(undescribed), choice=choice),
        _numbered(facts, _architectures(runner, worker, facts)),
        choices={} if isinstance(chosen, Failure) else chosen["places"],
        loaded=() if isinstance(loaded, Failure) else tuple(loaded["paths"]),
    )


def _described(
    runner: Runner, worker: Worker, basics: list[DeviceFacts]
) -> tuple[list[DeviceFacts], list[Undescribed]]:
    """Each device by itself, so that one that refuses a query costs the others nothing."""
    facts, undescribed = [], []
    for place, known in enumerate(basics):
        learnt, failure = _about(runner, worker, place, TOPICS)
        for topic in TOPICS if failure and failure.kind != "hung" else ():
            learnt |= _about(runner, worker, place, [topic])[0]
        facts.append(known | learnt)
        undescribed += [Undescribed(place=place, failure=failure)] if failure else []
    return facts, undescribed


def _about(runner: Runner, worker: Worker, place: int, topics: Sequence[Topic]) -> tuple[DeviceFacts, Failure | None]:
    answer = runner.run(worker, DESCRIBE_SYCL, TopicRequest(place=place, topics=list(topics)), DESCRIBING)
    return ({}, answer) if isinstance(answer, Failure) else (answer["facts"], None)


def _architectures(runner: Runner, worker: Worker, devices: list[DeviceFacts]) -> list[int | None]:
    """An IP version says as much, so SYCL is asked only if some device has none."""
    unknown: list[int | None] = [None] * len(devices)
    is_needed = not all(device.get("ip_version") for device in devices)
    if not is_needed or not ABIS[worker.spec.libraries["abi"]].tells_architecture:
        return unknown
    answer = runner.run(worker, ARCHITECTURES, NOTHING, DESCRIBING)
    return unknown if isinstance(answer, Failure) else list(answer["numbers"])


def _numbered(found: list[DeviceFacts], architectures: list[int | None]) -> list[Device]:
    so_far: Counter[str] = Counter()
    devices = []
    for facts, architecture in zip(found, architectures, strict=True):
        backend = facts["backend"]
        devices.append(as_device(facts, f"{backend}:{so_far[backend]}", architecture))
        so_far[backend] += 1
    return devices
