"""Every set-up that the lab builds, healthy and broken, with the problems that syclcheck must find in it.

The lab's tests run each one live. `make record` saves the facts of each to fixtures/setups, for the unit tests.
"""

from tests.lab.rig.setups import applications, causes, faults, untidy
from tests.lab.rig.setups.table import SETUPS

__all__ = ["SETUPS", "applications", "causes", "faults", "untidy"]
