"""The checks on recorded Snapshots, some edited to hold outcomes that the lab cannot produce."""

import re

import pytest
from msgspec.structs import replace

from syclcheck import checks
from syclcheck.model.facts import Host, Snapshot
from syclcheck.model.findings import exit_status
from tests.generated_docs import GENERATED
from tests.support.recorded import NAMES, UNLIKE_PAIR, judged, recorded, statuses, with_trials
from tests.support.wheels import PROJECT

WRONG_NUMBERS = ("context-build", "fail")
PROBLEMS = {
    UNLIKE_PAIR: [WRONG_NUMBERS, ("device0-only-build", "fail"), ("ocloc-mixed-gpus", "fail")],
    "b580-uhd770-2024.2": [WRONG_NUMBERS, ("device0-only-build", "fail")],
    "two-like-gpus-2026.2": [WRONG_NUMBERS],
    "one-gpu-2025.0": [WRONG_NUMBERS, ("device0-only-build", "warn")],
    "hidden-gpu-2025.3": [WRONG_NUMBERS],
    "kernel-too-old-2025.3": [("kernel-too-old", "fail")],
    "pocl-2026.2": [],
}


@pytest.mark.parametrize("name", NAMES)
def test_recorded_machines(name):
    assert [(f.check, f.status) for f in judged(recorded(name)) if f.is_problem] == PROBLEMS[name]


def test_what_follows_from_a_cause_is_skipped():
    follows = {
        f.check for f in judged(recorded("kernel-too-old-2025.3")) if f.summary == "Follows from kernel-too-old."
    }
    assert {"devices-found", "no-level-zero"} <= follows


@pytest.mark.parametrize("silenced", [{"without": ["kernel-too-old"]}, {"waivers": {"kernel-too-old": "known"}}])
def test_silencing_the_cause_does_not_pass_a_machine_with_no_device(silenced):
    findings = judged(recorded("kernel-too-old-2025.3"), **silenced)
    assert (statuses(findings, "devices-found"), statuses(findings, "no-level-zero")) == (["fail"], ["skip"])


def test_a_failing_control_is_our_error_not_the_users_fault():
    pocl = recorded("pocl-2026.2")
    wide = next(trial for trial in pocl.trials if trial.experiment == "bundle")
    crash = {"outcome": "crashed", "signal": "SIGSEGV", "step": "build"}
    controls = [replace(wide, devices=(device,), targets=(device,), **crash) for device in wide.devices]
    others = [trial for trial in pocl.trials if trial.experiment not in ("bundle", "queue-launch")]
    findings = judged(replace(pocl, trials=(*others, replace(wide, **crash), *controls)))
    assert exit_status(replace(pocl, findings=findings), "fail") == 3


def test_an_unreadable_trace_never_passes():
    report = with_trials(recorded("pocl-2026.2"), lambda t: t.experiment == "bundle" and {"outcome": "error"})
    assert statuses(judged(report), "device0-only-build") == ["error"]


@pytest.mark.parametrize(("experiment", "check"), [("link", "link-duplicate-devices"), ("identity", "device-identity")])
def test_defects_that_no_release_at_hand_has(experiment, check):
    report = with_trials(recorded("pocl-2026.2"), lambda t: t.experiment == experiment and {"outcome": "failed"})
    assert statuses(judged(report), check) == ["fail"]


def test_a_crash_with_the_persistent_cache():
    pocl = recorded("pocl-2026.2")
    crash = replace(
        pocl.trials[-1], experiment="cached-bundle", outcome="crashed", environment={"SYCL_CACHE_PERSISTENT": "1"}
    )
    report = replace(
        pocl, trials=(*pocl.trials, crash), host=replace(pocl.host, variables={"SYCL_CACHE_PERSISTENT": "1"})
    )
    assert statuses(judged(report), "persistent-cache") == ["fail"]


def test_the_fix_upgrades_what_pins_the_runtime():
    report = recorded(UNLIKE_PAIR)
    pinned = replace(report, runtimes=(replace(report.runtimes[0], pinned_by="torch"),))
    fix = next(finding.fix for finding in judged(pinned) if finding.check == "device0-only-build")
    assert fix.startswith("Upgrade torch")
    assert "intel-sycl-rt" not in fix


def test_where_there_is_no_libsycl_everything_is_skipped_with_a_reason():
    findings = judged(Snapshot(host=Host(machine="Darwin arm64")))
    assert {finding.status for finding in findings} == {"skip"}


@pytest.mark.parametrize(
    ("name", "expect", "met"),
    [
        ("two-like-gpus-2026.2", ["gpu>=2"], True),
        ("two-like-gpus-2026.2", ["gpu>=3"], False),
        ("two-like-gpus-2026.2", ["level_zero:gpu==2", "fp16", "memory>=1G"], True),
        ("two-like-gpus-2026.2", ["fp64"], False),
        ("two-like-gpus-2026.2", ["memory>=4096G"], False),
        ("two-like-gpus-2026.2", ["level_zero", "driver>=25.05"], True),
        ("two-like-gpus-2026.2", ["driver>=1.6.32536"], True),
        ("two-like-gpus-2026.2", ["opencl", "driver>=1.6.99999"], False),
        (UNLIKE_PAIR, ["runtime>=2025.1"], False),
        (UNLIKE_PAIR, ["runtime==2025.0"], True),
        ("hidden-gpu-2025.3", ["gpu>=2"], False),
        ("pocl-2026.2", ["fp64"], True),
    ],
)
def test_expectations(name, expect, met):
    assert statuses(judged(recorded(name), expect), "expectations") == ["pass" if met else "fail"]


@pytest.mark.parametrize(
    ("name", "cause"), [("hidden-gpu-2025.3", "device-selector"), ("kernel-too-old-2025.3", "kernel-too-old")]
)
def test_an_unmet_expectation_says_why(name, cause):
    finding = next(finding for finding in judged(recorded(name), ["gpu>=2"]) if finding.check == "expectations")
    assert any(line.startswith(f"Why ({cause})") for line in finding.evidence)


def test_every_kind_of_failure_can_be_explained():
    without_signs = {check.id for check in checks.catalog().values() if not check.signs}
    assert without_signs == {"devices-found", "context-build", "device-identity", "expectations"}
    assert len(checks.catalog()) == 47


@pytest.mark.parametrize("path", GENERATED, ids=lambda path: path.name)
def test_generated_docs_are_current(path):
    assert path.read_text() == GENERATED[path](), "run `make docs`"


def test_links_between_docs_lead_somewhere():
    for page in (PROJECT / "README.md", *(PROJECT / "docs").glob("*.md")):
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
