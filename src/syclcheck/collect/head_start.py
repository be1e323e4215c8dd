"""Starts the first worker before the command line is parsed: loading drivers takes as long as importing click."""

from __future__ import annotations

from ..host import runtimes
from ..model.abi import ABIS
from . import launch, process

# With these the first worker is another, or there is none.
CHANGE_THE_START = ("--runtime", "--ignore-device-selectors", "--assume-gpus", "--help", "-h")


def begin(command: str, arguments: list[str]) -> None:
    if any(argument.partition("=")[0] in CHANGE_THE_START for argument in arguments):
        return
    for install in runtimes.choose()[:1]:
        if install.abi in ABIS:
            process.head_start(launch.for_runtime(install, traced=command == "probe"), "sycl_devices.list_devices")
