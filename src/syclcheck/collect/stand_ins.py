"""Finds two sub-devices to stand in where a runtime has no two devices, so that a latent defect still shows."""

from __future__ import annotations

from dataclasses import dataclass

from msgspec.structs import replace

from ..host import runtimes
from ..host.runtimes import Install
from ..model import variables
from ..model.facts import Device
from ..model.physical import group_by, platform_of
from ..processes.supervisor import SUPERVISOR
from .bench import Bench
from .inventory import Inventory
from .launch import with_bundled_cpu
from .listing import Listing, enumerate_devices

BUNDLED_CPU = "bundled-cpu"


@dataclass
class StandIns:
    listing: Listing
    root: Device
    parts: list[Device]


def buildable_platforms(devices: list[Device]) -> list[list[Device]]:
    return list(group_by((device for device in devices if device.takes_spirv), platform_of).values())


def find_stand_ins(bench: Bench, found: Inventory, install: Install) -> StandIns | None:
    if not found.listing or any(len(group) > 1 for group in buildable_platforms(found.devices)):
        return None
    splittable = [device for device in found.devices if device.takes_spirv and device.splits]
    if splittable:
        root = min(splittable, key=lambda device: device.is_gpu)
        return _split(found.listing, root, root.id)
    bundled = [own for own in runtimes.own() if own.library != install.library]
    runtime_loads = found.listing.ok or found.listing.threw or found.hidden
    if not bundled or not runtime_loads or any(device.type == "cpu" for device in found.hidden):
        return None
    only_cpu = {**dict.fromkeys(variables.FILTERS), variables.SELECTOR: "opencl:cpu"}
    launch = with_bundled_cpu(found.launch.changed(only_cpu), install, bundled[0], SUPERVISOR.folder())
    listing = enumerate_devices(bench, launch, "list-stand-ins")
    return next((_split(listing, cpu, BUNDLED_CPU) for cpu in listing.devices if cpu.splits), None)


def _split(listing: Listing, root: Device, parent: str) -> StandIns:
    ids = ("stand-in:0", "stand-in:1")
    return StandIns(listing, root, [replace(root, id=i, physical_id=i, parent=parent, selector=None) for i in ids])
