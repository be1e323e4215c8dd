"""Every trick that makes syclcheck start fast is here, or is there for the sake of this module.

The terse `list` must take half as long as `python -m dpctl -f`, and loading the drivers takes as long as importing
click. So the first worker is forked before the command line is parsed, and lists the devices meanwhile. Forking saves
starting an interpreter, and is safe because there are no threads yet.

The modules that this one imports, and the workers, therefore import almost nothing: no typing, enum, dataclasses, re or
msgspec. They guard their annotations with a plain `TYPE_CHECKING = False`. Commands import their machinery only when
they run. tests/unit/test_imports.py holds all of that in place.
"""

from __future__ import annotations

import gc
import os

from .processes.worker_start import StartedWorker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import IO

    from .processes.supervisor import Supervisor
    from .system.protocol import System

# Whether each command's workers trace libsycl's calls.
TRACED = {"list": False, "probe": True}
# With these, no worker may load the active runtime. A worker that merely goes unused needs no entry.
NO_EARLY_WORKER = ("--runtime", "--assume-gpus", "--help", "-h")


class ForkedChild:
    """The part of subprocess.Popen that syclcheck uses."""

    def __init__(self, supervisor: Supervisor) -> None:
        (their_input, our_output), (our_input, their_output) = os.pipe(), os.pipe()
        self.pid = os.fork()
        if not self.pid:
            _become_worker(supervisor, their_input, their_output, max(our_output, our_input, their_output))
        os.close(their_input)
        os.close(their_output)
        self.stdin: IO[bytes] | None = os.fdopen(our_output, "wb", 0)
        self.stdout: IO[bytes] | None = os.fdopen(our_input, "rb", 0)
        self.returncode: int | None = None

    def poll(self) -> int | None:
        try:
            if self.returncode is None and (ended := os.waitpid(self.pid, os.WNOHANG))[0]:
                self.returncode = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:  # Another thread, or the code that a signal interrupted, has just seen it end.
            return self.returncode or 0
        return self.returncode


def put_off_garbage_collection() -> None:
    """Imports make many objects and no garbage, and by default every 700 objects start a collection."""
    gc.set_threshold(100_000)


def start_listing_early(system: System, arguments: Sequence[str]) -> StartedWorker | None:
    command = arguments[0] if arguments else ""
    if command not in TRACED or not system.can_fork:
        return None
    if any(argument.partition("=")[0] in NO_EARLY_WORKER for argument in arguments):
        return None
    installs = system.installs_to_test(())
    if not installs or installs[0].untestable:
        return None
    spec = system.worker_spec(installs[0], traced=TRACED[command])
    # A fork keeps the library path that the loader read when this process started.
    if spec.environment.get("LD_LIBRARY_PATH") != os.environ.get("LD_LIBRARY_PATH"):
        return None
    supervisor = system.supervisor
    with supervisor.uninterrupted:
        supervisor.adopt(child := ForkedChild(supervisor))
    return StartedWorker(child, spec, supervisor.folder())


def _become_worker(supervisor: Supervisor, requests: int, replies: int, last_descriptor: int) -> None:
    try:
        os.setsid()
        supervisor.release_signals()
        os.dup2(requests, 0)
        os.dup2(replies, 1)
        os.closerange(3, last_descriptor + 1)
        from .worker.libsycl.devices import list_devices
        from .worker.serve import serve

        serve(first_task=list_devices)
    finally:
        os._exit(1)
