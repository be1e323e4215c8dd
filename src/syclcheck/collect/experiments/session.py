"""What the experiments on libsycl share: the devices, the workers that list them, and the actions on them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from msgspec.structs import asdict, replace

from ...knowledge import variables
from ...knowledge.abis import ABIS
from ...model.devices import Device
from ...model.failure import Failure
from ...model.physical import by_platform, ids_of
from ...model.results import Action, AdapterRetry, Attempt, Bundle, QueueLaunch, VariableChanges
from ...model.runtime import Runtime
from ...processes.output import LOG_BYTES_KEPT, last_lines
from ...worker import protocol
from ...worker.protocol import Reply, Request, SyclDevice, Task
from ..device_runner import DeviceRunner
from ..listing import Enumeration
from ..pool import Worker
from ..runner import failure_in
from ..stand_ins import StandIns, buildable_platforms

Devices = Sequence[Device]
# From 2025.1 libsycl caches a program for every subset of its devices: 12 s for 20 of them, and doubling.
MOST_DEVICES_IN_A_BUNDLE = 12
LOADERS_SWITCH = "UR_LOADER_USE_LEVEL_ZERO_V2"


class SyclSession:
    def __init__(
        self,
        on_devices: DeviceRunner,
        runtime: Runtime,
        enumeration: Enumeration,
        devices: Devices,
        stand_ins: StandIns | None = None,
        tries_other_adapter: bool = True,
    ) -> None:
        self.runner = on_devices.runner
        self.runtime = runtime
        self.abi = ABIS[runtime.abi]
        self.worker = enumeration.worker
        self.spec = enumeration.worker.spec
        self.devices = devices
        self.stand_ins = stand_ins
        self.gpu_platforms = by_platform(device for device in devices if device.is_gpu)
        # The contexts that kernels are built for, and those of them that show what goes wrong with several devices.
        self.contexts = [part for platform in buildable_platforms(devices) for part in split_evenly(platform)]
        self.shared_contexts = [context for context in self.contexts if len(context) > 1]
        if stand_ins and not self.shared_contexts:
            self.shared_contexts = [stand_ins.parts]
        self._on_devices = on_devices
        self._enumeration = enumeration
        self._done: dict[tuple[object, ...], tuple[Attempt, Any]] = {}
        self._retried: set[Action] = set()
        self._has_other_adapter = tries_other_adapter and runtime.has_adapter("level_zero_v2")

    @property
    def likeliest_device(self) -> Device:
        """The one that programs are likeliest to get, for an experiment that needs only one."""
        return min((context[0] for context in self.contexts), key=lambda first: first.backend != "level_zero")

    def context_of(self, device: Device) -> Devices:
        """The one that a program's queue gets. A CUDA or HIP device is used by itself."""
        return next((context for context in self.contexts if device in context), [device])

    def refer_to(self, devices: Devices) -> list[SyclDevice]:
        return [self._reference(device) for device in devices]

    def attempt(
        self, action: Action, task: Task[Request, Reply], request: Request, context: Devices, targets: Devices = ()
    ) -> tuple[Attempt, Reply | None]:
        """What two experiments both ask for is done once."""
        key = action, ids_of(context), repr(request)
        if key not in self._done:
            usual = self._enumeration_of(context[0]).worker
            answer = self._on_devices.run(usual, task, request, action, context, targets)
            failure, retry = failure_in(answer), None
            if failure and failure.is_fault and (other := self._other_adapter(context[0], action)):
                # The other adapter gets its one try even on a device that has just hung.
                with self._worker_under(other, context[0]) as worker:
                    again = DeviceRunner(self.runner).run(worker, task, request, action, context, targets)
                retry = AdapterRetry(variables=other, failure=failure_in(again))
            done = Attempt(
                action=action, context=ids_of(context), targets=ids_of(targets), failure=failure, other_adapter=retry
            )
            self._done[key] = done, None if failure else answer
        return self._done[key]

    def try_under(
        self, changes: VariableChanges, action: Action, task: Task[Request, Reply], request: Request, context: Devices
    ) -> Reply | Failure:
        with self._worker_under(changes, context[0]) as worker:
            return self._on_devices.run(worker, task, request, action, context)

    def _worker_under(self, changes: VariableChanges, device: Device) -> Worker:
        usual = self._enumeration_of(device).worker
        usual.close()  # It would hold its share of the GPU meanwhile.
        return self.runner.pool.worker(usual.spec.with_variables(changes))

    def has_peer_access(self, pair: Devices) -> bool | None:
        """None if the runtime does not say. OpenCL has no such thing, and some releases abort when asked."""
        if pair[0].backend == "opencl":
            return False
        request = protocol.ContextRequest(context=self.refer_to(pair))
        answer = self.runner.run(self.worker, protocol.PEER_ACCESS, request, "ask for peer access")
        return None if isinstance(answer, Failure) else answer["yes"]

    def in_context(self, action: Action, task: Task[protocol.ContextRequest, Reply], context: Devices) -> Attempt:
        return self.attempt(action, task, protocol.ContextRequest(context=self.refer_to(context)), context)[0]

    def targets_request(self, context: Devices, targets: Devices) -> protocol.TargetsRequest:
        return {"context": self.refer_to(context), "targets": self.refer_to(targets)}

    def bundle(self, context: Devices, targets: Devices | None = None) -> Bundle:
        """With no targets, for the whole context."""
        targets = targets or context
        attempt, reply = self.attempt(
            "bundle", protocol.BUNDLE, self.targets_request(context, targets), context, targets
        )
        return _with_count(attempt, reply) if reply else Bundle(**asdict(attempt))

    def counted_bundle(self, context: Devices, targets: Devices | None = None) -> Bundle:
        """The user's own settings can silence the trace, so the build is then repeated without them."""
        bundle = self.bundle(context, targets)
        if not bundle.ok or bundle.built_for is not None:
            return bundle
        tracing: VariableChanges = {"UR_LOG_TRACING": None, self.abi.trace_variable: "2"}
        request = self.targets_request(context, targets or context)
        answer = self.try_under(tracing, "bundle", protocol.BUNDLE, request, context)
        return bundle if isinstance(answer, Failure) else _with_count(bundle, answer)

    def launch_request(self, context: Devices, device: Device, own_bundle: bool) -> protocol.LaunchRequest | None:
        """None if the device has no memory that a pointer can be passed to."""
        # Copies can hang on CPU sub-devices, and host memory needs none.
        is_sub_device = device.parent or (device.backend == "opencl" and not device.driver_position)
        has_own_memory = not is_sub_device and "usm_device_allocations" in device.aspects
        if not has_own_memory and "usm_host_allocations" not in device.aspects:
            return None
        return {
            "context": self.refer_to(context),
            "targets": self.refer_to([device] if own_bundle else context),
            "device": self._reference(device),
            "memory": "device" if has_own_memory else "host",
        }

    def launch(self, context: Devices, device: Device, own_bundle: bool) -> QueueLaunch | None:
        own_bundle = own_bundle and len(context) > 1
        if not (request := self.launch_request(context, device, own_bundle)):
            return None
        attempt, _ = self.attempt("queue-launch", protocol.LAUNCH, request, context, [device])
        return QueueLaunch(**asdict(attempt), own_bundle=own_bundle)

    def close(self) -> None:
        self.worker.close()
        if self.stand_ins:
            self.stand_ins.enumeration.worker.close()

    def _other_adapter(self, device: Device, action: Action) -> VariableChanges | None:
        """It is tried once for each kind of action."""
        if device.backend != "level_zero" or not self._has_other_adapter or action in self._retried:
            return None
        self._retried.add(action)
        overriding: VariableChanges = {LOADERS_SWITCH: None} if LOADERS_SWITCH in self.spec.environment else {}
        return overriding | {variables.USE_V2: "0" if (device.platform or "").endswith("V2") else "1"}

    def _enumeration_of(self, device: Device) -> Enumeration:
        return self.stand_ins.enumeration if self.stand_ins and device.parent else self._enumeration

    def _reference(self, device: Device) -> SyclDevice:
        root, part, listed = device, None, self.devices
        if self.stand_ins and device.parent:
            root, part = self.stand_ins.root, self.stand_ins.parts.index(device)
            listed = self.stand_ins.enumeration.devices if self.stand_ins.are_lent else self.devices
        siblings = ids_of(other for other in listed if other.backend == root.backend)
        return {"backend": root.backend, "index": siblings.index(root.id), "part": part}


def _with_count(attempt: Attempt, reply: protocol.BundleReply) -> Bundle:
    logged = replace(attempt, build_log=last_lines(reply["trace"], LOG_BYTES_KEPT))
    return replace(Bundle(**asdict(logged)), built_for=reply["built_for"], build_call=reply["build_call"])


def split_evenly(devices: list[Device]) -> list[list[Device]]:
    """Into parts that one bundle can hold. Evenly, because 13 devices must not leave one with no neighbour."""
    parts = math.ceil(len(devices) / MOST_DEVICES_IN_A_BUNDLE)
    ends = [len(devices) * part // parts for part in range(parts + 1)]
    return [devices[start:end] for start, end in pairwise(ends)]
