"""Counts the devices that meet what `--expect` states."""

from __future__ import annotations

from msgspec.structs import replace

from ..model.cure import DeviceKind
from ..model.devices import Device
from ..model.expectations import Expectation
from ..model.versions import driver_build, version_numbers
from ..phrases import size
from .scope import Scope

QUALITIES = ("aspect", "memory", "driver")


def qualities(scope: Scope) -> list[Expectation]:
    return [wanted for wanted in scope.expectations if wanted.subject in QUALITIES]


def counts(scope: Scope) -> list[Expectation]:
    """The expectations of a number of devices, be they stated or implied."""
    stated = [wanted for wanted in scope.expectations if wanted.subject == "devices"]
    if stated or not qualities(scope):
        return stated
    # A CPU's fp64 or memory must not vouch for the GPU that the job will use.
    if scope.lost_gpus or any(device.is_gpu for device in scope.known):
        return [Expectation("a GPU", "devices", name="gpu")]
    return [Expectation("a device", "devices")]


def kind_of(wanted: Expectation) -> DeviceKind:
    return DeviceKind(backend=wanted.backend, type=wanted.name)


def candidates(scope: Scope, wanted: Expectation) -> list[Device]:
    """A GPU on both backends is judged on Level Zero, which programs take, unless OpenCL is asked for."""
    of_that_kind = [device for device in scope.devices if kind_of(wanted).fits(device.backend, device.type)]
    return [device for device in of_that_kind if wanted.backend != "*" or not scope.is_second_way(device)]


def count_met(scope: Scope, wanted: Expectation) -> int:
    return len({device.physical_id for device in candidates(scope, wanted) if not shortfalls(scope, device)})


def shortfalls(scope: Scope, device: Device) -> list[str]:
    """Each ends a sentence that starts with the device's name."""
    found = ["does not work"] if scope.fails(device.id) else []
    for wanted in qualities(scope):
        if wanted.subject == "aspect" and wanted.name not in device.aspects:
            found.append(f"has no {wanted.name}")
        elif wanted.subject == "memory" and not wanted.holds_for((device.global_memory or 0,)):
            found.append(f"has {size(device.global_memory)} of memory")
        elif wanted.subject == "driver" and not _has_driver(scope, device, wanted):
            found.append(f"has driver {device.driver_version}")
    return found


def _has_driver(scope: Scope, device: Device, wanted: Expectation) -> bool:
    version = version_numbers(device.driver_version)
    if not device.is_intel_gpu:
        return bool(version) and wanted.holds_for(version)
    if wanted_build := driver_build(wanted.wanted):
        return replace(wanted, wanted=(wanted_build,)).holds_for((driver_build(version) or 0,))
    # Level Zero's versions start with 1 and OpenCL's with the year, so the backend that counts the same way is asked.
    twins = [version_numbers(twin.driver_version) for twin in scope.known if twin.physical_id == device.physical_id]
    return any(twin and (twin[0] == 1) == (wanted.wanted[0] == 1) and wanted.holds_for(twin) for twin in twins)
