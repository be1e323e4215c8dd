"""The table of set-ups, and the pieces that they are built from."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tests.lab.rig.machines import Machine, copy_of_wheel, remove
from tests.lab.rig.sandbox import B580, LIBRARIES, POCL, ROOT, Sandbox
from tests.support.tiny_driver import register
from tests.support.wheels import LAB, run

CARD, IGPU = "0000:03:00.0", "0000:00:02.0"
SECOND_CARD = "0000:04:00.0"
NVIDIA, AMD = 0x10DE, 0x1002
SECOND_B580 = B580.replace("/03", "/06")
OLD_LIBRARIES = LAB / f"old-root{LIBRARIES}"
LIST, PROBE = ("list",), ("probe",)
LAB_ROOT = Sandbox()
CPU_MACHINE = LAB_ROOT.with_pocl().using("2026.2.1")  # The real GPU driver finds no GPU here, as on those machines.


@dataclass(frozen=True)
class Setup:
    build: Callable[[Path], Sandbox]  # Given a scratch folder.
    problems: list[tuple[str, str]]  # Each check that warns, fails or cannot tell, with its status.
    command: tuple[str, ...]
    mended_by_commands: bool  # Pasting the first finding's commands leaves no problem.

    @property
    def arguments(self):
        return self.command[0], "--format", "json", *self.command[1:]


SETUPS: dict[str, Setup] = {}


def add(name, build, problems="", command=LIST, mended_by_commands=False):
    """`problems` is written as "check:status check:status"."""
    pairs = [tuple(problem.split(":")) for problem in problems.split()]
    SETUPS[name] = Setup(build if callable(build) else lambda _: build, pairs, command, mended_by_commands)


def setup(*details, **options):
    return lambda build: add(build.__name__.replace("_", "-"), build, *details, **options)


def gpus(count, release="2025.3.2"):
    return LAB_ROOT.with_gpus(count).using(release)


def idle_gpu(release="2025.3.2", root=LAB_ROOT):
    return root.with_idle_gpus(1).using(release)


def cards(*kinds, release="2025.3.2"):
    return LAB_ROOT.with_cards(*kinds).using(release)


def own_root(scratch):
    """A copy of the root to take files out of. They are hard links: replace them, never write into them."""
    run("cp", "-al", ROOT, scratch / "root")
    return Sandbox(root=scratch / "root")


def root_without(scratch, pattern):
    sandbox = own_root(scratch)
    remove(sandbox.root / LIBRARIES[1:], pattern)
    return sandbox


def wheel_without(scratch, release, pattern):
    remove(copy_of_wheel(release, scratch / "venv") / "lib", pattern)
    return LAB_ROOT.with_idle_gpus(1).having(VIRTUAL_ENV=scratch / "venv")


def faulty_pocl(scratch, fault):
    vendors = register(scratch / "vendors", "faulty", "/lab/shims/faulty_icd.so")
    faulty = {"OCL_ICD_VENDORS": vendors, "LAB_REAL_ICD": POCL / "lib/libpocl.so.2", "LAB_FAULT": fault}
    return LAB_ROOT.with_pocl(2).using("2026.2.1").having(**faulty)


def in_docker(scratch):
    sandbox = own_root(scratch)
    (sandbox.root / ".dockerenv").touch()
    return sandbox


def under_wsl(scratch, sandbox):
    machine = Machine(scratch).set_file("/proc/sys/kernel/osrelease", "5.15.167.4-microsoft-standard-WSL2")
    return sandbox.mounting(machine.mounts)


def with_adapters(scratch, *backends):
    """A runtime with adapters that, as the real ones do, need a library of the maker's. That is not installed."""
    prefix = copy_of_wheel("2026.2.1", scratch / "venv")
    for backend in backends:
        needed = scratch / {"cuda": "libcuda.so.1", "hip": "libamdhip64.so.6"}[backend]
        LAB_ROOT.check("gcc", "-shared", "-xc", "/dev/null", f"-Wl,-soname,{needed.name}", "-o", needed)
        LAB_ROOT.check(
            "gcc", "-shared", "-Wl,--no-as-needed", needed, "-o", prefix / f"lib/libur_adapter_{backend}.so.0"
        )
        needed.unlink()
    return f"/lab/{prefix.relative_to(LAB)}"  # Where every user can read it.


def only(*checks):
    return "probe", "--select", ",".join(checks)
