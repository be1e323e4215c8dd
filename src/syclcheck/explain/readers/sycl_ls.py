"""sycl-ls, terse and verbose, in all its forms since 2020."""

from __future__ import annotations

import re
from dataclasses import asdict, replace

from .reader import Listed, Reader, Rules

TERSE, VERBOSE = "sycl-ls", "sycl-ls --verbose"
TYPES = "cpu|gpu|acc|fpga|host|accelerator|unknown|custom"
# The device's version ends the description: "OpenCL 3.0 NEO", "gfx1100" or a dotted number.
VERSION_AT_END = re.compile(r" (OpenCL \d\.\d.*|gfx\w+(?::\S+)?|\d+(?:\.\d+)+)$")
OF_A_PLATFORM = {"Name": "platform", "Version": "platform_version", "Vendor": "platform_vendor"}
OF_A_DEVICE = {
    "Type": "type",
    "Name": "name",
    "Version": "version",
    "Vendor": "vendor",
    "Driver": "driver_version",
    "Architecture": "architecture",
    "DeviceID": "device_id",
    "Aspects": "aspects",
    "sub_group_sizes": "sub_group_sizes",
}


class SyclLs(Reader):
    LINES = (
        rf"\[[a-z_]+:(?:{TYPES}|\d+)[\]:]|Platforms?\s*(?:\[#|:\s*\d)|Device\s+\[#\d|No\s+platforms\s+found|"
        rf"(?-i:\b(?:{'|'.join(OF_A_DEVICE)})[ \t]*:[ \t])|(?-i:\b(?:CPU|GPU|ACC|HOST)\s*:\s).*\d\s*\["
    )

    def __init__(self) -> None:
        super().__init__(TERSE, VERBOSE)
        self._terse, self._verbose = self.listings
        self._platform: Listed | None = None
        self._device: Listed | None = None
        self._platforms_left = 0

    def openings(self) -> Rules:
        return {
            rf"\[(\w+):({TYPES})(?::(\d+))?\](?:\s*\[\w+:(\d+)\])?\s*([^|]*, [^|]*)$": self._line,
            r"(?:\[(\w+):\d+\] ?|^)(CPU|GPU|ACC|HOST) ?: (.*\d ?\[.*)": self._line_until_2021,
            r"No platforms found": lambda: self._terse.note_empty_run(),
            r"Platforms: ?(\d{1,4})$": self._count_platforms,
            r"Platform \[#(\d{1,4})\]": self._open_platform,
            r"Device \[#\d+\]": self._open_device,
        }

    def fields(self) -> Rules:
        return {rf"\b({'|'.join(OF_A_DEVICE)}) ?: ?(.*)": self._field}

    def finish(self) -> None:
        """The verbose part repeats the terse lines in order, and is often cut short."""
        self._verbose.is_whole = self._platforms_left <= 0
        for device, more in zip(self._terse.devices, self._verbose.devices, strict=False):
            if more.name and more.driver_version == device.driver_version:
                details = {name: value for name, value in asdict(more).items() if value}
                vars(device).update(details, type=device.type)

    def _line(self, backend: str, kind: str, number: str | None, later_number: str | None, rest: str) -> None:
        number, earlier = number or later_number, self._terse.devices
        if earlier and number is None and earlier[-1].number is not None:
            return  # A filtered run says less than the whole one before it.
        if earlier and number is not None and earlier[-1].number is None:
            earlier.clear()
        description, driver_version = _without_driver(rest)
        platform, _, name = description.partition(", ")
        version = VERSION_AT_END.search(name)
        device = Listed(backend, kind, name[: version.start()] if version else name, number, number is not None)
        device.fill(platform=platform, driver_version=driver_version, version=version[1] if version else None)
        self._terse.add(replace(device, block=self.block))

    def _line_until_2021(self, backend: str | None, kind: str, rest: str) -> None:
        """It names the platform but not the device, and its numbers repeat."""
        description, driver_version = _without_driver(rest)
        platform = description.rpartition(" ")[0]
        self._terse.add(Listed(backend, kind, platform=platform, driver_version=driver_version, block=self.block))

    def _count_platforms(self, count: str) -> None:
        self._platforms_left = int(count)
        if not self._platforms_left:
            self._verbose.note_empty_run()

    def _open_platform(self, number: str) -> None:
        if number == "1":
            self._verbose.devices = []
        self._platforms_left -= 1
        self._platform, self._device = Listed(platform_index=int(number)), None

    def _open_device(self) -> None:
        if self._platform:
            self._device = replace(self._platform)
            self._verbose.devices.append(self._device)

    def _field(self, label: str, value: str) -> None:
        # Under a filter, sycl-ls leaves out the line that opens each device.
        if label == "Type" and (not self._device or self._device.type):
            self._open_device()
        if self._device:
            self._device.fill(**{OF_A_DEVICE[label]: value})
        elif self._platform and label in OF_A_PLATFORM:
            self._platform.fill(**{OF_A_PLATFORM[label]: value})


def _without_driver(text: str) -> tuple[str, str | None]:
    """From `description [driver]`, of which the end may be cut off."""
    description, bracket, driver = text.rstrip("` ").rpartition(" [")
    if not bracket or driver.startswith("0x"):  # A name can end in a PCI id in brackets.
        return text, None
    return description, driver.partition("]")[0] if "]" in driver else None
