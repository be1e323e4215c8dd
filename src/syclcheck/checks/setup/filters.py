"""SYCL's own variables that hide devices."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ...advice.steps import SetVariable, fix, set_variables
from ...knowledge import variables
from ...knowledge.messages.message import Strength
from ...knowledge.variables import ALLOWLIST, SELECTOR
from ...model import selector
from ...model.devices import Device
from ...model.paths import folder_of
from ...model.physical import group_by, ids_of
from ...model.results import VariableChanges
from ...phrases import listed
from ..check import Check, Claim, Guess, Verdict, always, github
from ..listings import lacks_gpu
from ..mixing import with_library_folders
from ..scope import Scope
from .filtering import hides, rejection, valid_filter

OBSOLETE = (variables.DEVICE_FILTER, "SYCL_BE")
# As dpctl and llama.cpp print a device.
BACKEND_TYPE_NUMBER = re.compile(r"(?:ext_oneapi_)?(?P<backend>\w+):(?P<type>cpu|gpu):(?P<number>\d{1,4})")


def device_selector(scope: Scope) -> Iterator[Verdict]:
    """Compares what the selector and the allowlist say with what the runtime makes of them."""
    if SELECTOR in scope.variables:
        yield _selector(scope, scope.variables[SELECTOR])
    if scope.variables.get(ALLOWLIST):
        yield _allowlist(scope)
    elif SELECTOR not in scope.variables and scope.tests_sycl:
        yield Verdict("pass", "No selector is set.")


def _allowlist(scope: Scope) -> Verdict:
    if not (refusal := rejection(scope, ALLOWLIST)):
        return valid_filter(scope, ALLOWLIST)
    form = fix("Its form is Key:Value,Key:Value|..., with exact keys such as BackendName and DeviceType.")
    return Verdict("broken", f"{ALLOWLIST} is not valid.", [refusal], [form], remedies=[{ALLOWLIST: None}])


def _selector(scope: Scope, value: str) -> Verdict:
    try:
        targets = selector.parse(value, _selects_fpga(scope))
    except selector.Mistake as mistake:
        return _invalid(scope, value, mistake)
    return _mishandled(scope, value, targets) or _naming_absent(scope, value, targets) or valid_filter(scope, SELECTOR)


def _selects_fpga(scope: Scope) -> bool:
    return not scope.abi or scope.abi.selects_fpga


def _invalid(scope: Scope, value: str, mistake: selector.Mistake) -> Verdict:
    pointed_at = f"{SELECTOR}={value}\n{' ' * (len(SELECTOR) + 1)}{mistake.pointer}"
    corrected = _corrected(scope, value)
    if scope.devices or not scope.tests_sycl:
        summary = f"{SELECTOR} is not valid, and most releases reject it: {mistake}."
        return Verdict("latent", summary, [pointed_at], [fix(SetVariable(SELECTOR, corrected))])
    hidden = scope.hidden_by(SELECTOR)
    evidence = [pointed_at, rejection(scope, SELECTOR), hides(hidden)]
    summary = f"{SELECTOR} is not valid: {mistake}."
    remedies: list[VariableChanges] = [{SELECTOR: value} for value in dict.fromkeys([corrected, None])]
    return Verdict("broken", summary, evidence, devices=ids_of(hidden), remedies=remedies)


def _corrected(scope: Scope, value: str) -> str | None:
    """In backend:type:N, the number counts that type alone, whereas a selector counts the whole backend."""
    corrected = selector.correct(value, _selects_fpga(scope))
    if not (named := BACKEND_TYPE_NUMBER.fullmatch(value.lower())):
        return corrected
    of_that_type = [d.selector for d in scope.known if (d.backend, d.type) == named.group("backend", "type")]
    number = int(named["number"])
    return of_that_type[number] if corrected not in of_that_type and number < len(of_that_type) else corrected


def _mishandled(scope: Scope, value: str, targets: list[selector.Target]) -> Verdict | None:
    """2024.2 refuses terms with '!', and later releases drop a whole backend for `!backend:N`."""
    hidden, refusal = scope.hidden_by(SELECTOR), rejection(scope, SELECTOR)
    meant = [device for device in scope.known if device.selector and _admits(targets, device)]
    dropped = [device for device in meant if device in hidden]
    if not refusal and not dropped:
        return None
    if not any(target.discards for target in targets) and not refusal:
        return _starving_an_adapter(scope, value, dropped)
    how = "rejects it" if refusal else f"also hides {listed(ids_of(dropped))}"
    summary = f"{SELECTOR}={value} is valid, but this release {how}."
    remedy: VariableChanges = {SELECTOR: _spelt_out(meant) or None}
    claim: Claim = "missing" if scope.devices else "broken"
    return Verdict(claim, summary, [refusal, hides(hidden)], devices=ids_of(dropped or hidden), remedies=[remedy])


def _starving_an_adapter(scope: Scope, value: str, dropped: list[Device]) -> Verdict:
    """Only the adapters that the selector names are loaded, and one can rely on libraries that another brings."""
    assert scope.runtime
    summary = f"{SELECTOR}={value} asks for {listed(ids_of(dropped))}, but programs do not get that while it is set."
    remedies = with_library_folders(scope, [folder_of(scope.runtime.path)])
    remedies += [] if scope.host.scheduler else [{SELECTOR: None}]
    reason = "Without the other adapters, the runtime's OpenCL loader does not find the libraries that lie beside it."
    evidence = [reason if scope.is_mended_by(remedies[0]) else ""]
    claim: Claim = "missing" if scope.devices else "broken"
    return Verdict(claim, summary, evidence, devices=ids_of(dropped), remedies=remedies)


def _admits(targets: list[selector.Target], device: Device) -> bool:
    return selector.shows(targets, device.backend, device.type, int(_number(device)))


def _number(device: Device) -> str:
    return device.id.partition(":")[2]


def _spelt_out(devices: list[Device]) -> str:
    by_backend = group_by(devices, lambda device: device.backend)
    return ";".join(f"{backend}:{','.join(map(_number, same))}" for backend, same in by_backend.items())


def _naming_absent(scope: Scope, value: str, targets: list[selector.Target]) -> Verdict | None:
    """A number that no device has is harmless, unless it costs a backend all its devices."""
    numbered = [f"{t.backend}:{t.path[0]}" for t in targets if isinstance(t.path[0], int) and t.backend != "*"]
    absent = [term for term in numbered if term not in {device.selector for device in scope.known}]
    if not absent or not scope.devices:
        return None
    summary = f"{SELECTOR}={value} names {listed(absent)}, and there is no such device."
    hidden = scope.hidden_by(SELECTOR)
    emptied_backends = {term.partition(":")[0] for term in absent} - {device.backend for device in scope.devices}
    emptied = [device for device in hidden if device.backend in emptied_backends]
    if not emptied:
        return replace(valid_filter(scope, SELECTOR), claim="limit", summary=summary)
    advice = fix(f"Name one that exists: {listed(ids_of(emptied))}.")
    return Verdict("missing", summary, [hides(hidden)], [advice], ids_of(emptied))


def selector_in_listing(scope: Scope) -> Iterator[Guess]:
    if (value := scope.variables.get(SELECTOR)) is None:
        return
    try:
        selector.parse(value)
    except selector.Mistake as mistake:
        corrected = selector.correct(value)
        advice = f"It may be meant as '{corrected}'." if corrected else "Unset it."
        yield Guess(Strength.LIKELY, f"{SELECTOR}={value} is not valid: {mistake}. {advice}")
        return
    if lacks_gpu(scope):
        yield Guess(Strength.POSSIBLE, f"{SELECTOR}={value} is set, and may hide the GPU.")
    elif scope.devices:
        yield Guess(
            Strength.REMARK,
            f"The listing is filtered by {SELECTOR}={value}, so devices may be hidden.",
            ids_of(scope.devices),
        )


def device_filter(scope: Scope) -> Iterator[Verdict]:
    """The variables that the selector replaced are obeyed by some releases and ignored by others."""
    in_use = [name for name in OBSOLETE if scope.variables.get(name)]
    for variable in in_use:
        yield _obsolete(scope, variable)
    if scope.tests_sycl and not in_use:
        yield Verdict("pass", "No obsolete filter is set.")


def _obsolete(scope: Scope, variable: str) -> Verdict:
    value = scope.variables[variable]
    hidden, refusal = scope.hidden_by(variable), rejection(scope, variable)
    changes: VariableChanges = {variable: None}
    terms = value.lower().replace("pi_", "").replace("level0", "level_zero").split(",")
    translated = [_corrected(scope, term) or "" for term in terms]
    if SELECTOR not in scope.variables and all(translated):
        changes[SELECTOR] = ";".join(translated)
    if (hidden or refusal) and not scope.devices:
        summary = f"{variable}={value} is obsolete, and leaves no device."
        return Verdict("broken", summary, [refusal, hides(hidden)], remedies=[changes, {variable: None}])
    effect = "later releases ignore it" if hidden else "it hides nothing here"
    return Verdict(
        "latent", f"{variable}={value} is obsolete: {effect}.", [hides(hidden)], [fix(*set_variables(changes))]
    )


DEVICE_SELECTOR = Check(
    id="device-selector",
    title="ONEAPI_DEVICE_SELECTOR or SYCL_DEVICE_ALLOWLIST is wrong",
    symptom="'Too many colons', 'Incomplete selector!', 'No device of requested type', or an empty sycl-ls.",
    cause="These choose the devices that programs see. The value is malformed or empty, or names an absent device.",
    fix=("Use level_zero:2, hip:* or a quoted 'opencl:cpu;level_zero:*'. `syclcheck list` shows each device's value."),
    links=github("uxlfoundation/oneDPL#979", "intel/llvm#7967"),
    on_machine=device_selector,
    on_text=selector_in_listing,
)

DEVICE_FILTER = Check(
    id="device-filter",
    advice=always(f"Unset it, and choose devices with {SELECTOR} instead:", SetVariable(variables.DEVICE_FILTER, None)),
    title="The obsolete SYCL_DEVICE_FILTER is set",
    symptom="'SYCL_DEVICE_FILTER is deprecated', or other devices than were asked for.",
    cause="ONEAPI_DEVICE_SELECTOR replaced it, with another grammar. Releases from 2025 ignore it silently.",
    fix="Unset it, and set ONEAPI_DEVICE_SELECTOR instead.",
    links=github("intel/llvm#7967"),
    on_machine=device_filter,
)
