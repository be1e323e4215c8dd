"""Compares saved reports: groups those that are alike, and says how the others differ, likeliest cause first."""

from __future__ import annotations

import os
from collections.abc import Iterable

import msgspec

from ..checks.wording import size
from ..model.expectations import version_numbers
from ..model.facts import Device
from ..model.findings import Report
from ..model.hardware import concerns_gpus
from ..model.physical import group_by
from ..render.inert import printable

# Causes before their effects, and those that most often break things first.
CATEGORIES = ("driver", "system package", "runtime", "system", "variable", "package", "device", "verdict")
Facts = dict[tuple[str, str], str]


class Difference(msgspec.Struct):
    category: str
    what: str
    baseline: str | None
    value: str | None


class Group(msgspec.Struct):
    reports: list[str]
    differences: list[Difference]


class Comparison(msgspec.Struct):
    groups: list[Group]  # The baseline first: the largest group, or the first report's.


def compare(reports: Iterable[tuple[str, Report]]) -> Comparison:
    labelled = [(label, _facts(report), report.command) for label, report in reports]
    # Only `report` collects system packages and `list` runs no builds; what one never looked at is no difference.
    commands = {command for *_, command in labelled}
    verdicts = [{what for category, what in facts if category == "verdict"} for _, facts, _ in labelled]
    compared = set.intersection(*verdicts) if "list" in commands and len(commands) > 1 else set.union(*verdicts)

    def comparable(facts: Facts) -> Facts:
        return {
            (category, what): value
            for (category, what), value in facts.items()
            if (category != "system package" or commands == {"report"}) and (category != "verdict" or what in compared)
        }

    alike = group_by(
        ((label, comparable(facts)) for label, facts, _ in labelled), lambda pair: frozenset(pair[1].items())
    )
    groups = sorted(alike.values(), key=lambda members: -len(members))
    baseline = groups[0][0][1]
    return Comparison([Group([label for label, _ in same], _differences(baseline, same[0][1])) for same in groups])


def _differences(baseline: Facts, other: Facts) -> list[Difference]:
    keys = [key for key in {**baseline, **other} if baseline.get(key) != other.get(key)]
    keys.sort(key=lambda key: CATEGORIES.index(key[0]))
    return [Difference(*key, baseline.get(key), other.get(key)) for key in keys]


def _driver_version(device: Device) -> str:
    """How a Level Zero version starts depends on the runtime that asks: 1.3.39122 and 1.15.39122 are one driver."""
    numbers = version_numbers(device.driver_version)
    is_level_zero = device.backend == "level_zero" and len(numbers) > 2
    return f"build {numbers[2]}" if is_level_zero else device.driver_version or "unknown"


def _facts(report: Report) -> Facts:
    """Leaves out what differs between healthy, like nodes: times, UUIDs, addresses and the host's memory."""
    host = report.host
    facts: Facts = {("system", "kernel"): host.kernel, ("system", "distribution"): host.system}
    facts["system", "GPU boot options"] = " ".join(o for o in host.boot_options.split() if concerns_gpus(o))
    facts["system", "kernel drivers"] = ", ".join(sorted({gpu.driver or "none" for gpu in host.gpus}))
    facts |= {("driver", name): os.path.basename(path) for name, path in host.libraries.items() if "stdc++" not in name}
    facts |= {("system package", name): version for name, version in host.packages.items()}
    facts |= {("variable", name): value or '""' for name, value in host.variables.items()}
    suffix = {r.path: f" (runtime {place + 1})" if place else "" for place, r in enumerate(report.runtimes)}
    for runtime in report.runtimes:
        facts["runtime", f"version{suffix[runtime.path]}"] = runtime.version or "unknown"
        facts["runtime", f"path{suffix[runtime.path]}"] = runtime.path
        facts |= {
            ("package", name + suffix[runtime.path]): version for name, version in runtime.python_packages.items()
        }
    by_driver = group_by(report.all_devices, lambda d: (d.backend, d.type, d.runtime))
    for (backend, kind, runtime_path), same in by_driver.items():
        versions = sorted(set(map(_driver_version, same)))
        facts["driver", f"{backend} {kind}{suffix.get(runtime_path or '', '')}"] = ", ".join(versions)
    for device in report.all_devices:
        notes = [
            size(device.global_memory) if device.is_gpu else "",
            f"hidden by {device.hidden_by}" if device.hidden_by else "",
        ]
        facts["device", device.id + suffix.get(device.runtime or "", "")] = ", ".join(
            filter(None, [device.name, *notes])
        )
    facts["device", "on the PCI bus"] = ", ".join(
        f"{len(same)} x {n}" for n, same in group_by(host.gpus, lambda g: g.name).items()
    )
    for finding in reversed(report.findings):  # The worst is written last.
        facts["verdict", finding.check + suffix.get(finding.runtime or "", "")] = finding.status
    return {
        (category, printable("name", what)): printable("name", text) for (category, what), text in facts.items() if text
    }
