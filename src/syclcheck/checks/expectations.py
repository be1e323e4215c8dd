"""Whether the machine has what the job says that it needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ..model.devices import Device
from ..model.expectations import Expectation
from ..model.physical import ids_of
from ..model.runtime import Runtime
from ..model.versions import driver_build, version_numbers
from ..phrases import listed, size
from .check import Check, Verdict
from .scope import Concluded, Scope
from .setup.runtime import RUNTIME_NOT_FOUND

QUALITIES = ("aspect", "memory", "driver")


def expectations(scope: Scope) -> Iterator[Verdict]:
    """One failure for each expectation that is not met, or one pass for them all."""
    if not scope.expectations:
        return
    releases = [wanted for wanted in scope.expectations if wanted.subject == "runtime"]
    qualities = [wanted for wanted in scope.expectations if wanted.subject in QUALITIES]
    unmet = [_wrong_runtime(scope, wanted) for wanted in releases]
    unmet += [_too_few(scope, wanted, qualities) for wanted in _counts(scope, qualities)]
    met = Verdict("pass", f"Met: {', '.join(wanted.text for wanted in scope.expectations)}.")
    yield from list(filter(None, unmet)) or [met]


def _counts(scope: Scope, qualities: Sequence[Expectation]) -> list[Expectation]:
    counts = [wanted for wanted in scope.expectations if wanted.subject == "devices"]
    if counts or not qualities:
        return counts
    # A CPU's fp64 or memory must not vouch for the GPU that the job will use.
    if scope.lost_gpus or any(device.is_gpu for device in scope.known):
        return [Expectation("a GPU", "devices", name="gpu")]
    return [Expectation("a device", "devices")]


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


def _too_few(scope: Scope, wanted: Expectation, qualities: Sequence[Expectation]) -> Verdict | None:
    candidates = [d for d in scope.devices if wanted.backend in ("*", d.backend) and wanted.name in ("*", d.type)]
    shortfalls = [(device, _shortfalls(scope, device, qualities)) for device in candidates]
    count = len({device.physical_id for device, lacks in shortfalls if not lacks})
    if wanted.holds_for((count,)):
        return None
    with_qualities = f" with {listed(quality.text for quality in qualities)}" if qualities else ""
    found = [f"{device.label} has {listed(lacks)}." for device, lacks in shortfalls if lacks]
    found = found or [f"SYCL lists {listed(device.label for device in scope.devices) or 'no device'}."]
    absent = {*ids_of([*scope.hidden, *scope.driver_only]), *(gpu.address for gpu in scope.host.gpus)}
    causes = [*scope.earlier_about(absent | {gpu.id for gpu in scope.lost_gpus}), *_no_runtime(scope)]
    return _unmet(f"Expected {wanted.text}{with_qualities}; found {count}.", found, causes)


def _no_runtime(scope: Scope) -> list[Concluded]:
    return [] if scope.runtime else [earlier for earlier in scope.earlier if earlier.check_id == RUNTIME_NOT_FOUND.id]


def _unmet(summary: str, found: Sequence[str], causes: Sequence[Concluded]) -> Verdict:
    evidence = [*found, *(f"Why ({cause.check_id}): {cause.verdict.summary}" for cause in causes)]
    return Verdict("fail", summary, evidence, causes[0].verdict.fixes if causes else ())


def _shortfalls(scope: Scope, device: Device, qualities: Sequence[Expectation]) -> list[str]:
    found = []
    for wanted in qualities:
        if wanted.subject == "aspect" and wanted.name not in device.aspects:
            found.append(f"no {wanted.name}")
        elif wanted.subject == "memory" and not wanted.holds_for((device.global_memory or 0,)):
            found.append(f"{size(device.global_memory)} of memory")
        elif wanted.subject == "driver" and not _has_driver(scope, device, wanted):
            found.append(f"driver {device.driver_version}")
    return found


def _has_driver(scope: Scope, device: Device, wanted: Expectation) -> bool:
    version = version_numbers(device.driver_version)
    if not device.is_intel_gpu:
        return bool(version) and wanted.holds_for(version)
    if wanted_build := driver_build(wanted.wanted):
        return replace(wanted, wanted=(wanted_build,)).holds_for((driver_build(version) or 0,))
    # Level Zero's versions start with 1 and OpenCL's with the year, so the backend that counts the same way is asked.
    twins = [version_numbers(twin.driver_version) for twin in scope.known if twin.physical_id == device.physical_id]
    return any(twin and (twin[0] == 1) == (wanted.wanted[0] == 1) and wanted.holds_for(twin) for twin in twins)


EXPECTATIONS = Check(
    id="expectations",
    title="The machine lacks what --expect asks for",
    symptom="A job runs on the CPU, or on fewer GPUs than it should, and nobody notices.",
    cause="A device is missing or hidden, or lacks an aspect, memory or a version that the job needs.",
    fix="Run the job on another machine, or mend this one.",
    on_machine=expectations,
)
