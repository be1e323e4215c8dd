"""Can a sycl::buffer pass from one GPU to another that has no direct access to it?

Only such pairs are tried. Between others the runtime would copy directly, which can reset a GPU and so is opt-in.
"""

from __future__ import annotations

from msgspec.structs import replace

from ...model.results import Attempt, BufferResult, Experiments
from ...worker.protocol import USE_BUFFER
from .session import Devices, SyclSession


def run(session: SyclSession, results: Experiments) -> Experiments:
    if not session.abi.takes_buffers:
        return results
    platforms = [gpus for gpus in session.gpu_platforms if gpus[0].backend == "level_zero"]
    pairs = filter(None, (_pair_without_peer_access(session, gpus) for gpus in platforms))
    return replace(results, buffers=tuple(_on_pair(session, pair) for pair in pairs))


def _pair_without_peer_access(session: SyclSession, gpus: Devices) -> Devices | None:
    pairs = ((gpus[0], other) for other in gpus[1:])
    return next((pair for pair in pairs if session.has_peer_access(pair) is False), None)


def _on_pair(session: SyclSession, pair: Devices) -> BufferResult:
    together = _use_buffer(session, pair)
    alone = tuple(_use_buffer(session, [gpu]) for gpu in pair) if together.fault else ()
    return BufferResult(together=together, alone=alone)


def _use_buffer(session: SyclSession, gpus: Devices) -> Attempt:
    return session.attempt("buffer", USE_BUFFER, session.targets_request(gpus, gpus), gpus)[0]
