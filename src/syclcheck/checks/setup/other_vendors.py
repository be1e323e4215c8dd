"""The last links to NVIDIA's and AMD's GPUs: the maker's libraries, and SYCL's adapter for them."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from ...advice.steps import fix
from ...knowledge.gpus import is_banned
from ...knowledge.libraries import CUDA_DRIVER
from ...knowledge.messages.message import Strength
from ...knowledge.vendors import OTHER_VENDORS, Vendor
from ...model.host import PciGpu
from ...phrases import listed
from ..check import Check, Guess, Verdict, github
from ..lost_gpus import LostGpu
from ..scope import Scope
from ..wording import device_names, message_of, what_happened
from .adapters import adapter_failures, why_unloadable
from .losses import lost


def cuda_hip_adapter(scope: Scope) -> Iterator[Verdict]:
    """DPC++ reaches these GPUs only through an adapter for each maker."""
    for vendor_id, vendor in OTHER_VENDORS.items():
        if any(device.backend == vendor.backend for device in scope.known):
            yield Verdict("pass", f"The {vendor.backend} adapter reaches the {vendor.name} GPUs.")
        elif gpus := [gpu for gpu in scope.lost_of_others if gpu.vendor_id == vendor_id]:
            yield _first_broken_link(scope, vendor, gpus)
        elif verdict := _no_adapter(scope, vendor_id, vendor):
            yield verdict


def _no_adapter(scope: Scope, vendor_id: int, vendor: Vendor) -> Verdict | None:
    in_drivers = [device for device in scope.driver_only if device.is_gpu and device.vendor_id == vendor_id]
    on_the_bus = [gpu for gpu in scope.host.gpus if gpu.vendor_id == vendor_id and _is_driven(gpu, vendor)]
    if not in_drivers and not on_the_bus:
        return None
    names = device_names(in_drivers) or listed(gpu.label for gpu in on_the_bus)
    ids = [device.id for device in in_drivers] or [gpu.address for gpu in on_the_bus]
    platforms = [device.platform for device in in_drivers if is_banned(device.platform)]
    evidence = [f"DPC++ leaves out the OpenCL platform '{platform}' by design." for platform in platforms]
    advice = fix(f"To use it from SYCL, install a DPC++ with the {vendor.backend} adapter.")
    summary = f"SYCL reaches {names} only through a plug-in, the {vendor.backend} adapter, which is not installed."
    return Verdict("note", summary, evidence, [advice], ids)


def _is_driven(gpu: PciGpu, vendor: Vendor) -> bool:
    return bool(gpu.driver) if gpu.display else gpu.driver in vendor.kernel_drivers


def _first_broken_link(scope: Scope, vendor: Vendor, gpus: list[LostGpu]) -> Verdict:
    failures = adapter_failures(scope, f"_{vendor.backend}.")
    driver = scope.discovery.cuda if vendor.backend == "cuda" else None
    installing = fix(f"Install {vendor.software} in the version that the adapter was built for.")
    # A container gets libcuda only along with a GPU, so its absence there means that no GPU was given.
    only_lacks_libcuda = all(message_of(load.failure).startswith(CUDA_DRIVER) for load in failures)
    if failures and not (only_lacks_libcuda and _keeper(scope, vendor, gpus)):
        evidence = [why_unloadable(load) for load in failures]
        return lost(gpus, f"SYCL's plug-in for it, the {vendor.backend} adapter, does not load", evidence, [installing])
    if driver and driver.fault and "CUDA_ERROR_NO_DEVICE" not in driver.fault.message:
        advice = fix(
            "Reboot if the driver was just updated. Otherwise reinstall it, and take any CUDA stubs off the path."
        )
        return lost(gpus, f"{vendor.name}'s driver does not start", [driver.library, driver.fault.message], [advice])
    if keeper := _keeper(scope, vendor, gpus):
        advice = fix(f"If this job should have it, change what {keeper} gives the job.")
        return replace(lost(gpus, f"it is withheld by {keeper}", fixes=[advice]), claim="limit")
    failure = scope.listing.failure if scope.listing else None
    if failure:
        return lost(gpus, "SYCL stops when it is asked for its devices", [what_happened(failure)], [installing])
    return lost(gpus, f"the {vendor.backend} adapter loads but does not list it", fixes=[installing])


def _keeper(scope: Scope, vendor: Vendor, gpus: list[LostGpu]) -> str | None:
    """Nothing withholds a GPU that a driver has just listed."""
    if any(gpu.in_a_driver for gpu in gpus):
        return None
    mask = next((name for name in vendor.mask_variables if name in scope.variables), None)
    return scope.host.scheduler or mask or scope.host.container


def other_vendor_in_listing(scope: Scope) -> Iterator[Guess]:
    backends = {vendor.backend for vendor in OTHER_VENDORS.values()}
    if any(gpu.backend in backends for gpu in scope.gpus):
        return
    for gpu in scope.gpus:
        if is_banned(gpu.platform):
            reason = f"{gpu.name} is listed under OpenCL only; DPC++ needs a cuda or hip adapter for it."
            yield Guess(Strength.REMARK, reason, [gpu.id])


CUDA_HIP_ADAPTER = Check(
    id="cuda-hip-adapter",
    title="SYCL has no working plug-in for NVIDIA's or AMD's GPUs",
    symptom="No cuda or hip line; an undefined symbol in the adapter; 'cuda backend failed with error'.",
    cause="SYCL reaches these GPUs only through a plug-in, called an adapter, built for one CUDA or ROCm version.",
    fix="Install an adapter, SDK and driver that match, or leave the backend out with ONEAPI_DEVICE_SELECTOR.",
    links=github("intel/llvm#10655", "intel/llvm#20282"),
    on_machine=cuda_hip_adapter,
    on_text=other_vendor_in_listing,
)
