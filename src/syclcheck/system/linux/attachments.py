"""What issue templates ask for beyond the facts that checks need: packages and the output of a few commands."""

from __future__ import annotations

import os
import re

from msgspec.structs import replace

from ...model.host import Host
from ...processes import commands
from ...processes.supervisor import Supervisor
from ..files import on_path, read_text

COMMAND_SECONDS = 10
COMPILERS = ("icpx", "gcc", "ldd")
GPU_MODULE = re.compile(r"^(?:i915|xe|amdgpu|nvidia) \d+ \d+", re.MULTILINE)
PACKAGE_LISTERS = (
    ("dpkg-query", "-W", "-f", "${db:Status-Status} ${Package} ${Version}\n"),
    ("rpm", "-qa", "--qf", "installed %{NAME} %{VERSION}-%{RELEASE}\n"),
    ("pacman", "-Q"),
)
DRIVER_PACKAGE = re.compile(
    r"^(?:installed )?(\S*(?:igc|igdfcl|gmm|opencl|level-zero|ocloc|libze|ocl-icd|pocl|compute-runtime|"
    r"graphics-compiler|oneapi-(?:compiler|runtime)|i915|linux-firmware|xpu-smi)\S*) (\S+)$",
    re.MULTILINE,
)


class _Tools:
    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self.gaps: list[str] = []

    def output_of(self, *command: str) -> str:
        """Empty if there is none, and then `gaps` says why."""
        if not (program := on_path(command[0])):
            self.gaps.append(f"{command[0]}: not installed")
            return ""
        try:
            ended = commands.ask(self._supervisor, [program, *command[1:]], os.environ, COMMAND_SECONDS)
        except OSError as error:
            self.gaps.append(f"{command[0]}: {error.strerror}")
            return ""
        if ended.status != 0:
            self.gaps.append(f"{' '.join(command)}: {ended.output[:500] or 'it failed'}")
            return ""
        return ended.output.strip()


def with_attachments(supervisor: Supervisor, host: Host) -> Host:
    tools = _Tools(supervisor)
    outputs = {" ".join(command): tools.output_of(*command) for command in _commands_for(host)}
    for compiler in COMPILERS:
        # The rest is a copyright notice.
        outputs[f"{compiler} --version"] = tools.output_of(compiler, "--version").partition("\n")[0]
    outputs["lsmod"] = "\n".join(GPU_MODULE.findall(read_text("/proc/modules")))
    packages = _driver_packages(tools)
    gaps = [*tools.gaps, "the kernel's log, apart from GPU hangs where it is readable: attach `sudo dmesg` if asked"]
    kept = {command: output for command, output in outputs.items() if output}
    return replace(host, packages=packages, tools=kept, not_collected=tuple(dict.fromkeys(gaps)))


def _commands_for(host: Host) -> list[tuple[str, ...]]:
    asked: list[tuple[str, ...]] = [("lspci", "-vvv", "-k", "-s", gpu.address) for gpu in host.gpus]
    if any(gpu.driver == "nvidia" for gpu in host.gpus):
        asked.append(("nvidia-smi", "--query-gpu=name,driver_version,memory.total", "--format=csv"))
    return asked


def _driver_packages(tools: _Tools) -> dict[str, str]:
    for lister in PACKAGE_LISTERS:
        if on_path(lister[0]):
            return dict(DRIVER_PACKAGE.findall(tools.output_of(*lister)))
    tools.gaps.append("driver packages: no dpkg, rpm or pacman here")
    return {}
