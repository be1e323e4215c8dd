"""sycl::link with a device that is named twice."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ...model.failure import Failure
from ...model.plan import Experiment
from ...model.results import LinkResult
from ..check import LLVM, Check, Verdict, github
from ..controls import against_controls, nothing_to_test
from ..problems import broken, unshared
from ..scope import Scope
from ..wording import what_happened


def link_duplicates(scope: Scope) -> Iterator[Verdict]:
    """The linked bundle must hold each device once."""
    for result in scope.experiments.links:
        passed = Verdict(
            "pass", "Linking for a list that names a device twice leaves it once.", devices=result.repeated.context
        )
        failed = partial(_mishandled, scope, result)
        yield against_controls(scope, result.repeated, [result.alone], passed=passed, failed=failed)
    if not scope.experiments.links:
        yield nothing_to_test(scope)


def _mishandled(scope: Scope, result: LinkResult, fault: Failure) -> Verdict:
    devices = result.repeated.context
    also = "It fails without the repeated device too." if result.distinct and not result.distinct.ok else ""
    about = unshared(result.repeated) or broken(list(filter(scope.fails, devices)) or devices)
    return Verdict(
        "broken",
        f"Linking kernels for {scope.named(devices)} {what_happened(fault)}",
        [also],
        devices=devices,
        about=about,
    )


LINK_DUPLICATE_DEVICES = Check(
    id="link-duplicate-devices",
    title="sycl::link mishandles a repeated device",
    symptom="sycl::link throws when it is given several devices.",
    cause="SYCL runtimes up to 2022 compared devices by a handle that not every device had.",
    fix="Upgrade the runtime, or pass each device once.",
    links=github("intel/llvm#6880"),
    affects="Programs that call sycl::compile and sycl::link themselves.",
    project=LLVM,
    experiments=(Experiment.LINK,),
    on_machine=link_duplicates,
)
