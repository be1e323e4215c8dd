"""Whether an ordinary program works on each device."""

from __future__ import annotations

from .failure import Failure
from .results import Attempt, attempts_in
from .snapshot import RuntimeFacts

NO_SPIRV = Failure("failed", "its driver takes no SPIR-V, the form in which SYCL programs carry their GPU code")


def outcomes(facts: RuntimeFacts) -> dict[str, Failure | None]:
    """Why each device fails, or None where it works. A device that was not tried has no entry."""
    experiments = facts.experiments
    if experiments.queue_runs is None:
        return {}
    attempts: list[Attempt] = [launch for run in experiments.queue_runs for launch in run.launches]
    attempts += [alone for alone in attempts_in(experiments.queue_runs) if alone.fault and not alone.is_shared]
    attempts += experiments.round_trips
    # A device that hung is left alone, so it has no later attempt.
    attempts += [a for a in attempts_in(experiments) if a.hung and not a.is_shared and a.action != "source-build"]
    if experiments.cached_bundle and experiments.cached_bundle.fault:
        attempts.insert(0, experiments.cached_bundle)

    found: dict[str, Failure | None] = {device.id: NO_SPIRV for device in facts.devices if device.lacks_spirv}
    for attempt in attempts:
        if attempt.ok or attempt.fault:
            found.setdefault(attempt.subjects[0], attempt.fault)
    return found
