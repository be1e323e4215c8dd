"""Collects the facts about a user's own program."""

from __future__ import annotations

import os
from collections.abc import Sequence

from msgspec.structs import replace

from ..errors import BadInput
from ..host import elf, loader
from ..host.files import on_path
from ..host.runtimes import Install
from ..model.facts import Linkage, Program, Snapshot
from ..model.libraries import LOADER_GAVE_UP
from .bench import Progress
from .plan import Plan
from .program_run import run_program
from .snapshot import collect


def examine(command: Sequence[str], run: bool, timeout: float, progress: Progress) -> Snapshot:
    path = _locate(command[0])
    if run and not os.access(path, os.X_OK):
        raise BadInput(f"{command[0]} is not executable")
    if not run and not elf.is_elf(path):
        raise BadInput(f"{command[0]} is not an executable or shared library in ELF format; for a script, use --run")
    program, linkage = _as_loaded(path) if elf.is_elf(path) else (Program(path=path), Linkage(path=path))
    snapshot = collect(Plan(timeout=timeout), lambda _: (), progress, _runtimes_of(program, linkage))
    if run:
        progress("run it with no device")
        program = _with_runs(program, [path, *command[1:]], timeout)
    return replace(snapshot, program=program, linkages=(linkage, *snapshot.linkages))


def _locate(name: str) -> str:
    path = os.path.abspath(name) if os.path.isfile(name) else on_path(name)
    if not path:
        raise BadInput(f"{name}: {'it is not a file' if os.path.exists(name) else 'no such file, here or on PATH'}")
    return path


def _as_loaded(path: str) -> tuple[Program, Linkage]:
    program = elf.describe(path)
    # $ORIGIN is the folder of the file itself, not of a link to it.
    linkage = loader.trace(os.path.realpath(path), os.environ)
    needs = program.needs or next((name for name in linkage.resolved if elf.LIBSYCL.fullmatch(name)), None)
    files = [file for file in linkage.resolved.values() if file]
    if any(problem.startswith(LOADER_GAVE_UP) for problem in linkage.problems):
        files = loader.files_tried(linkage.path, os.environ)
    damaged = tuple(file for file in files if not elf.is_whole(file))
    library = linkage.resolved.get(needs or "")
    real_name = elf.soname(library) if library and not damaged else needs
    return replace(
        program, needs=needs, damaged=damaged, mislabelled=real_name if real_name != needs else None
    ), linkage


def _runtimes_of(program: Program, linkage: Linkage) -> list[Install]:
    library = linkage.resolved.get(program.needs or "")
    abi = (program.needs or "").rpartition(".")[2]
    if not library or not abi.isdecimal() or program.mislabelled or program.damaged:
        return []
    return [Install(library, int(abi), "what the program would load", active=True)]


def _with_runs(program: Program, command: Sequence[str], timeout: float) -> Program:
    first, stopped_in = run_program(command, timeout, devices_visible=False)
    if first.reached_main is not False:
        return replace(program, runs=(first,))
    control, _ = run_program(command, timeout, devices_visible=True)
    return replace(program, runs=(first, control), has_onedpl_policy=any(map(elf.builds_onedpl_queue, stopped_in)))
