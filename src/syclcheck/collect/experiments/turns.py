"""Who waits for whom. The order is: each GPU driver, then SYCL, then SYCL's second worker.

On Intel's GPUs most tasks run ahead of that order. On others nothing does: a mere context on an NVIDIA GPU takes
hundreds of megabytes, and in exclusive mode the whole card.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from threading import Event

from ...model.devices import Device
from ...model.results import Action
from ..device_runner import WITH_NO_LAUNCH, Turn


class DriverProgress:
    def __init__(self) -> None:
        self.tried_each_alone = Event()
        self.done = Event()

    def finish(self) -> None:
        self.tried_each_alone.set()
        self.done.set()


class After(Turn):
    def __init__(self, earlier: Iterable[Event]) -> None:
        self._earlier = list(earlier)

    def wait_to_start(self, action: Action, device: Device) -> None:
        if not device.is_intel_gpu:
            self.wait_to_judge(device)

    def wait_to_judge(self, device: Device) -> None:
        for event in self._earlier:
            event.wait()


class AfterDrivers(Turn):
    """SYCL's. Only the driver can tell whether a GPU is full, and whose fault a hang is."""

    def __init__(self, drivers: Mapping[str | None, DriverProgress]) -> None:
        self._drivers = drivers

    def wait_to_start(self, action: Action, device: Device) -> None:
        if not device.is_intel_gpu:
            self.wait_to_judge(device)
        elif action not in WITH_NO_LAUNCH and device.backend in self._drivers:
            self._drivers[device.backend].tried_each_alone.wait()

    def wait_to_judge(self, device: Device) -> None:
        for driver in self._drivers.values() if device.is_gpu else ():
            driver.done.wait()
