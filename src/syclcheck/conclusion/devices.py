"""Names a runtime's devices as a person would: "the GPU", "both GPUs", "the Arc B580"."""

from __future__ import annotations

from collections.abc import Sequence

from ..model.report import Report
from ..model.standings import Standing, State, standings
from ..phrases import capitalised, listed


class Devices:
    def __init__(self, report: Report, runtime: str | None) -> None:
        self.all = standings(report, runtime)
        self.gpus = [each for each in self.all if each.is_gpu]
        self.usable = [each for each in self.all if each.is_usable]
        self.usable_gpus = [each for each in self.usable if each.is_gpu]

    def in_state(self, state: State) -> list[Standing]:
        return [each for each in self.all if each.state == state]

    def named(self, some: Sequence[Standing], after_not: bool = False) -> str:
        others = [self._name_of(each) for each in some if not each.is_gpu]
        return listed([*self._gpus_named([each for each in some if each.is_gpu], after_not), *others])

    def that_work(self) -> str:
        """A clause. Beside a working GPU, the CPU is not worth a word."""
        some = self.usable_gpus or self.usable
        return capitalised(f"{self.named(some)} {'works' if len(some) == 1 else 'work'}")

    def _gpus_named(self, gpus: Sequence[Standing], after_not: bool) -> list[str]:
        if gpus and len(gpus) == len(self.gpus):
            two, many = ("either GPU", "any of the") if after_not else ("both GPUs", "all")
            return [{1: "the GPU", 2: two}.get(len(gpus), f"{many} {len(gpus)} GPUs")]
        return [f"{len(gpus)} of the {len(self.gpus)} GPUs"] if len(gpus) > 2 else list(map(self._name_of, gpus))

    def _name_of(self, one: Standing) -> str:
        kind = one.type.upper() if one.type in ("cpu", "gpu") else one.type
        if one.type == "cpu" and sum(each.type == "cpu" for each in self.all) == 1:
            return "the CPU"
        place = one.selector or one.address
        has_a_twin = sum(each.name == one.name for each in self.all) > 1
        return f"the {kind} {place}" if has_a_twin and place else f"the {one.name}"
