"""Runs the search on the real runtime."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ...model.cure import Elimination, Goal
from ...model.outcome import outcomes
from ...model.physical import group_by
from ...model.results import VariableChanges
from ...model.runtime import Runtime
from ...model.snapshot import RuntimeFacts
from ...processes.limits import usable_cores
from ...processes.worker_spec import WorkerSpec
from ...system.install import Install
from ..fix_trials import FixTrial, Sighting
from ..runner import Runner
from .search import Changes, Search
from .suspects import Suspects, subjects_of, suspects_in, variables_after

# For each step of a trial. A healthy step takes a fraction of this, and a hang is paid for several times.
STEP_SECONDS = 8.0
MOST_LISTINGS_AT_ONCE = 4
MOST_SYMPTOMS = 2  # Devices that fail in different ways each get a search.


class Eliminator:
    def __init__(
        self,
        runner: Runner,
        install: Install,
        runtime: Runtime,
        facts: RuntimeFacts,
        spec_under: Callable[[VariableChanges], WorkerSpec],
    ) -> None:
        self._install, self._runtime, self._facts, self._spec_under = install, runtime, facts, spec_under
        self._runner = Runner(runner.pool, min(runner.timeout, STEP_SECONDS), progress=lambda doing: None)
        self._progress = runner.progress
        self._listing_fails = facts.discovery.listing_fails
        self._trials = 0

    def eliminate(self, goal: Goal) -> Elimination:
        for number, (part, suspects) in enumerate(self._searches(goal)):
            # A GPU has one worker at a time, but listings do not use it.
            at_once = 1 if part.working else min(usable_cores(), MOST_LISTINGS_AT_ONCE)
            search = Search(suspects, partial(self._try, part), at_once)
            if number == 0 and not search.problem_recurs():
                return Elimination(goal=goal, trials=self._trials, recurred=False)
            if cure := search.cure():
                return self._concluded(goal if goal.working else part, part, cure)
        return Elimination(goal=goal, trials=self._trials)

    def _searches(self, goal: Goal) -> Iterator[tuple[Goal, Suspects]]:
        suspects = suspects_in(os.environ, self._runtime, self._facts, goal)
        if goal.working:
            messages = {device: failure.message for device, failure in outcomes(self._facts).items() if failure}
            alike = group_by(goal.working, messages.get)
            yield from ((Goal(working=(same[0],)), suspects) for same in [*alike.values()][:MOST_SYMPTOMS])
            return
        yield goal, suspects
        # A device can be missing for a second reason. A driver's variable is no suspect here: with the device gone,
        # a crash of its driver would end too.
        if self._listing_fails:
            yield Goal(), Suspects(suspects.of_the_runtime, suspects.entries, [], [], [])

    def _concluded(self, goal: Goal, searched: Goal, cure: Changes) -> Elimination:
        def is_mended(device: str) -> bool:
            return device in searched.working or not self._try(Goal(working=(device,)), cure).failure

        trials, variables = self._trials, variables_after(cure, os.environ, self._runtime)
        mended = tuple(filter(is_mended, goal.working))
        return Elimination(goal=goal, trials=trials, cure=cure, variables=variables, mended=mended)

    def _try(self, goal: Goal, changes: Changes) -> Sighting:
        self._trials += 1
        self._progress(f"look for the cause by elimination (try {self._trials})")
        spec = self._spec_under(variables_after(changes, os.environ, self._runtime))
        spec = self._without_drivers(spec, subjects_of(changes, "unregister driver"))
        visible = () if self._listing_fails and not goal.working else self._facts.devices
        return FixTrial(self._runner, self._runtime, visible).run(spec, goal)

    def _without_drivers(self, spec: WorkerSpec, icd_files: Sequence[str]) -> WorkerSpec:
        if not icd_files:
            return spec
        icds = self._runner.system.opencl_drivers(spec.environment, self._install) or []
        kept = [icd.path for icd in icds if icd.path and icd.is_active and icd.source not in icd_files]
        return self._runner.system.with_only_opencl_drivers(spec, kept)
