"""One spelling for the identifiers that drivers report in binary.

An IP version names an Intel GPU's design, as in 20.1.0. Its bit fields are HardwareIpVersion in intel/compute-runtime,
shared/source/helpers/hw_ip_version.h.
"""

from __future__ import annotations

IP_VERSION = r"\d{1,3}\.\d{1,3}\.\d{1,2}"
# libsycl takes anything lower for "not an Intel GPU"; older drivers used another encoding down there.
LOWEST_IP_VERSION = 0x02000000


def uuid_text(raw: bytes) -> str | None:
    """By hand, because the uuid module would double a worker's start-up."""
    if len(raw) != 16 or not any(raw):
        return None
    digits = raw.hex()
    return "-".join((digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]))


def pci_address(raw: bytes) -> str | None:
    """From four 32-bit numbers: domain, bus, device, function."""
    if len(raw) != 16 or not any(raw):
        return None
    return "{:04x}:{:02x}:{:02x}.{:x}".format(*memoryview(raw).cast("I"))


def ip_version(number: int) -> str | None:
    return f"{number >> 22}.{number >> 14 & 0xFF}.{number & 0x3F}" if number >= LOWEST_IP_VERSION else None


def ip_number(version: str) -> int:
    architecture, release, revision = map(int, version.split("."))
    return architecture << 22 | release << 14 | revision
