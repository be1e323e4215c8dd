"""The verdict for GPUs that are missing for one reason."""

from __future__ import annotations

from collections.abc import Sequence

from ...advice.steps import Fix
from ...phrases import capitalised, listed
from ..check import Verdict
from ..lost_gpus import LostGpu


def lost(gpus: Sequence[LostGpu], reason: str, evidence: Sequence[str] = (), fixes: Sequence[Fix] = ()) -> Verdict:
    """`reason` is a clause, such as "its render node cannot be opened". With no GPU to name, it stands alone."""
    names, verb = listed(gpu.label for gpu in gpus), "is" if len(gpus) == 1 else "are"
    state = "reached through OpenCL only" if all(gpu.through_opencl for gpu in gpus) else "missing"
    return Verdict(
        "missing",
        f"{names} {verb} {state}: {reason}." if gpus else f"{capitalised(reason)}.",
        evidence,
        fixes,
        devices=[gpu.id for gpu in gpus],
        about=[gpu.problem for gpu in gpus],
    )
