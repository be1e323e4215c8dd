"""Can a platform's GPUs share a context, and each allocate in it?"""

from __future__ import annotations

from msgspec.structs import replace

from ...model.results import Experiments, SharedContextResult
from ...worker.protocol import ALLOCATE
from .session import Devices, SyclSession


def run(session: SyclSession, results: Experiments) -> Experiments:
    platforms = [
        gpus for gpus in session.gpu_platforms if len(gpus) > 1 and all(gpu.takes_spirv and gpu.has_usm for gpu in gpus)
    ]
    return replace(results, shared_contexts=tuple(_on_platform(session, gpus) for gpus in platforms))


def _on_platform(session: SyclSession, gpus: Devices) -> SharedContextResult:
    alone = tuple(session.in_context("allocate", ALLOCATE, [gpu]) for gpu in gpus)
    usable = [gpu for gpu, control in zip(gpus, alone, strict=True) if control.ok]
    together = session.in_context("allocate", ALLOCATE, usable) if len(usable) > 1 else None
    return SharedContextResult(alone=alone, together=together)
