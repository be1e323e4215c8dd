"""Runs the search on the real runtime."""

from __future__ import annotations

import os
from collections.abc import Sequence

from msgspec.structs import replace

from ...model.cure import Elimination, Goal
from ...model.runtime import Runtime
from ...model.snapshot import RuntimeFacts
from ...processes.worker_spec import WorkerSpec
from ...system.install import Install
from ..fix_trials import FixTrial
from ..runner import Runner
from .search import Changes, Search
from .suspects import subjects_of, suspects_in, variables_after

# For each step of a trial. A healthy step takes a fraction of this, and a hang is paid for several times.
STEP_SECONDS = 8.0
MOST_LISTINGS_AT_ONCE = 4


def eliminate(runner: Runner, install: Install, runtime: Runtime, facts: RuntimeFacts, goal: Goal) -> Elimination:
    def progress(doing: str) -> None:
        runner.progress(f"look for the cause by elimination (try {search.trials + 1})")

    def spec_under(changes: Changes) -> WorkerSpec:
        spec = runner.system.worker_spec(install, changes=variables_after(changes, os.environ, runtime))
        return _without_drivers(runner, spec, install, subjects_of(changes, "unregister driver"))

    listing_works = bool(facts.discovery.sycl and facts.discovery.sycl.as_set.ok)
    hurried = Runner(runner.pool, min(runner.timeout, STEP_SECONDS), progress)
    trial = FixTrial(hurried, runtime, facts.devices if listing_works else ())
    on_first_device = replace(goal, working=goal.working[:1])
    suspects = suspects_in(os.environ, runtime, facts, goal)
    # A GPU has one worker at a time, but listings do not use it.
    at_once = 1 if goal.working else min(os.cpu_count() or 1, MOST_LISTINGS_AT_ONCE)
    search = Search(suspects, lambda changes: trial.run(spec_under(changes), on_first_device), at_once)

    if not search.problem_recurs():
        return Elimination(goal=goal, trials=search.trials, recurred=False)
    if not (cure := search.cure()):
        return Elimination(goal=goal, trials=search.trials)
    others = [device for device in goal.working[1:] if not trial.run(spec_under(cure), Goal(working=(device,))).failure]
    return Elimination(
        goal=goal,
        trials=search.trials,
        cure=cure,
        variables=variables_after(cure, os.environ, runtime),
        mended=(*on_first_device.working, *others),
    )


def _without_drivers(runner: Runner, spec: WorkerSpec, install: Install, icd_files: Sequence[str]) -> WorkerSpec:
    if not icd_files:
        return spec
    icds = runner.system.opencl_drivers(spec.environment, install) or []
    kept = [icd.path for icd in icds if icd.path and icd.is_active and icd.source not in icd_files]
    return runner.system.with_only_opencl_drivers(spec, kept)
