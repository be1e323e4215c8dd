"""Everything that one runtime can see, and what the drivers below it can see that it does not."""

from __future__ import annotations

import os
from functools import partial

from msgspec.structs import replace

from ..knowledge.gpus import INTEL
from ..knowledge.libraries import COMPILER_LIBRARIES, LEVEL_ZERO_DRIVER
from ..knowledge.systems import HERE
from ..knowledge.variables import AFFINITY_MASK
from ..knowledge.vendors import GPU_BACKENDS
from ..model.devices import NOT_REGISTERED, Device, Icd
from ..model.failure import Failure
from ..model.host import Host
from ..model.physical import with_physical_ids
from ..model.results import LibraryLoad
from ..model.runtime import Runtime
from ..model.snapshot import Discovery, DriverListing
from ..processes.worker_spec import WorkerSpec
from ..system.files import contains
from ..system.install import Install
from ..system.protocol import System
from ..worker.protocol import (
    LIST_CUDA,
    LIST_LEVEL_ZERO,
    LIST_OPENCL,
    LOAD,
    NOTHING,
    DeviceList,
    LoadRequest,
    Nothing,
    Task,
)
from .hidden import SyclDevices, list_with_hidden
from .listing import as_device
from .runner import Runner, failure_in, side_by_side

START_DRIVERS = b"zeInitDrivers"


class Inventory:
    """Filled by `take`."""

    def __init__(self, runner: Runner, spec: WorkerSpec, host: Host, install: Install | None) -> None:
        self.spec = spec  # Without the drivers that take every listing down, once those are known.
        self.sycl: SyclDevices | None = None
        self.devices: list[Device] = []
        self.hidden: list[Device] = []
        self.driver_only: list[Device] = []
        self.icds: list[Icd] = []
        self.discovery = Discovery()
        self._runner, self._system, self._host, self._install = runner, runner.system, host, install

    def take(self, runtime: Runtime | None) -> None:
        if runtime and not runtime.untestable:
            self.discovery = replace(self.discovery, sycl=self._list_sycl().listings)
        through_opencl = self._list_opencl_drivers()
        through_level_zero = self._list_level_zero(through_opencl)
        if self.sycl and self.sycl.dies_with_no_filter:
            self._list_again_without_dying_drivers()
        self._keep_what_sycl_lacks(through_opencl, through_level_zero, self._list_cuda(runtime))
        if runtime and self.sycl and self._something_is_missing(runtime):
            self._examine_libraries(runtime, self.sycl)
        joined = iter(with_physical_ids([*self.devices, *self.hidden, *self.driver_only]))
        for group in (self.devices, self.hidden, self.driver_only):
            group[:] = [next(joined) for _ in group]

    def without_dying_drivers(self, spec: WorkerSpec) -> WorkerSpec:
        dying = {driver.library for driver in self.discovery.opencl_drivers if driver.died}
        registered = list(dict.fromkeys(icd.path for icd in self.icds if icd.path and icd.is_active))
        if dying.intersection(registered):
            spec = self._system.with_only_opencl_drivers(spec, [path for path in registered if path not in dying])
        level_zero_died = self.discovery.level_zero and self.discovery.level_zero.died
        return self._system.with_no_level_zero_driver(spec) if level_zero_died else spec

    @property
    def spec_below_sycl(self) -> WorkerSpec:
        """A driver may rely on the compiler's libraries, which SYCL has loaded by the time it starts the driver."""
        loaded = {os.path.basename(path): path for path in (self.sycl.loaded if self.sycl else ())}
        # Level Zero's handle tracking is no part of the driver, and refuses every synchronous command list.
        spec = self.spec.with_variables({"ZE_ENABLE_HANDLE_LIFETIME": None})
        return spec.preloading([*self.spec.preload, *(loaded[n] for n in COMPILER_LIBRARIES if n in loaded)])

    @property
    def _known_to_sycl(self) -> list[Device]:
        return [*self.devices, *self.hidden]

    def _list_sycl(self) -> SyclDevices:
        if self.sycl:
            self.sycl.enumeration.worker.close()
        self.sycl = list_with_hidden(self._runner, self.spec)
        self.devices, self.hidden = self.sycl.visible, self.sycl.hidden
        return self.sycl

    def _list_opencl_drivers(self) -> list[Device]:
        """A driver that contributes no device to SYCL is loaded by itself, to find out why."""
        icds = self._system.opencl_drivers(self.spec.environment, self._install)
        self.icds = icds or []
        contributing = {device.driver_library for device in self._known_to_sycl}
        is_registered: dict[str | None, bool] = {None: True} if icds is None else {}
        for icd in self.icds:
            if icd.path and icd.path not in contributing:
                is_registered.setdefault(icd.path, icd.is_active)
        answers = side_by_side(partial(self._list_one_opencl_driver, driver) for driver in is_registered)

        listings, found = [], []
        for (driver, registered), answer in zip(is_registered.items(), answers, strict=True):
            listing, devices = _driver_listing(driver or "", answer)
            listings.append(self._explained(listing))
            hidden_by = None if registered else NOT_REGISTERED
            found += [replace(device, driver_library=driver, hidden_by=hidden_by) for device in devices]
        self.discovery = replace(self.discovery, opencl_drivers=tuple(listings))
        return found

    def explain_load(self, load: LibraryLoad) -> LibraryLoad:
        return self._system.explain_load(load, self.spec.environment, self._install)

    def _explained(self, listing: DriverListing) -> DriverListing:
        return replace(listing, missing=self.explain_load(listing).missing) if listing.fault else listing

    def _list_one_opencl_driver(self, driver: str | None) -> DeviceList | Failure:
        spec = spec_for_opencl_driver(self._system, self.spec, driver)
        return self._list_alone(spec, LIST_OPENCL, "list OpenCL drivers")

    def _list_alone(self, spec: WorkerSpec, task: Task[Nothing, DeviceList], doing: str) -> DeviceList | Failure:
        """Intel's driver dies of a bad affinity mask. That leaves no device, but is no fault of the driver."""
        answer = self._runner.run_alone(spec, task, NOTHING, doing)
        if not isinstance(answer, Failure) or answer.kind != "crashed" or AFFINITY_MASK not in spec.environment:
            return answer
        control = self._runner.run_alone(spec.with_variables({AFFINITY_MASK: None}), task, NOTHING, doing)
        return answer if isinstance(control, Failure) else DeviceList(devices=[])

    def _list_level_zero(self, through_opencl: list[Device]) -> list[Device]:
        """Asks Level Zero itself when SYCL shows fewer Intel GPUs through it than there may be."""
        shown = sum(device.backend == "level_zero" for device in self._known_to_sycl)
        in_opencl = sum(d.is_intel_gpu and d.backend == "opencl" for d in (*self._known_to_sycl, *through_opencl))
        on_the_bus = sum(gpu.vendor_id == INTEL for gpu in self._host.gpus)
        loader = self._system.find_library(HERE.level_zero_loader, self.spec.environment, self._install)
        if shown >= max(in_opencl, on_the_bus, 1) or not loader:
            return []
        spec = self.spec.preloading([*self.spec.preload, loader])
        listing, devices = _driver_listing(loader, self._list_alone(spec, LIST_LEVEL_ZERO, "list Level Zero"))
        self.discovery = replace(self.discovery, level_zero=self._explained(listing))
        if not devices and LEVEL_ZERO_DRIVER in self._host.libraries:
            # The loader hides why its driver would not load.
            self.discovery = replace(self.discovery, level_zero_driver=self._runner.load_alone(spec, LEVEL_ZERO_DRIVER))
        return devices

    def _list_cuda(self, runtime: Runtime | None) -> list[Device]:
        """Starting CUDA wakes a sleeping GPU, so it is left alone where the job has an Intel one and no use for it."""
        has_adapter = bool(runtime and runtime.has_adapter("cuda"))
        is_moot = any(d.backend == "cuda" or (d.is_intel_gpu and not has_adapter) for d in self._known_to_sycl)
        if is_moot or not (driver := self._system.find_library(HERE.cuda_driver, self.spec.environment, None)):
            return []
        listing, devices = _driver_listing(driver, self._runner.run_alone(self.spec, LIST_CUDA, NOTHING, "list CUDA"))
        self.discovery = replace(self.discovery, cuda=listing)
        return devices

    def _list_again_without_dying_drivers(self) -> None:
        """So that one driver's crash does not cost the other devices their results."""
        if (spec := self.without_dying_drivers(self.spec)) != self.spec:
            self.spec = spec
            self.discovery = replace(self.discovery, without_dying_drivers=self._list_sycl().listings)

    def _keep_what_sycl_lacks(
        self, through_opencl: list[Device], through_level_zero: list[Device], through_cuda: list[Device]
    ) -> None:
        drivers = {device.driver_library for device in self._known_to_sycl if device.backend == "opencl"}
        uuids = {device.uuid for device in self._known_to_sycl if device.backend == "level_zero"}
        lacking = [device for device in through_opencl if device.driver_library not in drivers]
        lacking += [device for device in through_level_zero if device.uuid not in uuids]
        lacking += through_cuda
        self.driver_only = [replace(d, id=f"{d.backend}-only:{place}") for place, d in enumerate(lacking)]

    def _something_is_missing(self, runtime: Runtime) -> bool:
        backends_in_use = {device.backend for device in self._known_to_sycl}
        if not backends_in_use or self.driver_only:
            return True
        backends = "opencl", *GPU_BACKENDS
        has_idle_adapter = any(runtime.has_adapter(name) and name not in backends_in_use for name in backends)
        may_have_gpus = self._host.gpus or self._host.wsl or any(device.is_gpu for device in self._known_to_sycl)
        return bool(has_idle_adapter and may_have_gpus)

    def _examine_libraries(self, runtime: Runtime, sycl: SyclDevices) -> None:
        """libsycl passes over an adapter that does not load in silence, so each is loaded by hand."""
        environment = self.spec.environment
        linkage = None if sycl.loaded else self._system.trace_libraries(runtime.path, environment, self._install)
        ur_loader = None if sycl.loaded else self._system.find_library(HERE.ur_loader, environment, self._install)
        # 2026 has its OpenCL adapter built in, and loads the OpenCL loader by name.
        opencl_loader = self._system.find_library(HERE.opencl_loader, environment, self._install) or HERE.opencl_loader
        self.discovery = replace(self.discovery, loader_is_too_old=self._loader_is_too_old(runtime))
        with self._runner.pool.worker(self.spec) as worker:

            def load(library: str) -> LibraryLoad:
                failure = failure_in(self._runner.run(worker, LOAD, LoadRequest(library=library), "load the adapters"))
                return self.explain_load(LibraryLoad(library=library, failure=failure))

            libsycl = load(runtime.path)
            adapters = tuple(map(load, (*runtime.adapters, opencl_loader))) if libsycl.ok else ()
        self.discovery = replace(
            self.discovery, linkage=linkage, ur_loader=ur_loader, libsycl=libsycl, adapters=adapters
        )

    def _loader_is_too_old(self, runtime: Runtime) -> bool:
        """From 2026 the adapter looks the loader's functions up as it runs, and crashes on one that is not there."""
        loader = self.discovery.level_zero.library if self.discovery.level_zero else None
        if not loader or contains(loader, START_DRIVERS) is not None:
            return False
        return any(contains(adapter, START_DRIVERS) is not None for adapter in runtime.files_with_adapter("level_zero"))


def spec_for_opencl_driver(system: System, spec: WorkerSpec, driver: str | None) -> WorkerSpec:
    """`driver` is None where the system's loader decides."""
    alone = system.with_only_opencl_drivers(spec, [driver]) if driver else spec
    return alone.with_libraries({"opencl_driver": driver, "opencl_loader": system.pyopencls_loader()})


def _driver_listing(library: str, answer: DeviceList | Failure) -> tuple[DriverListing, list[Device]]:
    if isinstance(answer, Failure):
        return DriverListing(library=library, failure=answer), []
    devices = [as_device(facts, "") for facts in answer["devices"]]
    return DriverListing(library=library, device_count=len(devices)), devices
