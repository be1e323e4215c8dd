"""Flatpak's sandbox, which has neither the system's devices nor its drivers unless the application brings them."""

from __future__ import annotations

from collections.abc import Iterator

from ...advice.steps import fix, run
from ...knowledge.containers import FLATPAK as ENGINE
from ...knowledge.libraries import LEVEL_ZERO_DRIVER
from ...knowledge.systems import LINUX
from ..check import Check, Verdict
from ..scope import Scope
from .losses import lost

OUTSIDE = "Use a build of the application that is not a Flatpak, such as its makers' own."


def flatpak(scope: Scope) -> Iterator[Verdict]:
    host = scope.host
    if host.container != ENGINE:
        return
    if withheld := [gpu for gpu in scope.lost_gpus if gpu.is_withheld]:
        granting = run("flatpak", "override", "--user", "--device=dri", host.flatpak_id or "APPLICATION")
        advice = fix("In a terminal outside the sandbox, run this, and start the application again:", granting)
        yield lost(withheld, "Flatpak does not let this application use GPUs", fixes=[advice])
    reachable = [gpu for gpu in scope.lost_gpus if gpu.is_within_reach]
    if reachable and LEVEL_ZERO_DRIVER not in host.libraries:
        reason = "this Flatpak has no compute driver for it, and cannot see the system's"
        yield lost(reachable, reason, fixes=[fix(OUTSIDE)])


FLATPAK = Check(
    id="flatpak",
    title="A Flatpak has no access to the GPU, or no compute driver",
    symptom="An application from Flathub, such as Blender, finds no oneAPI device, though other programs do.",
    cause="A Flatpak runs in a sandbox with libraries of its own. Drivers installed on the system do not reach it.",
    fix=f"Allow it the GPU with `flatpak override --user --device=dri APPLICATION`. If that does not help: {OUTSIDE}",
    only_on=LINUX,
    on_machine=flatpak,
)
