"""The short table of devices: one row for each physical device, in plain words."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..model.physical import group_by
from ..model.report import Report, Trial
from ..model.standings import Standing, standings

# With more rows than this, devices that fared alike share one.
MOST_ROWS = 5
NOT_TRIED = "-"
GAP = 2
TRADE_MARKS = re.compile(r"\((R|TM)\)")


def rows_of(report: Report, runtime: str | None, width: int) -> list[list[str]]:
    """The heading first. Empty if there is no device."""
    devices = _worth_a_row(standings(report, runtime))
    trials = report.plain_trials_of(runtime)
    columns = {
        "runs kernels": [_runs_kernels(each) for each in devices],
        "shared build": [_shared_build(each, trials) for each in devices],
        "from source": [_from_source(each, trials) for each in devices],
    }
    if "shared build" not in _told(columns) and set(columns["from source"]) <= {"ok", NOT_TRIED}:
        del columns["from source"]  # With one GPU, the first column is the whole answer.
    columns = _told(columns)
    rows = [[_place(each), each.name, *cells] for each, *cells in zip(devices, *columns.values(), strict=True)]
    if len(rows) > MOST_ROWS:
        rows = [_merged(alike) for alike in group_by(rows, lambda row: tuple(row[1:])).values()]
    return _narrowed([["Device", "", *columns], *rows], width) if columns else []


def _worth_a_row(devices: list[Standing]) -> list[Standing]:
    """Beside a GPU that works, an emulator that no program would pick is only noise."""
    if not any(each.is_gpu and each.is_usable for each in devices):
        return devices
    return [each for each in devices if each.is_gpu or each.is_usable or each.problems]


def _told(columns: dict[str, list[str]]) -> dict[str, list[str]]:
    return {title: cells for title, cells in columns.items() if set(cells) - {NOT_TRIED}}


def _narrowed(rows: list[list[str]], width: int) -> list[list[str]]:
    """A name loses its trade marks before it takes a second line."""
    needed = sum(max(map(len, column)) + GAP for column in zip(*rows, strict=True)) - GAP
    if needed <= width:
        return rows
    return [[place, TRADE_MARKS.sub("", name), *cells] for place, name, *cells in rows]


def _place(device: Standing) -> str:
    address = device.address if device.address and ":" in device.address else None
    return device.selector or address or device.type.upper()


def _merged(rows: Sequence[list[str]]) -> list[str]:
    if len(rows) == 1:
        return rows[0]
    _, name, *cells = rows[0]
    backend, _, first = rows[0][0].rpartition(":")
    places = [row[0] for row in rows]
    is_a_range = first.isdecimal() and places == [f"{backend}:{int(first) + step}" for step in range(len(rows))]
    place = f"{places[0]} to {int(first) + len(rows) - 1}" if is_a_range else f"{places[0]}, ..."
    return [place, f"{len(rows)} x {name}", *cells]


def _runs_kernels(device: Standing) -> str:
    match device.state:
        case "works" if device.lacks_level_zero:
            return "yes, on OpenCL only"
        case "works":
            return "yes, but not on OpenCL" if any(entry.works is False for entry in device.entries) else "yes"
        case "hidden":
            return f"hidden by {device.entries[0].hidden_by}"
        case "missing":
            return _why_missing(device)
    return {"copies": "copies only", "fails": "NO", "busy": "busy, not tried"}.get(device.state, NOT_TRIED)


def _why_missing(device: Standing) -> str:
    if not device.problems:
        return "not available to SYCL"
    return "NO PERMISSION" if device.problems[0].check == "render-permission" else "MISSING"


def _shared_build(device: Standing, trials: Sequence[Trial]) -> str:
    """One build for all the devices of a platform."""
    shared = [trial for trial in _tried(device, trials, "bundle") if len(trial.devices) > 1]
    if any(trial.left_unbuilt(device.entries[0].id) for trial in shared):
        return "NOT BUILT"
    return "FAILS" if any(trial.broke for trial in shared) else "ok" if shared else NOT_TRIED


def _from_source(device: Standing, trials: Sequence[Trial]) -> str:
    builds = _tried(device, trials, "source-build")
    if failed := [trial for trial in builds if trial.broke]:
        return "FAILS" if any(len(trial.devices) == 1 for trial in failed) else "FAILS together"
    return "ok" if builds else NOT_TRIED


def _tried(device: Standing, trials: Sequence[Trial], experiment: str) -> list[Trial]:
    """On a device that fails by itself, these say nothing more."""
    if not device.entries or device.state == "fails":
        return []
    own = [trial for trial in trials if trial.experiment == experiment and device.entries[0].id in trial.devices]
    return [trial for trial in own if trial.outcome == "ok" or trial.broke]
