"""The machine, as far as it can be seen with no driver loaded."""

from __future__ import annotations

from ..knowledge.systems import LINUX, WINDOWS, Conventions
from .fact import Fact


class DeviceNode(Fact, frozen=True, kw_only=True):
    path: str
    error: str | None = None  # The errno name from opening it.
    mode: str | None = None
    gid: int | None = None
    group: str | None = None
    joined_since_login: bool = False


class RegisteredDriver(Fact, frozen=True, kw_only=True):
    path: str
    exists: bool


class DisplayDriver(Fact, frozen=True, kw_only=True):
    """What Windows knows of a GPU's driver."""

    driver_version: str | None = None
    is_basic: bool = False  # Microsoft's stand-in, which draws the desktop and cannot compute.
    problem_code: int | None = None  # As Device Manager shows it.
    opencl: RegisteredDriver | None = None
    level_zero: RegisteredDriver | None = None


class PciGpu(Fact, frozen=True, kw_only=True):
    address: str  # Where Windows does not tell it, a name such as adapter-0.
    vendor_id: int
    device_id: int
    name: str
    revision: str | None = None
    driver: str | None = None  # The kernel's. On Windows it is None unless it is the maker's own, and is running.
    virtual_function: bool = False
    bar_size: int | None = None
    nodes: tuple[DeviceNode, ...] = ()
    has_core_dump: bool = False
    missing_firmware: str | None = None  # The file that the kernel needs to start it.
    display: DisplayDriver | None = None  # On Windows.

    @property
    def label(self) -> str:
        return f"{self.name} at {self.address}" if ":" in self.address else self.name

    @property
    def can_be_opened(self) -> bool:
        return bool(self.nodes) and not any(node.error for node in self.nodes)


class Wsl(Fact, frozen=True, kw_only=True):
    missing: tuple[str, ...] = ()
    has_intel_driver: bool = False


class Host(Fact, frozen=True, kw_only=True):
    system: str = ""
    distribution: tuple[str, ...] = ()  # os-release's ID, then its ID_LIKE.
    releases: tuple[str, ...] = ()  # Its VERSION_ID, and its own and its parent's code names.
    kernel: str = ""
    machine: str = ""
    can_drive_sycl: bool = True  # Whether syclcheck's binding to libsycl fits this system and processor.
    shell: str = "bash"  # The one that commands are written for.
    is_windows: bool = False
    code_page: int | None = None  # On Windows, that of programs which do not use Unicode.
    is_root: bool = False  # On Windows: run as administrator.
    boot_options: str = ""
    cpu: str = ""
    container: str | None = None
    flatpak_id: str | None = None
    scheduler: str | None = None
    wsl: Wsl | None = None
    variables: dict[str, str] = {}
    gpus: tuple[PciGpu, ...] = ()
    has_by_path: bool = False
    firmware_log: tuple[str, ...] = ()
    hang_log: tuple[str, ...] = ()
    libraries: dict[str, str] = {}  # Where the loader finds the driver stack's libraries.
    library_path: dict[str, str] = {}  # LD_LIBRARY_PATH's entries, or on Windows PATH's, and where their links lead.
    other_runtimes: dict[str, str | None] = {}  # Those found but not tested, with their versions.
    local_environment: str | None = None  # An inactive ./.venv that has a runtime.
    packages: dict[str, str] = {}
    tools: dict[str, str] = {}  # Output of the commands that issue templates ask for.
    not_collected: tuple[str, ...] = ()

    @property
    def conventions(self) -> Conventions:
        return WINDOWS if self.is_windows else LINUX
