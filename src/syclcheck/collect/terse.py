"""One listing for each runtime and nothing else, for `list --format sycl-ls`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..knowledge import variables
from ..worker.protocol import LIST_SYCL, NOTHING, DeviceList
from .pool import WorkerPool

if TYPE_CHECKING:
    from ..model.failure import Failure


def list_tersely(
    pool: WorkerPool, runtimes: Sequence[str], timeout: float, ignore_selectors: bool
) -> list[tuple[int, DeviceList | Failure]]:
    """The ABI of each runtime, and its answer."""
    unset = dict.fromkeys(variables.SYCL_FILTERS if ignore_selectors else ())
    listings = []
    for install in pool.system.installs_to_test(runtimes):
        if not install.untestable:
            worker = pool.worker_for_listing(pool.system.worker_spec(install).with_variables(unset))
            listings.append((install.abi, worker.run(LIST_SYCL, NOTHING, timeout)))
    if not all(isinstance(answer, dict) for _, answer in listings):
        from ..processes import limits

        limits.rule_out(pool.system.supervisor, something_broke=True)
    return listings
