"""Verdicts, and the report that holds them with the facts behind them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Literal

import msgspec

from .facts import Fact, Snapshot

SCHEMA_VERSION = 1

Status = Literal["fail", "error", "warn", "info", "pass", "skip"]
WORST_FIRST: tuple[Status, ...] = ("fail", "error", "warn", "info", "pass", "skip")


class Finding(Fact, frozen=True, kw_only=True):
    check: str
    status: Status
    summary: str
    evidence: tuple[str, ...] = ()
    fix: str | None = None
    runtime: str | None = None
    devices: tuple[str, ...] = ()  # Device ids, or the PCI addresses of GPUs that have none.
    affects: str | None = None
    comparison: tuple[tuple[str, str], ...] = ()  # Titled texts to show side by side.
    confirm: str | None = None  # For a guess made from text: the command that would settle it.
    waived: str | None = None  # The reason given for the waiver.
    project: str | None = None  # Where the evidence says that it should be reported.
    links: tuple[str, ...] = ()

    @property
    def is_problem(self) -> bool:
        return self.status in ("fail", "error", "warn")

    @property
    def is_notable(self) -> bool:
        return self.status not in ("pass", "skip")


class Report(Snapshot, frozen=True, kw_only=True):
    schema_version: int
    syclcheck_version: str
    command: str
    created: str
    redacted: bool = False
    settings_file: str | None = None
    checks_run: tuple[str, ...] = ()  # With those that had nothing to say.
    untested: str | None = None  # Why, even with no failure, this is not a pass.
    findings: tuple[Finding, ...]


def nothing_ran(findings: tuple[Finding, ...]) -> bool:
    return all(finding.status == "skip" for finding in findings)


def exit_status(report: Report, fail_on: str) -> int:
    if fail_on == "never":
        return 0
    statuses = {finding.status for finding in report.findings if not finding.waived}
    if "fail" in statuses or (fail_on == "warn" and "warn" in statuses):
        return 1
    return 3 if "error" in statuses or report.untested or nothing_ran(report.findings) else 0


def unexplained_gap(report: Report) -> str | None:
    """What was not tested, unless a failure says more."""
    has_failed = any(finding.status == "fail" and not finding.waived for finding in report.findings)
    return None if has_failed else report.untested


def texts_of(value: object, field: str = "") -> Iterator[tuple[str, str]]:
    """Every text of a report, with the name of its field."""
    if isinstance(value, str):
        yield field, value
    elif isinstance(value, tuple):
        for item in value:
            yield from texts_of(item, field)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{field} key", key
            yield from texts_of(item, field)
    elif isinstance(value, msgspec.Struct):
        for name in value.__struct_fields__:
            yield from texts_of(getattr(value, name), name)


def map_text(report: Report, change: Callable[[str, str], str]) -> Report:
    """Applies `change(field name, text)` to every text of a report."""

    def walk(field: str, value: Any) -> Any:
        if isinstance(value, str):
            return change(field, value)
        if isinstance(value, tuple):
            return tuple(walk(field, item) for item in value)
        if isinstance(value, dict):
            return {change(f"{field} key", key): walk(field, item) for key, item in value.items()}
        if isinstance(value, msgspec.Struct):
            return type(value)(**{name: walk(name, getattr(value, name)) for name in value.__struct_fields__})
        return value

    changed: Report = walk("", report)
    return changed
