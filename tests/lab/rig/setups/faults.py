"""Healthy machines, and one that is broken for each check."""

import shutil
from functools import partial

from tests.lab.rig.machines import RENDER_GID, Machine, copy_of_wheel
from tests.lab.rig.sandbox import A770, B580, GPU_OPENCL, ICPX, LIBRARIES, MAX1550, UHD770, wheel
from tests.lab.rig.setups.table import (
    CARD,
    CPU_MACHINE,
    IGPU,
    LAB_ROOT,
    LIST,
    OLD_LIBRARIES,
    PROBE,
    SECOND_B580,
    add,
    cards,
    faulty_pocl,
    gpus,
    idle_gpu,
    in_docker,
    only,
    own_root,
    root_without,
    setup,
    under_wsl,
    wheel_without,
)
from tests.support import tiny_driver
from tests.support.tiny_driver import register

# Healthy machines

add("one-gpu", gpus(1, "2026.2.1"), command=PROBE)
add("two-like-gpus", gpus(2, "2026.2.1"), command=("probe", "--peer-copy", "--expect", "gpu>=2"))
add("two-cpus", LAB_ROOT.with_pocl(2).using("2026.2.1"), command=PROBE)
add("conda-runtime", LAB_ROOT.having(CONDA_PREFIX=ICPX["2025.3"]), command=PROBE)
add("opencl-but-no-runtime", LAB_ROOT.with_pocl(), command=PROBE)
add("unlike-gpus-that-share-no-images", cards(MAX1550, UHD770), command=only("ocloc-mixed-gpus"))
add("igpu-beside-a-card", cards(UHD770, B580), command=only("igpu-dgpu", "opencl-fallback"))
add("hidden-gpu", cards(B580, UHD770).having(ONEAPI_DEVICE_SELECTOR="level_zero:1"), command=PROBE)
add("gpu-through-opencl", gpus(1).having(ONEAPI_DEVICE_SELECTOR="opencl:*"), command=only("opencl-fallback"))
add("named-checks-with-nothing-to-say", gpus(1), command=only("gpu-hang", "affinity-mask", "persistent-cache"))
add("valid-affinity-mask", gpus(2).having(ZE_AFFINITY_MASK="1"))
add("persistent-cache", gpus(1).having(SYCL_CACHE_PERSISTENT=1), command=only("fp64", "persistent-cache"))
add(
    "two-tiles-as-two-devices",
    cards(MAX1550, MAX1550),
    command=(*only("device-identity", "flat-hierarchy"), "--expect", "gpu==2"),
)


@setup(command=PROBE)
def conda_runtime_with_an_old_libstdcxx_on_the_path(scratch):
    shutil.copy(OLD_LIBRARIES / "libstdc++.so.6", scratch)
    return LAB_ROOT.having(CONDA_PREFIX=ICPX["2025.3"], LD_LIBRARY_PATH=scratch)


@setup(command=PROBE)
def nvidia_server(scratch):
    server = Machine(scratch).add_gpu("0000:02:00.0", 0x2000, "ast", vendor=0x1A03)
    return CPU_MACHINE.mounting(server.add_gpu("0000:41:00.0", 0x2330, "nvidia", vendor=0x10DE).mounts)


@setup()
def cards_on_the_bus(scratch):
    machine = Machine(scratch).add_gpu(IGPU, 0xA780, "i915").add_gpu(CARD, 0xE20B, "xe")
    return cards(B580, UHD770).mounting(machine.mounts)


@setup(command=only("gpu-hang"))
def an_old_hang(scratch):
    machine = Machine(scratch).add_gpu(CARD, 0xE20B, "xe")
    (machine.bus / CARD / "devcoredump").mkdir()
    machine.set_file("/dev/kmsg", "3,900,5000,-;xe 0000:03:00.0: [drm] GT0: Engine reset: engine_class=ccs\n")
    return cards(B580).mounting(machine.mounts)


# Defects of runtimes and drivers

BOTH_DEFECTS = "device0-only-build:fail ocloc-mixed-gpus:fail"
add("b580-uhd770-2024.2", cards(B580, UHD770, release="2024.2.1"), "device0-only-build:fail", PROBE)
add("b580-uhd770-2025.0", cards(B580, UHD770, release="2025.0.5"), BOTH_DEFECTS, PROBE)
add("b580-uhd770-2026.2", cards(B580, UHD770, release="2026.2.1"), "multi-gpu-buffer:fail ocloc-mixed-gpus:fail", PROBE)
add("one-gpu-2025.0", gpus(1, "2025.0.5"), "device0-only-build:warn", PROBE)
add(
    "device0-masked-by-opencl",
    gpus(2, "2025.0.5").having(ONEAPI_DEVICE_SELECTOR="opencl:*"),
    "device0-only-build:warn",
    PROBE,
)
add("failing-pair-in-a-passing-whole", cards(MAX1550, A770, UHD770), "ocloc-mixed-gpus:fail", only("ocloc-mixed-gpus"))
add("wrong-numbers", gpus(2).having(LAB_FAULT="wrong-numbers"), "environment:fail context-build:fail", PROBE)
add("full-gpus", cards(B580, UHD770).having(LAB_FAULT="full"), command=PROBE)
add(
    "broken-shared-context",
    cards(B580, SECOND_B580).having(LAB_FAULT="shared-context"),
    "environment:fail multi-gpu-context-regression:fail",
    PROBE,
)
# With no shim, the V2 adapter really cannot make a context on simulated GPUs.
add(
    "adapter-that-makes-no-context",
    LAB_ROOT.with_idle_gpus(2).using("2025.3.2").having(SYCL_UR_USE_LEVEL_ZERO_V2=1),
    "level-zero-v2:fail",
    ("probe", "--ignore", "context-build"),
    mended_by_commands=True,
)
add("lost-copies", lambda scratch: faulty_pocl(scratch, "lose-copies"), "peer-copy:fail", only("peer-copy"))
for fault in ("build-segfault", "build-abort", "build-hang"):
    add(fault, lambda scratch, f=fault: faulty_pocl(scratch, f), "context-build:fail", ("probe", "--timeout", "4"))
add("assumed-unlike-gpus", LAB_ROOT, "ocloc-mixed-gpus:fail", ("probe", "--assume-gpus", "bmg-g21,adl-s"))
add("assumed-like-gpus", LAB_ROOT, command=("probe", "--assume-gpus", "20.1.0,20.1.0"))
add("assumed-unknown-gpu", LAB_ROOT, "ocloc-too-old:warn", ("probe", "--assume-gpus", "12.55.8,9.0.9"))
add(
    "debian-12s-ocloc",
    LAB_ROOT.having(LD_LIBRARY_PATH="/lab/shims/old-ocloc"),
    "ocloc-too-old:warn",
    ("probe", "--assume-gpus", "12.55.8,12.2.0"),
)
add("too-few-gpus", gpus(1), "expectations:fail", (*only("devices-found"), "--expect", "gpu>=2"))


@setup(command=only("ocloc-mixed-gpus"))
def no_ocloc(scratch):
    return root_without(scratch, "libocloc.so").with_cards(B580, UHD770).using("2025.3.2")


# Libraries

add("no-runtime-and-no-device", LAB_ROOT, "runtime-not-found:fail")
add("no-libur-loader", lambda scratch: wheel_without(scratch, "2025.3.2", "libur_loader*"), "runtime-not-found:fail")
add("no-umf", lambda scratch: wheel_without(scratch, "2025.1.0", "libumf*"), "adapter-dependency:fail")
add("no-opencl-adapter", lambda s: wheel_without(s, "2025.3.2", "libur_adapter_opencl*"), "adapter-dependency:warn")
add("no-opencl-loader", lambda s: idle_gpu(root=root_without(s, "libOpenCL.so*")), "adapter-dependency:warn")
add("no-gmmlib", lambda scratch: idle_gpu(root=root_without(scratch, "libigdgmm*")), "driver-parts-mismatch:fail")
add("no-igc", lambda scratch: idle_gpu(root=root_without(scratch, "libigc.so*")), "driver-parts-mismatch:fail", PROBE)
for release in ("2024.2.1", "2025.0.5", "2026.2.1", "2026.3.1"):
    for part, pattern in (("loader", "libze_loader.so*"), ("driver", "libze_intel_gpu.so*")):
        add(
            f"no-level-zero-{part}-{release[:6]}",
            lambda scratch, r=release, p=pattern: idle_gpu(r, root_without(scratch, p)),
            "no-level-zero:warn",
        )
add(
    "mixed-runtimes",
    gpus(1).having(LD_LIBRARY_PATH=f"/usr/local/lib:{wheel('2025.1.0')}/lib"),
    "mixed-runtimes:fail",
    mended_by_commands=True,
)
GONE = "/opt/gone/lib.so"
add("stale-driver-override", idle_gpu().having(ZE_ENABLE_ALT_DRIVERS=GONE), "no-level-zero:warn", LIST, True)
add("stale-adapter-override", idle_gpu().having(UR_ADAPTERS_FORCE_LOAD=GONE), "adapter-dependency:fail", LIST, True)
add(
    "opencl-loader-with-no-driver",
    LAB_ROOT.using("2025.0.5").mounting({"/etc/OpenCL/vendors": None, f"{LIBRARIES}/intel-opencl": None}),
    "devices-found:fail",
)


@setup("runtime-not-found:warn", mended_by_commands=True)
def toolkit_not_activated(scratch):
    copy_of_wheel("2025.3.2", scratch / "oneapi/compiler/2025.3")
    (scratch / "oneapi/setvars.sh").write_text("export LD_LIBRARY_PATH=/opt/intel/oneapi/compiler/2025.3/lib\n")
    return LAB_ROOT.with_idle_gpus(1).mounting({"/opt/intel/oneapi": scratch / "oneapi"})


@setup("no-level-zero:fail")
def no_driver_at_all_for_a_card(scratch):
    machine = Machine(scratch).add_gpu(CARD, 0xE20B, "xe")
    return root_without(scratch, "libze_*").with_pocl().using("2026.2.1").mounting(machine.mounts)


def with_an_old_loader(release, scratch):
    sandbox = root_without(scratch, "libze_loader.so*")
    shutil.copy(OLD_LIBRARIES / "libze_loader.so.1", sandbox.root / LIBRARIES[1:])
    return idle_gpu(release, sandbox)


add("level-zero-too-old", partial(with_an_old_loader, "2025.0.5"), "level-zero-too-old:warn")
add("level-zero-too-old-2026.3", partial(with_an_old_loader, "2026.3.1"), "level-zero-too-old:fail")


@setup("adapter-dependency:fail", mended_by_commands=True)
def toolkit_without_umf_on_the_path(scratch):
    prefix = copy_of_wheel("2025.1.0", scratch / "it's oneapi/compiler/2025.1")
    for folder, pattern in (("umf/0.10/lib", "libumf*"), ("tcm/1.3/lib", "libhwloc*")):
        (prefix.parents[1] / folder).mkdir(parents=True)
        for file in (prefix / "lib").glob(pattern):
            file.rename(prefix.parents[1] / folder / file.name)
    return LAB_ROOT.with_idle_gpus(1).having(LD_LIBRARY_PATH=prefix / "lib")


@setup("old-libstdcxx:fail", mended_by_commands=True)
def condas_old_libstdcxx(scratch):
    prefix = copy_of_wheel("2025.3.2", scratch / "conda")
    (prefix / "conda-meta").mkdir()
    shutil.copy(OLD_LIBRARIES / "libstdc++.so.6", prefix / "lib")
    return LAB_ROOT.with_idle_gpus(1).having(CONDA_PREFIX=prefix)


@setup("cuda-hip-adapter:fail")
def cuda_adapter_that_does_not_load(scratch):
    prefix = copy_of_wheel("2026.2.1", scratch / "venv")
    (scratch / "adapter.c").write_text("int cuInit(int); int start(void) { return cuInit(0); }")
    LAB_ROOT.check("gcc", "-shared", "-fPIC", scratch / "adapter.c", "-o", prefix / "lib/libur_adapter_cuda.so.0")
    machine = Machine(scratch).add_gpu(CARD, 0x2330, "nvidia", vendor=0x10DE)
    return CPU_MACHINE.having(VIRTUAL_ENV=prefix, SLURM_JOB_ID=1, CUDA_VISIBLE_DEVICES=0).mounting(machine.mounts)


@setup("devices-found:fail")
def level_zero_driver_that_crashes(scratch):
    return idle_gpu().having(ZE_ENABLE_ALT_DRIVERS=tiny_driver.write(scratch / "libcrash.so", tiny_driver.SEGFAULT))


# OpenCL registration


def also_registered(scratch, library):
    sandbox = own_root(scratch)
    register(sandbox.root / "etc/OpenCL/vendors", "stale one", library)
    return idle_gpu(root=sandbox)


def dying_driver(scratch, code):
    return also_registered(scratch, tiny_driver.write(scratch / "libbad.so", code))


add("condas-loader", LAB_ROOT.with_idle_gpus(1).having(CONDA_PREFIX=ICPX["2025.3"]), "conda-icd:warn", LIST, True)
add("vendors-variable", lambda scratch: idle_gpu().having(OCL_ICD_VENDORS=scratch), "conda-icd:warn", LIST, True)
for name, library in (("dangling", "/opt/gone/libintelocl.so"), ("repeated", GPU_OPENCL), ("crlf", f"{GPU_OPENCL}\r")):
    add(f"{name}-icd", lambda scratch, lib=library: also_registered(scratch, lib), "duplicate-icd:warn", LIST, True)
add("crashing-icd", lambda scratch: dying_driver(scratch, tiny_driver.SEGFAULT), "icd-crash:fail", LIST, True)
add(
    "hanging-icd", lambda scratch: dying_driver(scratch, tiny_driver.HANG), "icd-crash:fail", ("list", "--timeout", "3")
)
add(
    "crashing-icd-and-a-mask-that-crashes-a-good-one",
    lambda scratch: dying_driver(scratch, tiny_driver.SEGFAULT).having(ZE_AFFINITY_MASK="5"),
    "icd-crash:fail affinity-mask:fail",
)
add("what-setvars-registers", idle_gpu().having(OCL_ICD_FILENAMES=f"libalteracl.so:{GPU_OPENCL}"))


@setup("unregistered-icd:warn", mended_by_commands=True)
def unregistered_gpu_driver(scratch):
    sandbox = own_root(scratch)
    shutil.rmtree(sandbox.root / "etc/OpenCL")
    return idle_gpu(root=sandbox)


@setup("icd-crash:warn")
def selector_that_avoids_the_crashing_icd(scratch):
    vendors = tiny_driver.registered(scratch, tiny_driver.SEGFAULT)
    return cards(B580, UHD770).having(OCL_ICD_VENDORS=vendors, ONEAPI_DEVICE_SELECTOR="level_zero:1")


# Filters

SELECTOR_MISTAKES = {
    "two-colons": "level_zero:gpu:1",
    "no-device": "level_zero",
    "old-backend": "ext_oneapi_level_zero:*",
    "quotes": '"level_zero:0"',
    "comma": "level_zero:0,opencl:0",
    "no-such-number": "level_zero:7",
    "empty": "",
    "discarding": "*:*;!level_zero:1",
}
for release in ("2024.2.1", "2025.3.2"):
    for name, value in SELECTOR_MISTAKES.items():
        sandbox = cards(B580, UHD770, release=release).having(ONEAPI_DEVICE_SELECTOR=value)
        add(f"selector-{name}-{release[:6]}", sandbox, "device-selector:fail", mended_by_commands=True)
    sandbox = gpus(2, release).having(SYCL_DEVICE_FILTER="level_zero:gpu:1")
    add(f"obsolete-filter-{release[:6]}", sandbox, "device-filter:warn", mended_by_commands=True)
add(
    "selector-that-loses-the-card",
    cards(B580, release="2026.2.1").with_pocl().having(ONEAPI_DEVICE_SELECTOR="opencl:*;level_zero:1"),
    "device-selector:fail",
)
for name, value in (("invalid", "Backend:level_zero"), ("leaves-nothing", "DeviceType:cpu")):
    add(f"allowlist-{name}", gpus(1).having(SYCL_DEVICE_ALLOWLIST=value), "device-selector:fail", LIST, True)
for name, mask in (("no-such-gpu", "5"), ("invalid", "gpu0")):
    add(f"affinity-mask-{name}", gpus(2).having(ZE_AFFINITY_MASK=mask), "affinity-mask:fail", LIST, True)
add("affinity-mask-from-slurm", gpus(2).having(ZE_AFFINITY_MASK="5", SLURM_JOB_ID=1), "affinity-mask:fail")
add(
    "selector-whose-correction-picks-nothing", gpus(1).having(ONEAPI_DEVICE_SELECTOR="cuda:0:0"), "device-selector:fail"
)
add("hierarchy-set-to-a-number", gpus(1).having(ZE_FLAT_DEVICE_HIERARCHY="1"), "flat-hierarchy:warn", LIST, True)


# Kernels, permissions and containers


def on_the_bus(pci_id, driver, files=None, address=CARD, base=CPU_MACHINE, **details):
    def build(scratch):
        machine = Machine(scratch).add_gpu(address, pci_id, driver, **details)
        for path, text in (files or {}).items():
            machine.set_file(path, text)
        return base.mounting(machine.mounts)

    return build


KERNEL_6_8 = {"/proc/sys/kernel/osrelease": "6.8.0-51-generic"}
USER = LAB_ROOT.using("2026.2.1").as_user()
NOT_A_MEMBER = {"/etc/group": f"render:x:{RENDER_GID}:\n"}
NEW_MEMBER = {"/etc/group": f"render:x:{RENDER_GID}:tester\n", "/etc/passwd": "tester:x:1500:1500::/:/bin/sh\n"}
add("not-in-the-render-group", on_the_bus(0xE20B, "xe", NOT_A_MEMBER, base=USER), "render-permission:fail")
add("not-logged-in-again", on_the_bus(0xE20B, "xe", NEW_MEMBER, base=USER), "render-permission:fail")
add(
    "kernel-too-old",
    on_the_bus(0xE20B, None, KERNEL_6_8, base=LAB_ROOT.using("2025.3.2")),
    "kernel-too-old:fail",
    PROBE,
)
add("nomodeset", on_the_bus(0x56A0, None, KERNEL_6_8 | {"/proc/cmdline": "ro nomodeset"}), "kernel-too-old:fail")
add("passed-to-a-virtual-machine", on_the_bus(0xE20B, "vfio-pci"))
add("legacy-igpu-alone", on_the_bus(0x3E92, "i915", address=IGPU), "legacy-gpu:warn")
add("alchemist-on-xe", on_the_bus(0x56A0, "xe", {"/proc/cmdline": "xe.force_probe=56a0"}), "i915-vs-xe:fail")
add("small-bar", on_the_bus(0xE20B, "xe", bar=256 * 2**20), "small-bar:fail")
add("withheld-by-slurm", on_the_bus(0xE20B, "xe", base=CPU_MACHINE.having(SLURM_JOB_ID=1), node=False))


@setup()
def legacy_igpu_beside_a_working_card(scratch):
    return cards(B580).mounting(Machine(scratch).add_gpu(IGPU, 0x3E92, "i915").add_gpu(CARD, 0xE20B, "xe").mounts)


def with_firmware(*files):
    def build(scratch):
        sandbox = own_root(scratch)
        for file in ("regulatory.db", *files):
            (path := sandbox.root / "usr/lib/firmware" / file).parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        kernel = {"/proc/sys/kernel/osrelease": "6.14.0-15-generic"}
        return on_the_bus(0xE20B, None, kernel, base=sandbox.with_pocl().using("2026.2.1"))(scratch)

    return build


add("no-firmware", with_firmware("i915/dg2_guc_70.bin"), "gpu-firmware:fail")
add("firmware-but-no-kernel-driver", with_firmware("xe/bmg_guc_70.bin.zst"), "kernel-too-old:fail")


def in_flatpak(sandbox):
    (sandbox.root / ".flatpak-info").write_text("[Application]\nname=org.example.Renderer\n")
    return sandbox.with_pocl().using("2026.2.1").having(FLATPAK_ID="org.example.Renderer")


@setup("flatpak:fail")
def flatpak_without_the_device(scratch):
    return on_the_bus(0xE20B, "xe", base=in_flatpak(own_root(scratch)), node=False)(scratch)


@setup("flatpak:fail")
def flatpak_without_the_driver(scratch):
    return on_the_bus(0xE20B, "xe", base=in_flatpak(root_without(scratch, "libze_intel_gpu*")))(scratch)


@setup("render-permission:fail")
def container_without_the_device(scratch):
    return on_the_bus(0xE20B, "xe", base=in_docker(scratch).with_pocl().using("2026.2.1"), node=False)(scratch)


@setup()
def container_with_one_of_two_cards_under_the_others_name(scratch):
    machine = Machine(scratch).add_gpu(CARD, 0xE20B, "xe", node=False)
    machine.add_gpu("0000:04:00.0", 0x56A0, "i915", node=False)
    # The null device stands in for the second card's node.
    for render, number in zip(sorted(machine.bus.glob("*/drm/*")), ("226:128", "1:3"), strict=True):
        (render / "dev").write_text(number)
    (machine.dri / "renderD128").symlink_to("/dev/null")
    return cards(A770).mounting(machine.mounts)


def container_with_two_gpus(scratch, by_path):
    machine = Machine(scratch).add_gpu("0000:04:00.0", 0x56A0, "i915").add_gpu(CARD, 0xE20B, "xe")
    if not by_path:
        (machine.dri / "by-path").rmdir()
    return in_docker(scratch).with_cards(B580, A770).using("2025.3.2").mounting(machine.mounts)


add("container-without-by-path", lambda scratch: container_with_two_gpus(scratch, False), "container-by-path:warn")
add("container-with-by-path", lambda scratch: container_with_two_gpus(scratch, True))


add("wsl-with-a-gpu", lambda scratch: under_wsl(scratch, gpus(1)))


# Users' programs


def program(name, file, sandbox, problems="", run=False):
    command = ("app", *["--run"] * run, "--", f"/lab/programs/{file}")
    add(f"app-{name}", sandbox, problems, command)


def on_path(*folders):
    return LAB_ROOT.having(LD_LIBRARY_PATH=":".join(map(str, folders)))


ON_2025, ON_2024 = on_path(ICPX["2025.3"] / "lib"), on_path(ICPX["2024.2"] / "lib")
program("healthy", "queue-in-main", ON_2025, run=True)
program("global-queue", "global-queue", ON_2025, "global-queue:fail", run=True)
program("old-onedpl", "onedpl-old", ON_2024, "global-queue:fail", run=True)
program("another-years-runtime", "queue-in-main", on_path(f"{wheel('2024.2.1')}/lib"), "runtime-not-found:fail")
program("runtime-too-old", "queue-in-main", on_path(f"{wheel('2025.0.5')}/lib"), "runtime-not-found:fail")
program("no-code-for-the-device", "for-battlemage", ON_2025, "no-device-image:fail")


@setup("mixed-runtimes:fail", ("app", "--", "/lab/programs/queue-in-main"))
def app_mixed_runtimes(scratch):
    (scratch / "libur_loader.so.0").symlink_to(f"{wheel('2025.1.0')}/lib/libur_loader.so.0")
    return on_path(scratch, f"{wheel('2025.3.2')}/lib")
