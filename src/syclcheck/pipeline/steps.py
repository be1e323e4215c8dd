"""The steps of every run: observe, experiment, diagnose, try fixes, conclude."""

from __future__ import annotations

import os
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from ..checks import coverage
from ..checks.judge import Selection, goal_for_elimination, judge, remedies_to_try
from ..collect.examination import Examination
from ..collect.pool import WorkerPool
from ..collect.runner import Progress, Runner
from ..conclusion.concluding import with_conclusion
from ..model.document import report_of, trials_of
from ..model.plan import Plan
from ..model.report import Report
from ..model.snapshot import RuntimeFacts, Snapshot
from ..processes import limits
from ..system.install import Install


class Observed(msgspec.Struct, frozen=True):
    """The facts of a run, and what the checks were asked about them."""

    command: str
    snapshot: Snapshot
    selection: Selection


def observe(
    pool: WorkerPool, plan: Plan, installs: Sequence[Install], selection: Selection, progress: Progress, given: Snapshot
) -> Snapshot:
    """Adds the machine and its runtimes to what is known of the user's application."""
    environment = {name: value for name, value in os.environ.items() if name not in plan.unset_variables}
    given = replace(given, host=pool.system.describe_host(environment, installs), assumed_gpus=plan.assumed_gpus)
    runner = Runner(pool, plan.timeout, progress)
    examined: Sequence[Install | None] = installs or (None,)  # With no runtime, the drivers are still looked at.
    runtimes = tuple(_examine(runner, plan, given, install, selection) for install in examined)

    outcomes = [trial for facts in runtimes for trial in trials_of(facts)]
    limits.rule_out(pool.system.supervisor, any(trial.broke or trial.outcome == "error" for trial in outcomes))
    return replace(given, runtimes=runtimes)


def _examine(
    runner: Runner, plan: Plan, given: Snapshot, install: Install | None, selection: Selection
) -> RuntimeFacts:
    examination = Examination(runner, plan, given.host, install)
    facts = examination.run()
    if not facts.discovery.sycl:
        return facts
    # The checks diagnose a first time, to learn what is worth trying while the machine is still at hand.
    proposals = remedies_to_try(replace(given, runtimes=(facts,)), selection)
    facts = replace(
        facts, tried_fixes=tuple(tried for each in proposals for tried in examination.first_that_works(each))
    )
    if not (goal := goal_for_elimination(replace(given, runtimes=(facts,)), selection)):
        return facts
    elimination = examination.eliminate(facts, goal)
    if not elimination.recurred and plan.traced and examination.fails_when_traced(goal):
        return _examine(runner, replace(plan, traced=False), given, install, selection)
    return replace(facts, elimination=elimination)


def conclude(observed: Observed) -> Report:
    """Runs nothing, so it gives the same on recorded facts."""
    snapshot, selection = observed.snapshot, observed.selection
    findings = judge(snapshot, selection)
    report = report_of(snapshot, findings, observed.command)
    report = replace(report, checks_run=selection.check_ids, untested=coverage.gap(snapshot, findings, selection))
    return with_conclusion(report)
