"""Our parser against the real runtime, on generated selectors.

Release differences that are left out: 2024 rejects or misreads '!' terms, and from 2025.0 a '!' term with a number or
a type can drop its whole backend. From 2025 some mistakes give an empty list where 2024 throws.
"""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from syclcheck.model import selector

DEVICES = [(backend, number) for backend in ("level_zero", "opencl") for number in range(3)]

backends = st.sampled_from(
    ["level_zero", "opencl", "*", "OpenCL", "level_zero", "opencl", "cuda", "level-zero", "", "l0"]
)
good_devices = st.sampled_from(["*", "gpu", "cpu", "0", "1", "2", "5", "GPU", "01", "1x", "0.0", "1.*", "*.*", "0.0.0"])
bad_devices = st.sampled_from(["foo", "*.1", "gpu.0", "0.", ".1", "0.0.0.0", "0.*.1", "'0'", "gpu:0"])
device_lists = st.lists(st.one_of(good_devices, good_devices, good_devices, bad_devices), min_size=1, max_size=3).map(
    ",".join
)
terms = st.one_of(
    *[st.builds("{}:{}".format, backends, device_lists)] * 6, backends, st.sampled_from(["!opencl:*", "!level_zero:*"])
)
selectors = st.lists(terms, min_size=1, max_size=3).map(";".join)


def generated():
    values = []

    @settings(max_examples=250)
    @given(selectors)
    def collect(value):
        values.append(value)

    collect()
    return list(dict.fromkeys(values))


def predicted(value):
    try:
        targets = selector.parse(value)
    except selector.Mistake:
        return None
    return [f"{backend}:{number}" for backend, number in DEVICES if selector.shows(targets, backend, "gpu", number)]


@pytest.mark.parametrize("release", ["2024.2.1", "2025.1.0", "2026.2.1"])
def test_parser_agrees_with_the_runtime(lab, scratch, release):
    values = [value for value in generated() if release > "2025" or "!" not in value]
    (scratch / "values.json").write_text(json.dumps(values))
    oracle = "python3", "/project/tests/lab/rig/selector_oracle.py", scratch / "values.json"
    answers = json.loads(lab.with_gpus(3).using(release).check(*oracle))
    silent = release > "2025"
    disagreements = {
        value: (predicted(value), answer)
        for value, answer in zip(values, answers, strict=True)
        if predicted(value) != (answer and sorted(answer))
        and not (silent and predicted(value) is None and answer == [])
    }
    assert disagreements == {}
    assert sum(map(bool, answers)) > 30
    assert sum(predicted(value) is None for value in values) > 30
