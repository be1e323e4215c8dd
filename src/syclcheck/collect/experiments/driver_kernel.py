"""Does the probe kernel build and run on the drivers themselves, with no SYCL in between?"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence

from ...knowledge import variables
from ...knowledge.libraries import GPU_COMPILER, LEVEL_ZERO_DRIVER
from ...model import selector
from ...model.devices import Device
from ...model.failure import Failure
from ...model.host import Host
from ...model.physical import group_by, ids_of
from ...model.results import Attempt, DriverRun, LibraryLoad
from ...processes.output import LOG_BYTES_KEPT, last_lines
from ...processes.worker_spec import WorkerSpec
from ...system.files import contains
from ...worker.protocol import DRIVER_BUILD, DRIVER_LAUNCH, DriverBuildRequest, DriverDevice, DriverLaunchRequest
from ..device_runner import DeviceRunner
from ..discovery import Inventory, spec_for_opencl_driver
from ..pool import Worker
from ..runner import Runner, failure_in
from ..stand_ins import IDS, StandIns

BACKENDS = ("opencl", "level_zero", "cuda")


def platforms_to_test(found: Inventory, stand_ins: StandIns | None) -> list[list[Device]]:
    """Each platform's usable devices, then the stand-ins that were split from them. A GPU is never split here."""
    allowed = [device for device in found.driver_only if _nothing_hides(device, found.spec.environment)]
    reachable = [d for d in (*found.devices, *allowed) if d.backend in BACKENDS and d.driver_position]
    parts = [part for part in stand_ins.parts if not part.is_gpu] if stand_ins else []
    platforms = group_by(reachable, _who_can_share).values()
    return [devices + [part for part in parts if part.parent == devices[0].id] for devices in platforms]


def _who_can_share(device: Device) -> Hashable:
    """By the driver's own numbers: SYCL's platforms are numbered otherwise, and leave some drivers out."""
    assert device.driver_position
    platform = device.id if device.backend == "cuda" else device.driver_position[0]
    return device.backend, device.driver_library, platform, device.selector is None


def run(
    on_devices: DeviceRunner,
    spec: WorkerSpec,
    platform: Sequence[Device],
    when_done_with: Callable[[Device], None] = lambda device: None,
) -> tuple[DriverRun, ...]:
    """On each device alone, and then in one context with all that could be used."""
    devices, parts = [d for d in platform if not d.parent], [d for d in platform if d.parent]
    is_opencl = devices[0].backend == "opencl"
    if is_opencl:
        spec = spec_for_opencl_driver(on_devices.runner.system, spec, devices[0].driver_library)
    # SYCL meanwhile launches through Level Zero, from the first GPU on. So OpenCL starts at the second.
    in_turn = [*devices[1:], devices[0]] if is_opencl and devices[0].is_gpu else devices
    with on_devices.runner.pool.worker(spec) as worker:
        by_id = {device.id: _in_context(on_devices, worker, [device]) for device in in_turn}
        alone = tuple(by_id[device.id] for device in devices)
        usable = [device for device in devices if _is_usable(by_id[device.id])]
        shared = parts if len(usable) == 1 else usable  # A lone device's halves stand in for two.
        return (*alone, _in_context(on_devices, worker, shared, when_done_with)) if shared else alone


def load_compilers(runner: Runner, found: Inventory, host: Host, runs: Sequence[DriverRun]) -> tuple[LibraryLoad, ...]:
    """Intel's GPU driver loads its compiler at the first build, and does not say when that fails."""
    failed = {device_id for result in runs if result.build.fault for device_id in result.build.context}
    gpus = [device for device in found.devices if device.is_intel_gpu and device.id in failed]
    drivers = {gpu.driver_library or host.libraries.get(LEVEL_ZERO_DRIVER, "") for gpu in gpus}
    asked_for = [name for name in GPU_COMPILER if any(contains(file, name.encode()) is not None for file in drivers)]
    return tuple(runner.load_alone(found.spec, name) for name in asked_for)


def lacking_dlls(found: Inventory, runs: Sequence[DriverRun]) -> tuple[LibraryLoad, ...]:
    """On Windows, Intel's CPU driver loads several DLLs late, and may call itself busy for want of one."""
    failed = {device_id for result in runs if result.build.failure for device_id in result.build.context}
    drivers = dict.fromkeys(device.driver_library for device in found.devices if device.id in failed)
    loads = (found.explain_load(LibraryLoad(library=driver)) for driver in drivers if driver)
    return tuple(load for load in loads if load.missing)


def _in_context(
    on_devices: DeviceRunner,
    worker: Worker,
    context: Sequence[Device],
    after_launch: Callable[[Device], None] = lambda device: None,
) -> DriverRun:
    request: DriverBuildRequest = {"backend": context[0].backend or "", "context": list(map(_reference, context))}
    built = on_devices.run(worker, DRIVER_BUILD, request, "driver-build", context)
    if isinstance(built, Failure):
        return DriverRun(build=Attempt(action="driver-build", context=ids_of(context), failure=built))
    launches = []
    for device in context:
        launch: DriverLaunchRequest = {**request, "device": _reference(device)}
        failure = failure_in(on_devices.run(worker, DRIVER_LAUNCH, launch, "driver-launch", context, [device]))
        launches.append(Attempt(action="driver-launch", context=ids_of(context), targets=(device.id,), failure=failure))
        after_launch(device)
    build = Attempt(action="driver-build", context=ids_of(context), build_log=last_lines(built["log"], LOG_BYTES_KEPT))
    return DriverRun(build=build, launches=tuple(launches))


def _is_usable(alone: DriverRun) -> bool:
    return alone.build.ok and not any(launch.failure and launch.failure.kind == "busy" for launch in alone.launches)


def _reference(device: Device) -> DriverDevice:
    assert device.driver_position
    part = IDS.index(device.id) if device.parent else device.tile
    return {"position": device.driver_position, "part": part, "name": device.name, "uuid": device.uuid}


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
