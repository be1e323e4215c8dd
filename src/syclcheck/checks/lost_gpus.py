"""Which GPUs are there, but are not reached by SYCL through their maker's own backend, whatever the filters."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..knowledge.gpus import INTEL, Family, family_of
from ..knowledge.vendors import OTHER_VENDORS, VENDORS, Vendor
from ..model.devices import NOT_REGISTERED, Device
from ..model.host import DeviceNode, Host, PciGpu
from ..model.physical import card_of, group_by
from ..model.runtime import Runtime
from .problems import Kind, Problem

# Intel's integrated graphics always sit at device 2 of the first bus.
INTEGRATED_ADDRESS = ":00:02.0"


class LostGpu(NamedTuple):
    id: str  # Its PCI address, or its id in a driver's list.
    label: str
    family: Family | None
    discrete: bool
    through_opencl: bool
    pci: PciGpu | None = None
    vendor_id: int = INTEL
    in_a_driver: bool = False  # Some driver lists it, so the links below that hold.
    refused_node: DeviceNode | None = None

    @property
    def vendor(self) -> Vendor:
        return VENDORS[self.vendor_id]

    @property
    def is_withheld(self) -> bool:
        """A node's permissions give EACCES. Containers and schedulers take it away, or refuse it otherwise."""
        return bool(self.refused_node and self.refused_node.error != "EACCES")

    @property
    def has_kernel_driver(self) -> bool:
        if not self.pci or self.in_a_driver:
            return True
        if self.pci.display:
            return bool(self.pci.driver)
        return bool(self.pci.driver in self.vendor.kernel_drivers and self.pci.nodes)

    @property
    def is_within_reach(self) -> bool:
        return self.has_kernel_driver and not self.refused_node

    @property
    def problem(self) -> Problem:
        return Problem(Kind.LOST_GPU, self.id)


def find_lost_gpus(host: Host, reached: Sequence[Device], seen_by_any: Sequence[Device]) -> list[LostGpu]:
    """`reached` is what SYCL lists with no filter, or where SYCL was not tested, what the drivers list."""
    level_zero = _cards(device for device in reached if device.backend == "level_zero")
    on_intels_opencl = [d for d in reached if d.backend == "opencl" and d.is_intel_gpu and not d.is_third_party]
    opencl = _cards(device for device in on_intels_opencl if device.hidden_by != NOT_REGISTERED)
    # A virtual function with no driver is one that the host keeps for a guest.
    on_the_bus = [gpu for gpu in host.gpus if gpu.vendor_id == INTEL and (gpu.driver or not gpu.virtual_function)]
    if on_the_bus:
        beyond_opencl = _unmatched(on_the_bus, opencl)
        lost = [_from_the_bus(gpu, gpu not in beyond_opencl, seen_by_any) for gpu in _unmatched(on_the_bus, level_zero)]
    else:
        lost = _by_the_drivers_word(
            host, _cards(d for d in seen_by_any if d.is_intel_gpu and not d.is_third_party), level_zero, opencl
        )
    return [gpu for gpu in lost if not _has_all_it_can(gpu)]


def find_lost_of_others(
    host: Host, runtime: Runtime | None, known: Sequence[Device], driver_only: Sequence[Device]
) -> list[LostGpu]:
    """NVIDIA's and AMD's. One counts as lost only if the runtime has an adapter for it."""
    lost = []
    for vendor_id, vendor in OTHER_VENDORS.items():
        if not runtime or not runtime.has_adapter(vendor.backend) or any(d.backend == vendor.backend for d in known):
            continue
        cards = _cards(device for device in (*known, *driver_only) if device.is_gpu and device.vendor_id == vendor_id)
        listed = [LostGpu(c.id, c.label, None, True, False, vendor_id=vendor_id, in_a_driver=True) for c in cards]
        lost += listed or [_of_another_maker(host, gpu) for gpu in host.gpus if gpu.vendor_id == vendor_id]
    return lost


def _of_another_maker(host: Host, gpu: PciGpu) -> LostGpu:
    # Outside a container, NVIDIA's library makes its nodes when it first needs them.
    refused = [node for node in gpu.nodes if node.error and (node.error != "ENOENT" or host.container)]
    return LostGpu(
        gpu.address, gpu.label, None, True, False, gpu, gpu.vendor_id, refused_node=next(iter(refused), None)
    )


def _has_all_it_can(gpu: LostGpu) -> bool:
    return gpu.through_opencl and bool(gpu.family and not gpu.family.has_level_zero)


def _by_the_drivers_word(
    host: Host, seen: list[Device], level_zero: list[Device], opencl: list[Device]
) -> list[LostGpu]:
    """For where there is no PCI bus to go by, as in WSL and some sandboxes."""
    if not seen and host.wsl and host.wsl.has_intel_driver:
        return [LostGpu("wsl", "the Intel GPU of the Windows host", None, discrete=False, through_opencl=False)]
    in_level_zero, in_opencl = set(map(card_of, level_zero)), set(map(card_of, opencl))
    others = [card for card in seen if card_of(card) not in in_level_zero]
    # An old driver's OpenCL devices have nothing to be joined by, so they are matched by count.
    anonymous = [card for card in others if not card.uuid and not card.pci_address][: len(level_zero)]
    return [
        LostGpu(card.id, card.label, card.family, bool(card.is_discrete), card_of(card) in in_opencl, in_a_driver=True)
        for card in others
        if card not in anonymous
    ]


def _cards(devices: Iterable[Device]) -> list[Device]:
    return [tiles[0] for tiles in group_by(devices, card_of).values()]


def _unmatched(on_the_bus: Sequence[PciGpu], cards: Sequence[Device]) -> list[PciGpu]:
    """A card that reports no address could be any usable GPU, so it accounts for the likeliest."""
    addresses = {card.pci_address for card in cards}
    left = [gpu for gpu in on_the_bus if gpu.address not in addresses]
    pci_ids = {gpu.device_id for gpu in left}
    # Windows and the driver may not number the bus alike.
    known = {gpu.address for gpu in on_the_bus} if any(gpu.display for gpu in on_the_bus) else addresses - {None}
    without_address = [card for card in cards if card.pci_address not in known]
    for card in sorted(without_address, key=lambda card: card.device_id not in pci_ids):
        if usable := [gpu for gpu in left if gpu.driver and not any(node.error for node in gpu.nodes)]:
            left.remove(min(usable, key=lambda gpu: gpu.device_id != card.device_id))
    return left


def _from_the_bus(gpu: PciGpu, through_opencl: bool, seen_by_any: Sequence[Device]) -> LostGpu:
    family = family_of(gpu.device_id)
    discrete = family.discrete if family else not gpu.address.endswith(INTEGRATED_ADDRESS)
    is_listed = through_opencl or any(d.pci_address == gpu.address and not d.is_third_party for d in seen_by_any)
    refused = next((node for node in reversed(gpu.nodes) if node.error), None)
    return LostGpu(gpu.address, gpu.label, family, discrete, through_opencl, gpu, INTEL, is_listed, refused)
