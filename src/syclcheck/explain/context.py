"""Works out where a text comes from: the system, the GPU, the program and their versions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ..checks.signs import Sighting
from ..knowledge import traits as known
from ..knowledge.containers import FLATPAK
from ..knowledge.gpus import INTEL
from ..knowledge.traits import Trait
from ..knowledge.vendors import AMD, NVIDIA
from ..model.devices import Device
from ..model.host import Host, PciGpu, Wsl

Found = Mapping[str, Sighting]
PATTERNS = (
    *(pattern for signs in known.SYSTEMS for pattern in signs.values()),
    *(pattern for patterns in known.DISTRIBUTIONS.values() for pattern in patterns),
    *known.DETAILS.values(),
)
VENDOR_TRAITS = {INTEL: Trait.INTEL, NVIDIA: Trait.NVIDIA, AMD: Trait.AMD}
BACKEND_TRAITS = {"level_zero": Trait.ON_LEVEL_ZERO, "cuda": Trait.NVIDIA, "hip": Trait.AMD}


def system_of(found: Found) -> list[Trait]:
    """Empty if the text shows none, or two with signs that are equally sure."""
    for signs in known.SYSTEMS:
        systems = [system for system, pattern in signs.items() if pattern in found]
        if systems == [Trait.WSL]:
            return [Trait.LINUX, Trait.WSL]
        if systems:
            return systems if len(systems) == 1 else []
    return []


def details_of(found: Found) -> dict[str, str]:
    return {name: " ".join(found[pattern].value.split()) for name, pattern in known.DETAILS.items() if pattern in found}


def traits_of_devices(devices: Sequence[Device], others: Sequence[Device], on_the_bus: Sequence[PciGpu]) -> set[Trait]:
    """`devices` are those that the program would get, and `others` those that other tools list."""
    traits = {VENDOR_TRAITS[gpu.vendor_id] for gpu in on_the_bus}
    traits.update(trait for gpu in (*devices, *others) if gpu.is_gpu for trait in _traits_of(gpu))
    gpus = [device for device in devices if device.is_gpu]
    traits.update(BACKEND_TRAITS[gpu.backend] for gpu in gpus if gpu.backend in BACKEND_TRAITS)
    if gpus:
        traits.add(Trait.GPU_LISTED)
    if len({gpu.physical_id for gpu in gpus}) > 1:
        traits.add(Trait.SEVERAL_GPUS)
    return traits


def _traits_of(gpu: Device) -> Iterator[Trait]:
    if not gpu.is_intel_gpu:
        return
    yield Trait.INTEL
    if gpu.backend == "opencl" and not gpu.is_third_party:
        yield Trait.ON_OPENCL
    if gpu.family:
        yield Trait.CARD if gpu.family.discrete else Trait.IGPU


def host_of(found: Found, traits: set[Trait], gpus: Sequence[PciGpu]) -> Host:
    """As much of the machine as advice is written by."""
    if Trait.WINDOWS in traits:
        return Host(is_windows=True, shell="powershell")
    distribution, releases = _distribution(found)
    return Host(
        distribution=distribution,
        releases=releases,
        kernel=details_of(found).get(known.KERNEL, ""),
        is_root=Trait.ROOT in traits,
        container=FLATPAK if Trait.FLATPAK in traits else "Docker" if Trait.CONTAINER in traits else None,
        wsl=Wsl() if Trait.WSL in traits else None,
        gpus=tuple(gpus),
    )


def _distribution(found: Found) -> tuple[tuple[str, ...], tuple[str, ...]]:
    for name, patterns in known.DISTRIBUTIONS.items():
        if sighting := next((found[pattern] for pattern in patterns if pattern in found), None):
            return (name,), (sighting.value,) if sighting.value else ()
    return (), ()
