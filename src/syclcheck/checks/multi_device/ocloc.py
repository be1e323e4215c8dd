"""OpenCL C that libsycl compiles through ocloc."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from ...advice.steps import Fix, SetVariable, fix, install_driver
from ...knowledge.distributions import DRIVER_RELEASES, Part
from ...knowledge.messages.message import Strength
from ...knowledge.variables import SELECTOR
from ...model.failure import Failure
from ...model.physical import group_by, ids_of
from ...model.plan import Experiment
from ...model.results import AssumedGpusResult, MixedReplay, Mixture, Ocloc, Replay, SingleReplay, SourceBuild
from ...phrases import listed
from ..check import COMPUTE_RUNTIME, LLVM, Check, Guess, Verdict, github
from ..controls import against_controls, failed_control, nothing_to_test
from ..listings import PLATFORM_BEFORE_2025, cpu_driver_version, intel_gpus_sharing_a_context
from ..problems import OCLOC_DIED, broken, unshared
from ..scope import Scope
from ..wording import device_names, first_words, message_of, what_happened

AFFECTS = "Only programs that have SYCL compile OpenCL C source code as they run (sycl_ext_oneapi_kernel_compiler)."
REPLAY = "This is a replay of libsycl's arguments on ocloc; no GPU took part."
FLAG_LIST = "-cl-ext="
FLAGS_SHOWN = 2
# The CPU driver that came with oneAPI 2025.0, the first release to have the defect.
CPU_DRIVER_OF_2025_0 = (2024, 18, 10)


def _unusable(ocloc: Ocloc) -> Verdict:
    installing = install_driver(Part.OCLOC)
    if ocloc.died:
        return Verdict(
            "latent",
            f"ocloc, Intel's compiler for OpenCL C, {what_happened(ocloc.failure)}",
            fixes=[fix(installing)],
            about=[OCLOC_DIED],
        )
    summary = "ocloc, Intel's compiler for OpenCL C, is not installed. Few programs need it."
    return Verdict("skip", summary, [message_of(ocloc.failure)], [fix("To try it:", installing)])


def _refused_designs(scope: Scope) -> list[SingleReplay]:
    """Those for which ocloc by itself compiles nothing."""
    replays = [replay for source in scope.experiments.sources for replay in source.replays]
    replays += scope.experiments.assumed_gpus.alone if scope.experiments.assumed_gpus else ()
    return [single for single in replays if not single.replay.ok]


def _failed_alone(scope: Scope) -> list[SourceBuild]:
    return [build for source in scope.experiments.sources for build in source.alone if not build.ok]


def ocloc_too_old(scope: Scope) -> Iterator[Verdict]:
    """Before any mixture, OpenCL C must compile for each GPU alone."""
    if not (ocloc := scope.experiments.ocloc):
        return
    name = f"ocloc {first_words(ocloc.version)}" if ocloc.version[:1].isdigit() else "This ocloc"
    if not ocloc.ok:
        yield _unusable(ocloc)
    elif refused := _refused_designs(scope):
        for knows_them, alike in group_by(refused, lambda single: bool(single.dotted and single.dotted.ok)).items():
            yield _cannot_compile_for(scope, name, [single.replay for single in alike], knows_them)
    elif failed := _failed_alone(scope):
        yield failed_control(scope, failed[0])
    else:
        yield Verdict("pass", f"{name} compiles OpenCL C for each GPU alone.")


def _cannot_compile_for(scope: Scope, name: str, replays: list[Replay], knows_them: bool) -> Verdict:
    versions = [replay.ip_versions[0] for replay in replays]
    logs = [replay.failure.log for replay in replays if replay.failure]
    if knows_them:
        summary = (
            f"{name} is too old for this SYCL runtime: it knows {listed(versions)}, but not by the runtime's number."
        )
    elif all("HW Info" in log or "determine device" in log for log in logs):
        summary = f"{name} does not know the GPU {listed(versions)}."
    else:
        summary = f"{name} cannot compile for {listed(versions)}."
    evidence = [f"{shlex.join(replay.command)}: {message_of(replay.failure)}" for replay in replays]
    source = "it comes with Intel's oneAPI toolkit." if scope.host.is_windows else DRIVER_RELEASES
    advice = fix(f"Install the ocloc that belongs to your GPU's driver: {source}")
    ids = ids_of(gpu for gpu in scope.gpus if gpu.ip_version in versions)
    summary += " Only programs that compile OpenCL C source code as they run need it."
    return Verdict("latent", summary, evidence, [advice], ids, about=broken(ids))


def ocloc_mixed_gpus(scope: Scope) -> Iterator[Verdict]:
    """For the GPUs that are here, through libsycl. For those that are only assumed, in a replay."""
    results = scope.experiments
    if results.ocloc and not results.ocloc.ok:
        yield _unusable(results.ocloc)
        return
    verdicts = [_assumed(scope, results.assumed_gpus)] if results.assumed_gpus else []
    verdicts += [_on_platform(scope, source.mixtures) for source in results.sources if source.mixtures]
    verdicts.append(_left_out(scope))
    yield from list(filter(None, verdicts)) or [nothing_to_test(scope, "two Intel GPUs on the same driver")]


def _on_platform(scope: Scope, mixtures: Sequence[Mixture]) -> Verdict:
    worst = min(mixtures, key=lambda mixture: mixture.together.ok)
    gpus = worst.together.context
    passed = Verdict("pass", f"OpenCL C builds for {listed(gpus)} together.", devices=gpus)
    return against_controls(
        scope, worst.together, worst.alone, passed=passed, failed=partial(_only_alone, scope, worst)
    )


def _only_alone(scope: Scope, mixture: Mixture, fault: Failure) -> Verdict:
    together = mixture.together
    best = max(map(scope.device, together.context), key=lambda gpu: bool(gpu.is_discrete))
    one_gpu = fix("Use a context of one GPU.", tried=True)
    fixes = [*_build_option(mixture.with_workaround), one_gpu]
    if best.selector:
        fixes.append(fix("To let programs see only one:", SetVariable(SELECTOR, best.selector)))
    summary = (
        f"OpenCL C source code compiles for each GPU alone, but not for {listed(together.context)} together. "
        "Few programs compile it as they run."
    )
    verdict = Verdict("broken", summary, [what_happened(fault)], fixes, together.context, about=unshared(together))
    return _with_analysis(verdict, mixture.replay)


def _assumed(scope: Scope, assumed: AssumedGpusResult) -> Verdict | None:
    if not assumed.mixtures:
        if not all(single.replay.ok for single in assumed.alone):
            return None
        design = assumed.alone[0].replay.ip_versions[0]
        return Verdict("pass", f"In a replay, OpenCL C builds for {design}; like GPUs cannot mismatch.", [REPLAY])
    worst = min(assumed.mixtures, key=lambda mixed: mixed.together.ok)
    designs = listed(worst.together.ip_versions)
    if worst.together.ok:
        return Verdict("pass", f"In a replay, OpenCL C builds for {designs} together.", [REPLAY])
    summary = f"In a replay, OpenCL C builds for each GPU alone, but not for {designs} together."
    fixes = [*_build_option(worst.with_workaround), fix("Use a context of one GPU.")]
    # On Windows, no replay has been held to a real libsycl.
    verdict = _with_analysis(Verdict("unknown" if scope.host.is_windows else "broken", summary, fixes=fixes), worst)
    return replace(verdict, evidence=[*verdict.evidence, REPLAY])


def _left_out(scope: Scope) -> Verdict | None:
    refused = [single.replay.ip_versions[0] for single in _refused_designs(scope)]
    refused = refused or [build.context[0] for build in _failed_alone(scope)]
    has_several = scope.snapshot.assumed_gpus or len({gpu.physical_id for gpu in scope.gpus}) > 1
    if not refused or not has_several:
        return None
    summary = f"Not tried with {listed(refused)}, for which OpenCL C does not build even alone (see ocloc-too-old)."
    return Verdict("skip", summary)


def _build_option(workaround: SourceBuild | Replay | None) -> list[Fix]:
    return (
        [fix(f"In such a program's code, add the build option {workaround.option}.", tried=True)]
        if workaround and workaround.ok
        else []
    )


def _with_analysis(verdict: Verdict, mixed: MixedReplay | None) -> Verdict:
    """Adds the two command lines and the flag that makes the difference, if the replay fails as libsycl did."""
    if not mixed or not mixed.first_alone or not mixed.together.fault:
        return verdict
    flag, designs = mixed.flag_at_fault, mixed.together.ip_versions
    evidence = [
        f"The flag at fault is {FLAG_LIST}+{flag}: without it the same command passes." if flag else "",
        mixed.together.fault.message,
    ]
    comparison = (
        (f"Works, for {designs[0]} alone:", _short_command(mixed.first_alone.command, flag)),
        (f"Fails, for {' + '.join(designs)}:", _short_command(mixed.together.command, flag)),
    )
    return replace(verdict, evidence=evidence, comparison=comparison)


def _short_command(command: Sequence[str], flag_at_fault: str | None) -> str:
    words = " ".join(_short_word(word, flag_at_fault) for word in command)
    return words.replace(" -device", "\n-device").replace(" -internal", "\n-internal")


def _short_word(word: str, flag_at_fault: str | None) -> str:
    """A list runs to about a hundred flags. The report holds it whole."""
    flags = word.removeprefix(FLAG_LIST).split(",")
    if not word.startswith(FLAG_LIST) or len(flags) <= FLAGS_SHOWN:
        return shlex.quote(word)
    shown = f"+{flag_at_fault}" if f"+{flag_at_fault}" in flags else flags[0]
    return f"{FLAG_LIST}{shown}, ... {len(flags) - 1} more"


def unlike_pair_in_listing(scope: Scope) -> Iterator[Guess]:
    gpus = intel_gpus_sharing_a_context(scope)
    designs = {gpu.ip_version or (gpu.family.name if gpu.family else gpu.name) for gpu in gpus}
    # Ponte Vecchio has no image features to share, so the faulty flag is never passed.
    if len(designs) < 2 or any(gpu.family and gpu.family.name == "Ponte Vecchio" for gpu in gpus):
        return
    reason = f"{device_names(gpus)} are unlike GPUs, so a program that compiles OpenCL C for both is likely to fail"
    driver = cpu_driver_version(scope)
    is_too_old = gpus[0].platform == PLATFORM_BEFORE_2025 or (driver and driver < CPU_DRIVER_OF_2025_0)
    when = " once the runtime is upgraded to 2025.0 or later" if is_too_old else ""
    yield Guess(Strength.REMARK, f"{reason}{when}.", ids_of(gpus))


OCLOC_TOO_OLD = Check(
    id="ocloc-too-old",
    title="ocloc, Intel's compiler for OpenCL C, is too old or does not know the GPU",
    symptom="'Cannot get HW Info for device', or 'kernel_bundle creation from source not supported'.",
    cause="SYCL names a GPU by a number that old releases, such as Debian 12's, cannot read. New ones dropped Gen9.",
    fix="Install the ocloc that belongs to your GPU's driver.",
    affects=AFFECTS,
    project=COMPUTE_RUNTIME,
    experiments=(Experiment.SOURCE,),
    on_machine=ocloc_too_old,
)

OCLOC_MIXED_GPUS = Check(
    id="ocloc-mixed-gpus",
    title="OpenCL C source code does not compile for two different GPUs together",
    symptom="'ocloc reported compilation errors' about read_write images with two GPUs, though each works alone.",
    cause="SYCL asks the compiler, ocloc, for the GPUs' common OpenCL C 3.0 features, but leaves the language at 1.2.",
    fix="Add the build option -cl-std=CL3.0, or use a context of one GPU.",
    links=github("intel/llvm#17294"),
    affects=AFFECTS,
    project=LLVM,
    experiments=(Experiment.SOURCE,),
    on_machine=ocloc_mixed_gpus,
    on_text=unlike_pair_in_listing,
)
