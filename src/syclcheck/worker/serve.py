"""A worker's main loop: runs one task at a time for the parent and reports on a channel of its own."""

from __future__ import annotations

import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, BinaryIO, TypeVar

    T = TypeVar("T")

settings: dict[str, Any] = {}
_channel: BinaryIO
_kept: dict[object, Any] = {}
_log_start = 0


class Refused(Exception):
    """The task ended early in an orderly way; `outcome` is a model Outcome."""

    def __init__(self, message: str, outcome: str = "failed", log: str = "") -> None:
        super().__init__(message)
        self.outcome = outcome
        self.log = log


def step(name: str) -> None:
    """Announces what comes next, so that the parent can name it after a crash."""
    _send("step", name)


def keep(key: object, make: Callable[[], T]) -> T:
    """Makes a thing once per process. A worker restarted after a crash makes it again."""
    if key not in _kept:
        _kept[key] = make()
    made: T = _kept[key]
    return made


def task_output() -> str:
    """What libraries have printed since the current task began."""
    with open(settings["log"], "rb") as log:
        log.seek(_log_start)
        return log.read().decode(errors="replace")


def serve() -> None:
    global _channel, _log_start
    requests, _channel = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    settings.update(marshal.load(requests))
    os.chdir(os.path.dirname(settings["log"]))
    os.environ.update(settings["environment"])
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # Runtimes print traces and warnings on stdout, so it joins stderr in the log.
    log = os.open(settings["log"], os.O_WRONLY | os.O_APPEND)
    os.dup2(log, 1)
    os.dup2(log, 2)
    while requests.peek(1):
        task, arguments = marshal.load(requests)
        _log_start = os.fstat(2).st_size
        _send("done", _run(task, arguments))
    os._exit(0)  # Drivers' exit handlers are slow, and some crash.


def _run(task: str, arguments: dict[str, Any]) -> dict[str, Any]:
    module, function = f"{__package__}.{task}".rsplit(".", 1)
    from .libraries import preload

    try:
        # Before the import: pyopencl would bring the system's libstdc++ in place of the tested environment's.
        keep("preloaded", preload)
        __import__(module)
        return {"outcome": "ok", **(getattr(sys.modules[module], function)(**arguments) or {})}
    except Refused as refusal:
        return {"outcome": refusal.outcome, "message": str(refusal), "log": refusal.log}
    except Exception as fault:
        return {"outcome": "error", "message": f"{type(fault).__name__}: {fault}"}


def _send(kind: str, content: Any) -> None:
    _channel.write(marshal.dumps((kind, content)))
    _channel.flush()
