"""Runs the checks on a Snapshot, so that one cause gives one finding."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..model.facts import Environment, Snapshot
from ..model.findings import WORST_FIRST, Finding
from . import catalog
from .base import Check, Layer, Verdict
from .problems import LISTING_DIED, LOST, NO_DEVICE
from .scope import Scope, scopes
from .wording import assignments, tried, what_happened

if TYPE_CHECKING:
    from ..model.expectations import Expectation


def judge(
    snapshot: Snapshot,
    selected: Collection[str],
    *,
    insisted: Collection[str] = (),
    waivers: Mapping[str, str] | None = None,
    expectations: Sequence[Expectation] = (),
) -> tuple[Finding, ...]:
    """A check with nothing to say is silent, unless it is among the `insisted`, those that the user named."""
    findings = [f for scope in scopes(snapshot, expectations) for f in _judge(scope, selected, insisted, waivers or {})]
    return tuple(sorted(findings, key=lambda finding: WORST_FIRST.index(finding.status)))


def remedies(snapshot: Snapshot, selected: Collection[str]) -> Iterator[Environment]:
    (scope,) = scopes(snapshot)
    for check in catalog().values():
        if check.id in selected and check.on_machine and check.layer < Layer.DEVICES:
            yield from (verdict.remedy for verdict in check.on_machine(scope) if verdict.remedy)


def _judge(
    scope: Scope, selected: Collection[str], insisted: Collection[str], waivers: Mapping[str, str]
) -> list[Finding]:
    causes: dict[str, str] = {}
    for check in catalog().values():
        examine = check.on_program if scope.snapshot.program else check.on_machine
        verdicts = list(examine(scope)) if examine and (check.id in selected or check.layer < Layer.DEVICES) else []
        if check.id not in selected:
            # A GPU that was lost for a reason left out is not blamed on the next link.
            lost = (problem for v in verdicts for problem in (*v.about, *v.explains) if problem.startswith(LOST))
            causes = dict.fromkeys(lost, check.id) | causes
            continue
        verdicts = _with_compiled(scope, check, verdicts)
        if not verdicts and check.id in insisted:
            user = "`syclcheck app`" if check.on_program else "`syclcheck explain`"
            verdicts = [
                Verdict(
                    "skip", "It does not apply here." if examine else f"This command has no such check; {user} has."
                )
            ]
        earlier = dict(causes)
        for verdict in verdicts:
            if verdict.about and all(problem in earlier for problem in verdict.about):
                first = " and ".join(dict.fromkeys(earlier[problem] for problem in verdict.about))
                verdict = Verdict("skip", f"Follows from {first}.", evidence=[verdict.summary], devices=verdict.devices)
            causes = dict.fromkeys((*verdict.about, *verdict.explains), check.id) | causes
            if verdict.status == "fail" and check.layer < Layer.DEVICES and check.id not in waivers:
                causes.setdefault(NO_DEVICE, check.id)
                if check.layer == Layer.FILTER and scope.hidden:
                    causes.setdefault(LISTING_DIED, check.id)
            scope.findings.append(_finding(scope, check, _with_remedy(scope, verdict), waivers.get(check.id)))
    return scope.findings


def _finding(scope: Scope, check: Check, verdict: Verdict, waiver: str | None) -> Finding:
    finding = Finding(
        check=check.id,
        status=verdict.status,
        summary=verdict.summary,
        evidence=tuple(dict.fromkeys(filter(None, verdict.evidence))),
        fix=verdict.fix or None,
        runtime=scope.runtime.path if scope.runtime else None,
        devices=tuple(dict.fromkeys(verdict.devices)),
        comparison=verdict.comparison,
    )
    if not finding.is_problem:
        return finding
    if finding.status == "error":
        return replace(finding, waived=waiver, project="syclcheck")
    details = {"affects": check.affects, "links": check.links, "project": verdict.project or check.project}
    return replace(finding, fix=finding.fix or check.fix, waived=waiver, **details)


def _with_remedy(scope: Scope, verdict: Verdict) -> Verdict:
    if not verdict.remedy:
        return verdict
    command = assignments(verdict.remedy)
    trial = next((t for t in scope.all_trials if t.experiment == "remedy" and t.environment == verdict.remedy), None)
    if trial and scope.listing:
        if not (trial.ok and (not scope.listing.ok or Counter(trial.names) - Counter(scope.listing.names))):
            return replace(verdict, evidence=[*verdict.evidence, f"Tried, but not enough on its own: {command}"])
        command = tried(command)
    return replace(verdict, fix=f"{command}\n{verdict.fix or ''}".strip())


def _with_compiled(scope: Scope, check: Check, verdicts: list[Verdict]) -> list[Verdict]:
    """A compiled program has the last word where it fails and the probe saw nothing."""
    compiled = next((trial for trial in scope.trials("compiled") if trial.subject == check.id), None)
    if not compiled or not verdicts:
        return verdicts
    note = f"Compiled reproducer: {'passes' if compiled.ok else what_happened(compiled)}"
    if compiled.broke and all(verdict.status == "pass" for verdict in verdicts):
        return [Verdict("fail", "The probe saw nothing wrong, but the compiled reproducer fails.", evidence=[note])]
    return [replace(verdict, evidence=[*verdict.evidence, note]) for verdict in verdicts]
