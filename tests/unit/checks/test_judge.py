"""Blame, controls and expectations, on recorded set-ups."""

import importlib
import pkgutil

import pytest
from msgspec.structs import replace

from syclcheck import checks
from syclcheck.checks import order
from syclcheck.checks.check import Check
from syclcheck.knowledge.messages.makers import EVERY_CAUSE
from syclcheck.model.host import Host
from syclcheck.model.results import Bundle, Device0Result
from syclcheck.model.runtime import Runtime
from syclcheck.model.snapshot import Snapshot
from tests.support.recorded import UNLIKE_PAIR, edited, judged, snapshot, statuses
from tests.unit.checks.edits import CRASH


def test_what_follows_from_a_cause_is_skipped():
    follows = {f.check for f in judged(snapshot("kernel-too-old")) if f.summary == "Follows from kernel-too-old."}
    assert {"devices-found", "no-level-zero"} <= follows


@pytest.mark.parametrize("silenced", [{"without": ["kernel-too-old"]}, {"waivers": {"kernel-too-old": "known"}}])
def test_silencing_the_cause_does_not_pass_a_machine_with_no_device(silenced):
    findings = judged(snapshot("kernel-too-old"), **silenced)
    assert (statuses(findings, "devices-found"), statuses(findings, "no-level-zero")) == (["fail"], ["skip"])


def test_where_there_is_no_libsycl_everything_is_skipped_with_a_reason():
    findings = judged(Snapshot(host=Host(machine="Darwin arm64", can_drive_sycl=False)))
    assert {finding.status for finding in findings} == {"skip"}


@pytest.mark.parametrize(
    ("name", "expect", "met"),
    [
        ("two-like-gpus", ["gpu>=2"], True),
        ("two-like-gpus", ["gpu>=3"], False),
        ("two-like-gpus", ["level_zero:gpu==2", "fp16", "memory>=1G"], True),
        ("two-like-gpus", ["fp64"], False),
        ("two-like-gpus", ["memory>=4096G"], False),
        ("two-like-gpus", ["level_zero", "driver>=25.05"], True),
        ("two-like-gpus", ["driver>=1.6.32536"], True),
        ("two-like-gpus", ["opencl", "driver>=1.6.99999"], False),
        (UNLIKE_PAIR, ["runtime>=2025.1"], False),
        (UNLIKE_PAIR, ["runtime==2025.0"], True),
        ("hidden-gpu", ["gpu>=2"], False),
        ("two-cpus", ["fp64"], True),
    ],
)
def test_expectations(name, expect, met):
    assert statuses(judged(snapshot(name), expect), "expectations") == ["pass" if met else "fail"]


@pytest.mark.parametrize(("name", "cause"), [("hidden-gpu", "device-selector"), ("kernel-too-old", "kernel-too-old")])
def test_an_unmet_expectation_says_why(name, cause):
    finding = next(finding for finding in judged(snapshot(name), ["gpu>=2"]) if finding.check == "expectations")
    assert any(line.startswith(f"Why ({cause})") for line in finding.evidence)


@pytest.mark.parametrize(("release", "status"), [("2026.2.1", "warn"), ("2027.0.0", "error"), (None, "error")])
def test_a_control_that_fails_on_an_unproven_release_may_be_our_fault(release, status):
    (result,) = snapshot("two-cpus").runtimes[0].experiments.device0
    together = replace(result.together, failure=CRASH)
    alone = tuple(replace(together, context=(device,), targets=(device,)) for device in together.context)
    facts = edited(snapshot("two-cpus"), Device0Result, together=together, alone=alone)
    assert statuses(judged(edited(facts, Runtime, version=release)), "device0-only-build") == [status]


def test_with_no_trace_and_no_launch_that_could_show_it_the_device0_check_does_not_pass():
    assert statuses(judged(edited(snapshot("two-cpus"), Bundle, built_for=None)), "device0-only-build") == ["skip"]


def test_the_fix_upgrades_what_pins_the_runtime():
    findings = judged(edited(snapshot(UNLIKE_PAIR), Runtime, pinned_by="torch"))
    fix = next(finding.fix for finding in findings if finding.check == "device0-only-build")
    assert fix.startswith("Upgrade torch")
    assert "intel-sycl-rt" not in fix


def test_every_check_that_is_defined_has_its_place_in_the_order():
    names = [module.name for module in pkgutil.walk_packages(checks.__path__, "syclcheck.checks.")]
    values = [value for name in names for value in vars(importlib.import_module(name)).values()]
    assert sorted(check.id for check in order.ALL) == sorted({value.id for value in values if isinstance(value, Check)})


def test_every_kind_of_failure_can_be_explained():
    in_messages = {cause.check for cause in EVERY_CAUSE}
    assert in_messages <= set(order.BY_ID)
    assert set(order.BY_ID) - in_messages - {"command-failed", "package-run", "unknown-error", "not-sycl"} == {
        "devices-found",
        "letters-in-path",
        "context-build",
        "device-identity",
        "environment",
        "expectations",
    }
