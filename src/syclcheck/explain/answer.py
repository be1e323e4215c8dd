"""Says what a pasted text shows, and how sure that is."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from ..advice.steps import Fix, fix
from ..advice.text import AdviceWriter
from ..checks import order, suspects
from ..checks.check import Check
from ..checks.scope import Scope, scopes
from ..checks.setup.devices import DEVICES_FOUND
from ..checks.unexplained import NOT_SYCL, UNKNOWN_ERROR
from ..knowledge.messages.message import Strength
from ..knowledge.traits import OTHER_STACKS, Trait
from ..model.findings import Finding, Status
from ..model.pasted import OWN_FORMAT, Pasted
from ..model.snapshot import Snapshot
from ..phrases import listed
from .ranking import Suspect, ranked

MOST_CAUSES, MOST_BESIDE_A_LIKELY_ONE = 4, 2
PROBE = "syclcheck probe"


def reported(check: Check) -> str:
    """The pattern of a problem in syclcheck's own output."""
    names = "|".join(name for name, named in order.BY_NAME.items() if named is check)
    return rf"(?-i:FAIL|WARN)\W{{0,2}} (?:{names}):"


def findings_for(snapshot: Snapshot) -> list[Finding]:
    """Empty if nothing in the text was recognised."""
    (scope,), pasted = scopes(snapshot), snapshot.pasted
    assert pasted
    # What syclcheck reported is the result of experiments, and outweighs any guess.
    if own := [check for check in order.ALL if reported(check) in pasted.excerpts]:
        lead = "Likely, as syclcheck reported it"
        return [_finding(scope, c, "warn", f"{lead}: {_about(c)}", [pasted.excerpts[reported(c)]]) for c in own]

    every = ranked(scope)
    if Trait.SYCL not in scope.traits and (stacks := [stack.value for stack in OTHER_STACKS if stack in scope.traits]):
        named = filter(_has_its_own_line, every)
        return [*(_cause(scope, suspect) for suspect in named), _not_sycl(scope, pasted, stacks)]
    causes = _worth_naming([suspect for suspect in every if suspect.strength > Strength.REMARK])
    remarks = [_remark(scope, suspect) for suspect in every if suspect.strength == Strength.REMARK]
    doubt = _doubt(scope, pasted, causes)
    findings = [*(_cause(scope, cause) for cause in causes), *remarks]
    if doubt:
        # A cause that a line of the text points to says more than the doubt does.
        findings.insert(int(bool(causes) and _has_its_own_line(causes[0])), doubt)
    elif not causes and (remarks or _was_recognised(scope, pasted)):
        findings.append(_no_fault(pasted))
    return findings


def _has_its_own_line(cause: Suspect) -> bool:
    return cause.strength >= Strength.POSSIBLE and bool(cause.evidence)


def _worth_naming(causes: Sequence[Suspect]) -> Sequence[Suspect]:
    likely = [cause for cause in causes if cause.strength == Strength.LIKELY]
    if not likely:
        return causes[:MOST_CAUSES]
    explained = {line for cause in likely for line in cause.evidence}
    others = [each for each in causes if each.strength == Strength.POSSIBLE and not explained.issuperset(each.evidence)]
    return [*likely, *others[:MOST_BESIDE_A_LIKELY_ONE]][:MOST_CAUSES]


def _doubt(scope: Scope, pasted: Pasted, causes: Sequence[Suspect]) -> Finding | None:
    """For a text that shows that something is wrong, but not why."""
    strongest = causes[0].strength if causes else Strength.REMARK
    if strongest == Strength.LIKELY:
        return None
    if Trait.NO_DEVICE in scope.traits:
        return _no_device(scope, pasted)
    is_of_this_field = causes or Trait.SYCL in scope.traits or _was_recognised(scope, pasted)
    if strongest < Strength.POSSIBLE and pasted.error_line and is_of_this_field:
        summary = "The text shows an error that syclcheck does not understand."
        return _finding(scope, UNKNOWN_ERROR, "info", summary, [pasted.error_line])
    return None


def _no_device(scope: Scope, pasted: Pasted) -> Finding:
    line = suspects.line_showing(Trait.NO_DEVICE, pasted.excerpts, scope.traits)
    # A listing with no GPU is right for a machine that has none.
    status: Status = "warn" if line or Trait.INTEL in scope.traits else "info"
    summary = "No GPU was found. That has several causes, and the text does not show which it is."
    elsewhere = [f"A driver does list {gpu.name}." for gpu in scope.driver_only]
    confirm = "acpp-info" if Trait.ADAPTIVECPP in scope.traits else PROBE
    finding = _finding(scope, DEVICES_FOUND, status, summary, [line or "The listing shows no GPU.", *elsewhere])
    return replace(finding, fix=None, confirm=confirm)


def _not_sycl(scope: Scope, pasted: Pasted, stacks: Sequence[str]) -> Finding:
    summary = f"This text is about {listed(stacks)}, with no SYCL in it, so it is outside syclcheck's field."
    finding = _finding(scope, NOT_SYCL, "info", summary, [pasted.error_line] if pasted.error_line else [])
    return replace(finding, confirm=None)


def _was_recognised(scope: Scope, pasted: Pasted) -> bool:
    describes_a_machine = Trait.KERNEL_DRIVES_GPU in scope.traits or (Trait.SYCL in scope.traits and pasted.details)
    return bool(pasted.formats or pasted.error_codes or scope.host.gpus or describes_a_machine)


def _no_fault(pasted: Pasted) -> Finding:
    summary = "Nothing here points to a known fault, but text cannot show that devices work."
    if pasted.formats == (OWN_FORMAT,):
        summary = "This is syclcheck's own output, and it reports no failure and no warning."
    return Finding(check="context-build", status="info", summary=summary, confirm=PROBE)


def _cause(scope: Scope, suspect: Suspect) -> Finding:
    check, is_likely = suspect.check, suspect.strength == Strength.LIKELY
    where = f", on {check.only_on.name}" if check.only_on and not scope.knows_system else ""
    summary = f"{'Likely' if is_likely else 'Possibly'}{where}: {_about(check)}"
    finding = _finding(scope, check, "warn" if is_likely else "info", summary, suspect.evidence, suspect.fixes)
    return replace(finding, devices=suspect.devices)


def _remark(scope: Scope, suspect: Suspect) -> Finding:
    check, evidence = suspect.check, suspect.evidence
    if not suspect.devices:
        return _finding(scope, check, "info", f"No fault by itself: {_about(check)}", evidence, suspect.fixes)
    return replace(_finding(scope, check, "info", evidence[0], evidence[1:], suspect.fixes), devices=suspect.devices)


def _finding(
    scope: Scope, check: Check, status: Status, summary: str, evidence: Sequence[str], fixes: Sequence[Fix] = ()
) -> Finding:
    if not scope.knows_system:  # A command would be for one system's shell.
        fixes = [fix(check.fix, *([f"On Windows: {check.fix_on_windows}"] if check.fix_on_windows else []))]
    advice = AdviceWriter(scope.host, None).write(fixes or check.advice_for(scope))
    return Finding(
        check=check.id,
        status=status,
        summary=summary,
        evidence=tuple(evidence),
        fix=advice.text,
        lines_of_first_fix=advice.lines_of_first,
        commands=advice.commands,
        other_commands=advice.other_commands,
        affects=check.affects,
        confirm=_confirmation(scope, check),
        project=check.project,
        links=check.links,
    )


def _confirmation(scope: Scope, check: Check) -> str:
    if check.confirm and (not scope.host.is_windows or "=" not in check.confirm):  # Only POSIX shells take NAME=value.
        return check.confirm
    return f"{PROBE} --select {check.id}" if check.experiments else PROBE


def _about(check: Check) -> str:
    return f"{check.title}. {check.cause}"
