"""Machines whose runtime and driver are in order, or not, under an application of the user's."""

import os
import shutil

from tests.lab.rig.machines import copy_of_wheel, remove
from tests.lab.rig.sandbox import B580, ROOT
from tests.lab.rig.setups.table import LAB_ROOT, PROBE, add, cards, gpus, setup
from tests.support.wheels import LAB, run

TORCH_IMPORT = """
import ctypes, os
ctypes.CDLL(os.path.join(__path__[0], "lib/libtorch_global_deps.so"), ctypes.RTLD_GLOBAL)
ctypes.CDLL(os.path.join(__path__[0], "_C.so"))
"""


def copy_of_environment(name, scratch):
    """Of hard links, which is safe under pip: it unlinks a file before it writes one."""
    run("cp", "-al", LAB / name, scratch / "env")
    return scratch / "env"


def virtual_environment(scratch):
    """Of the root's own Python, with a runtime in it."""
    prefix = copy_of_wheel("2025.3.2", scratch / "env")
    next(prefix.glob("lib/python*")).rename(prefix / "lib" / os.readlink(ROOT / "usr/bin/python3"))
    (prefix / "bin").mkdir(exist_ok=True)
    (prefix / "bin/python").symlink_to("/usr/bin/python3")
    (prefix / "pyvenv.cfg").write_text("home = /usr/bin\n")
    return prefix


def install(prefix, name, release, *requirements):
    """Records what lies in the package's folder, as an installer would."""
    site = next(prefix.glob("lib/python*/site-packages"))
    (site / name).mkdir(exist_ok=True)
    (site / name / "__init__.py").touch()
    (info := site / f"{name}-{release}.dist-info").mkdir()
    (info / "METADATA").write_text("".join(f"Requires-Dist: {each}\n" for each in requirements))
    (info / "RECORD").write_text("".join(f"{path.relative_to(site)},,\n" for path in (site / name).rglob("*.*")))
    (info / "INSTALLER").write_text("pip\n")


def with_torch_layout(scratch, pin="2025.3.2"):
    prefix = virtual_environment(scratch)
    package = shutil.copytree(LAB / "torch-layout", next(prefix.glob("lib/python*/site-packages")) / "torch")
    (package / "__init__.py").write_text(TORCH_IMPORT)
    install(prefix, "torch", "2.11.0+xpu", f"intel-sycl-rt=={pin}")
    return prefix


def with_cpu_torch(scratch):
    install(prefix := virtual_environment(scratch), "torch", "2.11.0+cpu")
    return cards(B580).having(VIRTUAL_ENV=prefix)


add("torch-xpu", lambda scratch: cards(B580).having(VIRTUAL_ENV=with_torch_layout(scratch)), command=PROBE)


def with_triton(scratch):
    """The lab's root has g++ and Level Zero's headers, but not Python's."""
    prefix = with_torch_layout(scratch)
    (next(prefix.glob("lib/python*/site-packages")) / "triton/backends/intel").mkdir(parents=True)
    return cards(B580).having(VIRTUAL_ENV=prefix)


add("triton-without-headers", with_triton, "triton-build-deps:warn", PROBE)
add("torch-cpu-beside-a-card", with_cpu_torch, "wrong-torch-wheel:fail", PROBE)
add("torch-cpu-in-a-cpu-job", lambda s: with_cpu_torch(s).with_pocl(), command=("probe", "--expect", "cpu"))
add(
    "torch-with-a-pin-that-does-no-harm",
    lambda scratch: cards(B580).having(VIRTUAL_ENV=with_torch_layout(scratch, "2025.3.1")),
    "wheel-mismatch:warn",
    PROBE,
)
add(
    "cyllama-with-no-runtime",
    LAB_ROOT.with_cards(B580).having(VIRTUAL_ENV="/lab/cyllama"),
    "missing-library:fail",
    PROBE,
)


@setup("missing-library:fail", PROBE)
def dpnp_with_a_library_gone(scratch):
    remove((prefix := copy_of_environment("dpnp", scratch)) / "lib", "libmkl_sycl_blas*")
    return cards(B580).having(VIRTUAL_ENV=prefix)


@setup("missing-library:fail package-run:fail", ("app", "--run", "torch"))
def torch_with_no_libsycl(scratch):
    remove((prefix := with_torch_layout(scratch)) / "lib", "libsycl.*")
    return cards(B580).having(VIRTUAL_ENV=prefix)


@setup("", ("app", "--run", "plain"))
def package_with_no_recipe(scratch):
    install(prefix := virtual_environment(scratch), "plain", "1.0")
    return cards(B580).having(VIRTUAL_ENV=prefix)


COMPUTES = ("app", "--run", "--", "/lab/programs/computes")
WITH_LIBSYCL = gpus(1).having(LD_LIBRARY_PATH="/lab/sycl-2025.3.2/lib")
add("command-that-works", WITH_LIBSYCL, command=COMPUTES)
add(
    "command-that-fails-by-a-selector",
    WITH_LIBSYCL.having(ONEAPI_DEVICE_SELECTOR="level_zero:4"),
    "device-selector:fail command-failed:fail",
    COMPUTES,
)
