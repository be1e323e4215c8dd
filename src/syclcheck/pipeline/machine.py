"""What `probe`, `report` and `list` look at."""

from __future__ import annotations

import os
from collections.abc import Sequence

from msgspec.structs import replace

from ..checks import order
from ..checks.judge import Selection
from ..collect import targets
from ..collect.pool import WorkerPool
from ..collect.runner import Progress
from ..knowledge import variables
from ..model.application import CommandRun, Installed
from ..model.plan import Plan
from ..model.snapshot import Snapshot
from .request import ProbeRequest, plan_for, selection_for
from .steps import Observed, observe


def probe(pool: WorkerPool, request: ProbeRequest, progress: Progress) -> Observed:
    system, selection = pool.system, selection_for(request)
    plan = plan_for(request, selection)
    given = Snapshot(command_run=run_command_of(pool, request, progress))
    if plan.looks_at_devices:
        given = replace(given, installed=installed_for(pool, request))
    installs = targets.installs_for(system, request.runtimes, given.installed)
    snapshot = observe(pool, plan, installs, selection, progress, given)
    if request.attachments:
        snapshot = replace(snapshot, host=system.with_attachments(snapshot.host))
    return Observed("report" if request.attachments else "probe", snapshot, selection)


def list_devices(pool: WorkerPool, runtimes: Sequence[str], timeout: float, ignore_selectors: bool) -> Observed:
    selection = Selection(check_ids=tuple(check.id for check in order.FOR_LISTING if check.on_machine))
    plan = Plan(timeout=timeout, unset_variables=variables.SYCL_FILTERS if ignore_selectors else ())
    installs = pool.system.installs_to_test(runtimes)
    if not runtimes and not any(install.active for install in installs):  # A package may have one of its own.
        installs = targets.installs_for(pool.system, (), installed_for(pool, ProbeRequest(timeout=timeout)))
    snapshot = observe(pool, plan, installs, selection, lambda doing: None, Snapshot())
    return Observed("list", snapshot, selection)


def run_command_of(pool: WorkerPool, request: ProbeRequest, progress: Progress) -> CommandRun | None:
    if not request.command:
        return None
    from ..collect.user_code import run_command

    progress("run the command")
    return run_command(pool.system, request.command, request.command_timeout)


def installed_for(pool: WorkerPool, request: ProbeRequest) -> Installed | None:
    """syclcheck's own environment holds no application of the user's."""
    system = pool.system
    of_the_command = targets.environment_of(system, request.command[0]) if request.command else None
    prefix = request.python_prefix or of_the_command or system.python_environment(request.runtimes)
    bundled = system.bundled_install()
    if not prefix or not system.python_packages(prefix) or (bundled and bundled.prefix == os.path.realpath(prefix)):
        return None
    return system.survey_environment(prefix)
