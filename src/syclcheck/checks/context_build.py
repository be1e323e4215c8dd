"""Whether the probe kernel builds, launches and gives right numbers on every device."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Sequence

from msgspec.structs import replace

from ..advice.steps import fix
from ..model.failure import Failure
from ..model.outcome import NO_SPIRV
from ..model.physical import group_by, ids_of
from ..model.plan import Experiment
from ..model.results import Attempt, QueueRun, attempts_in
from ..phrases import listed
from .check import COMPUTE_RUNTIME, LLVM, Check, Verdict, github
from .controls import MAY_BE_OURS, inconclusive, on_other_adapter
from .environment import ENVIRONMENT
from .problems import broken, unshared
from .scope import Scope
from .wording import each_once, what_happened

LOG_LINES_SHOWN = 3
REINSTALL_RUNTIME = "Reinstall or upgrade the SYCL runtime, with all its packages from one release."
VERBS = {"crashed": "crashes", "hung": "hangs", "wrong": "gives wrong numbers", "failed": "fails"}
# An attempt with its fault.
Fault = tuple[Attempt, Failure]


def context_build(scope: Scope) -> Iterator[Verdict]:
    """Each device is blamed once, on the lowest layer at which it fails, and alone before in a shared context."""
    results = scope.experiments
    on_drivers, through_sycl = attempts_in(results.driver_runs), attempts_in((results.queue_runs, results.round_trips))
    alone = _faults([attempt for attempt in on_drivers if not attempt.is_shared], blamed=())
    shared = _faults([attempt for attempt in on_drivers if attempt.is_shared], _devices_of(scope, alone))
    blamed = _devices_of(scope, [*alone, *shared])
    parts_of_the_failing = [part.id for part in scope.stand_ins if scope.fails(part.parent or "")]
    unexplained = [*_not_explained_by_controls(results.queue_runs or ()), *results.round_trips]
    in_sycl = _faults(unexplained, {*blamed, *parts_of_the_failing})

    verdicts = [_drivers_fault(scope, alike) for alike in _grouped(scope, [*alone, *shared])]
    verdicts += [_sycls_fault(scope, alike, through_sycl) for alike in _grouped(scope, in_sycl)]
    verdicts += _not_tried([*on_drivers, *through_sycl], blamed)
    verdicts += _cannot_take_the_kernel(scope)
    troubled = blamed | {device for verdict in verdicts if verdict.claim != "skip" for device in verdict.devices}
    verdicts += _verified([*on_drivers, *through_sycl], troubled)
    yield from verdicts or [Verdict("skip", "There is no device to launch a kernel on.")]


def _faults(attempts: Sequence[Attempt], blamed: Collection[str]) -> list[Fault]:
    return [(a, a.fault) for a in attempts if a.fault and not any(device in blamed for device in a.subjects)]


def _subjects(faults: Sequence[Fault]) -> list[str]:
    return [device for attempt, _ in faults for device in attempt.subjects]


def _devices_of(scope: Scope, faults: Sequence[Fault]) -> set[str]:
    """With the stand-ins that were split from them, which share their fate."""
    devices = set(_subjects(faults))
    return devices | {part.id for part in scope.stand_ins if part.parent in devices}


def _not_explained_by_controls(runs: Sequence[QueueRun]) -> list[Attempt]:
    """A failure in a shared context counts only if the same works alone."""
    attempts: list[Attempt] = []
    for run in runs:
        alone = _not_explained_by_controls(run.alone)
        fail_alone = {attempt.context[0] for attempt in alone if attempt.fault}
        launches = [launch for launch in run.launches if launch.targets[0] not in fail_alone]
        build_says_more = not fail_alone and not any(launch.fault for launch in launches)
        attempts += [*([run.build] if build_says_more else []), *launches, *alone]
    return attempts


def _grouped(scope: Scope, faults: Sequence[Fault]) -> list[list[Fault]]:
    """Devices that fail in the same way share a verdict."""

    def way(fault: Fault) -> Hashable:
        attempt, failure = fault
        return failure.kind, failure.place, attempt.is_shared, all(map(scope.works, attempt.subjects))

    return list(group_by(faults, way).values())


def _drivers_fault(scope: Scope, faults: list[Fault]) -> Verdict:
    (first, failure), ids = faults[0], _subjects(faults)
    devices = [scope.device(device_id) for device_id in ids]
    where = each_once(devices) + (" when they are used together, though not alone" * first.is_shared)
    by_words = group_by(faults, lambda fault: what_happened(fault[1]))
    evidence = [f"{listed(_subjects(same))}: {words}" for words, same in by_words.items()]
    if failure.kind == "failed":
        evidence += [line for line in failure.log.splitlines() if line.strip()][-LOG_LINES_SHOWN:]
    is_intels = devices[0].is_intel_gpu and not devices[0].is_third_party
    verdict = Verdict(
        "broken",
        f"The driver {VERBS[failure.kind]} on {where}, even in a test that leaves SYCL out.",
        evidence,
        devices=ids,
        project=COMPUTE_RUNTIME if is_intels else f"the makers of {devices[0].platform}",
        about=(unshared(first) if first.is_shared else []) or broken(ids),
    )
    if all(map(scope.works, ids)):
        return replace(
            verdict, claim="latent", evidence=[*evidence, "Through SYCL, the kernel runs all the same."], about=()
        )
    if scope.host.is_windows and devices[0].backend == "level_zero" and not any(map(scope.fails, ids)):
        return replace(verdict, claim="unknown", fixes=[fix(MAY_BE_OURS)])  # syclcheck's calls were never tried there.
    return _unless_there_is_a_culprit(scope, replace(verdict, explains=broken(sorted(_devices_of(scope, faults)))))


def _sycls_fault(scope: Scope, faults: list[Fault], through_sycl: Sequence[Attempt]) -> Verdict:
    (first, failure), ids = faults[0], _subjects(faults)
    on_drivers = attempts_in(scope.experiments.driver_runs)
    driver_works = any(attempt.ok and attempt.targets == (ids[0],) for attempt in on_drivers)
    where = scope.named(ids) + " when they are used together" * first.is_shared
    where += ", though the driver by itself works" * driver_works
    advice = "Upgrade the SYCL runtime, or use one device at a time." if first.is_shared else REINSTALL_RUNTIME
    verdict = Verdict(
        "broken",
        f"SYCL {VERBS[failure.kind]} on {where}.",
        [what_happened(failure), on_other_adapter(first)],
        [fix(advice)],
        ids,
        project=LLVM,
        about=(unshared(first) if first.is_shared else []) or broken(ids),
        explains=broken(sorted(_devices_of(scope, faults))),
    )
    # If the same never works on any device, the fault may be in syclcheck's own binding. A binding does not hang.
    works_elsewhere = any(attempt.ok for attempt in through_sycl if attempt.action == first.action)
    if not (works_elsewhere or scope.binding_is_proven or failure.kind == "hung"):
        return replace(verdict, claim="unknown", fixes=[fix(MAY_BE_OURS)])
    return _unless_there_is_a_culprit(scope, verdict)


def _unless_there_is_a_culprit(scope: Scope, verdict: Verdict) -> Verdict:
    mended = {scope.device(each).physical_id for each in (scope.elimination.mended if scope.elimination else ())}
    if any(scope.device(each).physical_id not in mended for each in verdict.devices):
        return verdict
    return replace(verdict, fixes=[fix(f"Make the change that the finding `{ENVIRONMENT.id}` names.")], project=None)


def _not_tried(attempts: Sequence[Attempt], blamed: Collection[str]) -> list[Verdict]:
    verdicts: dict[object, Verdict] = {}
    for attempt in attempts:
        failure = attempt.failure
        if failure and not failure.is_fault and not any(device in blamed for device in attempt.context):
            verdicts.setdefault((failure.kind, attempt.context), inconclusive(failure, attempt.context))
    return list(verdicts.values())


def _verified(attempts: Sequence[Attempt], troubled: Collection[str]) -> Iterator[Verdict]:
    worked = group_by((attempt for attempt in attempts if attempt.ok), lambda attempt: attempt.action)
    if copied := [attempt.context[0] for attempt in worked.get("round-trip", [])]:
        summary = f"No kernel ran on {listed(copied)}, for which syclcheck has none. Copies to it and back are right."
        yield Verdict("note", summary, devices=copied)
    queued = [launch.targets[0] for launch in worked.get("queue-launch", [])]
    launched = [*(launch.targets[0] for launch in worked.get("driver-launch", [])), *queued]
    if verified := [device for device in launched if device not in troubled]:
        note = f"Also from a SYCL queue on {listed(queued)}." if queued else "It was not launched from a SYCL queue."
        summary = f"The test kernel builds, runs and gives right numbers on {listed(verified)}."
        yield Verdict("pass", summary, [note], devices=verified)


def _cannot_take_the_kernel(scope: Scope) -> Iterator[Verdict]:
    if without_spirv := [device for device in scope.devices if device.lacks_spirv]:
        summary = f"SYCL programs do not run on {listed(d.label for d in without_spirv)}: {NO_SPIRV.message}."
        advice = fix("Use another device, or a build of that driver that takes SPIR-V.")
        yield Verdict("limit", summary, fixes=[advice], devices=ids_of(without_spirv))
    launched = {a.targets[0] for a in attempts_in(scope.experiments.queue_runs) if a.action == "queue-launch"}
    untried = [
        d.id for d in scope.devices if d.takes_spirv and d.id not in (*launched, *scope.outcomes) and not d.has_usm
    ]
    if untried:
        summary = f"No kernel was launched through SYCL on {listed(untried)}, which takes only buffers and no pointers."
        yield Verdict("skip", summary, devices=untried)


CONTEXT_BUILD = Check(
    id="context-build",
    title="A small test program does not build, run or give right numbers on a device",
    symptom="Devices are listed, but programs crash, hang or compute nonsense on them.",
    cause="The driver or its compiler is broken for this device, or for devices that are used together.",
    fix="Update or reinstall the device's driver. If that does not help, attach `syclcheck report` to an issue.",
    experiments=(Experiment.KERNEL,),
    on_machine=context_build,
)

JIT_FAILURE = Check(
    id="jit-failure",
    title="The driver's compiler rejects the program",
    symptom="BUILD_PROGRAM_FAILURE, 'Unexpected pattern!' or 'InvalidBuiltinSetName' at the first kernel.",
    cause=("The driver compiles a program's GPU code as it starts, and is usually too old for that program."),
    fix="Update the GPU driver together with its compiler, IGC.",
    fix_on_windows="Update the graphics driver.",
    links=github("uxlfoundation/oneDPL#400"),
    project=COMPUTE_RUNTIME,
    confirm="syclcheck probe --select context-build",
)
