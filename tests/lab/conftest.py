from pathlib import Path

import pytest

from tests.lab.rig.machines import scratch_folder
from tests.lab.rig.sandbox import Sandbox
from tests.support.wheels import LAB


def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.real)


@pytest.fixture
def lab():
    assert (LAB / "done/programs").exists(), "`make lab` sets up the lab"
    return Sandbox()


@pytest.fixture
def scratch():
    with scratch_folder() as folder:
        yield folder
