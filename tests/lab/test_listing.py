"""`list` against the real sycl-ls."""

import re

import pytest

from tests.lab.rig.machines import Machine
from tests.lab.rig.sandbox import B580, ICPX, UHD770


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


def test_boot_options_keep_only_what_is_safe(lab, scratch):
    options = 'ro rootpw=hunter2 sshkey="ssh-rsa AAAA" i915.force_probe=56a0 mitigations=off -- secret'
    host = lab.mounting(Machine(scratch).set_file("/proc/cmdline", options).mounts).list().report["host"]
    assert host["boot_options"] == "ro rootpw=... sshkey=... i915.force_probe=56a0 mitigations=off"


@pytest.mark.parametrize("value", ["acc", "*:fpga", "opencl:fpga,gpu"])
def test_fpga_is_not_suggested_to_a_release_that_rejects_it(lab, value):
    finding = lab.with_gpus(1).using("2026.2.1").having(ONEAPI_DEVICE_SELECTOR=value).list().finding("device-selector")
    assert finding["status"] == "fail"
    assert "fpga" not in finding["fix"]
    assert "tried here: works" in finding["fix"]
