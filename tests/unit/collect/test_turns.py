"""Lines of experiments run side by side. A worker here is a function, as only the order of tasks is tested."""

import threading
import time
from functools import partial
from types import SimpleNamespace

from syclcheck.collect.device_runner import DeviceGuard, DeviceRunner
from syclcheck.collect.experiments.turns import AfterItsDriver, Line
from syclcheck.collect.runner import Runner, side_by_side
from syclcheck.knowledge.gpus import INTEL
from syclcheck.model.devices import Device
from syclcheck.model.failure import Failure

GPUS = [Device(id=f"level_zero:{n}", backend="level_zero", type="gpu", physical_id=n, vendor_id=INTEL) for n in "01"]
NVIDIA = Device(id="cuda:0", backend="cuda", type="gpu", physical_id="2")


def new_runner():
    return Runner(SimpleNamespace(system=None), timeout=1, progress=lambda doing: None)


def attempt(on_devices, action, device, work):
    worker = SimpleNamespace(run=lambda *_: work(), note_gpu_work=lambda: None)
    return on_devices.run(worker, None, None, action, [device])


def test_one_launch_at_a_time_on_a_gpu():
    runner, events = new_runner(), []

    def work():
        events.append("starts")
        time.sleep(0.01)
        events.append("ends")

    side_by_side(partial(attempt, DeviceRunner(runner), "driver-launch", GPUS[0], work) for _ in range(4))
    assert events == ["starts", "ends"] * 4


def test_builds_and_different_gpus_do_not_wait_for_each_other():
    runner, all_at_once = new_runner(), threading.Barrier(3, timeout=30)
    tasks = [("driver-launch", GPUS[0]), ("driver-launch", GPUS[1]), ("bundle", GPUS[0])]
    places = side_by_side(partial(attempt, DeviceRunner(runner), *task, all_at_once.wait) for task in tasks)
    assert sorted(places) == [0, 1, 2]


def after_a_slow_driver(action, device, work, drivers_failure):
    guard, driver = DeviceGuard(), Line(device.backend, [device])

    def on_the_driver():
        time.sleep(0.02)
        guard.note([device], "driver-launch", drivers_failure)
        driver.finish()

    through_sycl = DeviceRunner(new_runner(), guard, AfterItsDriver([driver]))
    return side_by_side([on_the_driver, partial(attempt, through_sycl, action, device, work)])[1]


def test_sycl_never_launches_where_the_driver_hung():
    launches = []
    answer = after_a_slow_driver("queue-launch", GPUS[0], lambda: launches.append(1), Failure("hung"))
    assert (answer.kind, launches) == ("skipped", [])


def test_a_build_that_ran_ahead_on_a_full_gpu_is_no_failure():
    assert after_a_slow_driver("bundle", GPUS[0], lambda: Failure("failed"), Failure("busy")).kind == "busy"


def test_nothing_runs_ahead_on_another_makers_gpu():
    builds = []
    assert after_a_slow_driver("bundle", NVIDIA, lambda: builds.append(1), Failure("busy")).kind == "busy"
    assert not builds


def test_sycl_follows_its_driver_from_gpu_to_gpu():
    driver, order = Line("level_zero", GPUS), []
    through_sycl = DeviceRunner(new_runner(), DeviceGuard(), AfterItsDriver([driver]))
    has_launched = threading.Event()

    def on_the_driver():
        order.append("driver on 0")
        driver.release(GPUS[0])
        has_launched.wait(30)
        order.append("driver on 1")
        driver.finish()

    def launch(gpu):
        order.append(f"SYCL on {gpu.physical_id}")
        has_launched.set()

    side_by_side([lambda: [attempt(through_sycl, "queue-launch", g, partial(launch, g)) for g in GPUS], on_the_driver])
    assert order == ["driver on 0", "SYCL on 0", "driver on 1", "SYCL on 1"]
