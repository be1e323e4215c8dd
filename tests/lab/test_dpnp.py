"""`probe --expect gpu` passes exactly when real dpnp works, and otherwise names the culprit."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import pytest

from tests.lab.rig.breakages import BREAKAGES, build, dpnp_works
from tests.lab.rig.machines import scratch_folder


class Comparison(NamedTuple):
    name: str
    dpnp_works: bool
    probe_passes: bool
    names_the_culprit: bool
    cure_works: bool | None  # None unless the first finding says that its commands were tried.


def compare(breakage):
    with scratch_folder() as scratch:
        sandbox = build(breakage, scratch)
        result = sandbox.probe("--expect", "gpu", "--timeout", "15")
        first = result.report["findings"][0]
        words = " ".join([first["summary"], *first["evidence"], first["fix"] or ""])
        is_named = first["status"] == "fail" and any(culprit in words for culprit in breakage["culprit"])
        works = dpnp_works(sandbox, scratch)
        cure = is_gone(sandbox, first) if first["fix_tried"] else None
    return Comparison(breakage["name"], works, result.status == 0, is_named, cure)


def is_gone(sandbox, finding):
    script = "\n".join(["{", *finding["commands"], "} >&2", "python3 -m syclcheck probe --format json --expect gpu"])
    after = sandbox.run("bash", "-ec", script).report["findings"]
    return finding["summary"] not in [each["summary"] for each in after]


@pytest.fixture(scope="module")
def comparisons():
    with ThreadPoolExecutor(min(os.cpu_count(), 4)) as pool:
        return list(pool.map(compare, BREAKAGES))


def test_there_is_no_false_all_clear(comparisons):
    assert [each.name for each in comparisons if each.probe_passes and not each.dpnp_works] == []


def test_there_is_no_false_alarm(comparisons):
    assert [each.name for each in comparisons if each.dpnp_works and not each.probe_passes] == []


def test_the_first_finding_names_the_culprit(comparisons):
    broken = [each for each in comparisons if not each.dpnp_works]
    unnamed = [each.name for each in broken if not each.names_the_culprit]
    print(f"{len(broken)} of {len(comparisons)} break dpnp. Not named: {unnamed}")
    assert len(broken) >= 60
    assert len(unnamed) <= len(broken) / 10, unnamed


def test_each_tried_fix_ends_its_problem(comparisons):
    tried = [each for each in comparisons if each.cure_works is not None]
    print(f"{len(tried)} fixes were tried")
    assert tried
    assert [each.name for each in tried if not each.cure_works] == []
