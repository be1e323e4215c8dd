"""Reads an experiment on several devices against its one-device control."""

from __future__ import annotations

from collections.abc import Iterable

from ..model.facts import Trial
from .base import Verdict
from .scope import Scope
from .wording import listed, what_happened


def broken(device_ids: Iterable[str]) -> list[str]:
    """The problem of devices that cannot build or run the probe kernel on their own."""
    return [f"broken {device_id}" for device_id in device_ids]


def unshared(trial: Trial) -> list[str]:
    """The problem of devices that cannot share a context, if that is where the trial stopped."""
    return [f"unshared {trial.devices[0]}"] if trial.step in ("create a context", "allocate") else []


def inconclusive(trial: Trial) -> Verdict:
    """For a trial that neither passed nor broke."""
    if trial.outcome == "error":
        return Verdict("error", f"syclcheck could not tell: {trial.message}", devices=trial.devices)
    reason = f"it is full or busy ({trial.message})" if trial.outcome == "busy" else trial.message
    return Verdict("skip", f"Not tried on {listed(trial.devices)}: {reason}.", devices=trial.devices)


def failed_control(control: Trial) -> Verdict:
    """One device alone failed, so the experiment says nothing about several; syclcheck's binding may be at fault."""
    if not control.broke:
        return inconclusive(control)
    return Verdict(
        "fail" if control.outcome == "hung" else "error",
        f"The control on {control.devices[0]} alone {what_happened(control)}",
        fix=(
            "If your own programs run on this device, report this to syclcheck. "
            "`probe --compile` gives a second opinion."
        ),
        devices=control.devices,
        about=broken(control.devices),
    )


def nothing_to_test(scope: Scope, needs: str = "two devices on one platform") -> Verdict:
    if not scope.tests_sycl:
        return Verdict("skip", "SYCL was not tested: no runtime that syclcheck can drive.")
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
