"""A context over several GPUs, which most programs make."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ...advice.steps import fix
from ...knowledge.messages.message import Strength
from ...model.failure import Failure
from ...model.physical import ids_of
from ...model.plan import Experiment
from ...model.results import Attempt
from ...model.versions import driver_build, version_numbers
from ...phrases import listed
from ..check import COMPUTE_RUNTIME, Check, Guess, Verdict, github
from ..controls import against_controls, failed_control, nothing_to_test
from ..listings import if_it_fails, intel_gpus_sharing_a_context
from ..problems import unshared
from ..scope import Scope
from ..wording import what_happened

# Builds of compute-runtime with reports of the regression: from 25.44.36015 through 26.09.
REPORTED_BAD_BUILDS = range(36015, 37600)


def shared_context(scope: Scope) -> Iterator[Verdict]:
    """Each GPU allocates alone, and then those that could do so in one context."""
    for result in scope.experiments.shared_contexts:
        yield from (failed_control(scope, alone) for alone in result.alone if not alone.ok)
        if together := result.together:
            summary = f"{listed(together.context)} share a context, and each allocates in it."
            passed = Verdict("pass", summary, devices=together.context)
            yield against_controls(scope, together, controls=(), passed=passed, failed=partial(_cannot_share, together))
    if not scope.experiments.shared_contexts:
        yield nothing_to_test(scope, "two GPUs on the same driver")


def _cannot_share(together: Attempt, fault: Failure) -> Verdict:
    summary = f"Each GPU can be opened alone, but a test of {listed(together.context)} together {what_happened(fault)}"
    fixes = [fix(MULTI_GPU_CONTEXT_REGRESSION.fix), fix("Or, in C++, give each GPU a context of its own.", tried=True)]
    return Verdict("broken", summary, fixes=fixes, devices=together.context, explains=unshared(together))


def regressed_driver_in_listing(scope: Scope) -> Iterator[Guess]:
    cards = [gpu for gpu in intel_gpus_sharing_a_context(scope) if gpu.is_discrete]
    if len(cards) < 2:
        return
    version = cards[0].driver_version
    if driver_build(version_numbers(version)) in REPORTED_BAD_BUILDS:
        reason = f"{len(cards)} cards are on the driver {version}, which is reported to fail with more than one."
        yield Guess(if_it_fails(scope, Strength.POSSIBLE), reason, ids_of(cards))


MULTI_GPU_CONTEXT_REGRESSION = Check(
    id="multi-gpu-context-regression",
    title="Several GPUs cannot be used in one process",
    symptom="UR_RESULT_ERROR_UNKNOWN from the context's constructor, or OUT_OF_DEVICE_MEMORY for tiny allocations.",
    cause="It is a bug in Intel's GPU driver, reported from 25.44 to 26.09 with two Arc cards. One GPU works.",
    fix="Use one GPU per process, or another driver release: 25.40 and 26.31 are reported good.",
    links=github("intel/compute-runtime#921", "intel/compute-runtime#916"),
    affects="Nearly every program that sees several GPUs, such as PyTorch, vLLM and llama.cpp.",
    project=COMPUTE_RUNTIME,
    experiments=(Experiment.SHARED_CONTEXT,),
    on_machine=shared_context,
    on_text=regressed_driver_in_listing,
)
