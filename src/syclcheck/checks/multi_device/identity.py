"""Whether SYCL tells devices apart."""

from __future__ import annotations

from collections.abc import Iterator

from ...model.physical import group_by, ids_of
from ...model.plan import Experiment
from ...phrases import listed
from ..check import LLVM, Check, Verdict
from ..controls import against_controls
from ..problems import broken
from ..scope import Scope
from ..setup.devices import census
from ..wording import what_happened


def device_identity(scope: Scope) -> Iterator[Verdict]:
    """Programs look devices up with `==`, so it must hold across enumerations."""
    attempts = scope.experiments.identity
    if not attempts:
        yield Verdict("skip", "SYCL lists no device to compare.")
        return
    worst = min(attempts, key=lambda attempt: attempt.ok)
    yield against_controls(
        scope,
        worst,
        controls=(),
        passed=_consistent(scope),
        failed=lambda fault: Verdict(
            "broken", f"Comparing devices {what_happened(fault)}", devices=worst.context, about=broken(worst.context)
        ),
    )


def _consistent(scope: Scope) -> Verdict:
    entries = group_by(scope.devices, lambda device: device.physical_id).values()
    evidence = [
        f"{listed(ids_of(same))} are one device, by {'UUID' if same[0].uuid else 'PCI address'}."
        for same in entries
        if len(same) > 1
    ]
    parts = ", and sub-devices are distinct" if scope.stand_ins else ""
    hardware = f" The hardware is {census(scope.devices)}." if scope.devices else ""
    return Verdict("pass", f"Devices are equal across enumerations{parts}.{hardware}", evidence)


DEVICE_IDENTITY = Check(
    id="device-identity",
    title="SYCL does not tell devices apart consistently",
    symptom="A device is not found in its own context, or two devices are taken for one.",
    cause="The runtime gives unequal objects for one device, or equal objects for two.",
    fix="Upgrade the runtime, and report this with `syclcheck report`.",
    project=LLVM,
    experiments=(Experiment.IDENTITY,),
    on_machine=device_identity,
)
