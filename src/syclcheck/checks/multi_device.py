"""Other things that go wrong only with several devices: contexts, linking, copies."""

from __future__ import annotations

from collections.abc import Iterator

from ..model.findings import Status
from ..model.variables import USE_V2
from .base import COMPUTE_RUNTIME, LLVM, Check, Guess, Layer, Verdict, github
from .controls import failed_control, inconclusive, nothing_to_test, other_adapter
from .listings import intel_gpus_sharing_a_context
from .problems import broken, unshared
from .scope import Scope, is_discrete
from .wording import assignments, listed, tried, what_happened

# Builds of compute-runtime with reports of the regression: from 25.44.36015 through 26.09.
REPORTED_BAD_BUILDS = range(36015, 37600)


def shared_context(scope: Scope) -> Iterator[Verdict]:
    trials = scope.trials("allocate")
    for trial in trials:
        if len(trial.devices) == 1:
            if not trial.ok:
                yield failed_control(scope, trial)
        elif trial.ok:
            yield Verdict(
                "pass", f"{listed(trial.devices)} share a context, and each allocates in it.", devices=trial.devices
            )
        elif trial.broke:
            summary = f"Each GPU allocates alone, but a context of {listed(trial.devices)} {what_happened(trial)}"
            fix = "Use one GPU per process (tried here: works), or another driver release: 25.40 is reported good."
            yield Verdict("fail", summary, [other_adapter(scope, trial)], fix, trial.devices, explains=unshared(trial))
        else:
            yield inconclusive(trial)
    if not trials:
        yield nothing_to_test(scope, "two GPUs on one platform")


def regressed_driver_in_listing(scope: Scope) -> Iterator[Guess]:
    cards = [gpu for gpu in intel_gpus_sharing_a_context(scope) if is_discrete(gpu)]
    if len(cards) > 1:
        fields = [
            int(field) for field in (cards[0].driver_version or "").replace("+", ".").split(".") if field.isdecimal()
        ]
        if any(field in REPORTED_BAD_BUILDS for field in fields):
            yield Guess(
                45, f"{len(cards)} discrete GPUs on driver {cards[0].driver_version}, which is reported bad for that."
            )
        else:
            yield Guess(12, f"{len(cards)} discrete GPUs share a context.", [card.id for card in cards])


def link_duplicates(scope: Scope) -> Iterator[Verdict]:
    trials = [trial for trial in scope.trials("link") if len(trial.targets) == 3]
    for trial in trials:
        devices = ", ".join(trial.targets)
        control = scope.trial("link", trial.devices[:1], trial.devices[:1])
        distinct = scope.trial("link", trial.devices, trial.devices)
        if trial.ok:
            yield Verdict("pass", f"Linking for {{{devices}}} leaves each device once.", devices=trial.devices)
        elif not trial.broke:
            yield inconclusive(trial)
        elif control and not control.ok:
            yield failed_control(scope, control)
        else:
            also = "It fails without the repeated device too." if distinct and not distinct.ok else ""
            status: Status = "warn" if scope.device(trial.devices[0]).parent and not trial.died else "fail"
            evidence = [also, other_adapter(scope, trial)]
            summary = f"Linking for {{{devices}}} {what_happened(trial)}"
            about = unshared(trial) or broken(trial.devices)
            yield Verdict(status, summary, evidence, devices=trial.devices, about=about)
    if not trials:
        yield nothing_to_test(scope)


def peer_copy(scope: Scope) -> Iterator[Verdict]:
    trials = scope.trials("copy")
    pairs = [trial for trial in trials if len(trial.devices) == 2]
    for control in trials:
        if len(control.devices) == 1 and not control.ok:
            yield failed_control(scope, control)
    if faults := [trial for trial in pairs if trial.broke]:
        evidence = [f"{' to '.join(trial.devices)}: {what_happened(trial)}" for trial in faults[:8]]
        summary = (
            f"{len(faults)} of {len(pairs)} copies between devices go wrong, though copies within each device work."
        )
        ids = [device_id for trial in faults for device_id in trial.devices]
        yield Verdict(
            "fail", summary, [*evidence, other_adapter(scope, faults[0])], devices=ids, about=unshared(faults[0])
        )
    elif unsure := next((trial for trial in pairs if not trial.ok), None):
        yield inconclusive(unsure)
    elif pairs:
        ids = [device_id for trial in pairs for device_id in trial.devices]
        yield Verdict("pass", f"All {len(pairs)} copies between {listed(ids)} arrive intact.", devices=ids)
    elif not trials:
        yield nothing_to_test(scope)


def other_adapter_helps(scope: Scope) -> Iterator[Verdict]:
    helped = [retry for retry in scope.all_trials if USE_V2 in retry.environment and retry.ok]
    if not helped:
        return
    fix = tried(assignments(helped[0].environment))
    alone = (scope.trial(t.experiment, t.devices, t.targets, t.subject) for t in helped if len(t.devices) == 1)
    if failure := next(filter(None, alone), None):
        # The other adapter passing clears syclcheck's binding, and the same error elsewhere has the same cause.
        ids = [device for trial in scope.all_trials if trial.message == failure.message for device in trial.devices]
        summary = f"Even {failure.devices[0]} alone fails with this Level Zero adapter, and works with the other."
        yield Verdict("fail", summary, [what_happened(failure)], fix, ids, explains=broken(ids))
    else:
        summary = f"What fails here ({listed(t.experiment for t in helped)}) passes with the other Level Zero adapter."
        yield Verdict("info", summary, fix=fix, devices=helped[0].devices)


CHECKS = (
    Check(
        id="multi-gpu-context-regression",
        layer=Layer.CONTEXT,
        title="A context over several GPUs fails",
        symptom="UR_RESULT_ERROR_UNKNOWN from the context's constructor, or OUT_OF_DEVICE_MEMORY for tiny allocations.",
        cause="A regression in compute-runtime, reported from 25.44 to 26.09 with two Arc cards. One GPU works.",
        fix="Use one GPU per process, or another driver release: 25.40 and 26.31 are reported good.",
        links=github("intel/compute-runtime#921", "intel/compute-runtime#916"),
        affects="Programs that use the default context or several GPUs, such as PyTorch, vLLM and llama.cpp.",
        project=COMPUTE_RUNTIME,
        experiments=("allocate",),
        on_machine=shared_context,
        on_listing=regressed_driver_in_listing,
        signs={r"UR_RESULT_ERROR_UNKNOWN": 52, r"OUT_OF_DEVICE_MEMORY": 35},
        hints={
            r"context::context|ContextCreate|default_context|MakeMemoryResident": 30,
            r"\b(dual|two|2x|multi).?(intel )?(arc|gpus?|[ab]\d\d)|tensor.parallel": 18,
            r"found [2-9] SYCL devices|xpu:[1-9]": 18,
            r"\b(25\.4[48]|26\.0[159])\.\d{5}": 15,
        },
    ),
    Check(
        id="link-duplicate-devices",
        layer=Layer.LIBSYCL,
        title="sycl::link mishandles a repeated device",
        symptom="sycl::link throws when it is given several devices.",
        cause="Releases up to 2022 found repeats by native handle, which the ESIMD emulator did not have.",
        fix="Upgrade the runtime, or pass each device once.",
        links=github("intel/llvm#6880"),
        affects="Programs that call sycl::compile and sycl::link themselves.",
        project=LLVM,
        experiments=("link",),
        on_machine=link_duplicates,
        signs={r"removeDuplicateDevices": 90, r"piextDeviceGetNativeHandle|sycl::(_V1::)?link\b": 50},
        hints={r"esimd.?emul": 30},
    ),
    Check(
        id="peer-copy",
        layer=Layer.LIBSYCL,
        title="Copies between GPUs corrupt data or lose the device",
        symptom="Garbled output only with two or more GPUs, or DEVICE_LOST in a device-to-device copy.",
        cause="Direct copies between cards are faulty in some drivers, even where peer access is reported.",
        fix=(
            "Copy through the host, and update the driver. For llama.cpp, "
            "update it or set GGML_SYCL_ENABLE_LEVEL_ZERO=0."
        ),
        links=github("ggml-org/llama.cpp#27198", "ggml-org/llama.cpp#26058"),
        affects="Programs that split work over several GPUs.",
        project=COMPUTE_RUNTIME,
        experiments=("peer-copy",),
        opt_in=True,
        on_machine=peer_copy,
        signs={
            r"dev2dev|(peer|p2p).*(copy|memcpy|access).*(fail|error)": 78,
            r"garbled|gibberish": 30,
            r"(RESULT|PI)_ERROR_DEVICE_LOST": 28,
        },
        hints={
            r"split.mode|tensor.split|found [2-9] SYCL devices|\b(dual|two|2x|multi).?(gpu|arc|[ab]\d\d)": 20,
            r"memcpy": 12,
        },
    ),
    Check(
        id="level-zero-v2",
        layer=Layer.ADAPTER,
        title="A regression in the Level Zero V2 adapter",
        symptom="Failures that begin with oneAPI 2025.3 or PyTorch 2.10; the platform's name ends in 'Level-Zero V2'.",
        cause="V2 is the default on Xe2 and later, and ignores most of the older adapter's variables.",
        fix=f"Set {USE_V2}=0, or go back to oneAPI 2025.2.",
        links=github("intel/llm-scaler#463"),
        project=LLVM,
        on_machine=other_adapter_helps,
        signs={
            r"USE_LEVEL_ZERO_V2": 55,
            r"level_zero/v2/|\bv2::ur_|ur_queue_immediate_in_order|#\d+ .*level_zero_v2": 60,
            r"UR_RESULT_ERROR_(UNKNOWN|UNSUPPORTED_FEATURE)": 22,
        },
        hints={r"Level-Zero V2|level_zero_v2": 25, r"2025\.3|torch.{0,3}2\.10": 10},
        confirm=f"{USE_V2}=0 syclcheck probe",
    ),
)
