"""Draws the conclusion from a report alone, so that a saved one that has none gets the same."""

from __future__ import annotations

from msgspec.structs import replace

from ..advice.steps import fix, set_variables
from ..advice.text import AdviceWriter, without_mark
from ..checks import order
from ..checks.setup.runtime import RUNTIME_NOT_FOUND
from ..model.findings import Finding
from ..model.report import ONE_GPU, Conclusion, Report
from . import sentences

WHEN_IT_IS_FREE = "Run syclcheck again once the other program has finished with the device."
GUESSES = "These are guesses from text. Only a run on the machine can confirm them."


def with_conclusion(report: Report, fail_on: str = "fail") -> Report:
    return replace(report, verdict=conclusion_of(report, fail_on))


def conclusion_of(report: Report, fail_on: str = "fail") -> Conclusion:
    if report.command == "explain" and report.findings:
        return _of_a_text(report)
    ok = report.exit_status("warn" if fail_on == "warn" else "fail") == 0
    cause = _first_cause(report)
    summary = sentences.summary_of(report, cause, ok)
    if cause:
        return _with_one_gpu(report, cause, _with_fix_of(cause, ok, summary))
    is_busy = not ok and any(trial.outcome == "busy" for trial in report.trials)
    return Conclusion(ok=ok, summary=summary, fix=WHEN_IT_IS_FREE if is_busy else None)


def _first_cause(report: Report) -> Finding | None:
    """Findings stand worst first, and causes before their effects."""
    problems = [finding for finding in report.findings if finding.counts]
    # It has chosen, among the machine's faults, the one that fits the command's output.
    of_the_command = [each for each in problems if (each.check, each.status) == (order.COMMAND_FAILED.id, "fail")]
    no_runtime = [each for each in report.findings if each.check == RUNTIME_NOT_FOUND.id and each.fix]
    return next(iter([*of_the_command, *problems, *(no_runtime if report.untested else [])]), None)


def _with_fix_of(cause: Finding, ok: bool, summary: str) -> Conclusion:
    why = cause.evidence[-1:] if cause.check == order.COMMAND_FAILED.id else ()  # Its summary is only how it ended.
    text = without_mark(cause.first_fix) if cause.first_fix else None
    return Conclusion(
        ok=ok,
        summary=summary,
        check=cause.check,
        cause=" ".join([cause.summary, *why]),
        fix=text,
        commands=cause.commands,
        fix_tried=True if text != cause.first_fix else None,
    )


def _with_one_gpu(report: Report, cause: Finding, usual: Conclusion) -> Conclusion:
    """See checks/one_gpu.py. A command that was seen to fix the cause itself loses no GPU, and so is better."""
    worked = [t for t in report.trials if (t.subject, t.outcome, t.runtime) == (ONE_GPU, "ok", cause.runtime)]
    if not worked or cause.status != "fail" or cause.fix_tried:
        return usual
    hiding = fix("Let programs in this terminal see only the strongest GPU:", *set_variables(worked[0].environment))
    advice = AdviceWriter(report.host, None).write([hiding])
    return replace(usual, fix=advice.text, commands=advice.commands, fix_tried=True)


def _of_a_text(report: Report) -> Conclusion:
    """Text never passes. A fix comes first only for a likely cause; a test is the better step for any other."""
    first = report.findings[0]
    if not report.pasted:  # The description of a check.
        return _with_fix_of(first, False, first.summary)
    if first.fix and (first.is_problem or not first.confirm):
        return _with_fix_of(first, False, GUESSES if first.confirm else first.summary)
    commands = (first.confirm,) if first.confirm else ()
    step = f"Run this on the machine that the text comes from:\n{first.confirm}" if first.confirm else None
    return Conclusion(ok=False, summary=GUESSES, fix=step, commands=commands)
