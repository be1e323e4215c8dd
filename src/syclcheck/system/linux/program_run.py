"""Runs the user's program, and reads from the dynamic loader's log how far it got and which drivers it loaded."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from ...errors import BadInput
from ...knowledge import variables
from ...model.program import ProgramRun
from ...processes import commands, limits
from ...processes.supervisor import Supervisor, signal_name
from ..files import children, on_path, read_text

# The program runs with the user's own folders, where it is to leave nothing.
CACHES_OFF = {
    "SYCL_CACHE_PERSISTENT": "0",
    "NEO_CACHE_PERSISTENT": "0",
    "PYOPENCL_NO_CACHE": "1",
    "CUDA_CACHE_DISABLE": "1",
    "AMD_COMGR_CACHE": "0",
}
# '!*:*' and the empty value are parse errors on some releases.
HIDE_EVERYTHING = "level_zero:999"
# A process logs libc's initialiser once for each program that it executes.
NEW_PROGRAM = re.compile(r"calling init: \S*/libc\.so\.6")
LIBSYCL = re.compile(r"calling init: .*/libsycl(-preview)?\.so")
# glibc says this after the last initialiser, just before main.
MAIN = "transferring control:"
ASKED_FOR_DRIVER = re.compile(r"file=(.+) \[\d+\];\s+dynamically loaded by .*/lib(?:OpenCL|ze_loader)[^/]*\.so")
OWN_BACKEND = re.compile(r"calling init: (.*/lib(?:ur_adapter|pi)_(?:cuda|hip|native_cpu|offload)\.so.*)")


def run_program(
    supervisor: Supervisor, command: Sequence[str], timeout: float, devices_visible: bool
) -> tuple[ProgramRun, list[str]]:
    """Also gives the files whose initialisers were running when a process that had loaded libsycl stopped."""
    logs = supervisor.folder()
    environment = dict(os.environ) if devices_visible else _with_no_device(supervisor.folder())
    environment |= {**CACHES_OFF, "LD_DEBUG": "libs,files", "LD_DEBUG_OUTPUT": f"{logs}/loader"}
    try:
        ended = commands.run(supervisor, command, environment, timeout)
    except BlockingIOError:
        raise
    except OSError as error:
        raise BadInput(f"{command[0]} cannot be run: {error.strerror}") from None
    limits.rule_out(supervisor, something_broke=False)  # A log that was cut short would show less than happened.

    programs = [program for log in children(logs) for program in NEW_PROGRAM.split(read_text(log))]
    with_sycl = [program for program in programs if LIBSYCL.search(program)]
    stopped = [program for program in with_sycl if MAIN not in program]
    # A forked child goes on in its parent's log, so drivers are looked for in every program's.
    drivers = dict.fromkeys(driver for program in programs for driver in _drivers_loaded(program))
    run = ProgramRun(
        devices_visible=devices_visible,
        status=ended.status,
        signal=signal_name(ended.status),
        loaded_sycl=bool(with_sycl),
        reached_main=not stopped if with_sycl else None,
        drivers_loaded=tuple(drivers),
        output=ended.output,
    )
    return run, [on_path(file) or file for program in stopped for file in _initialising(program)]


def _with_no_device(empty_folder: str) -> dict[str, str]:
    """A script may set a selector of its own, so the drivers are taken away as well."""
    unset = (*variables.SYCL_FILTERS, "OCL_ICD_FILENAMES")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    no_drivers = {"OCL_ICD_VENDORS": empty_folder, "ZE_ENABLE_ALT_DRIVERS": os.devnull}
    return environment | no_drivers | {variables.SELECTOR: HIDE_EVERYTHING}


def _drivers_loaded(log: str) -> list[str]:
    asked_for = [name for name in ASKED_FOR_DRIVER.findall(log) if "_layer.so" not in name]
    found = [name for name in asked_for if re.search(rf"calling init: .*{re.escape(os.path.basename(name))}", log)]
    return [*found, *OWN_BACKEND.findall(log)]


def _initialising(log: str) -> list[str]:
    return re.findall("initialize program: (.+)", log) or re.findall("calling init: (.+)", log)
