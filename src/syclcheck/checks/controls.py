"""Reads an attempt on several devices against its controls, which are the same on one device."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from ..advice.steps import fix
from ..model.failure import Failure
from ..model.results import Attempt, attempts_in
from ..phrases import listed
from .check import Verdict
from .problems import broken
from .scope import Scope
from .wording import what_happened

NOT_TESTED = Verdict("skip", "SYCL was not tested, as there is no runtime that syclcheck supports.")
MAY_BE_OURS = (
    "If your own programs run on this device, report this to syclcheck. On Linux, `probe --compile` gives a second "
    "opinion."
)


def against_controls(
    scope: Scope,
    attempt: Attempt,
    controls: Iterable[Attempt | None],
    *,
    passed: Verdict,
    failed: Callable[[Failure], Verdict],
) -> Verdict:
    """A defect of several devices is claimed only if the attempt really broke, and each device works alone."""
    if not attempt.failure:
        return passed
    if not attempt.failure.is_fault:
        return inconclusive(attempt.failure, attempt.context)
    for control in controls:
        if control and control.failure:
            return failed_control(scope, control)
    verdict = failed(attempt.failure)
    return replace(verdict, evidence=[*verdict.evidence, on_other_adapter(attempt)])


def inconclusive(failure: Failure, devices: tuple[str, ...] = ()) -> Verdict:
    """For what neither passed nor broke."""
    if failure.kind == "error":
        return Verdict("unknown", f"syclcheck could not tell: {failure.message}", devices=devices)
    reason = f"it is full or busy ({failure.message})" if failure.kind == "busy" else failure.message
    return Verdict("skip", f"Not tried{f' on {listed(devices)}' if devices else ''}: {reason}.", devices=devices)


def failed_control(scope: Scope, control: Attempt) -> Verdict:
    """One device alone failed, which says nothing about several. The driver layer tells whose fault it is."""
    assert control.failure
    on_the_driver = [a for a in attempts_in(scope.experiments.driver_runs) if a.context == control.context]
    below = [attempt.failure for attempt in on_the_driver if attempt.failure]
    if busy := [failure for failure in below if failure.kind == "busy"]:
        return inconclusive(busy[0], control.context)
    if not control.failure.is_fault:
        return inconclusive(control.failure, control.context)
    summary = f"Even on {scope.named(control.context[:1])} alone, the test {what_happened(control.failure)}"
    verdict = Verdict("broken", summary, devices=control.context, about=broken(control.context))
    drivers_faults = [failure for failure in below if failure.is_fault and failure.kind != "wrong"]
    if drivers_faults and not scope.works(control.context[0]):
        evidence = [
            f"In a test that leaves SYCL out, the driver {what_happened(failure)}" for failure in drivers_faults
        ]
        return replace(verdict, evidence=evidence, fixes=[fix("Update or reinstall the device's driver.")])
    # The driver works, so the fault may be in syclcheck's own binding. A binding does not hang, though.
    if not scope.binding_is_proven and control.failure.kind != "hung":
        return replace(verdict, claim="unknown", fixes=[fix(MAY_BE_OURS)])
    return replace(verdict, claim="latent") if scope.works(control.context[0]) else verdict


def nothing_to_test(scope: Scope, needs: str = "two devices on the same driver") -> Verdict:
    if not scope.tests_sycl:
        return NOT_TESTED
    if not scope.devices:
        return Verdict("skip", "There is no device to try it on.")
    if len({device.physical_id for device in scope.devices}) == 1:
        return Verdict("skip", "This problem needs two devices, and there is one.")
    return Verdict("skip", f"This problem needs {needs}.")


def on_other_adapter(attempt: Attempt) -> str:
    if not (retry := attempt.other_adapter):
        return ""
    setting = ", ".join(f"{name}={value}" for name, value in retry.variables.items())
    return f"The other Level Zero adapter ({setting}) {'works' if retry.ok else 'does not help'}."
