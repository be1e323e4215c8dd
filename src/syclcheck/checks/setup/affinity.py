"""The variables of Intel's GPU driver that hide GPUs, or change how their tiles are counted."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ...advice.steps import SetVariable, fix
from ...knowledge import variables
from ...knowledge.messages.message import Strength
from ...knowledge.variables import HIERARCHY, SELECTOR
from ...model.physical import card_of, ids_of
from ...model.results import VariableChanges
from ...phrases import counted
from ..check import Check, Claim, Guess, Verdict, github
from ..scope import Scope
from .filtering import hides, rejection, valid_filter

MASK = variables.AFFINITY_MASK
VALID_MASK = re.compile(r"\d+(\.\d+){0,2}(,\d+(\.\d+){0,2})*")
HIERARCHIES = ("COMPOSITE", "FLAT", "COMBINED")
ASKS_FOR_SUB_DEVICES = re.compile(r"[\d*]\.[\d*]")


def affinity_mask(scope: Scope) -> Iterator[Verdict]:
    """The mask is malformed, hides every GPU, or is a choice that is worth a word."""
    value = scope.variables.get(MASK)
    if not value or value == "default" or not scope.has_intel_gpu:
        return
    hides_all = bool(scope.hidden_by(MASK)) and not any(d.is_intel_gpu for d in scope.known if d.hidden_by != MASK)
    # A scheduler gives a CPU job a mask that names no GPU.
    is_meant = bool(scope.host.scheduler and scope.devices)
    if not VALID_MASK.fullmatch(value):
        yield _mistaken(scope, f"{MASK}={value} is not a list of GPU numbers, such as 0,1.", hides_all)
    elif hides_all and _names_tiles_in_vain(scope, value):
        summary = (
            f"{MASK}={value} names a part of a card (a tile), which the driver ignores unless {HIERARCHY} is COMPOSITE."
        )
        yield _mistaken(scope, f"{summary} Otherwise each tile has a plain number.", hides_all)
    elif hides_all and not is_meant:
        yield _mistaken(scope, f"{MASK}={value} names no GPU that exists.", hides_all)
    else:
        yield _chosen(scope)


def _mistaken(scope: Scope, summary: str, hides_all: bool) -> Verdict:
    hidden = scope.hidden_by(MASK)
    claim: Claim = "missing" if hides_all else "latent"
    evidence = [rejection(scope, MASK), hides(hidden)]
    if scheduler := scope.host.scheduler:
        advice = fix(
            f"Ask {scheduler} for a GPU, and check whether your job's script sets {MASK}.",
            f"Do not unset a mask that {scheduler} set: it keeps this job off other jobs' GPUs.",
        )
        return Verdict(claim, summary, evidence, [advice], ids_of(hidden))
    return Verdict(claim, summary, evidence, devices=ids_of(hidden), remedies=_corrections(scope) if hidden else [])


def _names_tiles_in_vain(scope: Scope, value: str) -> bool:
    return "." in value and scope.variables.get(HIERARCHY) != "COMPOSITE"


def _corrections(scope: Scope) -> list[VariableChanges]:
    """Unsetting comes last, because it drops the binding of a job's process to its GPU."""
    value = scope.variables[MASK]
    if not VALID_MASK.fullmatch(value) or not _names_tiles_in_vain(scope, value):
        return [{MASK: None}]
    cards = ",".join(dict.fromkeys(term.partition(".")[0] for term in value.split(",")))
    return [{HIERARCHY: "COMPOSITE"}, {MASK: cards}, {MASK: None}]


def _chosen(scope: Scope) -> Verdict:
    verdict = valid_filter(scope, MASK)
    if SELECTOR not in scope.variables:
        return verdict
    note = f"{SELECTOR} is set as well, and its numbers count only the GPUs that the mask leaves."
    return replace(verdict, evidence=[*verdict.evidence, note], fixes=verdict.fixes or [fix("Set one of the two.")])


def flat_hierarchy(scope: Scope) -> Iterator[Verdict]:
    """A card of several tiles shows as one device or as several, which changes every number."""
    if not scope.has_intel_gpu:
        return
    mode = scope.variables.get(HIERARCHY)
    if mode is not None and mode not in HIERARCHIES:
        summary = f"{HIERARCHY}={mode} is none of {', '.join(HIERARCHIES)}, so the driver ignores it."
        meant = mode.upper() if mode.upper() in HIERARCHIES else None
        yield Verdict("latent", summary, fixes=[fix(SetVariable(HIERARCHY, meant))])
        return
    roots = [device for device in scope.known if device.backend == "level_zero" and device.tile is None]
    devices, cards = len({device.physical_id for device in roots}), len(set(map(card_of, roots)))
    if cards == devices:
        return
    if ASKS_FOR_SUB_DEVICES.search(scope.variables.get(SELECTOR, "")):
        summary = f"{SELECTOR} asks for sub-devices, but each tile is already a device of its own."
        yield Verdict("latent", summary, fixes=[fix(SetVariable(HIERARCHY, "COMPOSITE"))])
    else:
        summary = (
            f"There are {devices} devices on {counted(cards, 'card')}, one per tile ({HIERARCHY} is {mode or 'unset'})."
        )
        yield Verdict("note", summary, fixes=[fix("For one device per card:", SetVariable(HIERARCHY, "COMPOSITE"))])


def tiles_in_listing(scope: Scope) -> Iterator[Guess]:
    tiles = [gpu for gpu in scope.gpus if gpu.backend == "level_zero" and "Max 1550" in (gpu.name or "")]
    if len(tiles) > 1:
        yield Guess(Strength.REMARK, "A Max 1550 has two tiles, which may be listed as two devices.", ids_of(tiles))


AFFINITY_MASK = Check(
    id="affinity-mask",
    title="ZE_AFFINITY_MASK is wrong, or set too late",
    symptom="Work lands on the wrong GPU, GPUs are missing, or oneCCL's ranks hang.",
    cause="It chooses the GPUs that programs see. It is read once, at the start, and renumbers those that it leaves.",
    fix="Set one of the two variables, before the program starts, to numbers that exist.",
    links=github("intel/torch-xpu-ops#2089"),
    on_machine=affinity_mask,
)

FLAT_HIERARCHY = Check(
    id="flat-hierarchy",
    title="ZE_FLAT_DEVICE_HIERARCHY changes device counts and numbers",
    symptom="A Max 1550 shows as two devices, or as one; N.M selectors match nothing.",
    cause="Some cards have two GPUs, called tiles. FLAT and COMBINED show each as a device, and COMPOSITE the card.",
    fix="Set it to FLAT, COMPOSITE or COMBINED explicitly.",
    links=github("oneapi-src/level-zero#121"),
    on_machine=flat_hierarchy,
    on_text=tiles_in_listing,
)
