"""Intel's CPU driver in a folder whose path has a space."""

from __future__ import annotations

import os
from collections.abc import Iterator

from ...knowledge.libraries import CPU_DRIVER
from ...model.physical import ids_of
from ...model.plan import Experiment
from ..check import Check, Verdict
from ..problems import broken
from ..scope import Scope
from ..wording import what_happened


def space_in_path(scope: Scope) -> Iterator[Verdict]:
    """The driver lists its device all the same, and then calls it "not available", as it would a busy one."""
    on_the_driver = [device for device in scope.devices if CPU_DRIVER in os.path.basename(device.driver_library or "")]
    failing = [device for device in on_the_driver if " " in (device.driver_library or "") and scope.fails(device.id)]
    if failing:
        ids = ids_of(failing)
        summary = f"Intel's CPU driver does not work from a path with a space in it: {failing[0].driver_library}"
        parts = [part.id for part in scope.stand_ins if part.parent in ids]
        evidence = [f"The test {what_happened(scope.outcomes[ids[0]])}"]
        yield Verdict("broken", summary, evidence, devices=ids, explains=broken([*ids, *parts]))
    elif any(scope.works(device.id) for device in on_the_driver):
        yield Verdict("pass", "Intel's CPU driver works from where it is installed.")


SPACE_IN_PATH = Check(
    id="space-in-path",
    title="Intel's CPU driver is installed under a path with a space",
    symptom="The CPU is listed, but making a queue on it gives DEVICE_NOT_AVAILABLE.",
    cause="The driver cannot find its own files when a folder above it has a space in its name.",
    fix="Create the environment again in a folder whose whole path has no space. A link to it is not enough.",
    experiments_if_named=(Experiment.KERNEL,),
    on_machine=space_in_path,
    signs={r"opencl backend failed.*DEVICE_NOT_AVAILABLE": 30},
)
