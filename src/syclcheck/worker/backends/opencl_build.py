"""Builds and launches the probe kernel through pyopencl."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_uint32
from functools import cache
from typing import TYPE_CHECKING, Any

import pyopencl as cl

from ... import kernels
from .. import pattern
from ..channel import TaskFailed, announce
from .matching import the_one_meant
from .opencl import connect

if TYPE_CHECKING:
    from ..protocol import DriverDevice

BUSY_CODES = (cl.status_code.DEVICE_NOT_AVAILABLE, cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE)
# NVIDIA answers clCreateContext on a full or exclusively held GPU with one of these.
BUSY_CONTEXT_CODES = (cl.status_code.OUT_OF_RESOURCES, cl.status_code.OUT_OF_HOST_MEMORY, cl.status_code.INVALID_DEVICE)


def build(context: list[DriverDevice]) -> str:
    with _errors_as_failures():
        devices = tuple(map(_find, context))
        logs = (_program(devices).get_build_info(device, cl.program_build_info.LOG) for device in devices)
        return "\n".join(dict.fromkeys(str(log).strip() for log in logs))


def launch(context: list[DriverDevice], device: DriverDevice, given: bytes) -> bytes:
    with _errors_as_failures():
        devices = tuple(map(_find, context))
        program, returned = _program(devices), bytearray(len(given))
        announce("allocate")
        queue = cl.CommandQueue(_context(devices), _find(device))
        buffer = cl.Buffer(_context(devices), cl.mem_flags.READ_WRITE, len(given))
        cl.enqueue_copy(queue, buffer, given)
        announce("launch")
        kernel = cl.Kernel(program, kernels.KERNEL_NAME)
        kernel.set_arg(0, buffer)
        kernel.set_arg(1, bytes(c_uint32(pattern.FACTOR)))
        cl.enqueue_nd_range_kernel(queue, kernel, (pattern.ITEMS,), None)
        cl.enqueue_copy(queue, returned, buffer)
        return bytes(returned)


@contextmanager
def _errors_as_failures() -> Iterator[None]:
    try:
        yield
    except cl.Error as error:
        summary, _, log = str(error).partition("\n")
        is_busy = error.code in BUSY_CODES or (error.routine == "Context" and error.code in BUSY_CONTEXT_CODES)
        raise TaskFailed(summary, "busy" if is_busy else "failed", log.strip()) from None


def _find(wanted: DriverDevice) -> cl.Device:
    root = _root(wanted["position"], wanted["name"], wanted["uuid"])
    return root if wanted["part"] is None else _halves(root)[wanted["part"]]


@cache
def _root(position: tuple[int, int], name: str | None, uuid: str | None) -> cl.Device:
    opencl, matching = connect(), {}
    announce("list OpenCL devices")
    for platform_number, platform in enumerate(opencl.platforms()):
        for number, handle in enumerate(opencl.devices(platform)):
            facts = opencl.describe(handle)
            if (facts["name"], facts.get("uuid")) == (name, uuid):
                matching[platform_number, number] = handle
    return cl.Device.from_int_ptr(the_one_meant(matching, position, "pyopencl's loader"))


@cache
def _halves(root: cl.Device) -> list[cl.Device]:
    """Split as the SYCL layer splits it. A GPU with tiles offers no equal parts."""
    announce("create sub-devices")
    ways = cl.device_partition_property
    equally: list[Any] = [ways.EQUALLY, root.max_compute_units // 2]
    into_tiles: list[Any] = [ways.BY_AFFINITY_DOMAIN, cl.device_affinity_domain.NEXT_PARTITIONABLE]
    offered: Any = root.partition_properties  # A list, which pyopencl's stubs call a number.
    return list(root.create_sub_devices(equally if ways.EQUALLY in offered else into_tiles))


@cache
def _context(devices: tuple[cl.Device, ...]) -> cl.Context:
    announce("create a context")
    return cl.Context(list(devices))


@cache
def _program(devices: tuple[cl.Device, ...]) -> cl.Program:
    context = _context(devices)
    announce("build")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cl.CompilerWarning)
        program = cl.Program(context, _kernel_for(devices[0]))
        program.build()
        return program


def _kernel_for(device: cl.Device) -> str | bytes:
    """The halves of Intel's CPU get SPIR-V, as they do from SYCL. The whole has compiled the source, which is slow."""
    if "Intel" in device.platform.vendor and device.type & cl.device_type.CPU and device.parent_device:
        return kernels.read("probe.spv")
    return kernels.read("probe.cl").decode()
