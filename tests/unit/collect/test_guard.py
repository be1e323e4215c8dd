from syclcheck.collect.device_runner import DeviceGuard
from syclcheck.model.devices import Device
from syclcheck.model.failure import Failure

FIRST, SECOND, THIRD = (
    Device(id=f"level_zero:{n}", backend="level_zero", type="gpu", physical_id=f"gpu{n}") for n in "012"
)
FIRST_ON_OPENCL = Device(id="opencl:0", backend="opencl", type="gpu", physical_id="gpu0")


def guard_after(kind, *contexts):
    guard = DeviceGuard()
    for devices in contexts:
        guard.note(devices, "bundle", Failure(kind))
    return guard


def test_a_device_that_hung_is_left_alone_in_any_context():
    guard = guard_after("hung", [FIRST])
    assert guard.reason_to_skip([SECOND, FIRST]).kind == "skipped"
    assert guard.reason_to_skip([SECOND]) is None


def test_a_pair_that_hung_is_still_tried_one_by_one():
    assert guard_after("hung", [FIRST, SECOND]).reason_to_skip([FIRST]) is None


def test_two_hangs_end_a_backend_and_no_other():
    guard = guard_after("hung", [FIRST], [SECOND])
    assert guard.reason_to_skip([THIRD]).kind == "skipped"
    assert guard.reason_to_skip([FIRST_ON_OPENCL]) is None


def test_a_full_card_is_full_on_every_backend():
    assert guard_after("busy", [FIRST]).reason_to_skip([FIRST_ON_OPENCL]).kind == "busy"


def test_a_crash_stops_nothing():
    assert guard_after("crashed", [FIRST]).reason_to_skip([FIRST]) is None
