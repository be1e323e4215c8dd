"""Probes every intel-sycl-rt release on PyPI on two executing GPUs, and writes the table in docs/releases.md."""

import re
import sys

from tests.lab.rig.sandbox import B580, CONTROLS, UHD770, Sandbox, controls_for
from tests.support.wheels import PROJECT, RELEASES, run, runtime

MACHINE = Sandbox().with_cards(B580, UHD770)
STATUS_OF_CONTROL = {0: "pass", 1: "fail", 77: "skip"}
PROBE = "python3 -m syclcheck probe --format json"


def releases_on_pypi():
    listing = run(sys.executable, "-m", "pip", "index", "versions", "intel-sycl-rt")
    return re.search("Available versions: (.*)", listing)[1].split(", ")[::-1]


def probed(release):
    """With what it needed before it would list the GPUs."""
    runtime(release)
    machine = MACHINE.using(release)
    result = machine.probe()
    if result.report["devices"]:
        return result, ""
    first = result.report["findings"][0]
    assert first["fix_tried"], first
    variable = re.search(r"\b[A-Z_]{4,}", first["commands"][0])[0]
    return machine.run("bash", "-ec", "\n".join([*first["commands"], PROBE])), f", with {variable} set as advised"


def cell(result, release, check):
    status = result.finding(check)["status"]
    if release not in RELEASES or check not in controls_for(release):
        return status
    return f"{status} / {STATUS_OF_CONTROL[MACHINE.control(check, release).status]}"


def main():
    lines = [
        f"| intel-sycl-rt | libsycl says | GPUs that work | {' | '.join(CONTROLS)} |",
        "|---" * (len(CONTROLS) + 3) + "|",
    ]
    for release in releases_on_pypi():
        result, condition = probed(release)
        working = sum(device["works"] is True for device in result.report["devices"])
        cells = [release, result.report["runtimes"][0]["version"], f"{working}{condition}"]
        lines.append(f"| {' | '.join([*cells, *(cell(result, release, check) for check in CONTROLS)])} |")
    measured = "\n".join([*lines, "", f"Driver and ocloc: {result.trials('ocloc-version')[0]['message']}."])
    page = PROJECT / "docs/releases.md"
    page.write_text(re.sub(r"(?s)\| intel-sycl-rt \|.*?Driver and ocloc: \S+", measured, page.read_text()))


if __name__ == "__main__":
    main()
