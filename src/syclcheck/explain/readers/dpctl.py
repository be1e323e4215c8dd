"""dpctl's listing of platforms, and what it prints of one device."""

from __future__ import annotations

from dataclasses import replace

from .reader import Listed, Reader, Rules

TOOL = "dpctl"
OF_A_PLATFORM = {"Name": "platform", "Version": "platform_version", "Vendor": "platform_vendor", "Backend": "backend"}
OF_A_DEVICE = {"Name": "name", "Version": "driver_version", "Driver version": "driver_version", "Vendor": "vendor"}


class Dpctl(Reader):
    LINES = (
        r"Platform\s+\d+\s*::|#\s+\d+\s*\n|dpctl\.SyclDevice\s|"
        r"(?-i:\b(?:Name|Version|Vendor|Backend|Filter\s+string|Driver\s+version)[ \t]+[^\s:])"
    )

    def __init__(self) -> None:
        super().__init__(TOOL)
        self._platform: Listed | None = None
        self._device: Listed | None = None

    def openings(self) -> Rules:
        return {
            r"dpctl\.SyclDevice \[backend_type\.(\w+), device_type\.(\w+), (.*?)\] at 0x": self._object,
            r"Platform (\d{1,4}) ?::": self._open_platform,
            r"^# \d+$": self._open_device,
        }

    def fields(self) -> Rules:
        return {
            r"Filter string (\w+):(\w+)": self._filter_string,
            r"\b(Name|Version|Vendor|Backend|Driver version) ([^:].*)": self._field,
        }

    def _object(self, backend: str, kind: str, name: str) -> None:
        self._add_alone(Listed(backend, kind, name))

    def _add_alone(self, device: Listed) -> None:
        listing = self.listings[0]
        listing.is_whole &= bool(listing.devices)
        listing.add(replace(device, block=self.block))

    def _open_platform(self, number: str) -> None:
        if number == "0":
            self.listings[0].devices, self.listings[0].is_whole = [], True
        self._platform, self._device = Listed(platform_index=int(number)), None

    def _open_device(self) -> None:
        if self._platform:
            self._device = replace(self._platform)
            self.listings[0].devices.append(self._device)

    def _field(self, label: str, value: str) -> None:
        if not self._platform and label == "Name":  # print_device_info() has no heading.
            self._device = Listed()
        if self._device and label in OF_A_DEVICE:
            self._device.fill(**{OF_A_DEVICE[label]: value})
        elif self._platform and label in OF_A_PLATFORM:
            self._platform.fill(**{OF_A_PLATFORM[label]: value})

    def _filter_string(self, backend: str, kind: str) -> None:
        if not self._device:
            return
        self._device.fill(backend=backend, type=kind)
        if not self._platform:
            self._add_alone(self._device)
