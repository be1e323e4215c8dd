"""Whether SYCL lists a device at all. It has the last word on whatever no link of the chain accounts for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ...advice.steps import Fix, fix, run
from ...knowledge.gpus import is_banned
from ...knowledge.libraries import DRIVER_STACK
from ...knowledge.variables import SELECTOR
from ...model.devices import Device
from ...model.physical import card_of, group_by, ids_of
from ...model.snapshot import SyclListing
from ...phrases import counted, listed
from ..check import COMPUTE_RUNTIME, Check, Claim, Verdict, github
from ..controls import NOT_TESTED, inconclusive
from ..problems import LISTING_DIED, NO_DEVICE, unloadable
from ..scope import Scope
from ..wording import message_of, what_happened
from .losses import lost

MAKE_A_REPORT = fix("Make a report, and attach it to an issue:", run("syclcheck", "report"))
GET_A_DRIVER = "Install the driver of your GPU, or Intel's CPU driver (intel-opencl-rt)."


def devices_found(scope: Scope) -> Iterator[Verdict]:
    """What SYCL lists, or how the asking went wrong."""
    listing = scope.listing
    if not listing:
        yield NOT_TESTED
        return
    if listing.failure and not listing.failure.is_fault:
        yield inconclusive(listing.failure)
        return
    death = _death(scope, listing)
    yield from [death] if death else []
    yield from _unanswered(scope, listing)
    if scope.devices:
        yield Verdict("pass", f"SYCL lists {census(scope.devices)}.", devices=ids_of(scope.devices))
    if death:
        return
    if not scope.devices:
        yield _no_device(scope, listing)
    elif scope.lost_gpus:
        verdict = lost(scope.lost_gpus, "SYCL does not list it, and syclcheck found no cause", fixes=[MAKE_A_REPORT])
        # No GPU has been seen on Windows, so the link that is broken may be syclcheck's own.
        yield replace(verdict, claim="unknown") if scope.host.is_windows else verdict


def census(devices: Sequence[Device]) -> str:
    """As in "12 GPUs on 6 cards and 1 CPU"."""
    parts = []
    for kind, same in group_by(devices, lambda device: device.type).items():
        count, cards = len({device.physical_id for device in same}), len(set(map(card_of, same)))
        on_cards = f" on {counted(cards, 'card')}" if cards < count else ""
        parts.append(counted(count, kind.upper() if kind in ("cpu", "gpu") else kind) + on_cards)
    return listed(parts)


def _death(scope: Scope, listing: SyclListing) -> Verdict | None:
    level_zero = scope.discovery.level_zero
    if level_zero and level_zero.died:
        summary = f"Asked for its devices, the Level Zero driver {what_happened(level_zero.failure)}"
        advice = fix(f"Reinstall the {'graphics' if scope.host.is_windows else 'Level Zero loader and'} driver.")
        claim: Claim = "latent" if listing.ok and scope.devices else "broken"
        return Verdict(claim, summary, fixes=[advice], project=COMPUTE_RUNTIME, about=unloadable([level_zero]))
    if listing.died:
        return Verdict(
            "broken",
            f"Asked for its devices, SYCL {what_happened(listing.failure)}",
            [f"{name}: {path}" for name, path in scope.host.libraries.items() if name in DRIVER_STACK],
            fixes=[_next_step(scope)],
            about=[LISTING_DIED],
        )
    return None


def _unanswered(scope: Scope, listing: SyclListing) -> Iterator[Verdict]:
    if second_try := scope.discovery.without_dying_drivers:
        listing = second_try.as_set
    for answer in listing.undescribed:
        device = scope.devices[answer.place]
        claim: Claim = "note" if scope.works(device.id) else "broken" if answer.fault else "unknown"
        advice = fix("Programs that ask about this device can fail. Update its driver, or uninstall it.")
        summary = f"Asked about {device.label}, SYCL {what_happened(answer.failure)}"
        yield Verdict("limit" if device.lacks_spirv else claim, summary, fixes=[advice], devices=[device.id])
    if failure := listing.choice.failure:
        summary = f"Asked which device programs get by default, SYCL {what_happened(failure)}"
        advice = fix(f"Name the device that you want in {SELECTOR}; `syclcheck list` shows the values.")
        yield Verdict("broken" if failure.is_fault and scope.binding_is_proven else "unknown", summary, fixes=[advice])


def _no_device(scope: Scope, listing: SyclListing) -> Verdict:
    lost_ids = [gpu.id for gpu in scope.lost_gpus]
    causes = [earlier.verdict for earlier in scope.earlier_about(lost_ids)]
    evidence = [message_of(listing.failure), *map(_why_not_listed, scope.driver_only)]
    evidence += [cause.summary for cause in causes] or [f"{gpu.label} is not listed." for gpu in scope.lost_gpus]
    # oneAPI 2025.0 throws this where an OpenCL loader is installed and has no driver to load.
    found_none = listing.ok or (not scope.driver_only and "INVALID_VALUE" in message_of(listing.failure))
    if not found_none:
        summary, advice = "SYCL stops with an error when asked for its devices.", _next_step(scope)
    elif scope.hidden and not scope.lost_gpus:
        variable = scope.hidden[0].hidden_by
        summary, advice = f"SYCL lists no device, because {variable} hides them all.", fix(f"Correct {variable}.")
    elif scope.driver_only or scope.hidden or scope.lost_gpus or scope.icds:
        summary, advice = "SYCL lists no device.", fix(GET_A_DRIVER)
    else:
        summary, advice = "SYCL lists no device, because no driver is installed.", fix(GET_A_DRIVER)
    fixes = next((cause.fixes for cause in causes if cause.fixes), [advice])
    return Verdict("broken", summary, evidence, fixes, lost_ids, about=[NO_DEVICE])


def _next_step(scope: Scope) -> Fix:
    if not scope.elimination:
        return fix("To have syclcheck search for the cause:", run("syclcheck", "probe"))
    return fix(
        "No change to the environment was seen to help. Reinstall the runtime with all its packages from "
        "one release, and then the GPU's driver. If that does not help, attach `syclcheck report` to an issue."
    )


def _why_not_listed(device: Device) -> str:
    if device.hidden_by:
        return f"{device.name}: its OpenCL driver is not registered."
    if is_banned(device.platform):
        return f"{device.name}: Intel's SYCL leaves out the OpenCL platform '{device.platform}' by design."
    return f"{device.name}: its driver lists it, but this runtime does not take it."


DISCOVERY_CRASH = Check(
    id="discovery-crash",
    title="The program crashes as it looks for devices",
    symptom="A segmentation fault or an access violation in torch.xpu.is_available(), sycl-ls or a program's start.",
    cause="Looking for devices starts every GPU driver on the machine, and one that is old or broken takes it down.",
    fix="Update the drivers of all the GPUs. `syclcheck probe` starts each alone, and names the one that crashes.",
)

DEVICES_FOUND = Check(
    id="devices-found",
    title="SYCL lists no usable device",
    symptom="sycl-ls prints nothing and exits 0; programs throw 'No device of requested type available'.",
    cause="Something between the hardware and SYCL is missing or broken. The other checks name what.",
    fix=GET_A_DRIVER,
    links=github("intel/llvm#22313"),
    on_machine=devices_found,
)
