"""Findings and the conclusion, for the terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from ..advice.text import without_mark
from ..model.findings import Finding
from ..model.report import Report
from . import summary
from .terminal import BLANK, STYLES, paragraph, table

INDENT = 7
MARGIN = " " * INDENT
LABEL_WIDTH = 9
# These say that something went wrong, and only their evidence says what or why.
NEED_THEIR_EVIDENCE = ("expectations", "command-failed")


def in_brief(report: Report, shown: Sequence[Finding], width: int) -> Iterator[RenderableType]:
    """Each with its best fix, unless the conclusion or an earlier finding gives that."""
    given = [summary.conclusion_in(report).fix]
    for finding in shown:
        yield _head(finding, summary.name_of(finding, report), width)
        if report.pasted or finding.check in NEED_THEIR_EVIDENCE:
            yield from _evidence(finding, width)
        has_use_for_a_fix = finding.counts or (report.pasted and not finding.devices) or len(shown) == 1
        if has_use_for_a_fix and finding.first_fix and without_mark(finding.first_fix) not in given:
            given.append(without_mark(finding.first_fix))
            yield paragraph(Text(f"{MARGIN}Fix  ", "bold"), finding.first_fix, width, commands=finding.lines_to_paste)


def in_full(report: Report, shown: Sequence[Finding], width: int) -> Iterator[RenderableType]:
    for finding in shown:
        yield _head(finding, summary.name_of(finding, report), width)
        yield from _evidence(finding, width)
        if finding.comparison:
            titles, texts = zip(*finding.comparison, strict=True)
            yield Padding(table(titles, [texts], range(len(titles))), (1, 0, 1, INDENT), expand=False)
        for name, text in summary.details(finding, waivable=report.command == "probe"):
            lead = Text(f"{MARGIN}{name:{LABEL_WIDTH}}", "bold" if name == "Fix" else "dim")
            yield paragraph(lead, text, width, commands=finding.lines_to_paste)
        if finding.is_problem:
            yield BLANK


def conclusion(report: Report, width: int) -> Iterator[RenderableType]:
    verdict = summary.conclusion_in(report)
    worst = next((finding.status for finding in report.findings if finding.counts), "pass" if verdict.ok else "warn")
    yield paragraph("", verdict.summary, width, STYLES["info" if report.pasted else worst])
    if verdict.fix:
        yield Text(f"{summary.first_step_heading(verdict)}:", "bold")
        yield paragraph("    ", verdict.fix, width, commands=summary.lines_to_paste(report))


def _head(finding: Finding, name: str, width: int) -> Text:
    label = Text(f"{summary.status_label(finding):{INDENT}}", "dim" if finding.waived else STYLES[finding.status])
    head = paragraph(label, f"{name}: {finding.summary}", width)
    head.stylize("bold", INDENT, INDENT + len(name))
    return head


def _evidence(finding: Finding, width: int) -> Iterator[Text]:
    return (paragraph(MARGIN, line, width, "dim") for line in finding.evidence)
