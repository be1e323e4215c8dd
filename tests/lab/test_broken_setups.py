"""Each set-up is really broken, must give the right first finding, and is then mended as that finding advises."""

import re
import shlex
import shutil
import sys

import pytest

from tests.lab.rig.machines import RENDER_GID, Machine, copy_of_wheel, remove
from tests.lab.rig.sandbox import A770, B580, ICPX, LIBRARIES, POCL, ROOT, UHD770, wheel
from tests.support import tiny_driver
from tests.support.command import execute, probe
from tests.support.tiny_driver import register
from tests.support.wheels import LAB, RELEASES

CARD, IGPU = "0000:03:00.0", "0000:00:02.0"
GPU_ICD = f"{LIBRARIES}/intel-opencl/libigdrcl.so"
OLD_LIBRARIES = LAB / f"old-root{LIBRARIES}"


def diagnosis(sandbox, check, status, *arguments):
    """The one problem that `list` finds."""
    result = sandbox.list(*arguments)
    assert result.problems == ([] if status == "info" else [(check, status)]), result.report["findings"][:3]
    assert result.finding(check)["status"] == status
    return result.finding(check)


def advised(sandbox, finding):
    """The sandbox after the fix's `export` and `unset` commands."""
    changes = {}
    for verb, word in re.findall(r"\b(export|unset) ((?:'[^']*'|[^\s;])+)", finding["fix"]):
        name, _, value = shlex.split(word)[0].partition("=")
        changes[name] = value if verb == "export" else None
    assert changes, finding["fix"]
    return sandbox.having(**changes)


def run_advice(sandbox, finding, pattern):
    sandbox.check("sh", "-c", re.search(pattern, finding["fix"])[0].replace("sudo ", ""))


def assert_healthy(sandbox, *arguments):
    result = sandbox.list(*arguments)
    assert result.problems == []
    assert result.report["devices"]


def restore(sandbox, pattern):
    for file in (ROOT / LIBRARIES[1:]).glob(pattern):
        target = sandbox.root / LIBRARIES[1:] / file.name
        target.unlink(missing_ok=True)
        shutil.copy(file, target, follow_symlinks=False)


class TestHealthy:
    def test_conda_runtime(self, lab):
        assert lab.having(CONDA_PREFIX=ICPX["2025.3"]).probe().problems == []

    def test_conda_runtime_that_needs_its_own_libstdcxx(self, lab, scratch):
        shutil.copy(OLD_LIBRARIES / "libstdc++.so.6", scratch)
        assert lab.having(CONDA_PREFIX=ICPX["2025.3"], LD_LIBRARY_PATH=scratch).probe().problems == []

    def test_conda_runtime_and_pocl_outside_the_sandbox(self):
        assert probe(CONDA_PREFIX=ICPX["2025.3"]).problems == []
        assert probe(OCL_ICD_VENDORS=POCL / "etc/OpenCL/vendors").problems == []

    def test_pocl_alone(self, lab):
        result = lab.with_pocl().probe()
        assert (result.status, result.problems) == (3, [])
        assert result.finding("context-build")["status"] == "pass"
        assert "SYCL was not tested" in lab.with_pocl().syclcheck("probe").out

    def test_a_user_with_no_home_gets_the_same_verdicts_as_root(self, lab):
        sandbox = lab.with_gpus(2).using("2025.0.5")
        assert sandbox.as_user().probe().report["findings"] == sandbox.probe().report["findings"]

    def test_no_intel_gpu_hears_nothing_of_level_zero(self, lab, scratch):
        server = Machine(scratch).add_gpu("0000:02:00.0", 0x2000, "ast", vendor=0x1A03)
        server.add_gpu("0000:41:00.0", 0x2330, "nvidia", vendor=0x10DE)
        result = lab.with_pocl().using("2026.2.1").mounting(server.mounts).probe()
        assert result.problems == []
        assert result.finding("cuda-hip-adapter")["status"] == "info"
        assert not re.search("level.zero|0000:02", str(result.report["findings"]), re.IGNORECASE)

    def test_cards_on_the_bus_are_matched_by_address(self, lab, scratch):
        machine = Machine(scratch).add_gpu(IGPU, 0xA780, "i915").add_gpu(CARD, 0xE20B, "xe")
        assert_healthy(lab.with_cards(B580, UHD770).using("2025.3.2").mounting(machine.mounts))


class TestLibraries:
    def test_toolkit_not_activated(self, lab, scratch):
        copy_of_wheel("2025.3.2", scratch / "oneapi/compiler/2025.3")
        sandbox = lab.with_gpus(1).mounting({"/opt/intel/oneapi": scratch / "oneapi"})
        (scratch / "oneapi/setvars.sh").write_text("export LD_LIBRARY_PATH=/opt/intel/oneapi/compiler/2025.3/lib\n")
        finding = diagnosis(sandbox, "runtime-not-found", "warn")
        mended = sandbox.run("bash", "-c", f"{finding['fix']} && python3 -m syclcheck list --format json")
        assert mended.problems == []

    def test_no_runtime_and_no_device(self, lab):
        diagnosis(lab, "runtime-not-found", "fail")

    def test_runtime_without_its_loader(self, lab, scratch):
        prefix = copy_of_wheel("2025.3.2", scratch / "venv")
        remove(prefix / "lib", "libur_loader*")
        finding = diagnosis(lab.with_gpus(1).having(VIRTUAL_ENV=prefix), "runtime-not-found", "fail")
        assert "libur_loader.so.0" in finding["evidence"][0]

    def test_mixed_runtimes(self, lab):
        sandbox = lab.with_gpus(1).using("2025.3.2").having(LD_LIBRARY_PATH=f"/usr/local/lib:{wheel('2025.1.0')}/lib")
        finding = diagnosis(sandbox, "mixed-runtimes", "fail")
        assert "LD_LIBRARY_PATH" in finding["summary"]
        assert finding["evidence"][:2] == [
            f"{wheel('2025.3.2')}/lib/libsycl.so.8",
            f"{wheel('2025.1.0')}/lib/libur_loader.so.0",
        ]
        assert "tried here: works" in finding["fix"]
        assert_healthy(advised(sandbox, finding))

    @pytest.mark.parametrize("library", ["libze_loader.so*", "libze_intel_gpu.so*"])
    @pytest.mark.parametrize("release", ["2024.2.1", "2025.0.5", "2026.2.1"])
    def test_no_level_zero(self, own_root, library, release):
        sandbox = own_root.with_gpus(1).using(release)
        remove(sandbox.root / LIBRARIES[1:], library)
        finding = diagnosis(sandbox, "no-level-zero", "warn")
        assert library[:-1] in finding["summary"]
        assert "apt install libze1 libze-intel-gpu1" in finding["fix"]
        assert sandbox.probe("--select", "no-level-zero,opencl-fallback").finding("opencl-fallback")["status"] == "skip"
        restore(sandbox, library)
        assert_healthy(sandbox)

    def test_no_driver_at_all_for_a_card(self, own_root, scratch):
        remove(own_root.root / LIBRARIES[1:], "libze_*")
        machine = Machine(scratch).add_gpu(CARD, 0xE20B, "xe")
        sandbox = own_root.with_pocl().using("2026.2.1").mounting(machine.mounts)
        assert diagnosis(sandbox, "no-level-zero", "fail")["devices"] == [CARD]
        assert "missing: no-level-zero" in sandbox.syclcheck("list").out

    def test_level_zero_too_old(self, own_root):
        sandbox, libraries = own_root.with_gpus(1).using("2025.0.5"), own_root.root / LIBRARIES[1:]
        remove(libraries, "libze_loader.so*")
        shutil.copy(OLD_LIBRARIES / "libze_loader.so.1", libraries)
        assert "undefined symbol: ze" in diagnosis(sandbox, "level-zero-too-old", "warn")["evidence"][0]
        restore(sandbox, "libze_loader.so*")
        assert_healthy(sandbox)

    def test_adapters_without_umf(self, lab, scratch):
        prefix = copy_of_wheel("2025.1.0", scratch / "oneapi/compiler/2025.1")
        for folder, pattern in (("umf/0.10/lib", "libumf*"), ("tcm/1.3/lib", "libhwloc*")):
            (scratch / "oneapi" / folder).mkdir(parents=True)
            for file in (prefix / "lib").glob(pattern):
                file.rename(scratch / "oneapi" / folder / file.name)
        sandbox = lab.with_gpus(1).having(LD_LIBRARY_PATH=prefix / "lib")
        finding = diagnosis(sandbox, "adapter-dependency", "fail")
        assert "libumf.so.0" in finding["summary"]
        assert "tried here: works" in finding["fix"]
        assert_healthy(advised(sandbox, finding))

    def test_a_wheel_never_borrows_from_its_neighbours(self, lab, scratch):
        remove(copy_of_wheel("2025.1.0", scratch / "alice/venv") / "lib", "libumf*")
        copy_of_wheel("2025.1.0", scratch / "umf/venv")
        result = lab.with_gpus(1).having(VIRTUAL_ENV=scratch / "alice/venv").list()
        assert (result.problems, result.trials("remedy")) == ([("adapter-dependency", "fail")], [])

    def test_no_opencl_adapter(self, lab, scratch):
        remove(copy_of_wheel("2025.3.2", scratch / "venv") / "lib", "libur_adapter_opencl*")
        diagnosis(lab.with_gpus(1).having(VIRTUAL_ENV=scratch / "venv"), "adapter-dependency", "warn")

    @pytest.mark.parametrize(
        ("variable", "check", "status"),
        [("ZE_ENABLE_ALT_DRIVERS", "no-level-zero", "warn"), ("UR_ADAPTERS_FORCE_LOAD", "adapter-dependency", "fail")],
    )
    def test_stale_overrides(self, lab, variable, check, status):
        sandbox = lab.with_gpus(1).using("2025.3.2").having(**{variable: "/opt/gone/lib.so"})
        assert_healthy(advised(sandbox, diagnosis(sandbox, check, status)))

    def test_no_opencl_loader(self, own_root):
        sandbox = own_root.with_gpus(1).using("2025.3.2")
        remove(sandbox.root / LIBRARIES[1:], "libOpenCL.so*")
        assert "ocl-icd-libopencl1" in diagnosis(sandbox, "adapter-dependency", "warn")["fix"]
        restore(sandbox, "libOpenCL.so*")
        assert_healthy(sandbox)

    def test_condas_old_libstdcxx(self, lab, scratch):
        prefix = copy_of_wheel("2025.3.2", scratch / "conda")
        (prefix / "conda-meta").mkdir()
        shutil.copy(OLD_LIBRARIES / "libstdc++.so.6", prefix / "lib")
        sandbox = lab.with_gpus(1).having(CONDA_PREFIX=prefix)
        finding = diagnosis(sandbox, "old-libstdcxx", "fail")
        assert "tried here: works" in finding["fix"]
        assert_healthy(advised(sandbox, finding))

    def test_driver_without_gmmlib(self, own_root):
        sandbox = own_root.with_gpus(1).using("2025.3.2")
        remove(sandbox.root / LIBRARIES[1:], "libigdgmm*")
        assert "libigdgmm" in diagnosis(sandbox, "driver-parts-mismatch", "fail")["evidence"][0]
        restore(sandbox, "libigdgmm*")
        assert_healthy(sandbox)

    def test_driver_without_its_compiler(self, own_root):
        sandbox = own_root.with_gpus(2).using("2025.3.2")
        remove(sandbox.root / LIBRARIES[1:], "libigc.so*")
        assert sandbox.probe().problems == [("driver-parts-mismatch", "fail")]

    def test_cuda_adapter_that_does_not_load(self, lab, scratch):
        prefix = copy_of_wheel("2026.2.1", scratch / "venv")
        (scratch / "adapter.c").write_text("int cuInit(int); int start(void) { return cuInit(0); }")
        lab.check("gcc", "-shared", "-fPIC", scratch / "adapter.c", "-o", prefix / "lib/libur_adapter_cuda.so.0")
        machine = Machine(scratch).add_gpu(CARD, 0x2330, "nvidia", vendor=0x10DE)
        sandbox = lab.with_pocl().having(VIRTUAL_ENV=prefix).mounting(machine.mounts)
        assert "cuInit" in diagnosis(sandbox, "cuda-hip-adapter", "fail")["evidence"][0]
        diagnosis(sandbox.having(SLURM_JOB_ID=1, CUDA_VISIBLE_DEVICES=0), "cuda-hip-adapter", "fail")

    def test_level_zero_driver_that_crashes(self, lab, scratch):
        crashing = tiny_driver.write(scratch / "libcrash.so", tiny_driver.SEGFAULT)
        result = lab.with_gpus(1).using("2025.3.2").having(ZE_ENABLE_ALT_DRIVERS=crashing).list()
        assert result.problems == [("devices-found", "fail")]
        assert "Level Zero driver crashed (SIGSEGV)" in result.finding("devices-found")["summary"]
        assert [device["backend"] for device in result.report["devices"]] == ["opencl"]


class TestRegistration:
    def test_condas_loader_hides_the_gpu(self, lab):
        sandbox = lab.with_gpus(1).having(CONDA_PREFIX=ICPX["2025.3"])
        finding = diagnosis(sandbox, "conda-icd", "warn")
        assert "tried here: works" in finding["fix"]
        assert_healthy(advised(sandbox, finding))

    def test_vendors_variable_hides_the_gpu(self, lab, scratch):
        sandbox = lab.with_gpus(1).using("2025.3.2").having(OCL_ICD_VENDORS=scratch)
        assert_healthy(advised(sandbox, diagnosis(sandbox, "conda-icd", "warn")))

    @pytest.mark.parametrize(
        "library", ["/opt/gone/libintelocl.so", GPU_ICD, f"{GPU_ICD}\r"], ids=["dangling", "repeated", "crlf"]
    )
    def test_stale_entries(self, own_root, library):
        sandbox = own_root.with_gpus(1).using("2025.3.2")
        register(sandbox.root / "etc/OpenCL/vendors", "stale one", library)
        run_advice(sandbox, diagnosis(sandbox, "duplicate-icd", "warn"), r"sudo rm .*")
        assert_healthy(sandbox)

    def test_unregistered_gpu_driver(self, own_root):
        sandbox = own_root.with_gpus(1).using("2025.3.2")
        shutil.rmtree(sandbox.root / "etc/OpenCL")
        run_advice(sandbox, diagnosis(sandbox, "unregistered-icd", "warn"), r"sudo mkdir.*")
        assert_healthy(sandbox)

    @pytest.mark.parametrize("fault", [tiny_driver.SEGFAULT, tiny_driver.HANG], ids=["crash", "hang"])
    def test_one_driver_takes_the_listing_down(self, own_root, scratch, fault):
        sandbox = own_root.with_gpus(1).using("2025.3.2")
        register(sandbox.root / "etc/OpenCL/vendors", "bad", tiny_driver.write(scratch / "libbad.so", fault))
        finding = diagnosis(sandbox, "icd-crash", "fail", "--timeout", "3")
        assert "libbad.so" in finding["summary"]
        assert len(sandbox.list("--timeout", "3").report["devices"]) == 2
        run_advice(sandbox, finding, r"sudo rm \S+")
        assert_healthy(sandbox)

    def test_a_selector_that_avoids_the_crashing_driver(self, lab, scratch):
        vendors = register(scratch, "bad", tiny_driver.write(scratch / "libbad.so", tiny_driver.SEGFAULT))
        sandbox = lab.with_cards(B580, UHD770).using("2025.3.2").having(OCL_ICD_VENDORS=vendors)
        result = sandbox.having(ONEAPI_DEVICE_SELECTOR="level_zero:1").list()
        assert result.problems == [("icd-crash", "warn")]
        assert [device["selector"] for device in result.report["devices"]] == ["level_zero:1"]

    def test_what_setvars_registers_is_no_fault(self, lab):
        sandbox = lab.with_gpus(1).having(VIRTUAL_ENV=sys.prefix).mounting({sys.prefix: sys.prefix})
        assert_healthy(sandbox.having(OCL_ICD_FILENAMES=f"libalteracl.so:{GPU_ICD}"))


class TestFilters:
    def test_a_number_that_loses_the_card(self, lab):
        sandbox = (
            lab.with_cards(B580).with_pocl().using("2026.2.1").having(ONEAPI_DEVICE_SELECTOR="opencl:*;level_zero:1")
        )
        assert "level_zero:0" in diagnosis(sandbox, "device-selector", "fail")["fix"]

    @pytest.mark.parametrize("release", ["2024.2.1", "2025.3.2"])
    @pytest.mark.parametrize(
        ("value", "corrected"),
        [
            ("level_zero:gpu:1", "level_zero:1"),
            ("level_zero", "level_zero:*"),
            ("ext_oneapi_level_zero:*", "level_zero:*"),
            ('"level_zero:0"', "level_zero:0"),
            ("level_zero:0,opencl:0", "level_zero:0;opencl:0"),
            ("level_zero:7", None),
            ("", None),
        ],
    )
    def test_selector_mistakes(self, lab, release, value, corrected):
        sandbox = lab.with_gpus(2).using(release).having(ONEAPI_DEVICE_SELECTOR=value)
        mended = advised(sandbox, diagnosis(sandbox, "device-selector", "fail"))
        assert mended.variables.get("ONEAPI_DEVICE_SELECTOR") == corrected
        assert_healthy(mended)

    @pytest.mark.parametrize("release", ["2024.2.1", "2025.3.2"])
    def test_discarding_term_that_the_release_mishandles(self, lab, release):
        sandbox = lab.with_cards(B580, UHD770).using(release).having(ONEAPI_DEVICE_SELECTOR="*:*;!level_zero:1")
        mended = advised(sandbox, diagnosis(sandbox, "device-selector", "fail"))
        assert [device["id"] for device in mended.list().report["devices"]] == ["level_zero:0"]

    def test_valid_selector_names_what_it_hides(self, lab):
        sandbox = lab.with_cards(B580, UHD770).using("2025.3.2").having(ONEAPI_DEVICE_SELECTOR="level_zero:1")
        assert diagnosis(sandbox, "device-selector", "info")["devices"] == ["level_zero:0"]

    @pytest.mark.parametrize("value", ["Backend:level_zero", "DeviceType:cpu"])
    def test_allowlist(self, lab, value):
        sandbox = lab.with_gpus(1).using("2025.3.2").having(SYCL_DEVICE_ALLOWLIST=value)
        assert_healthy(advised(sandbox, diagnosis(sandbox, "device-selector", "fail")))

    @pytest.mark.parametrize("release", ["2024.2.1", "2025.3.2"])
    def test_obsolete_filter(self, lab, release):
        sandbox = lab.with_gpus(2).using(release).having(SYCL_DEVICE_FILTER="level_zero:gpu:1")
        mended = advised(sandbox, diagnosis(sandbox, "device-filter", "warn")).list()
        assert (mended.problems, [device["id"] for device in mended.report["devices"]]) == ([], ["level_zero:1"])

    @pytest.mark.parametrize("mask", ["5", "gpu0"])
    def test_affinity_mask_mistakes(self, lab, mask):
        sandbox = lab.with_gpus(2).using("2025.3.2").having(ZE_AFFINITY_MASK=mask)
        result = sandbox.list()
        assert [check for check, _ in result.problems] == ["affinity-mask"]
        assert_healthy(advised(sandbox, result.finding("affinity-mask")))

    def test_valid_affinity_mask(self, lab):
        diagnosis(lab.with_gpus(2).using("2025.3.2").having(ZE_AFFINITY_MASK="1"), "affinity-mask", "info")

    def test_flat_hierarchy_set_to_a_number(self, lab):
        sandbox = lab.with_gpus(1).using("2025.3.2").having(ZE_FLAT_DEVICE_HIERARCHY="1")
        assert_healthy(advised(sandbox, diagnosis(sandbox, "flat-hierarchy", "warn")))


class TestKernelAndContainers:
    """The real driver runs without simulation here, so it finds no GPU, as it would on these machines."""

    @pytest.fixture
    def sandbox(self, lab):
        return lab.with_pocl().using("2026.2.1")

    def test_not_in_the_render_group(self, lab, scratch):
        machine = Machine(scratch).add_gpu(CARD, 0xE20B, "xe").set_file("/etc/group", f"render:x:{RENDER_GID}:\n")
        sandbox = lab.using("2026.2.1").mounting(machine.mounts)
        assert "usermod -aG render" in diagnosis(sandbox.as_user(), "render-permission", "fail")["fix"]
        assert sandbox.as_user(RENDER_GID).list().finding("render-permission")["status"] == "pass"

    def test_in_the_group_but_not_logged_in_again(self, lab, scratch):
        machine = Machine(scratch).add_gpu(CARD, 0xE20B, "xe").set_file("/etc/group", f"render:x:{RENDER_GID}:tester\n")
        machine.set_file("/etc/passwd", "tester:x:1500:1500::/nonexistent:/bin/sh\n")
        assert (
            "newgrp render"
            in diagnosis(lab.using("2026.2.1").mounting(machine.mounts).as_user(), "render-permission", "fail")["fix"]
        )

    def test_kernel_too_old(self, sandbox, scratch):
        machine = (
            Machine(scratch).add_gpu(CARD, 0xE20B, None).set_file("/proc/sys/kernel/osrelease", "6.8.0-51-generic")
        )
        assert "Linux 6.12" in diagnosis(sandbox.mounting(machine.mounts), "kernel-too-old", "fail")["summary"]

    def test_nomodeset(self, sandbox, scratch):
        machine = Machine(scratch).add_gpu(CARD, 0x56A0, None).set_file("/proc/cmdline", "ro quiet nomodeset")
        machine.set_file("/proc/sys/kernel/osrelease", "6.8.0-51-generic")
        assert "nomodeset" in diagnosis(sandbox.mounting(machine.mounts), "kernel-too-old", "fail")["fix"]

    def test_passed_to_a_virtual_machine(self, sandbox, scratch):
        diagnosis(sandbox.mounting(Machine(scratch).add_gpu(CARD, 0xE20B, "vfio-pci").mounts), "kernel-too-old", "info")

    def test_legacy_igpu_alone(self, sandbox, scratch):
        machine = Machine(scratch).add_gpu(IGPU, 0x3E92, "i915")
        assert "legacy1" in diagnosis(sandbox.mounting(machine.mounts), "legacy-gpu", "warn")["fix"]

    def test_legacy_igpu_beside_a_working_card(self, lab, scratch):
        machine = Machine(scratch).add_gpu(IGPU, 0x3E92, "i915").add_gpu(CARD, 0xE20B, "xe")
        diagnosis(lab.with_cards(B580).using("2025.3.2").mounting(machine.mounts), "legacy-gpu", "info")

    def test_alchemist_on_xe(self, sandbox, scratch):
        machine = Machine(scratch).add_gpu(CARD, 0x56A0, "xe").set_file("/proc/cmdline", "xe.force_probe=56a0")
        assert diagnosis(sandbox.mounting(machine.mounts), "i915-vs-xe", "fail")["evidence"] == ["xe.force_probe=56a0"]

    def test_small_bar(self, sandbox, scratch):
        machine = Machine(scratch).add_gpu(CARD, 0xE20B, "xe", bar=256 * 2**20)
        diagnosis(sandbox.mounting(machine.mounts), "small-bar", "fail")
        assert (
            sandbox.mounting(machine.add_gpu(CARD, 0xE20B, "xe").mounts).list().finding("small-bar")["status"] == "pass"
        )

    def test_container_without_the_device(self, own_root, scratch):
        (own_root.root / ".dockerenv").touch()
        machine = Machine(scratch).add_gpu(CARD, 0xE20B, "xe", node=False)
        sandbox = own_root.with_pocl().using("2026.2.1").mounting(machine.mounts)
        assert "--device /dev/dri" in diagnosis(sandbox, "render-permission", "fail")["fix"]
        diagnosis(sandbox.having(SLURM_JOB_ID=1), "render-permission", "info")

    def test_a_container_with_one_of_two_cards_under_the_others_name(self, lab, scratch):
        machine = (
            Machine(scratch).add_gpu(CARD, 0xE20B, "xe", node=False).add_gpu("0000:04:00.0", 0x56A0, "i915", node=False)
        )
        # The null device stands in for the second card's node.
        for render, number in zip(sorted(machine.bus.glob("*/drm/*")), ("226:128", "1:3"), strict=True):
            (render / "dev").write_text(number)
        (machine.dri / "renderD128").symlink_to("/dev/null")
        sandbox = lab.with_cards(A770).using("2025.3.2").mounting(machine.mounts)
        assert diagnosis(sandbox, "render-permission", "info")["devices"] == [CARD]

    def test_container_without_by_path(self, own_root, scratch):
        (own_root.root / ".dockerenv").touch()
        machine = Machine(scratch).add_gpu(IGPU, 0xA780, "i915").add_gpu(CARD, 0xE20B, "xe")
        sandbox = own_root.with_cards(B580, UHD770).using("2025.3.2").mounting(machine.mounts)
        (machine.dri / "by-path").rmdir()
        diagnosis(sandbox, "container-by-path", "warn")
        (machine.dri / "by-path").mkdir()
        assert_healthy(sandbox)

    def test_wsl_without_dxg(self, sandbox, scratch):
        machine = Machine(scratch).set_file("/proc/sys/kernel/osrelease", "5.15.167.4-microsoft-standard-WSL2")
        assert "/dev/dxg" in diagnosis(sandbox.mounting(machine.mounts), "wsl", "warn")["summary"]

    def test_an_old_hang_is_only_noted(self, lab, scratch):
        machine = Machine(scratch).add_gpu(CARD, 0xE20B, "xe")
        (machine.bus / CARD / "devcoredump").mkdir()
        machine.set_file("/dev/kmsg", "3,900,5000,-;xe 0000:03:00.0: [drm] GT0: Engine reset: engine_class=ccs\n")
        finding = (
            lab.with_cards(B580)
            .using("2025.3.2")
            .mounting(machine.mounts)
            .probe("--select", "gpu-hang")
            .finding("gpu-hang")
        )
        assert (finding["status"], "Engine reset" in finding["evidence"][0]) == ("info", True)


def test_worth_knowing(lab):
    result = (
        lab.with_gpus(1).using("2025.3.2").having(SYCL_CACHE_PERSISTENT=1).probe("--select", "fp64,persistent-cache")
    )
    assert [finding["status"] for finding in result.report["findings"]] == ["info", "info"]
    assert [trial["outcome"] for trial in result.trials("cached-bundle")] == ["ok"]


class TestGates:
    def test_a_gpu_and_no_runtime_is_no_pass(self, lab):
        result = lab.with_gpus(1).probe("--ignore", "context-build")
        assert (result.status, result.report["untested"]) == (3, "SYCL was not tested, because no runtime was found.")

    @pytest.mark.parametrize("release", RELEASES)
    def test_the_base_install_launches_from_a_queue(self, lab, release):
        result = lab.with_pocl(2).using(release).probe()
        assert (result.status, [trial["outcome"] for trial in result.trials("queue-launch")]) == (0, ["ok", "ok"])

    def test_an_opencl_loader_with_no_driver(self, lab):
        result = (
            lab.using("2025.0.5").mounting({"/etc/OpenCL/vendors": None, f"{LIBRARIES}/intel-opencl": None}).probe()
        )
        assert result.finding("devices-found")["summary"] == "SYCL lists no device. No driver is installed."

    @pytest.mark.parametrize("command", [("probe",), ("app", "--run", "/lab/programs/global-queue")], ids=str)
    @pytest.mark.parametrize("size", ["4k", "16k", "128k"])
    def test_a_nearly_full_tmpdir_is_named(self, lab, command, size):
        sandbox = lab.with_pocl().having(LD_LIBRARY_PATH=f"{wheel('2025.3.2')}/lib", TMPDIR="/mnt")
        arguments = sandbox.command("python3", "-m", "syclcheck", *command)
        arguments[arguments.index("--unshare-uts") : 0] = ["--size", str(int(size[:-1]) * 1024), "--tmpfs", "/mnt"]
        result = execute(arguments, sandbox.environment)
        assert (result.status, "TMPDIR" in result.err) == (3, True), result.out

    @pytest.mark.parametrize("limit", range(1, 11))
    def test_too_few_processes_is_named(self, lab, limit):
        sandbox = lab.with_pocl().using("2026.2.1").as_user()
        result = sandbox.run("prlimit", f"--nproc={limit}", "python3", "-m", "syclcheck", "probe")
        assert result.status == 0 or (result.status, "ulimit -u" in result.err) == (3, True), result.out + result.err

    def test_drivers_write_no_log_or_dump_outside_the_scratch_folder(self, lab, scratch):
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
