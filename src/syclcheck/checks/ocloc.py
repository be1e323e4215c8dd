"""OpenCL C that libsycl compiles through ocloc."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence

from ..model.facts import Trial
from ..model.physical import group_by
from ..model.variables import SELECTOR
from .base import COMPUTE_RUNTIME, LLVM, Check, Guess, Layer, Verdict, github
from .controls import failed_control, inconclusive, nothing_to_test, other_adapter
from .listings import PLATFORM_BEFORE_2025, cpu_driver_version, intel_gpus_sharing_a_context
from .problems import OCLOC_DIED, broken, unshared
from .scope import Scope, family, is_discrete
from .wording import DRIVER_RELEASES, device_names, first_words, install, listed, what_happened

AFFECTS = "Only programs that compile OpenCL C through libsycl (sycl_ext_oneapi_kernel_compiler)."
REPLAY = "This is a replay of libsycl's arguments on ocloc; no GPU took part."
FLAGS_SHOWN = 2


def _absent(scope: Scope) -> Verdict | None:
    for trial in scope.trials("ocloc-version"):
        if trial.died:
            return Verdict(
                "fail", f"ocloc {what_happened(trial)}", fix=install(scope.host, "ocloc"), about=[OCLOC_DIED]
            )
        if not trial.ok:
            fix = f"To try it:\n{install(scope.host, 'ocloc')}"
            return Verdict(
                "skip", "ocloc is not installed, so libsycl compiles no OpenCL C here.", [trial.message], fix
            )
    return None


def _replay(scope: Scope, versions: Sequence[str], option: str = "") -> Trial | None:
    return next((t for t in scope.trials("ocloc-replay") if t.names == tuple(versions) and t.subject == option), None)


def ocloc_too_old(scope: Scope) -> Iterator[Verdict]:
    loaded = scope.trials("ocloc-version")
    if not loaded:
        return
    if absent := _absent(scope):
        yield absent
        return
    name = f"ocloc {first_words(loaded[0].message)}" if loaded[0].message[:1].isdigit() else "This ocloc"
    for readable, trials in group_by(scope.trials("ocloc-knows"), lambda trial: trial.ok).items():
        versions = [trial.subject for trial in trials]
        ids = [gpu.id for gpu in scope.gpus if gpu.ip_version in versions]
        replays = [replay for version in versions if (replay := _replay(scope, [version]))]
        unknown = all("HW Info" in replay.log or "determine device" in replay.log for replay in replays)
        if readable:
            summary = (
                f"{name} is too old for libsycl: it knows {listed(versions)}, "
                "but not as the number that libsycl passes."
            )
        elif unknown:
            summary = f"{name} does not know the GPU {listed(versions)}."
        else:
            summary = f"{name} cannot compile for {listed(versions)}."
        evidence = [f"{shlex.join(replay.command)}: {replay.message}" for replay in replays]
        fix = f"Install the ocloc that belongs to your GPU's driver: {DRIVER_RELEASES}"
        yield Verdict("warn", summary, evidence, fix, ids, about=broken(ids))
    if not scope.trials("ocloc-knows"):
        alone = [t for t in scope.trials("source-build") if len(t.devices) == 1] or scope.trials("ocloc-replay")[:1]
        if failure := next((trial for trial in alone if not trial.ok), None):
            yield failed_control(scope, failure)
        else:
            yield Verdict("pass", f"{name} compiles OpenCL C for each GPU alone.")


def ocloc_mixed_gpus(scope: Scope) -> Iterator[Verdict]:
    if absent := _absent(scope):
        yield absent
        return
    verdicts = list(_assumed(scope) if scope.snapshot.assumed_gpus else ())
    mixed = [trial for trial in scope.trials("source-build") if len(trial.devices) > 1 and not trial.subject]
    for same in group_by(mixed, lambda trial: scope.device(trial.devices[0]).backend).values():
        trial = next((trial for trial in same if not trial.ok), same[0])
        if trial.ok:
            verdicts.append(
                Verdict("pass", f"OpenCL C builds for {listed(trial.devices)} together.", devices=trial.devices)
            )
        else:
            verdicts.append(_on_devices(scope, trial) if trial.broke else inconclusive(trial))
    refused = [trial.subject for trial in scope.trials("ocloc-knows")]
    refused = refused or [t.devices[0] for t in scope.trials("source-build") if len(t.devices) == 1 and not t.ok]
    if refused and (scope.snapshot.assumed_gpus or len({gpu.physical_id for gpu in scope.gpus}) > 1):
        summary = f"Not tried with {listed(refused)}, for which OpenCL C does not build even alone (see ocloc-too-old)."
        verdicts.append(Verdict("skip", summary))
    yield from verdicts or [nothing_to_test(scope, "two Intel GPUs on one platform")]


def _on_devices(scope: Scope, trial: Trial) -> Verdict:
    controls = (scope.trial("source-build", [device_id]) for device_id in trial.devices)
    if control := next((control for control in controls if control and not control.ok), None):
        return failed_control(scope, control)
    gpus = [scope.device(device_id) for device_id in trial.devices]
    versions = list(dict.fromkeys(gpu.ip_version for gpu in gpus if gpu.ip_version))
    with_option = next((t for t in scope.trials("source-build") if t.devices == trial.devices and t.subject), None)
    fixes = (
        [f"add the build option {with_option.subject} (tried here: works)"] if with_option and with_option.ok else []
    )
    best = max(gpus, key=lambda gpu: bool(is_discrete(gpu)))
    example = f", as {SELECTOR}={best.selector} gives" if best.selector else ""
    fixes.append(f"use a context of one GPU (tried here: works){example}")
    evidence, comparison = _analysis(scope, versions)
    fix = ", or ".join(fixes)
    return Verdict(
        "fail",
        f"OpenCL C builds for each GPU alone, but not for {listed(trial.devices)} together.",
        [*(evidence or [what_happened(trial)]), other_adapter(scope, trial)],
        f"{fix[0].upper()}{fix[1:]}.",
        trial.devices,
        comparison,
        about=unshared(trial),
    )


def _assumed(scope: Scope) -> Iterator[Verdict]:
    replays = [trial for trial in scope.trials("ocloc-replay") if not trial.subject]
    mixed = [trial for trial in replays if len(trial.names) > 1]
    if failure := next((trial for trial in mixed if not trial.ok), None):
        with_option = next(
            (t for t in scope.trials("ocloc-replay") if t.names == failure.names and t.subject and t.ok), None
        )
        option = f"Add the build option {with_option.subject} (tried here: works), or use" if with_option else "Use"
        evidence, comparison = _analysis(scope, failure.names)
        summary = f"In a replay, OpenCL C builds for each GPU alone, but not for {listed(failure.names)} together."
        yield Verdict("fail", summary, [*evidence, REPLAY], f"{option} a context of one GPU.", comparison=comparison)
    elif mixed:
        yield Verdict("pass", f"In a replay, OpenCL C builds for {listed(mixed[0].names)} together.", [REPLAY])
    elif replays and not scope.trials("ocloc-knows"):
        yield Verdict(
            "pass", f"In a replay, OpenCL C builds for {replays[0].names[0]}; like GPUs cannot mismatch.", [REPLAY]
        )


def _analysis(scope: Scope, versions: Sequence[str]) -> tuple[list[str], tuple[tuple[str, str], ...]]:
    alone, together = _replay(scope, versions[:1]), _replay(scope, versions)
    if not alone or not together or not together.broke:
        return [], ()
    narrowed = next((t for t in scope.trials("ocloc-narrow") if t.ok and t.subject == ",".join(versions)), None)
    flag = narrowed.message if narrowed else ""
    evidence = [
        f"The flag at fault is -cl-ext=+{flag}: without it the same command passes." if flag else "",
        together.message,
    ]
    titles = f"{versions[0]} alone: builds", f"{' + '.join(versions)}: fails"
    return evidence, tuple(zip(titles, (_short(alone.command, flag), _short(together.command, flag)), strict=True))


def _short(command: Sequence[str], culprit: str) -> str:
    """The lists run to about a hundred flags. The report holds them whole."""

    def shorten(word: str) -> str:
        flags = word.removeprefix("-cl-ext=").split(",")
        if not word.startswith("-cl-ext=") or len(flags) <= FLAGS_SHOWN:
            return shlex.quote(word)
        return f"-cl-ext={f'+{culprit}' if f'+{culprit}' in flags else flags[0]}, … {len(flags) - 1} more"

    return " ".join(map(shorten, command)).replace(" -device", "\n-device").replace(" -internal", "\n-internal")


def unlike_pair_in_listing(scope: Scope) -> Iterator[Guess]:
    gpus = intel_gpus_sharing_a_context(scope)
    families = [family(gpu) for gpu in gpus]
    kinds = {gpu.ip_version or (known.name if known else gpu.name) for gpu, known in zip(gpus, families, strict=True)}
    # Ponte Vecchio has no image features to share, so the faulty flag is never passed.
    if len(kinds) > 1 and not any(known and known.name == "Ponte Vecchio" for known in families):
        before_2025 = gpus[0].platform == PLATFORM_BEFORE_2025 or () < cpu_driver_version(scope) < (2024, 18, 10)
        when = " once the runtime is upgraded to 2025.0 or later" if before_2025 else ""
        reason = f"{device_names(gpus)} are unlike GPUs in one context, open to this{when}."
        yield Guess(20 if before_2025 else 42, reason, [gpu.id for gpu in gpus])


CHECKS = (
    Check(
        id="ocloc-too-old",
        layer=Layer.LIBSYCL,
        title="ocloc is too old for libsycl, or does not know the GPU",
        symptom="'Cannot get HW Info for device', or 'kernel_bundle creation from source not supported'.",
        cause=(
            "libsycl passes IP versions as numbers, which Debian 12's ocloc 22.43 cannot read. New ones dropped Gen9."
        ),
        fix="Install the ocloc that belongs to your GPU's driver.",
        affects=AFFECTS,
        project=COMPUTE_RUNTIME,
        experiments=("source",),
        on_machine=ocloc_too_old,
        signs={
            r"Cannot get HW Info for device|Could not determine device target": 85,
            r"kernel_bundle creation from source not supported|Unable to load ocloc|incompatible version of ocloc": 80,
        },
    ),
    Check(
        id="ocloc-mixed-gpus",
        layer=Layer.LIBSYCL,
        title="OpenCL C does not compile for unlike GPUs in one context",
        symptom="'ocloc reported compilation errors' about read_write images with two GPUs, though each works alone.",
        cause=(
            "For unlike GPUs libsycl passes ocloc their shared OpenCL C 3.0 features, but leaves the language at 1.2."
        ),
        fix="Add the build option -cl-std=CL3.0, or use a context of one GPU.",
        links=github("intel/llvm#17294"),
        affects=AFFECTS,
        project=LLVM,
        experiments=("source",),
        on_machine=ocloc_mixed_gpus,
        on_listing=unlike_pair_in_listing,
        signs={r"access qualifier .read_write. can ?not be used": 95, r"ocloc reported (compilation )?errors": 66},
        hints={r"-cl-ext=|opencl-c\.h": 20},
    ),
)
