"""PyTorch's description of a GPU, which its own collect_env, vLLM's and IPEX's hold.

What those say of the system and of packages is among the traits.
"""

from __future__ import annotations

from .reader import Listed, Reader, Rules

TOOL = "PyTorch"


class PyTorch(Reader):
    LINES = r"DeviceProperties\(name="

    def __init__(self) -> None:
        super().__init__(TOOL)

    def openings(self) -> Rules:
        return {
            r"(?:\[(\d+)\] )?_(?:Xpu)?DeviceProperties\(name='(.*?)', platform_name='(.*?)'"
            r"(?:.*?driver_version='(.*?)')?": self._properties,
        }

    def _properties(self, number: str | None, name: str, platform: str, driver_version: str | None) -> None:
        device = Listed(None, "gpu", name, number, platform=platform, driver_version=driver_version, block=self.block)
        self.listings[0].add(device)
