"""The same message gets other causes and other advice, by what else the text shows."""

import re

import pytest

from benchmarks.explain import FOR_INTEL, FOR_LINUX, FOR_WINDOWS
from syclcheck.errors import BadInput
from tests.unit.explain.test_explain import LLAMA, MESSAGES

NO_GPU = "UserWarning: XPU device count is zero!"
NO_DEVICE = "what():  No device of requested type 'info::device_type::gpu' available."
ON_WINDOWS = "OS: Microsoft Windows 11 Pro\n"
ON_UBUNTU = "OS: Ubuntu 24.04.2 LTS (x86_64)\n"


def checks(report):
    return [finding.check for finding in report.findings]


def advice(report):
    return "\n".join(finding.fix or "" for finding in report.findings)


@pytest.mark.parametrize(
    ("line", "system"),
    [
        (r'File "C:\ai\venv\Lib\torch\xpu.py"', ["Windows"]),
        ("> llama-cli.exe", ["Windows"]),
        ("/home/a/venv", ["Linux"]),
        ("Python platform: Linux-5.15.167.4-microsoft-standard-WSL2-x86_64", ["Linux", "WSL"]),
        (ON_UBUNTU + r"The manual says to copy sycl8.dll to C:\tools", ["Linux"]),
        ("initialize device manager", []),
        ("sycl8.dll and libsycl.so.8", []),
    ],
)
def test_the_system(read, line, system):
    assert [each for each in read(f"{line}\n{NO_GPU}").pasted.context if each in ("Windows", "Linux", "WSL")] == system


@pytest.mark.parametrize("message", [*MESSAGES.values(), NO_GPU, NO_DEVICE], ids=[*MESSAGES, "no-gpu", "no-device"])
@pytest.mark.parametrize(
    ("system", "foreign"), [(ON_WINDOWS, FOR_LINUX), (ON_UBUNTU, FOR_WINDOWS)], ids=["win", "linux"]
)
def test_no_advice_is_for_another_system(read, system, foreign, message):
    assert not re.search(foreign, advice(read(f"{system}{LLAMA}{message}")))


@pytest.mark.parametrize(
    ("context", "first_cause"),
    [
        (ON_WINDOWS, "windows-driver"),
        (ON_UBUNTU, "render-permission"),
        ("$ docker run image\n", "render-permission"),
        ("$ flatpak run org.example.Renderer\n", "flatpak"),
        ("/mnt/c/Users/a\n", "wsl"),
        (
            "00:02.0 VGA compatible controller: Intel Corporation CometLake-U GT2 [UHD Graphics] [8086:9b41]\n",
            "legacy-gpu",
        ),
        (ON_UBUNTU + "NVIDIA GeForce RTX 4070\n", "cuda-hip-adapter"),
        (ON_UBUNTU + "ONEAPI_DEVICE_SELECTOR=level_zero:3\n", "device-selector"),
    ],
)
def test_a_bare_no_device_gives_causes_in_order_and_one_command(read, context, first_cause):
    findings = read(context + NO_DEVICE).findings
    (doubt,) = (finding for finding in findings[:2] if finding.check == "devices-found")
    causes = [finding for finding in findings if finding is not doubt]
    assert (doubt.confirm, causes[0].check) == ("syclcheck probe", first_cause)
    assert all(cause.status == "info" and cause.summary.startswith("Possibly") for cause in causes)


def test_another_makers_gpu_gets_no_driver_of_intels(read):
    assert not re.search(FOR_INTEL, advice(read(f"{ON_UBUNTU}AMD Radeon RX 7900 XT\n{NO_DEVICE}")))


def test_a_listed_gpu_rules_out_what_would_hide_it(read):
    assert not {"no-level-zero", "kernel-too-old"} & set(checks(read(f"{ON_UBUNTU}{LLAMA}{NO_GPU}")))


def test_an_unknown_system_gets_no_command(read):
    findings = read(NO_GPU).findings
    assert [finding.commands for finding in findings] == [()] * len(findings)
    assert "Possibly, on Windows" in next(each.summary for each in findings if each.check == "windows-driver")


@pytest.mark.parametrize(
    ("context", "command"),
    [
        (ON_UBUNTU, "sudo apt install libze1 libze-intel-gpu1 intel-opencl-icd"),
        ("root@0a1b2c3d4e5f:/# cat /etc/fedora-release\nFedora release 42\n", "dnf install oneapi-level-zero"),
    ],
)
def test_commands_are_for_the_distribution(read, context, command):
    assert read(context + MESSAGES["no-level-zero"]).findings[0].commands[0].startswith(command)


def test_commands_are_for_the_shell(read):
    (finding,) = read(ON_WINDOWS + MESSAGES["level-zero-v2"] + "\nRuntimeError: x").findings
    assert finding.commands == ("$env:SYCL_UR_USE_LEVEL_ZERO_V2 = '0'",)


@pytest.mark.parametrize(
    "text",
    [
        "Is XPU available: False\ntorch.OutOfMemoryError: CUDA out of memory. Tried to allocate 4.00 GiB",
        "ggml_vulkan: 0 = Intel(R) Arc(TM) B580 Graphics\nvk::Queue::submit: VK_ERROR_DEVICE_LOST",
        "hipErrorNoBinaryForGpu: Unable to find code object for all current devices!",
        "CUDA_ERROR_UNSUPPORTED_PTX_VERSION in x = torch.zeros(3)",
    ],
)
def test_other_stacks_are_outside_the_field(read, text):
    (finding,) = read(text).findings
    assert (finding.check, finding.status) == ("not-sycl", "info")
    assert "outside syclcheck's field" in finding.summary


def test_an_error_that_is_not_understood_is_quoted_even_beside_a_healthy_listing(read):
    error = "RuntimeError: the moon is in the wrong phase"
    assert [(f.check, f.evidence) for f in read(LLAMA + error).findings] == [("unknown-error", (error,))]
    with pytest.raises(BadInput, match="wrong phase"):
        read(error)


@pytest.mark.parametrize(
    "line",
    [
        "xe 0000:00:02.0: Your graphics device 46a6 is not officially supported\nuse xe.force_probe='46a6'",
        "i915 0000:03:00.0: Direct firmware load for i915/dg2_dmc_ver2_08.bin failed with error -2",
        "Load Library of libze_intel_gpu_legacy1.so.1 failed with libze_intel_gpu_legacy1.so.1: cannot open shared",
        "failed to load adapter 'libur_adapter_cuda.so.0' with error: libcuda.so.1: cannot open shared object file",
        "get_memory_info: [warning] ext_intel_free_memory is not supported (export/set ZES_ENABLE_SYSMAN=1)",
        "WARNING: Resizable BAR not detected for device 0000:03:00.0",
        "acc_selector() : No device of requested type 'info::device_type::accelerator' available.",
        "cmake -DCMAKE_CXX_FLAGS=-DONEDPL_USE_PREDEFINED_POLICIES=0",
    ],
)
def test_what_working_machines_print_is_no_warning(read, line):
    assert not any(finding.is_problem for finding in read(LLAMA + line).findings)


def test_windows_exit_statuses_are_named(read):
    assert read("ipex-llm: exit code -1073741515").pasted.error_codes == (
        "-1073741515 is Windows' exit status for a missing DLL",
    )


@pytest.mark.parametrize(
    "line", ["Segmentation fault (core dumped)", "[E] it went wrong", "free(): invalid pointer", "level=ERROR msg=no"]
)
def test_an_error_never_reads_like_health(read, line):
    assert "context-build" not in checks(read(LLAMA + line))


@pytest.mark.parametrize(("in_use", "first_cause"), [("1.20 GiB", "alloc-4gb"), ("13.90 GiB", "out-of-memory")])
def test_pytorchs_own_figures_tell_a_full_gpu_from_a_large_block(read, in_use, first_cause):
    figures = f"Tried to allocate 4.50 GiB. GPU 0 has a total capacity of 15.56 GiB. Of the allocated memory {in_use}"
    assert checks(read(f"torch.OutOfMemoryError: XPU out of memory. {figures} is allocated"))[0] == first_cause


@pytest.mark.parametrize(
    ("text", "first_cause"),
    [
        ('torch 2.9.0+xpu\n  File "/srv/train.py", line 12, in step', "unknown-error"),
        ('  File "/srv/lib/torch/xpu/__init__.py", line 70 in is_available', "discovery-crash"),
        ("import dpnp\nImportError: libmkl_sycl_dft.so.5: cannot open shared object file", "missing-library"),
        ("|CCL_ERROR| worker.cpp:1 start: it went wrong", "unknown-error"),
        ("    dpnp 0.18.0 depends on intel-sycl-rt==2025.1.1", "wheel-mismatch"),
        (f"$ SYCL_DEVICE_FILTER=hip ./a.out\n{NO_DEVICE}", "device-filter"),
    ],
)
def test_a_part_of_an_error_is_enough(read, text, first_cause):
    assert checks(read(text))[0] == first_cause
