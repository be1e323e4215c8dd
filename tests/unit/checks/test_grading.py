"""One machine's status changes with what the job wants, and a failing device meets no expectation."""

import pytest

from syclcheck.model.devices import Device
from syclcheck.model.host import PciGpu
from syclcheck.model.runtime import Runtime
from syclcheck.model.snapshot import DriverListing, RuntimeFacts, SyclListing
from tests.lab.rig.setups.untidy import UNTIDY
from tests.support.recorded import RECORDED, edited, judged, recorded, snapshot, statuses
from tests.unit.checks.edits import ERROR


@pytest.mark.parametrize(
    ("name", "check", "expect", "status"),
    [
        ("small-bar", "small-bar", [], "fail"),
        ("small-bar", "small-bar", ["cpu"], "warn"),
        ("legacy-igpu-alone", "legacy-gpu", [], "warn"),
        ("legacy-igpu-alone", "legacy-gpu", ["gpu"], "fail"),
        ("lost-igpu-beside-a-card", "kernel-too-old", ["gpu"], "info"),
        ("lost-igpu-beside-a-card", "kernel-too-old", ["gpu>=2"], "fail"),
        ("container-without-the-device", "render-permission", ["cpu"], "info"),
        ("container-without-the-device", "render-permission", ["gpu"], "fail"),
        ("withheld-by-slurm", "render-permission", [], "info"),
        ("no-level-zero-loader-2026.2", "no-level-zero", ["gpu"], "warn"),
        ("no-level-zero-loader-2026.2", "no-level-zero", ["level_zero"], "fail"),
        ("adapters-with-no-sdk", "cuda-hip-adapter", ["cuda:gpu"], "fail"),
        ("amd-with-no-rocm", "cuda-hip-adapter", ["cpu"], "info"),
        ("neighbour-with-a-build-abort", "context-build", ["gpu"], "warn"),
        ("neighbour-with-a-build-abort", "context-build", ["cpu"], "fail"),
        ("wsl-with-no-intel-gpu", "wsl", ["gpu"], "fail"),
    ],
)
def test_the_status_follows_what_is_wanted(name, check, expect, status):
    assert statuses(judged(snapshot(name), expect), check)[0] == status


def test_pytorch_needs_level_zero():
    facts = edited(snapshot("no-level-zero-loader-2026.2"), Runtime, python_packages={"torch": "2.13.0+xpu"})
    assert statuses(judged(facts), "no-level-zero") == ["fail"]


@pytest.mark.parametrize(("expect", "status"), [("gpu", "fail"), ("level_zero", "fail"), ("opencl:gpu", "pass")])
def test_a_gpu_that_fails_on_level_zero_counts_only_if_opencl_is_asked_for(expect, status):
    assert statuses(judged(snapshot("variable-that-breaks-builds"), [expect]), "expectations") == [status]


def test_there_are_many_untidy_machines_and_all_pass():
    assert len(UNTIDY) >= 25
    assert {recorded(name).exit_status("fail") for name in UNTIDY} == {0}


def test_a_fix_is_called_tried_only_with_commands_to_run():
    findings = [finding for name in RECORDED for finding in recorded(name).findings]
    assert {bool(finding.commands) for finding in findings if finding.fix_tried} == {True}
    assert not [finding for finding in findings if "Act on" in (finding.fix or "")]


def test_too_few_gpus_is_not_mended_by_a_cpu_driver():
    (finding, *_) = recorded("dpnp-with-one-gpu-of-two").findings
    assert (finding.check, finding.commands, finding.fix_tried) == ("expectations", (), None)
    assert not [line for line in finding.evidence if line.startswith("Why")]


@pytest.mark.parametrize(("pci_id", "words"), [(0x3E92, "keep this driver"), (0x4E61, None)])
def test_an_old_gpu_that_opencl_drives_is_not_told_to_change_its_driver(pci_id, words):
    """A UHD 630, and Jasper Lake, which never had Level Zero."""
    facts = edited(snapshot("legacy-igpu-alone"), PciGpu, device_id=pci_id)
    on_opencl = {"type": "gpu", "vendor_id": 0x8086, "platform": "Intel(R) OpenCL", "pci_address": "0000:00:02.0"}
    findings = judged(edited(facts, Device, **on_opencl, device_id=pci_id))
    advice = [finding.fix for finding in findings if finding.is_problem]
    assert [words in text for text in advice] == ([True] if words else [])


def test_a_gpu_that_a_driver_has_just_listed_is_not_said_to_be_withheld():
    facts = snapshot("nvidia-not-passed-to-docker")
    gpu = Device(id="cuda-only:0", backend="cuda", type="gpu", name="H100", vendor_id=0x10DE)
    discovery = facts.runtimes[0].discovery
    facts = edited(facts, type(discovery), adapters=(), cuda=DriverListing(library="libcuda.so.1", device_count=1))
    facts = edited(edited(facts, SyclListing, failure=ERROR), RuntimeFacts, devices=(), driver_only_devices=(gpu,))
    (finding,) = [f for f in judged(edited(facts, Runtime, choices={})) if f.check == "cuda-hip-adapter"]
    assert (finding.status, "SYCL stops" in finding.summary) == ("fail", True)
