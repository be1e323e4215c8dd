"""How the user's own command or package fared, and why, from its output and this machine's facts together."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ...advice.steps import fix
from ...knowledge.messages.message import Strength
from ...model.application import PackageRun
from ...model.failure import Failure
from ...model.findings import Status
from ...phrases import listed
from ..check import Check, Verdict
from ..scope import Scope
from ..setup.devices import DEVICES_FOUND
from ..wording import what_happened
from .global_queue import GLOBAL_QUEUE
from .packages import MISSING_LIBRARY, WRONG_TORCH_WHEEL

if TYPE_CHECKING:
    from ..suspects import Clue

LINES_SHOWN, LONGEST_LINE = 4, 500
FILTER_STRING = re.compile(r"(\w+):(\w+):(\d+)")


def command_failed(known: Sequence[Check], scope: Scope) -> Iterator[Verdict]:
    if not (command := scope.snapshot.command_run) or not scope.is_first:
        return
    last_lines = [line[:LONGEST_LINE] for line in command.output.splitlines()[-LINES_SHOWN:]]
    if not command.failed:
        yield Verdict("pass", "The command exits with status 0.")
    elif command.status is None:
        advice = fix("If it only needs longer, give it a larger --timeout.")
        yield Verdict(
            "unknown", "The command was still running at the time limit, and was stopped.", last_lines, [advice]
        )
    else:
        verdict = Verdict("broken", f"The command {command.ending}.", last_lines)
        yield _explained(known, scope, verdict, command.output)


def package_run(known: Sequence[Check], scope: Scope) -> Iterator[Verdict]:
    if not (result := scope.snapshot.package_run) or not scope.is_first:
        return
    if failure := result.failure:
        yield _explained(known, scope, Verdict("broken", f"{result.package} {what_happened(failure)}"), _words(failure))
    elif not result.has_recipe:
        yield Verdict(
            "pass", f"{result.package} can be imported. syclcheck knows no computation for it, so none was run."
        )
    elif not result.computations:
        yield _explained(known, scope, Verdict("broken", f"{result.package} can be imported, but finds no device."), "")
    else:
        yield from _on_each_device(known, scope, result)


def _on_each_device(known: Sequence[Check], scope: Scope, result: PackageRun) -> Iterator[Verdict]:
    for computation in result.computations:
        if failure := computation.failure:
            summary = f"On {computation.device}, {result.package} {what_happened(failure)}"
            verdict = Verdict("broken", summary, devices=_ids_of(scope, computation.device))
            yield _explained(known, scope, verdict, _words(failure))
    if working := [computation.device for computation in result.computations if computation.ok]:
        yield Verdict("pass", f"{result.package} gives right numbers on {listed(working)}.")


def _ids_of(scope: Scope, name: str) -> list[str]:
    """dpctl counts within a backend and a type. A device that other packages name is one that they would use."""
    if not (parts := FILTER_STRING.fullmatch(name)):
        return []
    alike = [device.id for device in scope.devices if (device.backend, device.type) == parts.group(1, 2)]
    return alike[int(parts[3]) :][:1]


def _words(failure: Failure) -> str:
    return f"{failure.log}\n{failure.message}"


def _of_packages_that_play_no_part(scope: Scope, output: str) -> set[str]:
    """A package that is broken is no cause for a command that shows no sign of using it."""
    if scope.snapshot.target or not scope.installed or not (command := scope.snapshot.command_run):
        return set()
    text = f"{command.line.partition(' ')[2]} {output}".lower()
    unloadable = [each for each in scope.installed.applications if each.missing]
    names = [each.package.partition("-")[0] for each in unloadable]
    names += [missing.library for each in unloadable for missing in each.missing]
    signs = {MISSING_LIBRARY.id: names, WRONG_TORCH_WHEEL.id: ["torch", "xpu"]}
    return {check_id for check_id, words in signs.items() if not any(word.lower() in text for word in words)}


def _likelihood(status: Status, strength: Strength | None) -> tuple[bool, ...]:
    return status == "fail", strength == Strength.LIKELY, strength is not None


def _explained(known: Sequence[Check], scope: Scope, verdict: Verdict, output: str) -> Verdict:
    """A fault that was seen here comes first, and of those one that the output points to as well."""
    from ..suspects import clues_in_output  # A run that goes well has no use for its tables.

    by_id = {check.id: check for check in known if check.applies_to(scope.host)}
    clues = [clue for clue in clues_in_output(output) if clue.check in by_id]
    strengths = {clue.check: clue.strength for clue in reversed(clues)}
    failed = {earlier.check_id for earlier in scope.earlier if earlier.status == "fail"}
    if failed == {DEVICES_FOUND.id, GLOBAL_QUEUE.id}:  # With no device, the command ran as in that check's experiment.
        strengths.setdefault(GLOBAL_QUEUE.id, Strength.FAINT)
    seen = _by_a_fault_seen(by_id, scope, verdict, strengths, output)
    return seen or _by_its_output(by_id, scope, verdict, clues) or _unexplained(scope, verdict)


def _by_a_fault_seen(
    by_id: Mapping[str, Check], scope: Scope, verdict: Verdict, strengths: Mapping[str, Strength], output: str
) -> Verdict | None:
    problems = [each for each in scope.earlier if each.status in ("fail", "warn") and each.check_id in by_id]
    # Some defects touch only a few programs, so they need a sign in the output.
    of_all_programs = {
        each.id for each in by_id.values() if not (each.affects and (each.experiments or each.on_program))
    }
    of_all_programs -= _of_packages_that_play_no_part(scope, output)
    seen = [
        each
        for each in problems
        if each.check_id in strengths or (each.status == "fail" and each.check_id in of_all_programs)
    ]
    if not seen:
        return None
    cause = max(seen, key=lambda earlier: _likelihood(earlier.status, strengths.get(earlier.check_id)))
    lead = "Why" if cause.check_id in strengths else "A fault here that can cause it"
    evidence = [*verdict.evidence, f"{lead} ({cause.check_id}): {cause.verdict.summary}"]
    return replace(verdict, evidence=evidence, fixes=[replace(each, tried=False) for each in cause.verdict.fixes])


def _by_its_output(by_id: Mapping[str, Check], scope: Scope, verdict: Verdict, clues: Sequence[Clue]) -> Verdict | None:
    passed = {earlier.check_id for earlier in scope.earlier if earlier.status == "pass"}
    for clue in clues:
        # A check's test is smaller than a real program, so a message that states the cause outweighs its pass.
        if clue.strength >= (Strength.LIKELY if clue.check in passed else Strength.POSSIBLE):
            suspect = by_id[clue.check]
            evidence = [*verdict.evidence, f"Its output suggests ({suspect.id}): {suspect.title}. {suspect.cause}"]
            return replace(verdict, evidence=evidence, fixes=suspect.advice_for(scope))
    return None


def _unexplained(scope: Scope, verdict: Verdict) -> Verdict:
    working = [device.id for device in scope.devices if scope.works(device.id)]
    machine = [f"A test kernel runs on {listed(working)}."] if working else []
    evidence = [*verdict.evidence, *machine, "The output shows no SYCL fault that syclcheck knows."]
    advice = fix("The cause may lie in the application. Send its makers the result of `syclcheck report -- COMMAND`.")
    return replace(verdict, evidence=evidence, fixes=[advice])


def checks_that_know(known: Sequence[Check]) -> tuple[Check, Check]:
    """These two look in an output for the signs of the others."""
    command = Check(
        id="command-failed",
        title="The command fails",
        symptom="The command after -- exits with an error, or is killed.",
        cause="Any of the other checks' causes, or the application's own. The finding says which fits.",
        fix="Fix the cause that the finding names.",
        on_machine=partial(command_failed, known),
        on_program=partial(command_failed, known),
    )
    package = Check(
        id="package-run",
        title="A Python package cannot be imported, or does not compute",
        symptom="`import` fails, the package finds no device, or its numbers are wrong.",
        cause="Any of the other checks' causes, or the package's own. The finding says which fits.",
        fix="Fix the cause that the finding names.",
        on_machine=partial(package_run, known),
    )
    return command, package
