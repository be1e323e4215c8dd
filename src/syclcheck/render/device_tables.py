"""What `list` prints, and `explain` for a pasted listing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.text import Text

from ..model.devices import NOT_REGISTERED, Device
from ..model.physical import group_by, platform_of
from ..model.report import Report
from ..model.runtime import Runtime
from ..phrases import size
from . import summary
from .findings import conclusion, in_brief, in_full
from .sycl_ls import SELECTORS
from .terminal import BLANK, paragraph, table

SIDE_BY_SIDE = 4
COMPARED = (
    "IP version",
    "Memory",
    "Largest allocation",
    "Local memory",
    "Work-group limit",
    "Sub-group sizes",
    "fp64",
    "fp16",
)


def listing(report: Report, width: int, verbose: bool) -> Iterator[RenderableType]:
    if report.pasted:
        yield from (paragraph(Text("Read as  ", "bold"), summary.context_of(report.pasted), width), BLANK)
    for runtime in report.runtimes or (None,):
        path = runtime.path if runtime else None
        devices = report.devices_of(path)
        if runtime:
            row = [summary.runtime_name(runtime), path or "", summary.runtime_reason(runtime)]
            yield from (table(["Runtime", "Library", "Why this one"], [row], (1, 2)), BLANK)
        elif not report.pasted:
            yield from (Text("No SYCL runtime was found."), BLANK)
        if devices and not report.pasted:
            yield from (_platforms(devices), BLANK)
        yield from _devices(report, devices, path)
        if verbose:
            yield from _verbose(runtime, devices)
        worth_telling = [finding for finding in report.findings_of(path) if finding.is_notable]
        yield from (in_full if verbose else in_brief)(report, worth_telling, width)
    if report.pasted:
        yield from (paragraph(Text("Code   ", "bold"), code, width) for code in report.pasted.error_codes)
        if report.pasted.shortened:
            yield paragraph("", "The text has a great many device lines; only the first were read.", width)
    others = [f"{path} ({version or 'release unknown'})" for path, version in report.host.other_runtimes.items()]
    if others:
        yield paragraph(
            Text("Also installed  ", "bold"), "\n".join([*others, "--runtime all lists their devices too."]), width
        )
    if note := summary.local_environment_note(report):
        yield paragraph("", note, width)
    yield from (BLANK, *conclusion(report, width))


def _platforms(devices: Sequence[Device]) -> RenderableType:
    rows = [
        [same[0].platform or "", same[0].backend or "", (same[0].platform_version or "").strip(), str(len(same))]
        for same in group_by(devices, platform_of).values()
    ]
    return table(["Platform", "Backend", "Version", "Devices"], rows, (0, 2))


def _devices(report: Report, devices: Sequence[Device], runtime: str | None) -> Iterator[RenderableType]:
    rows = []
    for same in group_by(devices, lambda device: device.physical_id).values():
        for place, device in enumerate(same):
            lead = [summary.device_name(device), device.type] if not place else ["", ""]
            selector = device.selector or f"({device.backend or 'unknown'})"
            rows.append([*lead, selector, device.driver_version or "", _note(report, device)])
    addresses = {device.pci_address for device in devices}
    for gpu in report.host.gpus:
        causes = [
            f for f in report.findings if f.runtime == runtime and gpu.address in f.devices and f.status != "pass"
        ]
        if causes and gpu.address not in addresses:
            rows.append([gpu.label, "gpu", "", "", f"missing: {causes[0].check}"])
    if rows:
        columns = 5 if any(row[-1] for row in rows) else 4
        yield table(["Device", "Type", "Selector", "Driver", "Note"][:columns], [row[:columns] for row in rows], (0, 4))
        yield BLANK
    elif not report.pasted or report.pasted.complete:
        yield from (Text("No device is listed."), BLANK)


def _note(report: Report, device: Device) -> str:
    if device.hidden_by:
        return "driver not registered" if device.hidden_by == NOT_REGISTERED else f"hidden by {device.hidden_by}"
    return "not in SYCL" if device in report.driver_only_devices else ""


def properties(device: Device) -> dict[str, str]:
    sizes = {
        "Memory": device.global_memory,
        "Largest allocation": device.max_allocation,
        "Local memory": device.local_memory,
    }
    fields = {
        "Type": device.type,
        "Platform": ", ".join(filter(None, [device.platform, device.platform_version, device.platform_vendor])),
        "Version": device.version,
        "Vendor": device.vendor,
        "Driver": device.driver_version,
        "UUID": device.uuid,
        "Device id": device.device_id and f"{device.device_id:#x} ({device.device_id})",
        "PCI address": device.pci_address,
        "IP version": device.ip_version,
        "Architecture": device.architecture,
        "Compute units": device.compute_units,
        **{label: count and size(count) for label, count in sizes.items()},
        "Work-group limit": device.max_work_group_size,
        "Sub-group sizes": " ".join(map(str, device.sub_group_sizes)),
        "Sub-devices": device.vendor and f"{device.sub_devices} (sub-sub-devices: {device.sub_sub_devices})",
        **{aspect: device.aspects and ("yes" if aspect in device.aspects else "no") for aspect in ("fp64", "fp16")},
        "Aspects": " ".join(device.aspects),
    }
    return {label: str(value) for label, value in fields.items() if value}


def _verbose(runtime: Runtime | None, devices: Sequence[Device]) -> Iterator[RenderableType]:
    for device in devices:
        yield from (table([device.id, summary.device_name(device)], list(properties(device).items()), (1,)), BLANK)
    cards = [same[0] for same in group_by((d for d in devices if d.is_gpu), lambda d: d.physical_id).values()]
    kinds = group_by(cards, lambda gpu: tuple(properties(gpu).get(label, "") for label in COMPARED))
    differing = [place for place in range(len(COMPARED)) if len({values[place] for values in kinds}) > 1]
    for start in range(0, len(kinds) if differing else 0, SIDE_BY_SIDE):
        shown = list(kinds)[start : start + SIDE_BY_SIDE]
        heading = ["Where the GPUs differ", *(", ".join(gpu.id for gpu in kinds[values]) for values in shown)]
        rows = [[COMPARED[place], *(values[place] for values in shown)] for place in differing]
        yield from (table(heading, rows, range(1, len(heading))), BLANK)
    if runtime and runtime.choices:
        labels = {device.id: device.label for device in devices}
        rows = [[name, labels.get(runtime.choices.get(key, ""), "no device")] for name, key in SELECTORS.items()]
        yield from (table(["Selector", "Picks"], rows, (1,)), BLANK)
