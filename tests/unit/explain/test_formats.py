"""Each tool's output, written for these tests in the form that its source gives it."""

import pytest

from tests.unit.explain.test_explain import MANNERS, gist

CLINFO = """Number of platforms                               1
  Platform Name                                   Intel(R) OpenCL Graphics
  Platform Vendor                                 Intel(R) Corporation

  Platform Name                                   Intel(R) OpenCL Graphics
Number of devices                                 1
  Device Name                                     Intel(R) Arc(TM) B570 Graphics
  Device Vendor                                   Intel(R) Corporation
  Device Vendor ID                                0x8086
  Driver Version                                  25.18.33578
  Device Type                                     GPU

NULL platform behavior
  clCreateContextFromType(NULL, CL_DEVICE_TYPE_GPU)  Success (1)
    Platform Name                                 Intel(R) OpenCL Graphics
    Device Name                                   Intel(R) Arc(TM) B570 Graphics
"""
XPU_SMI = """| Device ID | Device Information                          |
| 0         | Device Name: Intel(R) Arc(TM) B570 Graphics |
|           | PCI BDF Address: 0000:03:00.0               |
"""
ACPP_INFO = """Loaded backend 0: CUDA
  Found device: NVIDIA GeForce RTX 4070
Loaded backend 1: OpenMP
  Found device: AdaptiveCpp OpenMP host device
"""
BLENDER = """oneAPI device capabilities:
\tIntel(R) Arc(TM) B570 Graphics
\t\tsycl::info::platform::name\t\t\tIntel(R) oneAPI Unified Runtime over Level-Zero
\t\tsycl::info::device::driver_version\t\t\t1.6.33578
"""
PROPERTIES = "_XpuDeviceProperties(name='Intel(R) Arc(TM) B570 Graphics', platform_name='Intel(R) Level-Zero')"
COLLECT_ENV = f"Intel GPU models detected:\n* [0] {PROPERTIES}\n* [1] {PROPERTIES}\n"
LSPCI = """00:1f.3 Audio device [0403]: Intel Corporation Device [8086:7a50]
\tKernel driver in use: snd_hda_intel
03:00.0 VGA compatible controller [0300]: Intel Corporation {name} [8086:{pci_id}]
\tMemory at 4000000000 (64-bit, prefetchable) [size={bar}]
{driver}\tKernel modules: xe
"""
NO_PLATFORMS = "Number of platforms                               0\n"
B570 = "Intel(R) Arc(TM) B570 Graphics"
LISTINGS = {
    CLINFO: [("opencl", "gpu", B570, "25.18.33578")],
    XPU_SMI: [("level_zero", "gpu", B570, None)],
    BLENDER: [("level_zero", "gpu", B570, "1.6.33578")],
    COLLECT_ENV: [("level_zero", "gpu", B570, None)] * 2,
    ACPP_INFO: [
        ("cuda", "gpu", "NVIDIA GeForce RTX 4070", None),
        ("omp", "cpu", "AdaptiveCpp OpenMP host device", None),
    ],
    f"[('{B570}', 'ONEAPI'), ('Some CPU', 'CPU')]": [
        ("cycles", "gpu", B570, None),
        ("cycles", "cpu", "Some CPU", None),
    ],
}


def lspci(name="Battlemage G21 [Arc B580]", pci_id="e20b", driver="xe", bar="16G"):
    return LSPCI.format(
        name=name, pci_id=pci_id, bar=bar, driver=f"\tKernel driver in use: {driver}\n" if driver else ""
    )


def first(report):
    return report.findings[0].check, report.findings[0].status


@pytest.mark.parametrize("text", LISTINGS, ids=range(len(LISTINGS)))
def test_devices(read, text):
    report = read(text)
    assert [(d.backend, d.type, d.name, d.driver_version) for d in report.devices] == LISTINGS[text]
    assert not any(finding.is_problem for finding in report.findings)


@pytest.mark.parametrize("manner", MANNERS)
def test_however_they_were_saved(read, manner):
    for text in (*LISTINGS, lspci(driver=None), lspci(bar="256M") + NO_PLATFORMS):
        assert gist(read(MANNERS[manner](text))) == gist(read(text)), text


def test_lspci_alone(read):
    report = read(lspci())
    assert [(gpu.address, gpu.device_id, gpu.driver) for gpu in report.host.gpus] == [("0000:03:00.0", 0xE20B, "xe")]
    assert first(report) == ("context-build", "info")


@pytest.mark.parametrize(
    ("text", "check"),
    [
        (lspci(driver=None), "kernel-too-old"),
        (lspci(bar="256M") + NO_PLATFORMS, "small-bar"),
        (lspci("DG2 [Arc A770]", "56a0") + NO_PLATFORMS, "i915-vs-xe"),
        (lspci() + NO_PLATFORMS, "devices-found"),
        (lspci(driver=None) + "xe 0000:03:00.0: [drm] GT0: GuC init failed with -ENOENT", "gpu-firmware"),
        (CLINFO + "zeInit failed with 0x78000001", "no-level-zero"),
    ],
)
def test_formats_inform_each_other(read, text, check):
    assert first(read(text)) == (check, "warn")


def test_the_kernel_is_held_to_the_gpu(read):
    text = f"{lspci(driver=None)}Ubuntu 24.04\nLinux box 6.8.0-51-generic #52 SMP\n"
    finding = read(text).findings[0]
    assert "needs Linux 6.12 or later, and this is 6.8.0" in finding.evidence[0]
    assert finding.commands == ("sudo apt install linux-generic-hwe-24.04",)


@pytest.mark.parametrize("gap", [": ", "              : "], ids=["PyTorch", "vLLM"])
@pytest.mark.parametrize(
    ("torch", "ipex", "check"),
    [
        ("2.8.0+xpu", "N/A", "devices-found"),
        ("2.8.0+cpu", "2.8.10+xpu", "wrong-torch-wheel"),
        ("2.9.0+xpu", "2.8.10+xpu", "wheel-mismatch"),
    ],
)
def test_collect_env(read, gap, torch, ipex, check):
    fields = {"PyTorch version": torch, "IPEX version": ipex, "OS": "Ubuntu 24.04 LTS", "Is XPU available": "False"}
    report = read("".join(f"{name}{gap}{value}\n" for name, value in fields.items()))
    assert (first(report), report.pasted.details["PyTorch"]) == ((check, "warn"), torch)
