"""Recorded set-ups, edited to hold what no driver or runtime in the lab does. Each is keyed by the check it fires."""

from collections.abc import Callable
from typing import NamedTuple

from syclcheck.model.failure import Failure
from syclcheck.model.host import Host
from syclcheck.model.results import Attempt
from syclcheck.model.snapshot import Snapshot
from tests.lab.rig.setups.table import CARD
from tests.support.recorded import edited, snapshot

ERROR = Failure("failed", "it went wrong")
CRASH = Failure("crashed", step="build", signal="SIGSEGV")


class Edit(NamedTuple):
    status: str
    snapshot: Callable[[], Snapshot]


def failing(name, action, failure=ERROR):
    return edited(snapshot(name), Attempt, lambda attempt: attempt.action == action, failure=failure)


GUC_TOO_OLD = f"xe {CARD}: [drm] *ERROR* GT0: Unsupported GuC v70.20.0! v70.29.2 or newer is required"
EDITS = {
    "gpu-firmware": Edit(
        "fail", lambda: edited(snapshot("firmware-but-no-kernel-driver"), Host, firmware_log=(GUC_TOO_OLD,))
    ),
    "device-identity": Edit("fail", lambda: failing("two-cpus", "identity")),
    "link-duplicate-devices": Edit("fail", lambda: failing("two-cpus", "link")),
    "persistent-cache": Edit("fail", lambda: failing("persistent-cache", "cached-bundle", CRASH)),
}
