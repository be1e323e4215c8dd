"""Does sycl::link cope with a device that is named twice?"""

from __future__ import annotations

from msgspec.structs import replace

from ...model.results import Attempt, Experiments, LinkResult
from ...worker.protocol import LINK
from .session import Devices, SyclSession


def run(session: SyclSession, results: Experiments) -> Experiments:
    return replace(results, links=tuple(_on_pair(session, context[:2]) for context in session.shared_contexts))


def _on_pair(session: SyclSession, pair: Devices) -> LinkResult:
    repeated = _link(session, pair, [*pair, pair[0]])
    if repeated.ok:
        return LinkResult(repeated=repeated)
    return LinkResult(repeated=repeated, alone=_link(session, pair[:1], pair[:1]), distinct=_link(session, pair, pair))


def _link(session: SyclSession, context: Devices, targets: Devices) -> Attempt:
    return session.attempt("link", LINK, session.targets_request(context, targets), context, targets)[0]
