"""Variables that hide devices."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from ..model import selector
from ..model.facts import Device, Environment
from ..model.findings import Status
from ..model.physical import card_of, group_by
from ..model.variables import AFFINITY_MASK, ALLOWLIST, DEVICE_FILTER, SELECTOR
from .base import Check, Guess, Layer, Verdict, github
from .listings import lacks_gpu
from .problems import NO_DEVICE
from .scope import Scope, is_discrete
from .wording import assignments, counted, listed, what_happened

HIERARCHY = "ZE_FLAT_DEVICE_HIERARCHY"
HIERARCHIES = ("COMPOSITE", "FLAT", "COMBINED")


def _hides(devices: Sequence[Device]) -> list[str]:
    return [f"Hidden: {listed(device.label for device in devices)}"] if devices else []


def _rejection(scope: Scope, variable: str) -> str | None:
    """The runtime's words, if it refuses to list devices until this variable is lifted."""
    steps = scope.trials("list-sycl", "list-sycl-unfiltered")
    for before, after in pairwise(steps):
        if after.subject == variable and before.broke and after.ok:
            return f"With it set, SYCL {what_happened(before)}"
    return None


def _valid_filter(scope: Scope, variable: str) -> Verdict:
    setting, hidden = f"{variable}={scope.variables[variable]}", scope.hidden_by(variable)
    ids = [device.id for device in hidden]
    if not hidden:
        return Verdict("pass", f"{setting} hides no device.")
    # Hidden devices stand in the order of their filters, and the outermost takes the last that were left.
    if scope.devices or scope.hidden[0].hidden_by != variable:
        return Verdict("info", f"{setting} hides {counted(len(hidden), 'device')}.", _hides(hidden), devices=ids)
    choices = [device.selector for device in hidden if device.selector and variable == SELECTOR]
    fix = f"Or set it to a device that exists: {listed(choices)}." if choices else None
    verdict = Verdict("fail", f"{setting} leaves no device.", _hides(hidden), fix, ids, remedy={variable: None})
    return replace(verdict, about=[NO_DEVICE] if scope.starved else [])


def device_selector(scope: Scope) -> Iterator[Verdict]:
    if SELECTOR in scope.variables:
        yield _selector(scope, scope.variables[SELECTOR])
    if scope.variables.get(ALLOWLIST):
        if rejection := _rejection(scope, ALLOWLIST):
            fix = "Its form is Key:Value,Key:Value|..., with exact keys such as BackendName and DeviceType."
            yield Verdict("fail", f"{ALLOWLIST} is not valid.", [rejection], fix, remedy={ALLOWLIST: None})
        else:
            yield _valid_filter(scope, ALLOWLIST)
    elif SELECTOR not in scope.variables and scope.tests_sycl:
        yield Verdict("pass", "No selector is set.")


def _selector(scope: Scope, value: str) -> Verdict:
    hidden, rejection = scope.hidden_by(SELECTOR), _rejection(scope, SELECTOR)
    evidence, ids = [rejection or "", *_hides(hidden)], [device.id for device in hidden]
    try:
        targets = selector.parse(value, scope.abi)
    except selector.Mistake as mistake:
        setting = f"{SELECTOR}={value}"
        pointed = f"{setting}\n{' ' * (len(SELECTOR) + 1)}{mistake.pointer}"
        remedy: Environment = {SELECTOR: _corrected(scope, value)}
        if scope.devices or not scope.tests_sycl:
            summary = f"{SELECTOR} is not valid, and most releases reject it: {mistake}."
            return Verdict("warn", summary, [pointed], assignments(remedy))
        return Verdict("fail", f"{SELECTOR} is not valid: {mistake}.", [pointed, *evidence], None, ids, remedy=remedy)
    meant = [device for device in scope.known if device.selector and _admits(targets, device)]
    if rejection or any(device in hidden for device in meant):
        # 2024.2 refuses '!' terms, and later releases drop a whole backend for `!backend:N`.
        spelled_out = group_by(meant, lambda device: device.backend).items()
        plain = ";".join(f"{backend}:{','.join(d.id.split(':')[1] for d in group)}" for backend, group in spelled_out)
        dropped = [device for device in meant if device in hidden]
        status: Status = "fail" if not scope.devices or any(map(is_discrete, dropped)) else "warn"
        how = "rejects it" if rejection else f"also hides {listed(device.id for device in dropped)}"
        summary = f"{SELECTOR}={value} is valid, but this release {how}."
        return Verdict(status, summary, evidence, None, ids, remedy={SELECTOR: plain or None})
    verdict = _valid_filter(scope, SELECTOR)
    numbered = (f"{t.backend}:{t.path[0]}" for t in targets if isinstance(t.path[0], int) and t.backend != "*")
    absent = [term for term in numbered if term not in {device.selector for device in scope.known}]
    if not absent or not scope.devices:
        return verdict
    shown = {device.backend for device in scope.devices}
    emptied = [d for d in hidden if d.backend not in shown and any(term.startswith(f"{d.backend}:") for term in absent)]
    summary = f"{SELECTOR}={value} names {listed(absent)}, and there is no such device."
    if not emptied:
        return replace(verdict, status="info", summary=summary)
    status = "fail" if any(map(is_discrete, emptied)) else "warn"
    return Verdict(status, summary, _hides(hidden), f"Name one that exists: {listed(d.id for d in emptied)}.", ids)


def _admits(targets: list[selector.Target], device: Device) -> bool:
    return selector.shows(targets, device.backend, device.type, int(device.id.split(":")[1]))


def _corrected(scope: Scope, value: str) -> str | None:
    """In `backend:type:N` from dpctl and llama.cpp, N counts that type alone; a selector counts the whole backend."""
    if triple := re.fullmatch(r"(?:ext_oneapi_)?(\w+):(cpu|gpu):(\d{1,4})", value.lower()):
        same = [device.selector for device in scope.known if (device.backend, device.type) == triple.group(1, 2)]
        if selector.correct(value) not in same and int(triple[3]) < len(same):
            return same[int(triple[3])]
    return selector.correct(value, scope.abi)


def selector_in_listing(scope: Scope) -> Iterator[Guess]:
    if (value := scope.variables.get(SELECTOR)) is None:
        return
    try:
        selector.parse(value)
    except selector.Mistake as mistake:
        yield Guess(
            85, f"{SELECTOR}={value} is not valid: {mistake}. Try: {assignments({SELECTOR: selector.correct(value)})}"
        )
    else:
        if lacks_gpu(scope):
            yield Guess(45, f"No GPU is listed under {SELECTOR}={value}.")
        elif scope.devices:
            yield Guess(10, f"The listing is filtered by {SELECTOR}={value}, so devices may be hidden.")


def device_filter(scope: Scope) -> Iterator[Verdict]:
    for variable in (DEVICE_FILTER, "SYCL_BE"):
        if not (value := scope.variables.get(variable)):
            continue
        hidden, rejection = scope.hidden_by(variable), _rejection(scope, variable)
        terms = value.lower().replace("pi_", "").replace("level0", "level_zero").replace(",", ";")
        translated = {} if SELECTOR in scope.variables else {SELECTOR: selector.correct(terms, scope.abi)}
        change: Environment = {variable: None, **translated}
        if (hidden or rejection) and not scope.devices:
            summary = f"{variable}={value} is obsolete, and leaves no device."
            yield Verdict("fail", summary, [rejection or "", *_hides(hidden)], remedy=change)
        else:
            effect = "later releases ignore it" if hidden else "it hides nothing here"
            yield Verdict("warn", f"{variable}={value} is obsolete: {effect}.", _hides(hidden), assignments(change))
    if scope.tests_sycl and not any(scope.variables.get(name) for name in (DEVICE_FILTER, "SYCL_BE")):
        yield Verdict("pass", "No obsolete filter is set.")


def affinity_mask(scope: Scope) -> Iterator[Verdict]:
    value = scope.variables.get(AFFINITY_MASK)
    if not value or value == "default" or not scope.has_intel_gpu:
        return
    hidden = scope.hidden_by(AFFINITY_MASK)
    all_gone = bool(hidden) and not any(d.is_intel_gpu for d in scope.known if d.hidden_by != AFFINITY_MASK)
    is_valid = re.fullmatch(r"\d+(\.\d+){0,2}(,\d+(\.\d+){0,2})*", value)
    bites = not scope.devices or any(map(is_discrete, hidden))
    if (all_gone and not (scope.host.scheduler and scope.devices)) or not is_valid:
        evidence = [_rejection(scope, AFFINITY_MASK) or "", *_hides(hidden)]
        fault = "names no GPU that exists" if is_valid else "is not a comma-separated list of N or N.M"
        verdict = Verdict("fail" if all_gone and bites else "warn", f"{AFFINITY_MASK}={value} {fault}.", evidence)
        yield replace(verdict, remedy={AFFINITY_MASK: None} if hidden else None, devices=[d.id for d in hidden])
        return
    verdict = _valid_filter(scope, AFFINITY_MASK)
    if SELECTOR in scope.variables:
        note = f"{SELECTOR} is set as well, and its numbers count only the GPUs that the mask leaves."
        verdict = replace(verdict, evidence=[*verdict.evidence, note], fix=verdict.fix or "Set one of the two.")
    yield verdict


def flat_hierarchy(scope: Scope) -> Iterator[Verdict]:
    if not scope.has_intel_gpu:
        return
    mode = scope.variables.get(HIERARCHY)
    level_zero = {d.physical_id: d for d in scope.known if d.backend == "level_zero" and d.tile is None}
    cards = len(set(map(card_of, level_zero.values())))
    if mode is not None and mode not in HIERARCHIES:
        fix = assignments({HIERARCHY: mode.upper() if mode.upper() in HIERARCHIES else None})
        yield Verdict(
            "warn", f"{HIERARCHY}={mode} is none of {', '.join(HIERARCHIES)}, so the driver ignores it.", fix=fix
        )
    elif cards < len(level_zero) and re.search(r"[\d*]\.[\d*]", scope.variables.get(SELECTOR, "")):
        summary = f"{SELECTOR} asks for sub-devices, but each tile is already a device of its own."
        yield Verdict("warn", summary, remedy={HIERARCHY: "COMPOSITE"})
    elif cards < len(level_zero):
        summary = (
            f"There are {len(level_zero)} devices on {counted(cards, 'card')}, "
            f"one per tile ({HIERARCHY} is {mode or 'unset'})."
        )
        yield Verdict("info", summary, fix=f"For one device per card:\n{assignments({HIERARCHY: 'COMPOSITE'})}")


def tiles_in_listing(scope: Scope) -> Iterator[Guess]:
    tiles = [gpu for gpu in scope.gpus if gpu.backend == "level_zero" and "Max 1550" in (gpu.name or "")]
    if len(tiles) > 1:
        yield Guess(20, "A Max 1550 has two tiles, which may be listed as two devices.", [gpu.id for gpu in tiles])


CHECKS = (
    Check(
        id="device-selector",
        layer=Layer.FILTER,
        title="ONEAPI_DEVICE_SELECTOR or SYCL_DEVICE_ALLOWLIST is wrong",
        symptom="'Too many colons', 'Incomplete selector!', 'No device of requested type', or an empty sycl-ls.",
        cause="The value is not backend:devices, has stray quotes, is empty, or names a device that does not exist.",
        fix=(
            "Use level_zero:2, hip:* or a quoted 'opencl:cpu;level_zero:*'. `syclcheck list` shows each device's value."
        ),
        links=github("uxlfoundation/oneDPL#979", "intel/llvm#7967"),
        on_machine=device_selector,
        on_listing=selector_in_listing,
        signs={
            r"Too many colons|Incomplete selector|ONEAPI_DEVICE_SELECTOR.{0,3} parsing error": 96,
            r"error parsing (selector|(sub-)*device)": 96,
            r"Backend is required but missing|negative.{0,14} filters must appear|Empty input (before|after)": 96,
            r"Invalid value for ONEAPI_DEVICE_SELECTOR|(unrecognized|invalid|malformed) .*SYCL_DEVICE_ALLOWLIST": 96,
            r"sub-devices? can(.t| only) be requested|device is not partitionable|missing .* in filter term": 80,
            r"(opencl|level_zero|cuda|hip):\S+: command not found": 85,
            r"No device of requested type|DEVICE_NOT_FOUND": 31,
        },
        hints={r"ONEAPI_DEVICE_SELECTOR|SYCL_DEVICE_ALLOWLIST": 25},
    ),
    Check(
        id="device-filter",
        layer=Layer.FILTER,
        title="The obsolete SYCL_DEVICE_FILTER is set",
        symptom="'SYCL_DEVICE_FILTER is deprecated', or other devices than were asked for.",
        cause="ONEAPI_DEVICE_SELECTOR replaced it, with another grammar. Releases from 2025 ignore it silently.",
        fix="Unset it, and set ONEAPI_DEVICE_SELECTOR instead.",
        links=github("intel/llvm#7967"),
        on_machine=device_filter,
        signs={
            r"(SYCL_DEVICE_FILTER|SYCL_BE).*(deprecated|no longer|conjunction)": 92,
            r"conjunction with SYCL_DEVICE_FILTER|Invalid device filter": 92,
            r"SYCL_DEVICE_FILTER|\bSYCL_BE=": 48,
        },
    ),
    Check(
        id="affinity-mask",
        layer=Layer.FILTER,
        title="ZE_AFFINITY_MASK is wrong, or set too late",
        symptom="Work lands on the wrong GPU, GPUs are missing, or oneCCL's ranks hang.",
        cause="The driver reads the mask once, at start-up, and it renumbers the GPUs under ONEAPI_DEVICE_SELECTOR.",
        fix="Set one of the two variables, before the program starts, to numbers that exist.",
        links=github("intel/torch-xpu-ops#2089"),
        on_machine=affinity_mask,
        signs={r"ZE_AFFINITY_MASK": 38, r"narrow device affinity mask": 80},
        hints={
            (
                r"ONEAPI_DEVICE_SELECTOR|os\.environ|device.?count|wrong (gpu|device)|\bhang|"
                r"out of range|invalid device"
            ): 20
        },
    ),
    Check(
        id="flat-hierarchy",
        layer=Layer.FILTER,
        title="ZE_FLAT_DEVICE_HIERARCHY changes device counts and numbers",
        symptom="A Max 1550 shows as two devices, or as one; N.M selectors match nothing.",
        cause="FLAT and COMBINED show each tile as a device; COMPOSITE shows the card, with tiles as sub-devices.",
        fix="Set it to FLAT, COMPOSITE or COMBINED explicitly.",
        links=github("oneapi-src/level-zero#121"),
        on_machine=flat_hierarchy,
        on_listing=tiles_in_listing,
        signs={r"ZE_FLAT_DEVICE_HIERARCHY": 42, r"not partitionable|does not support .*partition": 40},
        hints={r"Max 1550|\bPVC\b|\btiles?\b|sub-?devices": 20},
    ),
)
