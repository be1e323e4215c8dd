"""Machines on which programs work, though much on them is odd. `probe` must exit 0 on each."""

from tests.lab.rig.machines import Machine, copy_of_wheel
from tests.lab.rig.sandbox import B580, GPU_OPENCL, LIBRARIES, MAX1550, UHD770, wheel
from tests.lab.rig.setups.table import (
    AMD,
    CARD,
    CPU_MACHINE,
    IGPU,
    NVIDIA,
    SECOND_CARD,
    add,
    cards,
    faulty_pocl,
    gpus,
    in_docker,
    own_root,
    under_wsl,
    with_adapters,
)
from tests.support import tiny_driver
from tests.support.tiny_driver import register
from tests.support.wheels import LAB

UNTIDY = []
CLOVER, RUSTICL, OLD_POCL = "libMesaOpenCL.so.1", "libRusticlOpenCL.so.1", "libpocl.so.2"
NEIGHBOURS_DATA = (
    "/usr/lib/clc",
    "/usr/lib/llvm-15",
    "/usr/share/pocl",
    f"{LIBRARIES}/pocl",
    f"{LIBRARIES}/gallium-pipe",
)
GPU = ("--expect", "gpu")


def untidy(name, build, warnings="", *options):
    UNTIDY.append(name)
    add(name, build, " ".join(f"{check}:warn" for check in warnings.split()), ("probe", *options))


def untidy_setup(*details):
    return lambda build: untidy(build.__name__.replace("_", "-"), build, *details)


def beside(sandbox, *drivers, **variables):
    """Debian 12's own builds of these OpenCL drivers. Mesa's run on the CPU, which they show only when told to."""

    def build(scratch):
        for number, driver in enumerate([*drivers, GPU_OPENCL]):
            register(scratch / "vendors", str(number), driver)
        data = {path: LAB / "neighbours" / path[1:] for path in NEIGHBOURS_DATA}
        found = {"LD_LIBRARY_PATH": "/lab/shims/neighbours", "OCL_ICD_VENDORS": scratch / "vendors"}
        return sandbox.mounting(data).having(**found, LP_CL=1, RUSTICL_ENABLE="llvmpipe", **variables)

    return build


# Other makers' OpenCL drivers

untidy("clover-beside-a-gpu-2024.1", beside(gpus(1, "2024.1.2"), CLOVER), "devices-found device0-only-build")
untidy("clover-beside-a-gpu-2025.0", beside(gpus(1, "2025.0.5"), CLOVER), "devices-found device0-only-build", *GPU)
untidy("old-pocl-beside-a-gpu-2024.2", beside(gpus(1, "2024.2.1"), OLD_POCL), "device0-only-build")
untidy("old-pocl-beside-a-gpu-2026.2", beside(gpus(1, "2026.2.1"), OLD_POCL), "", *GPU)
untidy("rusticl-as-a-gpu", beside(gpus(1, "2026.2.1"), RUSTICL, RUSTICL_DEVICE_TYPE="gpu"), "", *GPU)
untidy("three-neighbours", beside(gpus(2), CLOVER, RUSTICL, OLD_POCL))
untidy("pocl-beside-a-card", cards(B580, release="2026.2.1").with_pocl(2))
for fault in ("build-segfault", "build-abort"):
    untidy(
        f"neighbour-with-a-{fault}", lambda scratch, f=fault: faulty_pocl(scratch, f).with_cards(B580), "context-build"
    )


@untidy_setup()
def driver_for_32_bit_programs(scratch):
    content = bytearray(tiny_driver.write(scratch / "lib32.so", tiny_driver.SEGFAULT).read_bytes())
    content[4] = 1  # ELFCLASS32
    (scratch / "lib32.so").write_bytes(content)
    sandbox = own_root(scratch)
    register(sandbox.root / "etc/OpenCL/vendors", "i386", scratch / "lib32.so")
    return sandbox.with_gpus(1).using("2025.3.2")


@untidy_setup()
def toolkits_cpu_driver_with_no_setvars(scratch):
    (scratch / "libintelocl.so").hardlink_to(LAB / "cpu/lib/libintelocl.so")
    sandbox = own_root(scratch)
    register(sandbox.root / "etc/OpenCL/vendors", "intel64", scratch / "libintelocl.so")
    return sandbox.with_gpus(1).using("2025.3.2")


# Other makers' GPUs


def with_other_gpus(scratch):
    machine = Machine(scratch).add_gpu(CARD, 0xE20B, "xe").add_gpu(SECOND_CARD, 0x2684, "nvidia", vendor=NVIDIA)
    machine.add_gpu("0000:0e:00.0", 0x164E, "amdgpu", vendor=AMD)
    return cards(B580).having(VIRTUAL_ENV=with_adapters(scratch, "cuda", "hip")).mounting(machine.mounts)


untidy("adapters-with-no-sdk", with_other_gpus, "", *GPU)
untidy(
    "adapters-with-no-sdk-and-a-selector", lambda s: with_other_gpus(s).having(ONEAPI_DEVICE_SELECTOR="level_zero:*")
)

# Containers, schedulers and WSL


@untidy_setup("", "--expect", "cpu")
def cpu_job_in_docker_beside_a_card(scratch):
    machine = Machine(scratch).add_gpu(CARD, 0x56A0, "i915", bar=256 * 2**20, node=False)
    return in_docker(scratch).with_pocl().using("2026.2.1").mounting(machine.mounts)


def beside_another_jobs_card(scratch, driver, **details):
    machine = Machine(scratch).add_gpu(CARD, 0xE20B, "xe").add_gpu(SECOND_CARD, 0xE20B, driver, node=False, **details)
    return cards(B580).having(SLURM_JOB_ID=1).mounting(machine.mounts)


untidy("another-jobs-card-with-a-small-bar", lambda scratch: beside_another_jobs_card(scratch, "xe", bar=256 * 2**20))
untidy("another-jobs-card-with-no-driver", lambda scratch: beside_another_jobs_card(scratch, None), "", *GPU)
untidy("wsl-with-no-intel-gpu", lambda scratch: under_wsl(scratch, CPU_MACHINE))


@untidy_setup()
def docker_with_an_igpu_and_a_card(scratch):
    machine = Machine(scratch).add_gpu(IGPU, 0xA780, "i915").add_gpu("0000:05:00.0", 0x0BD5, "i915")
    (machine.dri / "by-path").rmdir()
    return in_docker(scratch).with_cards(MAX1550, UHD770).using("2025.3.2").mounting(machine.mounts)


@untidy_setup()
def lost_card_that_the_selector_leaves_out(scratch):
    machine = Machine(scratch).add_gpu(CARD, 0xE20B, "xe").add_gpu(SECOND_CARD, 0x56A0, None)
    return cards(B580).having(ONEAPI_DEVICE_SELECTOR="level_zero:0").mounting(machine.mounts)


@untidy_setup("", *GPU)
def lost_igpu_beside_a_card(scratch):
    return cards(B580).mounting(Machine(scratch).add_gpu(IGPU, 0xA780, None).add_gpu(CARD, 0xE20B, "xe").mounts)


# Variables


@untidy_setup()
def relative_paths(scratch):
    """The sandbox starts in the root folder."""
    relative = {"LD_LIBRARY_PATH": "lab/dpnp/lib", "OCL_ICD_FILENAMES": f".{GPU_OPENCL}"}
    return gpus(1).having(
        **relative, VIRTUAL_ENV="/lab/dpnp", OCL_ICD_VENDORS=scratch, ONEAPI_DEVICE_SELECTOR="opencl:*"
    )


VALIDATION = {"ZE_ENABLE_VALIDATION_LAYER": 1, "ZE_ENABLE_PARAMETER_VALIDATION": 1, "ZE_ENABLE_HANDLE_LIFETIME": 1}
untidy("validation-layer", gpus(1, "2026.2.1").having(**VALIDATION))
untidy("loader-debugging", gpus(1).having(LD_DEBUG="libs"))
untidy("adapter-debugging-2025.0", gpus(1, "2025.0.5").having(ZE_DEBUG=1, UR_L0_DEBUG=1), "device0-only-build")
untidy("own-trace-level", gpus(1, "2025.1.0").having(SYCL_UR_TRACE=1))
untidy("own-trace-log", gpus(1).having(UR_LOG_TRACING="level:error;output:stderr"))
untidy("both-caches-on", gpus(1).having(SYCL_CACHE_PERSISTENT=1, NEO_CACHE_PERSISTENT=1))
untidy("dead-library-folders", gpus(1).having(LD_LIBRARY_PATH="/gone::/usr/local/lib:", LD_PRELOAD="libm.so.6"))


@untidy_setup("mixed-runtimes")
def another_years_runtime_behind_dpnps(scratch):
    return gpus(1).having(VIRTUAL_ENV="/lab/dpnp", LD_LIBRARY_PATH=f"/lab/dpnp/lib:{wheel('2025.1.0')}/lib")


@untidy_setup()
def environment_with_a_space_in_its_path(scratch):
    return gpus(1).having(VIRTUAL_ENV=copy_of_wheel("2026.2.1", scratch / "my project/venv"))
