"""The one place that joins collecting and judging: observe, experiment, diagnose, try fixes, conclude."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

import msgspec
from msgspec.structs import replace

from . import kernels
from .checks import coverage, order
from .checks.check import Check
from .checks.judge import Selection, goal_for_elimination, judge, remedies_to_try
from .collect.examination import Examination
from .collect.pool import WorkerPool
from .collect.runner import Progress, Runner
from .errors import BadInput
from .knowledge import variables
from .model import expectations
from .model.document import report_of, trials_of
from .model.host import Host
from .model.plan import Experiment, Plan
from .model.report import Report
from .model.snapshot import RuntimeFacts, Snapshot
from .processes import limits
from .system.install import Install


class ProbeRequest(msgspec.Struct, frozen=True, kw_only=True):
    timeout: float
    runtimes: Sequence[str] = ()
    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    expect: Sequence[str] = ()
    waive: Mapping[str, str] = {}
    assume_gpus: Sequence[str] = ()
    peer_copy: bool = False
    compile_too: bool = False
    attachments: bool = False


class Observed(msgspec.Struct, frozen=True):
    """The facts of a run, and what the checks were asked about them."""

    command: str
    snapshot: Snapshot
    selection: Selection


def probe(pool: WorkerPool, request: ProbeRequest, progress: Progress) -> Observed:
    selection = _selection_for(request)
    ids = selection.check_ids
    only_replays = bool(request.assume_gpus) and all(check in order.REPLAYABLE for check in selection.checks)
    experiments = {experiment for check in selection.checks for experiment in check.experiments}
    experiments.update(*(check.experiments_if_named for check in selection.checks if check.id in selection.named))
    if os.environ.get(variables.PERSISTENT_CACHE) != "1":
        experiments.discard(Experiment.CACHE)
    plan = Plan(
        timeout=request.timeout,
        experiments=frozenset(() if only_replays else experiments),
        reproducers=tuple(check for check in ids if request.compile_too and check in kernels.REPRODUCERS),
        assumed_gpus=tuple(request.assume_gpus),
        looks_at_devices=not only_replays,
        traced=True,
    )
    snapshot = _observe(pool, plan, pool.system.installs_to_test(request.runtimes), selection, progress)
    if request.attachments:
        snapshot = replace(snapshot, host=pool.system.with_attachments(snapshot.host))
    return Observed("report" if request.attachments else "probe", snapshot, selection)


def list_devices(pool: WorkerPool, runtimes: Sequence[str], timeout: float, ignore_selectors: bool) -> Observed:
    selection = Selection(check_ids=tuple(check.id for check in order.FOR_LISTING if check.on_machine))
    plan = Plan(timeout=timeout, unset_variables=variables.SYCL_FILTERS if ignore_selectors else ())
    snapshot = _observe(pool, plan, pool.system.installs_to_test(runtimes), selection, progress=lambda doing: None)
    return Observed("list", snapshot, selection)


def examine_program(
    pool: WorkerPool, command: Sequence[str], run: bool, request: ProbeRequest, progress: Progress
) -> Observed:
    usual = [check for check in order.ALL if check.on_program]
    ids = _ids(order.named(request.select, "--select") or usual, request.ignore)
    will_run = run and order.NEEDS_A_RUN.id in ids
    required = [i for i in ids if i in request.select or (will_run and i == order.NEEDS_A_RUN.id)]
    selection = Selection(check_ids=ids, named=tuple(request.select), required=tuple(required) or None)

    program, linkage, installs = pool.system.examine_program(command[0], will_run)
    snapshot = _observe(pool, Plan(timeout=request.timeout), installs, Selection(check_ids=()), progress)
    if will_run:
        progress("run it with no device")
        program = pool.system.run_program(program, command[1:], request.timeout)
    return Observed("app", replace(snapshot, program=program, program_linkage=linkage), selection)


def conclude(observed: Observed) -> Report:
    """Runs nothing, so it gives the same on recorded facts."""
    snapshot, selection = observed.snapshot, observed.selection
    findings = judge(snapshot, selection)
    report = report_of(snapshot, findings, observed.command)
    return replace(report, checks_run=selection.check_ids, untested=coverage.gap(snapshot, findings, selection))


def _observe(
    pool: WorkerPool, plan: Plan, installs: Sequence[Install], selection: Selection, progress: Progress
) -> Snapshot:
    environment = {name: value for name, value in os.environ.items() if name not in plan.unset_variables}
    host = pool.system.describe_host(environment, installs)
    runner = Runner(pool, plan.timeout, progress)
    examined: Sequence[Install | None] = installs or (None,)  # With no runtime, the drivers are still looked at.
    runtimes = tuple(_examine(runner, plan, host, install, selection) for install in examined)
    outcomes = [trial for facts in runtimes for trial in trials_of(facts)]
    limits.rule_out(pool.system.supervisor, any(trial.broke or trial.outcome == "error" for trial in outcomes))
    return Snapshot(host=host, runtimes=runtimes, assumed_gpus=plan.assumed_gpus)


def _examine(runner: Runner, plan: Plan, host: Host, install: Install | None, selection: Selection) -> RuntimeFacts:
    examination = Examination(runner, plan, host, install)
    facts = examination.run()
    if not facts.discovery.sycl:
        return facts
    # The checks diagnose a first time, to learn what is worth trying while the machine is still at hand.
    proposals = remedies_to_try(Snapshot(host=host, runtimes=(facts,)), selection)
    facts = replace(
        facts, tried_fixes=tuple(tried for each in proposals for tried in examination.first_that_works(each))
    )
    if not (goal := goal_for_elimination(Snapshot(host=host, runtimes=(facts,)), selection)):
        return facts
    elimination = examination.eliminate(facts, goal)
    if not elimination.recurred and plan.traced and examination.fails_when_traced(goal):
        return _examine(runner, replace(plan, traced=False), host, install, selection)
    return replace(facts, elimination=elimination)


def _selection_for(request: ProbeRequest) -> Selection:
    wanted = tuple(map(expectations.parse, request.expect))
    if wanted and request.assume_gpus:
        raise BadInput("--assume-gpus cannot meet --expect: assumed GPUs are not devices")
    if wanted and order.EXPECTATIONS.id in request.ignore:
        raise BadInput("there are expectations, and the check `expectations` is ignored: drop one of the two")
    named = order.named(request.select, "--select") or (list(order.REPLAYABLE) if request.assume_gpus else [])
    chosen = list(named) or [check for check in order.ALL if check.on_machine and not check.opt_in]
    chosen += [order.EXPECTATIONS] if wanted else []
    chosen += [order.PEER_COPY] if request.peer_copy else []
    return Selection(
        check_ids=_ids(chosen, request.ignore),
        named=tuple(request.select),
        required=_ids(named, request.ignore) if named else None,
        needs_kernel=not named,
        runtimes_were_named=bool(request.runtimes),
        waivers=dict(request.waive),
        expectations=wanted,
    )


def _ids(chosen: Sequence[Check], ignore: Sequence[str]) -> tuple[str, ...]:
    ignored = order.named(ignore, "--ignore")
    return tuple(check.id for check in order.ALL if check in chosen and check not in ignored)
