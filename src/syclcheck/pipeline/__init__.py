"""The one place that joins collecting and judging."""

from .application import examine_application
from .machine import list_devices, probe
from .request import ProbeRequest
from .steps import Observed, conclude

__all__ = ["Observed", "ProbeRequest", "conclude", "examine_application", "list_devices", "probe"]
