import os

import pytest
from hypothesis import settings

from tests.support.wheels import HAS_RUNTIMES

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "real: needs Intel's runtimes, which exist for x86-64 Linux")


def pytest_runtest_setup(item):
    if item.get_closest_marker("real") and not HAS_RUNTIMES:
        pytest.skip("Intel's runtimes exist for x86-64 Linux only")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and HAS_RUNTIMES and os.environ.get("CI") and item.get_closest_marker("real"):
        report.outcome, report.longrepr = "failed", f"A real-runtime test may not skip in CI: {report.longrepr}"
    return report


@pytest.fixture
def cpu_only(tmp_path_factory):
    """Variables under which the bundled CPU is the only device, whatever this machine has."""
    return {"OCL_ICD_VENDORS": tmp_path_factory.mktemp("no-icds"), "ONEAPI_DEVICE_SELECTOR": "*:cpu"}
