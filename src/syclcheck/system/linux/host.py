"""The operating system and the circumstances that syclcheck runs in."""

from __future__ import annotations

import os
import platform
import re
from collections.abc import Mapping

from ...knowledge import containers, variables
from ...knowledge.gpus import INTEL, concerns_gpus
from ...knowledge.libraries import CXX_LIBRARY, DRIVER_STACK
from ...knowledge.messages.kernel import FIRMWARE_FAILURE
from ...model.host import Host, Wsl
from ..files import children, entries_of, read_text
from . import loader, pci

SHELLS = ("bash", "zsh", "fish")
WSL_NEEDS = ("/dev/dxg", "/usr/lib/wsl/lib/libdxcore.so", "/usr/lib/wsl/drivers")
HANG = r"(GPU HANG|Engine reset|Timedout job|Resetting \w+ for|coredump has been created|wedged)"
LOG_LINES_KEPT = 10


def describe(environment: Mapping[str, str]) -> Host:
    release, gpus = _os_release(), pci.gpus()
    kernel = read_text("/proc/sys/kernel/osrelease") or platform.release()
    scheduler = _scheduler(environment)
    library_path = filter(None, entries_of(environment.get(variables.LIBRARY_PATH)))
    log = _kernel_log() if any(gpu.vendor_id == INTEL for gpu in gpus) else []
    return Host(
        system=release.get("PRETTY_NAME") or f"{platform.system()} {platform.version()}",
        distribution=_words(release, "ID", "ID_LIKE"),
        releases=_words(release, "VERSION_ID", "VERSION_CODENAME", "UBUNTU_CODENAME", "DEBIAN_CODENAME"),
        kernel=kernel,
        machine=f"{platform.system()} {platform.machine()}",
        shell=_shell(environment),
        is_root=os.geteuid() == 0,
        boot_options=_boot_options(),
        cpu=_cpu_name(),
        container=_container(scheduler),
        flatpak_id=environment.get("FLATPAK_ID"),
        scheduler=scheduler,
        wsl=_wsl() if "microsoft" in kernel.lower() else None,
        variables={name: environment[name] for name in variables.RECORDED if name in environment},
        gpus=gpus,
        has_by_path=os.path.isdir("/dev/dri/by-path"),
        firmware_log=_last(log, FIRMWARE_FAILURE),
        hang_log=_last(log, HANG),
        libraries=_libraries(environment),
        library_path={entry: os.path.realpath(entry) for entry in library_path},
    )


def _words(release: Mapping[str, str], *keys: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(word for key in keys for word in release.get(key, "").split()))


def _shell(environment: Mapping[str, str]) -> str:
    """The one that started syclcheck. If something else did, such as make or a CI runner, the user's own."""
    parent = read_text(f"/proc/{os.getppid()}/comm")
    login = os.path.basename(environment.get("SHELL", ""))
    return next((name for name in (parent, login) if name in SHELLS), SHELLS[0])


def _scheduler(environment: Mapping[str, str]) -> str | None:
    return next((name for variable, name in containers.SCHEDULER_VARIABLES.items() if variable in environment), None)


def _container(scheduler: str | None) -> str | None:
    for path, engine in containers.MARKER_FILES.items():
        if os.path.exists(path):
            return engine
    return scheduler if scheduler == "Kubernetes" else None


def _libraries(environment: Mapping[str, str]) -> dict[str, str]:
    libraries = {name: os.path.realpath(path) for name in DRIVER_STACK if (path := loader.find(name, environment))}
    if systems_own := loader.find(CXX_LIBRARY, {}):
        libraries[CXX_LIBRARY] = systems_own
    return libraries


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


def _kernel_log() -> list[str]:
    """What Intel's drivers wrote there, where this user may read it. Reading it removes nothing."""
    lines: list[str] = []
    try:
        with open(os.open("/dev/kmsg", os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as log:
            while record := log.read(8192):
                lines += (
                    line for line in record.decode(errors="replace").splitlines() if re.search("(i915|xe) ", line)
                )
    except OSError:
        pass
    return [line.partition(";")[2] for line in lines]


def _last(log: list[str], pattern: str) -> tuple[str, ...]:
    return tuple(line for line in log if re.search(pattern, line))[-LOG_LINES_KEPT:]
