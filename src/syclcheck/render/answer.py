"""What `probe`, `app` and `explain` of a saved report print. The conclusion is last, where the eye lands."""

from __future__ import annotations

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from ..model.findings import Finding
from ..model.report import Report
from ..model.runtime import Runtime
from . import matrix, overview, summary
from .findings import conclusion, in_brief, in_full
from .terminal import BLANK, paragraph, table

# With no more findings than this, as under --select, each is shown.
FEW_FINDINGS = 3
STAND_INS = "A stand-in is half of a device, split off to play a second device. It is not counted."


def answer(report: Report, width: int, verbose: bool) -> Iterator[RenderableType]:
    if report.program:
        yield _labelled("Program", report.program.path, width)
    if report.settings_file:
        yield _labelled("Settings", report.settings_file, width)
    for runtime in report.runtimes or (None,):
        path = runtime.path if runtime else None
        yield from _heading(report, runtime, width, verbose)
        yield from _in_detail(report, path, width) if verbose else _at_a_glance(report, path, width)
    if note := summary.local_environment_note(report):
        yield paragraph("", note, width)
    hint = "" if verbose else " -v shows the details."
    yield from (paragraph("", f"{summary.tally(report)}{hint}", width, "dim"), BLANK)
    yield from conclusion(report, width)


def _labelled(label: str, text: str, width: int) -> Text:
    return paragraph(Text(f"{label:9}", "bold"), text, width)


def _heading(report: Report, runtime: Runtime | None, width: int, verbose: bool) -> Iterator[RenderableType]:
    is_first = not report.runtimes or runtime is report.runtimes[0]
    packages = ", ".join(summary.applications(report.installed)) if report.installed and is_first else ""
    about = f"{summary.runtime_name(runtime)}, {summary.runtime_source(runtime)}" if runtime else "none found"
    path = f"\n{runtime.path}" if runtime and (verbose or len(report.runtimes) > 1) else ""
    if runtime or packages or report.command != "app":  # It looks for none if the application links none.
        yield _labelled("Runtime", f"{about}{f' ({packages})' if packages else ''}{path}", width)
    yield BLANK


def _at_a_glance(report: Report, runtime: str | None, width: int) -> Iterator[RenderableType]:
    if rows := overview.rows_of(report, runtime, width):
        yield from (table(rows[0], rows[1:], flexible=(1,), ruled=False), BLANK)
    if shown := [finding for finding in report.findings_of(runtime) if _is_worth_a_line(report, finding)]:
        yield from (*in_brief(report, shown, width), BLANK)


def _is_worth_a_line(report: Report, finding: Finding) -> bool:
    if finding.counts or len(report.findings) <= FEW_FINDINGS or report.nothing_ran:
        return True
    # Of a program that was only read, what was seen to be in order is the whole answer.
    return bool(report.program and not report.command_run) or finding.check == "package-run"


def _in_detail(report: Report, runtime: str | None, width: int) -> Iterator[RenderableType]:
    if grid := matrix.rows_of(report, runtime):
        yield table([title.replace(" ", "\n") for title in grid[0]], grid[1:], flexible=(1,))
        if any(part.runtime == runtime for part in report.stand_ins):
            yield paragraph("", STAND_INS, width, "dim")
        yield BLANK
    own = report.findings_of(runtime)
    yield from in_full(report, own, width)
    if own and not own[-1].is_problem:
        yield BLANK
