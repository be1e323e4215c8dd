"""Whether the machine has what the job says that it needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ..advice.steps import Fix, fix
from ..model.expectations import Expectation
from ..model.findings import WORST_FIRST
from ..model.runtime import Runtime
from ..model.versions import version_numbers
from ..phrases import listed
from . import needs
from .check import Check, Verdict
from .environment import ENVIRONMENT
from .scope import Concluded, Scope
from .setup.runtime import RUNTIME_NOT_FOUND
from .wording import each_once


def expectations(scope: Scope) -> Iterator[Verdict]:
    """One failure for each expectation that is not met, or one pass for them all."""
    if not scope.expectations or scope.is_bystander:
        return
    unmet = [_wrong_runtime(scope, wanted) for wanted in scope.expectations if wanted.subject == "runtime"]
    unmet += [_too_few(scope, wanted) for wanted in needs.counts(scope)]
    met = Verdict("pass", f"Met: {', '.join(wanted.text for wanted in scope.expectations)}.")
    yield from list(filter(None, unmet)) or [met]


def _wrong_runtime(scope: Scope, wanted: Expectation) -> Verdict | None:
    found = _release_if_wrong(scope.runtime, wanted)
    return _unmet(f"Expected {wanted.text}; found {found}.", [], _no_runtime(scope)) if found else None


def _release_if_wrong(runtime: Runtime | None, wanted: Expectation) -> str | None:
    if not runtime:
        return "no runtime"
    if runtime.origin == "bundled" and not runtime.active:
        return "only syclcheck's own runtime, which this job's programs do not load"
    if not runtime.version:
        return "an unknown release"
    return None if wanted.holds_for(version_numbers(runtime.version)) else runtime.version


def _too_few(scope: Scope, wanted: Expectation) -> Verdict | None:
    if scope.runtime and scope.runtime.untestable:
        summary = f"syclcheck could not check --expect {wanted.text}, because this release of SYCL is not supported."
        has_another = any(facts.runtime and not facts.runtime.untestable for facts in scope.snapshot.runtimes)
        return Verdict("skip" if has_another else "unknown", summary, [f"{scope.runtime.untestable}."])
    count = needs.count_met(scope, wanted)
    if wanted.holds_for((count,)):
        return None
    qualities = needs.qualities(scope)
    with_qualities = f" with {listed(quality.text for quality in qualities)}" if qualities else ""
    shortfalls = {device.label: needs.shortfalls(scope, device) for device in needs.candidates(scope, wanted)}
    found = [f"{label} {listed(lacks)}." for label, lacks in shortfalls.items() if lacks]
    found = found or [f"SYCL lists {each_once(scope.devices) or 'no device'}."]
    verdict = _unmet(f"Expected {wanted.text}{with_qualities}; found {count}.", found, _causes(scope, wanted))
    lacks_gpus = needs.kind_of(wanted).type == "gpu" and count < wanted.wanted[0] and not any(shortfalls.values())
    has_a_failure = any(earlier.status == "fail" for earlier in scope.earlier)
    return (
        replace(verdict, fixes=[_count_the_cards(scope)])
        if lacks_gpus and not verdict.fixes and not has_a_failure
        else verdict
    )


def _count_the_cards(scope: Scope) -> Fix:
    tool = "Device Manager" if scope.host.is_windows else "`lspci`"
    return fix(
        f"syclcheck found no sign of a further GPU. Check how many this job or container was given, and whether {tool} "
        "shows them all. If it does not, a card is out of order, or this is not the machine for the job."
    )


def _causes(scope: Scope, wanted: Expectation) -> list[Concluded]:
    """The earlier findings about devices that would have counted."""
    kind = needs.kind_of(wanted)
    others = [*scope.hidden, *scope.driver_only, *(device for device in scope.devices if scope.fails(device.id))]
    ids = {device.id for device in others if kind.fits(device.backend, device.type)}
    if kind.type in ("*", "gpu"):
        ids |= {*(gpu.address for gpu in scope.host.gpus), *(gpu.id for gpu in scope.all_lost)}
    culprit = [earlier for earlier in scope.earlier if (earlier.check_id, earlier.status) == (ENVIRONMENT.id, "fail")]
    causes = sorted([*scope.earlier_about(ids), *_no_runtime(scope)], key=lambda each: WORST_FIRST.index(each.status))
    return culprit or causes


def _no_runtime(scope: Scope) -> list[Concluded]:
    return [] if scope.runtime else [earlier for earlier in scope.earlier if earlier.check_id == RUNTIME_NOT_FOUND.id]


def _unmet(summary: str, found: Sequence[str], causes: Sequence[Concluded]) -> Verdict:
    evidence = [*found, *(f"Why ({cause.check_id}): {cause.verdict.summary}" for cause in causes)]
    # They were tried on their own problem, which is not all that the expectation asks.
    fixes: list[Fix] = [replace(each, tried=False) for each in causes[0].verdict.fixes] if causes else []
    return Verdict("broken", summary, evidence, fixes)


EXPECTATIONS = Check(
    id="expectations",
    title="The machine lacks what --expect asks for",
    symptom="A job runs on the CPU, or on fewer GPUs than it should, and nobody notices.",
    cause="A device is missing or hidden, or lacks a feature, memory or a version that the job needs.",
    fix="Run the job on a machine that has what it needs, or change --expect.",
    on_machine=expectations,
)
