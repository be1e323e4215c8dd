"""Reports recorded in the lab, to test checks and renderers on."""

import msgspec
from msgspec.structs import replace

from syclcheck import checks
from syclcheck.checks.judge import judge
from syclcheck.model import expectations
from syclcheck.model.findings import Report
from tests.support.wheels import PROJECT

FIXTURES = PROJECT / "fixtures"
NAMES = sorted(path.stem for path in FIXTURES.glob("*.json"))
UNLIKE_PAIR = "b580-uhd770-2025.0"


def recorded(name):
    return msgspec.json.decode((FIXTURES / f"{name}.json").read_bytes(), type=Report)


def judged(snapshot, expect=(), without=(), **options):
    ids = [check.id for check in checks.catalog().values() if not check.opt_in and check.id not in without]
    return judge(snapshot, ids, expectations=[expectations.parse(text) for text in expect], **options)


def statuses(findings, check):
    return [finding.status for finding in findings if finding.check == check]


def with_trials(report, change):
    """`change` gives each trial's new fields, or None."""
    return replace(report, trials=tuple(replace(trial, **(change(trial) or {})) for trial in report.trials))
