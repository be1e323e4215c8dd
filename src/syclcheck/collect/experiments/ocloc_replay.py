"""Repeats libsycl's calls on libocloc alone: to explain a failed source build, or to answer for absent GPUs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TypeVar

from ...knowledge.abis import ABIS
from ...model.failure import Failure
from ...model.results import MixedReplay, Ocloc, Outcome, Replay, SingleReplay
from ...model.runtime import Runtime
from ...processes.output import LOG_BYTES_KEPT, last_lines
from ...processes.worker_spec import WorkerSpec
from ...worker import protocol
from ..pool import Worker
from ..runner import Runner, failure_in

T = TypeVar("T")
WORKAROUND = "-cl-std=CL3.0"
DOING = "replay ocloc"


def mixtures_to_try(whole: Sequence[T], unlike: Sequence[T]) -> Iterator[Sequence[T]]:
    """The whole can pass while a pair fails, because it shares fewer features."""
    if len(whole) > 1:
        yield whole
    if len(unlike) > 2:
        yield from combinations(unlike, 2)


class Replayer:
    def __init__(self, runner: Runner, spec: WorkerSpec, runtime: Runtime | None) -> None:
        self._runner, self._spec = runner, spec
        abi = ABIS.get(runtime.abi) if runtime else None
        self._as_device_list = bool(abi and abi.ocloc_takes_device_list)

    def load(self, worker: Worker) -> Ocloc:
        answer = self._runner.run(worker, protocol.OCLOC_VERSION, protocol.NOTHING, "load ocloc")
        return Ocloc(failure=answer) if isinstance(answer, Failure) else Ocloc(version=answer["text"])

    def ip_version_of(self, name: str) -> str | None:
        answer = self._runner.run_alone(self._spec, protocol.OCLOC_RESOLVE, protocol.Text(text=name), DOING)
        return None if isinstance(answer, Failure) else answer["text"]

    def each_alone(self, ip_versions: Sequence[str]) -> tuple[SingleReplay, ...]:
        with self._runner.pool.worker(self._spec) as worker:
            return tuple(self._alone(worker, version) for version in dict.fromkeys(ip_versions))

    def together(self, ip_versions: Sequence[str]) -> MixedReplay:
        """If that fails, it tries the workaround and searches for the flag at fault."""
        with self._runner.pool.worker(self._spec) as worker:
            together = self._replay(worker, ip_versions)
            if together.ok:
                return MixedReplay(together=together)
            first_alone = self._replay(worker, ip_versions[:1])
            with_workaround = self._replay(worker, ip_versions, WORKAROUND)
            flag = self._runner.run(
                worker, protocol.OCLOC_FIND_FLAG, protocol.Designs(ip_versions=list(ip_versions)), DOING
            )
        at_fault = None if isinstance(flag, Failure) else flag["text"]
        return MixedReplay(
            together=together, first_alone=first_alone, with_workaround=with_workaround, flag_at_fault=at_fault
        )

    def _alone(self, worker: Worker, ip_version: str) -> SingleReplay:
        replay = self._replay(worker, [ip_version])
        if replay.ok:
            return SingleReplay(replay=replay)
        dotted = self._runner.run(worker, protocol.OCLOC_TRY_DOTTED, protocol.Text(text=ip_version), DOING)
        return SingleReplay(replay=replay, dotted=Outcome(failure=failure_in(dotted)))

    def _replay(self, worker: Worker, ip_versions: Sequence[str], option: str = "") -> Replay:
        request: protocol.ReplayRequest = {
            "ip_versions": list(ip_versions),
            "as_device_list": self._as_device_list,
            "options": [option] if option else [],
        }
        answer = self._runner.run(worker, protocol.OCLOC_REPLAY, request, DOING)
        if isinstance(answer, Failure):
            return Replay(ip_versions=tuple(ip_versions), option=option, failure=answer)
        log = last_lines(answer["log"], LOG_BYTES_KEPT)
        failure = Failure("failed", answer["error"], "run ocloc", log=log) if answer["error"] else None
        return Replay(ip_versions=tuple(ip_versions), option=option, command=tuple(answer["command"]), failure=failure)
