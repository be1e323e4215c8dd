"""One runtime's share of a Snapshot, and the questions that several checks ask of it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ..model import variables
from ..model.facts import INTEL, NOT_REGISTERED, Device, PciGpu, Runtime, Snapshot, Trial
from ..model.findings import Finding, Status
from ..model.hardware import Family, family_of
from ..model.physical import card_of, group_by
from .problems import LOST

if TYPE_CHECKING:
    from ..model.expectations import Expectation


class LostGpu(NamedTuple):
    """An Intel GPU that SYCL does not reach through Level Zero, whatever the filters."""

    id: str
    label: str
    family: Family | None
    discrete: bool
    through_opencl: bool
    pci: PciGpu | None = None

    @property
    def problem(self) -> str:
        return LOST + self.id


class Scope:
    def __init__(self, snapshot: Snapshot, runtime: Runtime | None, expectations: Sequence[Expectation] = ()) -> None:
        path = runtime.path if runtime else None
        self.snapshot, self.runtime, self.host, self.expectations = snapshot, runtime, snapshot.host, expectations
        self.variables = snapshot.pasted.variables if snapshot.pasted else snapshot.host.variables
        self.devices = [device for device in snapshot.devices if device.runtime == path]
        self.hidden = [device for device in snapshot.hidden_devices if device.runtime == path]
        self.driver_only = [device for device in snapshot.driver_only_devices if device.runtime == path]
        self.stand_ins = [device for device in snapshot.stand_ins if device.runtime == path]
        self.icds = [icd for icd in snapshot.icds if icd.runtime == path]
        self.known = [*self.devices, *self.hidden]
        self.gpus = [device for device in self.devices if device.is_gpu]
        self.all_trials = [trial for trial in snapshot.trials if trial.runtime == path]
        self.findings: list[Finding] = []  # Those made so far.
        self._by_id = {device.id: device for device in (*self.known, *self.driver_only, *self.stand_ins)}

    def device(self, device_id: str) -> Device:
        return self._by_id[device_id]

    def trials(self, *experiments: str) -> list[Trial]:
        """Those run in the user's environment."""
        return [trial for trial in self.all_trials if trial.experiment in experiments and not trial.environment]

    def trial(
        self, experiment: str, devices: Sequence[str], targets: Sequence[str] = (), subject: str = ""
    ) -> Trial | None:
        wanted = tuple(devices), tuple(targets), subject
        return next((t for t in self.trials(experiment) if (t.devices, t.targets, t.subject) == wanted), None)

    def hidden_by(self, variable: str) -> list[Device]:
        return [device for device in self.hidden if device.hidden_by == variable]

    def findings_about(self, device_ids: set[str]) -> list[Finding]:
        return [f for f in self.findings if f.is_notable and device_ids.intersection(f.devices)]

    @property
    def abi(self) -> int | None:
        return self.runtime.abi if self.runtime else None

    @property
    def tests_sycl(self) -> bool:
        return bool(self.runtime and not self.runtime.untestable)

    @property
    def listing(self) -> Trial | None:
        """SYCL's enumeration under the user's own environment."""
        return next(iter(self.trials("list-sycl")), None)

    @property
    def has_intel_gpu(self) -> bool:
        return bool(self.lost_gpus) or any(device.is_intel_gpu for device in (*self.known, *self.driver_only))

    @cached_property
    def lost_gpus(self) -> list[LostGpu]:
        reachable = self.known if self.tests_sycl else self.driver_only
        level_zero = _cards(device for device in reachable if device.backend == "level_zero")
        opencl = _cards(
            d for d in reachable if d.backend == "opencl" and d.is_intel_gpu and d.hidden_by != NOT_REGISTERED
        )
        on_bus = [g for g in self.host.gpus if g.vendor_id == INTEL and (g.driver or not g.virtual_function)]
        if on_bus:
            beyond_opencl = _unmatched(on_bus, opencl)
            return [_lost_on_bus(gpu, gpu not in beyond_opencl) for gpu in _unmatched(on_bus, level_zero)]
        # No PCI bus to go by, as in WSL and some sandboxes: the drivers' word is taken.
        seen = _cards(device for device in (*self.known, *self.driver_only) if device.is_intel_gpu)
        reached = {card_of(card) for card in level_zero}
        others = [card for card in seen if card_of(card) not in reached]
        # An old driver's OpenCL devices have nothing to be joined by, so they are matched by count.
        anonymous = [card for card in others if not card.uuid and not card.pci_address][: len(level_zero)]
        in_opencl = {card_of(card) for card in opencl}
        lost = [_lost_device(card, card_of(card) in in_opencl) for card in others if card not in anonymous]
        if not seen and self.host.wsl and self.host.wsl.has_intel_driver:
            return [LostGpu("wsl", "the Intel GPU of the Windows host", None, False, False)]
        return lost

    @property
    def starved(self) -> bool:
        """No device is usable, and not merely because a filter hides good ones."""
        asks_for_gpus = any(
            word in self.variables.get(variables.SELECTOR, "").lower() for word in ("level_zero", "gpu")
        )
        return self.tests_sycl and not self.devices and (not self.hidden or (asks_for_gpus and bool(self.lost_gpus)))

    @property
    def serves_pytorch(self) -> bool:
        """PyTorch takes Level Zero devices only."""
        return bool(self.runtime and "torch" in self.runtime.python_packages)

    def loss_status(self, gpus: Sequence[LostGpu]) -> Status:
        opencl_will_do = not self.serves_pytorch
        if self.starved or any(gpu.discrete and not (gpu.through_opencl and opencl_will_do) for gpu in gpus):
            return "fail"
        cards = [d for d in self.known if d.backend == "level_zero"]
        has_card = cards or any(d.is_gpu and not d.is_intel_gpu for d in (*self.known, *self.driver_only))
        has_card = has_card or any(gpu.vendor_id != INTEL and gpu.driver for gpu in self.host.gpus)
        return "info" if gpus and has_card and not any(gpu.discrete for gpu in gpus) else "warn"


def scopes(snapshot: Snapshot, expectations: Sequence[Expectation] = ()) -> list[Scope]:
    return [Scope(snapshot, runtime, expectations) for runtime in snapshot.runtimes or (None,)]


def family(device: Device) -> Family | None:
    return family_of(device.device_id, device.ip_version, device.name) if device.is_intel_gpu else None


def is_discrete(device: Device) -> bool | None:
    if known := family(device):
        return known.discrete
    return None if device.integrated is None else not device.integrated


def _cards(devices: Iterable[Device]) -> list[Device]:
    return [group[0] for group in group_by(devices, card_of).values()]


def _unmatched(on_bus: Sequence[PciGpu], cards: Sequence[Device]) -> list[PciGpu]:
    """A card that reports no address could be any GPU, so it accounts for the likeliest."""
    left = [gpu for gpu in on_bus if gpu.address not in {card.pci_address for card in cards}]
    ids = [gpu.device_id for gpu in left]
    for card in sorted((card for card in cards if not card.pci_address), key=lambda card: card.device_id not in ids):
        usable = [gpu for gpu in left if gpu.driver and not any(node.error for node in gpu.nodes)]
        if usable:
            left.remove(min(usable, key=lambda gpu: gpu.device_id != card.device_id))
    return left


def _lost_on_bus(gpu: PciGpu, through_opencl: bool) -> LostGpu:
    known = family_of(gpu.device_id)
    # Intel's integrated graphics always sit at device 2 of the first bus.
    discrete = known.discrete if known else not gpu.address.endswith(":00:02.0")
    return LostGpu(gpu.address, gpu.label, known, discrete, through_opencl, gpu)


def _lost_device(card: Device, through_opencl: bool) -> LostGpu:
    return LostGpu(card.id, card.label, family(card), bool(is_discrete(card)), through_opencl)
