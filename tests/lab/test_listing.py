"""`list` against the real sycl-ls, and our tables against the releases' headers and ocloc."""

import re
from pathlib import Path

import pytest

from syclcheck.model import error_codes
from syclcheck.model.abi import ABIS
from syclcheck.model.hardware import family_of
from tests.lab.rig.machines import Machine
from tests.lab.rig.sandbox import B580, ICPX, ROOT, UHD770
from tests.support.wheels import run, runtime


@pytest.mark.parametrize("release", ICPX)
@pytest.mark.parametrize("selector", [None, "level_zero:1"])
@pytest.mark.parametrize("flags", [(), ("--ignore-device-selectors",)])
def test_terse_lines_are_those_of_sycl_ls(lab, release, selector, flags):
    sandbox = lab.with_gpus(2).having(CONDA_PREFIX=ICPX[release], ONEAPI_DEVICE_SELECTOR=selector)
    theirs, ours = (
        sandbox.run(ICPX[release] / "bin/sycl-ls", *flags),
        sandbox.syclcheck("list", "--format", "sycl-ls", *flags),
    )
    assert ours.out == theirs.out != ""
    assert ours.err.strip() in theirs.err
    assert ("INFO" in ours.err) == ("INFO" in theirs.err)


def test_verbose_lines_are_those_of_sycl_ls(lab):
    sandbox = lab.with_gpus(2).having(CONDA_PREFIX=ICPX["2025.3"])
    theirs = sandbox.run(ICPX["2025.3"] / "bin/sycl-ls", "--verbose").out.replace(" Please chec...", "")
    assert sandbox.syclcheck("list", "--format", "sycl-ls", "-v").out.splitlines()[1:] == theirs.splitlines()


def test_each_selector_picks_its_device(lab):
    sandbox = lab.with_gpus(2).using("2026.2.1")
    for device in sandbox.list().report["devices"]:
        (picked,) = sandbox.having(ONEAPI_DEVICE_SELECTOR=device["selector"]).list().report["devices"]
        assert (picked["backend"], picked["uuid"]) == (device["backend"], device["uuid"])


def test_unlike_gpus_are_shown_side_by_side(lab):
    out = lab.with_cards(B580, UHD770).using("2025.3.2").syclcheck("list", "-v").out
    assert re.search(r"Where the GPUs differ.*\n.*\nIP version +20\.1\.0 +12\.2\.0", out)
    assert "0000:03:00.0" in out


@pytest.mark.parametrize(("abi", "prefix"), [(7, ICPX["2024.2"]), (8, "2025.0.5"), (8, "2025.3.2"), (9, "2026.2.1")])
def test_aspect_numbers_are_the_headers(abi, prefix):
    text = ((runtime(prefix) if isinstance(prefix, str) else prefix) / "include/sycl/info/aspects.def").read_text()
    defined = {name: int(number) for name, number in re.findall(r"__SYCL_ASPECT\((\w+),\s*(\d+)", text)}
    assert len(defined) > 50
    assert {name: ABIS[abi].aspects.get(name) for name in defined} == defined


def test_families_agree_with_ocloc(lab):
    ids = "9a49 4c8a 4680 a780 46a6 a7a0 46d0 4905 56a0 56a5 56c0 0bd5 7d55 7d67 7d51 e20b e223 64a0 b080"
    resolved = lab.probe("--assume-gpus", ids.replace(" ", ","), "--select", "ocloc-too-old").trials("ocloc-resolve")
    assert len(resolved) == len(ids.split())
    for trial in resolved:
        assert trial["message"].rpartition(".")[0] + "=" in family_of(int(trial["subject"], 16)).ip_versions


def test_boot_options_keep_only_what_is_safe(lab, scratch):
    options = 'ro rootpw=hunter2 sshkey="ssh-rsa AAAA" i915.force_probe=56a0 mitigations=off -- secret'
    host = lab.mounting(Machine(scratch).set_file("/proc/cmdline", options).mounts).list().report["host"]
    assert host["boot_options"] == "ro rootpw=... sshkey=... i915.force_probe=56a0 mitigations=off"


@pytest.mark.parametrize(("abi", "prefix"), [(7, ICPX["2024.2"]), (8, "2025.0.5"), (8, "2025.1.0"), (8, "2025.3.2")])
def test_handler_offsets_are_the_headers(scratch, abi, prefix):
    prefix = runtime(prefix) if isinstance(prefix, str) else prefix
    headers = f"-I{prefix}/include", f"-I{prefix}/include/sycl"
    library = f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lsycl"
    source = Path(__file__).parent / "rig/handler_offsets.cpp"
    run("g++", "-std=c++17", "-w", "-fno-access-control", *headers, source, "-o", scratch / "offsets", *library)
    printed = dict(line.split() for line in run(scratch / "offsets").splitlines())
    assert {name: int(offset) for name, offset in printed.items()} == ABIS[abi].handler_offsets


def test_level_zero_error_names_are_the_headers():
    header = (ROOT / "usr/include/level_zero/ze_api.h").read_text()
    defined = {int(code, 16): name for name, code in re.findall(r"ZE_RESULT_ERROR_(\w+) = (0x7\w+)", header)}
    assert len(defined) > 35
    assert {code: error_codes.LEVEL_ZERO.get(code) for code in defined} == defined


@pytest.mark.parametrize("value", ["acc", "*:fpga", "opencl:fpga,gpu"])
def test_fpga_is_not_suggested_to_a_release_that_rejects_it(lab, value):
    finding = lab.with_gpus(1).using("2026.2.1").having(ONEAPI_DEVICE_SELECTOR=value).list().finding("device-selector")
    assert finding["status"] == "fail"
    assert "fpga" not in finding["fix"]
    assert "tried here: works" in finding["fix"]
