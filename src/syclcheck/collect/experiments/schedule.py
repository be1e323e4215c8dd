"""Which experiments there are, and what runs before or beside what."""

from __future__ import annotations

from collections.abc import Callable, Set
from functools import partial
from itertools import chain

from msgspec.structs import replace

from ...model.devices import Device
from ...model.host import Host
from ...model.physical import group_by
from ...model.plan import Experiment
from ...model.results import DriverRun, Experiments, attempts_in
from ...model.runtime import Runtime
from ..device_runner import DeviceGuard, DeviceRunner, Turn
from ..discovery import Inventory
from ..runner import Runner, side_by_side
from ..stand_ins import StandIns
from . import buffer, cache, device0, driver_kernel, identity, link, peer_copy, queue_kernel, shared_context, source
from .session import SyclSession
from .turns import After, AfterItsDriver, Line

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
# These can reset a GPU, so all else is over before they start.
RISKY = frozenset({Experiment.CACHE, Experiment.BUFFER, Experiment.PEER_COPY})
Platform = list[Device]


class Schedule:
    """Each driver has a line of experiments, as have SYCL and its slowest builds. All run side by side."""

    def __init__(
        self, runner: Runner, host: Host, runtime: Runtime | None, found: Inventory, stand_ins: StandIns | None
    ) -> None:
        self._runner, self._host, self._runtime, self._found, self._stand_ins = runner, host, runtime, found, stand_ins
        self._platforms = driver_kernel.platforms_to_test(found, stand_ins)
        self._of_gpus = group_by(filter(_has_a_gpu, self._platforms), lambda platform: platform[0].backend)
        self._drivers = [Line(backend, chain(*platforms)) for backend, platforms in self._of_gpus.items()]
        self._sycl = Line()
        self._guard = DeviceGuard()

    def run(self, wanted: Set[Experiment], results: Experiments) -> Experiments:
        with_drivers = Experiment.KERNEL in wanted
        session = self._session(AfterItsDriver(self._drivers if with_drivers else ()))
        if with_drivers:
            results = self._side_by_side(session, wanted - RISKY, results)
        results = _in_order(session, wanted & RISKY if with_drivers else wanted, results)
        if session:
            session.close()
        return results if with_drivers else replace(results, driver_runs=self._controls_for_failures(results))

    def _side_by_side(self, session: SyclSession | None, wanted: Set[Experiment], results: Experiments) -> Experiments:
        aside = wanted & self._builds_to_set_aside()
        jobs = [partial(self._on_sycl, session, wanted - aside, results), partial(self._in_a_second_worker, aside)]
        jobs += [partial(self._on_cpu_driver, platform) for platform in self._platforms if not _has_a_gpu(platform)]
        jobs += [partial(self._on_gpu_driver, line) for line in self._drivers]
        on_sycl, built, *on_drivers = side_by_side(jobs)
        runs = tuple(run for part in on_drivers for run in part.driver_runs)
        compilers = driver_kernel.load_compilers(self._runner, self._found, self._host, runs)
        return replace(
            on_sycl,
            driver_runs=runs,
            compiler_loads=(*compilers, *driver_kernel.lacking_dlls(self._found, runs)),
            links=built.links or on_sycl.links,
            ocloc=built.ocloc or on_sycl.ocloc,
            sources=built.sources,
        )

    def _on_cpu_driver(self, platform: Platform) -> Experiments:
        """A CPU can be shared, so this waits for nothing."""
        runs = driver_kernel.run(DeviceRunner(self._runner), self._found.spec_below_sycl, platform)
        return Experiments(driver_runs=runs)

    def _on_gpu_driver(self, line: Line) -> Experiments:
        on_devices = DeviceRunner(self._runner, self._guard, After(self._drivers[: self._drivers.index(line)]))
        runs: list[DriverRun] = []
        try:
            for platform in self._of_gpus[line.backend]:
                runs += driver_kernel.run(on_devices, self._found.spec_below_sycl, platform, line.release)
        finally:
            line.finish()
        return Experiments(driver_runs=tuple(runs))

    def _on_sycl(self, session: SyclSession | None, wanted: Set[Experiment], results: Experiments) -> Experiments:
        try:
            return _in_order(session, wanted, results)
        finally:
            self._sycl.finish()

    def _in_a_second_worker(self, wanted: Set[Experiment]) -> Experiments:
        if not self._runtime or not self._found.sycl:
            return Experiments()
        on_devices = DeviceRunner(self._runner, self._guard, After([*self._drivers, self._sycl]))
        usual = self._found.sycl.enumeration
        with self._runner.pool.worker(usual.worker.spec) as worker:
            session = SyclSession(on_devices, self._runtime, replace(usual, worker=worker), self._found.devices)
            return _in_order(session, wanted, Experiments())

    def _builds_to_set_aside(self) -> set[Experiment]:
        """These are slow on Intel's GPUs, and launch nothing. Stand-ins belong to the first worker."""
        if not any(device.is_intel_gpu for device in self._found.devices):
            return set()
        return {Experiment.SOURCE} if self._stand_ins else {Experiment.SOURCE, Experiment.LINK}

    def _session(self, turn: Turn) -> SyclSession | None:
        if not self._runtime or not self._found.sycl:
            return None
        on_devices, enumeration = DeviceRunner(self._runner, self._guard, turn), self._found.sycl.enumeration
        return SyclSession(on_devices, self._runtime, enumeration, self._found.devices, self._stand_ins)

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


def _in_order(session: SyclSession | None, wanted: Set[Experiment], results: Experiments) -> Experiments:
    for experiment, run in ON_SYCL.items():
        if session and experiment in wanted:
            results = run(session, results)
    return results


def _has_a_gpu(platform: Platform) -> bool:
    return any(device.is_gpu for device in platform)
