"""Sets up the Windows lab: `python -m tests.windows.rig.build`, as root on x86-64 Debian. What is there is kept."""

import os
import shutil
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import tomli

from tests.lab.rig.build import install_tools, mmdebstrap
from tests.support.wheels import PROJECT, once, run, runtime_requirements
from tests.windows.rig.machine import CPU_DRIVER, PYTHON, RIG, ROOT, SYSTEM32, WINE_LIBRARY, Machine, in_root

SOURCES = Path(__file__).parent / "sources"
PACKAGES = "wine,wine64,gcc-mingw-w64-x86-64-win32,opencl-c-headers"
FOR_WINDOWS = "--platform=win_amd64", "--python-version=3.12", "--only-binary=:all:"
RELEASES = ("2024.2.1", "2025.0.5", "2025.1.0", "2025.3.2", "2026.2.1", "2026.3.1")
WITH_DEVICE0_DEFECT = ("2024.2.1", "2025.0.5")
CPU = "intel-opencl-rt==2026.2.1"
# Each is a virtual environment.
ENVIRONMENTS = {
    **{f"sycl-{release}": runtime_requirements(release) for release in RELEASES},
    "dpctl-2025": ["dpctl==0.18.3", "intel-sycl-rt==2025.0.5"],
    "dpctl-2026": ["dpctl==0.22.1", "intel-sycl-rt==2026.2.1"],
    "dpnp": ["dpnp==0.20.0", "intel-sycl-rt==2026.2.1"],
}
# For the pip lines of the advice, which run with no network.
TO_MEND_WITH = "intel-cmplr-lib-rt==2026.2.1", "intel-cmplr-lib-ur==2025.0.5", "onemkl-sycl-blas==2026.2.0"
# Linux's pip reads markers as Linux would, so what only Windows needs is named.
TEST_TOOLS = "pip", "pytest", "hypothesis", "jsonschema", "colorama", "pefile"
VISUAL_CPP = ("msvcp140*.dll", "vcruntime140*.dll", "concrt140.dll")
HIGH_INTEGRITY, MEDIUM_INTEGRITY = (level.to_bytes(4, "little") for level in (0x3000, 0x2000))
SID_OF_AN_INTEGRITY_LEVEL = bytes([1, 1, 0, 0, 0, 0, 0, 16])


def main():
    install_tools()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda step: step(), (wine, pythons, wheels)))
    machine()
    environments()
    tools()


def step(name, recipe=""):
    return once(f"windows/{name}", recipe)


def wine():
    """Debian 13 has Wine 10. Under Debian 12's Wine 8, Python dies when its output goes to a file."""
    with step("root", PACKAGES) as folder:
        if folder:
            run("apt-get", "update", "-qq")
            run(*mmdebstrap("trixie", folder, "--variant=essential", f"--include={PACKAGES}"))
    with step("not-elevated", PACKAGES) as folder:
        if folder:
            folder.mkdir()
            code = (ROOT / WINE_LIBRARY).read_bytes()
            level = code.index(HIGH_INTEGRITY, sid := code.index(SID_OF_AN_INTEGRITY_LEVEL))
            assert level - sid < 64, "Wine no longer writes its level of integrity beside that SID"
            (folder / "ntdll.so").write_bytes(code[:level] + MEDIUM_INTEGRITY + code[level + 4 :])


def from_conda(folder, *packages):
    options = "--quiet", "--yes", "--always-copy", "--platform=win-64", "--override-channels", "--channel=conda-forge"
    run("micromamba", "create", *options, "--prefix", folder, *packages, env=os.environ | {"CONDA_OVERRIDE_WIN": "10"})
    for of_linux in ("lib", "bin"):  # micromamba lays pip out for Linux, and Windows cannot have lib beside Lib.
        shutil.rmtree(folder / of_linux, ignore_errors=True)


def install(prefix, *requirements):
    """In the layout that pip makes on Windows."""
    site = prefix / "Lib/site-packages"
    run(
        sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", *FOR_WINDOWS, "--target", site, *requirements
    )
    if (site / "Library").exists():
        (site / "Library").rename(prefix / "Library")


def dependencies():
    return [
        each.partition(";")[0]
        for each in tomli.loads((PROJECT / "pyproject.toml").read_text())["project"]["dependencies"]
    ]


def pythons():
    for name, packages in (("conda", ["python=3.12"]), ("old-visual-cpp", ["vc14_runtime=14.29"])):
        with step(name, str(packages)) as folder:
            if folder:
                from_conda(folder, *packages)
    with step("powershell", "7.5") as folder:
        if folder:  # For Linux: it reads the same language.
            run(
                "micromamba",
                "create",
                "--quiet",
                "--yes",
                "--prefix",
                folder,
                "--channel=conda-forge",
                "powershell=7.5",
            )
    with step("python", str(dependencies())) as folder:
        if folder:  # Like python.org's, which brings no msvcp140.dll.
            run("cp", "-al", RIG / "conda", folder)
            shutil.rmtree(folder / "conda-meta")
            for library in folder.glob("**/msvcp140*.dll"):
                library.unlink()
            install(folder, *dependencies(), *TEST_TOOLS)
            (folder / "Lib/site-packages/syclcheck.pth").write_text("P:\\src\n")


def wheels():
    with step("cpu", CPU) as folder:
        if folder:
            install(folder, CPU)
    with step("wheels", str([*TO_MEND_WITH, *dependencies()])) as folder:
        if folder:
            download = sys.executable, "-m", "pip", "download", "--quiet", "--dest", folder
            run(*download, *FOR_WINDOWS, *dependencies(), "colorama")
            run(*download, *FOR_WINDOWS, "--no-deps", *TO_MEND_WITH)
            run(*download, "--platform=win32", *FOR_WINDOWS[1:], "--no-deps", "markupsafe")


def machine():
    with step("machine", str(PROJECT)) as folder:
        if not folder:
            return
        (folder / "dosdevices").mkdir(parents=True)
        (folder / "drive_c").mkdir()
        for drive, target in (("c:", "../drive_c"), ("l:", RIG), ("p:", PROJECT), ("z:", "/")):
            (folder / "dosdevices" / drive).symlink_to(target)
        new = Machine(folder)
        new.variables["WINEDLLOVERRIDES"] = "mscoree,mshtml="
        # What installers would do: Intel's for its CPU driver, a graphics driver's, and the redistributable's.
        new.register(CPU_DRIVER)
        new.shut_down()
        new.copy(r"L:\cpu\Library\bin\OpenCL.dll", rf"{SYSTEM32}\opencl.dll")
        for library in (path for pattern in VISUAL_CPP for path in (RIG / "conda").glob(pattern)):
            new.copy(rf"L:\conda\{library.name}", rf"{SYSTEM32}\{library.name}")


def environments():
    with step("empty") as folder:
        if folder:
            maker = Machine(RIG / "machine")
            maker.check(rf"{PYTHON}\python.exe", "-m", "venv", r"L:\empty")
            maker.shut_down()

    def make(name):
        with step(name, str(ENVIRONMENTS[name])) as folder:
            if folder:
                run("cp", "-al", RIG / "empty", folder)
                install(folder, *ENVIRONMENTS[name])

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(make, ENVIRONMENTS))


def tools():
    with step("tools", "".join(path.read_text() for path in sorted(SOURCES.iterdir()))) as folder:
        if not folder:
            return
        for name in ("include", "stand-ins"):
            (folder / name).mkdir(parents=True)
        (folder / "include/CL").symlink_to(ROOT / "usr/include/CL")

        def build(source, output, *options):
            run(*in_root("x86_64-w64-mingw32-gcc", "-w", SOURCES / source, "-o", folder / output, *options))

        build("faulty_icd.c", "faulty_icd.dll", "-shared", f"-I{folder}/include")
        build("ze_loader.c", "stand-ins/ze_loader.dll", "-shared")
        build("ocloc64.c", "stand-ins/ocloc64.dll", "-shared")
        build("lab-child.c", "lab-child.exe")
        build("platforms.c", "platforms.exe", libsycl := RIG / "sycl-2025.3.2/Library/bin/sycl8.dll")
        run(*in_root("x86_64-w64-mingw32-windres", SOURCES / "with_assembly.rc", folder / "manifest.o"))
        build("platforms.c", "with-assembly.exe", libsycl, folder / "manifest.o")
        with zipfile.ZipFile(next((RIG / "wheels").glob("*-win32.whl"))) as wheel:
            library = next(name for name in wheel.namelist() if name.endswith(".pyd"))
            (folder / "32-bit.dll").write_bytes(wheel.read(library))


if __name__ == "__main__":
    main()
