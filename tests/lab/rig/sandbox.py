"""Runs commands in the lab's root, where Intel's real GPU driver can simulate GPUs, and the shims make them execute."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from tests.support.command import execute
from tests.support.wheels import LAB, PROJECT

ROOT = LAB / "root"
LIBRARIES = "/usr/lib/x86_64-linux-gnu"
ICPX = {release: LAB / f"icpx-{release}" for release in ("2024.2", "2025.3")}
PYTHON_PATH = ["/project/src", "/lab/site"]
POCL = LAB / "pocl"
CONTROLS = (
    "device0-only-build",
    "ocloc-mixed-gpus",
    "link-duplicate-devices",
    "multi-gpu-context-regression",
    "multi-gpu-buffer",
)


def controls_for(release):
    """The binding uses buffers from 2025 on."""
    return [check for check in CONTROLS if release > "2025" or check != "multi-gpu-buffer"]


B580, UHD770, A770, MAX1550 = "20.1.0/e20b/03", "12.2.0/a780/00", "12.55.8/56a0/04", "12.60.7/0bd5/05"
SIMULATION = {
    "NEOReadDebugKeys": "1",
    "SetCommandStreamReceiver": "5",  # AUB with no files. 2 and 4 would connect to a simulator's server.
    "UseAubStream": "0",
    "UseExternalAllocatorForSshAndDsh": "0",
    "ProductFamilyOverride": "adls",
    "HardwareInfoOverride": "1x2x16",
    "NEO_CACHE_PERSISTENT": "0",
}
GPU_OPENCL = f"{LIBRARIES}/intel-opencl/libigdrcl.so"
CPU_DRIVER_PARTS = ("libintlc.so.5", "libimf.so", "libsvml.so", "libirng.so", "libintelocl.so")
EXECUTION = {
    "ZE_ENABLE_ALT_DRIVERS": "/lab/shims/executing_level_zero.so",
    "EnableDeviceUsmAllocationPool": "0",  # The shim protects whole pages.
    "LAB_CPU_DRIVER": ":".join(f"/lab/cpu/lib/{name}" for name in CPU_DRIVER_PARTS),
    "LAB_GPU_OPENCL": f"/lab/root{GPU_OPENCL}",
}


def wheel(release):
    """A runtime's prefix inside the sandbox."""
    return f"/lab/sycl-{release}"


@dataclass(frozen=True)
class Sandbox:
    root: Path = ROOT
    variables: dict = field(default_factory=dict)
    mounts: dict = field(default_factory=dict)  # Inside to outside; None is an empty folder.
    prefix: tuple = ()

    def having(self, **variables):
        merged = self.variables | variables
        return replace(self, variables={name: str(value) for name, value in merged.items() if value is not None})

    def mounting(self, mounts):
        return replace(self, mounts=self.mounts | mounts)

    def as_user(self, *groups):
        membership = f"--groups={','.join(map(str, groups))}" if groups else "--clear-groups"
        return replace(self, prefix=("setpriv", "--reuid=1500", "--regid=1500", membership))

    def using(self, release):
        """With that wheel's environment active."""
        return self.having(VIRTUAL_ENV=wheel(release))

    def with_idle_gpus(self, count):
        """Like GPUs on the driver as it is installed, for tests that break it. They build, but execute nothing."""
        return self.having(**SIMULATION, CreateMultipleRootDevices=count)

    def with_gpus(self, count):
        """Like GPUs that execute, through both Level Zero and OpenCL."""
        return self.with_idle_gpus(count).having(**EXECUTION).mounting({GPU_OPENCL: LAB / "shims/executing_opencl.so"})

    def with_cards(self, *cards):
        """GPUs of any kinds that execute. Only Level Zero can show them, so Intel's OpenCL driver is taken away."""
        shimmed = self.with_idle_gpus(len(cards)).having(**EXECUTION, LAB_GPUS=",".join(cards))
        return shimmed.mounting({"/etc/OpenCL/vendors": None, f"{LIBRARIES}/intel-opencl": None})

    def with_pocl(self, devices=1):
        return self.having(OCL_ICD_VENDORS=POCL / "etc/OpenCL/vendors", POCL_DEVICES=" ".join(["pthread"] * devices))

    def command(self, *command):
        mounts = {
            "/tmp": "/tmp",
            LAB: LAB,
            "/lab": LAB,
            PROJECT: PROJECT,
            "/project": PROJECT,
            "/sys/bus/pci/devices": None,
        }
        arguments = ["bwrap", "--bind", self.root, "/", "--dev", "/dev", "--proc", "/proc", "--ro-bind", "/sys", "/sys"]
        for inside, outside in (mounts | self.mounts).items():
            arguments += ["--bind", outside, inside] if outside else ["--tmpfs", inside]
        return [*arguments, "--unshare-uts", "--hostname", "lab-node7", "--die-with-parent", *self.prefix, *command]

    @property
    def environment(self):
        python = {"PYTHONPATH": ":".join(PYTHON_PATH)}
        return {"PATH": "/usr/bin:/bin", "HOME": "/nonexistent", "LANG": "C.UTF-8", **python, **self.variables}

    def run(self, *command, cwd="/"):
        return execute(self.command(*command), self.environment, cwd=cwd)

    def check(self, *command):
        result = self.run(*command)
        assert result.status == 0, result.out + result.err
        return result.out

    def syclcheck(self, *arguments, cwd="/"):
        return self.run("python3", "-m", "syclcheck", *arguments, cwd=cwd)

    def app(self, *arguments):
        """With no PYTHONPATH, which the application's own interpreter would inherit."""
        start = f"import runpy, sys; sys.path += {PYTHON_PATH}; runpy.run_module('syclcheck', run_name='__main__')"
        return self.having(PYTHONPATH="").run("python3", "-c", start, "app", "--format", "json", *arguments)

    def probe(self, *arguments):
        return self.syclcheck("probe", "--format", "json", *arguments)

    def list(self, *arguments):
        return self.syclcheck("list", "--format", "json", *arguments)

    def control(self, check, release):
        return self.having(LD_LIBRARY_PATH=f"{wheel(release)}/lib").run(f"/lab/controls/{check}-{release}")
