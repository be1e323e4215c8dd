"""ONEAPI_DEVICE_SELECTOR, read as libsycl reads it (sycl/source/detail/device_filter.cpp).

The runtime cannot be asked: from 2025 it answers many mistakes with an empty device list and no message.
"""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator
from typing import NamedTuple

BACKENDS = ("*", "level_zero", "opencl", "cuda", "hip", "native_cpu", "offload")
TYPES = {"cpu": "cpu", "gpu": "gpu", "fpga": "accelerator"}
_BACKEND_SLIPS = {"l0": "level_zero", "ze": "level_zero", "xpu": "level_zero", "ocl": "opencl", "cl": "opencl"}


class Target(NamedTuple):
    backend: str
    path: tuple[str | int, ...]  # The device, then its sub-device and sub-sub-device: a number, a type or "*".
    discards: bool

    def matches(self, backend: str | None, kind: str, number: int | None) -> bool:
        return self.backend in ("*", backend) and self.path[0] in ("*", kind, number)


class Mistake(Exception):
    def __init__(self, reason: str, start: int, text: str) -> None:
        super().__init__(reason)
        self.pointer = " " * start + "^" * max(len(text), 1)


def parse(value: str, selects_fpga: bool = True) -> list[Target]:
    if not value:
        raise Mistake("it is empty, which is not the same as unset", 0, "")
    targets: list[Target] = []
    for start, term in _split(value.lower(), ";", 0):
        parts = term.split(":")
        if len(parts) > 2:
            raise Mistake("each entry takes one colon, as in level_zero:0, and ';' joins entries", start, term)
        if len(parts) < 2 or not all(parts):
            raise Mistake("each entry needs a driver's name, a colon and a device, as in level_zero:0", start, term)
        discards, backend = term.startswith("!"), parts[0].removeprefix("!")
        if backend not in BACKENDS:
            raise Mistake(f"'{backend}' is not a kind of driver, such as level_zero or opencl", start, parts[0])
        for device_start, device in _split(parts[1], ",", start + len(parts[0]) + 1):
            if not discards and any(target.discards for target in targets):
                raise Mistake("entries that start with '!' must come last", start, term)
            if device == "fpga" and not selects_fpga:
                raise Mistake("oneAPI 2026 and later no longer know 'fpga'", device_start, device)
            targets.append(Target(backend, _parse_device(device, device_start), discards))
    return targets


def shows(targets: list[Target], backend: str | None, kind: str, number: int | None) -> bool:
    """Whether the device itself is listed. With no number known, only terms that need none can admit it."""
    matching = [target for target in targets if target.matches(backend, kind, number)]
    if any(target.discards for target in matching):
        return False
    only_discards = bool(targets) and all(target.discards for target in targets)
    return only_discards or any(len(target.path) == 1 for target in matching)


def correct(value: str, selects_fpga: bool = True) -> str | None:
    """What the writer most likely meant, or None if the variable is best unset."""
    text = re.sub(r"[\s'\"‘’“”\[\]]|ext_oneapi_", "", value.lower())  # noqa: RUF001
    terms = [_correct_term(term) for term in re.split(r";|,(?=!?[a-z_*-][a-z_0-]*:)", text) if term]
    if not selects_fpga:
        terms = [re.sub(r",fpga|fpga,|.*:fpga$", "", term) for term in terms]
    corrected = ";".join(sorted(filter(None, terms), key=lambda term: term.startswith("!")))
    try:
        return corrected if parse(corrected) else None
    except Mistake:
        return None


def _correct_term(term: str) -> str:
    mark, parts = "!" if term.startswith("!") else "", [part for part in term.lstrip("!").split(":") if part]
    if not parts:
        return ""
    if parts[0] in (*TYPES, "acc") or parts[0][0].isdigit():
        parts.insert(0, "*")
    near = difflib.get_close_matches(parts[0], BACKENDS, n=1)
    backend = _BACKEND_SLIPS.get(parts[0]) or (near[0] if near else parts[0])
    devices = [_correct_device(device) for device in (parts[-1] if parts[1:] else "*").split(",") if device]
    return f"{mark}{backend}:{','.join(dict.fromkeys(devices))}"


def _correct_device(device: str) -> str:
    first, *rest = [level for level in device.split(".") if level][:3] or ["*"]
    if first.isdigit():
        return ".".join([first, *rest])
    if first == "*":
        return ".".join("*" * (1 + len(rest)))
    if first.startswith("acc"):
        return "fpga"
    numbered = re.fullmatch(r"[cgx]pu[-_]?(\d+)", first)
    near = difflib.get_close_matches(first.replace("xpu", "gpu"), TYPES, n=1)
    return numbered[1] if numbered else near[0] if near else "*"


def _split(text: str, separator: str, start: int) -> Iterator[tuple[int, str]]:
    return ((start + piece.start(), piece[0]) for piece in re.finditer(f"[^{separator}]+", text))


def _parse_device(text: str, start: int) -> tuple[str | int, ...]:
    levels = text.split(".")
    if not all(levels):
        raise Mistake("a dot needs a device on both sides", start, text)
    if len(levels) > 3:
        raise Mistake("there are only two levels of sub-devices", start, text)
    if levels[0] in TYPES:
        if levels[1:]:
            raise Mistake("sub-devices follow a number or '*', not a type", start, text)
        return (TYPES[levels[0]],)
    path: list[str | int] = []
    for level in levels:
        if level == "*" or (path and level.startswith("*")):
            path.append("*")
        elif path and path[-1] == "*":
            raise Mistake("a number cannot follow '*'", start, text)
        # std::stoi reads leading digits and ignores the rest.
        elif (number := re.match(r"\s*[-+]?[0-9]{1,10}(?![0-9])", level)) and abs(int(number[0])) < 2**31:
            path.append(int(number[0]))
        else:
            raise Mistake(f"'{level}' is not a number, '*' or a type such as cpu or gpu", start, text)
    return tuple(path)
