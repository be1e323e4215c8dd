"""How each physical device fared, whichever backends show it. The conclusion and the table of devices both tell it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from .findings import Finding
from .host import PciGpu
from .physical import group_by
from .report import Report, ReportedDevice

State = Literal[
    "works",
    "copies",  # No kernel can be shipped for it, but copies to it and back are right.
    "fails",
    "busy",
    "untried",
    "hidden",  # By a filter.
    "missing",  # SYCL does not list it.
]


class Standing(NamedTuple):
    name: str
    type: str
    state: State
    problems: Sequence[Finding]  # Those that name it, and are not waived.
    entries: Sequence[ReportedDevice] = ()  # One for each backend, and first the one that programs get.
    address: str | None = None

    @property
    def selector(self) -> str | None:
        return self.entries[0].selector if self.entries and self.state != "missing" else None

    @property
    def is_gpu(self) -> bool:
        return self.type == "gpu"

    @property
    def is_usable(self) -> bool:
        return self.state in ("works", "copies")

    @property
    def lacks_level_zero(self) -> bool:
        """An Intel GPU that programs get through OpenCL, which is not enough for PyTorch."""
        return any(entry.is_intel_gpu and entry.backend == "opencl" for entry in self.entries[:1])


def standings(report: Report, runtime: str | None) -> list[Standing]:
    """GPUs come first. What only a driver lists is left out, unless it is a GPU or a problem."""
    devices, findings = report.devices_of(runtime), report.findings_of(runtime)
    listed = [_of_entries(report, same, findings) for same in group_by(devices, lambda d: d.physical_id).values()]
    shown = [each for each in listed if each.state != "missing" or each.is_gpu or each.problems]
    named = {device for finding in findings if finding.is_notable for device in finding.devices}
    unlisted = [gpu for gpu in report.host.gpus if gpu.address in named and not _has_an_entry(gpu, devices)]
    shown += [Standing(g.name, "gpu", "missing", _problems(findings, [g.address]), address=g.address) for g in unlisted]
    return sorted(shown, key=lambda each: not each.is_gpu)


def _of_entries(report: Report, entries: list[ReportedDevice], findings: Sequence[Finding]) -> Standing:
    def preference(entry: ReportedDevice) -> tuple[bool, ...]:
        return entry not in report.devices, entry not in report.hidden_devices, entry.backend == "opencl"

    entries = sorted(entries, key=preference)
    first = entries[0]
    address = next(filter(None, (entry.pci_address for entry in entries)), None)
    problems = _problems(findings, [*(entry.id for entry in entries), address])
    return Standing(first.plain_name, first.type, _state(report, first), problems, entries, address)


def _state(report: Report, device: ReportedDevice) -> State:
    if device not in report.devices:
        return "hidden" if device in report.hidden_devices else "missing"
    if device.works:
        return "works" if device.takes_probe_kernel else "copies"
    if device.works is False:
        return "fails"
    trials = [t for t in report.plain_trials_of(device.runtime) if (t.targets or t.devices) == (device.id,)]
    if any(trial.broke and trial.experiment.startswith("driver") and len(trial.devices) == 1 for trial in trials):
        return "fails"
    return "busy" if any(trial.outcome == "busy" for trial in trials) else "untried"


def _problems(findings: Sequence[Finding], ids: Sequence[str | None]) -> list[Finding]:
    return [each for each in findings if each.counts and any(device in ids for device in each.devices)]


def _has_an_entry(gpu: PciGpu, devices: Sequence[ReportedDevice]) -> bool:
    """Old drivers tell no address."""
    without_address = [(device.vendor_id, device.device_id) for device in devices if not device.pci_address]
    return gpu.address in [d.pci_address for d in devices] or (gpu.vendor_id, gpu.device_id) in without_address
