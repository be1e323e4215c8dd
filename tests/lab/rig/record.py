"""Records fixtures/, the table of releases in the docs and the README's picture from real runs: `make record`."""

import os
import re
import tempfile
from pathlib import Path

from rich.console import Console
from rich.text import Text

from tests.lab.rig.machines import Machine
from tests.lab.rig.sandbox import B580, CONTROLS, UHD770, Sandbox
from tests.support.wheels import PROJECT, RELEASES

PICTURED = "--select", "device0-only-build,ocloc-mixed-gpus"


def record_fixtures(folder):
    lab = Sandbox()
    pocl = lab.having(OCL_ICD_VENDORS="/lab/pocl/lib/libpocl.so.2", POCL_DEVICES="pthread pthread")
    unbound = Machine(folder).add_gpu("0000:03:00.0", 0xE20B, None)
    machines = {
        "b580-uhd770-2025.0": lab.with_cards(B580, UHD770).using("2025.0.5"),
        "b580-uhd770-2024.2": lab.with_cards(B580, UHD770).using("2024.2.1"),
        "two-like-gpus-2026.2": lab.with_gpus(2).using("2026.2.1"),
        "one-gpu-2025.0": lab.with_gpus(1).using("2025.0.5"),
        "hidden-gpu-2025.3": lab.with_cards(B580, UHD770)
        .using("2025.3.2")
        .having(ONEAPI_DEVICE_SELECTOR="level_zero:1"),
        "kernel-too-old-2025.3": lab.using("2025.3.2").mounting(unbound.mounts),
        "pocl-2026.2": pocl.using("2026.2.1"),
    }
    # The recording machine's own kernel and boot options are no part of the fixture.
    (folder / "cmdline").write_text("ro quiet\n")
    (folder / "osrelease").write_text("6.8.0-lab\n")
    kernel = {"/proc/cmdline": folder / "cmdline", "/proc/sys/kernel/osrelease": folder / "osrelease"}
    for name, machine in machines.items():
        result = machine.mounting(kernel).syclcheck("report", "--format", "json")
        (PROJECT / f"fixtures/{name}.json").write_text(result.out)


def record_release_table():
    machine = Sandbox().with_cards(B580, UHD770)
    lines = [f"| intel-sycl-rt | libsycl says | {' | '.join(CONTROLS)} |", "|---" * (len(CONTROLS) + 2) + "|"]
    for release in RELEASES:
        result = machine.using(release).probe()
        controls = {check: {0: "pass", 1: "fail"}.get(machine.control(check, release).status) for check in CONTROLS}
        cells = [f"{result.finding(check)['status']} / {controls[check]}" for check in CONTROLS]
        lines.append(f"| {release} | {result.report['runtimes'][0]['version']} | {' | '.join(cells)} |")
    ocloc = result.trials("ocloc-version")[0]["message"]
    page = PROJECT / "docs/releases.md"
    measured = "\n".join([*lines, "", f"Driver and ocloc: {ocloc}."])
    page.write_text(re.sub(r"(?s)\| intel-sycl-rt \|.*?Driver and ocloc: \S+", measured, page.read_text()))


def record_picture():
    machine = Sandbox().with_cards(B580, UHD770).using("2025.0.5").having(COLUMNS=104, FORCE_COLOR=1, TERM="xterm")
    with open(os.devnull, "w") as nowhere:
        console = Console(record=True, width=104, file=nowhere)
        console.print(Text(f"$ syclcheck probe {' '.join(PICTURED)}", "bold"))
        console.print(Text.from_ansi(machine.syclcheck("probe", *PICTURED).out.rstrip()))
    picture = console.export_svg(title="In the lab: two simulated GPUs, on Intel's real driver and runtime")
    # Without its web fonts, the picture loads nothing from elsewhere.
    (PROJECT / "docs/probe.svg").write_text(
        re.sub(r"(?s)@font-face \{.*?\}", "", picture.replace("<svg ", '<svg xml:space="preserve" ', 1))
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record_fixtures(Path(scratch))
    record_release_table()
    record_picture()
