"""The context-wide bundle that is built for device 0 only."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ...advice.steps import Fix, InstallBesideRuntime, fix
from ...model.failure import Failure
from ...model.physical import ids_of
from ...model.plan import Experiment
from ...model.results import Bundle, Device0Result
from ...model.runtime import Runtime
from ...phrases import counted, listed
from ..check import LLVM, Check, Guess, Verdict, github
from ..controls import against_controls, failed_control, nothing_to_test
from ..listings import PLATFORM_BEFORE_2025, cpu_driver_version, if_it_fails, intel_gpus_sharing_a_context
from ..problems import broken, unshared
from ..scope import Scope
from ..wording import what_happened

FIXED_IN = "2025.1"
# The releases that have the fix, and that programs built for 2025.0 still load.
FIXED_RUNTIME = f"intel-sycl-rt>={FIXED_IN},<2026"
LATENT = "Asked to build kernels for several devices at once, this runtime builds them for the first only."
WORKAROUND = "get_kernel_bundle(ctx, {dev}, {id})"


def device0_only_build(scope: Scope) -> Iterator[Verdict]:
    """The bundle claims every device either way. A launch from it tells on Level Zero, and the trace anywhere."""
    for result in scope.experiments.device0:
        if together := result.together:
            as_built = _left_out(scope, result, together) if result.left_unbuilt else _built_for_each(result, together)
            yield against_controls(scope, together, result.alone, passed=as_built, failed=partial(_fails, together))
        else:
            yield failed_control(scope, result.alone[0])
    if not scope.experiments.device0:
        yield nothing_to_test(scope, "a device that takes SPIR-V")


def _asked_for(bundle: Bundle) -> str:
    return listed(bundle.context) if bundle.is_shared else f"{bundle.context[0]} named twice"


def _trace(bundle: Bundle) -> str:
    if bundle.built_for is None:
        return "This runtime writes no trace of its calls."
    return f"The runtime's trace shows {bundle.build_call} called for {counted(bundle.built_for, 'device')}."


def _built_for_each(result: Device0Result, bundle: Bundle) -> Verdict:
    launched = [launch.targets[0] for launch in result.launches if launch.ok]
    if bundle.built_for is None and len(launched) < 2:
        summary = "With no trace from the runtime, this problem shows only on two Level Zero GPUs that work."
        return Verdict("skip", summary, devices=bundle.context)
    summary = f"Kernels for {_asked_for(bundle)} are built for each device, so the workaround can be dropped."
    evidence = [_trace(bundle), f"Its kernel runs on {listed(launched)}." if launched else ""]
    return Verdict("pass", summary, evidence, devices=bundle.context)


def _fails(bundle: Bundle, fault: Failure) -> Verdict:
    summary = f"Each device builds alone, but a build for them together {what_happened(fault)}"
    return Verdict("broken", summary, devices=bundle.context, about=unshared(bundle) or broken(bundle.context))


def _left_out(scope: Scope, result: Device0Result, bundle: Bundle) -> Verdict:
    """The defect is there. It breaks programs only on Level Zero devices, so elsewhere it is latent."""
    assert scope.runtime and scope.abi
    fixes = [_upgrade(scope.runtime), *_workaround(result)]
    if not bundle.is_shared:
        if not scope.abi.keeps_repeated_device:
            return Verdict("skip", "This problem needs two devices, and this release cannot be judged on one.")
        evidence = [f"This was seen with {_asked_for(bundle)}.", _trace(bundle)]
        return Verdict("latent", f"{LATENT} It matters once there are two GPUs.", evidence, fixes, bundle.context)

    built = listed(device for device in bundle.targets if device not in result.left_unbuilt)
    evidence = [
        f"The bundle was requested for {len(bundle.targets)} devices and built for {built} alone.",
        _trace(bundle),
    ]
    first = scope.device(bundle.context[0])
    if first.parent:
        return Verdict("latent", f"{LATENT} It matters once there are two Intel GPUs.", evidence, fixes, bundle.context)
    if first.backend != "level_zero":
        summary = f"{LATENT} OpenCL's driver makes up for that, but Level Zero, which PyTorch uses, does not."
        return Verdict("latent", summary, evidence, fixes, bundle.context)
    effect = f"On {bundle.context[1]}, a launch from it {what_happened(result.throw)}" if result.throw else ""
    unbuilt = listed(result.left_unbuilt)
    summary = f"Kernels that are built for several GPUs at once are built for {built} only, and fail on {unbuilt}."
    return Verdict("broken", summary, [*evidence, effect], fixes, result.left_unbuilt)


def _upgrade(runtime: Runtime) -> Fix:
    """How to get a newer runtime without breaking what pins this one."""
    has_xpu_torch = "xpu" in runtime.python_packages.get("torch", "")
    if pinned_by := runtime.pinned_by or ("torch" if has_xpu_torch else None):
        return fix(f"Upgrade {pinned_by}, which brings this runtime, to a build made with oneAPI {FIXED_IN} or later.")
    if not runtime.installer:
        return fix(f"Upgrade to oneAPI {FIXED_IN} or later.")
    changes_abi = not (runtime.version or "").startswith("2025")
    lead = "Upgrade the runtime, and then rebuild your programs:" if changes_abi else "For good, upgrade the runtime:"
    return fix(lead, InstallBesideRuntime(FIXED_RUNTIME))


def _workaround(result: Device0Result) -> list[Fix]:
    works = result.own_launches and all(launch.ok for launch in result.own_launches)
    return [fix(f"Or, in C++, call {WORKAROUND} for each device.", tried=True)] if works else []


def old_runtime_in_listing(scope: Scope) -> Iterator[Guess]:
    gpus, driver = intel_gpus_sharing_a_context(scope), cpu_driver_version(scope)
    if gpus and (gpus[0].platform == PLATFORM_BEFORE_2025 or (driver and driver < (2025,))):
        reason = f"The runtime looks older than {FIXED_IN}, so a program that uses several GPUs is likely to fail."
        yield Guess(if_it_fails(scope), reason, ids_of(gpus))


DEVICE0_ONLY_BUILD = Check(
    id="device0-only-build",
    title="Kernels that are built for several GPUs at once are built for the first only",
    symptom="INVALID_QUEUE (-36), or on 2025.0 a bare 'UR error', on the second GPU while the first works.",
    cause="It is a bug in the SYCL runtime's get_kernel_bundle, which oneAPI 2025.1 has fixed.",
    fix=f"Upgrade to oneAPI {FIXED_IN} or later, or call {WORKAROUND} for each device.",
    links=github("intel/llvm#15127", "intel/torch-xpu-ops#1935"),
    affects="Programs that see several Intel GPUs and call get_kernel_bundle, as PyTorch XPU does.",
    project=LLVM,
    experiments=(Experiment.DEVICE0,),
    on_machine=device0_only_build,
    on_text=old_runtime_in_listing,
)
