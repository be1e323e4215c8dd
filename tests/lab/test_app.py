import pytest

from tests.lab.rig.sandbox import B580, ICPX, UHD770, wheel


def on(sandbox, release):
    """With a CPU device, and that compiler's runtime on the library path."""
    return sandbox.having(LD_LIBRARY_PATH=ICPX[release] / "lib")


def app(sandbox, program, *arguments, run=False):
    return sandbox.syclcheck("app", "--format", "json", *["--run"] * run, "--", f"/lab/programs/{program}", *arguments)


@pytest.mark.parametrize(
    ("program", "release", "status", "names_onedpl"),
    [
        ("global-queue", "2025.3", "fail", False),
        ("onedpl-old", "2024.2", "fail", True),
        ("onedpl-new-own-queue", "2024.2", "fail", False),
        ("onedpl-old-cured", "2024.2", "pass", False),
        ("onedpl-new", "2024.2", "pass", False),
        ("queue-in-main", "2025.3", "pass", False),
    ],
)
def test_global_queue(lab, program, release, status, names_onedpl):
    result = app(on(lab, release), program, run=True)
    finding = result.finding("global-queue")
    assert (finding["status"], result.status) == (status, int(status == "fail"))
    assert ("oneDPL" in finding["summary"]) == names_onedpl
    assert len(result.report["program"]["runs"]) == (2 if status == "fail" else 1)


def test_an_abort_inside_main_is_not_a_global_queue(lab):
    assert app(on(lab, "2025.3"), "queue-in-main", "rethrow", run=True).finding("global-queue")["status"] == "info"


@pytest.mark.parametrize("how", ["exec ", ""])
def test_behind_a_script_on_a_machine_with_no_device(lab, scratch, how):
    script = scratch / "wrapper"
    script.write_text(f"#!/bin/sh\n{how}/lab/programs/global-queue\nexit $?\n")
    script.chmod(0o755)
    sandbox = lab.having(LD_LIBRARY_PATH=f"{wheel('2025.3.2')}/lib")
    result = sandbox.syclcheck("app", "--format", "json", "--run", script)
    assert result.problems == [("devices-found", "fail"), ("global-queue", "fail"), ("command-failed", "fail")]
    assert "(global-queue)" in result.finding("command-failed")["evidence"][-1]


def test_nothing_runs_without_run(lab):
    result = app(on(lab, "2025.3"), "libglobal-queue.so")
    assert (result.status, result.report["program"]["runs"]) == (0, [])
    assert result.finding("no-device-image")["status"] == "pass"


@pytest.mark.parametrize(
    ("libraries", "check", "words"),
    [("2024.2.1", "runtime-not-found", "does not find"), ("2025.0.5", "runtime-not-found", "too old")],
)
def test_wrong_runtime_is_what_the_loader_says_too(lab, libraries, check, words):
    sandbox = lab.having(LD_LIBRARY_PATH=f"{wheel(libraries)}/lib")
    result = app(sandbox, "queue-in-main")
    assert result.problems == [(check, "fail")]
    assert words in result.finding(check)["summary"]
    assert sandbox.with_gpus(1).run("/lab/programs/queue-in-main").status == 127


def test_one_soname_linked_to_another(lab, scratch):
    (scratch / "libsycl.so.8").symlink_to(f"{wheel('2026.2.1')}/lib/libsycl.so.9")
    finding = app(lab.having(LD_LIBRARY_PATH=scratch), "queue-in-main").finding("runtime-not-found")
    assert "is really libsycl.so.9" in finding["summary"]


@pytest.mark.parametrize(("cards", "status"), [((B580,), "pass"), ((UHD770,), "fail"), ((B580, UHD770), "info")])
def test_device_images(lab, cards, status):
    result = app(lab.with_cards(*cards).having(LD_LIBRARY_PATH=f"{wheel('2025.3.2')}/lib"), "for-battlemage")
    assert result.report["program"]["ip_versions"][0].startswith("20.1.")
    assert result.finding("no-device-image")["status"] == status


def test_a_gpu_only_program_fails_on_a_cpu_as_predicted(lab):
    sandbox = on(lab, "2025.3")
    assert app(sandbox, "for-battlemage").finding("no-device-image")["status"] == "fail"
    assert "No kernel named" in sandbox.run("/lab/programs/for-battlemage").err


def script(scratch, *lines):
    (scratch / "wrapper").write_text("\n".join(["#!/bin/sh", *lines, ""]))
    (scratch / "wrapper").chmod(0o755)
    return scratch / "wrapper"


@pytest.mark.parametrize("selector", ["export ONEAPI_DEVICE_SELECTOR='*:*'", "unset ONEAPI_DEVICE_SELECTOR"])
def test_a_scripts_own_selector_brings_no_device_back(lab, scratch, selector):
    wrapper = script(scratch, selector, "exec /lab/programs/global-queue")
    result = on(lab.with_gpus(1), "2025.3").syclcheck("app", "--format", "json", "--run", wrapper)
    assert (result.status, result.problems) == (1, [("global-queue", "fail")])


@pytest.mark.parametrize(
    "driver",
    [f"export OCL_ICD_VENDORS={ICPX['2025.3']}/etc/OpenCL/vendors", "unset ZE_ENABLE_ALT_DRIVERS"],
)
def test_a_script_that_brings_a_driver_back_never_passes(lab, scratch, driver):
    wrapper = script(scratch, "unset ONEAPI_DEVICE_SELECTOR", driver, "exec /lab/programs/global-queue")
    result = on(lab.with_gpus(1), "2025.3").syclcheck("app", "--format", "json", "--run", wrapper)
    assert (result.status, result.problems) == (3, [("global-queue", "error")])


@pytest.mark.parametrize("library", ["libsycl.so.8", "libur_loader.so.0"])
@pytest.mark.parametrize("size", [0, 10, 3000, 100_000])
def test_a_library_cut_short_is_named(lab, scratch, library, size):
    (scratch / library).write_bytes((ICPX["2025.3"] / "lib" / library).read_bytes()[:size])
    result = app(lab.having(LD_LIBRARY_PATH=f"{scratch}:{wheel('2025.3.2')}/lib"), "queue-in-main")
    assert result.problems == [("runtime-not-found", "fail")]
    assert f"{scratch / library} is cut short" in result.finding("runtime-not-found")["summary"]


def test_a_static_program_is_not_damaged(lab, scratch):
    (scratch / "launcher.c").write_text("int main(void) { return 0; }")
    lab.check("gcc", "-static", scratch / "launcher.c", "-o", scratch / "launcher")
    result = on(lab, "2025.3").syclcheck("app", "--format", "json", "--run", scratch / "launcher")
    assert [problem for problem in result.problems if problem[1] == "fail"] == []
    assert result.finding("command-failed")["status"] == "pass"


def test_the_programs_runtime_is_not_also_another_one(lab):
    assert not app(on(lab, "2025.3"), "queue-in-main").report["host"]["other_runtimes"]
