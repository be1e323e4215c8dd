"""Copies from one device to another."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from ...advice.steps import fix
from ...model.plan import Experiment
from ...model.results import Attempt
from ...phrases import listed
from ..check import COMPUTE_RUNTIME, LLVM, Check, Verdict, github
from ..controls import against_controls, failed_control, nothing_to_test
from ..problems import unshared
from ..scope import Scope
from ..wording import what_happened

PAIRS_SHOWN = 8


def peer_copy(scope: Scope) -> Iterator[Verdict]:
    """One verdict for all pairs of devices whose own copies work."""
    results = scope.experiments.peer_copies
    if not results:
        yield nothing_to_test(scope)
    yield from (failed_control(scope, within) for result in results for within in result.within if not within.ok)
    if not (pairs := [pair for result in results for pair in result.between]):
        return
    has_peer_access = not any(result.has_peer_access is False for result in results)
    worst = min(pairs, key=lambda pair: (not pair.fault, pair.ok))
    passed = Verdict(
        "pass", f"All {len(pairs)} copies between {listed(_ends(pairs))} arrive intact.", devices=_ends(pairs)
    )
    yield against_controls(scope, worst, controls=(), passed=passed, failed=lambda _: _go_wrong(pairs, has_peer_access))


def _go_wrong(pairs: list[Attempt], has_peer_access: bool) -> Verdict:
    faulty = [pair for pair in pairs if pair.fault]
    summary = f"{len(faulty)} of {len(pairs)} copies between devices go wrong, though copies within each device work."
    evidence = [f"{' to '.join(pair.context)}: {what_happened(pair.fault)}" for pair in faulty[:PAIRS_SHOWN]]
    verdict = Verdict("broken", summary, evidence, devices=_ends(faulty), about=unshared(faulty[0]))
    if has_peer_access:
        return verdict
    reason = "They cannot reach each other, so it is the runtime's job to copy through the computer's memory."
    advice = fix("Upgrade the SYCL runtime, or copy to the CPU first and from there to the other GPU.")
    return replace(verdict, evidence=[*evidence, reason], fixes=[advice], project=LLVM)


def _ends(pairs: list[Attempt]) -> list[str]:
    return [device for pair in pairs for device in pair.context]


PEER_COPY = Check(
    id="peer-copy",
    title="Copies between GPUs corrupt data or lose the device",
    symptom="Garbled output only with two or more GPUs, or DEVICE_LOST in a device-to-device copy.",
    cause="Direct copies between cards are faulty in some drivers, even where peer access is reported.",
    fix=(
        "Update the driver, or copy by way of the CPU. For llama.cpp, update it or set GGML_SYCL_ENABLE_LEVEL_ZERO=0."
    ),
    links=github("ggml-org/llama.cpp#27198", "ggml-org/llama.cpp#26058"),
    affects="Programs that split work over several GPUs.",
    project=COMPUTE_RUNTIME,
    experiments=(Experiment.PEER_COPY,),
    opt_in=True,
    on_machine=peer_copy,
)
