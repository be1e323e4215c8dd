"""One enumeration and nothing else, for `list --format sycl-ls`."""

from __future__ import annotations

from typing import Any

from ..host import runtimes
from ..model import variables
from . import launch
from .process import worker_for


def list_tersely(requested: tuple[str, ...], timeout: float, ignore_selectors: bool) -> list[dict[str, Any]]:
    """The worker's answer for each runtime."""
    unset = dict.fromkeys(variables.SYCL_FILTERS if ignore_selectors else ())
    answers = []
    for install in runtimes.choose(requested):
        if not install.untestable:
            worker = worker_for(launch.for_runtime(install).changed(unset))
            answers.append(worker.call("sycl_devices.list_devices", timeout) | {"abi": install.abi})
    if any(answer["outcome"] != "ok" for answer in answers):
        from ..processes import limits

        limits.rule_out(something_broke=True)
    return answers
