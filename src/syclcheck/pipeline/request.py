"""Turns what the user asks for into the checks to run and the experiments that they need."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

import msgspec

from .. import kernels
from ..checks import order
from ..checks.check import Check
from ..checks.judge import Selection
from ..errors import BadInput
from ..knowledge import variables
from ..model import expectations
from ..model.plan import Experiment, Plan


class ProbeRequest(msgspec.Struct, frozen=True, kw_only=True):
    timeout: float
    runtimes: Sequence[str] = ()
    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    expect: Sequence[str] = ()
    waive: Mapping[str, str] = {}
    assume_gpus: Sequence[str] = ()
    peer_copy: bool = False
    compile_too: bool = False
    attachments: bool = False
    python_prefix: str | None = None  # The environment to look at, if not the active one.
    command: Sequence[str] = ()  # The user's own, to run and explain.
    command_timeout: float = 0.0


def selection_for(request: ProbeRequest, usual: Sequence[Check] = order.ALL) -> Selection:
    wanted = tuple(map(expectations.parse, request.expect))
    if wanted and request.assume_gpus:
        raise BadInput("--assume-gpus cannot meet --expect: assumed GPUs are not devices")
    if wanted and order.EXPECTATIONS.id in request.ignore:
        raise BadInput("there are expectations, and the check `expectations` is ignored: drop one of the two")
    named = order.named(request.select, "--select") or (list(order.REPLAYABLE) if request.assume_gpus else [])
    chosen = list(named) or [check for check in usual if check.on_machine and not check.opt_in]
    chosen += [order.COMMAND_FAILED] if request.command and request.attachments else []
    chosen += [order.EXPECTATIONS] if wanted else []
    chosen += [order.PEER_COPY] if request.peer_copy else []
    return Selection(
        check_ids=check_ids_of(chosen, request.ignore),
        named=check_ids_of(named, ()) if request.select else (),
        required=check_ids_of(named, request.ignore) if named else None,
        needs_kernel=not named,
        runtimes_were_named=bool(request.runtimes),
        waivers={order.named([name], "waive")[0].id: reason for name, reason in request.waive.items()},
        expectations=wanted,
    )


def plan_for(request: ProbeRequest, selection: Selection) -> Plan:
    only_replays = bool(request.assume_gpus) and all(check in order.REPLAYABLE for check in selection.checks)
    experiments = {experiment for check in selection.checks for experiment in check.experiments}
    experiments.update(*(check.experiments_if_named for check in selection.checks if check.id in selection.named))
    if os.environ.get(variables.PERSISTENT_CACHE) != "1":
        experiments.discard(Experiment.CACHE)
    return Plan(
        timeout=request.timeout,
        experiments=frozenset(() if only_replays else experiments),
        reproducers=tuple(id for id in selection.check_ids if request.compile_too and id in kernels.REPRODUCERS),
        assumed_gpus=tuple(request.assume_gpus),
        looks_at_devices=not only_replays,
        traced=True,
    )


def check_ids_of(chosen: Sequence[Check], ignore: Sequence[str]) -> tuple[str, ...]:
    ignored = order.named(ignore, "--ignore")
    return tuple(check.id for check in order.ALL if check in chosen and check not in ignored)
