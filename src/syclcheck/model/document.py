"""The one place where the facts, nested by runtime and typed, become the flat public report, and where one is read."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from .. import __version__
from ..errors import BadInput
from .devices import Device
from .failure import Failure
from .findings import Finding
from .outcome import outcomes
from .report import ONE_GPU, SCHEMA_VERSION, Report, ReportedDevice, ReportedIcd, ReportedRuntime, Trial
from .results import (
    Attempt,
    Bundle,
    Experiments,
    LibraryLoad,
    MixedReplay,
    Outcome,
    QueueLaunch,
    Replay,
    SingleReplay,
    SourceBuild,
    attempts_in,
)
from .runtime import Runtime
from .snapshot import Discovery, FilteredListing, RuntimeFacts, Snapshot, SyclListing


class _Version(msgspec.Struct):
    schema_version: int
    syclcheck_version: str


def report_of(snapshot: Snapshot, findings: Sequence[Finding], command: str) -> Report:
    every = snapshot.runtimes
    linkages = [snapshot.program_linkage, *(facts.discovery.linkage for facts in every)]
    return Report(
        schema_version=SCHEMA_VERSION,
        syclcheck_version=__version__,
        command=command,
        created=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        findings=tuple(findings),
        runtimes=tuple(_runtime(facts.runtime, findings) for facts in every if facts.runtime),
        devices=_devices((facts, facts.devices) for facts in every),
        hidden_devices=_devices((facts, facts.hidden_devices) for facts in every),
        driver_only_devices=_devices((facts, facts.driver_only_devices) for facts in every),
        stand_ins=_devices((facts, facts.stand_ins) for facts in every),
        assumed_gpus=snapshot.assumed_gpus,
        host=snapshot.host,
        icds=tuple(ReportedIcd(**asdict(icd), runtime=_path(facts)) for facts in every for icd in facts.icds),
        linkages=tuple(linkage for linkage in linkages if linkage),
        trials=tuple(replace(trial, runtime=_path(facts)) for facts in every for trial in trials_of(facts)),
        program=snapshot.program,
        pasted=snapshot.pasted,
        installed=snapshot.installed,
        package_run=snapshot.package_run,
        command_run=snapshot.command_run,
    )


def report_from_json(name: str, document: object) -> Report:
    """Every report so far has format 1. An older format would be brought up to date here, before it is converted."""
    try:
        version = msgspec.convert(document, _Version)
    except msgspec.ValidationError:
        raise BadInput(f"{name} is JSON, but not a syclcheck report: it lacks the report's version fields") from None
    if version.schema_version > SCHEMA_VERSION:
        raise BadInput(
            f"{name} was written by a newer syclcheck ({version.syclcheck_version}, format {version.schema_version}); "
            f"this one reads format {SCHEMA_VERSION}. Upgrade syclcheck."
        )
    try:
        return msgspec.convert(document, Report)
    except msgspec.ValidationError as error:
        raise BadInput(f"{name} is a damaged report: {error}") from None


def trials_of(facts: RuntimeFacts) -> Iterator[Trial]:
    yield from _discovery(facts.discovery)
    for tried in facts.tried_fixes:
        trial = _trial("remedy", tried, count=len(tried.names), names=tried.names, environment=tried.remedy.variables)
        yield replace(trial, subject=ONE_GPU) if tried.remedy.goal.alone else trial
    if search := facts.elimination:
        outcome = Outcome(failure=None if search.cure else Failure("skipped", "no change of the environment helps"))
        yield _trial("elimination", outcome, count=search.trials, targets=search.mended, environment=search.variables)
    for attempt in attempts_in(facts.experiments):
        yield from _attempt(attempt)
    yield from (_load("load-compiler", load) for load in facts.experiments.compiler_loads)
    yield from _ocloc(facts.experiments)
    for run in facts.experiments.compiled:
        yield replace(_trial("compiled", run, subject=run.check, command=run.command), log=run.output)


def _path(facts: RuntimeFacts) -> str | None:
    return facts.runtime.path if facts.runtime else None


def _runtime(runtime: Runtime, findings: Sequence[Finding]) -> ReportedRuntime:
    advised = [f.commands for f in findings if (f.check, f.runtime) == ("runtime-not-found", runtime.path)]
    activation = advised[0][0] if runtime.needs_activation and advised and advised[0] else None
    return ReportedRuntime(**asdict(runtime), activation=activation)


def _devices(groups: Iterable[tuple[RuntimeFacts, Sequence[Device]]]) -> tuple[ReportedDevice, ...]:
    reported: list[ReportedDevice] = []
    for facts, group in groups:
        works = {device_id: failure is None for device_id, failure in outcomes(facts).items()} if group else {}
        reported += (ReportedDevice(**asdict(d), runtime=_path(facts), works=works.get(d.id)) for d in group)
    return tuple(reported)


def _trial(experiment: str, outcome: Outcome, **details: Any) -> Trial:
    trial = Trial(experiment=experiment, outcome="ok", **details)
    if not (failure := outcome.failure):
        return trial
    how = {"step": failure.place, "signal": failure.signal, "message": failure.message, "log": failure.log}
    return replace(trial, outcome=failure.kind, **how)


def _discovery(discovery: Discovery) -> Iterator[Trial]:
    yield from _filtered("list-sycl", discovery.sycl)
    for driver in discovery.opencl_drivers:
        yield _trial("list-opencl", driver, subject=driver.library, count=driver.device_count)
    if loader := discovery.level_zero:
        yield _trial("list-level-zero", loader, subject=loader.library, count=loader.device_count)
    if cuda := discovery.cuda:
        yield _trial("list-cuda", cuda, subject=cuda.library, count=cuda.device_count)
    yield from _filtered("list-sycl-without-culprits", discovery.without_dying_drivers)
    for load in (discovery.level_zero_driver, discovery.libsycl, *discovery.adapters):
        if load:
            yield _load("load", load)
    if discovery.with_lent_cpu:
        yield from _listing("list-stand-ins", discovery.with_lent_cpu)


def _filtered(experiment: str, listings: FilteredListing | None) -> Iterator[Trial]:
    if not listings:
        return
    yield from _listing(experiment, listings.as_set)
    for lifted in listings.lifted:
        yield from _listing(f"{experiment}-unfiltered", lifted.listing, subject=lifted.variable)


def _listing(experiment: str, listing: SyclListing, **details: Any) -> Iterator[Trial]:
    yield _trial(experiment, listing, count=len(listing.names), names=listing.names, **details)
    for device in listing.undescribed:
        yield _trial("describe", device, names=(listing.names[device.place],), **details)
    if not listing.choice.ok:
        yield _trial("choose", listing.choice, **details)


def _load(experiment: str, load: LibraryLoad) -> Trial:
    names = (*load.folders_with_missing, *(missing.library for missing in load.missing))
    return _trial(experiment, load, subject=load.library, names=names)


def _attempt(attempt: Attempt) -> Iterator[Trial]:
    details: dict[str, Any] = {"devices": attempt.context, "targets": attempt.targets}
    if isinstance(attempt, QueueLaunch) and attempt.own_bundle:
        details["subject"] = "per-device bundle"
    if isinstance(attempt, SourceBuild):
        details["subject"] = attempt.option
    if attempt.action == "cached-bundle":
        details["environment"] = {"SYCL_CACHE_PERSISTENT": "1"}
    trial = _trial(attempt.action, attempt, log=attempt.build_log, **details)
    if isinstance(attempt, Bundle) and attempt.ok:
        trial = replace(trial, count=attempt.built_for, message=attempt.build_call)
    yield trial
    if retry := attempt.other_adapter:
        yield _trial(attempt.action, retry, **details | {"environment": retry.variables})


def _ocloc(experiments: Experiments) -> Iterator[Trial]:
    if not experiments.ocloc:
        return
    yield _trial("ocloc-version", experiments.ocloc, message=experiments.ocloc.version)
    singles = [single for source in experiments.sources for single in source.replays]
    mixed = [mixture.replay for source in experiments.sources for mixture in source.mixtures if mixture.replay]
    if assumed := experiments.assumed_gpus:
        for name, version in assumed.resolved.items():
            yield Trial(experiment="ocloc-resolve", outcome="ok", subject=name, message=version)
        singles += assumed.alone
        mixed += assumed.mixtures
    for single in singles:
        yield from _single_replay(single)
    for replays in mixed:
        yield from _mixed_replay(replays)


def _single_replay(single: SingleReplay) -> Iterator[Trial]:
    yield _replay(single.replay)
    if single.dotted:
        yield _trial("ocloc-knows", single.dotted, subject=single.replay.ip_versions[0])


def _mixed_replay(mixed: MixedReplay) -> Iterator[Trial]:
    yield from (_replay(replay) for replay in (mixed.together, mixed.first_alone, mixed.with_workaround) if replay)
    if mixed.flag_at_fault:
        versions = ",".join(mixed.together.ip_versions)
        yield Trial(experiment="ocloc-narrow", outcome="ok", subject=versions, message=mixed.flag_at_fault)


def _replay(replay: Replay) -> Trial:
    return _trial("ocloc-replay", replay, subject=replay.option, names=replay.ip_versions, command=replay.command)
