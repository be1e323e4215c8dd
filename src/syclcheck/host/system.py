"""The operating system and the circumstances that syclcheck runs in."""

from __future__ import annotations

import os
import platform
import re
from collections.abc import Collection, Mapping

from ..model import variables
from ..model.facts import INTEL, Host, Wsl
from ..model.hardware import concerns_gpus
from ..model.libraries import CXX_LIBRARY, DRIVER_STACK
from . import loader, pci, runtimes
from .files import children, read_text
from .runtime_facts import release_of

CONTAINER_FILES = {"/.dockerenv": "Docker", "/run/.containerenv": "Podman", "/.singularity.d": "Apptainer"}
SCHEDULERS = {"SLURM_JOB_ID": "Slurm", "PBS_JOBID": "PBS", "LSB_JOBID": "LSF", "KUBERNETES_SERVICE_HOST": "Kubernetes"}
WSL_NEEDS = ("/dev/dxg", "/usr/lib/wsl/lib/libdxcore.so", "/usr/lib/wsl/drivers")
HANG = re.compile(
    r"(i915|xe) .*(GPU HANG|Engine reset|Timedout job|Resetting \w+ for|coredump has been created|wedged)"
)
HANG_LINES_KEPT = 10


def survey(environment: Mapping[str, str], tested: Collection[str]) -> Host:
    release, gpus = _os_release(), pci.gpus()
    kernel = read_text("/proc/sys/kernel/osrelease") or platform.release()
    containers = [name for path, name in CONTAINER_FILES.items() if os.path.exists(path)]
    scheduler = next((name for variable, name in SCHEDULERS.items() if variable in environment), None)
    libraries = {name: os.path.realpath(path) for name in DRIVER_STACK if (path := loader.find(name, environment))}
    if system_cxx := loader.find(CXX_LIBRARY, {}):
        libraries[CXX_LIBRARY] = system_cxx
    return Host(
        system=release.get("PRETTY_NAME") or f"{platform.system()} {platform.version()}",
        distribution=tuple(f"{release.get('ID', '')} {release.get('ID_LIKE', '')}".split()),
        kernel=kernel,
        machine=f"{platform.system()} {platform.machine()}",
        boot_options=_boot_options(),
        cpu=_cpu_name(),
        container=containers[0] if containers else scheduler if scheduler == "Kubernetes" else None,
        scheduler=scheduler,
        wsl=_wsl() if "microsoft" in kernel.lower() else None,
        variables={name: environment[name] for name in variables.RECORDED if name in environment},
        gpus=gpus,
        has_by_path=os.path.isdir("/dev/dri/by-path"),
        hang_log=_hang_log() if any(gpu.vendor_id == INTEL for gpu in gpus) else (),
        libraries=libraries,
        library_path={
            entry: os.path.realpath(entry) for entry in environment.get("LD_LIBRARY_PATH", "").split(":") if entry
        },
        other_runtimes={i.library: release_of(i.library) for i in runtimes.everything() if i.library not in tested},
        local_environment=runtimes.local_environment(),
    )


def _os_release() -> dict[str, str]:
    try:
        return platform.freedesktop_os_release()
    except OSError:
        return {}


def _boot_options() -> str:
    """Values can name disks, servers and passwords, so only those about GPUs and plain switches are kept."""
    # What follows "--" is for init.
    options = re.findall(r'(?:"[^"]*"|\S)+', f" {read_text('/proc/cmdline')} ".partition(" -- ")[0])
    is_plain = re.compile(r"[\w.-]+(=(\d|on|off|auto|none|force))?").fullmatch
    return " ".join(o if concerns_gpus(o) or is_plain(o) else f"{o.partition('=')[0]}=..." for o in options)


def _cpu_name() -> str:
    try:
        with open("/proc/cpuinfo", errors="replace") as lines:
            return next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), "")
    except OSError:
        return ""


def _wsl() -> Wsl:
    return Wsl(
        missing=tuple(path for path in WSL_NEEDS if not os.path.exists(path)),
        has_intel_driver=any("/iigd_" in path for path in children("/usr/lib/wsl/drivers")),
    )


def _hang_log() -> tuple[str, ...]:
    """Hangs in the kernel's log, where this user may read it. Reading it removes nothing."""
    lines: list[str] = []
    try:
        with open(os.open("/dev/kmsg", os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as log:
            while record := log.read(8192):
                lines += filter(HANG.search, record.decode(errors="replace").splitlines())
    except OSError:
        pass
    return tuple(line.partition(";")[2] for line in lines[-HANG_LINES_KEPT:])
