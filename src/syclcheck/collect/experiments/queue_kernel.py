"""Does the probe kernel run from a SYCL queue on every device, and give right numbers?"""

from __future__ import annotations

from msgspec.structs import replace

from ...model.results import Experiments, QueueRun
from .session import Devices, SyclSession


def run(session: SyclSession, results: Experiments) -> Experiments:
    contexts = list(session.contexts)
    if session.stand_ins and not session.stand_ins.are_lent:
        contexts.append(session.stand_ins.parts)
    return replace(results, queue_runs=tuple(_in_context(session, context) for context in contexts))


def _in_context(session: SyclSession, context: Devices) -> QueueRun:
    build = session.bundle(context)
    if not build.ok and build.is_shared:
        return QueueRun(build=build, alone=tuple(_in_context(session, [device]) for device in context))
    # An `error` only means that the trace could not be read, which a launch does not need.
    if build.failure and build.failure.kind != "error":
        return QueueRun(build=build)
    # A device that the device-0 defect left out is launched on as the workaround would.
    launches = [session.launch(context, device, own_bundle=device.id in build.left_unbuilt) for device in context]
    return QueueRun(build=build, launches=tuple(filter(None, launches)))
