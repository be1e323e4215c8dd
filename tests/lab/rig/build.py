"""Sets up the lab: `python -m tests.lab.rig.build`, as root on x86-64 Debian. What is already there is kept."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import tomli

from syclcheck import kernels
from tests.lab.rig.sandbox import CONTROLS, ICPX, LIBRARIES, POCL, ROOT, Sandbox, controls_for
from tests.support.wheels import LAB, PROJECT, RELEASES, install_under, once, pip_install, run, runtime

HERE = Path(__file__).parent
SHIMS = HERE / "shims"
TOOLS = {"mmdebstrap": "mmdebstrap", "bwrap": "bubblewrap", "g++": "g++", "git": "git", "zsh": "zsh", "fish": "fish"}
DRIVER_PACKAGES = "intel-ocloc,intel-opencl-icd,libze-intel-gpu1,libze1,libze-dev,opencl-c-headers,python3,g++"
OLD_PACKAGES = "intel-opencl-icd,libze1,libstdc++6"
NEIGHBOURS = "mesa-opencl-icd,pocl-opencl-icd"  # Clover, rusticl and PoCL 3.1.
CPU_DRIVER = "intel-opencl-rt==2026.2.1", "intel-cmplr-lib-rt==2026.2.1"
DPNP = "dpnp==0.20.*", "intel-sycl-rt==2026.2.1"
CYLLAMA = "cyllama-sycl==0.7.0"
PYTHONS = ("3.10", "3.13", "3.14", "3.15")
ONEDPL = ("2022.6.1", "2022.7.0")


def install_tools():
    if os.geteuid():
        sys.exit("The lab needs root, for mmdebstrap and bubblewrap.")
    if not shutil.which("micromamba"):
        sys.exit("The lab needs micromamba on PATH, for programs from conda-forge.")
    if missing := [package for tool, package in TOOLS.items() if not shutil.which(tool)]:
        run("apt-get", "update", "-qq")
        run("apt-get", "install", "-y", "-qq", *missing)


def main():
    install_tools()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda step: step(), (runtimes, debian_roots, conda_environments)))
    python_packages()
    real_programs()
    torch_layout()
    shims()
    controls()
    programs()


def runtimes():
    for release in RELEASES:
        runtime(release)
    with once("cpu", " ".join(CPU_DRIVER)) as folder:
        if folder:
            install_under(folder, *CPU_DRIVER)
    for version in ONEDPL:
        with once(f"onedpl-{version}") as folder:
            if folder:
                pip_install("--no-deps", "--prefix", folder, f"onedpl-devel=={version}")


def debian_roots():
    """Debian testing has a GPU driver that can simulate GPUs; Debian 12 has the old libraries."""
    for name, suite, variant, packages in (
        ("root", "forky", "essential", DRIVER_PACKAGES),
        ("old-root", "bookworm", "extract", OLD_PACKAGES),
        ("neighbours", "bookworm", "extract", NEIGHBOURS),
    ):
        with once(name, packages) as folder:
            if folder:
                run("apt-get", "update", "-qq")
                run(*mmdebstrap(suite, folder, f"--variant={variant}", f"--include={packages}"))


def mmdebstrap(suite, folder, *options):
    """The command, with this machine's own mirror and its checks of that."""
    sources = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Created-By: Packages").split()
    mirror = next(source for source in sources if source.endswith("/debian/"))
    same_checks = [f"--aptopt={line}" for line in run("apt-config", "dump").splitlines() if "Acquire::Check-" in line]
    return "mmdebstrap", "--quiet", *options, *same_checks, suite, folder, mirror


def conda_environments():
    wanted = {prefix: [f"dpcpp_impl_linux-64={release}"] for release, prefix in ICPX.items()}
    wanted[POCL] = ["pocl-cpu=7.1", "ocl-icd"]
    wanted |= {LAB / f"python-{version}": [f"python={version}"] for version in PYTHONS}
    for prefix, packages in wanted.items():
        with once(prefix.name, " ".join(packages)) as folder:
            if folder:
                run(
                    "micromamba",
                    "create",
                    "--quiet",
                    "--yes",
                    "--prefix",
                    folder,
                    "--channel",
                    "conda-forge",
                    *packages,
                )


def python_packages():
    """The base install's dependencies, for the root's own Python."""
    requirements = tomli.loads((PROJECT / "pyproject.toml").read_text())["project"]["dependencies"]
    version = os.readlink(ROOT / "usr/bin/python3").removeprefix("python")
    with once("site", f"{version} {requirements}") as folder:
        if folder:
            pip_install("--only-binary=:all:", f"--python-version={version}", "--target", folder, *requirements)
            Sandbox().check("python3", "-m", "compileall", "-q", folder)


def real_programs():
    """Each in an environment of the Python that conda brought. cyllama asks for no runtime, so it gets none."""
    for name, requirements in (("dpnp", DPNP), ("cyllama", [CYLLAMA])):
        with once(name, " ".join(requirements)) as folder:
            if folder:
                run(LAB / "python-3.13/bin/python", "-m", "venv", folder)
                run(folder / "bin/python", "-m", "pip", "install", "--quiet", "--no-compile", *requirements)


def torch_layout():
    """Empty libraries with the names and run paths of PyTorch's XPU wheel, from its .ci/manywheel/build_xpu.sh."""
    with once("torch-layout", recipe()) as folder:
        if not folder:
            return
        (folder / "lib").mkdir(parents=True)

        def library(name, own_folders, *linking):
            rpath = f"-Wl,--no-as-needed,--disable-new-dtags,-rpath,$ORIGIN/../../../..:{own_folders}"
            folders = f"-L{folder}/lib", f"-L{runtime('2025.3.2')}/lib"
            run("gcc", "-shared", "-xc", os.devnull, "-o", folder / name, rpath, *folders, *linking)

        library("lib/libtorch_xpu.so", "$ORIGIN", "-lsycl")
        library("lib/libtorch_global_deps.so", "$ORIGIN", "-lm")
        library("_C.so", "$ORIGIN:$ORIGIN/lib", "-ltorch_xpu")


def recipe(*sources):
    return "".join(Path(source).read_text() for source in (__file__, *sources))


def shims():
    with once("shims", recipe(*sorted(SHIMS.iterdir()))) as folder:
        if folder:
            folder.mkdir()

            def library(compiler, source, *linking):
                output = folder / f"{Path(source).stem}.so"
                Sandbox().check(*compiler, "-w", "-shared", "-fPIC", SHIMS / source, "-o", output, *linking)

            cxx, linked = ("g++", "-std=c++20"), "-Wl,-Bsymbolic,--no-as-needed"
            library(["gcc"], "faulty_icd.c")
            library(["gcc"], "unlike_gpus.c", "-Wl,--no-as-needed", f"{LIBRARIES}/libze_intel_gpu.so.1")
            library(cxx, "executing_level_zero.cpp", linked, "/lab/shims/unlike_gpus.so")
            library(cxx, "executing_opencl.cpp", linked)
            link_what_the_root_lacks("old-root", folder / "old-ocloc", "libocloc.so")
            link_what_the_root_lacks("neighbours", folder / "neighbours")


def link_what_the_root_lacks(source, folder, *also):
    """Makes a folder for LD_LIBRARY_PATH, by which Debian 12's libraries load in the lab's root."""
    folder.mkdir()
    for library in (LAB / source).glob("**/x86_64-linux-gnu/lib*.so*"):
        if library.name in also or not (ROOT / LIBRARIES[1:] / library.name).exists():
            (folder / library.name).unlink(missing_ok=True)
            (folder / library.name).symlink_to(library)


def controls():
    """The shipped reproducers, built by g++ against each release's own headers and library."""
    sources = [Path(kernels.path(kernels.REPRODUCERS[check])) for check in CONTROLS]
    with once("controls", recipe(HERE / "embedded_kernel.cpp", *sources) + str(RELEASES)) as folder:
        if not folder:
            return
        folder.mkdir()
        (folder / "empty.cl").write_text("kernel void empty() {}\n")
        to_spirv = "-q", "-spv_only", "-device", "tgllp", "-output_no_suffix", "-out_dir", folder, "-output", "empty"
        Sandbox().check("ocloc", "-file", folder / "empty.cl", *to_spirv)

        def build(release):
            # The 2024 wheels have no headers.
            include = (ICPX["2024.2"] if release < "2025" else runtime(release)) / "include"
            compiler = "g++", "-std=c++17", "-w", f"-I{include}", f"-I{include}/sycl"
            kernel, library = folder / f"kernel-{release}.o", runtime(release) / "lib"
            run(*compiler, f'-DKERNEL_FILE="{folder}/empty.spv"', "-c", HERE / "embedded_kernel.cpp", "-o", kernel)
            for check in controls_for(release):
                source = kernels.path(kernels.REPRODUCERS[check])
                linking = f"-L{library}", f"-Wl,-rpath-link,{library}", "-lsycl"
                run(*compiler, source, kernel, "-o", folder / f"{check}-{release}", *linking)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(build, RELEASES))


def icpx(release, *arguments):
    """Leaves out the last of conda's flags, the RPATH."""
    prefix = ICPX[release]
    return prefix / "bin/icpx", "-fsycl", "-w", *arguments, *kernels.conda_flags(str(prefix))[:-1]


def programs():
    """Users' programs, for `syclcheck app`. They have no RPATH, so each test chooses their runtime."""
    sources = {path.stem: path for path in sorted((HERE / "programs").iterdir())}
    with once("programs", recipe(*sources.values())) as folder:
        if not folder:
            return
        folder.mkdir()
        old, new = (f"-I{next((LAB / f'onedpl-{version}').glob('**/include'))}" for version in ONEDPL)
        builds = {
            "global-queue": ("2025.3", sources["global_queue"]),
            "libglobal-queue.so": ("2025.3", "-shared", "-fPIC", sources["global_queue"]),
            "computes": ("2025.3", sources["computes"]),
            "queue-in-main": ("2025.3", sources["queue_in_main"]),
            "onedpl-old": ("2024.2", old, sources["includes_onedpl"]),
            "onedpl-old-cured": ("2024.2", old, "-DONEDPL_USE_PREDEFINED_POLICIES=0", sources["includes_onedpl"]),
            "onedpl-new": ("2024.2", new, sources["includes_onedpl"]),
            "onedpl-new-own-queue": ("2024.2", new, "-DOWN_QUEUE", sources["includes_onedpl"]),
        }
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(lambda name: run(*icpx(*builds[name], "-o", folder / name)), builds))
        ahead_of_time = "-fsycl-targets=intel_gpu_bmg_g21", sources["queue_in_main"], "-o", folder / "for-battlemage"
        Sandbox().check(*icpx("2025.3", *ahead_of_time))


if __name__ == "__main__":
    main()
