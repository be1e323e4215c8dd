"""The compiler-free verdicts, held against compiled C++ on the same runtime and driver."""

import subprocess
import zipfile

import pytest

from tests.lab.rig.sandbox import A770, B580, CONTROLS, ICPX, MAX1550, UHD770, controls_for, wheel
from tests.lab.rig.setups.causes import TWO_TILES
from tests.lab.rig.setups.table import faulty_pocl
from tests.support.wheels import RELEASES, WITH_DEVICE0_DEFECT

STATUS_OF_CONTROL = {0: "pass", 1: "fail", 77: "skip"}


@pytest.mark.parametrize("cards", [(B580, UHD770), (B580, B580.replace("/03", "/06"))], ids=["unlike", "like"])
@pytest.mark.parametrize("release", RELEASES)
def test_verdicts_equal_the_compiled_controls(lab, release, cards):
    machine = lab.with_cards(*cards)
    result = machine.using(release).probe()
    controls = {check: machine.control(check, release) for check in controls_for(release)}
    assert {check: result.finding(check)["status"] for check in controls} == {
        check: STATUS_OF_CONTROL[control.status] for check, control in controls.items()
    }
    assert controls["device0-only-build"].status == (release in WITH_DEVICE0_DEFECT)
    assert ("INVALID_QUEUE" in controls["device0-only-build"].out) == (release < "2025")
    assert controls["ocloc-mixed-gpus"].status == (release > "2025" and UHD770 in cards)
    assert (result.finding("multi-gpu-buffer")["status"] == "fail") == (release > "2025.3")
    assert not [problem for problem in result.problems if problem[1] == "error"]


def test_device0_names_the_unbuilt_gpu_and_a_workaround_that_launched(lab):
    result = lab.with_cards(B580, UHD770).using("2024.2.1").probe()
    finding = result.finding("device0-only-build")
    assert finding["devices"] == ["level_zero:1"]
    assert "tried here: works" in finding["fix"]
    assert [t["targets"] for t in result.trials("queue-launch") if t["subject"]] == [["level_zero:1"]]


def test_device0_is_a_warning_where_opencl_masks_it(lab):
    machine = lab.with_gpus(2).having(ONEAPI_DEVICE_SELECTOR="opencl:*")
    assert machine.control("device0-only-build", "2025.0.5").status == 0
    assert machine.using("2025.0.5").probe().finding("device0-only-build")["status"] == "warn"


@pytest.mark.parametrize("release", [release for release in RELEASES if release > "2025"])
def test_ocloc_mismatch_names_the_flag_and_a_tried_workaround(lab, release):
    finding = (
        lab.with_cards(B580, UHD770).using(release).probe("--select", "ocloc-mixed-gpus").finding("ocloc-mixed-gpus")
    )
    assert "+__opencl_c_read_write_images" in finding["evidence"][0]
    assert "-cl-std=CL3.0 (tried here: works)" in finding["fix"]
    (_, alone), (_, together) = finding["comparison"]
    assert "-device 83902464" in alone
    assert "-device" not in together


def test_not_every_unlike_pair_fails(lab):
    machine = lab.with_cards(MAX1550, UHD770)
    assert machine.using("2025.3.2").probe("--select", "ocloc-mixed-gpus").status == 0
    assert machine.control("ocloc-mixed-gpus", "2025.3.2").status == 0


@pytest.mark.parametrize(
    ("gpus", "status"),
    [("20.1.0,12.2.0", 1), ("0xe20b,a780", 1), ("bmg-g21,adl-s", 1), ("12.60.7,12.2.0", 0), ("20.1.0,20.1.0", 0)],
)
def test_assumed_gpus_are_answered_by_a_replay(lab, gpus, status):
    result = lab.probe("--assume-gpus", gpus)
    assert result.status == status
    assert "replay" in result.finding("ocloc-mixed-gpus")["summary"]


def test_an_unknown_product_name_is_refused(lab):
    result = lab.probe("--assume-gpus", "20.1.0,voodoo2")
    assert (result.status, "voodoo2" in result.err) == (2, True)


def test_a_hidden_gpu_sees_no_build_or_launch(lab, scratch):
    machine = lab.with_cards(B580, UHD770, A770).having(
        ONEAPI_DEVICE_SELECTOR="level_zero:1,2", LAB_LOG=scratch / "used"
    )
    result = machine.using("2026.2.1").probe("--peer-copy")
    assert set((scratch / "used").read_text().split()) == {"1", "2"}
    assert [device["selector"] for device in result.report["hidden_devices"]] == ["level_zero:0"]


def test_pyopencl_leaves_hidden_devices_alone(lab):
    result = lab.with_gpus(2).using("2025.3.2").having(ONEAPI_DEVICE_SELECTOR="opencl:1").probe()
    assert {device for trial in result.report["trials"] for device in trial["devices"]} == {"opencl:1"}
    assert result.report["devices"][0]["driver_position"] == [0, 1]


def test_two_identical_cards_stay_two_across_backends(lab):
    devices = lab.with_gpus(2).using("2025.3.2").list().report["devices"]
    assert sorted(device["physical_id"] for device in devices) == ["gpu0", "gpu0", "gpu1", "gpu1"]


def test_six_two_tile_cards(lab):
    machine = lab.with_cards(*(f"12.60.7/0bd5/{bus:02x}" for bus in range(1, 7) for _ in range(2)))
    result = machine.using("2025.3.2").probe(
        "--select", "device-identity,flat-hierarchy,expectations", "--expect", "gpu==12"
    )
    assert result.status == 0
    assert "12 GPUs on 6 cards" in result.finding("device-identity")["summary"]
    assert result.finding("flat-hierarchy")["status"] == "info"


def test_a_broken_shared_context_is_one_finding(lab):
    machine = lab.with_cards(B580, B580.replace("/03", "/06")).having(LAB_FAULT="shared-context")
    result = machine.using("2025.3.2").probe("--ignore", "context-build")
    assert machine.control("multi-gpu-context-regression", "2025.3.2").status == 1
    assert result.problems == [("multi-gpu-context-regression", "fail")]
    assert "other Level Zero adapter" in result.finding("multi-gpu-context-regression")["evidence"][0]


@pytest.mark.parametrize("release", ["2025.1.0", "2025.3.2"])
@pytest.mark.parametrize("selection", [(), ("--select", "device0-only-build,multi-gpu-context-regression")])
def test_a_full_gpu_is_skipped(lab, release, selection):
    result = lab.with_cards(B580, UHD770).having(LAB_FAULT="full").using(release).probe(*selection)
    assert result.problems == []
    assert "full or busy" in result.finding("multi-gpu-context-regression")["summary"]


def test_tiles_picked_by_the_selector_are_launched_on(lab):
    """The shim cannot show tiles, so these execute nothing, and wrong numbers are the proof of a launch."""
    machine = lab.with_idle_gpus(1).having(
        **TWO_TILES, ZE_FLAT_DEVICE_HIERARCHY="COMPOSITE", ONEAPI_DEVICE_SELECTOR="level_zero:0.*"
    )
    result = machine.using("2025.3.2").probe("--select", "context-build,flat-hierarchy")
    assert result.problems == [("context-build", "fail")]
    assert len(result.finding("context-build")["devices"]) == 2


def test_pocl_really_executes_on_several_devices(lab):
    result = lab.with_pocl(2).using("2026.2.1").probe("--peer-copy")
    assert result.problems == []
    assert result.finding("peer-copy")["status"] == "pass"
    assert [trial["outcome"] for trial in result.trials("queue-launch")] == ["ok", "ok"]


def test_peer_copy_is_opt_in_and_catches_lost_data(lab, scratch):
    machine = faulty_pocl(scratch, "lose-copies")
    assert machine.probe("--select", "peer-copy").problems == [("peer-copy", "fail")]
    assert machine.probe().trials("copy") == []


@pytest.mark.parametrize(
    ("fault", "words"),
    [("build-segfault", "(SIGSEGV) at the step 'build'"), ("build-abort", "driver gives up"), ("build-hang", "hung")],
)
def test_a_driver_that_dies_in_a_build_leaves_the_other_results(lab, scratch, fault, words):
    result = faulty_pocl(scratch, fault).with_gpus(2).probe("--timeout", "4")
    dying = next(finding for finding in result.findings("context-build") if "opencl:0" in finding["devices"])
    assert dying["status"] == "warn"
    assert words in dying["evidence"][0]
    assert result.status == 0
    assert result.finding("device0-only-build")["status"] == "pass"


@pytest.mark.parametrize(
    ("release", "device0", "ocloc", "buffer"), [("2024.2", "failed", "ok", "ok"), ("2025.3", "ok", "failed", "failed")]
)
def test_compile_agrees_with_the_probes(lab, release, device0, ocloc, buffer):
    result = (
        lab.with_cards(B580, UHD770)
        .having(CONDA_PREFIX=ICPX[release], OCL_ICD_VENDORS="/nonexistent")
        .probe("--compile")
    )
    compiled = {trial["subject"]: trial["outcome"] for trial in result.trials("compiled")}
    assert [compiled[check] for check in CONTROLS] == [device0, ocloc, "ok", "ok", buffer]
    for check in CONTROLS:
        assert (result.finding(check)["status"] == "fail") == (compiled[check] == "failed")
        assert result.finding(check)["evidence"][-1].startswith("Compiled reproducer")


@pytest.mark.parametrize(
    ("runtime", "check", "words"),
    [(wheel("2025.0.5"), "ocloc-mixed-gpus", "read_write"), (ICPX["2024.2"], "device0-only-build", "INVALID_QUEUE")],
)
def test_a_reports_reproducer_fails_the_same_way(lab, scratch, runtime, check, words):
    machine = lab.with_cards(B580, UHD770)
    assert machine.syclcheck("report", "--runtime", runtime, "-o", scratch / "report.zip").status == 0
    with zipfile.ZipFile(scratch / "report.zip") as archive:
        archive.extractall(scratch)
    folder = scratch / "reproducers" / check
    instruction = next(
        line.strip() for line in (folder / "README.md").read_text().splitlines() if line.startswith("    ")
    )
    ran = machine.run("sh", "-c", f"cd {folder} && {instruction}")
    assert ran.status == 1, ran.err
    assert words in ran.out
    assert subprocess.run(["grep", "-r", "lab-node7", scratch], check=False).returncode == 1


def test_a_reproducer_says_when_the_compiler_is_too_new(lab, scratch):
    machine = lab.with_cards(B580, UHD770).using("2025.0.5")
    machine.syclcheck("report", "--select", "device0-only-build", "-o", scratch / "report.zip")
    with zipfile.ZipFile(scratch / "report.zip") as archive:
        archive.extractall(scratch)
    script = scratch / "reproducers/device0-only-build/run.sh"
    ran = machine.having(PATH=f"/usr/bin:{ICPX['2025.3']}/bin").run("sh", script)
    assert (ran.status, "Use icpx 2025.0.4" in ran.err) == (2, True)


@pytest.mark.parametrize("release", [release for release in RELEASES if release > "2025.3"])
def test_the_older_adapter_is_tried_whether_or_not_it_has_a_file(lab, release):
    machine = lab.with_cards(B580, UHD770)
    finding = machine.using(release).probe("--select", "multi-gpu-buffer").finding("multi-gpu-buffer")
    assert (finding["commands"], finding["fix_tried"]) == (["export SYCL_UR_USE_LEVEL_ZERO_V2=0"], True)
    assert machine.having(SYCL_UR_USE_LEVEL_ZERO_V2=0).control("multi-gpu-buffer", release).status == 0


def test_a_gpu_with_tiles_splits_in_the_drivers_layer_too(lab):
    """The simulation cannot launch on it, so the worker's own step is run."""
    code = (
        "import pyopencl; from syclcheck.worker.backends import opencl_build as it; it.announce = str;"
        "print(len(it._halves(pyopencl.get_platforms()[0].get_devices()[0])))"
    )
    machine = lab.with_idle_gpus(1).having(**TWO_TILES, ZE_FLAT_DEVICE_HIERARCHY="COMPOSITE")
    assert machine.check("python3", "-c", code) == "2\n"


def test_a_report_says_which_earlier_issue_fits_which_program(lab, scratch):
    said = lab.with_cards(B580, UHD770).using("2025.0.5").syclcheck("report", "-o", scratch / "report.zip").out
    lines = said.splitlines()
    after_the_link = lines[next(place for place, line in enumerate(lines) if line.endswith("issues/15127")) + 1]
    assert "PyTorch XPU" in after_the_link
    assert "Otherwise open a new issue." in said
