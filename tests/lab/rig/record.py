"""Records fixtures/ and the README's picture from real runs: `make record`.

Given the names of set-ups, it records only those. Given --findings, it keeps the facts and runs only the checks anew.
"""

import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor

from rich.console import Console
from rich.text import Text

from tests.lab.rig import fixtures
from tests.lab.rig.sandbox import B580, UHD770, Sandbox
from tests.lab.rig.setups import SETUPS
from tests.support.recorded import RECORDED, recording
from tests.support.wheels import PROJECT


def record_fixtures(names):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(fixtures.record, names))


def record_picture():
    machine = Sandbox().with_cards(B580, UHD770).using("2025.0.5").having(COLUMNS=80, FORCE_COLOR=1, TERM="xterm")
    with open(os.devnull, "w") as nowhere:
        console = Console(record=True, width=80, file=nowhere)
        console.print(Text("$ syclcheck probe", "bold"))
        console.print(Text.from_ansi(machine.syclcheck("probe").out.rstrip()))
    picture = console.export_svg(title="In the lab: two simulated GPUs, on Intel's real driver and runtime")
    # Without its web fonts, the picture loads nothing from elsewhere.
    (PROJECT / "docs/probe.svg").write_text(
        re.sub(r"(?s)@font-face \{.*?\}", "", picture.replace("<svg ", '<svg xml:space="preserve" ', 1))
    )


def judge_anew():
    for name in RECORDED:
        problems = [(finding.check, finding.status) for finding in recording(name).findings if finding.is_problem]
        fixtures.write(name, recording(name).observed, problems)


if __name__ == "__main__":
    if sys.argv[1:] == ["--findings"]:
        judge_anew()
    elif sys.argv[1:]:
        record_fixtures(sys.argv[1:])
    else:
        record_fixtures(SETUPS)
        record_picture()
