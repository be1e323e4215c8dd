"""What a fix has to achieve before it is said to work."""

from __future__ import annotations

from ..model.cure import DeviceKind, Goal, Remedy
from ..model.failure import Failure
from ..model.outcome import NO_SPIRV
from . import needs
from .check import Verdict
from .grading import Policy
from .scope import Scope

ANY_DEVICE = Goal(listed=(DeviceKind(),))


def remedies_of(scope: Scope, verdict: Verdict) -> list[Remedy]:
    stops_the_listing = bool(scope.listing and scope.listing.fault)
    goal = _return_of_its_devices(scope, verdict) or (Goal() if stops_the_listing else bad_outcome(scope) or ANY_DEVICE)
    return [Remedy(variables=changes, goal=goal) for changes in verdict.remedies]


def bad_outcome(scope: Scope) -> Goal | None:
    """What would have to change for the job to run. None if nothing, or nothing that an environment could."""
    if not scope.listing or (scope.listing.failure and not scope.listing.fault):
        return None
    policy = Policy(scope)
    failing = [device.id for device in scope.devices if policy.wants(device) and scope.fails(device.id)]
    if failing:
        repeatable = tuple(device for device in failing if _may_be_repeated(scope.outcomes[device]))
        return Goal(working=repeatable) if repeatable else None
    lost = [gpu for gpu in scope.all_lost if policy.status_on(gpu.id, "missing") == "fail"]
    if reachable := [gpu for gpu in lost if gpu.is_within_reach]:
        return Goal(listed=tuple(dict.fromkeys(DeviceKind(backend=g.vendor.backend, type="gpu") for g in reachable)))
    if lost and scope.listing.ok:
        return None
    if kinds := _kinds_in_short_supply(scope):
        return Goal(listed=kinds)
    return ANY_DEVICE if scope.listing.fault or not scope.devices else None


def _return_of_its_devices(scope: Scope, verdict: Verdict) -> Goal | None:
    kinds = {gpu.id: DeviceKind(backend=gpu.vendor.backend, type="gpu") for gpu in scope.all_lost}
    for device in (*scope.hidden, *scope.driver_only):
        kinds.setdefault(device.id, DeviceKind(backend=device.backend or "*", type=device.type))
    absent = [device for device in verdict.devices if device in kinds]
    policy = Policy(scope)
    # Where a filter hides everything and the job names no kind, whichever device it was meant to pick will do.
    needed = [device for device in absent if scope.expectations and policy.status_on(device, "limit") == "fail"]
    if absent and not needed and not scope.devices and (expected := _kinds_in_short_supply(scope)):
        return Goal(listed=expected)
    return Goal(listed=tuple(dict.fromkeys(kinds[device] for device in needed or absent))) if absent else None


def _kinds_in_short_supply(scope: Scope) -> tuple[DeviceKind, ...]:
    listing_works = scope.listing and scope.listing.ok
    return tuple(
        needs.kind_of(wanted)
        for wanted in needs.counts(scope)
        if (len(needs.candidates(scope, wanted)) if listing_works else 0) < wanted.wanted[0]
    )


def _may_be_repeated(failure: Failure | None) -> bool:
    """A GPU that hangs in a launch has to be reset, which is not to be risked again and again."""
    if not failure or failure == NO_SPIRV:
        return False
    hung_on_the_device = failure.kind == "hung" and failure.step in ("launch", "copy")
    return not hung_on_the_device and "DEVICE_LOST" not in failure.message
