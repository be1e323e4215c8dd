"""What `app` looks at: a package, a folder or a program, and the runtime that it would load."""

from __future__ import annotations

import os

from msgspec.structs import replace

from ..checks import order
from ..checks.judge import Selection
from ..collect import targets
from ..collect.pool import WorkerPool
from ..collect.runner import Progress
from ..errors import BadInput
from ..model.plan import Plan
from ..model.snapshot import Snapshot
from ..system.files import on_path
from ..system.protocol import System
from .machine import installed_for, run_command_of
from .request import ProbeRequest, check_ids_of, plan_for, selection_for
from .steps import Observed, observe


def examine_application(
    pool: WorkerPool, request: ProbeRequest, run: bool, is_a_command: bool, progress: Progress
) -> Observed:
    """`is_a_command` says that a program on PATH is meant, even if a package has the same name."""
    system, (name, *arguments) = pool.system, request.command
    may_be_a_package = not arguments and not (is_a_command and on_path(name))
    if may_be_a_package and (package := targets.package_named(system, name)):
        return _examine_package(pool, request, package, run, progress)
    if not targets.is_a_folder(name):
        targets.refuse_if_unknown(system, name)
        return _examine_program(pool, request, run, progress)
    if run:
        raise BadInput(f"{name} is a folder, which cannot be run. Give a program in it, or leave out --run.")
    folder = os.path.abspath(name)
    installed = system.survey_environment(folder) if system.python_packages(folder) else system.survey_folder(folder)
    return _examine_installed(pool, request, Snapshot(installed=installed, target=folder), progress)


def _examine_package(
    pool: WorkerPool, request: ProbeRequest, package: targets.Package, run: bool, progress: Progress
) -> Observed:
    given = Snapshot(installed=package.installed, target=package.name)
    if run:
        from ..collect.user_code import run_package

        if not package.module or not package.installed.python:
            raise BadInput(f"{package.name} has no module that a Python here could import")
        progress(f"import {package.module}")
        result = run_package(pool.system, package.installed.python, package.name, package.module, request.timeout)
        given = replace(given, package_run=result)
    return _examine_installed(pool, request, given, progress)


def _examine_installed(pool: WorkerPool, request: ProbeRequest, given: Snapshot, progress: Progress) -> Observed:
    """Probes the runtime that the application would load. One that does not use SYCL needs no device."""
    assert given.installed
    uses_sycl = bool(given.installed.applications or given.installed.torch_build)
    usual = order.FOR_AN_APPLICATION if uses_sycl else (*order.PACKAGES, order.PACKAGE_RUN)
    selection = selection_for(request, usual)
    selection = replace(selection, needs_kernel=selection.needs_kernel and uses_sycl)
    plan = replace(plan_for(request, selection), looks_at_devices=uses_sycl)
    installs = targets.installs_of_only(pool.system, given.installed) if uses_sycl else []
    return Observed("app", observe(pool, plan, installs, selection, progress, given), selection)


def _selection_for_program(system: System, request: ProbeRequest, run: bool) -> Selection:
    chosen = order.named(request.select, "--select") or [check for check in order.ALL if check.on_program]
    ids, with_no_device = check_ids_of(chosen, request.ignore), order.NEEDS_A_RUN.id
    # A training script that ran again on the CPU could overwrite its own results.
    may_repeat = with_no_device in request.select or not targets.is_a_python_script(request.command)
    if run and not (may_repeat and system.can_watch_programs_start):
        ids = tuple(each for each in ids if each != with_no_device)
    required = [each for each in ids if each in request.select or (run and each == with_no_device)]
    return Selection(check_ids=ids, named=tuple(request.select), required=tuple(required) or None)


def _examine_program(pool: WorkerPool, request: ProbeRequest, run: bool, progress: Progress) -> Observed:
    system, (name, *arguments) = pool.system, request.command
    selection = _selection_for_program(system, request, run)
    ids = selection.check_ids
    program, linkage, installs = system.examine_program(name, run)
    # This comes first, so that the files which a command leaves are those of its real run.
    if run and order.NEEDS_A_RUN.id in ids:
        progress("run it with no device")
        program = system.run_program(program, arguments, request.timeout)
    command_run = run_command_of(pool, request, progress) if run and order.COMMAND_FAILED.id in ids else None
    given = Snapshot(program=program, program_linkage=linkage, command_run=command_run)
    plan = Plan(timeout=request.timeout)
    # A program that cannot even be loaded needs no further cause.
    if command_run and command_run.failed and not request.select and (installs or not program.needs):
        causes = [check for check in order.ALL if check.id in ids or (check.on_machine and not check.opt_in)]
        selection = replace(selection, check_ids=check_ids_of(causes, request.ignore))
        plan = plan_for(request, selection)
        given = replace(given, installed=None if program.needs else installed_for(pool, request))
        installs = installs or targets.installs_for(system, (), given.installed)
    return Observed("app", observe(pool, plan, installs, selection, progress, given), selection)
