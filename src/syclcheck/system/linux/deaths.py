"""What it means that a worker's process ended in the middle of a task."""

from __future__ import annotations

from ...model.failure import Failure
from ...processes.supervisor import cause_of_death

# ctypes cannot catch a C++ exception, so libstdc++ prints it and aborts.
UNCAUGHT_SYCL_EXCEPTION = "terminate called after throwing an instance of 'sycl::"
# Once it is loaded, Intel's CPU driver adds this to every abort.
CRASH_HANDLERS_PLEA = "PLEASE submit a bug report"
LONGEST_MESSAGE = 2000


def failure_of(status: int | None, output: str) -> Failure:
    if UNCAUGHT_SYCL_EXCEPTION in output and "what():" in output:
        # A program could have caught it, so it is an error and no crash.
        message = output.rpartition("what():")[2].partition(CRASH_HANDLERS_PLEA)[0]
        return Failure("failed", message.strip()[:LONGEST_MESSAGE])
    return Failure("crashed", signal=cause_of_death(status))
