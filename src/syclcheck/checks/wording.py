"""Phrases and commands that several checks share."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence

from ..model.facts import Device, Environment, Host, Runtime, Trial
from .base import Verdict
from .scope import LostGpu, Scope

NAMES_SHOWN = 4
# For each family of distributions: its install command, then its packages for each of PARTS.
PARTS = ("level-zero", "opencl-driver", "opencl-loader", "ocloc")
PACKAGES = {
    "debian": ("apt install", "libze1 libze-intel-gpu1", "intel-opencl-icd", "ocl-icd-libopencl1", "intel-ocloc"),
    "fedora": ("dnf install", "oneapi-level-zero intel-level-zero", "intel-opencl", "ocl-icd", "intel-ocloc"),
    "suse": ("zypper install", "level-zero libze_intel_gpu1", "intel-opencl", "libOpenCL1", "intel-opencl"),
    "arch": (
        "pacman -S",
        "level-zero-loader intel-compute-runtime",
        "intel-compute-runtime",
        "ocl-icd",
        "intel-compute-runtime",
    ),
}
DRIVER_RELEASES = "https://github.com/intel/compute-runtime/releases"


def listed(names: Iterable[str]) -> str:
    unique = list(dict.fromkeys(names))
    if len(unique) > NAMES_SHOWN + 1:
        unique[NAMES_SHOWN:] = [f"{len(unique) - NAMES_SHOWN} more"]
    return " and ".join(filter(None, [", ".join(unique[:-1]), *unique[-1:]]))


def device_names(devices: Iterable[Device]) -> str:
    return listed(device.name or device.id for device in devices)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' if number != 1 else ''}"


def size(byte_count: int | None) -> str:
    if byte_count is None:
        return "unknown"
    unit, scale = next((u, s) for u, s in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10), ("B", 0)) if byte_count >= s)
    return f"{round(byte_count / (scale or 1), 1):g} {unit}"


def assignments(changes: Environment) -> str:
    return "; ".join(
        f"unset {name}" if value is None else f"export {name}={shlex.quote(value)}" for name, value in changes.items()
    )


def tried(command: str) -> str:
    """A comment, so that the line can be pasted into a shell."""
    return f"{command}  # tried here: works"


def first_words(message: str) -> str:
    """A message's first line, and its first compiler error if that comes later."""
    lines = [line.strip() for line in message.splitlines() if line.strip()]
    error = next((line for line in lines[1:] if "error:" in line), None)
    return f"{lines[0]} … {error}" if error else " ".join(lines[:6])


def what_happened(trial: Trial) -> str:
    during = f" at the step '{trial.step}'" if trial.step else ""
    if trial.outcome == "crashed":
        return f"crashed ({trial.signal}){during}" + (f": {first_words(trial.message)}" if trial.message else "")
    if trial.outcome in ("hung", "failed", "error"):
        return f"{'hung' if trial.outcome == 'hung' else 'failed'}{during}: {first_words(trial.message)}"
    return first_words(trial.message)


def install(host: Host, *parts: str) -> str:
    for name, (command, *packages) in PACKAGES.items():
        if name in host.distribution or (name == "fedora" and "rhel" in host.distribution):
            return f"sudo {command} {' '.join(packages[PARTS.index(part)] for part in parts)}"
    return f"Install your distribution's packages for {listed(parts)}"


def upgrade(runtime: Runtime | None, version: str) -> str:
    """How to get a newer runtime without breaking what pins this one."""
    has_torch = runtime and "xpu" in runtime.python_packages.get("torch", "")
    if pinner := runtime and (runtime.pinned_by or ("torch" if has_torch else None)):
        return f"Upgrade {pinner}, which pins the runtime, to a build made with oneAPI {version} or later"
    if runtime and runtime.origin in ("wheel", "conda"):
        tool = "pip" if runtime.origin == "wheel" else "conda"
        rebuild = " and rebuild" if (runtime.abi or 0) < 8 else ""
        return f"Upgrade the runtime ({tool} install 'intel-sycl-rt>={version},<{int(version[:4]) + 1}'){rebuild}"
    return f"Upgrade to oneAPI {version} or later"


def lost(
    scope: Scope, gpus: Sequence[LostGpu], reason: str, evidence: Sequence[str] = (), fix: str | None = None
) -> Verdict:
    """The verdict for GPUs that are missing for one reason."""
    names, verb = listed(gpu.label for gpu in gpus), "is" if len(gpus) == 1 else "are"
    state = "reached through OpenCL only" if all(gpu.through_opencl for gpu in gpus) else "missing"
    return Verdict(
        scope.loss_status(gpus),
        f"{names} {verb} {state}: {reason}." if gpus else f"{reason[0].upper()}{reason[1:]}.",
        evidence=evidence,
        fix=fix,
        devices=[gpu.id for gpu in gpus],
        about=[gpu.problem for gpu in gpus],
    )
