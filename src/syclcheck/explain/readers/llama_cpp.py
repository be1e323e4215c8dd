"""llama.cpp's tables of SYCL devices, and its --list-devices."""

from __future__ import annotations

from .reader import Listed, Reader, Rules
from .sycl_ls import TYPES

TABLE, SHORT = "llama.cpp", "llama.cpp --list-devices"
DRIVER_COLUMN = 5


class LlamaCpp(Reader):
    LINES = rf"\[[a-z_]+:(?:{TYPES}):\d|\bSYCL\d+:|\|\s*\d+\s*\|[^|\n]*\|\s*\d+\.\d+\s*\||compute\s+capability"

    def __init__(self) -> None:
        super().__init__(TABLE, SHORT)

    def openings(self) -> Rules:
        return {
            rf"\| ?\d+ ?\| ?\[(\w+):({TYPES}):(\d+)\] ?\|([^|]*)\|(.*)": self._row,
            r"\| ?(\d+) ?\|([^|]*[A-Za-z]{3}[^|]*)\| ?\d+\.\d+ ?\|(?: ?\d+ ?\|){4}": self._short,
            r"SYCL(\d+): ?(.+?) ?\(\d+ ?MiB": self._short,
            # Its line for CUDA goes on with "VMM".
            r"Device (\d+): ?([^,]+), ?compute capability \d+\.\d+(?:,?$|, max)": self._short,
        }

    def _row(self, backend: str, kind: str, number: str, name: str, rest: str) -> None:
        cells = [cell.strip() for cell in rest.split("|")]
        if len(cells) <= 2 and len(name.strip()) <= 1:  # The table of options repeats the devices, with Y or N.
            return
        device = Listed(backend, kind, name, number, backend.endswith("level_zero"), version=cells[0], block=self.block)
        device.driver_version = cells[DRIVER_COLUMN] if len(cells) > DRIVER_COLUMN + 1 else None
        self.listings[0].add(device)

    def _short(self, number: str, name: str) -> None:
        self.listings[1].add(Listed(name=name, number=number, block=self.block))
