"""Calls C++ functions as the Itanium ABI does on x86-64, and lays out libstdc++'s strings and vectors.

Objects are never destroyed: the worker is short-lived. A C++ exception aborts the process and prints its message,
which the parent keeps as evidence.
"""

from __future__ import annotations

import ctypes
from ctypes import Structure, c_size_t, c_uint64, c_void_p

from ..channel import TaskFailed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

WORD = 8
# Larger than any object that is passed or returned here.
OBJECT_WORDS = 16


class Object:
    """A C++ object's bytes, which ctypes passes by their address. All zeros is an empty property_list or location."""

    def __init__(self, content: bytes = bytes(OBJECT_WORDS * WORD)) -> None:
        self._as_parameter_ = (c_size_t * (len(content) // WORD)).from_buffer_copy(content)

    @property
    def words(self) -> list[int]:
        return list(self._as_parameter_)

    @property
    def implementation(self) -> int:
        """A SYCL object starts with a pointer to its implementation, which is what `==` compares."""
        return self.words[0]

    def first_bytes(self, size: int) -> bytes:
        return bytes(self._as_parameter_)[:size]


class StdString(Structure):
    _fields_ = (
        ("_M_p", c_void_p),
        ("_M_string_length", c_size_t),
        ("_M_allocated_capacity", c_size_t),
        ("_M_rest", c_size_t),
    )


class StdVector(Structure):
    _fields_ = (("_M_start", c_size_t), ("_M_finish", c_size_t), ("_M_end_of_storage", c_size_t))


class TwoRegisters(Structure):
    """How a plain object of 16 bytes is returned."""

    _fields_ = (("low", c_uint64), ("high", c_uint64))


class Itanium:
    def __init__(self, library: ctypes.CDLL) -> None:
        self._library = library
        self._kept_alive: list[object] = []

    def exports(self, symbol: str) -> bool:
        return hasattr(self._library, symbol)

    def construct(self, symbol: str, *arguments: object) -> Object:
        """Calls a constructor, or a function that returns an object: both take the object's space first."""
        self._kept_alive.append(result := Object())
        self._function(symbol, None)(result, *arguments)
        return result

    def call(self, symbol: str, *arguments: object) -> int:
        """For a function that returns nothing, a number or a pointer. Bits beyond its type's are undefined."""
        return int(self._function(symbol, c_uint64)(*arguments))

    def call_for_16_bytes(self, symbol: str, *arguments: object) -> bytes:
        return bytes(self._function(symbol, TwoRegisters)(*arguments))

    def address_of(self, content: bytes) -> int:
        """Of a copy that ends in a zero, and lasts as long as the process."""
        self._kept_alive.append(copy := ctypes.create_string_buffer(content))
        return ctypes.addressof(copy)

    def std_string(self, text: bytes) -> bytes:
        return bytes(StdString(self.address_of(text), len(text), len(text)))

    def vector(self, elements: Sequence[bytes]) -> Object:
        content = b"".join(elements)
        start = self.address_of(content)
        return Object(bytes(StdVector(start, start + len(content), start + len(content))))

    def content_of(self, vector: Object) -> bytes:
        fields = StdVector.from_buffer_copy(vector.first_bytes(ctypes.sizeof(StdVector)))
        return ctypes.string_at(fields._M_start, fields._M_finish - fields._M_start)

    def elements_of(self, vector: Object, size: int) -> list[Object]:
        content = self.content_of(vector)
        return [Object(content[start : start + size]) for start in range(0, len(content), size)]

    def text_of(self, string: Object) -> str:
        """Both std::string and sycl::detail::string start with a pointer to their characters."""
        characters = string.words[0]
        return ctypes.string_at(characters).decode(errors="replace") if characters else ""

    def _function(self, symbol: str, returns: Any) -> Any:
        try:
            function = self._library[symbol]
        except AttributeError:
            raise TaskFailed(f"this libsycl does not export {symbol}", "skipped") from None
        function.restype = returns
        return function
