"""Whether enough was tested for the absence of a failure to mean anything."""

from __future__ import annotations

from collections.abc import Sequence

from ..model.findings import Finding
from ..model.snapshot import Snapshot
from ..phrases import listed
from .context_build import CONTEXT_BUILD
from .grading import Policy
from .judge import Selection
from .scope import Scope, scopes


def gap(snapshot: Snapshot, findings: Sequence[Finding], selection: Selection) -> str | None:
    """A sentence that says what was not tested, or None."""
    if selection.needs_kernel:
        every = scopes(snapshot, selection.expectations, selection.runtimes_were_named)
        return _why_no_kernel_ran([scope for scope in every if not scope.is_bystander], selection)
    if selection.required is not None:
        return _required_checks_that_did_not_run(scopes(snapshot), findings, selection.required)
    return None


def _required_checks_that_did_not_run(
    every: Sequence[Scope], findings: Sequence[Finding], required: Sequence[str]
) -> str | None:
    if not required:
        return "Every check that was asked for is ignored, so nothing was tested."
    for scope in every:
        path = scope.runtime.path if scope.runtime else None
        ran = {finding.check for finding in findings if finding.runtime == path and finding.status != "skip"}
        if missing := [check for check in required if check not in ran]:
            return f"{listed(missing)} could not be tested{_on_which(scope)}."
    return None


def _why_no_kernel_ran(every: Sequence[Scope], selection: Selection) -> str | None:
    """A runtime that syclcheck cannot drive counts only if the user named it, or if it is all there is."""
    drivable = [scope for scope in every if scope.tests_sycl]
    for scope in every:
        if not scope.runtime:
            return "SYCL was not tested, because no runtime was found."
        if scope.runtime.untestable and (selection.runtimes_were_named or not drivable):
            return f"SYCL was not tested, because {scope.runtime.untestable}."
    if CONTEXT_BUILD.id not in selection.check_ids:
        return f"SYCL was not tested, because the check that runs a kernel, {CONTEXT_BUILD.id}, is ignored."
    for scope in drivable:
        wanted = list(filter(Policy(scope).wants, scope.devices))
        if not any(scope.works(device.id) for device in wanted or scope.devices):
            which = "device that this job wants" if any(map(scope.works, scope.outcomes)) else "device"
            return f"SYCL was not tested{_on_which(scope)}: no {which} ran the test kernel and gave right numbers."
    return None


def _on_which(scope: Scope) -> str:
    return f" on {scope.runtime.path}" if scope.runtime and len(scope.snapshot.runtimes) > 1 else ""
