"""Who waits for whom. The order of blame is: each GPU driver, then SYCL, then SYCL's second worker.

A launch can wedge a GPU, so it waits until the drivers before it are done with that GPU. A build for Intel's GPUs waits
for nothing. For others it does: a mere context on an NVIDIA GPU takes hundreds of megabytes, or the whole card.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from threading import Event

from ...model.devices import Device
from ..device_runner import Turn


class Line:
    """How far a line of experiments has come."""

    def __init__(self, backend: str | None = None, devices: Iterable[Device] = ()) -> None:
        self.backend = backend
        self._done = Event()
        self._done_with = {device.physical_id: Event() for device in devices}

    def release(self, device: Device) -> None:
        self._done_with[device.physical_id].set()

    def finish(self) -> None:
        for event in (*self._done_with.values(), self._done):
            event.set()

    def wait(self) -> None:
        self._done.wait()

    def wait_for(self, device: Device) -> None:
        self._done_with.get(device.physical_id, self._done).wait()


class After(Turn):
    def __init__(self, earlier: Sequence[Line]) -> None:
        self._earlier = earlier

    def wait_to_start(self, first: Device, launched_on: Sequence[Device]) -> None:
        if not first.is_intel_gpu:
            self.wait_to_judge(first)
        for gpu in launched_on:
            for line in self._lines_before(gpu):
                line.wait_for(gpu)

    def wait_to_judge(self, first: Device) -> None:
        for line in self._earlier if first.is_gpu else ():
            line.wait()

    def _lines_before(self, gpu: Device) -> Sequence[Line]:
        return self._earlier


class AfterItsDriver(After):
    """SYCL's. Only its own backend's driver can tell whether a GPU is full, and whose fault a hang is."""

    def _lines_before(self, gpu: Device) -> Sequence[Line]:
        is_a_stand_in = bool(gpu.parent)  # Its card's lock does not cover it.
        return [line for line in self._earlier if is_a_stand_in or line.backend == gpu.backend]
