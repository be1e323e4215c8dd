"""Builds and launches the probe kernel on the drivers themselves, with no SYCL in between."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..host.runtime_facts import contains
from ..model import selector, variables
from ..model.facts import Device, Host
from ..model.libraries import GPU_COMPILER, LEVEL_ZERO_DRIVER
from ..model.physical import group_by, platform_of
from .bench import Bench
from .inventory import Inventory, launch_for_opencl_driver
from .launch import Launch
from .process import Worker

MODULES = {"opencl": "opencl_build", "level_zero": "level_zero"}


def platforms_to_test(found: Inventory, stand_ins: Sequence[Device]) -> list[list[Device]]:
    """Each platform's usable devices, followed by the stand-ins that were split from them."""
    allowed = [device for device in found.driver_only if _nothing_hides(device, found.launch.environment)]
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
        return device.driver_position, parts.index(device) if device.parent else device.tile, device.name, device.uuid

    def build_and_launch(context: Sequence[Device]) -> bool:
        if not bench.run_on(worker, f"{module}.build", "driver-build", address_of, context).ok:
            return False
        launches = [
            bench.run_on(worker, f"{module}.launch", "driver-launch", address_of, context, [d]) for d in context
        ]
        return all(trial.outcome != "busy" for trial in launches)

    buildable = [device for device in devices if build_and_launch([device])]
    shared = buildable if len(buildable) > 1 else parts if buildable else []
    if shared:
        build_and_launch(shared)
    worker.close()


def look_for_compilers(bench: Bench, launch: Launch, host: Host, devices: Sequence[Device]) -> None:
    """Intel's GPU driver loads its compiler at the first build, and does not say when that fails."""
    failed = {i for trial in bench.trials if trial.experiment == "driver-build" and trial.broke for i in trial.devices}
    gpus = [device for device in devices if device.is_intel_gpu and device.id in failed]
    drivers = {gpu.driver_library or host.libraries.get(LEVEL_ZERO_DRIVER, "") for gpu in gpus}
    for name in GPU_COMPILER:
        if any(contains(driver, name.encode()) is not None for driver in drivers):
            bench.run_alone(launch, "libraries.try_loading", "load-compiler", name, name=name)


def _nothing_hides(device: Device, environment: Mapping[str, str]) -> bool:
    """The drivers ignore SYCL's filters. A device that SYCL does not number is used only if it is plainly allowed."""
    if device.hidden_by or environment.get(variables.ALLOWLIST) or environment.get(variables.DEVICE_FILTER):
        return False
    try:
        targets = selector.parse(environment.get(variables.SELECTOR, "*:*"))
    except selector.Mistake:
        return False
    may_be_discarded = any(target.discards and isinstance(target.path[0], int) for target in targets)
    return not may_be_discarded and selector.shows(targets, device.backend, device.type, None)
