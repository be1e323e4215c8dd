"""Does libsycl compile OpenCL C for each Intel GPU alone, and for them together?"""

from __future__ import annotations

from msgspec.structs import asdict, replace

from ...model.devices import Device
from ...model.physical import group_by
from ...model.results import Experiments, Mixture, SourceBuild, SourceResult
from ...worker.protocol import BUILD_SOURCE, SourceRequest
from .ocloc_replay import WORKAROUND, Replayer, mixtures_to_try
from .session import Devices, SyclSession


def run(session: SyclSession, results: Experiments) -> Experiments:
    platforms = [gpus for gpus in session.gpu_platforms if all(map(_is_on_intels_driver, gpus))]
    if not platforms:
        return results
    replayer = Replayer(session.runner, session.spec, session.runtime)
    ocloc = replayer.load(session.worker)
    sources = tuple(_on_platform(session, replayer, gpus) for gpus in platforms) if ocloc.ok else ()
    return replace(results, ocloc=ocloc, sources=sources)


def _on_platform(session: SyclSession, replayer: Replayer, gpus: Devices) -> SourceResult:
    # ocloc is told nothing of a GPU but its design, so one GPU of each is the control for its like.
    one_of_each = {design: same[0] for design, same in group_by(gpus, _design).items()}
    are_alike = len(one_of_each) == 1 and len(gpus) > 1
    if are_alike and (together := _build(session, gpus)).ok:  # ocloc got the very arguments of one GPU alone.
        return SourceResult(alone=(), mixtures=(Mixture(together=together),))
    alone = {design: _build(session, [gpu]) for design, gpu in one_of_each.items()}
    refused = [gpu.ip_version for design, gpu in one_of_each.items() if alone[design].fault and gpu.ip_version]
    replays = replayer.each_alone(refused)

    usable = [gpu for gpu in gpus if alone[_design(gpu)].ok]
    unlike = [gpu for gpu in one_of_each.values() if gpu in usable]
    mixtures = []
    for context in mixtures_to_try(usable, unlike):
        mixtures.append(_mixture(session, replayer, context))
        if mixtures[-1].together.fault:
            break
    return SourceResult(alone=tuple(alone.values()), replays=replays, mixtures=tuple(mixtures))


def _mixture(session: SyclSession, replayer: Replayer, gpus: Devices) -> Mixture:
    together = _build(session, gpus)
    if not together.fault:
        return Mixture(together=together)
    designs = list(dict.fromkeys(gpu.ip_version for gpu in gpus if gpu.ip_version))
    return Mixture(
        together=together,
        alone=tuple(_build(session, [gpu]) for gpu in gpus),
        with_workaround=_build(session, gpus, WORKAROUND),
        replay=replayer.together(designs) if len(designs) > 1 else None,
    )


def _build(session: SyclSession, gpus: Devices, option: str = "") -> SourceBuild:
    request: SourceRequest = {"context": session.refer_to(gpus), "options": [option] if option else []}
    return SourceBuild(**asdict(session.attempt("source-build", BUILD_SOURCE, request, gpus)[0]), option=option)


def _is_on_intels_driver(gpu: Device) -> bool:
    """Mesa's rusticl drives Intel GPUs too, and has nothing to do with ocloc."""
    return gpu.is_intel_gpu and not gpu.is_third_party


def _design(gpu: Device) -> str:
    return gpu.ip_version or gpu.id
