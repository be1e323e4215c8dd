"""Whether the machine has what the job says that it needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..model.expectations import Expectation, version_numbers
from ..model.facts import Device, Runtime
from .base import Check, Layer, Verdict
from .scope import Scope
from .wording import listed, size

FIRST_BUILD_NUMBER = 10000


def expectations(scope: Scope) -> Iterator[Verdict]:
    if not scope.expectations:
        return
    releases = [wanted for wanted in scope.expectations if wanted.subject == "runtime"]
    unmet = [_unmet(scope, summary) for wanted in releases if (summary := _wrong_runtime(scope.runtime, wanted))]
    qualities = [wanted for wanted in scope.expectations if wanted.subject in ("aspect", "memory", "driver")]
    kinds = [wanted for wanted in scope.expectations if wanted.subject == "devices"]
    if qualities and not kinds:
        # A CPU's fp64 or memory must not vouch for the GPU that the job will use.
        has_gpu = scope.lost_gpus or any(device.is_gpu for device in scope.known)
        kinds = [Expectation("a GPU" if has_gpu else "a device", "devices", name="gpu" if has_gpu else "*")]
    for kind in kinds:
        candidates = [d for d in scope.devices if kind.backend in ("*", d.backend) and kind.name in ("*", d.type)]
        shortfalls = {device.id: _shortfalls(scope, device, qualities) for device in candidates}
        count = len({device.physical_id for device in candidates if not shortfalls[device.id]})
        if not kind.holds_for((count,)):
            wanted = kind.text + (f" with {listed(quality.text for quality in qualities)}" if qualities else "")
            found = [f"{scope.device(i).label} has {listed(lacks)}." for i, lacks in shortfalls.items() if lacks]
            found = found or [f"SYCL lists {listed(device.label for device in scope.devices) or 'no device'}."]
            unmet.append(_unmet(scope, f"Expected {wanted}; found {count}.", found))
    yield from unmet or [Verdict("pass", f"Met: {', '.join(wanted.text for wanted in scope.expectations)}.")]


def _wrong_runtime(runtime: Runtime | None, wanted: Expectation) -> str | None:
    if not runtime:
        return f"Expected {wanted.text}; found no runtime."
    if runtime.origin == "bundled" and not runtime.active:
        return f"Expected {wanted.text}; found only syclcheck's own runtime, which this job's programs do not load."
    if runtime.version and wanted.holds_for(version_numbers(runtime.version)):
        return None
    return f"Expected {wanted.text}; found {runtime.version or 'an unknown release'}."


def _unmet(scope: Scope, summary: str, found: Sequence[str] = ()) -> Verdict:
    absent = {device.id for device in (*scope.hidden, *scope.driver_only)} | {gpu.address for gpu in scope.host.gpus}
    absent |= {gpu.id for gpu in scope.lost_gpus}
    causes = scope.findings_about(absent) if found else []
    causes += [f for f in scope.findings if f.check == "runtime-not-found" and not scope.runtime]
    evidence = [*found, *(f"Why ({cause.check}): {cause.summary}" for cause in causes)]
    return Verdict("fail", summary, evidence, causes[0].fix if causes else None)


def _shortfalls(scope: Scope, device: Device, qualities: Sequence[Expectation]) -> list[str]:
    found = []
    for wanted in qualities:
        if wanted.subject == "aspect" and wanted.name not in device.aspects:
            found.append(f"no {wanted.name}")
        elif wanted.subject == "memory" and not wanted.holds_for((device.global_memory or 0,)):
            found.append(f"{size(device.global_memory)} of memory")
        elif wanted.subject == "driver" and not _driver_is(scope, device, wanted):
            found.append(f"driver {device.driver_version}")
    return found


def _driver_is(scope: Scope, device: Device, wanted: Expectation) -> bool:
    """Intel's one GPU driver calls itself 1.6.32536 on Level Zero and 25.05.32536 on OpenCL. Both hold its build."""
    version = version_numbers(device.driver_version)
    if not device.is_intel_gpu:
        return bool(version) and wanted.holds_for(version)
    if builds := [number for number in wanted.wanted if number >= FIRST_BUILD_NUMBER]:
        by_build = Expectation(wanted.text, "driver", wanted.comparison, (builds[0],))
        return by_build.holds_for(version[2:])
    twins = [version_numbers(twin.driver_version) for twin in scope.known if twin.physical_id == device.physical_id]
    return any(twin and (twin[0] == 1) == (wanted.wanted[0] == 1) and wanted.holds_for(twin) for twin in twins)


CHECKS = (
    Check(
        id="expectations",
        layer=Layer.EXPECTATIONS,
        title="The machine lacks what --expect asks for",
        symptom="A job runs on the CPU, or on fewer GPUs than it should, and nobody notices.",
        cause="A device is missing or hidden, or lacks an aspect, memory or a version that the job needs.",
        fix="Run the job on another machine, or mend this one.",
        on_machine=expectations,
    ),
)
