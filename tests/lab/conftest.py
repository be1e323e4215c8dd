import shutil
import tempfile
from pathlib import Path

import pytest

from tests.lab.rig.sandbox import ROOT, Sandbox
from tests.support.wheels import LAB, run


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
    """A folder that every user of the sandbox can read, and where lab files can be hard-linked."""
    folder = Path(tempfile.mkdtemp(prefix="scratch-", dir=LAB))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def own_root(scratch):
    """A copy of the root to take files out of. They are hard links: replace them, never write into them."""
    run("cp", "-al", ROOT, scratch / "root")
    return Sandbox(root=scratch / "root")
