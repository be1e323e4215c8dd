"""Calls libsycl's exported C++ functions through ctypes, doing what the headers' inline code does around them.

Objects are never destroyed: the worker is short-lived. A C++ exception aborts the process and prints its message,
which the parent keeps as evidence.
"""

from __future__ import annotations

import ctypes
from ctypes import c_size_t, c_uint64, c_void_p

from .. import kernels
from ..model.abi import ABIS
from . import libraries
from .serve import Refused, keep, settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    # A C++ object's bytes, as machine words. The first is its implementation, which is what SYCL compares.
    Object = ctypes.Array[c_size_t]

BACKENDS = {1: "opencl", 2: "level_zero", 3: "cuda", 6: "hip", 7: "native_cpu", 8: "offload"}
PARTITION_EQUALLY, PARTITION_BY_AFFINITY, NEXT_PARTITIONABLE = 4230, 4232, 32
INPUT, EXECUTABLE = 0, 2
SHARED_POINTER_WORDS = 2
# Larger than any object passed or returned here. All zeros is also an empty property_list or code_location.
OBJECT_WORDS = 16

_DEVICES = "RKSt6vectorINS0_6deviceESaIS{}_EE"
LOCATION = "RKNS0_6detail13code_locationE"
_PROPERTIES = "RKNS0_13property_listE"
_STD_STRING = "NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
_EXPERIMENTAL = "N3ext6oneapi12experimental"
_BUILD_FROM_SOURCE = (
    f"{_EXPERIMENTAL}6detail17build_from_sourceERNS0_13kernel_bundleILNS0_12bundle_stateE3EEE{_DEVICES.format('A')}"
)
# Namespaces of device information: the mangled name, and the substitution numbers before and from ABI 8.
_STANDARD = ("4info", 6)
_INTEL = ("3ext5intel4info", 8)
_EXPERIMENTAL_INFO = ("3ext6oneapi12experimental4info", 9)
_INFO_NAMESPACES = {"uuid": _INTEL, "device_id": _INTEL, "pci_address": _INTEL, "architecture": _EXPERIMENTAL_INFO}

_alive: list[object] = []


def libsycl() -> Libsycl:
    return keep("libsycl", Libsycl)


def words(*values: int) -> Object:
    made = (c_size_t * max(len(values), 1))(*values)
    _alive.append(made)
    return made


def blank() -> Object:
    return (c_size_t * OBJECT_WORDS)()


def _address(content: bytes) -> int:
    _alive.append(buffer := ctypes.create_string_buffer(content))
    return ctypes.addressof(buffer)


def _vector(items: Sequence[Object]) -> Object:
    content = b"".join(map(bytes, items))
    start = _address(content)
    return words(start, start + len(content), start + len(content))


def _elements(vector: Object, size: int) -> list[Object]:
    return [(c_size_t * size).from_address(at) for at in range(vector[0], vector[1], size * 8)]


class Libsycl:
    def __init__(self) -> None:
        self.abi = ABIS[settings["abi"]]
        self._library = libraries.load(settings["libsycl"])
        self._std_strings = self.abi.strings == "std"

    def platforms(self) -> list[Object]:
        return _elements(self.make("N8platform13get_platformsEv"), SHARED_POINTER_WORDS)

    def backend(self, platform: Object) -> str:
        # Only the low byte is defined.
        return BACKENDS.get(self.call("NK8platform11get_backendEv", platform) & 0xFF, "unknown")

    def devices(self, platform: Object) -> list[Object]:
        every_type = c_uint64(self.abi.device_types["all"])
        return self._devices(self.make("NK8platform11get_devicesENS0_4info11device_typeE", platform, every_type))

    def text(self, owner: Object, name: str, kind: str = "device") -> str:
        # Both std::string and sycl::detail::string start with a pointer to their characters.
        result = self.make(self._info(name, kind), owner)
        return ctypes.string_at(result[0]).decode(errors="replace") if result[0] else ""

    def number(self, device: Object, name: str, bits: int = 64) -> int:
        return self.call(self._info(name), device) & ((1 << bits) - 1)

    def numbers(self, device: Object, name: str) -> list[int]:
        return [element[0] for element in _elements(self.make(self._info(name), device), 1)]

    def uuid(self, device: Object) -> bytes:
        class InTwoRegisters(ctypes.Structure):
            _fields_ = (("low", c_uint64), ("high", c_uint64))

        return bytes(self._function(self._info("uuid"), InTwoRegisters)(device))

    def aspects(self, device: Object) -> list[str]:
        """One query, because `has` throws for an aspect that came after this minor release."""
        start, end = self.make(self._info("aspects"), device)[:2]
        numbers = set(memoryview(ctypes.string_at(start, end - start)).cast("i"))
        return [name for name, number in self.abi.aspects.items() if number in numbers]

    def score(self, selector: str, device: Object) -> int:
        name = f"{selector}_selector_v"
        return int(self._function(f"N{len(name)}{name}ERKNS0_6deviceE", ctypes.c_int)(device))

    def default_device(self) -> Object:
        return self.make("N6deviceC1Ev")

    def native(self, device: Object) -> int:
        return self.call("NK6device9getNativeEv", device)

    def sub_devices(self, device: Object, partition: int, argument: int) -> list[Object]:
        parameter = "m" if partition == PARTITION_EQUALLY else "NS3_25partition_affinity_domainE"
        name = f"NK6device18create_sub_devicesILNS0_4info18partition_propertyE{partition}EEESt6vectorIS1_SaIS1_EE"
        return self._devices(self.make(name + parameter, device, c_size_t(argument)))

    def context(self, devices: Sequence[Object]) -> Object:
        return self.make(f"N7contextC1E{_DEVICES.format(3)}{_PROPERTIES}", _vector(devices), blank())

    def queue(self, context: Object, device: Object) -> Object:
        return self.make(f"N5queueC1ERKNS0_7contextERKNS0_6deviceE{_PROPERTIES}", context, device, blank())

    def allocate(self, kind: str, size: int, queue: Object) -> int:
        name = f"malloc_{kind}"
        return self.call(f"N{len(name)}{name}EmRKNS0_5queueE{LOCATION}", c_size_t(size), queue, blank())

    def free(self, memory: int, queue: Object) -> None:
        self.call(f"N4freeEPvRKNS0_5queueE{LOCATION}", c_void_p(memory), queue, blank())

    def copy(self, queue: Object, destination: int, source: int, size: int) -> None:
        arguments = c_void_p(destination), c_void_p(source), c_size_t(size), blank()
        self.make(f"N5queue6memcpyEPvPKvm{LOCATION}", queue, *arguments)
        self.wait(queue)

    def wait(self, queue: Object) -> None:
        self.call(f"N5queue20wait_and_throw_proxyE{LOCATION}", queue, blank())

    def probe_kernel_id(self) -> Object:
        def register() -> Object:
            self._register_image(kernels.read("probe.spv"))
            name = kernels.KERNEL_NAME.encode()
            if self._std_strings:
                return self.make(f"N6detail18get_kernel_id_implE{_STD_STRING}", self._string(name))
            return self.make("N6detail18get_kernel_id_implENS1_11string_viewE", *map(c_size_t, self._string(name)))

        return keep("kernel id", register)

    def bundle(self, context: Object, devices: Sequence[Object], state: int = EXECUTABLE) -> Object:
        name = "N6detail22get_kernel_bundle_implERKNS0_7contextE{}RKS5_INS0_9kernel_idESaISB_EENS0_12bundle_stateE"
        ids = _vector([words(*self.probe_kernel_id()[:SHARED_POINTER_WORDS])])
        return self.make(name.format(_DEVICES.format(6)), context, _vector(devices), ids, state)

    def compile(self, bundle: Object, devices: Sequence[Object]) -> Object:
        name = f"N6detail12compile_implERKNS0_13kernel_bundleILNS0_12bundle_stateE0EEE{_DEVICES.format(8)}{_PROPERTIES}"
        return self.make(name, bundle, self._without_duplicates(devices), blank())

    def link(self, bundle: Object, devices: Sequence[Object]) -> Object:
        name = "N6detail9link_implERKSt6vectorINS0_13kernel_bundleILNS0_12bundle_stateE1EEESaIS5_EE"
        bundles = _vector([words(*bundle[:SHARED_POINTER_WORDS])])
        unique = self._without_duplicates(devices)
        return self.make(f"{name}RKS2_INS0_6deviceESaISA_EE{_PROPERTIES}", bundles, unique, blank())

    def bundle_devices(self, bundle: Object) -> list[Object]:
        return self._devices(self.make("NK6detail19kernel_bundle_plain11get_devicesEv", bundle))

    def kernel(self, bundle: Object) -> Object:
        name = "NK6detail19kernel_bundle_plain10get_kernelERKNS0_9kernel_idE"
        return self.make(name, bundle, self.probe_kernel_id())

    def build_opencl_c(self, context: Object, devices: Sequence[Object], source: bytes, options: Sequence[str]) -> None:
        arguments = self._without_duplicates(devices), _vector([self._string(o.encode()) for o in options]), None
        language = "RKNS0_7contextENS3_15source_languageE"
        if self._std_strings:
            create = f"{_EXPERIMENTAL}32create_kernel_bundle_from_sourceE{language}RK{_STD_STRING}"
            bundle = self.make(create, context, 0, self._string(source))
            self.make(f"{_BUILD_FROM_SOURCE}RKS9_I{_STD_STRING}SaISK_EEPSK_", bundle, *arguments)
        else:
            create = f"{_EXPERIMENTAL}6detail30make_kernel_bundle_from_sourceE{language}NS0_6detail11string_viewE"
            includes = "St6vectorISt4pairISA_SA_ESaISD_EE"
            bundle = self.make(create + includes, context, 0, *map(c_size_t, self._string(source)), _vector([]))
            build = f"{_BUILD_FROM_SOURCE}RKS9_INS0_6detail11string_viewESaISG_EEPNSF_6stringESK_"
            self.make(build, bundle, *arguments, _vector([]))

    def _register_image(self, spirv: bytes) -> None:
        """Does what a compiled program's start-up code does; the records are in sycl/source/detail/compiler.hpp."""
        code, empty, offload_kind_sycl, format_spirv = _address(spirv), _address(b""), 4, 2
        entry = ctypes.addressof(words(0, _address(kernels.KERNEL_NAME.encode()), 0, 0))
        header = self.abi.image_version | offload_kind_sycl << 16 | format_spirv << 24
        manifest = (0, 0) if self.abi.image_has_manifest else ()
        spans = code, code + len(spirv), entry, entry + 32, 0, 0
        image = words(header, _address(b"spir64"), empty, empty, *manifest, *spans)
        self._library["__sycl_register_lib"](words(1 | 1 << 16, ctypes.addressof(image), 0, 0))

    def _without_duplicates(self, devices: Sequence[Object]) -> Object:
        return self.make(f"N6detail22removeDuplicateDevicesE{_DEVICES.format(3)}", _vector(devices))

    def _string(self, text: bytes) -> Object:
        start, length = _address(text), len(text)
        layouts = {"std": (start, length, length, 0), "pointer": (start,), "pointer and length": (start, length)}
        return words(*layouts[self.abi.strings])

    def _devices(self, vector: Object) -> list[Object]:
        return _elements(vector, self.abi.device_words)

    def _info(self, name: str, kind: str = "device") -> str:
        namespace, substitution = _INFO_NAMESPACES.get(name, _STANDARD)
        owner, trait = f"{len(kind)}{kind}", f"is_{kind}_info_desc"
        descriptor, result = f"INS0_{namespace}{owner}{len(name)}{name}EEE", f"{len(trait)}{trait}IT_E11return_typeE"
        if self._std_strings:
            return f"NK{owner}8get_info{descriptor}NS0_6detail{result}v"
        return f"NK{owner}13get_info_impl{descriptor}NS0_6detail11ABINeutralTINS{substitution}_{result}E4typeEv"

    def _function(self, name: str, returns: Any) -> Any:
        """`name` is the mangled name without its `_Z` and its namespace, sycl::_V1."""
        lead = "NK" if name.startswith("NK") else "N"
        symbol = f"_Z{lead}4sycl3_V1{name.removeprefix(lead)}"
        try:
            function = self._library[symbol]
        except AttributeError:
            raise Refused(f"this libsycl does not export {symbol}", "skipped") from None
        function.restype = returns
        return function

    def make(self, name: str, *arguments: object) -> Object:
        """Calls a constructor, or a function that returns an object: both take the object's space first."""
        _alive.append(result := blank())
        self._function(name, None)(result, *arguments)
        return result

    def call(self, name: str, *arguments: object) -> int:
        return int(self._function(name, c_uint64)(*arguments))
