"""What every human-readable format says, as plain data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ..knowledge.traits import IPEX, ONEAPI, WORTH_TELLING, Trait
from ..model.application import Installed
from ..model.devices import Device
from ..model.findings import Finding
from ..model.pasted import Pasted
from ..model.paths import file_name
from ..model.report import Report, ReportedDevice, Trial
from ..model.runtime import Runtime

COLUMNS = {
    "driver build": ("driver-build",),
    "driver launch": ("driver-launch",),
    "SYCL bundle": ("bundle",),
    "from source": ("source-build",),
    "SYCL launch": ("queue-launch",),
    "SYCL copy": ("round-trip",),
    "peer copy": ("copy",),
}
# Worst first.
CELLS = {
    "crashed": "CRASHED",
    "hung": "HUNG",
    "failed": "FAILED",
    "unbuilt": "NOT BUILT",
    "wrong": "WRONG",
    "error": "error",
    "busy": "busy",
    "ok": "ok",
    "skipped": "-",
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
    name = " ".join((device.name or device.platform or "unnamed").split())
    return f"half of {name}" if device.parent else name


def matrix(report: Report, runtime: str | None) -> list[list[str]]:
    """The device-by-experiment table, heading first; empty if nothing was tried."""
    trials = [t for t in report.trials if t.runtime == runtime and not t.environment and not t.subject]
    devices = [d for d in (*report.devices, *report.driver_only_devices, *report.stand_ins) if d.runtime == runtime]
    columns = {title: [t for t in trials if t.experiment in names] for title, names in COLUMNS.items()}
    columns = {title: tried for title, tried in columns.items() if tried}
    rows = [[d.id, device_name(d), *(_cell(d, tried) for tried in columns.values())] for d in devices]
    return [["Device", "", *columns], *rows] if columns else []


def _cell(device: ReportedDevice, trials: Sequence[Trial]) -> str:
    is_launch = trials[0].experiment == "queue-launch" and device.takes_probe_kernel
    if is_launch and device.works:  # If need be, from a bundle of its own.
        return CELLS["ok"]
    outcomes = {"skipped"}
    for trial in trials:
        if device.id in (trial.targets or trial.devices):
            outcomes.add("unbuilt" if _left_unbuilt(trial, device.id) else trial.outcome)
    return next(text for outcome, text in CELLS.items() if outcome in outcomes)


def _left_unbuilt(trial: Trial, device: str) -> bool:
    is_bundle = trial.experiment == "bundle" and trial.outcome == "ok"
    return is_bundle and trial.count is not None and trial.targets.index(device) >= trial.count


def verdict(report: Report) -> str:
    counts = Counter("waived" if finding.waived else COUNTED_AS[finding.status] for finding in report.findings)
    tally = ", ".join(f"{counts[word]} {word}" for word in (*COUNTED_AS.values(), "waived") if counts[word])
    if report.pasted:
        return "These are guesses from text. Only a run on the machine can confirm them."
    if report.nothing_ran:
        return f"No check ran ({tally or 'none applies'})."
    if gap := report.unexplained_gap:
        return f"{tally}. {gap}"
    if report.assumed_gpus and not report.devices:
        return f"{tally}. This was a replay on ocloc for {', '.join(report.assumed_gpus)}."
    tested = report.program or report.package_run or any(not runtime.untestable for runtime in report.runtimes)
    return f"{tally}." + (" SYCL was not tested." if not tested else "")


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
