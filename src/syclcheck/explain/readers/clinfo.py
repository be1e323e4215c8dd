"""clinfo, in full and with -l. It lists what OpenCL has, which SYCL may not take."""

from __future__ import annotations

from .reader import Listed, Reader, Rules

TOOL = "clinfo"
OF_A_DEVICE = {
    "Device Type": "type",
    "Device Vendor": "vendor",
    "Device Version": "version",
    "Driver Version": "driver_version",
}


class Clinfo(Reader):
    LINES = (
        r"(?:Platform|Device)\s+#\d|Number\s+of\s+platforms|NULL\s+platform\s+behavior|clCreateContextFromType|"
        r"(?-i:(?:Platform|Device|Driver)\s+(?:Name|Type|Vendor|Version)[ \t])"
    )

    def __init__(self) -> None:
        super().__init__(TOOL)
        self._listing = self.listings[0]
        self._platform: str | None = None
        self._platforms = 0
        self._device: Listed | None = None
        self._is_in_summary = False  # The last section names some devices again.

    def openings(self) -> Rules:
        return {
            r"Number of platforms:? (\d+)\b": self._start,
            r"Platform #(\d+): ?(.+)": self._open_numbered_platform,
            r"\bPlatform Name ([^:].*)": self._open_platform,
            r"Device #\d+: ?(.+)": self._open_device,
            r"\bDevice Name ([^:|][^|]*)$": self._open_device,
            r"NULL platform behavior|clCreateContextFromType": self._start_summary,
        }

    def fields(self) -> Rules:
        return {rf"\b({'|'.join(OF_A_DEVICE)}) (?!ID )([^:].*)": self._field}

    def _start(self, count: str) -> None:
        self._is_in_summary = False
        if count == "0":
            self._listing.note_empty_run()
        else:
            self._listing.devices = []

    def _start_summary(self) -> None:
        self._is_in_summary = True

    def _open_numbered_platform(self, number: str, name: str) -> None:
        if number == "0":
            self._start("1")
        self._open_platform(name)

    def _open_platform(self, name: str) -> None:
        self._platform, self._device = name, None
        self._platforms += 1

    def _open_device(self, name: str) -> None:
        self._device = Listed("opencl", name=name, platform=self._platform, platform_index=self._platforms)
        is_repeated = any(device.name == name for device in self._listing.devices)
        # Without its platform it is a line that grep picked, and such lines come from the summary too.
        if not (is_repeated and (self._is_in_summary or not self._platform)):
            self._listing.devices.append(self._device)

    def _field(self, label: str, value: str) -> None:
        if self._device:
            self._device.fill(**{OF_A_DEVICE[label]: value.partition(",")[0] if label == "Device Type" else value})
