"""lspci, with or without -nn, -k and -v."""

from __future__ import annotations

import re

from msgspec.structs import replace

from ...knowledge.gpus import INTEL
from ...knowledge.vendors import AMD, NVIDIA, VENDORS
from ...model.host import PciGpu
from .reader import Reader, Rules

ADDRESS = r"(?:[0-9a-f]{4}:)?[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]"
GPU_CLASSES = ("VGA compatible controller", "Display controller", "3D controller")
VENDOR_NAMES = {"Intel": INTEL, "NVIDIA": NVIDIA, "Advanced Micro Devices": AMD}
UNITS = {"M": 2**20, "G": 2**30}


class Lspci(Reader):
    LINES = (
        r"\b[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]\s+[\w \t-]+(?:\s+\[\w{4}\])?:\s|Kernel\s+(?:driver|modules)|Memory\s+at\s"
    )

    def __init__(self) -> None:
        super().__init__()
        self._is_on_a_gpu = False

    def openings(self) -> Rules:
        return {rf"^({ADDRESS}) ([\w -]+?)(?: \[\w{{4}}\])?: (.+)": self._open}

    def fields(self) -> Rules:
        return {
            r"Kernel driver in use: (\S+)": self._driver,
            r"Kernel modules:": self._modules,
            r"Memory at \w+ \(64-bit, prefetchable\) \[size=(\d{1,6})([MG])\]": self._memory,
        }

    def _open(self, address: str, kind: str, description: str) -> None:
        vendor = next((vendor for name, vendor in VENDOR_NAMES.items() if description.startswith(name)), None)
        self._is_on_a_gpu = bool(vendor) and kind in GPU_CLASSES
        if not vendor or not self._is_on_a_gpu:
            return
        # A device that lspci has no name for is called by its id.
        ids = re.search(r"(?:\[\w{4}:|Device )([0-9a-f]{4})\b", description)
        product = re.sub(r"^.*?(Corporation|\[AMD/ATI\]) | \[\w{4}:\w{4}\]| \((rev|prog-if) .*", "", description)
        address = address if address.count(":") == 2 else f"0000:{address}"
        name = f"{VENDORS[vendor].name} {product}"
        gpu = PciGpu(address=address, vendor_id=vendor, device_id=int(ids[1], 16) if ids else 0, name=name)
        self.gpus = [*(other for other in self.gpus if other.address != address), gpu]

    def _driver(self, name: str) -> None:
        if self._is_on_a_gpu:
            self.gpus[-1] = replace(self.gpus[-1], driver=name)

    def _modules(self) -> None:
        """This line comes after the driver's, if there is one."""
        if self._is_on_a_gpu and not self.gpus[-1].driver:
            self.unclaimed.append(self.gpus[-1].address)
        self._is_on_a_gpu = False

    def _memory(self, count: str, unit: str) -> None:
        """The largest window is the one onto the card's memory."""
        if self._is_on_a_gpu:
            self.gpus[-1] = replace(self.gpus[-1], bar_size=max(int(count) * UNITS[unit], self.gpus[-1].bar_size or 0))
