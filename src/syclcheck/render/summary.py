"""What every human-readable format says, as plain data."""

from __future__ import annotations

from collections import Counter

from ..conclusion.concluding import conclusion_of
from ..knowledge.traits import IPEX, ONEAPI, WORTH_TELLING, Trait
from ..model.application import Installed
from ..model.devices import Device
from ..model.findings import NAMES_WITHOUT_CONDA, Finding
from ..model.pasted import Pasted
from ..model.paths import file_name
from ..model.report import Conclusion, Report
from ..model.runtime import Runtime

SOURCES = {
    "active virtual environment": "from the active environment",
    "active conda environment": "from the active conda environment",
    "python on PATH": "from the environment of your `python`",
    "the environment that syclcheck runs in": "from the environment that syclcheck runs in",
}
COUNTED_AS = {
    "fail": "failed",
    "error": "could not tell",
    "warn": "warned",
    "info": "noted",
    "pass": "passed",
    "skip": "skipped",
}


def runtime_name(runtime: Runtime) -> str:
    return f"oneAPI {runtime.version}" if runtime.version else "release unknown"


def runtime_reason(runtime: Runtime) -> str:
    return runtime.reason + (", with the bundled CPU driver" if runtime.origin == "bundled" else "")


def runtime_source(runtime: Runtime) -> str:
    """Its reason, as it follows its name in a sentence."""
    if runtime.origin == "bundled":
        return "syclcheck's own copy"
    return SOURCES.get(runtime.reason, runtime.reason)


def local_environment_note(report: Report) -> str | None:
    local = report.host.local_environment
    if not local or any(file_name(runtime.prefix) == local for runtime in report.runtimes):
        return None
    return f"./{local} has a runtime too, but is not active. To test it: syclcheck probe --runtime {local}"


def applications(installed: Installed) -> list[str]:
    releases = {each.package: each.release or "" for each in installed.applications} | installed.python_packages
    return [f"{name} {release}".strip() for name, release in releases.items()]


def context_of(pasted: Pasted) -> str:
    """Where the text seems to come from, so that a wrong guess at that can be seen."""
    shown = [trait.value for trait in WORTH_TELLING if trait in pasted.context]
    parts = [f"{name} {pasted.details.get(name, '')}".strip() for name in shown]
    parts += [f"{name} {pasted.details[name]}" for name in (IPEX, ONEAPI) if name in pasted.details]
    knows_system = Trait.LINUX in shown or Trait.WINDOWS in shown
    return ", ".join([*parts, *([] if knows_system else ["an unknown system"])])


def device_name(device: Device) -> str:
    return f"half of {device.plain_name}" if device.parent else device.plain_name


def tally(report: Report) -> str:
    counts = Counter("waived" if finding.waived else COUNTED_AS[finding.status] for finding in report.findings)
    words = ", ".join(f"{counts[word]} {word}" for word in (*COUNTED_AS.values(), "waived") if counts[word])
    return f"Checks: {words or 'none applies'}."


def conclusion_in(report: Report) -> Conclusion:
    return report.verdict or conclusion_of(report)


def first_step_heading(verdict: Conclusion) -> str:
    heading = "To fix the warning" if verdict.ok else "Do this first"
    return f"{heading} (tried here, it works)" if verdict.fix_tried else heading


def lines_to_paste(report: Report) -> list[str]:
    return [*conclusion_in(report).commands, *(line for finding in report.findings for line in finding.lines_to_paste)]


def name_of(finding: Finding, report: Report) -> str:
    """The check's id, unless that would blame a conda that plays no part."""
    has_conda = Trait.CONDA in report.pasted.context if report.pasted else any(r.conda_tool for r in report.runtimes)
    return finding.check if has_conda else NAMES_WITHOUT_CONDA.get(finding.check, finding.check)


def status_label(finding: Finding) -> str:
    return "WAIVED" if finding.waived else finding.status.upper()


def details(finding: Finding, waivable: bool) -> list[tuple[str, str]]:
    """The labelled lines that follow a finding's evidence."""
    waivable = waivable and finding.is_problem and not finding.waived and finding.check != "expectations"
    lines = {
        "Fix": finding.fix,
        "Affects": finding.affects,
        "Confirm": finding.confirm,
        "Waived": finding.waived,
        "See": finding.links[0] if finding.links else None,
        "Waive": f"--ignore {finding.check}, or [tool.syclcheck.waive]" if waivable else None,
    }
    return [(label, text) for label, text in lines.items() if text]
