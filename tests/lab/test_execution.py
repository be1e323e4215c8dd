"""The lab's GPUs really compute, as programs that syclcheck has no part in show. Healthy ones get a clean pass."""

import pytest

from tests.lab.rig.sandbox import wheel
from tests.support.wheels import LAB

BACKENDS = {
    "V1": {"ONEAPI_DEVICE_SELECTOR": "level_zero:*", "SYCL_UR_USE_LEVEL_ZERO_V2": 0},
    "V2": {"ONEAPI_DEVICE_SELECTOR": "level_zero:*", "SYCL_UR_USE_LEVEL_ZERO_V2": 1},
    "OpenCL": {"ONEAPI_DEVICE_SELECTOR": "opencl:gpu"},
}
DPNP = """
import sys
import dpnp
numbers = dpnp.arange(1000, dtype="int32", device=sys.argv[1])
print(int((numbers * 2 + 1).sum()), dpnp.sort(-numbers)[:2].asnumpy().tolist())
"""


def compiled_program(sandbox, *arguments):
    return sandbox.having(LD_LIBRARY_PATH=f"{wheel('2025.3.2')}/lib").run("/lab/programs/computes", *arguments)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_compiled_program_gets_right_numbers(lab, backend):
    result = compiled_program(lab.with_gpus(2).having(**BACKENDS[backend]))
    assert (result.status, result.out.split()) == (0, ["right", "right"]), result.err


def test_a_program_that_forgets_to_wait_gets_wrong_ones(lab):
    assert compiled_program(lab.with_gpus(1).having(**BACKENDS["V2"]), "no-wait").out == "WRONG\n"


def test_the_injected_fault_gives_wrong_ones(lab):
    assert compiled_program(lab.with_gpus(1).having(LAB_FAULT="wrong-numbers")).out.split() == ["WRONG", "WRONG"]


@pytest.mark.parametrize("backend", BACKENDS)
def test_dpnp_gets_right_numbers(lab, backend):
    # The wheel's OpenCL loader needs libraries that only the Level Zero adapter brings in, so no selector is set.
    sandbox = lab.with_gpus(1).having(**BACKENDS[backend], PYTHONPATH="").having(ONEAPI_DEVICE_SELECTOR=None)
    device = "opencl:gpu" if backend == "OpenCL" else "level_zero:gpu"
    assert sandbox.check(LAB / "dpnp/bin/python", "-c", DPNP, device) == "1000000 [-999, -998]\n"


@pytest.mark.parametrize("gpus", [1, 2, 8])
@pytest.mark.parametrize("release", ["2025.1.0", "2025.3.2", "2026.2.1"])
def test_healthy_machines_have_no_warning(lab, release, gpus):
    result = lab.with_gpus(gpus).using(release).probe("--fail-on", "warn")
    assert (result.status, result.problems) == (0, [])
    assert [trial["outcome"] for trial in result.trials("queue-launch")] == ["ok"] * 2 * gpus
