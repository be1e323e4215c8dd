"""Runs tasks under the run's time limit, and keeps them off devices that have hung or are full."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from ..model.devices import Device
from ..model.failure import Failure
from ..model.physical import ids_of
from ..model.results import Action, LibraryLoad
from ..processes.supervisor import SLICE_SECONDS
from ..processes.worker_spec import WorkerSpec
from ..worker.protocol import LOAD, LoadRequest, Reply, Request, Task
from .pool import Worker, WorkerPool

T = TypeVar("T")
Progress = Callable[[str], None]
HANGS_BEFORE_A_BACKEND_IS_LEFT_ALONE = 2


class Runner:
    def __init__(self, pool: WorkerPool, timeout: float, progress: Progress) -> None:
        self.pool = pool
        self.system = pool.system
        self.timeout = timeout
        self.progress = progress

    def run(self, worker: Worker, task: Task[Request, Reply], request: Request, doing: str) -> Reply | Failure:
        self.progress(doing)
        return worker.run(task, request, self.timeout)

    def run_alone(self, spec: WorkerSpec, task: Task[Request, Reply], request: Request, doing: str) -> Reply | Failure:
        with self.pool.worker(spec) as worker:
            return self.run(worker, task, request, doing)

    def load_alone(self, spec: WorkerSpec, library: str) -> LibraryLoad:
        answer = self.run_alone(spec, LOAD, LoadRequest(library=library), f"load {library}")
        return LibraryLoad(library=library, failure=failure_in(answer))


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


class DeviceRunner:
    """For one line of experiments that follow each other."""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self._guard = DeviceGuard()

    def run(
        self, worker: Worker, task: Task[Request, Reply], request: Request, action: Action, devices: Sequence[Device]
    ) -> Reply | Failure:
        if skip := self._guard.reason_to_skip(devices):
            return skip
        answer = self.runner.run(worker, task, request, f"{action} on {', '.join(ids_of(devices))}")
        if any(device.is_gpu for device in devices):
            worker.note_gpu_work()
        if isinstance(answer, Failure) and answer.kind == "busy" and self._guard.has_room(devices[0], action):
            answer = replace(answer, kind="failed")
        self._guard.note(devices, action, failure_in(answer))
        return answer


def failure_in(answer: object) -> Failure | None:
    return answer if isinstance(answer, Failure) else None


def side_by_side(jobs: Iterable[Callable[[], T]]) -> list[T]:
    """Runs each job in a thread of its own, and gives the results in the jobs' order."""
    results: dict[int, T] = {}
    faults: list[BaseException] = []

    def run(place: int, job: Callable[[], T]) -> None:
        try:
            results[place] = job()
        except BaseException as fault:
            faults.append(fault)

    threads = [threading.Thread(target=run, args=numbered, daemon=True) for numbered in enumerate(jobs)]
    for thread in threads:
        thread.start()
    for thread in threads:
        while thread.is_alive():
            thread.join(SLICE_SECONDS)  # A signal that comes just before an endless wait would wait with it.
    if faults:
        raise faults[0]
    return [results[place] for place in range(len(threads))]


def _hardware(devices: Sequence[Device]) -> set[str]:
    return {device.parent or device.id for device in devices}
