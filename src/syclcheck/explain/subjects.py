"""Makes a report of what `explain` is given: a saved report, a pasted text or a check."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..errors import BadInput
from ..model.document import report_of
from ..model.findings import Finding
from ..model.report import Report
from ..model.snapshot import Snapshot
from ..phrases import listed
from ..report import reading, source

if TYPE_CHECKING:
    from ..checks.check import Check


def explain_file(path: str) -> Report:
    with source.opened(path) as given:
        files = source.unpacked(given)
        saved = reading.reports_in(files)
        if any(other.report != saved[0].report for other in saved):
            raise BadInput(
                f"{given.name} holds {len(saved)} reports, as from several nodes or runs "
                f"({listed(one.name for one in saved)}). Give one of them, or compare them with `syclcheck diff`."
            )
        if saved:
            return saved[0].report
        if len(files) == 1 and (guessed := _guess_from(files[0])):
            return guessed
    if given.is_archive:
        raise reading.no_report(given)
    raise BadInput(
        f"nothing in {given.name} was recognised: it is not a syclcheck report, and has no device listing and no known "
        "error. That does not mean that the machine is healthy. Give the output of `sycl-ls` with the whole error, or "
        "run `syclcheck probe` there."
    )


def describe_check(check: Check) -> Report:
    evidence = check.symptom, check.cause
    finding = Finding(
        check=check.id, status="info", summary=check.title, evidence=evidence, fix=check.fix, links=check.links
    )
    return report_of(Snapshot(), [finding], "explain")


def _guess_from(file: source.Source) -> Report | None:
    from . import ranking, text

    snapshot = text.read(file.chunks(), file.encoding, ranking.patterns())
    findings = ranking.guess(snapshot) if snapshot else ()
    return report_of(snapshot, findings, "explain") if snapshot and findings else None
