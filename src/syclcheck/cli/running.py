"""Takes each command from its settings to a Report: collect, then judge."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import asdict

from .. import __version__, checks, kernels
from ..checks import coverage
from ..checks.base import Check, Layer
from ..checks.judge import judge, remedies
from ..checks.wording import listed
from ..errors import BadInput
from ..model import expectations
from ..model.facts import Snapshot
from ..model.findings import SCHEMA_VERSION, Finding, Report, map_text
from ..privacy.secret_free import without_secrets
from ..render.inert import printable
from .streams import progress

if TYPE_CHECKING:
    from ..report.source import Source
    from .settings import Settings

REPLAYABLE = ("ocloc-mixed-gpus", "ocloc-too-old")


def probe(settings: Settings, command: str) -> Report:
    from ..collect.plan import Plan
    from ..collect.snapshot import collect

    wanted = [expectations.parse(text) for text in settings.expect]
    if wanted and settings.assume_gpus:
        raise BadInput("--assume-gpus cannot meet --expect: assumed GPUs are not devices")
    if wanted and "expectations" in settings.ignore:
        raise BadInput("there are expectations, and the check `expectations` is ignored: drop one of the two")
    usual = [check.id for check in checks.catalog().values() if check.on_machine and not check.opt_in]
    select = settings.select or (REPLAYABLE if settings.assume_gpus else usual)
    chosen = _choose(
        [*select, *(["expectations"] if wanted else []), *(["peer-copy"] if settings.peer_copy else [])],
        settings.ignore,
    )
    ids = [check.id for check in chosen]
    only_assumed = bool(settings.assume_gpus) and set(ids) <= set(REPLAYABLE)
    plan = Plan(
        timeout=settings.timeout,
        runtimes=settings.runtimes,
        experiments=frozenset(() if only_assumed else (name for check in chosen for name in check.experiments)),
        reproducers=tuple(check for check in ids if check in kernels.REPRODUCERS and settings.compile_too),
        assumed_gpus=settings.assume_gpus,
        only_assumed=only_assumed,
        traced=True,
        attachments=command == "report",
    )
    with progress() as tell:
        snapshot = collect(plan, partial(remedies, selected=ids), tell)
    findings = judge(snapshot, ids, insisted=settings.select, waivers=settings.waive, expectations=wanted)
    if settings.select or settings.assume_gpus:
        untested = coverage.named_checks_that_did_not_run(snapshot, findings, [i for i in ids if i in select])
    else:
        untested = coverage.why_sycl_was_not_tested(snapshot, ids, runtimes_were_named=bool(settings.runtimes))
    return _report(snapshot, findings, command, ids, untested, settings.file)


def survey(runtimes: tuple[str, ...], timeout: float, ignore_selectors: bool) -> Report:
    from ..collect.plan import Plan
    from ..collect.snapshot import collect

    ids = [check.id for check in checks.catalog().values() if check.on_machine and check.layer <= Layer.DEVICES]
    plan = Plan(timeout=timeout, runtimes=runtimes, ignore_selectors=ignore_selectors)
    snapshot = collect(plan, partial(remedies, selected=ids), lambda doing: None)
    return _report(snapshot, judge(snapshot, ids), "list", ids)


def app(command: Sequence[str], run: bool, select: Sequence[str], ignore: Sequence[str], timeout: float) -> Report:
    from ..collect.program import examine

    usual = [check.id for check in checks.catalog().values() if check.on_program]
    ids = [check.id for check in _choose(select or usual, ignore)]
    with progress() as tell:
        snapshot = examine(command, run and "global-queue" in ids, timeout, tell)
    findings = judge(snapshot, ids, insisted=select)
    asked_for = [i for i in ids if i in select or (run and i == "global-queue")]
    untested = coverage.named_checks_that_did_not_run(snapshot, findings, asked_for) if asked_for else None
    return _report(snapshot, findings, "app", ids, untested)


def explain(path: str) -> Report:
    from ..report import reading, source

    with source.opened(path) as given:
        files = source.unpacked(given)
        saved = reading.reports_in(files)
        if any(other.report != saved[0].report for other in saved):
            raise BadInput(
                f"{given.name} holds {len(saved)} reports, as from several nodes or runs "
                f"({listed(one.name for one in saved)}). Give one of them, or compare them with `syclcheck diff`."
            )
        if saved:
            return map_text(without_secrets(saved[0].report), printable)
        if len(files) == 1 and (guessed := _guess_from(files[0])):
            return guessed
    if given.is_archive:
        raise reading.no_report(given)
    raise BadInput(
        f"nothing in {given.name} was recognised: it is not a syclcheck report, and has no device listing and no known "
        "error. That does not mean that the machine is healthy. Give the output of `sycl-ls` with the whole error, or "
        "run `syclcheck probe` there."
    )


def _guess_from(file: Source) -> Report | None:
    from ..checks import guesses
    from ..pasted import text

    snapshot = text.read(file.chunks(), file.encoding, guesses.patterns())
    findings = guesses.guess(snapshot) if snapshot else ()
    return _report(snapshot, findings, "explain") if snapshot and findings else None


def describe(check: Check) -> Report:
    evidence = check.symptom, check.cause
    finding = Finding(
        check=check.id, status="info", summary=check.title, evidence=evidence, fix=check.fix, links=check.links
    )
    return _report(Snapshot(), (finding,), "explain")


def _choose(select: Sequence[str], ignore: Sequence[str]) -> list[Check]:
    ignored = checks.named(ignore, "--ignore")
    return [check for check in checks.named(select, "--select") if check not in ignored]


def _report(
    snapshot: Snapshot,
    findings: tuple[Finding, ...],
    command: str,
    checks_run: Sequence[str] = (),
    untested: str | None = None,
    settings_file: str | None = None,
) -> Report:
    report = Report(
        **asdict(snapshot),
        schema_version=SCHEMA_VERSION,
        syclcheck_version=__version__,
        command=command,
        created=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        findings=findings,
        checks_run=tuple(checks_run),
        untested=untested,
        settings_file=settings_file,
    )
    return map_text(without_secrets(report), printable)
