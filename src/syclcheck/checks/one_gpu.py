"""Where GPUs work only one at a time, the quickest cure can be to let programs see the strongest alone."""

from __future__ import annotations

from collections.abc import Sequence

from ..knowledge.variables import SELECTOR
from ..model.cure import Goal, Remedy
from . import order
from .scope import Concluded, Scope


def remedies(scope: Scope, verdicts: Sequence[Concluded]) -> list[Remedy]:
    """None where the job has said what it needs, or was given its GPUs by a scheduler."""
    failed = {order.BY_ID[each.check_id] for each in verdicts if each.status == "fail"}
    if not failed or not failed.issubset(order.OF_SEVERAL_GPUS) or scope.expectations or scope.host.scheduler:
        return []
    allocate_alone = {
        alone.context[0] for each in scope.experiments.shared_contexts for alone in each.alone if alone.ok
    }
    on_level_zero = [gpu for gpu in scope.gpus if gpu.backend == "level_zero" and gpu.selector]
    gpus = [gpu for gpu in on_level_zero if scope.works(gpu.id) or gpu.id in allocate_alone]
    # Like GPUs were bought to be used together, so one is given up only if no program can have both.
    are_unlike = len({gpu.ip_version for gpu in gpus}) > 1
    if not gpus or not (are_unlike or order.SHARED_CONTEXT in failed):
        return []
    best = max(gpus, key=lambda gpu: (bool(gpu.is_discrete), gpu.global_memory or 0))
    return [Remedy(variables={SELECTOR: best.selector}, goal=Goal(working=(best.id,), alone=True))]
