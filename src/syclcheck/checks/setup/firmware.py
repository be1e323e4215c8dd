"""The firmware that the kernel loads into the GPU as it starts it."""

from __future__ import annotations

from collections.abc import Iterator

from ...advice.steps import Fix, InstallExtras, fix
from ...knowledge.distributions import DEBIAN_FIRMWARE, Extra
from ...knowledge.systems import LINUX
from ..check import Check, Verdict
from ..scope import Scope
from .kernel_driver import why_no_kernel_would_take
from .losses import lost

LINES_SHOWN = 2


def gpu_firmware(scope: Scope) -> Iterator[Verdict]:
    """The kernel's log says so, where this user may read it. Otherwise a file that is missing does."""
    for gpu in scope.lost_gpus:
        if not gpu.pci or gpu.in_a_driver or why_no_kernel_would_take(scope, gpu, gpu.pci):
            continue
        if complaints := [line for line in scope.host.firmware_log if gpu.pci.address in line]:
            yield lost([gpu], "Linux could not start its firmware", complaints[:LINES_SHOWN], _installing(scope))
        elif gpu.pci.missing_firmware and not scope.host.container:
            evidence = [f"There is no {gpu.pci.missing_firmware}."]
            yield lost([gpu], "its firmware is not installed", evidence, _installing(scope))


def _installing(scope: Scope) -> list[Fix]:
    if scope.host.container:  # Its own packages and distribution are not the host's.
        return [fix(f"On the host: {GPU_FIRMWARE.fix}")]
    on_debian = [DEBIAN_FIRMWARE] if scope.host.distribution[:1] == ("debian",) else []
    return [fix(InstallExtras((Extra.FIRMWARE,)), *on_debian, "Then reboot.")]


GPU_FIRMWARE = Check(
    id="gpu-firmware",
    title="The GPU's firmware is missing or too old",
    symptom="dmesg has 'GuC firmware ... fetch failed', 'Unsupported GuC' or 'Failed to initialize uC'.",
    cause="Linux cannot start the GPU without a file from linux-firmware, which is a package of its own.",
    fix="Install or update the distribution's linux-firmware, and reboot.",
    advice=_installing,
    only_on=LINUX,
    on_machine=gpu_firmware,
)
