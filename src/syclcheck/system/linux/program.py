"""Collects the facts about a user's own program."""

from __future__ import annotations

import os
from collections.abc import Sequence

from msgspec.structs import replace

from ...errors import BadInput
from ...knowledge.abis import abi_in_name
from ...model.program import Program
from ...model.runtime import Linkage
from ...processes.supervisor import Supervisor
from ..files import locate_program
from ..install import Install
from ..layout import Layout
from . import elf
from .linkage import files_tried, trace
from .program_run import run_program


def examine(
    supervisor: Supervisor, layout: Layout, name: str, will_run: bool
) -> tuple[Program, Linkage, list[Install]]:
    path = locate_program(name)
    if will_run and not os.access(path, os.X_OK):
        raise BadInput(f"{name} is not executable")
    is_run_blind = will_run and not os.access(path, os.R_OK)  # A site may let users run a program and not read it.
    if not is_run_blind and elf.is_elf(path):
        program, linkage = _as_loaded(supervisor, path)
        return program, linkage, _runtimes_of(layout, program, linkage)
    if not will_run:
        raise BadInput(f"{name} is not an executable or shared library in ELF format; for a script, use --run")
    return Program(path=path), Linkage(path=path), []


def with_runs(supervisor: Supervisor, program: Program, arguments: Sequence[str], timeout: float) -> Program:
    command = [program.path, *arguments]
    first, stopped_in = run_program(supervisor, command, timeout, devices_visible=False)
    if first.reached_main is not False:
        return replace(program, runs=(first,))
    control, _ = run_program(supervisor, command, timeout, devices_visible=True)
    return replace(program, runs=(first, control), has_onedpl_policy=any(map(elf.builds_onedpl_queue, stopped_in)))


def _as_loaded(supervisor: Supervisor, path: str) -> tuple[Program, Linkage]:
    program = elf.describe(path)
    if elf.is_static(path):  # It loads nothing, and the loader crashes if it is asked to trace one.
        return program, Linkage(path=path)
    # $ORIGIN is the folder of the file itself, not of a link to it.
    linkage = trace(supervisor, os.path.realpath(path), os.environ)
    needs = program.needs or next(filter(elf.LIBSYCL.fullmatch, linkage.resolved), None)
    files = files_tried(supervisor, linkage.path, os.environ) if linkage.refusal else linkage.files
    damaged = tuple(file for file in files if not elf.is_whole(file))
    library = linkage.resolved.get(needs or "")
    real_name = elf.soname(library) if library and not damaged else needs
    mislabelled = real_name if real_name != needs else None
    return replace(program, needs=needs, damaged=damaged, mislabelled=mislabelled), linkage


def _runtimes_of(layout: Layout, program: Program, linkage: Linkage) -> list[Install]:
    library, abi = linkage.resolved.get(program.needs or ""), abi_in_name(program.needs or "")
    if not library or abi is None or program.mislabelled or program.damaged:
        return []
    return [layout.install_of(library, abi, "what the program would load", active=True)]
