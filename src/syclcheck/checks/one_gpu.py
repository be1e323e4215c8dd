"""Where unlike GPUs work only one at a time, the quickest cure is to let programs see the better one alone."""

from __future__ import annotations

from collections.abc import Sequence

from ..knowledge.variables import SELECTOR
from ..model.cure import Goal, Remedy
from . import order
from .scope import Concluded, Scope


def remedies(scope: Scope, verdicts: Sequence[Concluded]) -> list[Remedy]:
    """None where the job has said what it needs, or was given its GPUs by a scheduler."""
    failures = [each for each in verdicts if each.status == "fail"]
    if not failures or scope.expectations or scope.host.scheduler:
        return []
    if any(order.BY_ID[each.check_id] not in order.OF_SEVERAL_GPUS for each in failures):
        return []
    gpus = [gpu for gpu in scope.gpus if gpu.backend == "level_zero" and gpu.selector and scope.works(gpu.id)]
    if len({gpu.ip_version for gpu in gpus}) < 2:
        return []
    best = max(gpus, key=lambda gpu: (bool(gpu.is_discrete), gpu.global_memory or 0))
    return [Remedy(variables={SELECTOR: best.selector}, goal=Goal(working=(best.id,), alone=True))]
