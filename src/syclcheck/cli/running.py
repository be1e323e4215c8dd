"""Takes each command from its settings to a Report: collect, then judge."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import asdict

from .. import __version__, checks, kernels
from ..checks.base import Check, Layer
from ..checks.judge import judge, remedies
from ..errors import BadInput
from ..model import expectations
from ..model.facts import Snapshot
from ..model.findings import SCHEMA_VERSION, Finding, Report, map_text
from ..render.inert import printable
from .streams import progress

if TYPE_CHECKING:
    from .settings import Settings

REPLAYABLE = ("ocloc-mixed-gpus", "ocloc-too-old")


def probe(settings: Settings, command: str, redacted: bool = False) -> Report:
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
    return _report(snapshot, findings, command, redacted)


def survey(runtimes: tuple[str, ...], timeout: float, ignore_selectors: bool) -> Report:
    from ..collect.plan import Plan
    from ..collect.snapshot import collect

    ids = [check.id for check in checks.catalog().values() if check.on_machine and check.layer <= Layer.DEVICES]
    plan = Plan(timeout=timeout, runtimes=runtimes, ignore_selectors=ignore_selectors)
    snapshot = collect(plan, partial(remedies, selected=ids), lambda doing: None)
    return _report(snapshot, judge(snapshot, ids), "list")


def app(command: Sequence[str], run: bool, select: Sequence[str], ignore: Sequence[str], timeout: float) -> Report:
    from ..collect.program import examine

    usual = [check.id for check in checks.catalog().values() if check.on_program]
    ids = [check.id for check in _choose(select or usual, ignore)]
    with progress() as tell:
        snapshot = examine(command, run and "global-queue" in ids, timeout, tell)
    return _report(snapshot, judge(snapshot, ids, insisted=select), "app")


def explain(path: str) -> Report:
    from ..checks import guesses
    from ..report import reading

    with reading.opened(path) as source:
        if source.is_report:
            return map_text(reading.read_report(source), printable)
        from ..pasted import text

        snapshot = text.read(source.name, source.chunks(reading.TEXT_LIMIT), source.encoding, guesses.patterns())
    if not (findings := guesses.guess(snapshot)):
        raise text.nothing_recognised(source.name)
    return _report(snapshot, findings, "explain")


def describe(check: Check) -> Report:
    evidence = check.symptom, check.cause
    finding = Finding(
        check=check.id, status="info", summary=check.title, evidence=evidence, fix=check.fix, links=check.links
    )
    return _report(Snapshot(), (finding,), "explain")


def _choose(select: Sequence[str], ignore: Sequence[str]) -> list[Check]:
    ignored = checks.named(ignore, "--ignore")
    return [check for check in checks.named(select, "--select") if check not in ignored]


def _report(snapshot: Snapshot, findings: tuple[Finding, ...], command: str, redacted: bool = False) -> Report:
    report = Report(
        **asdict(snapshot),
        schema_version=SCHEMA_VERSION,
        syclcheck_version=__version__,
        command=command,
        created=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        findings=findings,
    )
    if redacted:
        from ..report import redaction

        report = redaction.redact(report, redaction.this_machine())
    return map_text(report, printable)
