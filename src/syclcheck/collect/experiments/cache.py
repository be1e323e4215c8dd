"""Does a build that works with libsycl's persistent cache off also work with it on?"""

from __future__ import annotations

from msgspec.structs import replace

from ...knowledge.variables import PERSISTENT_CACHE
from ...model.physical import ids_of
from ...model.results import Attempt, Experiments
from ...worker.protocol import BUNDLE
from .session import SyclSession


def run(session: SyclSession, results: Experiments) -> Experiments:
    if not session.contexts or not session.bundle(context := session.contexts[0]).ok:
        return results
    request = session.targets_request(context, context)
    failure = session.try_under({PERSISTENT_CACHE: "1"}, "cached-bundle", BUNDLE, request, context)
    attempt = Attempt(action="cached-bundle", context=ids_of(context), targets=ids_of(context), failure=failure)
    return replace(results, cached_bundle=attempt)
