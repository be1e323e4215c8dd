"""Folders whose names Intel's libraries cannot cope with."""

from __future__ import annotations

from collections.abc import Iterator

from ...knowledge.libraries import CPU_DRIVER
from ...knowledge.systems import LINUX, WINDOWS
from ...model.paths import file_name, folder_of
from ...model.physical import ids_of
from ...model.plan import Experiment
from ...phrases import listed
from ..check import Check, Verdict
from ..problems import LISTING_DIED, broken
from ..scope import Scope
from ..wording import what_happened


def space_in_path(scope: Scope) -> Iterator[Verdict]:
    """The driver lists its device all the same, and then calls it "not available", as it would a busy one."""
    on_the_driver = [device for device in scope.devices if CPU_DRIVER in file_name(device.driver_library or "")]
    failing = [device for device in on_the_driver if " " in (device.driver_library or "") and scope.fails(device.id)]
    if failing:
        ids = ids_of(failing)
        summary = f"Intel's CPU driver does not work from a path with a space in it: {failing[0].driver_library}"
        parts = [part.id for part in scope.stand_ins if part.parent in ids]
        evidence = [f"The test {what_happened(scope.outcomes[ids[0]])}"]
        yield Verdict("broken", summary, evidence, devices=ids, explains=broken([*ids, *parts]))
    elif any(scope.works(device.id) for device in on_the_driver):
        yield Verdict("pass", "Intel's CPU driver works from where it is installed.")


def letters_in_path(scope: Scope) -> Iterator[Verdict]:
    """The runtime opens its adapters by names in the system's code page, where other letters turn into '?'."""
    if not scope.runtime or not scope.listing or not scope.host.code_page:
        return
    folder = folder_of(scope.runtime.path)
    if not (letters := _outside(folder, scope.host.code_page)):
        yield Verdict("pass", "The runtime's path has only letters that it can open.")
    elif not scope.known:
        summary = f"The runtime finds no device from a path with letters outside Windows' code page: {folder}"
        evidence = [f"Code page {scope.host.code_page} lacks {listed(letters)}."]
        follows = [LISTING_DIED, *(gpu.problem for gpu in scope.all_lost if gpu.is_within_reach)]
        yield Verdict("broken", summary, evidence, explains=follows)


def _outside(text: str, code_page: int) -> list[str]:
    return [letter for letter in text if not letter.encode(f"cp{code_page}", errors="ignore")]


SPACE_IN_PATH = Check(
    id="space-in-path",
    title="Intel's CPU driver is installed under a path with a space",
    symptom="The CPU is listed, but making a queue on it gives DEVICE_NOT_AVAILABLE.",
    cause="The driver cannot find its own files when a folder above it has a space in its name.",
    fix="Create the environment again in a folder whose whole path has no space. A link to it is not enough.",
    experiments_if_named=(Experiment.KERNEL,),
    only_on=LINUX,
    on_machine=space_in_path,
)

LETTERS_IN_PATH = Check(
    id="letters-in-path",
    title="The runtime is installed under a path with letters that it cannot open",
    symptom="On Windows no device is listed, for a user whose name is in another alphabet than the system's language.",
    cause="The runtime opens its own parts by names in the system's code page, which has only that language's letters.",
    fix=r"Create the environment again in a folder whose whole path has only English letters, such as C:\envs.",
    only_on=WINDOWS,
    on_machine=letters_in_path,
)
