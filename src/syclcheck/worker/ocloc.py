"""Replays on libocloc what libsycl asks of it when it builds OpenCL C."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Sequence
from ctypes import POINTER, byref, c_char_p, c_uint32, c_uint64, c_void_p
from typing import Any

from .. import kernels
from ..model.libraries import OCLOC
from . import libraries
from .identifiers import ip_number
from .serve import Refused, step

IP_VERSION = re.compile(r"\b\d{1,3}\.\d{1,3}\.\d{1,2}\b")


def version() -> dict[str, Any]:
    return {"message": _invoke(["ocloc", "query", "OCL_DRIVER_VERSION"])[1].strip()}


def resolve(name: str) -> dict[str, Any]:
    """The IP version of a PCI id or one of ocloc's product names."""
    if name.startswith("0x"):
        detected = re.search(r"target based on \w+ device id: (\S+)", _invoke(_base([], quiet=False, device=name))[1])
        name = detected[1] if detected else name
    status, log = _invoke(["ocloc", "ids", name])
    if status or not (versions := IP_VERSION.findall(log)):
        raise Refused("ocloc does not know this device")
    # A product name stands for several steppings; the last is the one that shipped.
    return {"message": versions[-1]}


def replay(ip_versions: Sequence[str], as_device_list: bool, options: Sequence[str] = ()) -> dict[str, Any]:
    numbers = _numbers(ip_versions)
    if len(ip_versions) == 1 or as_device_list:
        return _compile(_base(options, device=numbers))
    return _compile(_with_lists(options, *_shared(numbers)))


def knows(ip_version: str) -> None:
    """Asks with the dotted form, which releases that cannot read libsycl's decimals do understand."""
    status, log = _invoke(_base([], device=ip_version))
    if status:
        raise Refused(_first_error(log), log=log)


def narrow(ip_versions: Sequence[str]) -> dict[str, Any]:
    """Finds the flag whose removal cures the failing command line."""
    features, extensions = _shared(_numbers(ip_versions))
    flags = features + extensions

    def attempt(kept: Sequence[str]) -> dict[str, Any]:
        return _compile(
            _with_lists([], *([flag for flag in group if flag in kept] for group in (features, extensions)))
        )

    # The error is the same however the cause is reached, so the shortest list that gives it ends in a needed flag.
    error = attempt(flags).get("message")
    passing, failing = 0, len(flags)
    while failing - passing > 1:
        middle = (passing + failing) // 2
        passing, failing = (passing, middle) if attempt(flags[:middle]).get("message") == error else (middle, failing)
    culprit = flags[failing - 1]
    if attempt([flag for flag in flags if flag != culprit])["outcome"] != "ok":
        raise Refused("no single flag explains the failure")
    return {"message": culprit}


def _numbers(ip_versions: Sequence[str]) -> str:
    return ",".join(str(ip_number(version)) for version in ip_versions)


def _base(options: Sequence[str], quiet: bool = True, device: str = "") -> list[str]:
    joined = "".join(f"{option} " for option in options)
    target = ["-device", device] if device else []
    return ["ocloc", *(["-q"] if quiet else []), "-spv_only", "-options", joined, "-file", "main.cl", *target]


def _shared(numbers: str) -> tuple[list[str], list[str]]:
    """The OpenCL C features and extensions that the devices have in common."""

    def query(name: str) -> str:
        status, log = _invoke(["ocloc", "query", "-device", numbers, name])
        if status:
            raise Refused(f"ocloc query {name}: {_first_error(log)}", log=log)
        return log

    features = query("CL_DEVICE_OPENCL_C_FEATURES") if ":3." in query("CL_DEVICE_OPENCL_C_ALL_VERSIONS") else ""
    return re.findall(r"__opencl_c_\w+", features), re.findall(r"\bcl_\w+", query("CL_DEVICE_EXTENSIONS"))


def _with_lists(options: Sequence[str], *lists: Sequence[str]) -> list[str]:
    command = _base(options)
    for names in filter(None, lists):
        command += ["-internal_options", "-cl-ext=" + ",".join(f"+{name}" for name in names)]
    return command


def _compile(command: list[str]) -> dict[str, Any]:
    status, log = _invoke(command)
    if status:
        return {"outcome": "failed", "message": _first_error(log), "log": log, "command": command}
    return {"outcome": "ok", "command": command}


def _first_error(log: str) -> str:
    lines = log.strip().splitlines() or ["no message"]
    return next((line for line in lines if "error:" in line), lines[0]).strip()


def _invoke(command: Sequence[str]) -> tuple[int, str]:
    """Runs ocloc in memory, where it writes no files. Returns its status and its log."""
    library, source = libraries.load(OCLOC), kernels.read("probe.cl") + b"\0"
    step("run ocloc")
    arguments = (c_char_p * len(command))(*(word.encode() for word in command))
    sources = 1, (c_char_p * 1)(source), (c_uint64 * 1)(len(source)), (c_char_p * 1)(b"main.cl")
    count, contents, sizes, names = c_uint32(), POINTER(c_void_p)(), POINTER(c_uint64)(), POINTER(c_char_p)()
    outputs = byref(count), byref(contents), byref(sizes), byref(names)
    status = library.oclocInvoke(len(command), arguments, *sources, 0, None, None, None, *outputs)
    logs = [ctypes.string_at(contents[i], sizes[i]) for i in range(count.value) if names[i] == b"stdout.log"]
    library.oclocFreeOutput(*outputs)
    return status, b"".join(logs).decode(errors="replace").replace("\0", "")
