"""The runtime layer: has libsycl build, link, allocate and copy, as a program would."""

from __future__ import annotations

import ctypes
import os
import re

from .. import kernels
from . import libraries, pattern
from .handler import Submission
from .libsycl import INPUT, libsycl
from .serve import Refused, keep, step, task_output
from .sycl_devices import find

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .libsycl import Object
    from .sycl_devices import Address

ALLOCATION_SIZE = 64 * 1024
COPY_SIZES = (4 * 1024, 256 * 1024)

_PI_BUILD = re.compile(r"(piProgramBuild)\(\s*<\w+> : \w+\s*<\w+> : (\d+)")
_UR_BUILD = re.compile(r"(urProgramBuildExp)\(\.hProgram = \w+, \.numDevices = (\d+)(?=, .*\) -> )")


def bundle(devices: tuple[Address, ...], targets: tuple[Address, ...]) -> dict[str, Any]:
    """Asks for the executable bundle, and reads from the trace how many devices the driver was told to build for.

    The bundle itself claims all its devices whatever was built.
    """
    _executable_bundle(devices, targets)
    libraries.flush_c_streams()
    trace = task_output()
    # Some releases print a call twice, going in and coming out; only the second time is it followed by a result.
    calls = [*_PI_BUILD.finditer(trace), *_UR_BUILD.finditer(trace)]
    if not calls:
        raise Refused("the runtime's trace shows no build call", "error", trace)
    count = sum(int(call[2]) for call in calls)
    return {"count": count, "message": calls[0][1], "log": trace if count < len(targets) else ""}


def _executable_bundle(devices: tuple[Address, ...], targets: tuple[Address, ...]) -> tuple[Object, Object]:
    def build() -> tuple[Object, Object]:
        # A context of its own, because libsycl caches built programs per context.
        shared = _context(devices)
        step("build")
        return shared, libsycl().bundle(shared, [find(address) for address in targets])

    return keep(("bundle", devices, targets), build)


def build_from_source(devices: tuple[Address, ...], options: tuple[str, ...] = ()) -> None:
    context = _context(devices)
    step("build from source")
    libsycl().build_opencl_c(context, [find(address) for address in devices], kernels.read("probe.cl"), options)


def link(devices: tuple[Address, ...], targets: tuple[Address, ...]) -> dict[str, Any]:
    sycl, context = libsycl(), _context(devices)
    members, repeated = [find(address) for address in devices], [find(address) for address in targets]
    step("compile")
    compiled = sycl.compile(sycl.bundle(context, members, INPUT), repeated)
    step("link")
    remaining = sorted(device[0] for device in sycl.bundle_devices(sycl.link(compiled, repeated)))
    if remaining != sorted(device[0] for device in members):
        raise Refused(f"the linked bundle has {len(remaining)} devices where {len(devices)} different ones went in")
    return {"count": len(remaining)}


def allocate(devices: tuple[Address, ...]) -> None:
    context = _context(devices)
    for address in devices:
        queue, memory = _allocate(context, address, ALLOCATION_SIZE, alone=len(devices) == 1)
        libsycl().free(memory, queue)


def copy(devices: tuple[Address, ...]) -> None:
    """Sends a pattern to the first device, on to the last, and back. One device alone is the control."""
    sycl, context = libsycl(), _context(devices)
    for size in COPY_SIZES:
        ends = [_allocate(context, address, size, alone=len(devices) == 1) for address in (devices[0], devices[-1])]
        (first_queue, first), (last_queue, last) = ends
        sent, received = ctypes.create_string_buffer(os.urandom(size), size), ctypes.create_string_buffer(size)
        step("copy")
        sycl.copy(first_queue, first, ctypes.addressof(sent), size)
        sycl.copy(last_queue, last, first, size)
        sycl.copy(last_queue, ctypes.addressof(received), last, size)
        if sent.raw != received.raw:
            raise Refused(f"wrong data after copying {size} bytes", "wrong")
        for queue, memory in ends:
            sycl.free(memory, queue)


def launch(devices: tuple[Address, ...], targets: tuple[Address], memory_kind: str, per_device: bool = False) -> None:
    """Runs the probe kernel from a queue, on USM memory of the kind "device" or "host"."""
    sycl = libsycl()
    shared, executable = _executable_bundle(devices, targets if per_device else devices)
    step("allocate")
    queue = sycl.queue(shared, find(targets[0]))
    if not (memory := sycl.allocate(memory_kind, pattern.SIZE, queue)):
        raise Refused(f"malloc_{memory_kind} returned null", "busy")

    def transfer(destination: int, source: int) -> None:
        if memory_kind == "host":
            ctypes.memmove(destination, source, pattern.SIZE)
        else:
            sycl.copy(queue, destination, source, pattern.SIZE)

    given = ctypes.create_string_buffer(pattern.fresh_input(), pattern.SIZE)
    returned = ctypes.create_string_buffer(pattern.SIZE)
    step("launch")
    transfer(memory, ctypes.addressof(given))
    submission = Submission(sycl, executable, memory, pattern.ITEMS)
    submission.submit_to(queue)
    sycl.wait(queue)
    transfer(ctypes.addressof(returned), memory)
    pattern.verify(given.raw, returned.raw)


def _context(devices: tuple[Address, ...]) -> Object:
    members = [find(address) for address in devices]
    step("create a context")
    return libsycl().context(members)


def _allocate(context: Object, address: Address, size: int, alone: bool) -> tuple[Object, int]:
    step("allocate")
    queue = libsycl().queue(context, find(address))
    if not (memory := libsycl().allocate("device", size, queue)):
        raise Refused(f"malloc_device returned null for {size} bytes", "busy" if alone else "failed")
    return queue, memory
