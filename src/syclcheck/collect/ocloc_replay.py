"""Repeats libsycl's calls on libocloc alone: to explain a failed source build, or to answer for absent GPUs."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import combinations

from ..errors import BadInput
from ..model.abi import ABIS
from ..model.facts import Runtime
from ..worker.identifiers import ip_number, ip_version
from .bench import Bench
from .launch import Launch
from .process import Worker

WORKAROUND = "-cl-std=CL3.0"
_IP_VERSION = re.compile(r"\d{1,3}\.\d{1,3}\.\d{1,2}")
_PCI_ID = re.compile(r"(?:8086:)?(?:0x)?([0-9a-f]{4})")


def ocloc_loads(bench: Bench, launch: Launch) -> bool:
    return bench.run_alone(launch, "ocloc.version", "ocloc-version").ok


def examine_each(bench: Bench, launch: Launch, runtime: Runtime | None, ip_versions: Sequence[str]) -> list[str]:
    """Replays each GPU alone, and returns those that compile."""
    worker, accepted = Worker(launch), []
    for version in dict.fromkeys(ip_versions):
        if _replay(bench, worker, runtime, [version]):
            accepted.append(version)
        else:
            bench.run(worker, "ocloc.knows", "ocloc-knows", version, ip_version=version)
    worker.close()
    return accepted


def examine_mixture(bench: Bench, launch: Launch, runtime: Runtime | None, ip_versions: Sequence[str]) -> bool:
    """Replays unlike GPUs together. If that fails, it tries the workaround and searches for the flag at fault."""
    if len(ip_versions) < 2:
        return True
    worker = Worker(launch)
    compiles = _replay(bench, worker, runtime, ip_versions)
    if not compiles:
        _replay(bench, worker, runtime, ip_versions[:1])
        _replay(bench, worker, runtime, ip_versions, WORKAROUND)
        bench.run(worker, "ocloc.narrow", "ocloc-narrow", ",".join(ip_versions), ip_versions=list(ip_versions))
    worker.close()
    return compiles


def assume(bench: Bench, launch: Launch, runtime: Runtime | None, names: Sequence[str]) -> None:
    if not ocloc_loads(bench, launch):
        return
    usable = examine_each(bench, launch, runtime, [_ip_version_of(bench, launch, name) for name in names])
    for mixture in (usable, *(combinations(usable, 2) if len(usable) > 2 else ())):
        if not examine_mixture(bench, launch, runtime, mixture):
            break


def _ip_version_of(bench: Bench, launch: Launch, name: str) -> str:
    if _IP_VERSION.fullmatch(name) and ip_version(ip_number(name)) == name:
        return name
    pci_id = _PCI_ID.fullmatch(name.lower())
    asked = f"0x{pci_id[1]}" if pci_id else name.lower()
    resolved = bench.run_alone(launch, "ocloc.resolve", "ocloc-resolve", name, name=asked)
    if not resolved.ok:
        raise BadInput(
            f"--assume-gpus: this ocloc does not know '{name}'; "
            "give an IP version (20.1.0), a PCI id (0xe20b) or one of ocloc's names (bmg-g21)"
        )
    return resolved.message


def _replay(
    bench: Bench, worker: Worker, runtime: Runtime | None, ip_versions: Sequence[str], option: str = ""
) -> bool:
    as_list = bool(runtime and runtime.abi in ABIS and ABIS[runtime.abi or 0].ocloc_takes_device_list)
    arguments = {"ip_versions": list(ip_versions), "as_device_list": as_list, "options": [option] if option else []}
    result = bench.call(worker, "ocloc.replay", "replay ocloc", **arguments)
    return bench.record("ocloc-replay", result, subject=option, names=list(ip_versions)).ok
