"""Ranks the likely causes of what a pasted text shows. Text is weaker than an experiment, so nothing ever passes."""

from __future__ import annotations

from ..model.facts import Snapshot
from ..model.findings import Finding
from . import catalog
from .base import Check
from .scope import Scope

LIKELY = 40
# A cause this much weaker than the first is noise beside it.
DROPPED_BELOW = 0.3
# A mere mention, such as of WSL, is no cause unless something else points there too.
LEAST_SIGN = 15
FURTHER_SIGN = 4
MOST_CAUSES = 6


def patterns() -> list[str]:
    return list(dict.fromkeys(pattern for check in catalog().values() for pattern in (*check.signs, *check.hints)))


def guess(snapshot: Snapshot) -> tuple[Finding, ...]:
    scope = Scope(snapshot, None)
    scored = [weighed for check in catalog().values() if (weighed := _weigh(scope, check))]
    scored.sort(key=lambda pair: -pair[0])
    findings = [finding for score, finding in scored if score >= scored[0][0] * DROPPED_BELOW][:MOST_CAUSES]
    assert snapshot.pasted
    if not any(finding.is_problem for finding in findings) and (snapshot.devices or snapshot.pasted.error_codes):
        summary = "Nothing here points clearly to a known fault, but text cannot show that devices work."
        findings.append(Finding(check="context-build", status="info", summary=summary, confirm="syclcheck probe"))
    return tuple(findings)


def _weigh(scope: Scope, check: Check) -> tuple[int, Finding] | None:
    assert scope.snapshot.pasted
    excerpts = scope.snapshot.pasted.excerpts
    signs = sorted(((weight, excerpts[p]) for p, weight in check.signs.items() if p in excerpts), reverse=True)
    guesses = list(check.on_listing(scope)) if check.on_listing else []
    hints = [(weight, excerpts[pattern]) for pattern, weight in check.hints.items() if pattern in excerpts]
    listing, strongest = max((guess.weight for guess in guesses), default=0), signs[0][0] if signs else 0
    if not guesses and strongest < LEAST_SIGN:
        return None
    score = max(strongest, listing) + min(strongest, listing) // 2 + FURTHER_SIGN * len(signs[1:])
    # A listing that is merely worth a remark is not made a fault by a hint.
    if signs or not scope.gpus:
        score += sum(weight for weight, _ in hints)
    default = f"syclcheck probe --select {check.id}" if check.experiments else "syclcheck probe"
    return score, Finding(
        check=check.id,
        status="warn" if score >= LIKELY else "info",
        summary=f"{'Likely' if score >= LIKELY else 'Less likely'}: {_as_clause(check.title)}. {check.cause}",
        evidence=tuple(dict.fromkeys([*(guess.reason for guess in guesses), *(line for _, line in signs[:3])])),
        fix=check.fix,
        devices=tuple(dict.fromkeys(device for guess in guesses for device in guess.devices)),
        affects=check.affects,
        confirm=check.confirm or default,
        project=check.project,
        links=check.links,
    )


def _as_clause(title: str) -> str:
    first = title.split()[0]
    is_name = first in ("Resizable", "Microsoft's") or not first[1:].islower()
    return title if is_name and first != "A" else title[0].lower() + title[1:]
