"""How a task went wrong."""

from __future__ import annotations

from typing import Literal

import msgspec

FailureKind = Literal[
    "failed",  # The driver or the runtime gave an error.
    "wrong",  # It ran, and gave wrong numbers.
    "crashed",
    "hung",
    "busy",  # The device is full, or held by another job.
    "skipped",  # It could not be tried.
    "error",  # A fault of syclcheck's own.
]
# What a worker announces before it does it, so that a crash can be placed.
Step = Literal[
    "start",
    "load",
    "import",
    "start Level Zero",
    "start CUDA",
    "list OpenCL devices",
    "list SYCL devices",
    "list the devices again",
    "describe the devices",
    "choose the default device",
    "create sub-devices",
    "create a context",
    "allocate",
    "build",
    "build from source",
    "compile",
    "link",
    "launch",
    "copy",
    "use a buffer",
    "check the numbers",
    "run ocloc",
    "run",
]


class Failure(msgspec.Struct, frozen=True):
    kind: FailureKind
    message: str = ""
    step: Step | None = None
    library: str = ""  # The file name of what the step "load" was loading.
    signal: str | None = None
    log: str = ""

    @property
    def is_fault(self) -> bool:
        """Whether something really broke, as opposed to syclcheck not getting to know."""
        return self.kind in ("failed", "wrong", "crashed", "hung")

    @property
    def is_death(self) -> bool:
        return self.kind in ("crashed", "hung")

    @property
    def place(self) -> str:
        return f"{self.step or ''} {self.library}".strip()
