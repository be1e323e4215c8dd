"""Whether torch.compile can work, which needs more of a machine than the rest of PyTorch does."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ...advice.steps import Fix, InstallExtras, Step, fix
from ...knowledge.distributions import Extra
from ...model.application import TritonNeed
from ...model.host import Host
from ...phrases import listed
from ..check import Check, Verdict, github
from ..scope import Scope

PARTS: dict[TritonNeed, Extra] = {
    "compiler": Extra.CXX_COMPILER,
    "level_zero_headers": Extra.LEVEL_ZERO_HEADERS,
    "python_headers": Extra.PYTHON_HEADERS,
}
SDK = "https://github.com/oneapi-src/level-zero/releases"
ON_WINDOWS: dict[TritonNeed, str] = {
    "compiler": "Install Visual Studio's C++ build tools, and start the program from their x64 command prompt.",
    "level_zero_headers": f"Unpack the Level Zero SDK, and set ZE_PATH to its folder: {SDK}",
}


def triton_build_deps(scope: Scope) -> Iterator[Verdict]:
    installed = scope.installed
    if not installed or installed.triton_lacks is None or installed.torch_build != "xpu" or not scope.has_intel_gpu:
        return
    if not installed.triton_lacks:
        yield Verdict("pass", "The compiler and the headers that torch.compile needs are there.")
        return
    lacking = listed(PARTS[need].value for need in installed.triton_lacks)
    summary = f"torch.compile will fail on the GPU without {lacking}. The rest of PyTorch does not need that."
    yield Verdict("latent", summary, fixes=_providing(scope.host, installed.triton_lacks))


def _providing(host: Host, needs: Collection[TritonNeed]) -> list[Fix]:
    on_windows: list[Step] = [ON_WINDOWS[need] for need in needs if need in ON_WINDOWS]
    return [fix(*on_windows) if host.is_windows else fix(InstallExtras(tuple(PARTS[need] for need in needs)))]


TRITON_BUILD_DEPS = Check(
    id="triton-build-deps",
    title="torch.compile lacks a C++ compiler or headers",
    symptom="'level_zero/ze_api.h' file not found, or 'Failed to find C++ compiler', from torch.compile or vLLM.",
    cause="Triton, which makes torch.compile's kernels, compiles a helper on your machine the first time it runs.",
    fix="Install a C++ compiler, and the development packages of Level Zero and of Python.",
    fix_on_windows=" ".join(ON_WINDOWS.values()),
    advice=lambda scope: _providing(scope.host, PARTS),
    links=github("intel/intel-xpu-backend-for-triton#2548", "intel/intel-xpu-backend-for-triton#4732"),
    affects="Programs that use torch.compile or Triton, such as vLLM.",
    on_machine=triton_build_deps,
)
