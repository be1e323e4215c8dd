"""The verdict equals the real application's, and each install line that is printed mends its environment."""

import json
import os
import shutil
import zipfile
from dataclasses import replace

import pytest

from tests.lab.rig.breakages import dpnp_works
from tests.lab.rig.machines import remove
from tests.lab.rig.sandbox import B580, wheel
from tests.lab.rig.setups.applications import (
    copy_of_environment,
    install,
    virtual_environment,
    with_torch_layout,
    with_triton,
)
from tests.lab.rig.setups.table import own_root
from tests.support.wheels import LAB, run

# It gives llama.cpp's SYCL devices only if that backend loads.
CYLLAMA = """
import cyllama.llama.llama_cpp as llama
llama.llama_backend_init()
llama.ggml_backend_load_all()
assert any(name.startswith("SYCL") for name in llama.ggml_backend_reg_names())
"""


def runs(sandbox, python, program):
    return sandbox.having(PYTHONPATH="").run("sh", "-c", '"$@" 2>&1', "-", python, "-B", "-c", program).status == 0


def follow(sandbox, commands):
    """Installers run outside the sandbox, where the package index can be reached."""
    for command in commands:
        if command.startswith("export "):
            name, _, value = command.removeprefix("export ").partition("=")
            sandbox = sandbox.having(**{name: value})
        else:
            run("bash", "-c", command)
    return sandbox


@pytest.mark.parametrize(
    ("requirement", "works"),
    [
        ("umf==0.10.0", False),
        ("intel-cmplr-lib-ur==2025.3.2", False),
        ("intel-sycl-rt==2025.3.2", False),
        ("intel-sycl-rt==2026.1.0", False),
        ("mkl==2025.3.1", False),
        ("tbb==2021.13.1", False),
        ("tbb==2022.3.1", True),
        ("umf==1.0.3", True),
    ],
)
def test_dpnp_with_a_wheel_of_another_release(lab, scratch, requirement, works):
    prefix = copy_of_environment("dpnp", scratch)
    run(prefix / "bin/python", "-m", "pip", "install", requirement)
    sandbox = lab.with_gpus(1).having(VIRTUAL_ENV=prefix)
    assert dpnp_works(sandbox, scratch) == works

    result = sandbox.probe("--expect", "gpu")
    assert (result.status == 0) == (sandbox.app("--run", "dpnp").status == 0) == works
    assert result.problems[0] == ("wheel-mismatch", "warn" if works else "fail")
    (line,) = result.report["findings"][0]["commands"]
    assert dpnp_works(follow(sandbox, [line]), scratch)
    assert sandbox.probe("--expect", "gpu").problems == []


@pytest.mark.parametrize("how", ["uninstalled", "deleted"])
def test_dpnp_without_a_library(lab, scratch, how):
    prefix = copy_of_environment("dpnp", scratch)
    if how == "deleted":
        remove(prefix / "lib", "libmkl_sycl_blas*")
    else:
        run(prefix / "bin/python", "-m", "pip", "uninstall", "--yes", "onemkl-sycl-blas")
    sandbox = lab.with_gpus(1).having(VIRTUAL_ENV=prefix)
    result = sandbox.probe()
    assert not dpnp_works(sandbox, scratch)
    assert result.problems == [("missing-library", "fail")]
    assert dpnp_works(follow(sandbox, result.report["findings"][0]["commands"]), scratch)


def test_cyllama_as_pip_installs_it_and_once_it_is_mended(lab, scratch):
    prefix = copy_of_environment("cyllama", scratch)
    sandbox = lab.with_cards(B580).having(VIRTUAL_ENV=prefix)
    result = sandbox.probe()
    assert not runs(sandbox, prefix / "bin/python", CYLLAMA)
    assert result.problems == [("missing-library", "fail")]
    assert sandbox.app("--run", "cyllama").status == 1

    install_line, export = result.report["findings"][0]["commands"]
    half_mended = follow(sandbox, [install_line])
    assert not runs(half_mended, prefix / "bin/python", CYLLAMA)
    assert half_mended.probe().finding("missing-library")["commands"] == [export]

    mended = follow(half_mended, [export])
    assert runs(mended, prefix / "bin/python", CYLLAMA)
    assert mended.probe().status == mended.app("--run", "cyllama-sycl").status == 0


@pytest.mark.parametrize("gone", [None, "libsycl.*", "libur_loader*"])
def test_a_package_laid_out_as_pytorch_is(lab, scratch, gone):
    prefix = with_torch_layout(scratch)
    if gone:
        remove(prefix / "lib", gone)
    sandbox = lab.with_cards(B580).having(VIRTUAL_ENV=prefix)
    imports = runs(sandbox, prefix / "bin/python", "import torch")
    assert imports == (sandbox.probe().status == 0) == (not gone)


@pytest.mark.parametrize("package", ["dpnp", "dpctl"])
def test_a_recipe_computes_on_each_device(lab, package):
    result = lab.with_gpus(2).having(VIRTUAL_ENV="/lab/dpnp").app("--run", package)
    computations = result.report["package_run"]["computations"]
    assert (result.status, len(computations)) == (0, 4)


def test_a_recipe_sees_wrong_numbers(lab):
    result = lab.with_cards(B580).having(VIRTUAL_ENV="/lab/dpnp", LAB_FAULT="wrong-numbers").app("--run", "dpnp")
    assert result.finding("package-run")["status"] == "fail"


@pytest.mark.parametrize("gone", [None, "libsvml*"])
def test_a_runtime_beside_a_program(lab, scratch, gone):
    folder = scratch / "tool"
    run("cp", "-al", LAB / "sycl-2025.3.2/lib", folder)
    shutil.copy(LAB / "programs/computes", folder)
    if gone:
        remove(folder, gone)
    sandbox = lab.with_cards(B580).having(LD_LIBRARY_PATH=folder)
    result = sandbox.app(folder)
    assert (result.status == 0) == (sandbox.run(folder / "computes").status == 0) == (not gone)


def test_a_failing_command_is_explained_by_the_machine(lab):
    sandbox = lab.with_gpus(1).having(VIRTUAL_ENV="/lab/dpnp", ONEAPI_DEVICE_SELECTOR="level_zero:4")
    result = sandbox.app("--run", "--", "/lab/dpnp/bin/python", "-B", "-c", "import dpnp; dpnp.ones(3)")
    finding = result.finding("command-failed")
    assert (result.status, finding["status"]) == (1, "fail")
    assert "(device-selector)" in finding["evidence"][-1]
    assert finding["commands"] == result.finding("device-selector")["commands"] != []


@pytest.mark.parametrize("script", ["exit 7", "kill -SEGV $$", "echo all is well; false"])
def test_a_command_that_fails_on_a_healthy_machine_is_no_pass(lab, script):
    result = lab.with_cards(B580).using("2025.3.2").app("--run", "--", "sh", "-c", script)
    assert (result.status, result.problems) == (1, [("command-failed", "fail")])


def test_a_report_holds_the_command_redacted(lab, scratch):
    sandbox = lab.with_cards(B580).having(VIRTUAL_ENV="/lab/dpnp", HOME="/home/quillon")
    script = "echo no model in /home/quillon/acquisition/m.gguf on lab-node7; exit 5"
    command = "sh", "-c", script, "--api-key", "wq83hf71kdz0"
    assert sandbox.syclcheck("report", "-o", scratch / "r.zip", "--", *command).status == 0

    with zipfile.ZipFile(scratch / "r.zip") as archive:
        files = {name.rpartition("/")[2]: archive.read(name).decode() for name in archive.namelist()}
    for words in ("no model in", "status 5", "dpnp 0.20", "| Python | 3.13"):
        assert words in files["summary.md"]
    assert json.loads(files["report.json"])["command_run"]["status"] == 5
    for private in ("quillon", "acquisition", "lab-node7", "wq83hf71kdz0"):
        assert [name for name, text in files.items() if private in text] == []


API = """
import pathlib, signal, sys, threading, syclcheck
def handlers():
    return [signal.getsignal(number) for number in signal.valid_signals()]
before, reports = handlers(), []
thread = threading.Thread(target=lambda: reports.append(syclcheck.probe(expect=["level_zero:gpu"])))
thread.start(), thread.join()
enough, too_few = reports[0], syclcheck.probe(expect=["gpu>=2"])
assert enough.ok and [device.works for device in enough.devices] == [True] and not enough.reason
assert not too_few.ok and too_few.findings[0].check == "expectations" and "gpu" in too_few.reason
assert handlers() == before
loaded = pathlib.Path("/proc/self/maps").read_text()
assert not any(name in loaded for name in ("libsycl", "libze_", "libOpenCL", "libur_"))
"""


def test_the_python_api_leaves_its_caller_alone(lab):
    result = (
        lab.with_cards(B580).having(LD_LIBRARY_PATH=f"{wheel('2025.3.2')}/lib").run("python3", "-Werror", "-c", API)
    )
    assert (result.status, result.out, result.err) == (0, "", "")


def with_an_extension(prefix, *linking):
    package = next(prefix.glob("lib/python*/site-packages")) / "mine"
    package.mkdir()
    run("gcc", "-shared", "-xc", os.devnull, "-o", package / "_C.so", "-Wl,--no-as-needed", *linking)
    (package / "__init__.py").write_text("import torch\nfrom .load import library\n")
    (package / "load.py").write_text("import ctypes\nlibrary = ctypes.CDLL(__file__[:-7] + '_C.so')\n")
    install(prefix, "mine", "1.0")
    return package


def test_an_extension_of_pytorch_finds_what_pytorch_loaded(lab, scratch):
    prefix = with_torch_layout(scratch)
    torch = next(prefix.glob("lib/python*/site-packages/torch/lib"))
    package = with_an_extension(prefix, f"-L{torch}", "-ltorch_xpu")
    sandbox = lab.with_cards(B580).having(VIRTUAL_ENV=prefix)
    assert runs(sandbox, prefix / "bin/python", "import mine")
    assert sandbox.probe().problems == sandbox.app("mine").problems == sandbox.app(package).problems == []


def test_an_unrelated_packages_library_is_of_no_help(lab, scratch):
    prefix = with_torch_layout(scratch)
    (other := next(prefix.glob("lib/python*/site-packages")) / "other").mkdir()
    run("gcc", "-shared", "-xc", os.devnull, "-o", other / "libother.so")
    install(prefix, "other", "1.0")
    with_an_extension(prefix, f"-L{other}", "-lother", f"-L{prefix}/lib", "-lsycl")
    sandbox = lab.with_cards(B580).having(VIRTUAL_ENV=prefix)
    assert not runs(sandbox, prefix / "bin/python", "import mine")
    assert sandbox.probe().problems == [("missing-library", "fail")]


def test_an_environment_that_sees_the_systems_packages(lab, scratch):
    base = with_torch_layout(scratch)
    site = next(base.glob("lib/python*/site-packages"))
    site.rename(site.with_name("dist-packages"))
    child = virtual_environment(scratch / "child")
    remove(child / "lib", "lib*.so*")
    (child / "pyvenv.cfg").write_text("home = /usr/bin\ninclude-system-site-packages = true\n")
    sandbox = lab.with_cards(B580).having(VIRTUAL_ENV=child).mounting({"/usr/local": base})
    assert runs(sandbox, child / "bin/python", "import torch")
    assert sandbox.probe().status == sandbox.app("torch").status == 0


def test_a_broken_package_is_not_blamed_for_a_command_that_does_not_use_it(lab):
    result = lab.with_cards(B580).app("--run", "--", "/lab/cyllama/bin/python", "-B", "-c", "open('no.csv')")
    assert result.finding("command-failed")["commands"] == []


@pytest.mark.parametrize("headers", ["in the system", "nowhere", "ZE_PATH", "CPATH"])
def test_tritons_headers_are_found_where_the_compiler_finds_them(lab, scratch, headers):
    sandbox = replace(with_triton(scratch), root=own_root(scratch).root)
    if headers != "in the system":
        (scratch / "sdk/include").mkdir(parents=True)
        (sandbox.root / "usr/include/level_zero").rename(scratch / "sdk/include/level_zero")
    places = {"ZE_PATH": scratch / "sdk", "CPATH": scratch / "sdk/include"}
    sandbox = sandbox.having(**{name: path for name, path in places.items() if name == headers})
    # Triton passes ZE_PATH's folder to the compiler.
    control = 'echo "#include <level_zero/ze_api.h>" | g++ -E -x c++ -I"${ZE_PATH:-/usr/local}/include" - >/dev/null'
    compiles = sandbox.run("sh", "-c", control).status == 0
    assert compiles == (headers != "nowhere")
    report = sandbox.syclcheck("probe", "--format", "json", "--select", "triton-build-deps").report
    assert ("level_zero_headers" not in report["installed"]["triton_lacks"]) == compiles
