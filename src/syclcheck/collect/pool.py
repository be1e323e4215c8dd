"""The parent's end of the workers: sends typed tasks, enforces the time limit, and turns a death into a Failure."""

from __future__ import annotations

import marshal
import os
import sys
import threading
import time
from queue import Empty, SimpleQueue
from typing import IO, TYPE_CHECKING, Any

from ..processes.output import LOG_BYTES_KEPT, last_lines
from ..processes.scratch_variables import writing_only_in
from ..processes.supervisor import reap, slices
from ..processes.worker_spec import WorkerSpec
from ..processes.worker_start import StartedWorker, log_in
from ..worker.protocol import LIST_SYCL, Reply, Request, Task

if TYPE_CHECKING:
    from ..model.failure import Failure, Step
    from ..system.protocol import System

# After a launch, Intel's driver keeps a discrete GPU spinning on its submission ring for 5 ms.
GPU_SETTLE_SECONDS = 0.02
BOOTSTRAP = "import sys; sys.path += sys.argv[1:]; from syclcheck.worker.serve import serve; serve()"
Message = tuple[str, Any]


class WorkerPool:
    def __init__(self, system: System, early_worker: StartedWorker | None = None) -> None:
        self.system = system
        self._early_worker = early_worker

    def worker(self, spec: WorkerSpec) -> Worker:
        return Worker(self.system, spec)

    def worker_for_listing(self, spec: WorkerSpec) -> Worker:
        """Its first task must be LIST_SYCL, which the worker that was started early is already doing."""
        if not self._early_worker or self._early_worker.spec != spec:
            return self.worker(spec)
        early_worker, self._early_worker = self._early_worker, None
        return Worker(self.system, spec, early_worker)


class Worker:
    """Starts its process on the first task, and again after each crash."""

    def __init__(self, system: System, spec: WorkerSpec, already_listing: StartedWorker | None = None) -> None:
        self.spec = spec
        self._system = system
        self._process: StartedWorker | None = None
        self._messages: SimpleQueue[Message] = SimpleQueue()
        self._is_listing_already = bool(already_listing)
        self._task_log_start = 0
        self._gpu_idle_at = 0.0
        if already_listing:
            self._listen_to(already_listing)

    def __enter__(self) -> Worker:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def run(self, task: Task[Request, Reply], request: Request, seconds: float) -> Reply | Failure:
        """`seconds` is for each step, not for the whole task."""
        process = self._send(task, request)
        step: Step = "start"
        library = ""
        kind, content = self._next_message(process, seconds)
        while kind == "step":
            step, library = content
            kind, content = self._next_message(process, seconds)
        if kind == "reply":
            return checked_reply(task, content)
        from . import failures

        return failures.placed(self._failure(process, kind, content, seconds), step, library)

    def note_gpu_work(self) -> None:
        self._gpu_idle_at = time.monotonic() + GPU_SETTLE_SECONDS

    def close(self) -> None:
        if process := self._process:
            self._process, self._is_listing_already = None, False
            time.sleep(max(self._gpu_idle_at - time.monotonic(), 0))
            self._system.supervisor.stop(process.child)
            process.hang_up()

    def _send(self, task: Task[Request, Reply], request: Request) -> StartedWorker:
        process = self._process or self._spawn()
        if self._is_listing_already:
            assert task is LIST_SYCL
            self._is_listing_already = False
        else:
            self._task_log_start = os.path.getsize(process.log)
            process.send((task.function, request))
        return process

    def _spawn(self) -> StartedWorker:
        from subprocess import PIPE

        supervisor = self._system.supervisor
        folder = supervisor.folder()
        # `python -m` puts the working directory first on the path, and nothing is to be loaded from there.
        own_folder = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
        command = [sys.executable, "-I", "-S", "-c", BOOTSTRAP, own_folder, *filter(os.path.isabs, sys.path[1:])]
        environment = writing_only_in(folder, self.spec.environment)
        with open(log_in(folder), "ab") as log:
            child = supervisor.start(command, environment, cwd=folder, stdin=PIPE, stdout=PIPE, stderr=log, bufsize=0)
        return self._listen_to(StartedWorker(child, self.spec, folder))

    def _listen_to(self, process: StartedWorker) -> StartedWorker:
        self._process, self._messages = process, SimpleQueue()
        threading.Thread(target=_forward, args=(process.child.stdout, self._messages), daemon=True).start()
        return process

    def _next_message(self, process: StartedWorker, seconds: float) -> Message:
        for pause in slices(seconds):
            try:
                return self._messages.get(timeout=pause)
            except Empty:
                # A process that the driver forked would hold the channel open after the worker's death.
                if process.child.poll() is not None:
                    self._system.supervisor.stop(process.child)
        return "hung" if process.child.poll() is None else "ended", None

    def _failure(self, process: StartedWorker, kind: str, content: Any, seconds: float) -> Failure:
        from . import failures

        if kind == "failure":
            failure_kind, message, log = content
            return failures.reported(failure_kind, message, log, self._output(process))
        if kind == "ended":
            reap(process.child)
        self.close()
        output = self._output(process)
        if kind == "hung":
            return failures.hung(seconds, output)
        if kind == "death":
            return failures.caught(content[0], content[1], output)
        return failures.died(self._system.failure_of_dead_worker(process.child.returncode, output), output)

    def _output(self, process: StartedWorker) -> str:
        with open(process.log, "a+b") as log:
            log.seek(max(self._task_log_start, log.tell() - 16 * LOG_BYTES_KEPT))
            text = log.read().decode(errors="replace").replace("\r\n", "\n")
        # A compiler's errors can be longer than what is kept, and an exception's first words must not be cut.
        thrown = text.rfind("terminate called after throwing")
        return last_lines(text[: thrown + LOG_BYTES_KEPT // 2] if thrown >= 0 else text, LOG_BYTES_KEPT)


def checked_reply(task: Task[Request, Reply], reply: Reply) -> Reply | Failure:
    """A misspelt key would otherwise read as a fact that is absent."""
    assert isinstance(reply, dict)
    if reply.keys() != task.reply.__annotations__.keys():
        from . import failures

        return failures.misspelt(task.function, sorted(reply))
    return reply


def _forward(channel: IO[bytes], messages: SimpleQueue[Message]) -> None:
    with open(channel.fileno(), "rb", closefd=False) as buffered, channel:
        try:
            while True:
                messages.put(marshal.load(buffered))
        except (EOFError, ValueError, TypeError):
            messages.put(("ended", None))
