"""Gives a worker's process its scratch folder and its set-up, be it forked early or spawned later."""

from __future__ import annotations

import marshal
import os

from .scratch_variables import writing_only_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..worker.protocol import Setup
    from .supervisor import Child
    from .worker_spec import WorkerSpec


class StartedWorker:
    def __init__(self, child: Child, spec: WorkerSpec, folder: str) -> None:
        self.child = child
        self.spec = spec
        self.log = log_in(folder)
        setup: Setup = {
            "log": self.log,
            "environment": writing_only_in(folder, spec.environment),
            "libraries": spec.libraries,
        }
        self.send(setup)

    def send(self, message: object) -> None:
        assert self.child.stdin
        try:  # noqa: SIM105
            self.child.stdin.write(marshal.dumps(message))  # type: ignore[arg-type]
        except OSError:
            pass  # It has died, which the wait for its answer finds out.

    def hang_up(self) -> None:
        """Left to the garbage collector, the pipe would raise a ResourceWarning in a program that calls syclcheck."""
        assert self.child.stdin
        self.child.stdin.close()


def log_in(folder: str) -> str:
    """Where all that the worker's libraries print goes."""
    return os.path.join(folder, "output")
