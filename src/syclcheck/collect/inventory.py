"""Everything that one runtime can see, and what the drivers below it can see that it does not."""

from __future__ import annotations

import glob
import os
import sys
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from ..host import icds, loader
from ..host.runtimes import CPU_DRIVER, Install
from ..model.facts import INTEL, NOT_REGISTERED, Device, Host, Icd, Linkage, Runtime
from ..model.libraries import LEVEL_ZERO_DRIVER, LEVEL_ZERO_LOADER, OPENCL_LOADER
from ..model.physical import with_physical_ids
from ..processes.supervisor import SUPERVISOR
from .bench import Bench, side_by_side
from .launch import Launch, opencl_loader, with_only
from .listing import Listing, as_device, list_with_hidden
from .process import Worker


@dataclass
class Inventory:
    launch: Launch
    listing: Listing | None = None
    devices: list[Device] = field(default_factory=list)
    hidden: list[Device] = field(default_factory=list)
    driver_only: list[Device] = field(default_factory=list)
    icds: list[Icd] = field(default_factory=list)
    linkages: list[Linkage] = field(default_factory=list)

    @property
    def known_to_sycl(self) -> list[Device]:
        return [*self.devices, *self.hidden]

    def list_sycl(self, bench: Bench, experiment: str) -> None:
        if self.listing:
            self.listing.worker.close()
        self.listing = list_with_hidden(bench, self.launch, experiment)
        self.devices, self.hidden = self.listing.devices, self.listing.hidden


def take_inventory(
    bench: Bench, launch: Launch, host: Host, install: Install | None, runtime: Runtime | None
) -> Inventory:
    found = Inventory(launch)
    if runtime and not runtime.untestable:
        found.list_sycl(bench, "list-sycl")
    bundled = f"{install.folder}/{CPU_DRIVER}" if install and install.bundled else None
    surveyed = icds.survey(launch.environment, [install.folder] if install else [], bundled)
    found.icds = [replace(icd, runtime=bench.runtime) for icd in surveyed]

    by_driver = _list_opencl_drivers(bench, found)
    opencl_only = [device for devices in by_driver.values() for device in devices or ()]
    level_zero_only = _list_level_zero(bench, found, host, opencl_only)
    if found.listing and found.listing.died:
        _list_again_without_culprits(bench, found, by_driver, level_zero_only is None)

    shown = {device.driver_library for device in found.known_to_sycl if device.backend == "opencl"}
    uuids = {device.uuid for device in found.known_to_sycl if device.backend == "level_zero"}
    leftovers = [device for device in opencl_only if device.driver_library not in shown]
    leftovers += [device for device in level_zero_only or () if device.uuid not in uuids]
    found.driver_only = [replace(d, id=f"{d.backend}-only:{place}") for place, d in enumerate(leftovers)]
    if runtime and found.listing and _something_is_missing(found, host, runtime):
        _examine_libraries(bench, found, runtime)

    joined = iter(with_physical_ids([*found.devices, *found.hidden, *found.driver_only]))
    for group in (found.devices, found.hidden, found.driver_only):
        group[:] = [next(joined) for _ in group]
    return found


def launch_for_opencl_driver(launch: Launch, driver: str | None) -> Launch:
    """`driver` is None where there are no .icd files, and the system's loader decides."""
    alone = with_only(launch, [driver], SUPERVISOR.folder()) if driver else launch
    return alone.changed(opencl_driver=driver, opencl_loader=opencl_loader())


def _list_opencl_drivers(bench: Bench, found: Inventory) -> dict[str | None, list[Device] | None]:
    """Loads each driver that SYCL shows nothing of on its own. Gives each one's devices; None if it died."""
    shown = {device.driver_library for device in found.known_to_sycl}
    registered: dict[str | None, bool] = {} if sys.platform == "linux" else {None: True}
    for icd in found.icds:
        if icd.path and icd.path not in shown:
            registered.setdefault(icd.path, icd.is_active)

    def list_one(driver: str | None) -> tuple[Bench, list[Device] | None]:
        own, worker = bench.another(), Worker(launch_for_opencl_driver(found.launch, driver))
        result = own.call(worker, "opencl.list_devices", "list OpenCL drivers")
        worker.close()
        known = {"driver_library": driver, "hidden_by": None if registered[driver] else NOT_REGISTERED}
        devices = [as_device(facts | known, "", own.runtime) for facts in result.get("devices", [])]
        trial = own.record("list-opencl", result, subject=driver or "", count=len(devices))
        return own, None if trial.died else devices

    results = dict(zip(registered, side_by_side(partial(list_one, driver) for driver in registered), strict=True))
    bench.trials += [trial for own, _ in results.values() for trial in own.trials]
    return {driver: devices for driver, (_, devices) in results.items()}


def _list_level_zero(bench: Bench, found: Inventory, host: Host, opencl_only: list[Device]) -> list[Device] | None:
    """Asks Level Zero itself when SYCL shows fewer Intel GPUs through it than there may be. None if it died."""
    shown = sum(device.backend == "level_zero" for device in found.known_to_sycl)
    through_opencl = sum(d.is_intel_gpu and d.backend == "opencl" for d in (*found.known_to_sycl, *opencl_only))
    expected = max(through_opencl, sum(gpu.vendor_id == INTEL for gpu in host.gpus), 1)
    run_path = [os.path.dirname(bench.runtime)] if bench.runtime else []
    library = loader.find(LEVEL_ZERO_LOADER, found.launch.environment, run_path)
    if shown >= expected or not library:
        return []
    launch = found.launch.changed(preload=[*found.launch.settings["preload"], library])
    worker = Worker(launch)
    result = bench.call(worker, "level_zero.list_devices", "list Level Zero devices")
    worker.close()
    devices = [as_device(facts, "", bench.runtime) for facts in result.get("devices", [])]
    trial = bench.record("list-level-zero", result, subject=library, count=len(devices))
    if not devices and LEVEL_ZERO_DRIVER in host.libraries:
        # The loader hides why its driver would not load.
        bench.run_alone(launch, "libraries.try_loading", "load", LEVEL_ZERO_DRIVER, name=LEVEL_ZERO_DRIVER)
    return None if trial.died else devices


def _list_again_without_culprits(
    bench: Bench, found: Inventory, by_driver: dict[str | None, list[Device] | None], level_zero_died: bool
) -> None:
    registered = list(dict.fromkeys(icd.path for icd in found.icds if icd.path and icd.is_active))
    survivors = [driver for driver in registered if by_driver.get(driver, ()) is not None]
    if survivors != registered:
        found.launch = with_only(found.launch, survivors, SUPERVISOR.folder())
    elif not level_zero_died:
        return
    if level_zero_died:
        found.launch = found.launch.changed({"ZE_ENABLE_ALT_DRIVERS": os.devnull})
    found.list_sycl(bench, "list-sycl-without-culprits")


def _something_is_missing(found: Inventory, host: Host, runtime: Runtime) -> bool:
    backends = {device.backend for device in found.known_to_sycl}
    hardware = host.gpus or host.wsl or any(device.is_gpu for device in found.known_to_sycl)
    adapters = {name for name in ("level_zero", "opencl", "cuda", "hip") if runtime.has_adapter(name)}
    return not backends or bool(found.driver_only) or bool(hardware and adapters - backends)


def _examine_libraries(bench: Bench, found: Inventory, runtime: Runtime) -> None:
    assert found.listing
    if not found.listing.loaded:
        found.linkages.append(loader.trace(runtime.path, found.launch.environment))
    worker = Worker(found.launch)
    # 2026 has its OpenCL adapter built in, and loads the OpenCL loader by name.
    opencl = loader.find(OPENCL_LOADER, found.launch.environment, [os.path.dirname(runtime.path)])
    if bench.run(worker, "libraries.try_loading", "load", runtime.path, name=runtime.path).ok:
        for library in (*runtime.adapters, opencl or OPENCL_LOADER):
            result = bench.call(worker, "libraries.try_loading", "load the adapters", name=library)
            bench.record("load", result, subject=library, names=_toolkit_folders(runtime, result.get("message", "")))
    worker.close()


def _toolkit_folders(runtime: Runtime, load_error: str) -> list[str]:
    """The toolkit's folders that hold a missing library and what it needs in turn: UMF needs TCM's hwloc."""
    if runtime.origin != "toolkit" or not load_error.startswith(("libumf", "libhwloc")):
        return []
    root = glob.escape(os.path.dirname(os.path.dirname(runtime.prefix)))
    patterns = f"{root}/umf/*/lib/{glob.escape(load_error.partition(':')[0])}", f"{root}/tcm/*/lib/libhwloc.so*"
    return list(dict.fromkeys(os.path.dirname(max(found)) for found in map(glob.glob, patterns) if found))
