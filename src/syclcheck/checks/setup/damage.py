"""Libraries of the runtime or the drivers that are cut short."""

from __future__ import annotations

from collections.abc import Iterator

from ...knowledge.systems import LINUX
from ...phrases import listed
from ..check import Check, Verdict
from ..problems import LISTING_DIED, broken, unloadable
from ..scope import Scope
from .runtime import load_failure


def damaged_library(scope: Scope) -> Iterator[Verdict]:
    """The files are looked at only once something has crashed in the way that such a file causes."""
    if not (files := scope.discovery.damaged_files):
        if scope.runtime and scope.runtime.loaded:
            yield Verdict("pass", "No library that was loaded is cut short.")
        return
    if load_failure(scope):
        return  # runtime-not-found names the files.
    failing = [device.id for device in scope.devices if scope.fails(device.id)]
    loads = [*scope.driver_loads, *scope.discovery.adapters, *scope.experiments.compiler_loads]
    follows = [LISTING_DIED, *unloadable(loads), *broken(failing)]
    follows += [gpu.problem for gpu in scope.all_lost]
    breaks_programs = failing or (scope.listing and scope.listing.fault)
    yield Verdict(
        "broken" if breaks_programs else "latent",
        f"{listed(files)} {'is' if len(files) == 1 else 'are'} cut short, which crashes whatever loads it.",
        devices=failing,
        explains=follows,
    )


DAMAGED_LIBRARY = Check(
    id="damaged-library",
    title="A library of the runtime or a driver is cut short",
    symptom="'Bus error' (SIGBUS) as the program starts or looks for devices, or 'file too short'.",
    cause="A full disk, a quota or an interrupted download or copy left only a part of the file.",
    fix="Make sure that the disk has room, and reinstall the package that the file belongs to.",
    only_on=LINUX,
    on_machine=damaged_library,
)
