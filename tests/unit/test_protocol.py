"""A task names its function as text, which mypy cannot follow."""

import importlib

import pytest

from syclcheck import kernels
from syclcheck.collect.pool import checked_reply
from syclcheck.model.devices import Device
from syclcheck.worker import protocol

TASKS = {name: task for name, task in vars(protocol).items() if isinstance(task, protocol.Task)}


@pytest.mark.parametrize("name", TASKS)
def test_each_task_names_a_function_of_its_types(name):
    task = TASKS[name]
    module, _, function = task.function.partition(":")
    annotations = getattr(importlib.import_module(f"syclcheck.worker.{module}"), function).__annotations__
    assert list(annotations.values()) == [task.request.__name__, task.reply.__name__]


def test_what_a_worker_tells_of_a_device_has_a_field():
    assert set(protocol.DeviceFacts.__annotations__) <= set(Device.__struct_fields__)


@pytest.mark.parametrize("reply", [{}, {"txet": ""}, {"text": "", "more": 1}])
def test_a_reply_with_other_keys_is_our_error(reply):
    assert checked_reply(protocol.OCLOC_VERSION, reply).kind == "error"


def test_the_kernel_is_spirv_that_old_drivers_take():
    magic, version = memoryview(kernels.read("probe.spv")).cast("I")[:2]
    assert (magic, version) == (0x07230203, 0x00010000)
