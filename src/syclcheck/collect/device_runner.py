"""Runs tasks on devices: one launch at a time on a GPU, and none on a device that has hung or is full."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack

from msgspec.structs import replace

from ..model.devices import Device
from ..model.failure import Failure
from ..model.physical import ids_of
from ..model.results import Action
from ..worker.protocol import Reply, Request, Task
from .pool import Worker
from .runner import Runner

HANGS_BEFORE_A_BACKEND_IS_LEFT_ALONE = 2
# These give a GPU no work to do.
WITH_NO_LAUNCH: tuple[Action, ...] = ("identity", "allocate", "driver-build", "bundle", "link", "source-build")


class DeviceGuard:
    """Remembers which devices hung or were full, so that they cost one wait and are then left alone."""

    def __init__(self) -> None:
        self._hung: list[set[str]] = []
        self._hangs_by_backend: Counter[str | None] = Counter()
        self._busy: dict[str, Failure] = {}
        self._not_full: set[str] = set()

    def reason_to_skip(self, devices: Sequence[Device]) -> Failure | None:
        backend_hangs = self._hangs_by_backend[devices[0].backend] >= HANGS_BEFORE_A_BACKEND_IS_LEFT_ALONE
        if backend_hangs or any(hung <= _hardware(devices) for hung in self._hung):
            return Failure("skipped", "an earlier experiment hung")
        for device in devices:
            if busy := self._busy.get(device.physical_id):
                return Failure("busy", busy.message)
        return None

    def has_room(self, device: Device, action: Action) -> bool:
        """SYCL gives no reason for a null pointer. The driver, asked first, says whether the device is full."""
        return device.id in self._not_full and not action.startswith("driver")

    def note(self, devices: Sequence[Device], action: Action, failure: Failure | None) -> None:
        if action == "driver-launch" and len(devices) == 1 and (not failure or failure.is_fault):
            self._not_full.add(devices[0].id)
        if not failure:
            return
        if failure.kind == "busy" and len(devices) == 1:
            self._busy[devices[0].physical_id] = failure
        if failure.kind == "hung":
            self._hung.append(_hardware(devices))
            self._hangs_by_backend[devices[0].backend] += 1


class Turn:
    """When a line of experiments may go on, if others that come before it run beside it. This one never waits."""

    def wait_to_start(self, first: Device, launched_on: Sequence[Device]) -> None:
        """`first` stands for the task's devices, which are of one backend."""

    def wait_to_judge(self, first: Device) -> None:
        """Returns once the earlier lines are done with the device, and the guard knows all that they found."""


class DeviceRunner:
    """For one line of experiments that follow each other. Lines that run side by side share a guard."""

    def __init__(self, runner: Runner, guard: DeviceGuard | None = None, turn: Turn | None = None) -> None:
        self.runner = runner
        self._guard = guard or DeviceGuard()
        self._turn = turn or Turn()

    def run(
        self,
        worker: Worker,
        task: Task[Request, Reply],
        request: Request,
        action: Action,
        devices: Sequence[Device],
        targets: Sequence[Device] = (),
    ) -> Reply | Failure:
        """`targets` are those of the devices that a launch is on, if not all."""
        launched_on = [] if action in WITH_NO_LAUNCH else [gpu for gpu in targets or devices if gpu.is_gpu]
        self._turn.wait_to_start(devices[0], launched_on)
        with self._holding(launched_on):
            if skip := self._guard.reason_to_skip(devices):
                return skip
            answer = self.runner.run(worker, task, request, f"{action} on {', '.join(ids_of(devices))}")
        if launched_on:
            worker.note_gpu_work()
        if isinstance(answer, Failure):
            return self._judged(answer, action, devices)
        self._guard.note(devices, action, None)
        return answer

    def _judged(self, failure: Failure, action: Action, devices: Sequence[Device]) -> Failure:
        """A task that ran ahead of its turn is judged as if it had waited, so the order of blame is kept."""
        self._turn.wait_to_judge(devices[0])
        if skip := self._guard.reason_to_skip(devices):
            return skip
        if failure.kind == "busy" and self._guard.has_room(devices[0], action):
            failure = replace(failure, kind="failed")
        self._guard.note(devices, action, failure)
        return failure

    def _holding(self, gpus: Sequence[Device]) -> ExitStack:
        """In one order, so that two lines never wait for each other."""
        held = ExitStack()
        for physical_id in sorted({gpu.physical_id for gpu in gpus}):
            held.enter_context(self.runner.lock_of(physical_id))
        return held


def _hardware(devices: Sequence[Device]) -> set[str]:
    return {device.parent or device.id for device in devices}
