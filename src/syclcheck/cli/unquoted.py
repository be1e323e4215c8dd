"""Notices a count that the shell ate: unquoted, `--expect gpu>=2` is `--expect gpu` with its output sent to =2."""

from __future__ import annotations

import glob
import os
import re
import sys
import time
from collections.abc import Sequence

from ..errors import BadInput

EATEN_NAME = re.compile(r"(=\d[\w.]*|\d{1,2})(,.*)?")
# The kernel counts a process's age and a file's time in ticks of up to 10 ms.
CLOCK_TICKS_SECONDS = 0.03


def refuse_eaten_counts(expectations: Sequence[str]) -> None:
    bare = [text for text in expectations if "=" not in text]
    if bare and (name := _redirected_to() or _made_for_this_command()):
        meant = f"{bare[-1]}>={name.lstrip('=')}"
        raise BadInput(
            f"the shell took '>{name}' as an order to write a file named '{name}', so only '{bare[-1]}' would have "
            f"been checked. Delete that file, and put quotes around the expectation: --expect '{meant}'"
        )


def _redirected_to() -> str | None:
    name = os.path.basename(os.path.realpath("/dev/fd/1"))
    is_named_file = os.path.isfile("/dev/fd/1") and name != "1"  # Where it is no link, the number itself comes back.
    return name if is_named_file and EATEN_NAME.fullmatch(name) else None


def _made_for_this_command() -> str | None:
    """After a second redirection, or under srun, the file is there although it is not our standard output."""
    for name in filter(EATEN_NAME.fullmatch, glob.glob("=*")):
        if "SLURM_STEP_ID" in os.environ or os.lstat(name).st_mtime >= _process_start() - CLOCK_TICKS_SECONDS:
            return name
    return None


def _process_start() -> float:
    if sys.platform != "linux":
        return time.time()
    with open("/proc/self/stat") as stat:
        start_ticks = int(stat.read().rpartition(")")[2].split()[19])
    return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + start_ticks / os.sysconf("SC_CLK_TCK")
