"""Runs tasks for one runtime and records each as a Trial."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import msgspec

from ..model.facts import Device, Environment, Trial
from ..processes.supervisor import SLICE_SECONDS
from .launch import Launch
from .process import Worker

T = TypeVar("T")
Progress = Callable[[str], None]


class Bench:
    def __init__(self, runtime: str | None, timeout: float, progress: Progress) -> None:
        self.runtime = runtime
        self.timeout = timeout
        self.progress = progress
        self.trials: list[Trial] = []
        self._busy: dict[str, str] = {}
        self._stuck: list[tuple[str | None, set[str]]] = []

    def another(self) -> Bench:
        """For work on other devices, side by side; `trials` then keep a fixed order."""
        return Bench(self.runtime, self.timeout, self.progress)

    def call(self, worker: Worker, task: str, experiment: str, **arguments: Any) -> dict[str, Any]:
        self.progress(experiment)
        return worker.call(task, self.timeout, **arguments)

    def record(self, experiment: str, result: Mapping[str, Any], **fields: Any) -> Trial:
        known = {name: value for name, value in result.items() if name in Trial.__struct_fields__ and name != "devices"}
        trial = msgspec.convert({**known, **fields, "experiment": experiment, "runtime": self.runtime}, Trial)
        self.trials.append(trial)
        return trial

    def run(self, worker: Worker, task: str, experiment: str, subject: str = "", **arguments: Any) -> Trial:
        return self.record(experiment, self.call(worker, task, experiment, **arguments), subject=subject)

    def run_alone(self, launch: Launch, task: str, experiment: str, subject: str = "", **arguments: Any) -> Trial:
        worker = Worker(launch)
        try:
            return self.run(worker, task, experiment, subject, **arguments)
        finally:
            worker.close()

    def run_on(
        self,
        worker: Worker,
        task: str,
        experiment: str,
        address_of: Callable[[Device], object],
        devices: Sequence[Device],
        targets: Sequence[Device] = (),
        subject: str = "",
        environment: Environment | None = None,
        **arguments: Any,
    ) -> Trial:
        """An experiment on devices. One that hung or is full is left alone, as is a backend that hung twice."""
        ids = {"devices": [device.id for device in devices], "targets": [device.id for device in targets]}
        hardware = {device.parent or device.id for device in devices}
        backend = devices[0].backend
        if any(stuck <= hardware for _, stuck in self._stuck) or sum(b == backend for b, _ in self._stuck) > 1:
            result: dict[str, Any] = {"outcome": "skipped", "message": "an earlier experiment hung"}
        elif busy := next((self._busy[d.physical_id] for d in devices if d.physical_id in self._busy), None):
            result = {"outcome": "busy", "message": busy}
        else:
            arguments["devices"] = tuple(map(address_of, devices))
            if targets:
                arguments["targets"] = tuple(map(address_of, targets))
            result = self.call(worker, task, f"{experiment} on {', '.join(ids['devices'])}", **arguments)
            if any(device.is_gpu for device in devices):
                worker.note_gpu_work()
        if result["outcome"] == "busy" and len(devices) == 1:
            self._busy[devices[0].physical_id] = result["message"]
        if result["outcome"] == "hung":
            self._stuck.append((backend, hardware))
        return self.record(experiment, result, subject=subject, environment=environment or {}, **ids)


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
