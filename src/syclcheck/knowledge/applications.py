"""The Python packages that syclcheck knows, and how each is made to compute.

The recipes run in the user's own interpreter, which may be old and has nothing of syclcheck's dependencies. All but
PyTorch's have run on the real package. That one was checked against PyTorch's source.
"""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

ITEMS = 256
EXPECTED_SUM = sum(3 * item + 1 for item in range(ITEMS))


class Recipe(NamedTuple):
    packages: tuple[str, ...]  # As installers name them.
    module: str
    devices: Callable[[Any], list[str]]  # Given the module. Each is named as that package names it.
    compute: Callable[[Any, str], float]  # Gives EXPECTED_SUM, worked out on that device.
    optional_extensions: tuple[str, ...] = ()  # Parts of the names of those that it does without if they do not load.


def _torch_devices(torch: Any) -> list[str]:
    return [f"xpu:{number}" for number in range(torch.xpu.device_count())]


def _torch_sum(torch: Any, device: str) -> float:
    return int((torch.arange(ITEMS, dtype=torch.int32, device=device) * 3 + 1).sum().item())


def _dpctl_devices(module: Any) -> list[str]:
    return [device.filter_string for device in import_module("dpctl").get_devices()]


def _dpnp_sum(dpnp: Any, device: str) -> float:
    return int((dpnp.arange(ITEMS, dtype="int32", device=device) * 3 + 1).sum())


def _dpctl_sum(dpctl: Any, device: str) -> float:
    """dpctl has no kernels of its own, so the numbers only go to the device and back."""
    numpy = import_module("numpy")
    given = numpy.arange(ITEMS, dtype="int32") * 3 + 1
    memory = import_module("dpctl.memory").MemoryUSMDevice(given.nbytes, queue=dpctl.SyclQueue(device))
    memory.copy_from_host(given.view("uint8"))
    return int(memory.copy_to_host().view("int32").sum())


def _sklearnex_devices(sklearnex: Any) -> list[str]:
    """It falls back on the CPU in silence when its SYCL extension does not load, so that is imported by name."""
    backend = import_module("onedal._onedal_py_dpc")
    devices: list[str] = []
    try:
        while backend.SyclQueue(f"gpu:{len(devices)}"):
            devices.append(f"gpu:{len(devices)}")
    except (RuntimeError, ValueError):
        pass  # There is no GPU of that number.
    return devices


def _sklearnex_sum(sklearnex: Any, device: str) -> float:
    numbers = import_module("numpy").arange(ITEMS, dtype="float32").reshape(-1, 1) * 3 + 1
    with sklearnex.config_context(target_offload=device, allow_fallback_to_host=False):
        statistics = import_module("sklearnex.basic_statistics").BasicStatistics(result_options="sum")
        return float(statistics.fit(numbers).sum_[0])


def _jax_devices(jax: Any) -> list[str]:
    return [f"oneapi:{number}" for number in range(len(jax.devices("oneapi")))]


def _jax_sum(jax: Any, device: str) -> float:
    numpy = import_module("numpy")
    numbers = jax.device_put(numpy.arange(ITEMS, dtype="int32"), jax.devices("oneapi")[int(device.partition(":")[2])])
    return int(numpy.asarray(numbers * 3 + 1).sum())


RECIPES = (
    Recipe(("torch",), "torch", _torch_devices, _torch_sum),
    Recipe(("dpnp",), "dpnp", _dpctl_devices, _dpnp_sum),
    Recipe(("dpctl",), "dpctl", _dpctl_devices, _dpctl_sum),
    Recipe(
        ("scikit-learn-intelex", "scikit-learn-intelex-gpu"),
        "sklearnex",
        _sklearnex_devices,
        _sklearnex_sum,
        optional_extensions=("_spmd_",),
    ),
    Recipe(("jax", "jax-oneapi-plugin", "jax-oneapi-pjrt"), "jax", _jax_devices, _jax_sum),
)


def recipe_for(name: str) -> Recipe | None:
    """By a package's name or its module's."""
    return next((recipe for recipe in RECIPES if name in (*recipe.packages, recipe.module)), None)
