"""Whether enough was tested for the absence of a failure to mean anything."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ..model.facts import Snapshot
from ..model.findings import Finding
from .scope import Scope, scopes
from .wording import listed

KERNEL_CHECK = "context-build"


def named_checks_that_did_not_run(
    snapshot: Snapshot, findings: Sequence[Finding], named: Collection[str]
) -> str | None:
    for scope in scopes(snapshot):
        path = scope.runtime.path if scope.runtime else None
        ran = {finding.check for finding in findings if finding.runtime == path and finding.status != "skip"}
        if missing := [check for check in named if check not in ran]:
            return f"{listed(missing)} could not be tested{_on_which(scope)}."
    return None if named else "Every check that was asked for is ignored, so nothing was tested."


def why_sycl_was_not_tested(snapshot: Snapshot, checks_run: Collection[str], runtimes_were_named: bool) -> str | None:
    """None if a kernel gave right numbers through each runtime. One that cannot be driven counts only if named."""
    if not snapshot.runtimes:
        return "SYCL was not tested, because no runtime was found."
    drivable = [scope for scope in scopes(snapshot) if scope.tests_sycl]
    for runtime in snapshot.runtimes:
        if runtime.untestable and (runtimes_were_named or not drivable):
            return f"SYCL was not tested, because {runtime.untestable}."
    if KERNEL_CHECK not in checks_run:
        return f"SYCL was not tested, because the check that runs a kernel, {KERNEL_CHECK}, is ignored."
    for scope in drivable:
        if not any(trial.ok for trial in scope.trials("queue-launch")):
            return f"SYCL was not tested{_on_which(scope)}: no device ran the test kernel and gave right numbers."
    return None


def _on_which(scope: Scope) -> str:
    return f" on {scope.runtime.path}" if scope.runtime and len(scope.snapshot.runtimes) > 1 else ""
