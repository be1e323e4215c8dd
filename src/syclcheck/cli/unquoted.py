"""Notices a count that the shell ate: unquoted, `--expect gpu>=2` is `--expect gpu` with its output sent to =2."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Sequence

from ..errors import BadInput
from ..model.expectations import ASPECTS
from ..system.protocol import System

EATEN_NAME = re.compile(r"(=[\w.]*|\d{1,4})(,.*)?")
# The kernel counts a process's age and a file's time in ticks of up to 10 ms.
CLOCK_TICKS_SECONDS = 0.03
SRUN_START_SECONDS = 300


def refuse_eaten_counts(expectations: Sequence[str], system: System) -> None:
    bare = [text for text in expectations if "=" not in text]
    if bare and (name := _redirected_to(system) or _made_for_this_command(system)):
        counted = next((text for text in reversed(bare) if text.lower() not in ASPECTS), bare[-1])
        meant = f"{counted}>={name[1:] or 'N'}" if name.startswith("=") else f"{counted}>={int(name.split(',')[0]) + 1}"
        raise BadInput(
            f"the shell took '>{name}' as an order to write a file named '{name}', so only '{counted}' would have "
            f"been checked. Delete that file, and put quotes around the expectation: --expect '{meant}'"
        )


def _redirected_to(system: System) -> str | None:
    name = os.path.basename(system.standard_output_file() or "")
    return name if EATEN_NAME.fullmatch(name) else None


def _made_for_this_command(system: System) -> str | None:
    """After a second redirection, or under srun, the file is there although it is not our standard output."""
    leeway = SRUN_START_SECONDS if "SLURM_STEP_ID" in os.environ else CLOCK_TICKS_SECONDS
    for name in glob.glob("=*"):
        is_a_count = re.fullmatch(r"=\d*(,.*)?", name)  # Not the =2.0 that an unquoted `pip install` leaves.
        if is_a_count and os.lstat(name).st_mtime >= system.process_start_time() - leeway:
            return name
    return None
