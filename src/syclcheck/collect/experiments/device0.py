"""Is a kernel bundle for a whole context really built for each of its devices?"""

from __future__ import annotations

from msgspec.structs import replace

from ...model.results import Device0Result, Experiments
from .session import Devices, SyclSession


def run(session: SyclSession, results: Experiments) -> Experiments:
    found = [_counted(session, context) for context in session.shared_contexts]
    if not found and session.contexts:
        found = [_on_one_device(session)]
    return replace(results, device0=tuple(found))


def on_context(session: SyclSession, context: Devices) -> Device0Result:
    together = session.bundle(context)
    if not together.ok:
        return Device0Result(together=together, alone=tuple(session.bundle([device]) for device in context))
    # Only Level Zero shows the defect in a launch. A throw costs a new worker, so the second device stands for all.
    launched_on = context[:2] if context[0].backend == "level_zero" else ()
    launches = tuple(filter(None, (session.launch(context, device, own_bundle=False) for device in launched_on)))
    if not together.left_unbuilt and not any(launch.fault for launch in launches[1:]):
        return Device0Result(together=together, launches=launches)
    # PyTorch's workaround: a bundle for each device, in the same context.
    own_launches = (session.launch(context, device, own_bundle=True) for device in context[1:])
    return Device0Result(together=together, launches=launches, own_launches=tuple(filter(None, own_launches)))


def _counted(session: SyclSession, context: Devices) -> Device0Result:
    result = on_context(session, context)
    return result if result.launches else replace(result, together=session.counted_bundle(context))


def _on_one_device(session: SyclSession) -> Device0Result:
    """Naming the one device twice shows whether libsycl passes on the whole list or its first entry."""
    device = session.likeliest_device
    once = session.bundle([device])
    twice = session.counted_bundle([device], [device, device]) if once.ok else None
    return Device0Result(together=twice, alone=(once,))
