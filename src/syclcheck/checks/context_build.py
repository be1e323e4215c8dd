"""Whether the probe kernel builds, launches and gives right numbers on every device."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from ..model.facts import Trial
from ..model.physical import group_by
from .base import COMPUTE_RUNTIME, LLVM, Check, Layer, Verdict, github
from .controls import failed_control, inconclusive, other_adapter
from .problems import broken, unshared
from .scope import Scope
from .wording import listed, what_happened

LOG_LINES_SHOWN = 3
DEEDS = {"crashed": "crashes", "hung": "hangs", "wrong": "gives wrong numbers", "failed": "fails"}


def context_build(scope: Scope) -> Iterator[Verdict]:
    driver = scope.trials("driver-build", "driver-launch")
    through_sycl = [t for t in scope.trials("bundle") if t.devices == t.targets] + scope.trials("queue-launch")
    # Lent stand-ins are no part of this machine's set-up.
    own = {device.id for device in (*scope.devices, *scope.driver_only)}
    through_sycl = [t for t in through_sycl if (scope.device(t.devices[0]).parent or t.devices[0]) in own]

    bad_alone = {i for trial in driver if trial.broke and len(trial.devices) == 1 for i in trial.devices}
    bad_alone |= {part.id for part in scope.stand_ins if part.parent in bad_alone}
    driver_faults = [t for t in driver if t.broke and (len(t.devices) == 1 or not bad_alone & {*_subjects(t)})]
    bad = bad_alone | {i for trial in driver_faults for i in _subjects(trial)}
    verdicts = [_driver_fault(scope, same) for same in group_by(driver_faults, _kind).values()]
    verdicts += _sycl_faults(scope, [t for t in through_sycl if t.broke and not bad & {*_subjects(t)}], through_sycl)

    unsure = [t for t in (*driver, *through_sycl) if not t.ok and not t.broke and not bad & {*t.devices}]
    verdicts += [inconclusive(same[0]) for same in group_by(unsure, lambda t: (t.outcome, t.devices)).values()]
    yield from verdicts

    troubled = {i for verdict in verdicts if verdict.status != "skip" for i in verdict.devices} | bad
    launches = [t for t in (*driver, *through_sycl) if t.ok and t.experiment.endswith("launch")]
    if verified := list(dict.fromkeys(t.targets[0] for t in launches if t.targets[0] not in troubled)):
        queued = [t.targets[0] for t in launches if t.experiment == "queue-launch"]
        note = f"Also from a SYCL queue on {listed(queued)}." if queued else "It was not launched from a SYCL queue."
        yield Verdict(
            "pass",
            f"The kernel builds, launches and gives right numbers on {listed(verified)}.",
            [note],
            devices=verified,
        )
    unplaced = [
        d.id for d in scope.devices if d.takes_spirv and not d.driver_position and d.id not in (*verified, *troubled)
    ]
    if unplaced:
        summary = f"No kernel was launched on {listed(unplaced)}: syclcheck needs USM host memory on a sub-device."
        yield Verdict("info", summary, devices=unplaced)
    if untried := [device.id for device in scope.devices if not device.takes_spirv]:
        reason = "it takes no SPIR-V, so programs need code compiled for it ahead of time"
        yield Verdict("info", f"Not built through SYCL on {listed(untried)}: {reason}.", devices=untried)
    elif not verdicts and not verified and not unplaced:
        yield Verdict("skip", "There is no device to launch a kernel on.")


def _subjects(trial: Trial) -> tuple[str, ...]:
    return trial.targets or trial.devices


def _kind(trial: Trial) -> object:
    return trial.outcome, trial.step, len(trial.devices) > 1


def _driver_fault(scope: Scope, trials: list[Trial]) -> Verdict:
    first, ids = trials[0], [i for trial in trials for i in _subjects(trial)]
    shared = " in a shared context, though not alone" if len(first.devices) > 1 else ""
    log = (
        [line for line in first.log.splitlines() if line.strip()][-LOG_LINES_SHOWN:]
        if first.outcome == "failed"
        else []
    )
    evidence = [
        f"{listed(i for t in same for i in _subjects(t))}: {words}"
        for words, same in group_by(trials, what_happened).items()
    ]
    beside_sycl = scope.devices and not first.died and all(scope.device(i) in scope.driver_only for i in ids)
    return Verdict(
        "warn" if beside_sycl else "fail",
        f"The driver {DEEDS[first.outcome]} on {listed(scope.device(i).label for i in ids)}{shared}, "
        "with no SYCL involved.",
        [*evidence, *log],
        devices=ids,
        project=COMPUTE_RUNTIME
        if scope.device(ids[0]).is_intel_gpu
        else f"the makers of {scope.device(ids[0]).platform}",
        about=(unshared(first) if shared else []) or broken(ids),
        explains=broken([*ids, *(part.id for part in scope.stand_ins if part.parent in ids)]),
    )


def _sycl_faults(scope: Scope, faults: list[Trial], everything: list[Trial]) -> Iterator[Verdict]:
    """What goes wrong only through SYCL. With no passing control, the fault may be in syclcheck's binding."""
    for same in group_by(faults, _kind).values():
        first, ids = same[0], [i for trial in same for i in _subjects(trial)]
        siblings = [trial for trial in everything if trial.experiment == first.experiment]
        if first.experiment == "bundle" and len(first.devices) > 1:
            controls = [trial for trial in siblings if len(trial.devices) == 1 and trial.devices[0] in first.devices]
            if not all(control.ok for control in controls):
                continue
        elif not any(trial.ok for trial in siblings):
            summary = f"Through SYCL, {listed(ids)} {what_happened(first)}"
            yield replace(failed_control(scope, first), summary=summary, devices=ids, about=broken(ids))
            continue
        yield Verdict(
            "fail",
            f"SYCL {DEEDS[first.outcome]} on {listed(ids)}, where the driver alone works.",
            [what_happened(first), other_adapter(scope, first)],
            "Upgrade the runtime, or use a context of one device.",
            ids,
            project=LLVM,
            about=unshared(first),
            explains=broken(ids),
        )


CHECKS = (
    Check(
        id="context-build",
        layer=Layer.KERNEL_BUILD,
        title="A kernel does not build, launch or give right numbers on some device",
        symptom="Devices are listed, but programs crash, hang or compute nonsense on them.",
        cause="The driver or its compiler is broken for this device, or for devices that share a context.",
        fix="Update or reinstall the device's driver. If that does not help, file the output of `syclcheck report`.",
        experiments=("kernel",),
        on_machine=context_build,
    ),
    Check(
        id="jit-failure",
        layer=Layer.KERNEL_BUILD,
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
    ),
)
