"""Which experiments there are, and what runs before or beside what."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import partial
from itertools import takewhile
from threading import Event

from msgspec.structs import replace

from ...model.devices import Device
from ...model.host import Host
from ...model.physical import group_by
from ...model.plan import Experiment
from ...model.results import DriverRun, Experiments, attempts_in
from ...model.runtime import Runtime
from ..device_runner import DeviceGuard, DeviceRunner
from ..discovery import Inventory
from ..runner import Runner, side_by_side
from ..stand_ins import StandIns
from . import buffer, cache, device0, driver_kernel, identity, link, peer_copy, queue_kernel, shared_context, source
from .session import SyclSession
from .turns import After, AfterDrivers, DriverProgress

# From the most harmless to the one that can reset a GPU. Each adds its result to those so far.
ON_SYCL: dict[Experiment, Callable[[SyclSession, Experiments], Experiments]] = {
    Experiment.IDENTITY: identity.run,
    Experiment.SHARED_CONTEXT: shared_context.run,
    Experiment.DEVICE0: device0.run,
    Experiment.KERNEL: queue_kernel.run,
    Experiment.LINK: link.run,
    Experiment.SOURCE: source.run,
    Experiment.CACHE: cache.run,
    Experiment.BUFFER: buffer.run,
    Experiment.PEER_COPY: peer_copy.run,
}
Platform = list[Device]


class Schedule:
    """Each driver has a line of experiments, as have SYCL and its slowest builds. All run side by side."""

    def __init__(
        self, runner: Runner, host: Host, runtime: Runtime | None, found: Inventory, stand_ins: StandIns | None
    ) -> None:
        self._runner, self._host, self._runtime, self._found, self._stand_ins = runner, host, runtime, found, stand_ins
        self._platforms = driver_kernel.platforms_to_test(found, stand_ins)
        self._of_gpus = group_by(filter(_has_a_gpu, self._platforms), lambda platform: platform[0].backend)
        self._guard = DeviceGuard()
        self._drivers = {backend: DriverProgress() for backend in self._of_gpus}
        self._sycl_is_done = Event()

    def run(self, wanted: Collection[Experiment], results: Experiments) -> Experiments:
        if Experiment.KERNEL not in wanted:
            results = self._on_sycl(DeviceRunner(self._runner), wanted, results)
            return replace(results, driver_runs=self._controls_for_failures(results))
        jobs = [partial(self._on_cpu_driver, platform) for platform in self._platforms if not _has_a_gpu(platform)]
        jobs += [partial(self._on_gpu_driver, backend) for backend in self._of_gpus]
        aside = self._builds_to_set_aside(wanted)
        jobs += [partial(self._in_a_second_worker, aside), partial(self._after_drivers, {*wanted} - aside, results)]
        *on_drivers, built, results = side_by_side(jobs)
        runs = tuple(run for part in on_drivers for run in part.driver_runs)
        late_loads = (
            *driver_kernel.load_compilers(self._runner, self._found, self._host, runs),
            *driver_kernel.lacking_dlls(self._found, runs),
        )
        results = replace(results, links=built.links or results.links, sources=built.sources)
        return replace(results, ocloc=built.ocloc or results.ocloc, driver_runs=runs, compiler_loads=late_loads)

    def _on_cpu_driver(self, platform: Platform) -> Experiments:
        """A CPU can be shared, so this waits for nothing."""
        runs = driver_kernel.run(DeviceRunner(self._runner), self._found.spec_below_sycl, platform)
        return Experiments(driver_runs=runs)

    def _on_gpu_driver(self, backend: str | None) -> Experiments:
        earlier = takewhile(lambda other: other != backend, self._drivers)
        on_devices = DeviceRunner(self._runner, self._guard, After(self._drivers[other].done for other in earlier))
        progress, spec = self._drivers[backend], self._found.spec_below_sycl
        *others, last = self._of_gpus[backend]
        try:
            runs = [run for platform in others for run in driver_kernel.run(on_devices, spec, platform)]
            runs += driver_kernel.run(on_devices, spec, last, progress.tried_each_alone.set)
        finally:
            progress.finish()
        return Experiments(driver_runs=tuple(runs))

    def _after_drivers(self, wanted: Collection[Experiment], results: Experiments) -> Experiments:
        try:
            return self._on_sycl(DeviceRunner(self._runner, self._guard, AfterDrivers(self._drivers)), wanted, results)
        finally:
            self._sycl_is_done.set()

    def _in_a_second_worker(self, wanted: Collection[Experiment]) -> Experiments:
        earlier = [*(driver.done for driver in self._drivers.values()), self._sycl_is_done]
        on_devices = DeviceRunner(self._runner, self._guard, After(earlier))
        return self._on_sycl(on_devices, wanted, Experiments(), has_own_worker=True)

    def _builds_to_set_aside(self, wanted: Collection[Experiment]) -> set[Experiment]:
        """These are slow on Intel's GPUs, and launch nothing. Stand-ins belong to the first worker."""
        if not any(device.is_intel_gpu for device in self._found.devices):
            return set()
        return {Experiment.SOURCE, *([] if self._stand_ins else [Experiment.LINK])}.intersection(wanted)

    def _on_sycl(
        self,
        on_devices: DeviceRunner,
        wanted: Collection[Experiment],
        results: Experiments,
        has_own_worker: bool = False,
    ) -> Experiments:
        if not self._runtime or not self._found.sycl:
            return results
        enumeration, stand_ins = self._found.sycl.enumeration, self._stand_ins
        if has_own_worker:
            enumeration, stand_ins = (
                replace(enumeration, worker=self._runner.pool.worker(enumeration.worker.spec)),
                None,
            )
        session = SyclSession(on_devices, self._runtime, enumeration, self._found.devices, stand_ins)
        for experiment, run in ON_SYCL.items():
            if experiment in wanted:
                results = run(session, results)
        session.close()
        return results

    def _controls_for_failures(self, results: Experiments) -> tuple[DriverRun, ...]:
        """Only the driver by itself can tell whose fault it is that a device failed alone."""
        failed = [attempt for attempt in attempts_in(results) if attempt.fault and attempt.fault.kind != "hung"]
        suspects = {attempt.context[0] for attempt in failed if not attempt.is_shared}
        on_devices = DeviceRunner(self._runner)
        runs: list[DriverRun] = []
        for platform in self._platforms:
            if devices := [device for device in platform if device.id in suspects and not device.parent]:
                runs += driver_kernel.run(on_devices, self._found.spec_below_sycl, devices)
        return tuple(runs)


def _has_a_gpu(platform: Platform) -> bool:
    return any(device.is_gpu for device in platform)
