"""What issue templates ask for beyond the facts that checks need: packages and the output of a few commands."""

from __future__ import annotations

import re
import subprocess

from msgspec.structs import replace

from ..model.facts import Host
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
            done = subprocess.run(
                [program, *command[1:]], stdin=subprocess.DEVNULL, capture_output=True, timeout=COMMAND_SECONDS
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            gaps.append(f"{command[0]}: {error}")
            return ""
        if done.returncode:
            gaps.append(f"{' '.join(command)}: {done.stderr.decode(errors='replace').strip() or 'it failed'}")
        return done.stdout.decode(errors="replace").strip()

    commands: list[tuple[str, ...]] = [("icpx", "--version"), ("gcc", "--version"), ("ldd", "--version")]
    commands += [("lspci", "-vvv", "-k", "-s", gpu.address) for gpu in host.gpus]
    if any(gpu.driver == "nvidia" for gpu in host.gpus):
        commands.append(("nvidia-smi", "--query-gpu=name,driver_version,memory.total", "--format=csv"))
    tools = {" ".join(command): output for command in commands if (output := run(*command))}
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
