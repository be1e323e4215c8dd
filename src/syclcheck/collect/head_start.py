"""Starts the first worker before the command line is parsed: loading drivers takes as long as importing click.

This one worker is forked, which saves starting an interpreter. That is safe because there are no threads yet.
"""

from __future__ import annotations

import os
import sys

from ..host import runtimes
from ..processes.supervisor import SUPERVISOR, forbid_core_dumps
from ..worker.serve import serve
from .launch import for_runtime

# With these the first worker is another, or there is none.
CHANGE_THE_START = ("--runtime", "--ignore-device-selectors", "--assume-gpus", "--help", "-h")

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO


class ForkedWorker:
    """The part of subprocess.Popen that a Worker uses."""

    def __init__(self) -> None:
        (their_input, our_output), (our_input, their_output) = os.pipe(), os.pipe()
        self.pid = os.fork()
        if not self.pid:
            try:
                os.setsid()
                SUPERVISOR.release_signals()
                os.dup2(their_input, 0)
                os.dup2(their_output, 1)
                os.closerange(3, max(their_input, our_output, our_input, their_output) + 1)
                from ..worker import sycl_devices  # noqa: F401

                serve()
            finally:
                os._exit(1)
        os.close(their_input)
        os.close(their_output)
        self.stdin: IO[bytes] | None = os.fdopen(our_output, "wb", 0)
        self.stdout: IO[bytes] | None = os.fdopen(our_input, "rb", 0)
        self.returncode: int | None = None

    def poll(self) -> int | None:
        if self.returncode is None and (ended := os.waitpid(self.pid, os.WNOHANG))[0]:
            self.returncode = os.waitstatus_to_exitcode(ended[1])
        return self.returncode


def begin(command: str, arguments: list[str]) -> None:
    if sys.platform != "linux":
        return
    if any(argument.partition("=")[0] in CHANGE_THE_START for argument in arguments):
        return
    for install in runtimes.choose(())[:1]:
        launch = for_runtime(install, traced=command == "probe")
        # The loader read this variable when the process started.
        if not install.untestable and launch.environment.get("LD_LIBRARY_PATH") == os.environ.get("LD_LIBRARY_PATH"):
            forbid_core_dumps()
            with SUPERVISOR.uninterrupted:
                SUPERVISOR.adopt(forked := ForkedWorker())
            from . import process

            process.head_start(launch, forked, "sycl_devices.list_devices")
