"""Searches for the fewest changes that mend a problem.

Plain bisection is not enough: an environment also holds what the device needs, and taking that away along with the
culprit mends nothing. So whole groups are tried first, and then the likely suspects one at a time.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from functools import partial

from ...model.cure import Change
from ..fix_trials import Sighting
from ..runner import side_by_side
from .suspects import Suspects

Changes = tuple[Change, ...]
MOST_TRIALS = 100
MOST_HANGS = 4
LEADS_FOLLOWED = 2


class Search:
    def __init__(self, suspects: Suspects, trial: Callable[[Changes], Sighting], at_once: int) -> None:
        self._suspects, self._trial, self._at_once = suspects, trial, at_once
        self._seen: dict[Changes, Sighting] = {}

    @property
    def trials(self) -> int:
        return len(self._seen)

    def problem_recurs(self) -> bool:
        return not self._mends(())

    def cure(self) -> Changes:
        """Empty if none is found."""
        found = self._mending(made=())
        # One culprit can hide a second. Then taking it away changes how the experiment fails.
        for lead in self._leads():
            found = found or self._mending(made=lead)
        return self._fewest((), found) if found else ()

    def _mending(self, made: Changes) -> Changes:
        """Some changes that, with those already made, mend it."""
        runtime, entries, drivers, others, last_resorts = map(tuple, self._suspects)
        groups = [runtime, entries, runtime + drivers + others, others, runtime + entries + drivers + others]
        singles = [(change,) for change in (*runtime, *entries, *drivers) if change not in made]
        # On top of another change, a last resort would be too easily taken for a second culprit.
        resorts = [] if made else [(change,) for change in last_resorts]
        return self._first_mending(made, [*groups, *singles]) or self._first_mending(made, resorts)

    def _first_mending(self, made: Changes, groups: Sequence[Changes]) -> Changes:
        before, others = self._sighting(made), set(self._suspects.other_variables)
        pending = deque(dict.fromkeys(filter(None, groups)))
        while pending and not self._is_spent:
            batch = [pending.popleft() for _ in range(min(self._at_once, len(pending)))]
            sightings = side_by_side(partial(self._sighting, _joined(made, group)) for group in batch)
            for group, sighting in zip(batch, sightings, strict=True):
                if not sighting.failure:
                    return _joined(made, group)
                # Something in it matters, and may be hiding the culprit. The others have no turn alone.
                if len(group) > 1 and set(group) <= others and _symptom(sighting) != _symptom(before):
                    pending.extend(_halves(group))
        return ()

    def _leads(self) -> list[Changes]:
        """Single changes that alter the failure and lose no device, the most promising first."""
        before = self._sighting(())
        leads: list[Changes] = [
            changes
            for changes, sighting in self._seen.items()
            if len(changes) == 1 and _symptom(sighting) != _symptom(before) and len(sighting.names) >= len(before.names)
        ]
        return sorted(leads, key=lambda lead: (-len(self._seen[lead].names), lead[0].subject))[:LEADS_FOLLOWED]

    def _fewest(self, made: Changes, candidates: Changes) -> Changes:
        """Those of the candidates that are needed on top of `made`. Together with it they all mend (QuickXplain)."""
        if made and self._mends(made):
            return ()
        if len(candidates) == 1:
            return candidates
        first, second = _halves(candidates)
        of_second = self._fewest(made + first, second)
        if of_second and self._mends(made + of_second):
            return of_second
        return self._fewest(made + of_second, first) + of_second

    def _mends(self, changes: Changes) -> bool:
        return not self._sighting(changes).failure

    def _sighting(self, changes: Changes) -> Sighting:
        if changes not in self._seen:
            self._seen[changes] = self._trial(changes)
        return self._seen[changes]

    @property
    def _is_spent(self) -> bool:
        hangs = sum(bool(seen.failure and seen.failure.kind == "hung") for seen in self._seen.values())
        return self.trials >= MOST_TRIALS or hangs >= MOST_HANGS


def _symptom(sighting: Sighting) -> Hashable:
    """A crash's last words hold addresses, which differ from run to run."""
    failure = sighting.failure
    how = failure and (failure.kind, failure.step, failure.signal or failure.message.partition("\n")[0])
    return sighting.names, how


def _joined(first: Changes, second: Sequence[Change]) -> Changes:
    return tuple(dict.fromkeys((*first, *second)))


def _halves(changes: Changes) -> tuple[Changes, Changes]:
    return changes[: len(changes) // 2], changes[len(changes) // 2 :]
