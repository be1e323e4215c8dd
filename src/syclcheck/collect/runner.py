"""Runs tasks under the run's time limit."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from typing import TypeVar

from ..model.failure import Failure
from ..model.results import LibraryLoad
from ..processes.supervisor import SLICE_SECONDS
from ..processes.worker_spec import WorkerSpec
from ..worker.protocol import LOAD, LoadRequest, Reply, Request, Task
from .pool import Worker, WorkerPool

T = TypeVar("T")
Progress = Callable[[str], None]


class Runner:
    def __init__(self, pool: WorkerPool, timeout: float, progress: Progress) -> None:
        self.pool = pool
        self.system = pool.system
        self.timeout = timeout
        self.progress = progress
        self._locks: dict[str, threading.Lock] = {}

    def lock_of(self, physical_id: str) -> threading.Lock:
        """Whoever launches on that GPU holds it meanwhile."""
        return self._locks.setdefault(physical_id, threading.Lock())

    def run(self, worker: Worker, task: Task[Request, Reply], request: Request, doing: str) -> Reply | Failure:
        self.progress(doing)
        return worker.run(task, request, self.timeout)

    def run_alone(self, spec: WorkerSpec, task: Task[Request, Reply], request: Request, doing: str) -> Reply | Failure:
        with self.pool.worker(spec) as worker:
            return self.run(worker, task, request, doing)

    def load_alone(self, spec: WorkerSpec, library: str) -> LibraryLoad:
        answer = self.run_alone(spec, LOAD, LoadRequest(library=library), f"load {library}")
        return LibraryLoad(library=library, failure=failure_in(answer))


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
