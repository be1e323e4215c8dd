"""The experiments on libsycl. Controls on one device run whenever an experiment on several goes wrong."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations, permutations
from typing import Any

from ..model import variables
from ..model.facts import Device, Environment, Runtime, Trial
from ..model.physical import group_by, platform_of
from . import ocloc_replay
from .bench import Bench
from .listing import Listing
from .plan import Experiment
from .process import Worker
from .stand_ins import StandIns, buildable_platforms

# From 2025.1 libsycl caches a program for every subset of its devices: 12 s for 20 of them, and doubling.
MOST_DEVICES_IN_A_BUNDLE = 12


def _within_limit(devices: list[Device]) -> list[list[Device]]:
    parts = -(-len(devices) // MOST_DEVICES_IN_A_BUNDLE)
    return [devices[len(devices) * part // parts : len(devices) * (part + 1) // parts] for part in range(parts)]


class SyclLayer:
    def __init__(self, bench: Bench, runtime: Runtime, listing: Listing, stand_ins: StandIns | None) -> None:
        self._bench, self._runtime, self._listing, self._stand_ins = bench, runtime, listing, stand_ins
        self._platforms = [part for group in buildable_platforms(listing.devices) for part in _within_limit(group)]
        self._shared = [group for group in self._platforms if len(group) > 1] or (
            [stand_ins.parts] if stand_ins else []
        )
        gpus = [device for device in listing.devices if device.is_gpu]
        self._gpu_platforms = list(group_by(gpus, platform_of).values())
        self._done: dict[object, Trial] = {}
        self._other_adapter_tried: set[str] = set()

    def run(self, wanted: frozenset[Experiment]) -> None:
        steps: dict[Experiment, Any] = {
            "identity": self._compare_devices,
            "allocate": self._allocate_across_gpus,
            "device0": self._build_context_wide,
            "kernel": self._launch_from_queues,
            "link": self._link_with_duplicates,
            "source": self._build_from_source,
            "cache": self._build_with_persistent_cache,
            "peer-copy": self._copy_between_devices,
        }
        for experiment, step in steps.items():
            if experiment in wanted:
                step()

    def _compare_devices(self) -> None:
        devices = self._stand_ins.parts if self._stand_ins else self._listing.devices
        if self._listing.devices and self._stand_ins and self._stand_ins.listing is not self._listing:
            self._try("identity", "sycl_devices.compare_devices", self._listing.devices)
        if devices:
            self._try("identity", "sycl_devices.compare_devices", devices)

    def _allocate_across_gpus(self) -> None:
        for gpus in (group for group in self._gpu_platforms if len(group) > 1):
            usable = [gpu for gpu in gpus if self._try("allocate", "sycl_builds.allocate", [gpu]).ok]
            if len(usable) > 1:
                self._try("allocate", "sycl_builds.allocate", usable)

    def _bundle(self, devices: Sequence[Device], targets: Sequence[Device]) -> Trial:
        return self._try("bundle", "sycl_builds.bundle", devices, targets)

    def _build_context_wide(self) -> None:
        for group in self._shared:
            built = self._bundle(group, group)
            for device in group:
                if not built.ok:
                    self._bundle([device], [device])
                elif (built.count or 0) < len(group):
                    self._bundle(group, [device])  # PyTorch's workaround.
        if not self._shared and self._platforms:
            # Naming the one device twice shows whether libsycl passes on the whole list or its first entry.
            device = min((group[0] for group in self._platforms), key=lambda d: d.backend != "level_zero")
            if self._bundle([device], [device]).ok:
                self._bundle([device], [device, device])

    def _launch_from_queues(self) -> None:
        own_parts = [self._stand_ins.parts] if self._stand_ins and self._stand_ins.listing is self._listing else []
        for group in (*self._platforms, *own_parts):
            built = self._bundle(group, group)
            if built.ok:
                for place, device in enumerate(group):
                    self._launch(group, device, per_device=place >= (built.count or 0))
                continue
            for device in group:
                # An `error` here only means that the trace could not be read, which a launch does not need.
                if self._bundle([device], [device]).outcome in ("ok", "error"):
                    self._launch([device], device, per_device=False)

    def _launch(self, group: Sequence[Device], device: Device, per_device: bool) -> None:
        """On a device that the context-wide build left out, this launches the workaround's bundle."""
        # Copies can hang on CPU sub-devices, and host memory needs none.
        kinds = ("host",) if device.parent or not device.driver_position else ("device", "host")
        kind = next((kind for kind in kinds if f"usm_{kind}_allocations" in device.aspects), None)
        if kind:
            subject = "per-device bundle" if per_device else ""
            options = {"memory_kind": kind, "per_device": per_device}
            self._try("queue-launch", "sycl_builds.launch", group, [device], subject, **options)

    def _link_with_duplicates(self) -> None:
        for first, second, *_ in self._shared:
            if not self._try("link", "sycl_builds.link", [first, second], [first, second, first]).ok:
                self._try("link", "sycl_builds.link", [first], [first])
                self._try("link", "sycl_builds.link", [first, second], [first, second])

    def _build_from_source(self) -> None:
        platforms = [group for group in self._gpu_platforms if all(gpu.is_intel_gpu for gpu in group)]
        launch = self._listing.worker.launch
        if not platforms or not ocloc_replay.ocloc_loads(self._bench, launch):
            return
        for gpus in platforms:
            # ocloc is told nothing of a GPU but its IP version, so one of each is the control for its like.
            kinds = {version: same[0] for version, same in group_by(gpus, lambda gpu: gpu.ip_version or gpu.id).items()}
            refused = [gpu.ip_version for gpu in kinds.values() if self._from_source([gpu]).broke and gpu.ip_version]
            ocloc_replay.examine_each(self._bench, launch, self._runtime, refused)
            usable = [gpu for gpu in gpus if self._from_source([kinds[gpu.ip_version or gpu.id]]).ok]
            unlike = [gpu for gpu in kinds.values() if gpu in usable]
            # The whole can pass while a pair fails, because it shares fewer features.
            contexts = [usable, *(map(list, combinations(unlike, 2)) if len(unlike) > 2 else ())]
            failing = next((group for group in contexts if len(group) > 1 and self._from_source(group).broke), None)
            if failing:
                self._explain_mixture(failing)

    def _explain_mixture(self, gpus: Sequence[Device]) -> None:
        for gpu in gpus:
            self._from_source([gpu])
        self._from_source(gpus, ocloc_replay.WORKAROUND)
        versions = list(dict.fromkeys(gpu.ip_version for gpu in gpus if gpu.ip_version))
        ocloc_replay.examine_mixture(self._bench, self._listing.worker.launch, self._runtime, versions)

    def _from_source(self, devices: Sequence[Device], option: str = "") -> Trial:
        options = (option,) if option else ()
        return self._try("source-build", "sycl_builds.build_from_source", devices, subject=option, options=options)

    def _build_with_persistent_cache(self) -> None:
        for group in self._platforms[:1]:
            if self._bundle(group, group).ok:
                self._try_under({"SYCL_CACHE_PERSISTENT": "1"}, "cached-bundle", "sycl_builds.bundle", group, group)

    def _copy_between_devices(self) -> None:
        for group in group_by(self._listing.devices, platform_of).values():
            if len(group) > 1:
                usable = [device for device in group if self._try("copy", "sycl_builds.copy", [device]).ok]
                for pair in permutations(usable, 2):
                    self._try("copy", "sycl_builds.copy", pair)

    def _try(
        self,
        experiment: str,
        task: str,
        devices: Sequence[Device],
        targets: Sequence[Device] = (),
        subject: str = "",
        **arguments: Any,
    ) -> Trial:
        key = experiment, subject, tuple(device.id for device in devices), tuple(device.id for device in targets)
        if key not in self._done:
            worker = self._listing_of(devices[0]).worker
            details = task, experiment, self._address_of, devices, targets, subject
            trial = self._done[key] = self._bench.run_on(worker, *details, **arguments)
            if trial.broke and (adapter := self._other_adapter(devices[0], experiment)):
                self._try_under(adapter, experiment, task, devices, targets, subject, **arguments)
        return self._done[key]

    def _try_under(
        self,
        changes: Environment,
        experiment: str,
        task: str,
        devices: Sequence[Device],
        targets: Sequence[Device],
        subject: str = "",
        **arguments: Any,
    ) -> None:
        self._listing.worker.close()  # One worker at a time on a GPU.
        worker, bench = Worker(self._listing.worker.launch.changed(changes)), self._bench.another()
        bench.run_on(worker, task, experiment, self._address_of, devices, targets, subject, changes, **arguments)
        self._bench.trials += bench.trials
        worker.close()

    def _other_adapter(self, device: Device, experiment: str) -> Environment | None:
        has_both = self._runtime.has_adapter("level_zero_v2")
        if device.backend != "level_zero" or not has_both or experiment in self._other_adapter_tried:
            return None
        self._other_adapter_tried.add(experiment)
        return {variables.USE_V2: "0" if (device.platform or "").endswith("V2") else "1"}

    def _listing_of(self, device: Device) -> Listing:
        return self._stand_ins.listing if self._stand_ins and device.parent else self._listing

    def _address_of(self, device: Device) -> tuple[str | None, int, int | None]:
        root, part = device, None
        if self._stand_ins and device.parent:
            root, part = self._stand_ins.root, self._stand_ins.parts.index(device)
        siblings = [other.id for other in self._listing_of(device).devices if other.backend == root.backend]
        return root.backend, siblings.index(root.id), part
