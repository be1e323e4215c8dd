"""The long table of devices: each backend's entry, and each experiment on it."""

from __future__ import annotations

from collections.abc import Sequence

from ..model.report import Report, ReportedDevice, Trial
from .summary import device_name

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


def rows_of(report: Report, runtime: str | None) -> list[list[str]]:
    """The heading first. Empty if nothing was tried."""
    trials = report.plain_trials_of(runtime)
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
            outcomes.add("unbuilt" if trial.left_unbuilt(device.id) else trial.outcome)
    return next(text for outcome, text in CELLS.items() if outcome in outcomes)
