"""Does a kernel that runs with libsycl's persistent cache off also run with it on?"""

from __future__ import annotations

from msgspec.structs import replace

from ...knowledge.variables import PERSISTENT_CACHE
from ...model.results import Attempt, Experiments
from ...worker.protocol import LAUNCH
from ..runner import failure_in
from .session import SyclSession


def run(session: SyclSession, results: Experiments) -> Experiments:
    if not session.contexts:
        return results
    device = session.likeliest_device
    context = session.context_of(device)
    control = session.launch(context, device, own_bundle=False)
    request = session.launch_request(context, device, own_bundle=True)
    if not control or not control.ok or not request:
        return results
    failure = failure_in(session.try_under({PERSISTENT_CACHE: "1"}, "cached-bundle", LAUNCH, request, context))
    attempt = Attempt(action="cached-bundle", context=control.context, targets=control.targets, failure=failure)
    return replace(results, cached_bundle=attempt)
