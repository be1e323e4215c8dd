"""Submits a kernel to a SYCL queue, doing what sycl::handler's inline set_arg and parallel_for do in each ABI.

The lab holds the members' offsets in knowledge/abis.py to each release's own headers.
"""

from __future__ import annotations

import ctypes
from ctypes import CFUNCTYPE, Structure, addressof, byref, c_bool, c_int, c_size_t, c_void_p

from . import symbols
from .api import SHARED_POINTER_SIZE, Libsycl
from .itanium import Object

KIND_POINTER = 3  # Of kernel_param_kind_t.
COMMAND_KERNEL = 1  # Of CGType.

CommandGroup = CFUNCTYPE(None, c_void_p, c_void_p)
FunctionManager = CFUNCTYPE(c_bool, c_void_p, c_void_p, c_int)


class StdFunction(Structure):
    """libstdc++'s. With no state, its manager has nothing to copy or destroy."""

    _fields_ = (("state", c_void_p * 2), ("manager", FunctionManager), ("invoker", CommandGroup))


class TypeErasedCommandGroup(Structure):
    _fields_ = (("object", c_void_p), ("invoker", CommandGroup))


class Range3(Structure):
    _fields_ = (("sizes", c_size_t * 3),)


class NdRangeView(Structure):
    _fields_ = (("MGlobalSize", c_void_p), ("MLocalSize", c_void_p), ("MOffset", c_void_p), ("MDims", c_size_t))


class NdRangeDescriptor(Structure):
    _fields_ = (
        ("GlobalSize", c_size_t * 3),
        ("LocalSize", c_size_t * 3),
        ("GlobalOffset", c_size_t * 3),
        ("NumWorkGroups", c_size_t * 3),
        ("Dims", c_size_t),
    )


class ArgumentDescriptor(Structure):
    _fields_ = (("MType", c_int), ("MPtr", c_void_p), ("MSize", c_int), ("MIndex", c_int))


class Submission:
    """A bundle's probe kernel, with its one pointer and its range. It must outlive the launch."""

    def __init__(self, sycl: Libsycl, bundle: Object, memory: int, items: int) -> None:
        self._sycl = sycl
        self._kernel = sycl.kernel(bundle)
        self._argument = c_void_p(memory)
        self._items = c_size_t(items)
        self._fault: Exception | None = None
        self._command_group = CommandGroup(self._fill_handler)
        self._manager = FunctionManager(lambda *_: False)

    def submit_to(self, queue: Object) -> None:
        cxx, no_location = self._sycl.cxx, Object()
        if self._sycl.abi.year >= 2026:
            group, submission_info, is_top_location = (
                TypeErasedCommandGroup(invoker=self._command_group),
                Object(),
                True,
            )
            cxx.construct(symbols.SUBMIT_2026, queue, byref(group), submission_info, no_location, is_top_location)
        else:
            function = StdFunction(manager=self._manager, invoker=self._command_group)
            cxx.construct(symbols.SUBMIT, queue, byref(function), no_location)
        if self._fault:
            raise self._fault

    def _fill_handler(self, _closure: int, handler: int) -> None:
        fill = {7: self._fill_for_abi_7, 8: self._fill_for_abi_8, 9: self._fill_for_abi_9}[self._sycl.abi.number]
        try:
            fill(handler)
        except Exception as fault:  # ctypes would print it and go on, and the kernel would seem to have done nothing.
            self._fault = fault

    def _fill_for_abi_7(self, handler: int) -> None:
        offsets = self._sycl.abi.handler_offsets
        # The handler's vector frees its elements, so they must come from the C library.
        malloc = ctypes.CDLL(None).malloc
        malloc.restype = c_void_p
        start = malloc(size := ctypes.sizeof(ArgumentDescriptor))
        argument = ArgumentDescriptor(KIND_POINTER, addressof(self._argument), ctypes.sizeof(c_void_p), 0)
        ctypes.memmove(start, byref(argument), size)
        (c_size_t * 3).from_address(handler + offsets["arguments"])[:] = [start, start + size, start + size]

        nd_range = NdRangeDescriptor(GlobalSize=(self._items.value, 1, 1), Dims=1)
        ctypes.memmove(handler + offsets["nd_range"], byref(nd_range), ctypes.sizeof(nd_range))
        # Without its bundle, this ABI crashes on a kernel that came from one.
        self._call(symbols.SET_KERNELS_BUNDLE_2024, handler, self._kernel)
        c_int.from_address(handler + offsets["command_type"]).value = COMMAND_KERNEL
        self._hand_over_kernel(handler, symbols.GET_KERNEL_NAME_2024)

    def _fill_for_abi_8(self, handler: int) -> None:
        self._add_argument(handler)
        sizes = Range3((self._items.value, 0, 0))
        self._call(symbols.SET_RANGE_2025, handler, sizes, False, 1)
        self._call(symbols.SET_TYPE_2025, handler, COMMAND_KERNEL)
        self._hand_over_kernel(handler, symbols.GET_KERNEL_NAME_2025)

    def _fill_for_abi_9(self, handler: int) -> None:
        self._add_argument(handler)
        self._call(symbols.SET_KERNEL_2026, handler, self._kernel)
        view = NdRangeView(MGlobalSize=addressof(self._items), MDims=1)
        self._call(symbols.SET_RANGE_2026, handler, view, False)
        self._call(symbols.EXTRACT_ARGUMENTS, handler)

    def _add_argument(self, handler: int) -> None:
        argument = KIND_POINTER, byref(self._argument), ctypes.sizeof(c_void_p), 0
        self._call(symbols.ADD_ARGUMENT, handler, *argument)

    def _hand_over_kernel(self, handler: int, get_kernel_name: str) -> None:
        """The handler takes over our reference to the kernel, and its name is constructed in place."""
        offsets = self._sycl.abi.handler_offsets
        ctypes.memmove(handler + offsets["kernel"], self._kernel.first_bytes(SHARED_POINTER_SIZE), SHARED_POINTER_SIZE)
        self._call(symbols.EXTRACT_ARGUMENTS, handler)
        self._sycl.cxx.call(get_kernel_name, c_void_p(handler + offsets["kernel_name"]), c_void_p(handler))

    def _call(self, symbol: str, handler: int, *arguments: object) -> None:
        self._sycl.cxx.call(symbol, c_void_p(handler), *arguments)
