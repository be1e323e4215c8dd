"""Reads the listings in a text, with one reader for each tool."""

from __future__ import annotations

from ...model.host import PciGpu
from .acpp_info import AcppInfo
from .blender import Blender
from .clinfo import Clinfo
from .dpctl import Dpctl
from .llama_cpp import LlamaCpp
from .lspci import Lspci
from .pytorch import PyTorch
from .reader import Listing, Reader
from .sycl_ls import SyclLs
from .xpu_smi import XpuSmi

# Where several tools are in one text, the devices shown are those of the first that lists any.
READERS = (SyclLs, Dpctl, LlamaCpp, PyTorch, AcppInfo, Blender, Clinfo, XpuSmi, Lspci)
LINES = "|".join(reader.LINES for reader in READERS)
MOST_DEVICES = 256


class Readers:
    def __init__(self) -> None:
        self._readers: list[Reader] = [reader() for reader in READERS]
        # dpctl's description of one device has fields, and no line that opens it.
        self._current: Reader = next(reader for reader in self._readers if isinstance(reader, Dpctl))
        self._block = 0
        self.is_full = False

    def feed(self, line: str, previous_line: str) -> None:
        """`previous_line` is empty if this one directly follows the last that was fed."""
        self._block += bool(previous_line)
        line = " ".join(line.split())
        taker = next((reader for reader in self._readers if reader.opens_with(line)), None)
        self._current = taker if taker and taker.has_fields else self._current
        reader = taker or self._current
        reader.block, reader.previous_line = self._block, previous_line
        reader.take(line, as_field=not taker)
        self.is_full = max([len(reader.gpus), *(len(each.devices) for each in reader.listings)]) >= MOST_DEVICES

    def finish(self) -> list[Listing]:
        """Those that the text has, and first the one whose devices are shown."""
        for reader in self._readers:
            reader.finish()
        every = [listing for reader in self._readers for listing in reader.listings]
        present = [listing for listing in every if listing.devices or listing.found_nothing]
        return sorted(present, key=lambda listing: not listing.devices)

    @property
    def gpus(self) -> list[PciGpu]:
        return [gpu for reader in self._readers for gpu in reader.gpus]

    @property
    def unclaimed(self) -> list[str]:
        return [address for reader in self._readers for address in reader.unclaimed]

    @property
    def trouble(self) -> str | None:
        return next((reader.trouble for reader in self._readers if reader.trouble), None)
