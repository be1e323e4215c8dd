"""The context-wide bundle that is built for device 0 only."""

from __future__ import annotations

from collections.abc import Iterator

from ..model.abi import ABIS
from ..model.facts import Trial
from .base import LLVM, Check, Guess, Layer, Verdict, github
from .controls import failed_control, inconclusive, nothing_to_test, other_adapter
from .listings import PLATFORM_BEFORE_2025, cpu_driver_version, intel_gpus_sharing_a_context
from .problems import broken, unshared
from .scope import Scope
from .wording import counted, listed, upgrade, what_happened

FIXED_IN = "2025.1"
WORKAROUND = "get_kernel_bundle(ctx, {dev}, {id})"


def device0_only_build(scope: Scope) -> Iterator[Verdict]:
    bundles = scope.trials("bundle")
    wide = [trial for trial in bundles if len(trial.targets) > 1]
    for trial in wide:
        controls = [t for t in bundles if len(t.devices) == 1 == len(t.targets) and t.devices[0] in trial.devices]
        if trial.ok:
            yield _observed(scope, trial)
        elif not trial.broke:
            yield inconclusive(trial)
        elif control := next((control for control in controls if not control.ok), None):
            yield failed_control(scope, control)
        else:
            summary = f"Each device builds alone, but the bundle for {listed(trial.devices)} {what_happened(trial)}"
            about = unshared(trial) or broken(trial.devices)
            yield Verdict("fail", summary, [other_adapter(scope, trial)], devices=trial.devices, about=about)
    if not wide:
        failed = next((trial for trial in bundles if not trial.ok), None)
        yield failed_control(scope, failed) if failed else nothing_to_test(scope, "a device that takes SPIR-V")


def _observed(scope: Scope, trial: Trial) -> Verdict:
    built, asked, first = trial.count or 0, len(trial.targets), scope.device(trial.devices[0])
    one_device = len(trial.devices) == 1
    where = f"{first.id} named twice" if one_device else listed(trial.devices)
    evidence = [f"The runtime's trace shows {trial.message} called for {counted(built, 'device')}."]
    if built >= asked:
        summary = f"The bundle for {where} is built for each device, so the per-device workaround can be dropped."
        return Verdict("pass", summary, evidence, devices=trial.devices)
    assert scope.runtime and scope.runtime.abi
    if one_device and not ABIS[scope.runtime.abi].trusts_one_device_form:
        return Verdict("skip", "One device: cannot bite, and this release cannot be judged on one.")
    tries = [t for t in scope.trials("bundle") if t.devices == trial.devices and len(t.targets) == 1]
    launches = [t for t in scope.trials("queue-launch") if t.devices == trial.devices and t.subject]
    fix = upgrade(scope.runtime, FIXED_IN)
    if tries and all(t.ok for t in tries) and not any(t.outcome == "failed" for t in launches):
        fix += f", or call {WORKAROUND} for each device (tried here: works)"
    summary = f"The bundle was requested for {asked} devices and built for {listed(trial.targets[:built])} alone."
    if one_device:
        summary = (
            f"libsycl builds a bundle for its first device only (seen with {where}). It bites once there are two GPUs."
        )
    elif first.parent:
        summary += " Seen on stand-ins; it bites with two Level Zero GPUs."
    elif first.backend != "level_zero":
        summary += " OpenCL masks that; Level Zero does not."
    else:
        evidence.append(f"On {listed(trial.targets[built:])}, programs get INVALID_QUEUE or 'UR error' from it.")
        return Verdict("fail", summary, evidence, f"{fix}.", trial.targets[built:])
    return Verdict("warn", summary, evidence, f"{fix}.", trial.devices)


def old_runtime_in_listing(scope: Scope) -> Iterator[Guess]:
    gpus, driver = intel_gpus_sharing_a_context(scope), cpu_driver_version(scope)
    if gpus and (gpus[0].platform == PLATFORM_BEFORE_2025 or () < driver < (2025,)):
        reason = f"{len(gpus)} GPUs share a context, and the listing looks like a runtime from before {FIXED_IN}."
        yield Guess(40, reason, [gpu.id for gpu in gpus])


CHECKS = (
    Check(
        id="device0-only-build",
        layer=Layer.LIBSYCL,
        title="A context-wide kernel bundle is built for device 0 only",
        symptom="INVALID_QUEUE (-36), or on 2025.0 a bare 'UR error', on the second GPU while the first works.",
        cause=(
            "get_kernel_bundle builds for the context's first device, yet claims all of them. Gone from oneAPI 2025.1."
        ),
        fix=f"Upgrade to oneAPI {FIXED_IN} or later, or call {WORKAROUND} for each device.",
        links=github("intel/llvm#15127", "intel/torch-xpu-ops#1935"),
        affects="Programs that call get_kernel_bundle on a context with several Level Zero GPUs, as PyTorch XPU does.",
        project=LLVM,
        experiments=("device0",),
        on_machine=device0_only_build,
        on_listing=old_runtime_in_listing,
        signs={
            r"(PI|UR_RESULT)(_ERROR)?_INVALID_QUEUE\b": 80,
            r"Unknown PI error|PI_ERROR_UNKNOWN": 25,
            r": UR error\s*\n": 36,
        },
        hints={r"xpu:[1-9]|second (gpu|device)|get_kernel_bundle": 20},
    ),
)
