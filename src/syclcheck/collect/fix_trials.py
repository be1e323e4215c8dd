"""Repeats a problem's own experiment in a changed environment.

A change can lift a filter that syclcheck does not know. So only devices that the user's programs already see are ever
launched on, and one that comes back is listed and no more.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..model.cure import DeviceKind, Goal
from ..model.devices import Device
from ..model.failure import Failure
from ..model.physical import ids_of, platform_of
from ..model.runtime import Runtime
from ..processes.worker_spec import WorkerSpec
from ..worker.protocol import LIST_SYCL, NOTHING
from .device_runner import DeviceRunner
from .experiments.queue_kernel import as_a_program_would
from .experiments.session import SyclSession
from .hidden import by_identity
from .listing import enumerate_devices, name_of
from .runner import Runner

NOT_LISTED = Failure("failed", "SYCL does not list the device")


class Sighting(NamedTuple):
    names: tuple[str, ...]  # Of the devices that SYCL listed.
    failure: Failure | None  # None if the goal was reached.


class FixTrial:
    def __init__(self, runner: Runner, runtime: Runtime, visible: Sequence[Device]) -> None:
        self._runner, self._runtime, self._visible = runner, runtime, visible

    def run(self, spec: WorkerSpec, goal: Goal) -> Sighting:
        return self._launch(spec, goal) if goal.working else self._list(spec, goal.listed)

    def _list(self, spec: WorkerSpec, kinds: Sequence[DeviceKind]) -> Sighting:
        answer = self._runner.run_alone(spec, LIST_SYCL, NOTHING, "list devices")
        if isinstance(answer, Failure):
            return Sighting((), answer)
        listed = answer["devices"]

        before = [(device.backend, device.type) for device in self._visible]
        after = [(device["backend"], device["type"]) for device in listed]
        is_reached = not kinds or any(_count(after, kind) > _count(before, kind) for kind in kinds)
        return Sighting(tuple(map(name_of, listed)), None if is_reached else NOT_LISTED)

    def _on_the_platforms_of(self, device_ids: Sequence[str]) -> list[Device]:
        """A change that mends one GPU by taking its neighbours away is no cure."""
        platforms = {platform_of(device) for device in self._visible if device.id in device_ids}
        return [device for device in self._visible if platform_of(device) in platforms]

    def _launch(self, spec: WorkerSpec, goal: Goal) -> Sighting:
        needed = goal.working if goal.alone else ids_of(self._on_the_platforms_of(goal.working))
        enumeration = enumerate_devices(self._runner, spec)
        now = by_identity(enumeration.devices)
        twins = {device.id: now[key] for key, device in by_identity(self._visible).items() if key in now}
        with enumeration.worker:
            if any(device not in twins for device in needed):
                return Sighting(enumeration.listing.names, enumeration.listing.failure or NOT_LISTED)
            on_devices = DeviceRunner(self._runner)
            session = SyclSession(
                on_devices, self._runtime, enumeration, enumeration.devices, tries_other_adapter=False
            )
            failures = (as_a_program_would(session, twins[each], [*twins.values()]) for each in goal.working)
            return Sighting(enumeration.listing.names, next(filter(None, failures), None))


def _count(devices: Sequence[tuple[str | None, str]], kind: DeviceKind) -> int:
    """From each one's backend and type. A GPU that a second backend shows too is not one more."""
    fitting = Counter(device for device in devices if kind.fits(*device))
    most: dict[str, int] = {}
    for (_, of_type), count in fitting.items():
        most[of_type] = max(most.get(of_type, 0), count)
    return sum(most.values())
