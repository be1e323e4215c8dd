"""Whether this process may reach the GPU: device nodes, containers and WSL."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from msgspec.structs import replace

from ..model.facts import INTEL, DeviceNode
from ..model.libraries import LEVEL_ZERO_DRIVER
from ..model.physical import group_by
from .base import Check, Guess, Layer, Verdict, github
from .listings import if_no_gpu
from .scope import LostGpu, Scope
from .wording import listed, lost

AS_ROOT = r"sudo (-E )?\S*(sycl-ls|clinfo)|only .*(as root|with sudo)"


def render_permission(scope: Scope) -> Iterator[Verdict]:
    refused = {gpu.id: node for gpu in scope.lost_gpus if gpu.pci for node in gpu.pci.nodes if node.error}
    affected = [gpu for gpu in scope.lost_gpus if gpu.id in refused]
    for (error, _), gpus in group_by(affected, lambda gpu: (refused[gpu.id].error, refused[gpu.id].gid)).items():
        nodes = [refused[gpu.id] for gpu in gpus]
        yield _not_permitted(scope, gpus, nodes) if error == "EACCES" else _withheld(scope, gpus, nodes)
    if not refused and any(gpu.nodes for gpu in scope.host.gpus):
        yield Verdict("pass", "This user can open the render nodes.")


def _not_permitted(scope: Scope, gpus: list[LostGpu], nodes: list[DeviceNode]) -> Verdict:
    node = nodes[0]
    evidence = [f"{n.path}: {n.mode}, group {n.group or n.gid}; opening it gives EACCES" for n in nodes]
    reason = f"this user may not open {listed(n.path for n in nodes)}"
    if node.joined_since_login:
        reason = f"you are in the group {node.group}, but have not logged in again since"
        fix = f"Log out and in again, or for this shell run:\nnewgrp {shlex.quote(node.group or '')}"
    elif scope.host.container:
        fix = f"Start the container with --group-add {node.gid} (in Kubernetes: supplementalGroups: [{node.gid}])."
    elif node.gid == 0 or (node.mode or "")[4:6] != "rw":
        fix = (
            f"sudo chgrp render {node.path} && sudo chmod g+rw {node.path}, and be in that group. "
            "udev normally does this."
        )
    else:
        fix = f'sudo usermod -aG {shlex.quote(node.group or str(node.gid))} "$USER"\nThen log out and in again.'
    return lost(scope, gpus, reason, evidence, fix)


def _withheld(scope: Scope, gpus: list[LostGpu], nodes: list[DeviceNode]) -> Verdict:
    host, evidence = scope.host, [f"{node.path}: {node.error}" for node in nodes]
    if host.scheduler:
        fix = "If this job should have it, ask for it in the job's resources."
        return replace(
            lost(scope, gpus, f"{host.scheduler} has not given it to this job", evidence, fix), status="info"
        )
    some_passed = any(gpu.nodes and not any(node.error for node in gpu.nodes) for gpu in host.gpus)
    # Not every container leaves a mark, but only a container has nodes for some GPUs and not for others.
    if not host.container and not some_passed and nodes[0].error != "EPERM":
        fix = "Check that udev runs and that /dev is not a sandbox's; `sudo udevadm trigger` makes the nodes again."
        return lost(scope, gpus, "its render node cannot be opened", evidence, fix)
    verdict = lost(scope, gpus, "it was not passed into this container", evidence, "Start it with --device /dev/dri.")
    built_for_gpus = LEVEL_ZERO_DRIVER in host.libraries or scope.starved
    return verdict if built_for_gpus and not some_passed else replace(verdict, status="info")


def only_for_root(scope: Scope) -> Iterator[Guess]:
    pasted = scope.snapshot.pasted
    if pasted and pasted.gpus_appeared and AS_ROOT in pasted.excerpts:
        yield Guess(80, "The GPU is listed with sudo, and not without.")
    yield from if_no_gpu(28)(scope)


def container_by_path(scope: Scope) -> Iterator[Verdict]:
    passed = [g for g in scope.host.gpus if g.vendor_id == INTEL and g.nodes and not g.nodes[0].error]
    if scope.host.container and len(passed) > 1:
        if scope.host.has_by_path:
            yield Verdict("pass", "The container has /dev/dri/by-path.")
        else:
            yield Verdict("warn", f"This container has {len(passed)} GPUs, but no /dev/dri/by-path.")


def wsl(scope: Scope) -> Iterator[Verdict]:
    if not scope.host.wsl:
        return
    if not scope.host.wsl.missing or any(device.is_gpu for device in scope.known):
        yield Verdict("pass", "WSL's way to the GPU is in place.")
        return
    in_container = "Start the container with --device /dev/dxg -v /usr/lib/wsl:/usr/lib/wsl."
    on_host = "Install the GPU driver in Windows, then run `wsl --update` and `wsl --shutdown`. WSL 1 has no GPU."
    yield Verdict(
        "fail" if scope.starved else "warn",
        f"WSL can reach no GPU without {listed(scope.host.wsl.missing)}.",
        fix=in_container if scope.host.container else on_host,
        explains=[gpu.problem for gpu in scope.lost_gpus],
    )


CHECKS = (
    Check(
        id="wsl",
        layer=Layer.KERNEL,
        title="WSL 2, or Docker on it, sees no GPU",
        symptom="Only CPU devices are listed under WSL.",
        cause="WSL reaches the GPU through /dev/dxg and /usr/lib/wsl, not through /dev/dri.",
        fix="Give containers --device /dev/dxg -v /usr/lib/wsl:/usr/lib/wsl, and install the Linux GPU driver inside.",
        links=github("intel/compute-runtime#625"),
        on_machine=wsl,
        on_listing=if_no_gpu(12),
        signs={
            r"(libdxcore\.so|/dev/dxg|/usr/lib/wsl).*(cannot open|no such file|not found|failed)": 85,
            r"dxgkio_\w+.*failed": 60,
            r"microsoft-standard|\bWSL": 14,
        },
        hints={r"microsoft-standard|\bWSL|/mnt/c/": 35},
    ),
    Check(
        id="render-permission",
        layer=Layer.DEVICE_NODE,
        title="No access to the GPU's render node",
        symptom="The GPU shows only with sudo, or only outside the container; EACCES on /dev/dri/renderD*.",
        cause="The user is not in the node's group or has not logged in since joining, or the node was not passed on.",
        fix=(
            'Run `sudo usermod -aG render "$USER"`, then log in again. For containers: '
            "--device /dev/dri --group-add GID."
        ),
        links=github("intel/compute-runtime#701", "intel/llvm#19520"),
        on_machine=render_permission,
        on_listing=only_for_root,
        signs={
            r"(/dev/dri|renderD).*(EACCES|permission|not permitted|access denied)": 95,
            r"(EACCES|permission denied).*(/dev/dri|renderD)": 95,
            r"(not|n't) .*(in|part of|member of) .*render.? group": 80,
            r"ERROR_INSUFFICIENT_PERMISSIONS": 45,
            r"Number of platforms 0|XPU device count is zero|No XPU devices|PLATFORM_NOT_FOUND": 26,
        },
        hints={AS_ROOT: 45},
    ),
    Check(
        id="container-by-path",
        layer=Layer.DEVICE_NODE,
        title="A container lacks /dev/dri/by-path",
        symptom="oneCCL stops with 'opendir failed: could not open device directory', only with several GPUs.",
        cause="--device /dev/dri brings the nodes but not the by-path links, which oneCCL reads.",
        fix="Start the container with -v /dev/dri/by-path:/dev/dri/by-path:ro.",
        links=github("uxlfoundation/oneCCL#121"),
        affects="Programs that use oneCCL across GPUs.",
        on_machine=container_by_path,
        signs={
            r"could not open device directory|init_device_fds": 95,
            r"/dev/dri/by-path.*(no such file|not found|not exist)|opendir failed": 75,
            r"pidfd(_getfd)?.*(failed|not permitted|not supported)|ze_fd_manager": 55,
        },
    ),
    Check(
        id="windows-compat-pack",
        layer=Layer.REGISTRATION,
        title="Microsoft's OpenCL compatibility pack hides devices",
        symptom="On Windows the device list is empty, or llama.cpp asserts main_gpu_id<g_all_sycl_device_count.",
        cause="The Store's 'OpenCL, OpenGL, and Vulkan Compatibility Pack' blocks device discovery on some laptops.",
        fix="Uninstall the pack in Settings, Apps.",
        links=github("intel/ipex-llm#11774"),
        signs={r"Compatibility Pack|OpenCLOn12|D3DMappingLayers": 85, r"main_gpu_id ?<": 60},
        hints={r"\b[a-z]:[\\/]|\.exe\b|\.dll\b": 15},
        confirm="Get-AppxPackage *D3DMappingLayers*",
    ),
)
