"""Does data arrive intact when it is copied from one device to another? Never on stand-ins."""

from __future__ import annotations

from itertools import permutations

from msgspec.structs import replace

from ...model.physical import by_platform
from ...model.results import Experiments, PeerCopyResult
from ...worker.protocol import COPY
from .session import Devices, SyclSession


def run(session: SyclSession, results: Experiments) -> Experiments:
    platforms = [devices for devices in by_platform(d for d in session.devices if d.has_usm) if len(devices) > 1]
    return replace(results, peer_copies=tuple(_on_platform(session, devices) for devices in platforms))


def _on_platform(session: SyclSession, devices: Devices) -> PeerCopyResult:
    within = tuple(session.in_context("copy", COPY, [device]) for device in devices)
    usable = [device for device, control in zip(devices, within, strict=True) if control.ok]
    pairs = list(permutations(usable, 2))
    between = tuple(session.in_context("copy", COPY, pair) for pair in pairs)
    faulty = [pair for pair, copy in zip(pairs, between, strict=True) if copy.fault]
    has_peer_access = session.has_peer_access(faulty[0]) if faulty else None
    return PeerCopyResult(within=within, between=between, has_peer_access=has_peer_access)
