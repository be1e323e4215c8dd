"""JSON, its schema, JUnit XML and GitHub's annotations."""

from __future__ import annotations

import msgspec

from ..model.findings import Finding
from ..model.report import Report
from . import summary

ANNOTATIONS = {"fail": "error", "error": "error", "warn": "warning"}


def as_json(document: object) -> str:
    # The escape reads back as the same text, but no CI runner takes it for a command.
    return msgspec.json.format(msgspec.json.encode(document)).decode().replace("##", "#\\u0023") + "\n"


def schema() -> str:
    return as_json({"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Report)})


def junit(report: Report, fail_on: str) -> str:
    from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite

    document = JUnitXml("syclcheck")
    findings = _findings_with_gap(report)
    for runtime in dict.fromkeys(finding.runtime for finding in findings):
        suite, seen = TestSuite(runtime or "no runtime"), list[str]()
        for finding in (finding for finding in findings if finding.runtime == runtime):
            seen.append(finding.check)
            # CI systems merge test cases of the same name.
            repeat = f" ({seen.count(finding.check)})" if seen.count(finding.check) > 1 else ""
            case = TestCase(finding.check + repeat, "syclcheck" + (f" {runtime}" if len(report.runtimes) > 1 else ""))
            kinds = {"fail": Failure, "error": Error, "skip": Skipped, "warn": Failure if fail_on == "warn" else None}
            if kind := Skipped if finding.waived else kinds.get(finding.status):
                result = kind(finding.summary, finding.status)
                result.text = _plain(finding)
                case.result = [result]
            else:
                case.system_out = f"{finding.status}: {_plain(finding)}"
            suite.add_testcase(case)
        if report.settings_file:
            suite.add_property("settings", report.settings_file)
        document.add_testsuite(suite)
    document.update_statistics()
    return f'<?xml version="1.0" encoding="utf-8"?>\n{document.tostring().decode().split("?>")[-1].strip()}\n'


def github_annotations(report: Report) -> str:
    def escaped(text: str) -> str:
        return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A").replace("##[", "## [")

    problems = [finding for finding in _findings_with_gap(report) if finding.is_problem and not finding.waived]
    return "".join(f"::{ANNOTATIONS[f.status]} title=syclcheck {f.check}::{escaped(_plain(f))}\n" for f in problems)


def _findings_with_gap(report: Report) -> list[Finding]:
    """A CI system would show a run that tested nothing as green, so there the gap is an error of its own."""
    if not (gap := report.unexplained_gap):
        return list(report.findings)
    runtime = report.runtimes[0].path if report.runtimes else None
    return [*report.findings, Finding(check="not-tested", status="error", summary=gap, runtime=runtime)]


def _plain(finding: Finding) -> str:
    labelled = (f"{label}: {text}" for label, text in summary.details(finding, waivable=False))
    return "\n".join([finding.summary, *finding.evidence, *labelled])
