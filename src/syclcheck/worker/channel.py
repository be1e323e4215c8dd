"""A worker's end of its conversation with the parent. A process has one, so it lives in this module."""

from __future__ import annotations

import marshal
import os

from ..core_dumps import forbid_core_dumps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

    from ..model.failure import FailureKind, Step
    from .protocol import Libraries, Setup

_replies: BinaryIO
_setup: Setup
_task_log_start = 0


class TaskFailed(Exception):
    """The task ends early, in an orderly way."""

    def __init__(self, message: str, kind: FailureKind = "failed", log: str = "") -> None:
        super().__init__(message)
        self.kind = kind
        self.log = log


class WorkerDied(Exception):
    """On Windows, what would have ended a program. With no signal it is a C++ exception, which one could catch."""

    def __init__(self, message: str = "", signal: str | None = None) -> None:
        super().__init__(message)
        self.signal = signal


def connect() -> BinaryIO:
    """Takes the set-up from the parent, and gives the stream that the requests come on."""
    global _replies, _setup
    requests, _replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    _setup = marshal.load(requests)
    forbid_core_dumps()  # A program that calls syclcheck keeps its own limit, so it is not inherited.
    os.chdir(os.path.dirname(_setup["log"]))
    os.environ.update(_setup["environment"])
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # Runtimes print traces and warnings on stdout, so it joins stderr in the log.
    log = os.open(_setup["log"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    os.dup2(log, 1)
    os.dup2(log, 2)
    return requests


def libraries() -> Libraries:
    return _setup["libraries"]


def begin_task() -> None:
    global _task_log_start
    _task_log_start = os.fstat(2).st_size


def task_output() -> str:
    """What libraries have printed since the current task began."""
    with open(_setup["log"], "rb") as log:
        log.seek(_task_log_start)
        return log.read().decode(errors="replace").replace("\r\n", "\n")


def announce(step: Step, library: str = "") -> None:
    """Says what comes next, so that the parent can name it after a crash."""
    send("step", (step, library))


def send(kind: str, content: object) -> None:
    _replies.write(marshal.dumps((kind, content)))  # type: ignore[arg-type]
    _replies.flush()
