"""`probe` on real runtimes from PyPI."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support import tiny_driver
from tests.support.command import clean_environment, execute, probe, syclcheck
from tests.support.wheels import WITH_DEVICE0_DEFECT, runtime

pytestmark = pytest.mark.real
COMMAND = sys.executable, "-m", "syclcheck"


def test_bundled_runtime_launches_on_two_sub_devices(cpu_only):
    result = probe("--runtime", sys.prefix, **cpu_only)
    assert (result.status, result.problems) == (0, [])
    for experiment in ("driver-launch", "queue-launch"):
        verified = {trial["targets"][0] for trial in result.trials(experiment) if trial["outcome"] == "ok"}
        assert verified == {"opencl:0", "stand-in:0", "stand-in:1"}
    assert "can be dropped" in result.finding("device0-only-build")["summary"]
    assert len(result.report["devices"]) == 1


@pytest.mark.parametrize("release", ["2024.2.1", "2025.0.5", "2025.1.0"])
def test_device0_defect_is_observed(release, cpu_only):
    result = probe("--runtime", runtime(release), **cpu_only)
    finding = result.finding("device0-only-build")
    if release in WITH_DEVICE0_DEFECT:
        assert finding["status"] == "warn"
        assert "tried here: works" in finding["fix"]
    else:
        assert finding["status"] == "pass"
    assert result.finding("link-duplicate-devices")["status"] == "pass"
    assert (result.report["devices"], result.finding("devices-found")["status"]) == ([], "fail")


def test_several_runtimes_get_a_verdict_each(cpu_only):
    old, new = runtime("2025.0.5"), runtime("2025.1.0") / "lib/libsycl.so.8"
    result = probe("--runtime", old, "--runtime", new, "--select", "device0-only-build", **cpu_only)
    assert [(Path(f["runtime"]).parents[1].name, f["status"]) for f in result.report["findings"]] == [
        ("sycl-2025.0.5", "warn"),
        ("sycl-2025.1.0", "pass"),
    ]


@pytest.mark.parametrize(("fail_on", "status"), [("fail", 0), ("warn", 1), ("never", 0)])
@pytest.mark.parametrize("output", ["table", "junit"])
def test_exit_status_is_the_same_in_every_format(fail_on, status, output, cpu_only):
    arguments = "--runtime", runtime("2025.0.5"), "--select", "device0-only-build", "--fail-on", fail_on
    assert syclcheck("probe", *arguments, "--format", output, **cpu_only).status == status


def test_a_check_left_out_does_not_run():
    experiments = {trial["experiment"] for trial in probe("--select", "devices-found").report["trials"]}
    assert "list-sycl" in experiments
    assert experiments <= {
        "list-sycl",
        "list-opencl",
        "list-level-zero",
        "load",
    }


@pytest.mark.parametrize(("code", "words"), [(tiny_driver.SEGFAULT, "SIGSEGV"), (tiny_driver.HANG, "no answer in 3 s")])
def test_a_dying_driver_is_a_finding_and_leaves_the_rest(tmp_path, code, words):
    result = probe("--timeout", "3", OCL_ICD_VENDORS=tiny_driver.registered(tmp_path, code))
    assert (result.status, result.problems) == (1, [("icd-crash", "fail")])
    assert words in result.finding("icd-crash")["evidence"][0]
    assert "load libbad.so" in result.finding("icd-crash")["evidence"][0]
    assert result.finding("context-build")["status"] == result.finding("device0-only-build")["status"] == "pass"


def test_report_is_written_when_every_driver_crashes(tmp_path):
    vendors = tiny_driver.registered(tmp_path, tiny_driver.SEGFAULT)
    result = syclcheck("report", "--runtime", runtime("2025.1.0"), cwd=tmp_path, OCL_ICD_VENDORS=vendors)
    (saved,) = tmp_path.glob("*.zip")
    assert result.status == 0
    assert syclcheck("explain", saved, "--format", "json").finding("icd-crash")["status"] == "fail"
    assert not list(tmp_path.glob("core*"))


def test_twenty_runs_at_once_change_nothing(tmp_path, cpu_only):
    (home := tmp_path / "home").mkdir(mode=0o555)
    (scratch := tmp_path / "scratch").mkdir()
    with ThreadPoolExecutor(20) as pool:
        results = list(pool.map(lambda _: probe(HOME=home, TMPDIR=scratch, cwd=home, **cpu_only), range(20)))
    assert [(result.status, result.problems) for result in results] == [(0, [])] * 20
    assert [*home.iterdir(), *scratch.iterdir()] == []


def test_an_inactive_local_environment_is_mentioned_but_not_loaded(tmp_path):
    (tmp_path / ".venv").symlink_to(runtime("2025.0.5"))
    result = syclcheck("probe", "--select", "devices-found", cwd=tmp_path, LD_LIBRARY_PATH=":.")
    assert "--runtime .venv" in result.out
    assert "2025.0" not in result.out


def test_an_unknown_abi_is_skipped(tmp_path):
    (tmp_path / "libsycl.so.12").write_bytes(b"")
    result = probe("--runtime", tmp_path, "--select", "devices-found,device0-only-build")
    assert result.status == 3
    assert {finding["status"] for finding in result.report["findings"]} == {"skip"}


def test_a_damaged_library_is_a_finding(tmp_path):
    (tmp_path / "libsycl.so.8").write_bytes((runtime("2025.0.5") / "lib/libsycl.so.8").read_bytes()[:100_000])
    assert probe("--runtime", tmp_path).problems == [("runtime-not-found", "fail")]


@pytest.mark.parametrize(
    "variables", [{"LC_ALL": "C", "PYTHONCOERCECLOCALE": 0, "PYTHONUTF8": 0}, {"PYTHONIOENCODING": "latin-1"}]
)
def test_other_locales(variables):
    result = syclcheck("list", "-v", ONEAPI_DEVICE_SELECTOR="opencl:é\udcff", **variables)
    assert (result.status, "device-selector" in result.out) == (0, True)


def test_no_color_and_pipes_give_plain_text():
    assert "\x1b[3" in syclcheck("probe", "--select", "devices-found", FORCE_COLOR=1, TERM="xterm").out
    assert "\x1b[3" not in syclcheck("probe", "--select", "devices-found", FORCE_COLOR=1, TERM="xterm", NO_COLOR=1).out
    assert "\x1b" not in syclcheck("probe", "--select", "devices-found").out


def test_a_closed_pipe_keeps_the_verdict_and_the_files(tmp_path, cpu_only):
    reader, writer = os.pipe()
    os.close(reader)
    command = *COMMAND, "probe", "--select", "devices-found", "--expect", "gpu", "-o", tmp_path / "out.json"
    done = subprocess.run(
        command, env=clean_environment(**cpu_only), stdout=writer, stderr=subprocess.PIPE, check=False
    )
    os.close(writer)
    assert (done.returncode, done.stderr, (tmp_path / "out.json").exists()) == (1, b"", True)


def test_the_main_process_loads_no_driver():
    script = (
        "import os; from syclcheck.__main__ import main; os._exit = lambda _: "
        "print(open('/proc/self/maps').read()); main()"
    )
    maps = execute([sys.executable, "-c", script, "report", "--format", "json"], clean_environment()).out.rpartition(
        "}"
    )[2]
    assert "libc.so" in maps
    assert not any(name in maps for name in ("libsycl", "OpenCL", "libze", "intelocl"))
