"""Builds and launches the probe kernel on the drivers themselves, with no SYCL in between."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..model import selector, variables
from ..model.facts import Device
from ..model.physical import group_by, platform_of
from .bench import Bench
from .inventory import Inventory, launch_for_opencl_driver
from .launch import Launch
from .process import Worker

MODULES = {"opencl": "opencl_build", "level_zero": "level_zero"}


def platforms_to_test(found: Inventory, stand_ins: Sequence[Device]) -> list[list[Device]]:
    """Each platform's usable devices, followed by the stand-ins that were split from them."""
    allowed = [device for device in found.driver_only if _no_filter_hides(device, found.launch.environment)]
    reachable = [d for d in (*found.devices, *allowed) if d.backend in MODULES and d.driver_position]
    groups = group_by(reachable, platform_of).values()
    return [group + [part for part in stand_ins if part.parent == group[0].id] for group in groups]


def test_platform(bench: Bench, launch: Launch, members: Sequence[Device]) -> None:
    devices, parts = [d for d in members if not d.parent], [d for d in members if d.parent]
    module = MODULES[devices[0].backend or ""]
    if module == "opencl_build":
        launch = launch_for_opencl_driver(launch, devices[0].driver_library)
    worker = Worker(launch)

    def address_of(device: Device) -> object:
        return (*(device.driver_position or ()), parts.index(device) if device.parent else None)

    def build_and_launch(context: Sequence[Device]) -> bool:
        if not bench.run_on(worker, f"{module}.build", "driver-build", address_of, context).ok:
            return False
        for target in context:
            bench.run_on(worker, f"{module}.launch", "driver-launch", address_of, context, [target])
        return True

    buildable = [device for device in devices if build_and_launch([device])]
    shared = buildable if len(buildable) > 1 else parts if buildable else []
    if shared:
        build_and_launch(shared)
    worker.close()


def _no_filter_hides(device: Device, environment: Mapping[str, str]) -> bool:
    """The drivers ignore SYCL's filters. A device that SYCL does not number is used only if it is plainly allowed."""
    if environment.get(variables.ALLOWLIST) or environment.get(variables.DEVICE_FILTER):
        return False
    try:
        targets = selector.parse(environment.get(variables.SELECTOR, "*:*"))
    except selector.Mistake:
        return False
    may_be_discarded = any(target.discards and isinstance(target.path[0], int) for target in targets)
    return not may_be_discarded and selector.shows(targets, device.backend, device.type, None)
