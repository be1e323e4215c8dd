"""What the checks of variables that hide devices share."""

from __future__ import annotations

from collections.abc import Sequence

from ...advice.steps import fix
from ...knowledge.variables import SELECTOR
from ...model.devices import Device
from ...model.physical import ids_of
from ...model.results import VariableChanges
from ...phrases import counted, listed
from ..check import Verdict
from ..problems import NO_DEVICE
from ..scope import Scope
from ..wording import what_happened


def hides(devices: Sequence[Device]) -> str:
    return f"Hidden: {listed(device.label for device in devices)}" if devices else ""


def rejection(scope: Scope, variable: str) -> str:
    """The runtime's words, if it refuses to list devices until this variable is lifted."""
    if not scope.discovery.sycl:
        return ""
    before = scope.discovery.sycl.as_set
    for lifted in scope.discovery.sycl.lifted:
        if lifted.variable == variable and before.fault and lifted.listing.ok:
            return f"With it set, SYCL {what_happened(before.fault)}"
        before = lifted.listing
    return ""


def valid_filter(scope: Scope, variable: str) -> Verdict:
    """A filter that means what it says is the user's choice, unless it leaves nothing."""
    setting, hidden = f"{variable}={scope.variables[variable]}", scope.hidden_by(variable)
    if not hidden:
        return Verdict("pass", f"{setting} hides no device.")
    # A scheduler's filter keeps this job off other jobs' devices.
    lifting: list[VariableChanges] = [] if scope.host.scheduler else [{variable: None}]
    # Filters are lifted from the outermost in, so the first hidden device belongs to the one that took the last away.
    if scope.devices or scope.hidden[0].hidden_by != variable:
        summary = f"{setting} hides {counted(len(hidden), 'device')}."
        asking = [] if lifting else [fix(f"If this job needs more devices, ask {scope.host.scheduler} for them.")]
        return Verdict("limit", summary, [hides(hidden)], asking, ids_of(hidden), remedies=lifting)
    choices = [device.selector for device in hidden if device.selector and variable == SELECTOR]
    best = min(choices, key=lambda choice: not choice.startswith("level_zero"), default=None)
    return Verdict(
        "broken",
        f"{setting} leaves no device.",
        [hides(hidden)],
        [fix(f"The values that pick a device here are {listed(choices)}.")] if choices else [],
        ids_of(hidden),
        remedies=[*lifting, {SELECTOR: best}] if best and lifting else lifting,
        about=[NO_DEVICE] if scope.no_usable_device else [],
    )
