import json
import random
import re

import pytest

from benchmarks.explain import fault_with, findings_of, labelled
from syclcheck.errors import BadInput
from syclcheck.render.markdown import render, verbose_listing
from tests.support.command import syclcheck
from tests.support.recorded import UNLIKE_PAIR, recorded
from tests.support.wheels import PROJECT

CORPUS = PROJECT.parent / "shared/corpus"
VERBOSE = verbose_listing(recorded(UNLIKE_PAIR))
OPENCL_ONLY = (
    "[opencl:cpu][opencl:0] Intel(R) OpenCL, Some CPU OpenCL 3.0 (Build 0) [2025.20.10.0.10_160000]\n"
    "[opencl:gpu][opencl:1] Intel(R) OpenCL Graphics, Intel(R) Graphics [0xe20c] OpenCL 3.0 NEO  [25.18.33578]\n"
)
DPCTL = """Platform  0 ::
    Name        Intel(R) oneAPI Unified Runtime over Level-Zero
    Version     1.6
    Backend     ext_oneapi_level_zero
    Num Devices 1
      # 0
        Name                Intel(R) Arc(TM) A380 Graphics
        Version             1.6.33578
        Filter string       level_zero:gpu:0
"""
CLINFO = (
    "Platform #0: Intel(R) OpenCL Graphics\n +-- Device #0: Intel(R) Arc(TM) A310\n `-- Device #1: "
    "Intel(R) Arc(TM) A380\n"
)
LLAMA = (
    "|ID|        Device Type|   Name|Version|units  |group   |group|size   |       Driver version|\n"
    "| 0| [level_zero:gpu:0]| Intel Arc B570 Graphics|   20.1|    144|    1024|   32| 10132M|  1.6.33578|\n"
)
# Written for these tests, in the manner of public reports; the expected causes are model-labelled.
MESSAGES = {
    "windows-driver": "Name : Microsoft Basic Display Adapter",
    "elevated-process": "KHR ICD trace: Running at a high integrity level, so secure_getenv is returning NULL",
    "old-visual-cpp": "Faulting module name: MSVCP140.dll, version: 14.32.31326.0",
    "wheel-mismatch": "onemkl-sycl-blas 2026.2.0 requires mkl==2026.2.0, but you have mkl 2025.3.1",
    "missing-library": "ImportError: libgomp.so.1: cannot open shared object file: No such file or directory",
    "wrong-torch-wheel": "AssertionError: Torch not compiled with XPU enabled",
    "no-level-zero": "ImportError: libze_loader.so.1: cannot open shared object file: No such file or directory",
    "runtime-not-found": (
        "./a.out: error while loading shared libraries: libmkl_sycl_blas.so.5: cannot open shared object file"
    ),
    "mixed-runtimes": "libsycl.so.8: undefined symbol: urEnqueueCooperativeKernelLaunchExp, version LIBUR_LOADER_0.10",
    "igpu-dgpu": "RuntimeError: could not create a primitive",
    "multi-gpu-context-regression": "SYCL1: x\nlevel_zero backend failed with error: 2147483646",
    "device-selector": (
        "what():  Incomplete selector!  Try 'cuda:*' if all devices under the backend was original intention."
    ),
    "fp64": "error: Double type is not supported on this platform.",
    "no-device-image": "Native API failed. Native API returns: -42",
    "conda-icd": "File /opt/miniconda3/envs/a/lib/linear.py\nRuntimeError: could not create an engine",
    "peer-copy": "With --split-mode layer on dual B60 the output is garbled",
    "render-permission": 'openat(AT_FDCWD, "/dev/dri/renderD129", O_RDWR|O_CLOEXEC) = -1 EACCES (Permission denied)',
    "old-libstdcxx": "libstdc++.so.6: version `CXXABI_1.3.15' not found (required by libze_intel_gpu.so.1)",
    "driver-parts-mismatch": "Abort was called at 37 line in file:\n./shared/source/built_ins/built_ins.cpp",
    "alloc-4gb": "clCreateBuffer failed with error -61",
    "free-memory-query": (
        "get_memory_info: [warning] ext_intel_free_memory is not supported (export/set ZES_ENABLE_SYSMAN=1)"
    ),
    "cuda-hip-adapter": "dlopen failed: libpi_hip.so: undefined symbol: hipDrvGetErrorName",
    "kernel-too-old": "xe 0000:03:00.0: Your graphics device e20b is not officially supported",
    "kernel-6-8": "It works with NEOReadDebugKeys=1 OverrideGpuAddressSpace=48",
    "out-of-memory": "ggml_backend_sycl_buffer_type_alloc_buffer: can't allocate 1200000000 Bytes of memory on device",
    "triton-build-deps": "driver.c:16:10: fatal error: level_zero/ze_api.h: No such file or directory",
    "oneccl-ipc": "|CCL_ERROR| ze_fd_manager.cpp:390 pidfd_getfd failed: errno: Operation not permitted",
    "gpu-firmware": "xe 0000:03:00.0: [drm] GuC firmware xe/bmg_guc_70.bin: fetch failed with error -2",
    "gpu-page-fault": "xe 0000:03:00.0: [drm] GT0: Engine memory cat error: engine_class=ccs, guc_id=4",
    "discovery-crash": ">>> torch.xpu.device_count()\nSegmentation fault (core dumped)",
    "acpp-backend": "[AdaptiveCpp Error] backend_manager: Requested backend is not available.",
    "cuda-driver-too-old": "UR CUDA ERROR:\n Value: 222\n Name: CUDA_ERROR_UNSUPPORTED_PTX_VERSION",
    "foreign-opencl": "what():  SPIR-V online compilation is not supported in this context",
    "unknown-error": "what():  level_zero backend failed with error: 12 (UR_RESULT_ERROR_INVALID_EVENT)",
    "not-sycl": "RuntimeError: CUDA error: an illegal memory access was encountered",
    "legacy-gpu": "00:02.0 VGA compatible controller: Intel Corporation CoffeeLake-S GT2 [UHD Graphics 630]",
    "duplicate-icd": "Multiple OpenCL platforms with the same name were found",
    "gpu-hang": "i915 0000:03:00.0: [drm] GPU HANG: ecode 12:10:85def5fa, in python [4410]",
    "device0-only-build": "level_zero backend failed with error: 3 (UR_RESULT_ERROR_INVALID_QUEUE)",
    "persistent-cache": "#1 0x7f in sycl::_V1::detail::getSortedImages(std::vector<...>) from libsycl.so.8",
    "small-bar": "WARNING: Resizable BAR not detected for device 0000:07:00.0",
    "container-by-path": "ls: cannot access '/dev/dri/by-path': No such file or directory",
    "wsl": "libdxcore.so: cannot open shared object file: No such file or directory",
    "level-zero-too-old": "libur_adapter_level_zero_v2.so.0: undefined symbol: zeInitDrivers",
    "level-zero-v2": "It only works with SYCL_UR_USE_LEVEL_ZERO_V2=0",
    "affinity-mask": "ZE_AFFINITY_MASK=1 python -c 'print(torch.xpu.device_count())'",
    "opencl-fallback": "pi_die: Experimental P2P feature is not implemented for OpenCL adapter.",
    "jit-failure": "InvalidBuiltinSetName: Expects OpenCL.std. Actual is NonSemantic.AuxData",
    "device-limits": "what():  Sub-group size 8 is not supported on the device",
    "i915-vs-xe": "GRUB_CMDLINE_LINUX='i915.force_probe=!56a0 xe.force_probe=56a0'",
    "flat-hierarchy": "With ZE_FLAT_DEVICE_HIERARCHY=FLAT my Max 1550 shows twice",
    "device-filter": "ONEAPI_DEVICE_SELECTOR cannot be used in conjunction with SYCL_DEVICE_FILTER",
    "adapter-dependency": (
        "failed to load adapter 'libur_adapter_opencl.so.0' with error: libumf.so.1: cannot open shared object file"
    ),
    "windows-compat-pack": "Platform #0: OpenCLOn12\n `-- Device #0: Intel(R) Arc(TM) A380\nRuntimeError: x",
    "ocloc-mixed-gpus": "what():  ocloc reported compilation errors: {",
    "global-queue": "$ ./tests --gtest_list_tests\n  what():  No device of requested type available.",
    "link-duplicate-devices": "#3 sycl::_V1::detail::removeDuplicateDevices(std::vector<sycl::_V1::device> const&)",
}
MANNERS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-le"),
    "quoted": lambda text: re.sub(r"(?m)^", "> > ", f"```console\n$ run\n{text}\n```").encode(),
    "timestamps": lambda text: re.sub(r"(?m)^", "2027-01-02T10:11:12.1234567Z ", text).encode(),
    "colours": lambda text: re.sub(r"(\S+)", "\x1b[1;31m\\1\x1b[0m", text).encode(),
    "squeezed": lambda text: re.sub(r"(?m)^ +| +(?= )", "", text).encode(),
    "stretched": lambda text: text.replace(" ", "  ").replace("\n", " \t\n\n").encode(),
    "tabs": lambda text: re.sub(" +", "\t", text).encode(),
    "no-break spaces": lambda text: text.replace(" ", "\xa0").encode(),
}


def gist(report):
    devices = [(d.backend, d.type, d.name, d.driver_version, d.physical_id) for d in report.devices]
    return devices, [(finding.check, finding.status) for finding in report.findings]


def gist_or_refusal(read, content):
    try:
        return gist(read(content))
    except BadInput:
        return None


def corpus(kind):
    index = CORPUS / kind / "expected.json"
    files = json.loads(index.read_text("utf-8"))["files"] if index.exists() else {}
    return {CORPUS / kind / name: expected for name, expected in files.items()}


@pytest.mark.parametrize(("check", "message"), MESSAGES.items(), ids=MESSAGES)
def test_each_kind_of_failure_comes_first(read, check, message):
    assert read(message).findings[0].check == check


def test_our_own_listing_reads_back(read):
    report = read(VERBOSE)
    assert [(d.name, d.ip_version, d.sub_group_sizes) for d in report.devices] == [
        (d.name, d.ip_version, d.sub_group_sizes) for d in recorded(UNLIKE_PAIR).devices
    ]
    assert (report.findings[0].check, report.findings[0].status) == ("ocloc-mixed-gpus", "info")
    assert report.findings[0].confirm == "syclcheck probe --select ocloc-mixed-gpus"


@pytest.mark.parametrize(("text", "names"), [(DPCTL, ["A380"]), (CLINFO, ["A310", "A380"]), (LLAMA, ["B570"])])
def test_other_tools(read, text, names):
    assert [re.search(r"[AB]\d+", device.name)[0] for device in read(text).devices] == names


@pytest.mark.parametrize(
    ("text", "devices"),
    [
        (
            "GPU : Intel(R) OpenCL HD Graphics 3.0 [21.11.19310]\nGPU : Intel(R) Level-Zero 1.0 [1.0.19310]\n",
            [("opencl", "gpu", None), ("level_zero", "gpu", None)],
        ),
        (
            "| 0|   Intel(R) Arc(TM) A380|   1.3|  128|  1024|  32|  6064541696|\n",
            [(None, "gpu", "Intel(R) Arc(TM) A380")],
        ),
        ("Device 0: Some GPU,\tcompute capability 1.3, max compute_units 96\n", [(None, "gpu", "Some GPU")]),
        ("Name   Some CPU\nDriver version  2024.18\nFilter string   opencl:cpu:0\n", [("opencl", "cpu", "Some CPU")]),
        (
            "<dpctl.SyclDevice [backend_type.opencl, device_type.cpu,  Some CPU] at 0x7f>",
            [("opencl", "cpu", "Some CPU")],
        ),
        (
            "_XpuDeviceProperties(name='Some GPU', platform_name='Intel(R) Level-Zero', type='gpu')",
            [("level_zero", "gpu", "Some GPU")],
        ),
    ],
)
def test_rarer_formats(read, text, devices):
    report = read(text)
    assert [(device.backend, device.type, device.name) for device in report.devices] == devices
    assert [finding.check for finding in report.findings if finding.check != "fp64"] == ["context-build"]


def test_a_listing_cut_short_proves_no_absence(read):
    text = (
        "Platforms: 2\nPlatform [#1]:\n Name : Intel(R) OpenCL Graphics\n Device [#0]:\n Type : "
        "gpu\n Name : Intel(R) X\n"
    )
    assert not any(finding.is_problem for finding in read(text).findings)
    assert read(text.replace("Platforms: 2", "Platforms: 1")).findings[0].check == "no-level-zero"


@pytest.mark.parametrize("setting", ['"level_zero:${CARD}"', "level_zero:0.", "level_zero:<id>"])
def test_a_selector_in_a_script_or_a_sentence_is_no_mistake(read, setting):
    assert not any(finding.is_problem for finding in read(f"ONEAPI_DEVICE_SELECTOR={setting}\n{LLAMA}").findings)


def test_a_listing_pasted_twice_is_one_machine(read):
    assert gist(read(OPENCL_ONLY * 2)) == gist(read(OPENCL_ONLY))
    assert read(OPENCL_ONLY).findings[0].check == "no-level-zero"


def test_a_filtered_listing_has_no_numbers_to_go_by(read):
    two_cards = "$ sycl-ls\n" + "[level_zero:gpu] Intel(R) Level-Zero, Intel(R) Graphics [0xe20c] 1.6 [1.3.33578]\n" * 2
    assert len(read(two_cards).devices) == len(read(two_cards * 3).devices) == 2


def test_before_and_after_sudo(read):
    level_zero = "[level_zero:gpu][level_zero:0] Intel(R) Level-Zero, Intel(R) Graphics [0xe20c] 1.6 [1.3.33578]\n"
    report = read(f"$ sycl-ls\n{OPENCL_ONLY.splitlines()[0]}\n$ sudo sycl-ls\n{level_zero}{OPENCL_ONLY}")
    assert (len(report.devices), [finding.check for finding in report.findings]) == (3, ["render-permission"])


def test_our_own_summary_gives_what_it_reported(read):
    assert {finding.check for finding in read(render(recorded(UNLIKE_PAIR))).findings} == {
        finding.check for finding in recorded(UNLIKE_PAIR).findings if finding.is_problem
    }


@pytest.mark.parametrize(
    "text",
    [
        "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 4.00 GiB",
        "vk::Queue::submit: VK_ERROR_DEVICE_LOST",
        "libstdc++.so.6: version `GLIBCXX_3.4.29' not found (required by pandas/_libs/window.so)",
        "OSError: [WinError 126] Error loading fbgemm.dll",
    ],
)
def test_other_stacks_errors_are_never_called_likely(read, text):
    assert not any(finding.is_problem for finding in read(LLAMA + text).findings)


def test_text_never_passes(read):
    assert {finding.status for finding in read(LLAMA).findings} == {"info"}


@pytest.mark.parametrize(
    "text", ["", "All 12 tests passed.\nName: x\nVersion: 1.0", "\x00\x01\xff" * 100, "I use WSL."]
)
def test_nothing_recognisable_is_said_to_be_so(read, text):
    with pytest.raises(BadInput, match="nothing"):
        read(text)


def test_error_numbers(read):
    text = (
        "zeInit: 2013265921\nresult 0x70000001\nclBuildProgram returned -11\nNative API returns: "
        "40\nNative API returns: -5"
    )
    assert [code.split()[-1] for code in read(text).pasted.error_codes] == [
        "ZE_RESULT_ERROR_UNINITIALIZED",
        "ZE_RESULT_ERROR_DEVICE_LOST",
        "CL_BUILD_PROGRAM_FAILURE",
        "UR_RESULT_ERROR_OUT_OF_RESOURCES",
        "PI_ERROR_OUT_OF_RESOURCES",
    ]


def samples():
    outside = [path.read_text("utf-8") for kind in ("listings", "errors", "reports") for path in corpus(kind)]
    return [VERBOSE, OPENCL_ONLY, DPCTL, CLINFO, LLAMA, *MESSAGES.values(), *outside]


@pytest.mark.parametrize("manner", MANNERS)
def test_however_it_was_saved(read, manner):
    for text in samples():
        assert gist_or_refusal(read, MANNERS[manner](text)) == gist_or_refusal(read, text), text


@pytest.mark.skipif(not CORPUS.exists(), reason="the corpus of public listings and errors is not in the repository")
def test_the_corpus(read):
    fields = "backend", "type", "name", "driver_version"
    listings = [(path.read_text("utf-8"), e["devices"], e["physical_gpus"]) for path, e in corpus("listings").items()]
    assert listings
    for text, devices, gpus in listings:
        report = read(text)
        assert [{field: getattr(device, field) for field in fields} for device in report.devices] == devices
        assert len({device.physical_id for device in report.devices if device.is_gpu}) == gpus
    for path, expected in corpus("errors").items():
        assert read(path.read_text("utf-8")).findings[0].check == expected["catalog_slug"], path.name


@pytest.mark.skipif(not CORPUS.exists(), reason="the corpus of public reports is not in the repository")
def test_the_corpus_of_reports():
    reports = labelled(CORPUS / "reports")
    assert len(reports) >= 48
    assert [path.name for path, label in reports.items() if fault_with(findings_of(path), label)] == []


def test_mangled_text_is_read_or_refused(read):
    generator, texts, answered = random.Random(7), samples(), 0
    for _ in range(400):
        content = bytearray("\n".join(generator.sample(texts, 3)).encode())
        for _ in range(generator.randrange(12)):
            start = generator.randrange(len(content) + 1)
            piece = content[start : start + generator.randrange(30)]
            content[start : start + len(piece)] = generator.choice(
                [b"", piece * 40, generator.randbytes(3), b"9" * 5000]
            )
        try:
            answered += bool(read(bytes(content[: generator.randrange(len(content) + 1)])).findings)
        except BadInput:
            continue
    assert answered > 200  # Most still hold something to recognise.


@pytest.mark.parametrize("offset", range(0, 120, 17))
def test_a_match_across_two_chunks(read, offset):
    padding = "x" * (4096 + 2**20 - offset - 1) + "\n"
    report = read(padding + OPENCL_ONLY + MESSAGES["fp64"])
    assert (len(report.devices), report.findings[0].check) == (2, "fp64")


def test_past_the_limit(tmp_path):
    with open(tmp_path / "huge.log", "wb") as file:
        file.truncate(100 * 2**20 + 1)
    result = syclcheck("explain", tmp_path / "huge.log")
    assert (result.status, "limit of 100 MB" in result.err) == (2, True)


def test_a_check_by_id():
    out = syclcheck("explain", "device0-only-build").out
    assert all(word in out for word in ("Symptom", "Cause", "Fix", "intel/llvm/issues/15127"))
