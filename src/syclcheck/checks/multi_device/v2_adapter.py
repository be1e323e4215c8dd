"""What fails on one of Level Zero's two adapters, and passes on the other."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from ...advice.steps import SetVariable, fix, set_variables
from ...knowledge.variables import USE_V2
from ...model.results import attempts_in
from ...phrases import listed
from ..check import LLVM, Check, Verdict, always, github
from ..problems import broken
from ..scope import Scope
from ..wording import message_of, what_happened


def other_adapter_helps(scope: Scope) -> Iterator[Verdict]:
    """Each kind of attempt that failed on Level Zero was made once more, on the other adapter."""
    attempts = [attempt for attempt in attempts_in(scope.experiments) if attempt.action != "buffer"]  # It has a check.
    retries = [(attempt, attempt.other_adapter) for attempt in attempts if attempt.other_adapter]
    helped = [attempt for attempt, retry in retries if retry.ok]
    if not helped or scope.has_culprit:
        return
    switch = fix(*set_variables(retries[0][1].variables), tried=True)
    failed_alone = next((attempt for attempt in helped if not attempt.is_shared), None)
    if not failed_alone:
        summary = f"What fails here ({listed(a.action for a in helped)}) passes with the other Level Zero adapter."
        yield Verdict("note", summary, fixes=[switch], devices=helped[0].context)
        return
    # That the other adapter passes clears syclcheck's binding, and the same error elsewhere has the same cause.
    alike = [a for a in attempts if a.failure and a.failure.message == message_of(failed_alone.failure)]
    devices = [device for attempt in alike for device in attempt.context]
    summary = (
        f"SYCL has two adapters that talk to the Level Zero driver. {failed_alone.context[0]} fails with this one, "
        "and works with the other."
    )
    verdict = Verdict("broken", summary, [what_happened(failed_alone.failure)], [switch], devices)
    yield (
        replace(verdict, claim="latent")
        if all(map(scope.works, devices))
        else replace(verdict, explains=broken(devices))
    )


LEVEL_ZERO_V2 = Check(
    id="level-zero-v2",
    advice=always("Use the older adapter:", SetVariable(USE_V2, "0")),
    title="SYCL's newer way to the GPU driver, the Level Zero V2 adapter, has a bug",
    symptom="Failures that begin with oneAPI 2025.3 or PyTorch 2.10; the platform's name ends in 'Level-Zero V2'.",
    cause="V2 is the default for Arc B-series and later GPUs, and ignores most of the older adapter's variables.",
    fix=f"Set {USE_V2}=0, or go back to oneAPI 2025.2.",
    links=github("intel/llm-scaler#463"),
    project=LLVM,
    on_machine=other_adapter_helps,
    confirm=f"{USE_V2}=0 syclcheck probe",
)
