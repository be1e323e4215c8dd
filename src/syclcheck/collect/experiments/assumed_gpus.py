"""Would OpenCL C compile for GPUs that are not here? ocloc alone can say."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...errors import BadInput
from ...knowledge.identifiers import IP_VERSION, ip_number, ip_version
from ...model.results import AssumedGpusResult, Experiments
from ...model.runtime import Runtime
from ...processes.worker_spec import WorkerSpec
from ..runner import Runner
from .ocloc_replay import Replayer, mixtures_to_try

PCI_ID = re.compile(r"(?:8086:)?(?:0x)?([0-9a-f]{4})")


def replay_for(runner: Runner, spec: WorkerSpec, runtime: Runtime | None, names: Sequence[str]) -> Experiments:
    replayer = Replayer(runner, spec, runtime)
    with runner.pool.worker(spec) as worker:
        ocloc = replayer.load(worker)
    if not ocloc.ok:
        return Experiments(ocloc=ocloc)
    resolved = {name: _resolve(replayer, name) for name in names if not _is_ip_version(name)}
    alone = replayer.each_alone([resolved.get(name, name) for name in names])
    usable = [single.replay.ip_versions[0] for single in alone if single.replay.ok]
    mixtures = []
    for group in mixtures_to_try(usable, usable):
        mixtures.append(replayer.together(group))
        if not mixtures[-1].together.ok:
            break
    result = AssumedGpusResult(resolved=resolved, alone=alone, mixtures=tuple(mixtures))
    return Experiments(ocloc=ocloc, assumed_gpus=result)


def _is_ip_version(name: str) -> bool:
    return bool(re.fullmatch(IP_VERSION, name)) and ip_version(ip_number(name)) == name


def _resolve(replayer: Replayer, name: str) -> str:
    pci_id = PCI_ID.fullmatch(name.lower())
    if version := replayer.ip_version_of(f"0x{pci_id[1]}" if pci_id else name.lower()):
        return version
    raise BadInput(
        f"--assume-gpus: this ocloc does not know '{name}'; "
        "give an IP version (20.1.0), a PCI id (0xe20b) or one of ocloc's names (bmg-g21)"
    )
