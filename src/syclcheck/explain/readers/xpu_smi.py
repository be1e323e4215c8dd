"""xpu-smi: its `discovery`, as a table or as JSON, and the overview that it prints from version 2.

It asks Level Zero's management interface, which can know a GPU that programs cannot use.
"""

from __future__ import annotations

from .reader import Listed, Reader, Rules

TOOL = "xpu-smi"


class XpuSmi(Reader):
    LINES = r"Device\s+Name:|\"device_name\"|PCI\s+Device\s+ID:|\|\s*[0-9a-f]{4}:[0-9a-f]{2}:00\.0\s|Intel\s+XPU-SMI"

    def __init__(self) -> None:
        super().__init__(TOOL)
        self.listings[0].is_whole = False
        self._is_in_overview = False

    def openings(self) -> Rules:
        return {
            r"\| ?Device Name: ?([^|]*)\|": self._add,
            r"\"device_name\": ?\"(Intel[^\"]*)\"": self._add,
            r"\| ?PCI Device ID: 0x([0-9a-f]{4})\b": self._device_id,
            r"Intel XPU-SMI v\d": self._start_overview,
            r"(\| ?\d+ (.*?) ?\b(?:On|Off|N/A) ?\| ?[0-9a-f]{4}:[0-9a-f]{2}:00\.0 .*)": self._overview_row,
        }

    def _add(self, name: str) -> None:
        self.listings[0].devices.append(Listed("level_zero", "gpu", name))

    def _device_id(self, digits: str) -> None:
        for device in self.listings[0].devices[-1:]:
            device.fill(device_id=str(int(digits, 16)))

    def _start_overview(self) -> None:
        self._is_in_overview = True
        self.listings[0].devices = []

    def _overview_row(self, row: str, name: str) -> None:
        if not self._is_in_overview:
            return
        self._add(name)
        if not name.strip():
            self.trouble = f"xpu-smi shows a GPU with no name: {row}"
