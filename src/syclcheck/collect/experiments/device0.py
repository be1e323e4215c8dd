"""Is a kernel bundle for a whole context really built for each of its devices?"""

from __future__ import annotations

from msgspec.structs import replace

from ...model.results import Device0Result, Experiments
from .session import Devices, SyclSession


def run(session: SyclSession, results: Experiments) -> Experiments:
    found = [_on_context(session, context) for context in session.shared_contexts]
    if not found and session.contexts:
        found = [_on_one_device(session)]
    return replace(results, device0=tuple(found))


def _on_context(session: SyclSession, context: Devices) -> Device0Result:
    together = session.bundle(context)
    if not together.ok:
        return Device0Result(together=together, alone=tuple(session.bundle([device]) for device in context))
    if not together.left_unbuilt:
        return Device0Result(together=together)
    # PyTorch's workaround: a bundle for each device, in the same context.
    own_bundles = tuple(session.bundle(context, [device]) for device in context)
    unbuilt = [device for device in context if device.id in together.left_unbuilt]
    launches = [session.launch(context, device, own_bundle=True) for device in unbuilt]
    return Device0Result(together=together, own_bundles=own_bundles, own_launches=tuple(filter(None, launches)))


def _on_one_device(session: SyclSession) -> Device0Result:
    """Naming the one device twice shows whether libsycl passes on the whole list or its first entry."""
    device = min((context[0] for context in session.contexts), key=lambda first: first.backend != "level_zero")
    once = session.bundle([device])
    return Device0Result(together=session.bundle([device], [device, device]) if once.ok else None, alone=(once,))
