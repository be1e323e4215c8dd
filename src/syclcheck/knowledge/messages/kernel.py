"""Linux's drivers for Intel's GPUs. From drivers/gpu/drm/i915 and xe in Linux 6.12, with its firmware loader."""

from __future__ import annotations

from ..traits import Trait
from .message import Maker, faint, likely, message, possible, remark

_RUNNING = Trait.KERNEL_DRIVES_GPU
# Only the GuC, which schedules the GPU's work, is needed for computing. The DMC and the HuC serve display and video.
FIRMWARE_FAILURE = (
    r"GuC firmware \S+ (fetch failed|unexpected (version|header))|Unsupported GuC v|GuC init(ialization)? failed"
    r"|Failed to initialize uC|Enabling uc failed|Failed to load GuC firmware|No GuC firmware defined"
    r"|firmware signature verification failed|load failed: status = 0x"
)

LINUX = Maker(
    (
        message(FIRMWARE_FAILURE, likely("gpu-firmware")),
        # i915 asks for several names in turn, so one that is missing proves nothing.
        message(r"(firmware: failed to load|firmware load for) (i915|xe)/\w+_guc_", possible("gpu-firmware")),
        message(r"GuC firmware \S+ (\S+ )?is recommended, but only", faint("gpu-firmware").given(Trait.ERROR)),
        message(r"survivability mode|PCODE initialization timedout|pcode_init failed", possible("gpu-firmware")),
        message(r"graphics device \w+ is not properly supported", likely("kernel-too-old").unless(_RUNNING)),
        # xe says this of every GPU that it leaves to i915.
        message(r"graphics device (e2|64|b0|fd|d7|67)\w\w is not officially supported", likely("kernel-too-old")),
        message(r"(I915 )?probe blocked for device", possible("kernel-too-old").unless(_RUNNING)),
        message(r"probe (with driver (i915|xe)|of 0000:\S+) failed with error", possible("kernel-too-old")),
        message(r"(i915|xe)\w*: (Unknown symbol|disagrees about version)", possible("kernel-too-old")),
        message(r"could not insert .(i915|xe).", possible("kernel-too-old")),
        message(
            r"(Command line|CMDLINE|options|modprobe) ... xe[. ]force_probe=.?(56|46|a7|9a|7d|4c|49)",
            likely("i915-vs-xe").given(Trait.NO_DEVICE),
            remark("i915-vs-xe"),
        ),
        message(
            r"Using a reduced BAR size|Small BAR device|Failed to resize BAR|Can.t resize (LMEM|VRAM) BAR"
            r"|(i915|xe) 0000:\S+ BAR 2:? (no space for|failed to assign)",
            likely("small-bar").given(Trait.NO_DEVICE),
            possible("small-bar"),
        ),
        message(
            r"(?-i:GPU HANG)|Engine reset: engine_class|Timedout job: seqno|Fence expiration time out"
            r"|Resetting \w+ for (preemption|stopped|CS error)|context reset due to GPU hang|Schedule disable failed"
            r"|Xe device coredump has been created|Xe has declared device \S+ as wedged",
            likely("gpu-hang"),
        ),
        message(r"Engine memory CAT error|Faulted Address: 0x|Fault response: Unsuccessful", likely("gpu-page-fault")),
        message(r"VM worker error: -12", possible("out-of-memory")),
    ),
    shows=(Trait.SYCL, Trait.INTEL),
)

ACCESS = Maker(
    (
        message(r"/dev/dri|renderD ... EACCES|permission denied|not permitted", likely("render-permission")),
        message(r"EACCES|permission denied ... /dev/dri|renderD", likely("render-permission")),
        message(r"(not|n't) ... (in|part of|member of) (the )?.?render.? group", possible("render-permission")),
        message(
            r"cannot access .?/dev/dri.?:|adding custom device .?/dev/dri",
            possible("wsl").given(Trait.WSL),
            possible("flatpak").given(Trait.FLATPAK),
            possible("render-permission").given(Trait.CONTAINER),
            possible("kernel-too-old"),
        ),
        message(r"/dev/dri/by-path ... no such file|not found|not exist", possible("container-by-path")),
        message(
            r"libdxcore\.so|/dev/dxg|/usr/lib/wsl ... cannot open|no such file|not found",
            likely("wsl").given(Trait.SYCL),
            possible("wsl"),
        ),
        message(r"display UNCLAIMED", possible("kernel-too-old").given(Trait.INTEL)),
        message(r"dxgkio_\w+ ... failed", faint("wsl").given(Trait.NO_DEVICE)),
    )
)
