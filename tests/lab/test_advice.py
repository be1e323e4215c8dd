"""Advice, held to the real shells and the real apt."""

import json
import os
import sys

import pytest

from syclcheck.advice.shells import shell_named
from syclcheck.knowledge.distributions import distribution_of
from tests.lab.rig.build import mmdebstrap
from tests.lab.rig.machines import copy_of_wheel
from tests.support.command import clean_environment, execute
from tests.support.wheels import run

# Interactive, as a paste is: only then do shells expand history, and zsh refuse comments.
SHELLS = {"bash": ["bash", "--norc", "-i"], "zsh": ["zsh", "-f", "-i"], "fish": ["fish", "--no-config"]}
WORDS = [
    *("level_zero:*", "*:*;!level_zero:1", "it's", 'a "b" $HOME `id` $(id) (id)', "back\\slash\\", "~", "=ls", "%self"),
    *("{a,b}", "[ab]?", "#x", "a|b&c>d<e", "", " ", "new\nline", "tab\t", "\x1b[31m", "é", os.fsdecode(b"\xff'")),
]


def pasted_into(shell, lines, scratch, **variables):
    environment = clean_environment(HOME=scratch, LANG="C.UTF-8", TERM="dumb", **variables)
    return execute(SHELLS[shell], environment, "".join(f"{line}\n" for line in lines).encode(), cwd=scratch)


@pytest.mark.parametrize("shell", SHELLS)
def test_any_value_arrives_as_it_is(scratch, shell):
    writer = shell_named(shell)
    lines = [writer.set_variable(f"WORD{number}", word) for number, word in enumerate(WORDS)]
    pasted_into(shell, [*lines, writer.set_variable("GONE", None), "env -0 > variables"], scratch, GONE=1)
    entries = os.fsdecode((scratch / "variables").read_bytes()).split("\0")
    arrived = dict(entry.split("=", 1) for entry in entries if entry.startswith(("WORD", "GONE")))
    assert arrived == {f"WORD{number}": word for number, word in enumerate(WORDS)}


def mended_in(shell, scratch, check, **variables):
    """Asks for advice from that shell, pastes it there, and gives the problems that are left."""
    listing = f"{sys.executable} -m syclcheck list --format json"
    pasted_into(shell, [f"{listing} > before.json"], scratch, **variables)
    finding = json.loads((scratch / "before.json").read_text())["findings"][0]
    assert finding["check"] == check
    pasted_into(shell, [*finding["commands"], f"{listing} > after.json"], scratch, **variables)
    findings = json.loads((scratch / "after.json").read_text())["findings"]
    return [finding["check"] for finding in findings if finding["status"] in ("fail", "error", "warn")]


@pytest.mark.parametrize("shell", SHELLS)
def test_a_corrected_selector(scratch, shell):
    assert mended_in(shell, scratch, "device-selector", ONEAPI_DEVICE_SELECTOR="opencl") == []


@pytest.mark.parametrize("shell", SHELLS)
def test_a_library_path_with_awkward_folders(scratch, shell):
    prefix, other = copy_of_wheel("2025.3.2", scratch / "venv"), copy_of_wheel("2025.1.0", scratch / "other")
    variables = {
        "VIRTUAL_ENV": prefix,
        "LD_LIBRARY_PATH": f"{scratch}/it's (mine)!:{other}/lib",
        "OCL_ICD_FILENAMES": f"{sys.prefix}/lib/libintelocl.so",
    }
    assert "mixed-runtimes" not in mended_in(shell, scratch, "mixed-runtimes", **variables)


@pytest.mark.parametrize("release", ["bookworm", "trixie", "forky"])
def test_apt_can_install_what_is_advised(release):
    packages = set(distribution_of(["debian"], [release]).packages.values())
    assert "libze1" in packages
    run(*mmdebstrap(release, "/dev/null", "--simulate", "--variant=custom", f"--include={','.join(packages)}"))
