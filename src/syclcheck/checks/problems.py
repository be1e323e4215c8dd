"""Names for what can be wrong, by which one check's verdict accounts for another's (Verdict.about and .explains)."""

from __future__ import annotations

from collections.abc import Iterable

from ..model.facts import Trial

NO_DEVICE = "no device"
LISTING_DIED = "listing died"
RUNTIME_UNUSABLE = "runtime unusable"
OCLOC_DIED = "ocloc died"
LOST = "lost "


def broken(device_ids: Iterable[str]) -> list[str]:
    """Devices that cannot build or run the probe kernel on their own."""
    return [f"broken {device_id}" for device_id in device_ids]


def unshared(trial: Trial) -> list[str]:
    """Devices that cannot share a context, if that is where the trial stopped."""
    return [f"unshared {trial.devices[0]}"] if trial.step in ("create a context", "allocate") else []


def unloadable(trials: Iterable[Trial]) -> list[str]:
    """The libraries of these trials."""
    return [f"unloadable {trial.subject}" for trial in trials]
