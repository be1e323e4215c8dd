"""Whether there are devices, and whether SYCL tells them apart."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from ..model.facts import Device
from ..model.hardware import is_banned
from ..model.physical import card_of, group_by
from .base import COMPUTE_RUNTIME, LLVM, Check, Layer, Verdict, github
from .controls import NOT_TESTED, inconclusive
from .problems import LISTING_DIED, NO_DEVICE, unloadable
from .scope import Scope
from .wording import counted, listed, lost, what_happened

GET_A_DRIVER = "Install the driver of your GPU, or Intel's CPU driver (intel-opencl-rt)."


def devices_found(scope: Scope) -> Iterator[Verdict]:
    if not scope.tests_sycl or not scope.listing:
        yield NOT_TESTED
        return
    level_zero = [trial for trial in scope.trials("list-level-zero") if trial.died]
    for trial in level_zero:
        summary = f"Asked for its devices, the Level Zero driver {what_happened(trial)}"
        fix = "Reinstall the Level Zero loader and driver."
        yield Verdict("fail", summary, fix=fix, project=COMPUTE_RUNTIME, about=unloadable([trial]))
    if scope.listing.died and not level_zero:
        yield Verdict("fail", f"Asked for its devices, SYCL {what_happened(scope.listing)}", about=[LISTING_DIED])
    elif scope.listing.outcome in ("error", "skipped"):
        yield inconclusive(scope.listing)
        return
    for trial in scope.trials("describe"):
        yield Verdict("fail" if trial.died else "error", f"Asked about its devices, SYCL {what_happened(trial)}")
    if scope.devices:
        yield Verdict("pass", f"SYCL lists {_census(scope.devices)}.", devices=[device.id for device in scope.devices])
        if scope.lost_gpus and not level_zero:
            fix = "Run `syclcheck report`, and attach the file to an issue."
            yield lost(scope, scope.lost_gpus, "SYCL does not list it, and no broken link was found", fix=fix)
    elif not scope.listing.died and not level_zero:
        evidence = [scope.listing.message, *(why_not_listed(device) for device in scope.driver_only)]
        causes = scope.findings_about({gpu.id for gpu in scope.lost_gpus})
        evidence += [cause.summary for cause in causes] or [f"{gpu.label} is not listed." for gpu in scope.lost_gpus]
        # oneAPI 2025.0 throws this where an OpenCL loader is installed and has no driver to load.
        found_none = scope.listing.ok or (not scope.driver_only and "INVALID_VALUE" in scope.listing.message)
        summary = "SYCL lists no device." if found_none else "SYCL stops with an error when asked for its devices."
        if found_none and not (scope.driver_only or scope.hidden or scope.lost_gpus or scope.icds):
            summary = "SYCL lists no device. No driver is installed."
        fix = GET_A_DRIVER if found_none else "Act on the runtime's message."
        fix = next((cause.fix for cause in causes if cause.fix), fix)
        verdict = Verdict("fail", summary, evidence, fix, about=[NO_DEVICE])
        yield replace(verdict, devices=[gpu.id for gpu in scope.lost_gpus])


def why_not_listed(device: Device) -> str:
    if device.hidden_by:
        return f"{device.name}: its OpenCL driver is not registered."
    if is_banned(device.platform):
        return f"{device.name}: DPC++ leaves out the OpenCL platform '{device.platform}' by design."
    return f"{device.name}: its driver lists it, but this runtime does not take it."


def _census(devices: list[Device]) -> str:
    parts = []
    for kind, same in group_by(devices, lambda device: device.type).items():
        count, cards = len({device.physical_id for device in same}), len(set(map(card_of, same)))
        parts.append(
            counted(count, kind.upper() if len(kind) == 3 else kind)
            + (f" on {counted(cards, 'card')}" if cards < count else "")
        )
    return listed(parts)


def device_identity(scope: Scope) -> Iterator[Verdict]:
    trials = scope.trials("identity")
    if not trials:
        yield Verdict("skip", "SYCL lists no device to compare.")
    elif failure := next((trial for trial in trials if not trial.ok), None):
        summary = f"Comparing devices {what_happened(failure)}"
        yield Verdict("fail", summary, devices=failure.devices) if failure.broke else inconclusive(failure)
    else:
        joined = [same for same in group_by(scope.devices, lambda device: device.physical_id).values() if len(same) > 1]
        evidence = [
            f"{listed(device.id for device in same)} are one device, by {'UUID' if same[0].uuid else 'PCI address'}."
            for same in joined
        ]
        parts = ", and sub-devices are distinct" if scope.stand_ins else ""
        hardware = f" The hardware is {_census(scope.devices)}." if scope.devices else ""
        yield Verdict("pass", f"Devices are equal across enumerations{parts}.{hardware}", evidence)


CHECKS = (
    Check(
        id="devices-found",
        layer=Layer.DEVICES,
        title="SYCL lists no usable device",
        symptom="sycl-ls prints nothing and exits 0; programs throw 'No device of requested type available'.",
        cause="A link is broken between the hardware and SYCL. The other set-up checks name which.",
        fix=GET_A_DRIVER,
        links=github("intel/llvm#22313"),
        on_machine=devices_found,
    ),
    Check(
        id="device-identity",
        layer=Layer.LIBSYCL,
        title="SYCL does not tell devices apart consistently",
        symptom="A device is not found in its own context, or two devices are taken for one.",
        cause="The runtime gives unequal objects for one device, or equal objects for two.",
        fix="Upgrade the runtime, and report this with `syclcheck report`.",
        project=LLVM,
        experiments=("identity",),
        on_machine=device_identity,
    ),
)
