"""Everything that was observed, nested by runtime. It holds no judgement, so checks can be tested on recorded ones."""

from __future__ import annotations

from .application import CommandRun, Installed, PackageRun
from .cure import Elimination, TriedFix
from .devices import Device, Icd
from .fact import Fact
from .host import Host
from .pasted import Pasted
from .program import Program
from .results import Experiments, LibraryLoad, Outcome
from .runtime import Linkage, Runtime


class Undescribed(Outcome, frozen=True, kw_only=True):
    """SYCL was asked about a device, and did not answer everything."""

    place: int  # In the listing.


class SyclListing(Outcome, frozen=True, kw_only=True):
    """SYCL was asked for its devices."""

    names: tuple[str, ...] = ()  # Each device's backend and name.
    undescribed: tuple[Undescribed, ...] = ()
    choice: Outcome = Outcome()  # It was asked which device each built-in selector picks.


class LiftedFilter(Fact, frozen=True, kw_only=True):
    """A listing with this variable unset, and those that were lifted before it."""

    variable: str
    listing: SyclListing


class FilteredListing(Fact, frozen=True, kw_only=True):
    as_set: SyclListing  # Under the user's own filters.
    lifted: tuple[LiftedFilter, ...] = ()


class DriverListing(LibraryLoad, frozen=True, kw_only=True):
    """One driver was loaded by itself and asked for its devices. With no library, the system's loader chose."""

    device_count: int = 0


class Discovery(Fact, frozen=True, kw_only=True):
    """How the search for devices went."""

    sycl: FilteredListing | None = None
    without_dying_drivers: FilteredListing | None = None
    with_lent_cpu: SyclListing | None = None
    opencl_drivers: tuple[DriverListing, ...] = ()
    level_zero: DriverListing | None = None
    cuda: DriverListing | None = None
    # These are tried only if a device seems to be missing.
    level_zero_driver: LibraryLoad | None = None
    libsycl: LibraryLoad | None = None
    adapters: tuple[LibraryLoad, ...] = ()  # With the OpenCL loader, which the OpenCL adapter needs.
    linkage: Linkage | None = None
    in_working_directory: tuple[str, ...] = ()  # Libraries that programs would take from there, and workers did not.
    damaged_files: tuple[str, ...] = ()
    loader_is_too_old: bool = False  # Level Zero's lacks the function by which the runtime's adapter starts drivers.
    ur_loader: str | None = None  # The file that libsycl would open by that name, if it died before it could be asked.

    @property
    def listing_fails(self) -> bool:
        return bool(self.sycl and self.sycl.as_set.fault)


class RuntimeFacts(Fact, frozen=True, kw_only=True):
    runtime: Runtime | None = None  # None on a machine that has none, and for pasted text.
    devices: tuple[Device, ...] = ()
    hidden_devices: tuple[Device, ...] = ()
    driver_only_devices: tuple[Device, ...] = ()
    stand_ins: tuple[Device, ...] = ()  # Sub-devices that played two devices.
    icds: tuple[Icd, ...] = ()
    discovery: Discovery = Discovery()
    experiments: Experiments = Experiments()
    tried_fixes: tuple[TriedFix, ...] = ()
    elimination: Elimination | None = None


class Snapshot(Fact, frozen=True, kw_only=True):
    host: Host = Host()
    runtimes: tuple[RuntimeFacts, ...] = (RuntimeFacts(),)  # Never empty.
    assumed_gpus: tuple[str, ...] = ()
    program: Program | None = None
    program_linkage: Linkage | None = None
    pasted: Pasted | None = None
    installed: Installed | None = None
    target: str | None = None  # The package or folder that `app` was given.
    package_run: PackageRun | None = None
    command_run: CommandRun | None = None
