"""What issue templates ask for beyond the facts that checks need: packages and the output of a few commands."""

from __future__ import annotations

import os
import re

from msgspec.structs import replace

from ..model.facts import Host
from ..processes import commands
from .files import on_path, read_text

COMMAND_SECONDS = 10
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


def with_attachments(host: Host) -> Host:
    gaps: list[str] = []

    def run(*command: str) -> str:
        if not (program := on_path(command[0])):
            gaps.append(f"{command[0]}: not installed")
            return ""
        try:
            ended = commands.ask([program, *command[1:]], os.environ, COMMAND_SECONDS)
        except OSError as error:
            gaps.append(f"{command[0]}: {error.strerror}")
            return ""
        if ended.status != 0:
            gaps.append(f"{' '.join(command)}: {ended.output[:500] or 'it failed'}")
            return ""
        return ended.output.strip()

    asked: list[tuple[str, ...]] = [("icpx", "--version"), ("gcc", "--version"), ("ldd", "--version")]
    asked += [("lspci", "-vvv", "-k", "-s", gpu.address) for gpu in host.gpus]
    if any(gpu.driver == "nvidia" for gpu in host.gpus):
        asked.append(("nvidia-smi", "--query-gpu=name,driver_version,memory.total", "--format=csv"))
    tools = {" ".join(command): output for command in asked if (output := run(*command))}
    # The rest of a --version text is a copyright notice.
    tools |= {name: output.partition("\n")[0] for name, output in tools.items() if name.endswith("--version")}
    if modules := re.findall(r"^(?:i915|xe|amdgpu|nvidia) \d+ \d+", read_text("/proc/modules"), re.MULTILINE):
        tools["lsmod"] = "\n".join(modules)
    lister = next((command for command in PACKAGE_LISTERS if on_path(command[0])), None)
    if not lister:
        gaps.append("driver packages: no dpkg, rpm or pacman here")
    gaps.append("the kernel's log, apart from GPU hangs where it is readable: attach `sudo dmesg` if asked")
    packages = dict(DRIVER_PACKAGE.findall(run(*lister))) if lister else {}
    return replace(host, packages=packages, tools=tools, not_collected=tuple(dict.fromkeys(gaps)))
