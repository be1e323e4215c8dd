"""Collects the facts about a user's own program."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from msgspec.structs import replace

from ..errors import BadInput
from ..host import elf, loader
from ..host.files import children, on_path, read_text
from ..host.runtimes import Install
from ..model import variables
from ..model.facts import Linkage, Program, ProgramRun, Snapshot
from ..processes import commands
from ..processes.supervisor import SUPERVISOR, signal_name
from .bench import Progress
from .launch import CACHES_OFF
from .plan import Plan
from .snapshot import collect

# '!*:*' and the empty value are parse errors on some releases.
HIDE_EVERYTHING = "level_zero:999"


def examine(command: Sequence[str], run: bool, timeout: float, progress: Progress) -> Snapshot:
    path = os.path.abspath(command[0]) if os.path.exists(command[0]) else on_path(command[0])
    if not path or not os.path.isfile(path):
        raise BadInput(f"{command[0]}: {'it is not a file' if path else 'no such file, here or on PATH'}")
    if run and not os.access(path, os.X_OK):
        raise BadInput(f"{command[0]} is not executable")
    program, linkage, installs = Program(path=path), Linkage(path=path), []
    if elf.is_elf(path):
        # $ORIGIN is the folder of the file itself, not of a link to it.
        program, linkage = elf.describe(path), loader.trace(os.path.realpath(path), os.environ)
        needs = program.needs or next((name for name in linkage.resolved if name.startswith("libsycl.so.")), None)
        program = replace(program, needs=needs)
        if needs and (library := linkage.resolved.get(needs)):
            if (real_name := elf.soname(library)) != needs:
                program = replace(program, mislabelled=real_name)
            else:
                installs = [Install(library, int(needs.rpartition(".")[2]), "what the program would load", active=True)]
    elif not run:
        raise BadInput(f"{command[0]} is not an executable or shared library in ELF format; for a script, use --run")
    snapshot = collect(Plan(timeout=timeout), lambda _: (), progress, installs)
    if run:
        progress("run it with no device")
        first, loaded = _run([path, *command[1:]], timeout, devices_visible=False)
        program = replace(program, runs=(first,))
        if first.reached_main is False:
            policy = any(map(elf.builds_onedpl_queue, loaded))
            control, _ = _run([path, *command[1:]], timeout, devices_visible=True)
            program = replace(program, runs=(first, control), has_onedpl_policy=policy)
    return replace(snapshot, program=program, linkages=(linkage, *snapshot.linkages))


def _run(command: Sequence[str], timeout: float, devices_visible: bool) -> tuple[ProgramRun, list[str]]:
    """Also gives the files whose initialisers were running when a process that had loaded libsycl stopped."""
    folder = SUPERVISOR.folder()
    # glibc's log says "transferring control" after the last initialiser, just before main.
    environment = {**os.environ, **CACHES_OFF, "LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": f"{folder}/loader"}
    if not devices_visible:
        environment = {name: value for name, value in environment.items() if name not in variables.SYCL_FILTERS}
        environment[variables.SELECTOR] = HIDE_EVERYTHING
    try:
        ended = commands.run(command, environment, timeout)
    except OSError as error:
        raise BadInput(f"{command[0]} cannot be run: {error.strerror}") from None
    # A process logs libc's initialiser once for each program that it executes.
    starts = [start for log in children(folder) for start in re.split(r"calling init: \S*/libc\.so\.6", read_text(log))]
    with_sycl = [start for start in starts if re.search(r"calling init: .*/libsycl(-preview)?\.so", start)]
    stopped = [start for start in with_sycl if "transferring control:" not in start]
    files = [
        file
        for start in stopped
        for file in re.findall("initialize program: (.+)", start) or re.findall("calling init: (.+)", start)
    ]
    run = ProgramRun(
        devices_visible=devices_visible,
        status=ended.status,
        signal=signal_name(ended.status),
        loaded_sycl=bool(with_sycl),
        reached_main=not stopped if with_sycl else None,
        output=ended.output,
    )
    return run, [on_path(file) or file for file in files]
