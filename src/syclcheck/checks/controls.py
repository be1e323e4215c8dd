"""Reads an experiment on several devices against its one-device control."""

from __future__ import annotations

from msgspec.structs import replace

from ..model.facts import Trial
from .base import Verdict
from .problems import broken
from .scope import Scope
from .wording import listed, what_happened

NOT_TESTED = Verdict("skip", "SYCL was not tested: no runtime that syclcheck can drive.")


def inconclusive(trial: Trial) -> Verdict:
    """For a trial that neither passed nor broke."""
    if trial.outcome == "error":
        return Verdict("error", f"syclcheck could not tell: {trial.message}", devices=trial.devices)
    reason = f"it is full or busy ({trial.message})" if trial.outcome == "busy" else trial.message
    return Verdict("skip", f"Not tried on {listed(trial.devices)}: {reason}.", devices=trial.devices)


def failed_control(scope: Scope, control: Trial) -> Verdict:
    """One device alone failed, which says nothing about several. The driver layer tells whose fault it is."""
    below = [trial for trial in scope.trials("driver-build", "driver-launch") if trial.devices == control.devices]
    if unsure := next((trial for trial in below if trial.outcome == "busy"), None if control.broke else control):
        return inconclusive(unsure)
    summary = f"The control on {control.devices[0]} alone {what_happened(control)}"
    verdict = Verdict("fail", summary, devices=control.devices, about=broken(control.devices))
    if faults := [
        f"With no SYCL involved, the driver {what_happened(t)}" for t in below if t.broke and t.outcome != "wrong"
    ]:
        return replace(verdict, evidence=faults, fix="Update or reinstall the device's driver.")
    fix = "If your own programs run on this device, report this to syclcheck. `probe --compile` gives a second opinion."
    return replace(verdict, status="fail" if control.outcome == "hung" else "error", fix=fix)


def nothing_to_test(scope: Scope, needs: str = "two devices on one platform") -> Verdict:
    if not scope.tests_sycl:
        return NOT_TESTED
    if not scope.devices:
        return Verdict("skip", "There is no device to try it on.")
    if len({device.physical_id for device in scope.devices}) == 1:
        return Verdict("skip", "One device: cannot bite.")
    return Verdict("skip", f"Cannot bite: it needs {needs}.")


def other_adapter(scope: Scope, trial: Trial) -> str:
    for retry in scope.all_trials:
        if retry.environment and (retry.experiment, retry.devices) == (trial.experiment, trial.devices):
            ((name, value),) = retry.environment.items()
            return f"The other Level Zero adapter ({name}={value}) {'works' if retry.ok else 'does not help'}."
    return ""
