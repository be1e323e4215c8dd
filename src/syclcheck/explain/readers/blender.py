"""The devices of Cycles, Blender's renderer: in its system-info.txt, and as scripts print their names and types."""

from __future__ import annotations

import re

from .reader import Listed, Reader, Rules

TOOL = "Blender"
TYPES = "CPU|ONEAPI|CUDA|OPTIX|HIP|METAL"
PAIR = rf"\('([^']+)', ?'({TYPES})'"


class Blender(Reader):
    LINES = rf"(?-i:',\s*'(?:{TYPES})')|sycl::info::(?:platform::name|device::driver_version)\s"

    def __init__(self) -> None:
        super().__init__(TOOL)

    def openings(self) -> Rules:
        return {
            rf"(\[{PAIR}.*)": lambda pairs, *_: self._pairs(pairs),
            r"^sycl::info::platform::name (.+)": self._open_device,
        }

    def fields(self) -> Rules:
        return {r"^sycl::info::device::driver_version (.+)": self._driver_version}

    def _pairs(self, pairs: str) -> None:
        found = re.findall(PAIR, pairs)
        self.listings[0].devices = [Listed("cycles", "cpu" if kind == "CPU" else "gpu", name) for name, kind in found]

    def _open_device(self, platform: str) -> None:
        self.listings[0].devices.append(Listed(None, "gpu", " ".join(self.previous_line.split()), platform=platform))

    def _driver_version(self, version: str) -> None:
        self.listings[0].devices[-1].fill(driver_version=version)
