"""The driver layer on OpenCL: builds and launches the probe kernel through pyopencl."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyopencl as cl

from .. import kernels
from . import pattern
from .opencl import connect
from .serve import Refused, keep, step

# (platform and device numbers, sub-device or None, name, UUID)
Address = tuple[tuple[int, int], int | None, str, str | None]

BUSY_CODES = {
    cl.status_code.DEVICE_NOT_AVAILABLE,
    cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE,
}


def build(devices: tuple[Address, ...]) -> dict[str, Any]:
    with _refusals():
        program = _program(devices)
        logs = (program.get_build_info(device, cl.program_build_info.LOG) for device in map(_device, devices))
        return {"log": "\n".join(dict.fromkeys(str(log).strip() for log in logs))}


def launch(devices: tuple[Address, ...], targets: tuple[Address]) -> None:
    with _refusals():
        program, context = _program(devices), _context(devices)
        step("allocate")
        queue = cl.CommandQueue(context, _device(targets[0]))
        given, returned = pattern.fresh_input(), bytearray(pattern.SIZE)
        buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, pattern.SIZE)
        cl.enqueue_copy(queue, buffer, given)
        step("launch")
        kernel = cl.Kernel(program, kernels.KERNEL_NAME)
        kernel.set_arg(0, buffer)
        cl.enqueue_nd_range_kernel(queue, kernel, (pattern.ITEMS,), None)
        cl.enqueue_copy(queue, returned, buffer)
        pattern.verify(given, bytes(returned))


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except cl.Error as error:
        summary, _, log = str(error).partition("\n")
        # NVIDIA answers clCreateContext on a full or exclusively held GPU with an out-of-memory or device error.
        no_context = error.routine == "Context" and error.code in (
            cl.status_code.OUT_OF_RESOURCES,
            cl.status_code.OUT_OF_HOST_MEMORY,
            cl.status_code.INVALID_DEVICE,
        )
        raise Refused(summary, "busy" if no_context or error.code in BUSY_CODES else "failed", log.strip()) from None


def _device(address: Address) -> cl.Device:
    position, part, name, uuid = address
    root = keep(("device", position), lambda: _locate(position, name, uuid))
    return root if part is None else keep(("parts", position), lambda: _split(root))[part]


def _locate(position: tuple[int, int], name: str, uuid: str | None) -> cl.Device:
    """SYCL's loader and pyopencl's order platforms differently, so the position only settles a tie."""
    opencl = connect()
    matching = {
        (platform_number, number): handle
        for platform_number, platform in enumerate(opencl.platforms())
        for number, handle in enumerate(opencl.devices(platform))
        if (facts := opencl.describe(handle))["name"] == name and facts.get("uuid") == uuid
    }
    if len(matching) != 1 and position not in matching:
        raise Refused("pyopencl's loader does not show this device", "skipped")
    return cl.Device.from_int_ptr(matching.get(position) or matching.popitem()[1])


def _split(root: cl.Device) -> list[cl.Device]:
    step("create sub-devices")
    halves: list[Any] = [cl.device_partition_property.EQUALLY, root.max_compute_units // 2]
    return list(root.create_sub_devices(halves))


def _context(devices: tuple[Address, ...]) -> cl.Context:
    def create() -> cl.Context:
        step("list OpenCL devices")
        members = [_device(address) for address in devices]
        step("create a context")
        return cl.Context(members)

    return keep(("context", devices), create)


def _program(devices: tuple[Address, ...]) -> cl.Program:
    def compile_it() -> cl.Program:
        context = _context(devices)
        step("build")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)
            program = cl.Program(context, kernels.read("probe.cl").decode())
            program.build()
            return program

    return keep(("program", devices), compile_it)
