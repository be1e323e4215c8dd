"""Recognises a full disk or a limit on processes, which make drivers fail in ways that look like their own fault."""

from __future__ import annotations

import errno
import os
import threading

from ..errors import BadInput, CannotTell, Stop
from .supervisor import Supervisor

# The runtime's traces need this much, and a driver's compiler this much while it builds.
ROOM_FOR_TRACES = 256 * 2**10
ROOM_FOR_BUILDS = 8 * 2**20
# A CPU driver starts a thread for each core, besides these.
SPARE_THREADS = 8
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def rule_out(supervisor: Supervisor, something_broke: bool) -> None:
    """Called after the experiments. Raises if a limit could have spoilt them."""
    try:
        with open(os.path.join(supervisor.folder(), "room"), "wb") as file:
            file.write(bytes(ROOM_FOR_BUILDS if something_broke else ROOM_FOR_TRACES))
    except OSError as error:
        raise _no_room(error) from None
    if something_broke and not _can_start_threads(usable_cores() + SPARE_THREADS):
        raise _too_few_processes()


def cause_of(error: Exception) -> Stop | None:
    """What to tell the user of an error that comes from the system. None if it is a fault in syclcheck."""
    if isinstance(error, BlockingIOError) or str(error) == "can't start new thread":
        return _too_few_processes()
    if not isinstance(error, OSError):
        return None
    if error.errno in NO_ROOM or "No usable temporary directory" in str(error):
        return _no_room(error)
    if error.errno == errno.EMFILE:
        return CannotTell("syclcheck may not open enough files here to test the devices. Raise `ulimit -n`.")
    if isinstance(error, FileNotFoundError) and not _has_working_directory():
        return BadInput("the working directory has been deleted. Change to a folder that exists, and run it again.")
    return BadInput(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _no_room(error: OSError) -> CannotTell:
    if error.errno == errno.EFBIG:
        return CannotTell("the limit on file sizes is too low to test the devices. Raise `ulimit -f`.")
    variable = "TEMP" if os.name == "nt" else "TMPDIR"
    return CannotTell(
        f"syclcheck cannot write its temporary files in {os.environ.get(variable) or '/tmp'} ({error.strerror}), "
        f"so it cannot tell whether the devices work. Make room there, or set {variable} to another folder."
    )


def _too_few_processes() -> CannotTell:
    return CannotTell(
        "syclcheck may not start enough processes and threads here, so it cannot tell whether the devices work. "
        "Raise `ulimit -u`, or the container's or job's limit on processes."
    )


def usable_cores() -> int:
    """A scheduler gives a job fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _can_start_threads(count: int) -> bool:
    release = threading.Event()
    try:
        for _ in range(count):
            threading.Thread(target=release.wait, daemon=True).start()
    except RuntimeError:
        return False
    finally:
        release.set()
    return True


def _has_working_directory() -> bool:
    try:
        return bool(os.getcwd())
    except FileNotFoundError:
        return False
