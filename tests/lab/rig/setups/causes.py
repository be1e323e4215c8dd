"""Broken machines on which it is easy to name the wrong cause, or to offer a cure that is none."""

from tests.lab.rig.machines import RENDER_GID, Machine, copy_of_wheel, remove
from tests.lab.rig.sandbox import B580, LIBRARIES, UHD770, wheel
from tests.lab.rig.setups.table import (
    AMD,
    CARD,
    CPU_MACHINE,
    LAB_ROOT,
    LIST,
    NVIDIA,
    PROBE,
    SECOND_B580,
    add,
    cards,
    gpus,
    in_docker,
    only,
    own_root,
    setup,
    with_adapters,
)
from tests.lab.rig.setups.untidy import RUSTICL, beside
from tests.support import tiny_driver
from tests.support.wheels import LAB, run

WANTS_A_GPU = ("probe", "--expect", "gpu")
DPNP = gpus(1).having(VIRTUAL_ENV="/lab/dpnp")

# What only elimination finds

add(
    "variable-that-breaks-builds",
    gpus(2).having(SYCL_PROGRAM_APPEND_COMPILE_OPTIONS="-ze-exp-register-file-size=7"),
    "environment:fail context-build:fail",
    PROBE,
)
add("variable-that-ends-the-process", gpus(1).having(SYCL_PI_TRACE=1), "environment:fail", PROBE)
add(
    "two-variables-one-behind-the-other",
    gpus(1).having(SYCL_CACHE_IN_MEM="true", IGC_ForceOCLSIMDWidth=7),
    "environment:fail context-build:fail",
    PROBE,
)
add("gpus-that-compute-nothing", LAB_ROOT.with_idle_gpus(1).using("2025.3.2"), "context-build:fail", PROBE)
add(
    "bad-variable-and-a-hidden-gpu",
    cards(B580, SECOND_B580).having(ONEAPI_DEVICE_SELECTOR="level_zero:1", SYCL_QUEUE_THREAD_POOL_SIZE=0),
    "environment:fail context-build:fail",
    PROBE,
)


@setup("environment:fail expectations:fail", ("probe", "--expect", "level_zero:gpu"))
def library_folder_with_a_foreign_umf(scratch):
    (scratch / "libumf.so.1").symlink_to(f"{LIBRARIES}/libz.so.1")
    return gpus(1, "2026.2.1").having(LD_LIBRARY_PATH=f"/usr/local/lib:{scratch}:/opt")


@setup("environment:fail", PROBE)
def adapter_that_crashes_as_it_loads(scratch):
    prefix = copy_of_wheel("2025.3.2", scratch / "venv")
    tiny_driver.write(prefix / "lib/libur_adapter_cuda.so.0", tiny_driver.SEGFAULT)
    return gpus(1).having(VIRTUAL_ENV=prefix)


# Libraries

add(
    "dpnp-with-last-years-libraries",
    cards(B580).having(VIRTUAL_ENV="/lab/dpnp", LD_LIBRARY_PATH=f"{wheel('2025.3.2')}/lib"),
    "mixed-runtimes:fail",
    PROBE,
)
add("dpnp-with-opencl-alone", DPNP.having(ONEAPI_DEVICE_SELECTOR="opencl:*"), "device-selector:fail", PROBE)
add("dpnp-with-one-gpu-of-two", DPNP, "expectations:fail", ("probe", "--expect", "gpu>=2"))
add("only-device-takes-no-spirv", beside(LAB_ROOT.using("2026.2.1"), RUSTICL), "context-build:fail", PROBE)


@setup("adapter-dependency:fail", PROBE)
def dpnp_with_no_umf_and_a_cpu(scratch):
    run("cp", "-al", LAB / "dpnp", scratch / "env")
    remove(scratch / "env/lib", "libumf*")
    return gpus(1).having(VIRTUAL_ENV=scratch / "env", OCL_ICD_FILENAMES=scratch / "env/lib/libintelocl.so")


@setup("adapter-dependency:fail", PROBE)
def no_v2_adapter_for_a_card_that_needs_it(scratch):
    remove(copy_of_wheel("2026.2.1", scratch / "venv") / "lib", "*_v2*")
    return cards(B580).having(VIRTUAL_ENV=scratch / "venv")


@setup("damaged-library:fail", PROBE)
def compiler_that_is_cut_short(scratch):
    sandbox = own_root(scratch)
    library = (sandbox.root / LIBRARIES[1:] / "libigc.so.2").resolve()
    start = library.read_bytes()[: 2**20]
    library.unlink()
    library.write_bytes(start)
    return sandbox.with_gpus(1).using("2025.3.2")


def runtime_that_cannot_trace(scratch, release):
    """As Blender's cannot. The variable's name is spoilt in a copy of libsycl."""
    library = copy_of_wheel(release, scratch / "venv") / "lib/libsycl.so.8"
    content = library.read_bytes().replace(b"SYCL_UR_TRACE", b"SYCL_NO_TRACE")
    library.unlink()
    library.write_bytes(content)
    return cards(B580, SECOND_B580).having(VIRTUAL_ENV=scratch / "venv")


add("no-trace-2025.0", lambda s: runtime_that_cannot_trace(s, "2025.0.5"), "device0-only-build:fail", PROBE)
add("no-trace-2025.1", lambda s: runtime_that_cannot_trace(s, "2025.1.0"), command=PROBE)


@setup("expectations:error", WANTS_A_GPU)
def release_from_2023(scratch):
    (scratch / "lib").mkdir()
    (scratch / "lib/libsycl.so.6").touch()
    return gpus(1).having(VIRTUAL_ENV=scratch)


# Several GPUs

add("two-b580s-on-v2", cards(B580, SECOND_B580), "multi-gpu-buffer:fail", PROBE)
add(
    "defects-of-gpus-in-a-cpu-job",
    cards(B580, UHD770, release="2026.2.1").with_pocl(),
    "multi-gpu-buffer:warn ocloc-mixed-gpus:warn",
    ("probe", "--expect", "cpu"),
)
add(
    "copy-between-opencl-gpus-2025.0",
    gpus(2, "2025.0.5").having(ONEAPI_DEVICE_SELECTOR="opencl:*"),
    "peer-copy:fail",
    only("peer-copy"),
)

# Filters

add(
    "selector-for-a-gpu-that-is-not-there",
    CPU_MACHINE.having(ONEAPI_DEVICE_SELECTOR="gpu"),
    "device-selector:fail",
    LIST,
    True,
)
add(
    "selector-that-hides-what-is-expected",
    cards(B580, release="2026.2.1").with_pocl().having(ONEAPI_DEVICE_SELECTOR="*:cpu"),
    "device-selector:fail expectations:fail",
    WANTS_A_GPU,
    True,
)
TWO_TILES = {"ProductFamilyOverride": "pvc", "HardwareInfoOverride": "8x8x8", "CreateMultipleSubDevices": 2}
add(
    "mask-of-a-tile-where-tiles-are-devices",
    LAB_ROOT.with_idle_gpus(1).using("2025.3.2").having(**TWO_TILES, ZE_AFFINITY_MASK="0.0"),
    "affinity-mask:fail",
    LIST,
    True,
)

# The chain of causes, for each maker


@setup("render-permission:fail")
def no_permission_and_xe_forced(scratch):
    machine = Machine(scratch).add_gpu(CARD, 0x56A0, "xe").set_file("/proc/cmdline", "xe.force_probe=56a0")
    return (
        LAB_ROOT.using("2026.2.1")
        .as_user()
        .mounting(machine.set_file("/etc/group", f"render:x:{RENDER_GID}:\n").mounts)
    )


def of_another_maker(backend, driver, base=lambda scratch: LAB_ROOT, **details):
    def build(scratch):
        vendor, pci_id = (NVIDIA, 0x2684) if backend == "cuda" else (AMD, 0x744C)
        machine = Machine(scratch).add_gpu(CARD, pci_id, driver, vendor=vendor, **details)
        sandbox = base(scratch).with_pocl().having(VIRTUAL_ENV=with_adapters(scratch, backend))
        return sandbox.mounting(machine.mounts)

    return build


add("nvidia-with-no-kernel-driver", of_another_maker("cuda", None), "kernel-too-old:fail", PROBE)
add("nvidia-on-nouveau", of_another_maker("cuda", "nouveau"), "kernel-too-old:fail")
add("nvidia-not-passed-to-docker", of_another_maker("cuda", "nvidia", in_docker), "render-permission:fail")
add("amd-with-no-kernel-driver", of_another_maker("hip", None), "kernel-too-old:fail")
add("amd-with-no-permission", of_another_maker("hip", "amdgpu", lambda _: LAB_ROOT.as_user()), "render-permission:fail")
add("amd-with-no-rocm", of_another_maker("hip", "amdgpu"), "cuda-hip-adapter:fail", PROBE)


@setup("space-in-path:fail", PROBE)
def cpu_driver_under_a_path_with_a_space(scratch):
    run("cp", "-al", LAB / "dpnp", environment := scratch / "my env")
    return LAB_ROOT.having(VIRTUAL_ENV=environment, OCL_ICD_FILENAMES=environment / "lib/libintelocl.so")


# Two things at once

add(
    "one-gpu-on-two-backends-is-not-two",
    gpus(1).having(ONEAPI_DEVICE_SELECTOR="level_zero:0"),
    "expectations:fail",
    ("probe", "--expect", "gpu>=2"),
)
add("bad-variable-and-no-gpu", CPU_MACHINE.having(SYCL_PI_TRACE=1), "environment:fail expectations:fail", WANTS_A_GPU)
add(
    "semicolon-in-the-library-path",
    cards(B580).having(VIRTUAL_ENV="/lab/dpnp", LD_LIBRARY_PATH=f"/opt;{wheel('2025.3.2')}/lib"),
    "mixed-runtimes:fail",
    PROBE,
)


@setup("device-selector:fail icd-crash:warn", PROBE)
def wrong_selector_that_also_avoids_a_crashing_driver(scratch):
    vendors = tiny_driver.registered(scratch, tiny_driver.SEGFAULT)
    return cards(B580).having(OCL_ICD_VENDORS=vendors, ONEAPI_DEVICE_SELECTOR="level_zero:4")


@setup("environment:fail icd-crash:fail context-build:fail", PROBE)
def crashing_driver_and_a_bad_variable(scratch):
    vendors = tiny_driver.registered(scratch, tiny_driver.SEGFAULT)
    return cards(B580).having(OCL_ICD_VENDORS=vendors, SYCL_QUEUE_THREAD_POOL_SIZE=0)
