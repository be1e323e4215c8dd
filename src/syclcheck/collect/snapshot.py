"""Runs a plan on each chosen runtime, and assembles the Snapshot."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from msgspec.structs import replace

from ..host import runtime_facts, runtimes, system
from ..host.runtimes import Install
from ..model import variables
from ..model.facts import Device, Environment, Host, Runtime, Snapshot
from ..processes import limits
from . import launch as launches
from .bench import Bench, Progress, side_by_side
from .inventory import Inventory, take_inventory
from .listing import enumerate_devices
from .plan import Plan

# Given the facts so far, the changes of variables that should bring lost devices back.
Remedies = Callable[[Snapshot], Iterable[Environment]]
_PER_RUNTIME = (
    "runtimes",
    "devices",
    "hidden_devices",
    "driver_only_devices",
    "stand_ins",
    "icds",
    "linkages",
    "trials",
)


def collect(plan: Plan, remedies: Remedies, progress: Progress, installs: Sequence[Install] | None = None) -> Snapshot:
    ignored = variables.SYCL_FILTERS if plan.ignore_selectors else ()
    chosen = runtimes.choose(plan.runtimes) if installs is None else installs
    environment = {name: value for name, value in os.environ.items() if name not in ignored}
    host = system.survey(environment, [install.library for install in chosen])
    if plan.attachments:
        from ..host.attachments import with_attachments

        host = with_attachments(host)
    parts = [_examine(plan, host, install, dict.fromkeys(ignored), remedies, progress) for install in chosen or (None,)]
    merged: dict[str, Any] = {
        name: tuple(item for part in parts for item in getattr(part, name)) for name in _PER_RUNTIME
    }
    limits.rule_out(something_broke=any(trial.broke or trial.outcome == "error" for trial in merged["trials"]))
    return Snapshot(host=host, assumed_gpus=plan.assumed_gpus, **merged)


def _examine(
    plan: Plan, host: Host, install: Install | None, unset: Environment, remedies: Remedies, progress: Progress
) -> Snapshot:
    runtime = runtime_facts.describe(install) if install else None
    bench = Bench(runtime.path if runtime else None, plan.timeout, progress)
    launch = launches.for_runtime(install, plan.traced).changed(unset)
    if plan.assumed_gpus:
        from .ocloc_replay import assume

        assume(bench, launch, runtime, plan.assumed_gpus)
    found = Inventory(launch) if plan.only_assumed else take_inventory(bench, launch, host, install, runtime)
    if runtime and found.listing:
        choices = {name: found.devices[place].id for name, place in found.listing.choices.items()}
        runtime = replace(runtime, loaded=found.listing.loaded, choices=choices)
    snapshot = Snapshot(
        runtimes=(runtime,) if runtime else (),
        devices=tuple(found.devices),
        hidden_devices=tuple(found.hidden),
        driver_only_devices=tuple(found.driver_only),
        host=host,
        icds=tuple(found.icds),
        linkages=tuple(found.linkages),
        trials=tuple(bench.trials),
    )
    if found.listing:
        for remedy in remedies(snapshot):
            mended = found.launch.changed(remedy)
            if "libstdc++" in (remedy.get("LD_PRELOAD") or ""):
                mended = mended.changed(preload=[p for p in mended.settings["preload"] if "libstdc++" not in p])
            enumerate_devices(bench, mended, "remedy", environment=remedy).worker.close()
    stand_ins = _experiment(plan, bench, found, host, install, runtime) if plan.experiments else []
    if found.listing:
        found.listing.worker.close()
    if runtime and plan.reproducers and found.devices:
        from .reproducers import compile_and_run

        compile_and_run(bench, found.launch, runtime, plan.reproducers)
    return replace(snapshot, stand_ins=tuple(stand_ins), trials=tuple(bench.trials))


def _experiment(
    plan: Plan, bench: Bench, found: Inventory, host: Host, install: Install | None, runtime: Runtime | None
) -> list[Device]:
    from . import driver_layer
    from .stand_ins import find_stand_ins
    from .sycl_layer import SyclLayer

    wanted = plan.experiments
    if host.variables.get("SYCL_CACHE_PERSISTENT", "0") == "0":
        wanted -= {"cache"}
    needs_two = install and wanted & {"kernel", "device0", "link", "identity"}
    stand_ins = find_stand_ins(bench, found, install) if install and needs_two else None
    parts = stand_ins.parts if stand_ins else []
    # A GPU is never split at the driver layer.
    every_platform = driver_layer.platforms_to_test(found, [part for part in parts if not part.is_gpu])
    platforms = every_platform if "kernel" in wanted else []

    def on_gpus_then_sycl() -> Bench:
        """One worker at a time on a GPU."""
        lane = bench.another()
        for members in platforms:
            if any(device.is_gpu for device in members):
                driver_layer.test_platform(lane, found.launch, members)
        driver_layer.look_for_compilers(lane, found.launch, host, found.devices)
        if runtime and found.listing:
            SyclLayer(lane, runtime, found.listing, stand_ins).run(wanted)
        return lane

    def on_cpu_driver(members: list[Device]) -> Bench:
        driver_layer.test_platform(lane := bench.another(), found.launch, members)
        return lane

    on_cpus: list[Callable[[], Bench]] = [
        partial(on_cpu_driver, members) for members in platforms if not any(d.is_gpu for d in members)
    ]
    bench.trials += [trial for lane in side_by_side([*on_cpus, on_gpus_then_sycl]) for trial in lane.trials]
    if stand_ins:
        stand_ins.listing.worker.close()
    if found.listing and "kernel" not in wanted:
        # Only the driver alone can tell whose fault a failed control is.
        found.listing.worker.close()
        suspects = {t.devices[0] for t in bench.trials if len(t.devices) == 1 and t.outcome in ("failed", "crashed")}
        for members in every_platform:
            if alone := [device for device in members if device.id in suspects and not device.parent]:
                driver_layer.test_platform(bench, found.launch, alone)
    return parts
