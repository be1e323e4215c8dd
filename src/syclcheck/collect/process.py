"""The parent's end of a worker: sends tasks, enforces the time limit, and turns a death into a result."""

from __future__ import annotations

import marshal
import os
import sys
import threading
import time
from queue import Empty, SimpleQueue

from ..processes.output import last_lines
from ..processes.supervisor import SUPERVISOR, reap, signal_name, slices

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any

    from ..processes.supervisor import Child
    from .launch import Launch

LOG_BYTES_KEPT = 32 * 1024
MESSAGE_LINES_KEPT = 6
# After a launch, Intel's driver keeps a discrete GPU spinning on its submission ring for 5 ms.
GPU_SETTLE_SECONDS = 0.02
_BOOTSTRAP = "import sys; sys.path += sys.argv[1:]; from syclcheck.worker.serve import serve; serve()"
# Lines of the runtimes' call traces, which are not messages.
_TRACE_STARTS = (
    "--->",
    "<---",
    "\t<",
    "\t[out]",
    "\tpi_",
    ") --->",
    "UR --->",
    "UR <---",
    "SYCL_PI_TRACE[",
    "<LOADER>[I",
)

_head_starts: list[Worker] = []


class Worker:
    """Starts its process on the first task, and again after each crash."""

    def __init__(self, launch: Launch, forked: Child | None = None) -> None:
        self.launch = launch
        self._forked = forked
        self._child: Child | None = None
        self._replies: SimpleQueue[tuple[str, Any]] = SimpleQueue()
        self._pending: str | None = None
        self._log = ""
        self._log_start = 0
        self._gpu_idle_at = 0.0

    def call(self, task: str, seconds: float, **arguments: Any) -> dict[str, Any]:
        if self._pending != task:
            self._request(task, arguments)
        self._pending = None
        step = "start"
        while True:
            kind, content = self._next_reply(seconds)
            if kind == "hung":
                return self._death(step, hung_after=seconds)
            if kind == "done":
                result: dict[str, Any] = content
                if result["outcome"] != "ok":
                    result = {"step": step, **result, "log": result.get("log") or self._output()}
                return {**result, "log": last_lines(result.get("log", ""), LOG_BYTES_KEPT)}
            if kind == "ended":
                return self._death(step)
            step = content

    def note_gpu_work(self) -> None:
        self._gpu_idle_at = time.monotonic() + GPU_SETTLE_SECONDS

    def close(self) -> None:
        if child := self._child:
            self._child = self._pending = None
            time.sleep(max(self._gpu_idle_at - time.monotonic(), 0))
            SUPERVISOR.stop(child)

    def _next_reply(self, seconds: float) -> tuple[str, Any]:
        for pause in slices(seconds):
            try:
                return self._replies.get(timeout=pause)
            except Empty:
                # A process that the driver forked would hold the channel open after the worker's death.
                if self._child and self._child.poll() is not None:
                    SUPERVISOR.stop(self._child)
        return "ended" if self._child and self._child.poll() is not None else "hung", None

    def _request(self, task: str, arguments: dict[str, Any]) -> None:
        child = self._child or self._start()
        self._pending, self._log_start = task, os.path.getsize(self._log)
        _send(child, (task, arguments))

    def _start(self) -> Child:
        folder = SUPERVISOR.folder()
        self._log, environment = os.path.join(folder, "output"), self.launch.environment_in(folder)
        with open(self._log, "ab") as log:
            self._child = child = self._forked or _spawn(environment, folder, log)
        self._forked, self._replies = None, SimpleQueue()
        _send(child, {**self.launch.settings, "log": self._log, "environment": environment})
        threading.Thread(target=_listen, args=(child.stdout, self._replies), daemon=True).start()
        return child

    def _death(self, step: str, hung_after: float | None = None) -> dict[str, Any]:
        child = self._child
        assert child
        if hung_after is None:
            reap(child)
        self.close()
        output = self._output()
        result = {"step": step, "log": output, "message": _own_words(output)}
        if hung_after is not None:
            return result | {
                "outcome": "hung",
                "message": f"no answer in {hung_after:g} s. {result['message']}".strip(),
            }
        if "terminate called after throwing an instance of 'sycl::" in output and "what():" in output:
            # An exception that a program could have caught.
            return result | {"outcome": "failed", "message": output.rpartition("what():")[2].strip()[:2000]}
        ending = signal_name(child.returncode) or f"exit status {child.returncode}"
        return result | {"outcome": "crashed", "signal": ending}

    def _output(self) -> str:
        with open(self._log, "rb") as log:
            size = log.seek(0, os.SEEK_END)
            # A compiler's errors can be longer than what is kept, and the exception's first words must not be cut.
            log.seek(max(self._log_start, size - 16 * LOG_BYTES_KEPT))
            text = log.read().decode(errors="replace")
        thrown = text.rfind("terminate called after throwing")
        end = thrown + LOG_BYTES_KEPT // 2 if thrown >= 0 else len(text)
        return last_lines(text[:end], LOG_BYTES_KEPT)


def head_start(launch: Launch, forked: Child, task: str) -> None:
    """Begins a task that is sure to be wanted, while the main process is still importing."""
    _head_starts.append(worker := Worker(launch, forked))
    worker._request(task, {})


def worker_for(launch: Launch) -> Worker:
    for worker in _head_starts:
        if vars(worker.launch) == vars(launch):
            _head_starts.remove(worker)
            return worker
    return Worker(launch)


def _spawn(environment: dict[str, str], folder: str, log: IO[bytes]) -> Child:
    from subprocess import PIPE

    # `python -m` puts the working directory first on the path, and nothing is to be loaded from there.
    own = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    command = [sys.executable, "-I", "-S", "-c", _BOOTSTRAP, own, *filter(os.path.isabs, sys.path[1:])]
    return SUPERVISOR.start(command, environment, cwd=folder, stdin=PIPE, stdout=PIPE, stderr=log, bufsize=0)


def _send(child: Child, content: Any) -> None:
    assert child.stdin
    try:  # noqa: SIM105
        child.stdin.write(marshal.dumps(content))
    except OSError:
        pass  # It has died, which the listener reports.


def _listen(channel: IO[bytes], replies: SimpleQueue[tuple[str, Any]]) -> None:
    with open(channel.fileno(), "rb", closefd=False) as buffered, channel:
        try:
            while True:
                replies.put(marshal.load(buffered))
        except (EOFError, ValueError, TypeError):
            replies.put(("ended", None))


def _own_words(output: str) -> str:
    lines = [line for line in output.splitlines() if line.strip() and not line.lstrip(" ").startswith(_TRACE_STARTS)]
    return last_lines("\n".join(lines[-MESSAGE_LINES_KEPT:]), 2000)
