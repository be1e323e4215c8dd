"""Does the probe kernel run from a SYCL queue on every device, and give right numbers?"""

from __future__ import annotations

from msgspec.structs import replace

from ...model.devices import Device
from ...model.failure import Failure
from ...model.results import Attempt, Experiments, QueueLaunch, QueueRun
from ...worker.protocol import COPY
from . import device0
from .session import Devices, SyclSession

NOT_TRIED = Failure("skipped", "the device takes no pointers")


def run(session: SyclSession, results: Experiments) -> Experiments:
    contexts: list[Devices] = [*session.contexts, *([gpu] for gpu in session.devices if gpu.backend == "cuda")]
    if session.stand_ins and not session.stand_ins.are_lent:
        contexts.append(session.stand_ins.parts)
    queue_runs = tuple(_in_context(session, context) for context in contexts)
    round_trips = tuple(_round_trip(session, device) for device in session.devices if _takes_only_copies(device))
    return replace(results, queue_runs=queue_runs, round_trips=round_trips)


def as_a_program_would(session: SyclSession, device: Device, allowed: Devices) -> Failure | None:
    """The experiment for one device and no more, to try a fix with."""
    if _takes_only_copies(device):
        return _round_trip(session, device).failure
    context = [other for other in session.context_of(device) if other in allowed]
    launch = session.launch(context, device, own_bundle=True)
    return launch.failure if launch else NOT_TRIED


def _in_context(session: SyclSession, context: Devices) -> QueueRun:
    build = session.bundle(context)
    if not build.is_shared:
        launch = session.launch(context, context[0], own_bundle=False) if build.ok else None
        return QueueRun(build=build, launches=(launch,) if launch else ())
    left_out = device0.on_context(session, context).left_unbuilt if build.ok else build.targets
    launches = tuple(filter(None, (_launch(session, context, device, device.id in left_out) for device in context)))
    worked = {launch.targets[0] for launch in launches if launch.ok}
    has_fault = build.fault or any(launch.fault for launch in launches)
    in_doubt = [device for device in context if has_fault and device.id not in worked]
    return QueueRun(build=build, launches=launches, alone=tuple(_in_context(session, [device]) for device in in_doubt))


def _launch(session: SyclSession, context: Devices, device: Device, is_left_out: bool) -> QueueLaunch | None:
    """One build for all is quicker. An ordinary program builds for its own device, so that has the last word."""
    launch = None if is_left_out else session.launch(context, device, own_bundle=False)
    may_be_the_bundles_fault = not launch or (launch.fault and launch.fault.kind == "failed")
    return session.launch(context, device, own_bundle=True) if may_be_the_bundles_fault else launch


def _takes_only_copies(device: Device) -> bool:
    """HIP and native_cpu run machine code for the very processor, which cannot be shipped."""
    return device.backend != "opencl" and not device.takes_probe_kernel


def _round_trip(session: SyclSession, device: Device) -> Attempt:
    return session.in_context("round-trip", COPY, [device])
