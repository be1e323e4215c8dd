"""Makes a report of what `explain` is given: a saved report, a pasted text or a check."""

from __future__ import annotations

from ..checks import order
from ..checks.check import Check
from ..conclusion.concluding import with_conclusion
from ..errors import BadInput
from ..model.document import report_of
from ..model.findings import Finding
from ..model.report import Report
from ..model.snapshot import Snapshot
from ..phrases import listed
from ..report import reading, source
from . import answer, text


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
        snapshot = _read(files[0]) if len(files) == 1 else Snapshot()
    if snapshot.pasted and (findings := answer.findings_for(snapshot)):
        return with_conclusion(report_of(snapshot, findings, "explain"))
    if given.is_archive:
        raise reading.no_report(given)
    raise _nothing_recognised(given.name, snapshot.pasted.error_line if snapshot.pasted else None)


def _nothing_recognised(name: str, error_line: str | None) -> BadInput:
    what = "it is not a syclcheck report, and has no device listing and no known error."
    if error_line:
        what = f'it shows no sign of SYCL, and syclcheck does not understand its error, "{error_line}".'
    return BadInput(
        f"nothing in {name} was recognised: {what} That does not mean that the machine is healthy. Give the output of "
        "`sycl-ls` with the whole error, or run `syclcheck probe` there."
    )


def describe_check(check: Check) -> Report:
    evidence = check.symptom, check.cause
    finding = Finding(
        check=check.id, status="info", summary=check.title, evidence=evidence, fix=check.fix, links=check.links
    )
    return with_conclusion(report_of(Snapshot(), [finding], "explain"))


def _read(file: source.Source) -> Snapshot:
    return text.read(file.chunks(), file.encoding, [answer.reported(check) for check in order.ALL])
