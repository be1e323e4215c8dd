"""A summary to paste into an issue."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from ..model.devices import Device
from ..model.findings import Finding
from ..model.host import DeviceNode, PciGpu
from ..model.report import Report
from . import matrix, summary, sycl_ls

# GitHub refuses a comment of more than 65,536 characters; this leaves room for the reporter's own words.
LIMIT = 60_000
MOST_ROOM, LEAST_ROOM, ROOM_FOR_A_ROW = 16_000, 50, 20
DEVICE_HEADING = ["Device", "Name", "Driver", "PCI address", "IP version", "Hidden by"]
OUTPUT_LINES_SHOWN = 40
CUT = "\n[cut here; the JSON report has the rest]"


def inline(text: str) -> str:
    escaped = re.sub(r"[\\`*\[\]|~#$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", re.sub(r"\s+", " ", text))
    # The joiner keeps GitHub from taking @name for a mention.
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("@", "@&zwj;")


def prose(text: str) -> str:
    """For syclcheck's own advice, where `backticks` mark code."""
    pieces = re.split(r"(?<!`)(`[^`]+`)(?!`)", " ".join(text.splitlines()))
    return "".join(piece if place % 2 else inline(piece) for place, piece in enumerate(pieces))


def list_item(label: str, text: str, commands: Sequence[str]) -> str:
    """Commands stand in code blocks, where GitHub offers to copy them."""
    parts = [f"- {label}:"]
    for are_commands, lines in groupby(text.splitlines(), key=lambda line: line in commands):
        joined = "\n".join(lines)
        if are_commands:
            parts.append(textwrap.indent(f"\n{code_block(joined)}\n", "  "))
        else:
            parts.append(f"  {prose(joined)}" if parts[1:] else f" {prose(joined)}")
    return "".join(parts).rstrip("\n")


def code_block(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def render(report: Report) -> str:
    room = MOST_ROOM
    while len(text := "\n\n".join(_Writer(report, room).blocks()) + "\n") > LIMIT and room > LEAST_ROOM:
        room //= 2
    if len(text) <= LIMIT:
        return text
    return f"## syclcheck\n\n{inline(summary.conclusion_in(report).summary[:room])}\n{CUT}\n"


def verbose_listing(report: Report) -> str:
    lines = []
    for runtime in report.runtimes:
        filters = sycl_ls.filters_in(report.host.variables, runtime.abi)
        devices = [device for device in report.devices if device.runtime == runtime.path]
        lines += [f"# {runtime.path}", *sycl_ls.banner(filters), *sycl_ls.verbose(runtime, devices, not filters)]
    return "\n".join(lines)


class _Writer:
    """`room` bounds each block of text, and through it the number of rows and findings."""

    def __init__(self, report: Report, room: int) -> None:
        self._report, self._room, self._most_rows = report, room, room // ROOM_FOR_A_ROW

    def blocks(self) -> Iterator[str]:
        report, room = self._report, self._room
        yield from self._conclusion()
        if report.pasted:
            yield inline(f"Read as: {summary.context_of(report.pasted)[:room]}.")
        elif report.command != "explain":
            yield self._table([["", ""], *_system(report)])
        if run := report.command_run:
            yield f"**The command {run.ending}.** The end of its output:"
            yield code_block(f"$ {run.line[:room]}\n{_last_lines(run.output)[-room:]}")
        for path in [runtime.path for runtime in report.runtimes] or (None,):
            yield from self._runtime(path)
        yield from (_folded(title, self._fenced(text)) for title, text in _attachments(report).items() if text)

    def _conclusion(self) -> Iterator[str]:
        report, room, verdict = self._report, self._room, summary.conclusion_in(self._report)
        yield f"## syclcheck {inline(report.syclcheck_version)}: {inline(verdict.summary[:room])}"
        lines = [f"- Why: {inline(verdict.cause[:room])}"] if verdict.cause and verdict.cause != verdict.summary else []
        if verdict.fix:
            heading = summary.first_step_heading(verdict)
            lines.append(list_item(heading, verdict.fix[:room], summary.lines_to_paste(report)))
        yield "\n".join([*lines, f"- {summary.tally(report)}"])

    def _runtime(self, path: str | None) -> Iterator[str]:
        report = self._report
        if len(report.runtimes) > 1:
            yield f"### {inline(path or '')}"
        if devices := report.devices_of(path):
            yield self._table(_without_empty_columns([DEVICE_HEADING, *map(_device_row, devices)]))
        if grid := matrix.rows_of(replace(report, stand_ins=()), path):
            yield self._table([[row[0], *row[2:]] for row in grid])
        own = report.findings_of(path)
        for finding in [finding for finding in own if finding.is_notable][: self._most_rows]:
            yield from self._finding(finding)
        if quiet := [[f.status, summary.name_of(f, report), f.summary] for f in own if not f.is_notable]:
            yield _folded("Passed and skipped", self._table([["Status", "Check", "Summary"], *quiet]))

    def _finding(self, finding: Finding) -> Iterator[str]:
        name = summary.name_of(finding, self._report)
        yield f"**{summary.status_label(finding)}** {inline(name)}: {inline(finding.summary[: self._room])}"
        if evidence := [*finding.evidence, *(f"\n{title}\n{text}" for title, text in finding.comparison)]:
            yield self._fenced("\n".join(evidence))
        notes = [(label, text) for label, text in summary.details(finding, waivable=False) if label != "See"]
        lines = [list_item(label, text[: self._room], finding.lines_to_paste) for label, text in notes]
        lines += [f"- The evidence points to: {inline(finding.project)}"] if finding.project else []
        known = [link for link in finding.links if re.fullmatch(r"https://github\.com/[\w./-]+", link)]
        yield from filter(None, ["\n".join([*lines, *(f"- Known upstream: {link}" for link in known[:2])])])

    def _fenced(self, text: str) -> str:
        return code_block(text if len(text) <= self._room else text[: self._room] + CUT)

    def _table(self, rows: Sequence[Sequence[str]]) -> str:
        lines = [f"| {' | '.join(inline(cell[: self._room]) for cell in row)} |" for row in rows[: self._most_rows]]
        return "\n".join([lines[0], "|" + "---|" * len(rows[0]), *lines[1:]])


def _folded(title: str, body: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"


def _device_row(device: Device) -> list[str]:
    details = device.driver_version, device.pci_address, device.ip_version, device.hidden_by
    return [device.id, device.plain_name, *(detail or "" for detail in details)]


def _without_empty_columns(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    kept = [place for place in range(len(rows[0])) if any(row[place] for row in rows[1:])]
    return [[row[place] for place in kept] for row in rows]


def _node_line(node: DeviceNode) -> str:
    access = f"refused: {node.error}" if node.error else "opens"
    return f"{node.path} {node.mode or ''} group {node.group or 'unnamed'} ({node.gid}), {access}"


def _last_lines(output: str) -> str:
    return "\n".join(output.splitlines()[-OUTPUT_LINES_SHOWN:])


def _system(report: Report) -> list[list[str]]:
    host = report.host
    places = {"container": host.container, "scheduler": host.scheduler, "WSL": host.wsl and "yes"}
    places["as administrator"] = "yes" if host.is_windows and host.is_root else None
    rows = [
        ["System", f"{host.system}, {'build' if host.is_windows else 'kernel'} {host.kernel}, {host.machine}"],
        ["CPU", host.cpu],
    ]
    rows += [[label.capitalize() if label.islower() else label, str(value)] for label, value in places.items() if value]
    rows += [["GPU", f"{g.label} [{g.vendor_id:04x}:{g.device_id:04x}], {_driver_of(g)}"] for g in host.gpus]
    rows += [
        ["Runtime", f"{summary.runtime_name(r)}, {r.origin}, {r.path} ({summary.runtime_reason(r)})"]
        for r in report.runtimes
    ]
    if installed := report.installed:
        rows += [["Python", installed.python_version]] if installed.python_version else []
        rows += [["Applications", ", ".join(names)]] if (names := summary.applications(installed)) else []
    rows += [["Compiler", text] for name, text in host.tools.items() if name.startswith("icpx")]
    rows += [["Settings", report.settings_file]] if report.settings_file else []
    return rows + ([["Program", report.program.path]] if report.program else [])


def _driver_of(gpu: PciGpu) -> str:
    if not (display := gpu.display):
        return f"kernel driver {gpu.driver or 'none'}"
    driver = "Microsoft's basic driver" if display.is_basic else f"driver {display.driver_version or 'none'}"
    return driver + (f", problem code {display.problem_code}" if display.problem_code else "")


def _attachments(report: Report) -> dict[str, str]:
    host = report.host
    python = {name: version for runtime in report.runtimes for name, version in runtime.python_packages.items()}
    return {
        "sycl-ls --verbose": verbose_listing(report),
        "Variables": "\n".join(f"{name}={value}" for name, value in host.variables.items()),
        "Driver packages and libraries": "\n".join(
            [*(f"{name} {version}" for name, version in host.packages.items()), *host.libraries.values()]
        ),
        "Python packages": "\n".join(f"{name}=={version}" for name, version in python.items()),
        "Boot options, device nodes and tools": "\n".join(
            [
                *([f"/proc/cmdline: {host.boot_options}"] if host.tools else []),
                *(_node_line(node) for gpu in host.gpus for node in gpu.nodes),
                *(f"$ {command}\n{output}" for command, output in host.tools.items()),
            ]
        ),
        "Not collected": "\n".join(host.not_collected),
    }
