"""A sycl::buffer that two GPUs use in turn."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ...advice.steps import fix, set_variables
from ...model.failure import Failure
from ...model.plan import Experiment
from ...model.results import Attempt
from ...phrases import listed
from ..check import LLVM, Check, Verdict, github
from ..controls import against_controls, nothing_to_test
from ..problems import broken, unshared
from ..scope import Scope
from ..wording import what_happened
from .v2_adapter import LEVEL_ZERO_V2


def multi_gpu_buffer(scope: Scope) -> Iterator[Verdict]:
    """The control is each GPU in a context of its own."""
    for result in scope.experiments.buffers:
        gpus = result.together.context
        if failed := [alone.context[0] for alone in result.alone if alone.fault]:
            yield Verdict("skip", f"A buffer does not work on {listed(failed)} even alone.", devices=failed)
            continue
        passed = Verdict("pass", f"A sycl::buffer passes from {gpus[0]} to {gpus[1]}.", devices=gpus)
        yield against_controls(
            scope, result.together, result.alone, passed=passed, failed=partial(_stuck, result.together)
        )
    if not scope.experiments.buffers:
        yield nothing_to_test(
            scope, "oneAPI 2025 or later, and two Level Zero GPUs with no direct access to each other"
        )


def _stuck(together: Attempt, fault: Failure) -> Verdict:
    summary = (
        f"A sycl::buffer works on each GPU alone, but not when {listed(together.context)} use it in turn. "
        "Programs that use only pointers, as PyTorch does, are not affected."
    )
    fixes = [fix("Give each GPU a context of its own, or use pointers (USM) in place of buffers.")]
    if (retry := together.other_adapter) and retry.ok:
        fixes.insert(
            0,
            fix(
                "Have SYCL use its other Level Zero adapter, the part that talks to the driver:",
                *set_variables(retry.variables),
                tried=True,
            ),
        )
    about = unshared(together) or broken(together.context)
    return Verdict("broken", summary, [f"The test {what_happened(fault)}"], fixes, together.context, about=about)


MULTI_GPU_BUFFER = Check(
    id="multi-gpu-buffer",
    advice=LEVEL_ZERO_V2.advice,
    title="A sycl::buffer fails on the second of two GPUs",
    symptom="UR_RESULT_ERROR_UNSUPPORTED_FEATURE (44) after 'Enqueue process failed', or 'p2p is not accessible'.",
    cause="SYCL's newer Level Zero adapter (V2) cannot move a buffer between GPUs that cannot reach each other.",
    fix="Set SYCL_UR_USE_LEVEL_ZERO_V2=0, or give each GPU a context of its own.",
    links=github("intel/llvm#22010"),
    affects="Programs that use one sycl::buffer on several GPUs. Those that use only pointers (USM) are not affected.",
    project=LLVM,
    experiments=(Experiment.BUFFER,),
    on_machine=multi_gpu_buffer,
)
