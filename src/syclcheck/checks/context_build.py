"""Whether the probe kernel builds, launches and gives right numbers on every device."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from ..advice.steps import fix
from ..model.failure import Failure
from ..model.physical import group_by
from ..model.plan import Experiment
from ..model.results import Attempt, QueueRun, attempts_in
from ..phrases import listed
from .check import COMPUTE_RUNTIME, LLVM, Check, Verdict, github
from .controls import failed_control, inconclusive, on_other_adapter
from .problems import broken, unshared
from .scope import Scope
from .wording import what_happened

LOG_LINES_SHOWN = 3
VERBS = {"crashed": "crashes", "hung": "hangs", "wrong": "gives wrong numbers", "failed": "fails"}
# An attempt with its fault.
Fault = tuple[Attempt, Failure]


def context_build(scope: Scope) -> Iterator[Verdict]:
    """Each device is blamed once, on the lowest layer at which it fails, and alone before in a shared context."""
    on_drivers, through_sycl = attempts_in(scope.experiments.driver_runs), attempts_in(scope.experiments.queue_runs)
    alone = _faults([attempt for attempt in on_drivers if not attempt.is_shared], blamed=())
    shared = _faults([attempt for attempt in on_drivers if attempt.is_shared], _devices_of(scope, alone))
    blamed = _devices_of(scope, [*alone, *shared])
    in_sycl = _faults(_not_explained_by_controls(scope.experiments.queue_runs), blamed)

    verdicts = [_drivers_fault(scope, alike) for alike in _grouped([*alone, *shared])]
    verdicts += [_sycls_fault(scope, alike, through_sycl) for alike in _grouped(in_sycl)]
    verdicts += _not_tried([*on_drivers, *through_sycl], blamed)
    yield from verdicts

    troubled = blamed | {device for verdict in verdicts if verdict.status != "skip" for device in verdict.devices}
    rest = [*_verified([*on_drivers, *through_sycl], troubled)]
    accounted_for = troubled | {device for verdict in rest for device in verdict.devices}
    rest += _out_of_reach(scope, accounted_for)
    yield from rest
    if not verdicts and not rest:
        yield Verdict("skip", "There is no device to launch a kernel on.")


def _faults(attempts: Sequence[Attempt], blamed: Collection[str]) -> list[Fault]:
    return [(a, a.fault) for a in attempts if a.fault and not any(device in blamed for device in a.subjects)]


def _subjects(faults: Sequence[Fault]) -> list[str]:
    return [device for attempt, _ in faults for device in attempt.subjects]


def _devices_of(scope: Scope, faults: Sequence[Fault]) -> set[str]:
    """With the stand-ins that were split from them, which share their fate."""
    devices = set(_subjects(faults))
    return devices | {part.id for part in scope.stand_ins if part.parent in devices}


def _not_explained_by_controls(runs: Sequence[QueueRun]) -> list[Attempt]:
    """A shared bundle's failure counts only if each of its devices builds alone."""
    attempts: list[Attempt] = []
    for run in runs:
        if all(alone.build.ok for alone in run.alone):
            attempts.append(run.build)
        attempts += [*run.launches, *_not_explained_by_controls(run.alone)]
    return attempts


def _grouped(faults: Sequence[Fault]) -> list[list[Fault]]:
    """Devices that fail in the same way share a verdict."""
    return list(group_by(faults, lambda fault: (fault[1].kind, fault[1].place, fault[0].is_shared)).values())


def _drivers_fault(scope: Scope, faults: list[Fault]) -> Verdict:
    (first, failure), ids = faults[0], _subjects(faults)
    devices = [scope.device(device_id) for device_id in ids]
    where = listed(device.label for device in devices) + (" in a shared context, though not alone" * first.is_shared)
    by_words = group_by(faults, lambda fault: what_happened(fault[1]))
    evidence = [f"{listed(_subjects(same))}: {words}" for words, same in by_words.items()]
    if failure.kind == "failed":
        evidence += [line for line in failure.log.splitlines() if line.strip()][-LOG_LINES_SHOWN:]
    # An error on a device that SYCL does not list harms no SYCL program. A crash might, through the shared loader.
    is_beside_sycl = scope.devices and not failure.is_death and all(device in scope.driver_only for device in devices)
    return Verdict(
        "warn" if is_beside_sycl else "fail",
        f"The driver {VERBS[failure.kind]} on {where}, with no SYCL involved.",
        evidence,
        devices=ids,
        project=COMPUTE_RUNTIME if devices[0].is_intel_gpu else f"the makers of {devices[0].platform}",
        about=(unshared(first) if first.is_shared else []) or broken(ids),
        explains=broken(sorted(_devices_of(scope, faults))),
    )


def _sycls_fault(scope: Scope, faults: list[Fault], through_sycl: Sequence[Attempt]) -> Verdict:
    (first, failure), ids = faults[0], _subjects(faults)
    # If the same never works on any device, the fault may be in syclcheck's own binding.
    if not any(attempt.ok for attempt in through_sycl if attempt.action == first.action):
        summary = f"Through SYCL, {listed(ids)} {what_happened(failure)}"
        return replace(failed_control(scope, first), summary=summary, devices=ids, about=broken(ids))
    return Verdict(
        "fail",
        f"SYCL {VERBS[failure.kind]} on {listed(ids)}, where the driver alone works.",
        [what_happened(failure), on_other_adapter(first)],
        [fix("Upgrade the runtime, or use a context of one device.")],
        ids,
        project=LLVM,
        about=unshared(first),
        explains=broken(ids),
    )


def _not_tried(attempts: Sequence[Attempt], blamed: Collection[str]) -> list[Verdict]:
    verdicts: dict[object, Verdict] = {}
    for attempt in attempts:
        failure = attempt.failure
        if failure and not failure.is_fault and not any(device in blamed for device in attempt.context):
            verdicts.setdefault((failure.kind, attempt.context), inconclusive(failure, attempt.context))
    return list(verdicts.values())


def _verified(attempts: Sequence[Attempt], troubled: Collection[str]) -> Iterator[Verdict]:
    launches = [attempt for attempt in attempts if attempt.ok and attempt.action in ("driver-launch", "queue-launch")]
    if not (verified := [launch.targets[0] for launch in launches if launch.targets[0] not in troubled]):
        return
    queued = [launch.targets[0] for launch in launches if launch.action == "queue-launch"]
    note = f"Also from a SYCL queue on {listed(queued)}." if queued else "It was not launched from a SYCL queue."
    summary = f"The kernel builds, launches and gives right numbers on {listed(verified)}."
    yield Verdict("pass", summary, [note], devices=verified)


def _out_of_reach(scope: Scope, accounted_for: Collection[str]) -> Iterator[Verdict]:
    sub_devices = [d.id for d in scope.devices if d.takes_spirv and not d.driver_position and d.id not in accounted_for]
    if sub_devices:
        summary = f"No kernel was launched on {listed(sub_devices)}: syclcheck needs USM host memory on a sub-device."
        yield Verdict("info", summary, devices=sub_devices)
    if without_spirv := [device.id for device in scope.devices if not device.takes_spirv]:
        reason = "it takes no SPIR-V, so programs need code compiled for it ahead of time"
        yield Verdict("info", f"Not built through SYCL on {listed(without_spirv)}: {reason}.", devices=without_spirv)


CONTEXT_BUILD = Check(
    id="context-build",
    title="A kernel does not build, launch or give right numbers on some device",
    symptom="Devices are listed, but programs crash, hang or compute nonsense on them.",
    cause="The driver or its compiler is broken for this device, or for devices that share a context.",
    fix="Update or reinstall the device's driver. If that does not help, file the output of `syclcheck report`.",
    experiments=(Experiment.KERNEL,),
    on_machine=context_build,
)

JIT_FAILURE = Check(
    id="jit-failure",
    title="The driver's compiler rejects the program",
    symptom="BUILD_PROGRAM_FAILURE, 'Unexpected pattern!' or 'InvalidBuiltinSetName' at the first kernel.",
    cause=(
        "Usually a driver older than the compiler. 'The program was built for 1 devices' is only the log's heading."
    ),
    fix="Update the GPU driver and IGC.",
    links=github("uxlfoundation/oneDPL#400"),
    project=COMPUTE_RUNTIME,
    signs={
        r"Unexpected pattern!|InvalidBuiltinSetName|Invalid SPIR-V|UNREACHABLE executed": 85,
        r"IGC: Internal Compiler Error": 85,
        r"(unknown|unsupported|invalid) .*SPV_\w+|Unresolved Symbol|backend compiler failed build": 75,
        r"BUILD_PROGRAM_FAILURE|PROGRAM_(BUILD|LINK)_FAILURE|MODULE_(BUILD|LINK)_FAILURE": 62,
        r"(LINK|COMPILE)_PROGRAM_FAILURE": 62,
        r"Build program log for|The program was built for \d+ devices": 55,
    },
    confirm="syclcheck probe --select context-build",
)
