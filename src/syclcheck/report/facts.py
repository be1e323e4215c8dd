"""What `diff` compares of a report. What differs between like nodes is left out: times, UUIDs, addresses, numbering."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ..knowledge.gpus import concerns_gpus
from ..model.devices import Device
from ..model.host import Host
from ..model.paths import file_name
from ..model.physical import group_by
from ..model.report import Report, ReportedDevice, ReportedRuntime
from ..model.versions import version_numbers
from ..phrases import size
from ..render.inert import printable

# Each value by its category and its name.
Facts = dict[tuple[str, str], str]


def facts_of(report: Report) -> Facts:
    facts = _of_host(report.host)
    for place, runtime in enumerate(report.runtimes or (None,)):
        suffix = f" (runtime {place + 1})" if place else ""
        facts |= {(category, what + suffix): value for (category, what), value in _of_runtime(report, runtime).items()}
    return {
        (category, printable("name", what)): printable("name", value)
        for (category, what), value in facts.items()
        if value
    }


def _of_host(host: Host) -> Facts:
    facts: Facts = {("system", "kernel"): host.kernel, ("system", "distribution"): host.system}
    facts["system", "GPU boot options"] = " ".join(filter(concerns_gpus, host.boot_options.split()))
    facts["system", "kernel drivers"] = ", ".join(sorted({gpu.driver or "none" for gpu in host.gpus}))
    facts |= {("driver", gpu.name): gpu.display.driver_version or "none" for gpu in host.gpus if gpu.display}
    facts |= {("driver", name): file_name(path) for name, path in host.libraries.items() if "stdc++" not in name}
    facts |= {("system package", name): version for name, version in host.packages.items()}
    facts |= {("variable", name): value or '""' for name, value in host.variables.items()}
    on_the_bus = sorted(Counter(gpu.name for gpu in host.gpus).items())
    facts["device", "on the PCI bus"] = ", ".join(f"{count} x {name}" for name, count in on_the_bus)
    return facts


def _of_runtime(report: Report, runtime: ReportedRuntime | None) -> Facts:
    facts: Facts = {}
    if runtime:
        facts |= {("runtime", "version"): runtime.version or "unknown", ("runtime", "path"): runtime.path}
        facts |= {("package", name): version for name, version in runtime.python_packages.items()}
    path = runtime.path if runtime else None
    devices = report.devices_of(path)
    for (backend, kind), same in group_by(devices, lambda device: (device.backend, device.type)).items():
        facts["driver", f"{backend} {kind}"] = ", ".join(sorted(set(map(_driver_version, same))))
    for name, same in group_by(devices, lambda device: device.plain_name).items():
        facts["device", name] = _census(report, same)
    for finding in reversed(report.findings_of(path)):  # The worst is written last.
        facts["verdict", finding.check] = f"{finding.status} (waived)" if finding.waived else finding.status
    return facts


def _census(report: Report, devices: Sequence[ReportedDevice]) -> str:
    """Counted and sorted, because which of them has which number can change with every boot."""

    def way(device: ReportedDevice) -> str:
        absence = f" (hidden by {device.hidden_by})" if device.hidden_by else " (not in SYCL)"
        return f"{device.backend}{'' if device in report.devices else absence}"

    def described(entries: Sequence[ReportedDevice]) -> str:
        memory = max(entry.global_memory or 0 for entry in entries) if entries[0].is_gpu else 0
        return f"{f'with {size(memory)} ' if memory else ''}on {' and '.join(sorted(map(way, entries)))}"

    physical = group_by(devices, lambda device: device.physical_id).values()
    return "; ".join(f"{count} {words}" for words, count in sorted(Counter(map(described, physical)).items()))


def _driver_version(device: Device) -> str:
    """How a Level Zero version starts depends on the runtime that asks: 1.3.39122 and 1.15.39122 are one driver."""
    numbers = version_numbers(device.driver_version)
    is_level_zero = device.backend == "level_zero" and len(numbers) > 2
    return f"build {numbers[2]}" if is_level_zero else device.driver_version or "unknown"
