"""What surrounds a run: the user, the limits, and the files beside the runtime."""

import pytest

from tests.lab.rig.machines import RENDER_GID, copy_of_wheel, remove
from tests.lab.rig.sandbox import ICPX, LIBRARIES, POCL, wheel
from tests.lab.rig.setups import SETUPS
from tests.support.command import execute, probe
from tests.support.wheels import RELEASES


def test_joining_the_render_group_gives_access(lab, scratch):
    member = SETUPS["not-in-the-render-group"].build(scratch).as_user(RENDER_GID)
    assert member.list().finding("render-permission")["status"] == "pass"


def test_conda_runtime_and_pocl_outside_the_sandbox():
    assert probe(CONDA_PREFIX=ICPX["2025.3"]).problems == []
    assert probe(OCL_ICD_VENDORS=POCL / "etc/OpenCL/vendors").problems == []


def test_pocl_alone(lab):
    result = lab.with_pocl().probe()
    assert (result.status, result.problems) == (3, [])
    assert result.finding("context-build")["status"] == "pass"
    assert "SYCL was not tested" in lab.with_pocl().syclcheck("probe").out


def test_a_user_with_no_home_gets_the_same_verdicts_as_root(lab):
    sandbox = lab.with_gpus(2).using("2025.0.5")
    assert sandbox.as_user().probe().report["findings"] == sandbox.probe().report["findings"]


def test_a_wheel_never_borrows_from_its_neighbours(lab, scratch):
    remove(copy_of_wheel("2025.1.0", scratch / "alice/venv") / "lib", "libumf*")
    copy_of_wheel("2025.1.0", scratch / "umf/venv")
    result = lab.with_gpus(1).having(VIRTUAL_ENV=scratch / "alice/venv").list()
    assert (result.problems, result.trials("remedy")) == ([("adapter-dependency", "fail")], [])


def test_a_gpu_and_no_runtime_is_no_pass(lab):
    result = lab.with_gpus(1).probe("--ignore", "context-build")
    assert (result.status, result.report["untested"]) == (3, "SYCL was not tested, because no runtime was found.")


@pytest.mark.parametrize("release", RELEASES)
def test_the_base_install_launches_from_a_queue(lab, release):
    result = lab.with_pocl(2).using(release).probe()
    assert (result.status, [trial["outcome"] for trial in result.trials("queue-launch")]) == (0, ["ok", "ok"])


@pytest.mark.parametrize("command", [("probe",), ("app", "--run", "/lab/programs/global-queue")], ids=str)
@pytest.mark.parametrize("size", ["4k", "16k", "128k"])
def test_a_nearly_full_tmpdir_is_named(lab, command, size):
    sandbox = lab.with_pocl().having(LD_LIBRARY_PATH=f"{wheel('2025.3.2')}/lib", TMPDIR="/mnt")
    arguments = sandbox.command("python3", "-m", "syclcheck", *command)
    arguments[arguments.index("--unshare-uts") : 0] = ["--size", str(int(size[:-1]) * 1024), "--tmpfs", "/mnt"]
    result = execute(arguments, sandbox.environment)
    assert (result.status, "TMPDIR" in result.err) == (3, True), result.out


@pytest.mark.parametrize("limit", range(1, 11))
def test_too_few_processes_is_named(lab, limit):
    sandbox = lab.with_pocl().using("2026.2.1").as_user()
    result = sandbox.run("prlimit", f"--nproc={limit}", "python3", "-m", "syclcheck", "probe")
    assert result.status == 0 or (result.status, "ulimit -u" in result.err) == (3, True), result.out + result.err


def test_drivers_write_no_log_or_dump_outside_the_scratch_folder(lab, scratch):
    (scratch / "mine.log").write_text("mine")
    logging = {
        "UR_LOG_LOADER": f"level:debug;output:file,{scratch}/mine.log",
        "UR_LOG_LEVEL_ZERO": "level:debug;output:file,mine.log",
        "UMF_LOG": f"level:debug;output:file,{scratch}/umf.log",
        "ZEL_ENABLE_LOADER_LOGGING": 1,
        "IGC_ShaderDumpEnable": 1,
        "SYCL_DUMP_IMAGES": 1,
        "SYCL_DUMP_IMAGES_PREFIX": scratch / "image",
        "LogApiCalls": 1,
        "ForceLoggingDirectory": scratch,
    }
    sandbox = lab.with_gpus(1).using("2025.3.2").having(HOME=scratch, **logging).mounting({"/tmp": scratch})
    assert sandbox.syclcheck("report", "--format", "json", cwd=scratch).trials("queue-launch")
    assert {file.name: file.read_text() for file in scratch.rglob("*") if file.is_file()} == {"mine.log": "mine"}


def test_a_library_that_programs_would_take_from_the_working_directory_is_not_passed_over(lab, scratch):
    (scratch / "libumf.so.1").symlink_to(f"{LIBRARIES}/libz.so.1")
    machine = lab.with_gpus(1).using("2026.2.1").having(LD_LIBRARY_PATH="/opt:")
    result = machine.run("sh", "-c", f"cd {scratch} && python3 -m syclcheck probe --format json")
    assert (result.status, result.problems) == (3, [("environment", "error")])
    assert machine.probe().status == 0


@pytest.mark.parametrize(
    "variables",
    [
        {"SYCL_CACHE_IN_MEM": "zebracorp"},
        {"SYCL_PROGRAM_APPEND_COMPILE_OPTIONS": "-ze-exp-register-file-size=7 -DX=zebracorp"},
    ],
)
def test_a_culprits_value_is_not_published(lab, variables):
    result = lab.with_gpus(1).using("2025.3.2").having(**variables).syclcheck("report", "--format", "json")
    assert next(iter(variables)) in result.finding("environment")["summary"]
    assert "zebracorp" not in result.out


def test_elimination_uses_no_hidden_gpu(lab, scratch):
    machine = SETUPS["bad-variable-and-a-hidden-gpu"].build(scratch).having(LAB_LOG=scratch / "used")
    assert machine.probe().finding("environment")["fix_tried"]
    assert set((scratch / "used").read_text().split()) == {"1"}
