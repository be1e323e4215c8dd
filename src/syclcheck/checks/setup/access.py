"""Whether this process may reach the GPU: device nodes, containers and WSL."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from ...advice.steps import Fix, ValueOf, fix, install_driver, run, run_as_root
from ...knowledge import containers
from ...knowledge.distributions import Part
from ...knowledge.gpus import INTEL
from ...knowledge.libraries import LEVEL_ZERO_DRIVER
from ...knowledge.messages.message import Strength
from ...knowledge.systems import LINUX
from ...knowledge.traits import Trait
from ...model.host import DeviceNode
from ...model.physical import group_by
from ...phrases import listed
from ..check import Check, Guess, Verdict, github
from ..lost_gpus import INTEGRATED_ADDRESS, LostGpu
from ..scope import Scope
from .losses import lost

LOG_IN_AGAIN = "Then log out and in again."
WSL_IN_A_CONTAINER = "Start the container with --device /dev/dxg -v /usr/lib/wsl:/usr/lib/wsl."
WSL_IN_WINDOWS = (
    "Install the GPU driver in Windows, and run `wsl --update` and `wsl --shutdown` there. WSL 1 has no GPU."
)


def render_permission(scope: Scope) -> Iterator[Verdict]:
    """A lost GPU whose render node cannot be opened is either forbidden to this user or was not given to this job."""
    refused = [(gpu, gpu.refused_node) for gpu in scope.all_lost if gpu.refused_node]
    for alike in group_by(refused, lambda pair: (pair[0].vendor_id, pair[1].error, pair[1].gid)).values():
        gpus, nodes = [gpu for gpu, _ in alike], [node for _, node in alike]
        yield _withheld(scope, gpus, nodes) if gpus[0].is_withheld else _not_permitted(scope, gpus, nodes)
    of_intel = [pci for pci in scope.host.gpus if pci.vendor_id == INTEL and pci.nodes]
    if of_intel and all(pci.can_be_opened for pci in of_intel):
        yield Verdict("pass", "This user can open the GPUs' device files.")


def _not_permitted(scope: Scope, gpus: list[LostGpu], nodes: list[DeviceNode]) -> Verdict:
    evidence = [f"{node.path}: {node.mode}, group {node.group or node.gid}; opening it gives EACCES" for node in nodes]
    node = nodes[0]
    if node.joined_since_login:
        reason = f"you are in the group {node.group}, but have not logged in again since"
        advice = fix("Log out and in again, or for this shell run:", run("newgrp", node.group or ""))
        return lost(gpus, reason, evidence, [advice])
    reason = f"this user has no permission to open its device file, {listed(node.path for node in nodes)}"
    return lost(gpus, reason, evidence, [_gaining_access(scope.host.container, nodes)])


def _gaining_access(container: str | None, nodes: list[DeviceNode]) -> Fix:
    node = nodes[0]
    if node.gid == containers.UNMAPPED_GID and container not in ("Apptainer", containers.FLATPAK):
        return fix(containers.ROOTLESS_PODMAN if container == "Podman" else containers.UNMAPPED_GROUP)
    if container:
        return fix(containers.JOINING_A_GROUP[container].format(gid=node.gid))
    group_may_open = node.gid != 0 and (node.mode or "")[4:6] == "rw"
    if group_may_open:
        joining = run_as_root("usermod", "-aG", node.group or str(node.gid), ValueOf("USER"))
        return fix("Join the group that may use the GPU:", joining, LOG_IN_AGAIN)
    paths = [node.path for node in nodes]
    return fix(
        "That file normally belongs to the group render. To make it so, and join the group:",
        run_as_root("chgrp", "render", *paths),
        run_as_root("chmod", "g+rw", *paths),
        run_as_root("usermod", "-aG", "render", ValueOf("USER")),
        LOG_IN_AGAIN,
    )


def _withheld(scope: Scope, gpus: list[LostGpu], nodes: list[DeviceNode]) -> Verdict:
    host, evidence = scope.host, [f"{node.path}: {node.error}" for node in nodes]
    if host.scheduler:
        advice = fix("If this job should have it, ask for it in the job's resources.")
        return lost(gpus, f"{host.scheduler} has not given it to this job", evidence, [advice])
    has_others = any(pci.can_be_opened for pci in host.gpus)
    # Not every container leaves a mark, but only a container has nodes for some GPUs and not for others.
    if not host.container and not has_others and nodes[0].error != "EPERM":
        advice = fix(
            "Unless this is a sandbox, have the system make its device files again:", run_as_root("udevadm", "trigger")
        )
        return lost(gpus, "its device file in /dev/dri cannot be opened", evidence, [advice])
    advice = fix(f"Start the container with {gpus[0].vendor.container_option}.")
    verdict = lost(gpus, "it was not passed into this container", evidence, [advice])
    # Where the job does not say what it needs, an image that holds the GPU's driver suggests that it needs the GPU.
    seems_forgotten = LEVEL_ZERO_DRIVER in host.libraries and not scope.expectations
    return verdict if seems_forgotten else replace(verdict, claim="limit")


def only_for_root(scope: Scope) -> Iterator[Guess]:
    pasted = scope.snapshot.pasted
    if pasted and pasted.gpus_appeared and Trait.WITH_SUDO in scope.traits:
        yield Guess(Strength.LIKELY, "The GPU is listed with sudo, and not without.")


def _access_for_a_guess(scope: Scope) -> list[Fix]:
    if scope.host.container not in (None, containers.FLATPAK):
        return [
            fix("Start the container with --device /dev/dri, and --group-add with the group of /dev/dri/renderD128.")
        ]
    return [fix(run_as_root("usermod", "-aG", "render", ValueOf("USER")), LOG_IN_AGAIN)]


def container_by_path(scope: Scope) -> Iterator[Verdict]:
    """oneCCL can need the links in /dev/dri/by-path, which --device does not bring into a container."""
    given = [gpu for gpu in scope.host.gpus if gpu.vendor_id == INTEL and gpu.nodes and not gpu.nodes[0].error]
    # Nobody spreads a job over a card and the processor's own graphics.
    given = [gpu for gpu in given if not gpu.address.endswith(INTEGRATED_ADDRESS)]
    if scope.host.container in (None, containers.FLATPAK) or len(given) < 2:
        return
    if scope.host.has_by_path:
        yield Verdict("pass", "The container has /dev/dri/by-path.")
    else:
        yield Verdict(
            "latent", f"This container has no /dev/dri/by-path, which a job that spans its {len(given)} GPUs can need."
        )


def wsl(scope: Scope) -> Iterator[Verdict]:
    """WSL reaches a GPU through files of its own, which Windows' driver provides."""
    if not scope.host.wsl:
        return
    if not scope.host.wsl.missing or any(device.is_gpu for device in scope.known):
        yield Verdict("pass", "WSL's way to the GPU is in place.")
        return
    yield Verdict(
        "missing" if scope.lost_gpus else "limit",
        f"WSL can reach no GPU without {listed(scope.host.wsl.missing)}.",
        fixes=[fix(WSL_IN_A_CONTAINER if scope.host.container else WSL_IN_WINDOWS)],
        devices=[gpu.id for gpu in scope.lost_gpus],
        explains=[gpu.problem for gpu in scope.lost_gpus],
    )


def _wsl_for_a_guess(scope: Scope) -> list[Fix]:
    driver = install_driver(Part.LEVEL_ZERO_LOADER, Part.LEVEL_ZERO_DRIVER, Part.OPENCL_DRIVER)
    inside = ("Linux needs a recent driver of its own as well:", driver) if Trait.INTEL in scope.traits else ()
    return [fix(WSL_IN_A_CONTAINER if scope.host.container else WSL_IN_WINDOWS, *inside)]


WSL = Check(
    id="wsl",
    title="WSL 2, or Docker on it, sees no GPU",
    symptom="Only CPU devices are listed under WSL.",
    cause="WSL reaches the GPU through /dev/dxg and /usr/lib/wsl, not through /dev/dri.",
    fix="Give containers --device /dev/dxg -v /usr/lib/wsl:/usr/lib/wsl, and install the Linux GPU driver inside.",
    links=github("intel/compute-runtime#625"),
    only_on=LINUX,
    advice=_wsl_for_a_guess,
    on_machine=wsl,
)

RENDER_PERMISSION = Check(
    id="render-permission",
    title="This user or container has no permission for the GPU",
    symptom="The GPU shows only with sudo, or only outside the container; EACCES on /dev/dri/renderD*.",
    cause="Programs open a GPU by a file in /dev/dri, which needs the group render and must be passed to a container.",
    fix="Join the group render, and log in again. Start a container with --device /dev/dri --group-add GID.",
    advice=_access_for_a_guess,
    links=github("intel/compute-runtime#701", "intel/llvm#19520"),
    only_on=LINUX,
    on_machine=render_permission,
    on_text=only_for_root,
)

CONTAINER_BY_PATH = Check(
    id="container-by-path",
    title="A container lacks /dev/dri/by-path",
    symptom="oneCCL stops with 'opendir failed: could not open device directory', only with several GPUs.",
    cause="--device /dev/dri does not bring that folder. oneCCL, which PyTorch uses between GPUs, reads it.",
    fix="Start the container with -v /dev/dri/by-path:/dev/dri/by-path:ro.",
    links=github("uxlfoundation/oneCCL#121"),
    affects="Programs that use oneCCL across GPUs.",
    only_on=LINUX,
    on_machine=container_by_path,
)
