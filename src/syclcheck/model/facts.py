"""What was observed. A Snapshot holds no judgement, so checks and renderers can be tested on recorded ones."""

from __future__ import annotations

from typing import Literal

import msgspec

INTEL = 0x8086
NOT_REGISTERED = "OpenCL registration"
OWN_FORMAT = "syclcheck"  # Among the formats of a pasted text.

# wrong: it ran and gave wrong numbers. busy: the device is full or held. error: a fault of syclcheck's own.
Outcome = Literal["ok", "failed", "wrong", "crashed", "hung", "busy", "skipped", "error"]
Environment = dict[str, str | None]


class Fact(msgspec.Struct, frozen=True, kw_only=True):
    pass


class Runtime(Fact, frozen=True, kw_only=True):
    """One libsycl."""

    path: str
    version: str | None = None
    abi: int | None = None
    origin: str = "other"
    prefix: str = ""
    reason: str = ""
    active: bool | None = None  # Whether programs started in the same environment would find it.
    activation: str | None = None  # Set when it was chosen although programs in this shell would not find it.
    untestable: str | None = None
    python_packages: dict[str, str] = {}
    pinned_by: str | None = None
    adapters: tuple[str, ...] = ()
    dpctl: str | None = None
    loaded: tuple[str, ...] = ()
    choices: dict[str, str] = {}  # The device that each built-in selector picks.

    def has_adapter(self, backend: str) -> bool:
        return any(f"_{backend}" in path.rpartition("/")[2] for path in self.adapters)


class Device(Fact, frozen=True, kw_only=True):
    """One device as one backend shows it."""

    id: str
    backend: str | None
    type: str
    name: str | None = None
    driver_version: str | None = None
    runtime: str | None = None
    physical_id: str = ""
    selector: str | None = None
    hidden_by: str | None = None  # A variable, or NOT_REGISTERED.
    parent: str | None = None  # For a stand-in: the device it was split from.
    platform: str | None = None
    platform_index: int = 0
    platform_version: str | None = None
    platform_vendor: str | None = None
    version: str | None = None
    vendor: str | None = None
    vendor_id: int | None = None
    device_id: int | None = None
    uuid: str | None = None
    pci_address: str | None = None
    ip_version: str | None = None
    architecture: str | None = None
    integrated: bool | None = None
    aspects: tuple[str, ...] = ()
    sub_group_sizes: tuple[int, ...] = ()
    compute_units: int | None = None
    max_work_group_size: int | None = None
    global_memory: int | None = None
    local_memory: int | None = None
    max_allocation: int | None = None
    sub_devices: int = 0
    sub_sub_devices: int = 0
    splits: bool = False
    takes_spirv: bool = False
    driver_library: str | None = None
    driver_position: tuple[int, int] | None = None
    tile: int | None = None  # For a sub-device that the selector shows as a device: its number in its card.

    @property
    def is_gpu(self) -> bool:
        return self.type == "gpu"

    @property
    def is_intel_gpu(self) -> bool:
        return self.is_gpu and self.vendor_id == INTEL

    @property
    def label(self) -> str:
        return f"{self.id} ({self.name.strip()})" if self.name else self.id


class Trial(Fact, frozen=True, kw_only=True):
    """One task run in a worker, and how it ended."""

    experiment: str
    runtime: str | None = None
    devices: tuple[str, ...] = ()  # The context's devices.
    targets: tuple[str, ...] = ()  # Those that were built for, or launched on.
    subject: str = ""  # A library, option or variable that sets this trial apart from its siblings.
    environment: Environment = {}  # Variables changed for this trial; null is unset.
    outcome: Outcome
    step: str = ""
    signal: str | None = None
    message: str = ""
    count: int | None = None
    names: tuple[str, ...] = ()
    command: tuple[str, ...] = ()
    log: str = ""

    @property
    def ok(self) -> bool:
        return self.outcome == "ok"

    @property
    def broke(self) -> bool:
        return self.outcome in ("failed", "wrong", "crashed", "hung")

    @property
    def died(self) -> bool:
        return self.outcome in ("crashed", "hung")


class Icd(Fact, frozen=True, kw_only=True):
    """An OpenCL driver, and whether the runtime's OpenCL loader is told about it."""

    library: str
    path: str | None  # None when the library does not exist.
    source: str  # The .icd file or variable that names it.
    state: Literal["registered", "bundled", "overlooked", "unregistered"]
    runtime: str | None = None

    @property
    def stem(self) -> str:
        """The same for every copy and version of one driver."""
        return (self.path or self.library).rpartition("/")[2].partition(".so")[0]

    @property
    def is_active(self) -> bool:
        return self.state in ("registered", "bundled")


class DeviceNode(Fact, frozen=True, kw_only=True):
    path: str
    error: str | None = None  # The errno name from opening it.
    mode: str | None = None
    gid: int | None = None
    group: str | None = None
    joined_since_login: bool = False


class PciGpu(Fact, frozen=True, kw_only=True):
    address: str
    vendor_id: int
    device_id: int
    name: str
    revision: str | None = None
    driver: str | None = None
    virtual_function: bool = False
    bar_size: int | None = None
    nodes: tuple[DeviceNode, ...] = ()
    has_core_dump: bool = False

    @property
    def label(self) -> str:
        return f"{self.name} at {self.address}"


class Wsl(Fact, frozen=True, kw_only=True):
    missing: tuple[str, ...] = ()
    has_intel_driver: bool = False


class Host(Fact, frozen=True, kw_only=True):
    system: str = ""
    distribution: tuple[str, ...] = ()  # os-release's ID, then its ID_LIKE.
    kernel: str = ""
    machine: str = ""
    boot_options: str = ""
    cpu: str = ""
    container: str | None = None
    scheduler: str | None = None
    wsl: Wsl | None = None
    variables: dict[str, str] = {}
    gpus: tuple[PciGpu, ...] = ()
    has_by_path: bool = False
    hang_log: tuple[str, ...] = ()
    libraries: dict[str, str] = {}  # Where the loader finds the driver stack's libraries.
    library_path: dict[str, str] = {}  # LD_LIBRARY_PATH's entries, and where their links lead.
    other_runtimes: dict[str, str | None] = {}  # Those found but not tested, with their versions.
    local_environment: str | None = None  # An inactive ./.venv that has a runtime.
    packages: dict[str, str] = {}
    tools: dict[str, str] = {}  # Output of the commands that issue templates ask for.
    not_collected: tuple[str, ...] = ()


class Linkage(Fact, frozen=True, kw_only=True):
    """What the dynamic loader makes of one file, without running it."""

    path: str
    resolved: dict[str, str | None] = {}
    problems: tuple[str, ...] = ()


class ProgramRun(Fact, frozen=True, kw_only=True):
    devices_visible: bool
    status: int | None  # None when it ran out of time.
    signal: str | None = None
    loaded_sycl: bool = False
    reached_main: bool | None = None  # None when the loader's log does not say.
    drivers_loaded: tuple[str, ...] = ()  # With any of these, a device may have been visible.
    output: str = ""


class Program(Fact, frozen=True, kw_only=True):
    path: str
    needs: str | None = None  # The libsycl soname.
    mislabelled: str | None = None  # The soname of the file found under that name, if it is another.
    damaged: tuple[str, ...] = ()  # Libraries that it would load and that are cut short or corrupt.
    targets: tuple[str, ...] = ()
    ip_versions: tuple[str, ...] = ()
    stripped: bool = False
    has_onedpl_policy: bool = False
    runs: tuple[ProgramRun, ...] = ()


class Pasted(Fact, frozen=True, kw_only=True):
    formats: tuple[str, ...] = ()
    variables: dict[str, str] = {}
    excerpts: dict[str, str] = {}  # For each pattern that was looked for and found, its first line.
    error_codes: tuple[str, ...] = ()
    shortened: bool = False
    complete: bool = False  # There is a listing that would show every device.
    gpus_appeared: bool = False  # An earlier listing in the text has no GPU, and the last has.


class Snapshot(Fact, frozen=True, kw_only=True):
    runtimes: tuple[Runtime, ...] = ()
    devices: tuple[Device, ...] = ()
    hidden_devices: tuple[Device, ...] = ()
    driver_only_devices: tuple[Device, ...] = ()
    stand_ins: tuple[Device, ...] = ()
    assumed_gpus: tuple[str, ...] = ()
    host: Host = Host()
    icds: tuple[Icd, ...] = ()
    linkages: tuple[Linkage, ...] = ()
    trials: tuple[Trial, ...] = ()
    program: Program | None = None
    pasted: Pasted | None = None

    @property
    def all_devices(self) -> tuple[Device, ...]:
        """Whether or not SYCL lists them. Stand-ins do not count."""
        return (*self.devices, *self.hidden_devices, *self.driver_only_devices)
