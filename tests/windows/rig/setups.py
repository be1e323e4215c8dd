"""Every Windows set-up that the lab builds, healthy and broken, with what syclcheck must say of it.

The lab's tests run each one live. `make record-windows` saves the facts of each, for the unit tests.
"""

from collections.abc import Callable
from dataclasses import dataclass

from tests.windows.rig.machine import CPU_DRIVER, HOME, PYTHON, SYSTEM32, TOOLS, Machine

A770 = 0x56A0
DRIVER_STORE = rf"{SYSTEM32}\DriverStore\FileRepository\iigd_dch.inf_amd64_0123456789abcdef"
TOOLKIT = r"C:\Program Files (x86)\Intel\oneAPI"
PROGRAM_FOLDER = rf"{HOME}\apps\llama"
USER_BASE = rf"{HOME}\AppData\Roaming\Python"
PROGRAM = rf"{PROGRAM_FOLDER}\platforms.exe"
PROBE = ("probe",)
WHERE_SYCLCHECK_IS = b"P:\\src\nL:\\python\\Lib\\site-packages\n"


@dataclass(frozen=True)
class Setup:
    build: Callable[[Machine], None]
    problems: list[tuple[str, str]]  # Each check that warns, fails or cannot tell, with its status.
    names: tuple[str, ...]  # The first finding says each of these.
    command: tuple[str, ...]
    control: str | None  # "dpctl", "dpnp" or "program": it must work exactly if syclcheck exits with 0.
    mended_by_commands: bool  # Pasting the first finding's commands into cmd leaves no failure.

    @property
    def arguments(self):
        return self.command[0], "--format", "json", *self.command[1:]


SETUPS: dict[str, Setup] = {}


def setup(problems="", *names, command=PROBE, control=None, mended_by_commands=False):
    """`problems` is written as "check:status check:status"."""

    def add(build):
        pairs = [tuple(problem.split(":")) for problem in problems.split()]
        SETUPS[build.__name__.replace("_", "-")] = Setup(build, pairs, names, command, control, mended_by_commands)
        return build

    return add


def toolkit(machine, on_path=("compiler", "umf")):
    """2025.3.2's files, laid out as the installer does."""
    compiler = machine.copy(r"L:\sycl-2025.3.2\Library\bin", rf"{TOOLKIT}\compiler\2025.3\bin")
    for library in ("umf.dll", "libhwloc-15.dll"):
        machine.copy(rf"{compiler}\{library}", rf"{TOOLKIT}\umf\latest\bin\{library}")
        machine.remove(rf"{compiler}\{library}")
    machine.write(rf"{TOOLKIT}\setvars.bat", rf'@set "PATH={compiler};{TOOLKIT}\umf\latest\bin;%PATH%"'.encode())
    folders = {"compiler": compiler, "umf": rf"{TOOLKIT}\umf\latest\bin"}
    machine.path += [folders[name] for name in on_path]
    return compiler


def program(machine, with_runtime):
    if with_runtime:
        machine.copy(r"L:\sycl-2025.3.2\Library\bin", PROGRAM_FOLDER)
    machine.copy(rf"{TOOLS}\platforms.exe", PROGRAM)


def faulty_driver(machine, fault):
    machine.unregister_cpu()
    machine.register(rf"{TOOLS}\faulty_icd.dll")
    machine.variables |= {"LAB_REAL_ICD": CPU_DRIVER, "LAB_FAULT": fault}


def graphics_driver(machine, version="32.0.101.8132"):
    """Its values, and files that stand in for it. Wine's loaders find no GPU whatever the registry says."""
    level_zero = machine.copy(rf"{TOOLS}\stand-ins\ze_loader.dll", rf"{DRIVER_STORE}\ze_intel_gpu64.dll")
    machine.copy(rf"{TOOLS}\stand-ins\ze_loader.dll", rf"{SYSTEM32}\ze_loader.dll")
    return {"DriverVersion": version, "InfPath": "oem7.inf", "LevelZeroDriverPath": level_zero}


def with_a770(machine, driver, **settings):
    machine.activate("sycl-2025.1.0")
    machine.plug_in(A770, "Intel(R) Arc(TM) A770 Graphics", driver, **settings)


def with_the_extra(machine):
    """As after `pip install '.[runtime]'` on a machine that has no driver."""
    extra = machine.copy(r"L:\dpctl-2026", rf"{HOME}\extra")
    for library in machine.file(r"L:\cpu\Library\bin").iterdir():
        machine.copy(rf"L:\cpu\Library\bin\{library.name}", rf"{extra}\Library\bin\{library.name}")
    machine.write(rf"{extra}\Lib\site-packages\syclcheck.pth", WHERE_SYCLCHECK_IS)
    machine.python = rf"{extra}\Scripts\python.exe"
    machine.unregister_cpu()
    machine.remove(rf"{SYSTEM32}\opencl.dll")


# Healthy


@setup(control="dpctl")
def wheel(machine):
    machine.activate("dpctl-2026")


@setup("device0-only-build:warn", "built for stand-in:0 alone", control="dpctl")
def wheel_of_2025(machine):
    machine.activate("dpctl-2025")


@setup(control="dpctl")
def conda(machine):
    """Its own Python brings the C++ library, so the system needs none."""
    prefix = machine.copy(r"L:\conda", rf"{HOME}\miniforge3")
    for folder in (r"Lib\site-packages", r"Library\bin"):
        for path in machine.file(rf"L:\dpctl-2026\{folder}").iterdir():
            machine.copy(rf"L:\dpctl-2026\{folder}\{path.name}", rf"{prefix}\{folder}\{path.name}")
    machine.remove(rf"{SYSTEM32}\msvcp140.dll")
    machine.variables["CONDA_PREFIX"], machine.users_python = prefix, rf"{prefix}\python.exe"
    machine.path += [prefix, rf"{prefix}\Library\bin"]


@setup(control="dpctl")
def untidy(machine):
    """Another release and odd entries on PATH, and a path with a space and an umlaut."""
    machine.activate("dpctl-2026", at=rf"{HOME}\Büro (alt)\venv")
    machine.path += [r"C:\gone", '"C:\\in quotes"', "."]
    toolkit(machine)


@setup(control="dpctl")
def opencl_loader_beside_the_runtime(machine):
    machine.copy(rf"{SYSTEM32}\opencl.dll", rf"{machine.activate('dpctl-2026')}\OpenCL.dll")
    machine.remove(rf"{SYSTEM32}\opencl.dll")


@setup("old-visual-cpp:warn", "msvcp140.dll is 14.29", control="dpctl")
def old_visual_cpp(machine):
    """Intel's runtime works with it, and so does most of dpctl."""
    machine.activate("dpctl-2026")
    machine.copy(r"L:\old-visual-cpp\msvcp140.dll", rf"{SYSTEM32}\msvcp140.dll")


@setup(command=("app", "--run", "dpnp"), control="dpnp")
def dpnp(machine):
    machine.activate("dpnp")


@setup()
def toolkit_on_path(machine):
    toolkit(machine)


@setup(command=("app", PROGRAM_FOLDER), control="program")
def programs_own_folder(machine):
    program(machine, with_runtime=True)


@setup(command=("app", PROGRAM_FOLDER), control="program")
def program_with_a_private_assembly(machine):
    shared = machine.copy(r"L:\sycl-2025.3.2\Library\bin", rf"{PROGRAM_FOLDER}\app.shared")
    files = "".join(f"<file name='{path.name}'/>" for path in machine.file(shared).glob("*.dll"))
    identity = "<assemblyIdentity type='win32' name='app.shared' version='1.0.0.0'/>"
    manifest = f"<assembly xmlns='urn:schemas-microsoft-com:asm.v1' manifestVersion='1.0'>{identity}{files}</assembly>"
    machine.write(rf"{shared}\app.shared.manifest", manifest.encode())
    machine.copy(rf"{TOOLS}\with-assembly.exe", PROGRAM)


@setup()
def runtime_extra(machine):
    with_the_extra(machine)


@setup(command=(*PROBE, "--runtime", r"L:\sycl-2025.1.0"))
def named_runtime(machine):
    pass


# A DLL is missing, or the wrong one wins


@setup("missing-library:fail", "MSVCP140.dll", "Visual C++ redistributable", control="dpctl")
def no_visual_cpp(machine):
    machine.activate("dpctl-2026")
    machine.remove(rf"{SYSTEM32}\msvcp140.dll")


@setup("runtime-not-found:fail", "MSVCP140.dll", "Visual C++ redistributable")
def no_visual_cpp_but_in_syclchecks_python(machine):
    machine.activate("sycl-2025.3.2")
    machine.remove(rf"{SYSTEM32}\msvcp140.dll")
    machine.python, machine.variables["PYTHONPATH"] = r"L:\conda\python.exe", r"P:\src;L:\python\Lib\site-packages"


@setup("missing-library:fail", "libmmd.dll", "intel-cmplr-lib-rt", control="dpctl", mended_by_commands=True)
def no_libmmd(machine):
    """One on PATH does not help Python."""
    machine.remove(rf"{machine.activate('dpctl-2026')}\libmmd.dll")
    machine.copy(r"L:\dpctl-2026\Library\bin\libmmd.dll", rf"{HOME}\bin\libmmd.dll")
    machine.path.append(rf"{HOME}\bin")


@setup("missing-library:fail", "ur_loader.dll", "intel-cmplr-lib-ur", control="dpctl", mended_by_commands=True)
def no_ur_loader(machine):
    machine.remove(rf"{machine.activate('dpctl-2025')}\ur_loader.dll")


@setup("missing-library:fail", "sycl9.dll is cut short", "intel-sycl-rt==2026.2.1", control="dpctl")
def runtime_cut_short(machine):
    library = rf"{machine.activate('dpctl-2026')}\sycl9.dll"
    machine.write(library, machine.file(library).read_bytes()[: 2**20])


@setup("missing-library:fail", "libmmd.dll is not a 64-bit DLL", control="dpctl")
def libmmd_of_32_bits(machine):
    machine.copy(rf"{TOOLS}\32-bit.dll", rf"{machine.activate('dpctl-2026')}\libmmd.dll")


@setup(
    "missing-library:fail device0-only-build:warn",
    r"dpctl\sycl8.dll",
    "lacks a function",
    control="dpctl",
    mended_by_commands=True,
)
def stray_runtime_beside_dpctl(machine):
    """A copy of 2024's, renamed as people do when a DLL is missing."""
    machine.activate("dpctl-2025")
    for old, new in (("sycl7", "sycl8"), ("pi_win_proxy_loader",) * 2, ("ur_loader",) * 2):
        machine.copy(rf"L:\sycl-2024.2.1\Library\bin\{old}.dll", rf"{HOME}\venv\Lib\site-packages\dpctl\{new}.dll")


@setup("missing-library:fail", "sycl9.dll", "add_dll_directory", control="dpctl")
def wheels_in_a_system_python(machine):
    """dpctl tells Windows of the wheels' folder only in a virtual environment."""
    prefix = machine.copy(r"L:\python", rf"{HOME}\Python312")
    for folder in (r"Lib\site-packages\dpctl", r"Lib\site-packages\dpctl-0.22.1.dist-info"):
        machine.copy(rf"L:\dpctl-2026\{folder}", rf"{prefix}\{folder}")
    # This Python is conda's at heart, and would look in its own Library\bin, so the runtime is only on PATH.
    machine.path += [prefix, machine.copy(r"L:\dpctl-2026\Library\bin", rf"{HOME}\oneapi\bin")]
    machine.users_python = rf"{prefix}\python.exe"


@setup(
    "missing-library:fail package-run:fail",
    *("mkl_sycl_blas.6.dll", "onemkl-sycl-blas"),
    command=("app", "--run", "dpnp"),
    mended_by_commands=True,
)
def dpnp_without_blas(machine):
    machine.remove(rf"{machine.activate('dpnp')}\mkl_sycl_blas.6.dll")


@setup("old-visual-cpp:fail", "msvcp140.dll is 14.29", "dpnp", control="dpnp")
def dpnp_with_an_old_visual_cpp(machine):
    machine.activate("dpnp")
    machine.copy(r"L:\old-visual-cpp\msvcp140.dll", rf"{SYSTEM32}\msvcp140.dll")


@setup("adapter-dependency:fail", "OpenCL.dll", "graphics driver", control="dpctl")
def no_opencl_loader(machine):
    machine.activate("dpctl-2026")
    machine.remove(rf"{SYSTEM32}\opencl.dll")


@setup("adapter-dependency:fail", "pi_opencl.dll needs OpenCL.dll")
def no_opencl_loader_for_2024(machine):
    machine.activate("sycl-2024.2.1")
    machine.remove(rf"{SYSTEM32}\opencl.dll")


@setup("adapter-dependency:fail", "lacks ur_adapter_opencl.dll", control="dpctl")
def no_adapter(machine):
    machine.remove(rf"{machine.activate('dpctl-2025')}\ur_adapter_opencl.dll")


@setup(
    "runtime-not-found:fail",
    "sycl8.dll",
    "setvars.bat",
    command=("app", PROGRAM),
    control="program",
    mended_by_commands=True,
)
def program_with_no_setvars(machine):
    program(machine, with_runtime=False)
    toolkit(machine, on_path=())


@setup("runtime-not-found:fail", "ur_win_proxy_loader.dll", "not whole", command=("app", PROGRAM), control="program")
def program_with_half_a_runtime(machine):
    """libsycl takes its proxy loader only from beside it, whatever PATH has."""
    program(machine, with_runtime=False)
    machine.copy(r"L:\sycl-2025.3.2\Library\bin\sycl8.dll", rf"{PROGRAM_FOLDER}\sycl8.dll")
    machine.path.append(machine.copy(r"L:\sycl-2025.3.2\Library\bin", rf"{HOME}\old"))


@setup("missing-library:fail", "platforms.exe needs sycl8.dll", command=("app", rf"{HOME}\apps"), control="program")
def program_beside_another_that_has_the_runtime(machine):
    machine.copy(r"L:\sycl-2025.3.2\Library\bin", rf"{HOME}\apps")
    machine.copy(rf"{TOOLS}\platforms.exe", rf"{HOME}\apps\other.exe")
    machine.copy(rf"{TOOLS}\platforms.exe", PROGRAM)


@setup("missing-library:fail", "_sycl_queue", "is cut short", "dpctl==0.22.1", control="dpctl")
def extension_cut_short(machine):
    machine.activate("dpctl-2026")
    extension = rf"{HOME}\venv\Lib\site-packages\dpctl\_sycl_queue.cp312-win_amd64.pyd"
    machine.write(extension, machine.file(extension).read_bytes()[:5000])


def for_the_user(machine):
    """As `pip install --user dpctl` leaves it."""
    machine.copy(r"L:\dpctl-2026\Lib\site-packages", rf"{USER_BASE}\Python312\site-packages")
    machine.copy(r"L:\dpctl-2026\Library", rf"{USER_BASE}\Library")


@setup(
    "missing-library:fail package-run:fail",
    "add_dll_directory",
    "Roaming",
    command=("app", "--run", "dpctl"),
    control="dpctl",
)
def dpctl_for_the_user(machine):
    for_the_user(machine)
    machine.path.append(PYTHON)
    machine.users_python = rf"{PYTHON}\python.exe"


@setup("missing-library:fail", "add_dll_directory", "Roaming", control="dpctl")
def dpctl_for_the_user_seen_from_a_venv(machine):
    for_the_user(machine)
    machine.activate("empty")
    settings = machine.file(rf"{HOME}\venv\pyvenv.cfg").read_bytes()
    machine.write(rf"{HOME}\venv\pyvenv.cfg", settings.replace(b"packages = false", b"packages = true"))


@setup("missing-library:fail", "intelocl64.dll needs tbb12.dll", control="dpctl")
def cpu_driver_without_tbb(machine):
    machine.activate("dpctl-2026")
    folder = machine.copy(r"L:\cpu\Library\bin", r"C:\Intel\cpu")
    machine.remove(rf"{folder}\tbb12.dll")
    machine.unregister_cpu()
    machine.register(rf"{folder}\intelocl64.dll")


@setup("runtime-not-found:fail", r"game\libmmd.dll", "is cut short", mended_by_commands=True)
def broken_copy_first_on_path(machine):
    machine.write(rf"{HOME}\game\libmmd.dll", b"")
    machine.path.append(rf"{HOME}\game")
    toolkit(machine)


@setup("runtime-not-found:warn", "not active", mended_by_commands=True)
def toolkit_not_active(machine):
    toolkit(machine, on_path=())


@setup("", "No SYCL runtime was found", "setvars.bat")
def no_runtime(machine):
    pass


# OpenCL drivers


@setup("devices-found:fail", "no driver is installed", control="dpctl")
def no_driver(machine):
    machine.activate("dpctl-2025")
    machine.unregister_cpu()


@setup("duplicate-icd:fail", r"C:\Intel\gone\intelocl64.dll", "does not exist", control="dpctl")
def stale_registration(machine):
    machine.activate("dpctl-2026")
    machine.unregister_cpu()
    machine.register(r"C:\Intel\gone\intelocl64.dll")


@setup("unregistered-icd:fail", "is not registered", control="dpctl", mended_by_commands=True)
def cpu_driver_from_pip(machine):
    folder = machine.activate("dpctl-2026")
    for library in machine.file(r"L:\cpu\Library\bin").iterdir():
        machine.copy(rf"L:\cpu\Library\bin\{library.name}", rf"{folder}\{library.name}")
    machine.unregister_cpu()


@setup("elevated-process:fail", "administrator", "OCL_ICD_FILENAMES", control="dpctl")
def variable_as_administrator(machine):
    machine.is_elevated = True
    machine.activate("dpctl-2026")
    machine.unregister_cpu()
    machine.variables["OCL_ICD_FILENAMES"] = CPU_DRIVER


@setup("elevated-process:error", "cannot use its own CPU driver", "administrator")
def runtime_extra_as_administrator(machine):
    machine.is_elevated = True
    with_the_extra(machine)


@setup("icd-crash:fail", "faulty_icd.dll crashes", "access violation", control="dpctl", mended_by_commands=True)
def driver_that_crashes_listings(machine):
    machine.activate("dpctl-2026")
    machine.register(rf"{TOOLS}\faulty_icd.dll")
    machine.variables |= {"LAB_REAL_ICD": CPU_DRIVER, "LAB_FAULT": "list-crash"}


@setup("context-build:fail", "The driver crashes", "an access violation in faulty_icd.dll", control="dpctl")
def driver_that_crashes_builds(machine):
    machine.activate("dpctl-2026")
    faulty_driver(machine, "build-crash")


@setup("context-build:fail", "The driver crashes", "an abort", command=(*PROBE, "--select", "context-build"))
def driver_that_aborts(machine):
    machine.activate("sycl-2025.3.2")
    faulty_driver(machine, "build-abort")


# The environment


@setup("device-selector:fail", "ONEAPI_DEVICE_SELECTOR", control="dpctl", mended_by_commands=True)
def malformed_selector(machine):
    """libsycl throws, and its message is the evidence."""
    machine.activate("dpctl-2026")
    machine.variables["ONEAPI_DEVICE_SELECTOR"] = "gpu"


@setup("letters-in-path:fail", "Code page 1252 lacks", control="dpctl")
def path_in_another_alphabet(machine):
    machine.activate("dpctl-2026", at=r"C:\users\Иван\venv")


@setup(control="dpctl")
def temporary_folder_in_another_alphabet(machine):
    machine.activate("dpctl-2026", at=r"C:\envs\venv")
    machine.write(r"C:\users\Иван\Temp\empty", b"")
    machine.set_values(r"HKCU\Environment", TEMP=r"C:\users\Иван\Temp", TMP=r"C:\users\Иван\Temp")
    assert "1048" in machine.check(machine.python, "-c", "import tempfile; print(*map(ord, tempfile.gettempdir()))")


@setup("devices-found:fail device0-only-build:warn", "no driver is installed")
def runtime_with_no_driver_beside_the_extra(machine):
    """The extra's CPU driver is lent to it, so that the defect still shows."""
    with_the_extra(machine)
    machine.activate("sycl-2025.0.5")


@setup("environment:fail context-build:fail", "SYCL_PROGRAM_COMPILE_OPTIONS", mended_by_commands=True)
def variable_that_breaks_builds(machine):
    machine.activate("sycl-2025.3.2")
    machine.variables["SYCL_PROGRAM_COMPILE_OPTIONS"] = "-no-such-option"


# GPUs, as the registry describes them


@setup("windows-driver:fail", "it has no driver", command=("list",))
def gpu_with_no_driver(machine):
    with_a770(machine, None)


@setup("windows-driver:fail", "Basic Display Adapter", command=("list",))
def gpu_on_the_basic_driver(machine):
    with_a770(machine, {"DriverVersion": "10.0.26100.1", "InfPath": "display.inf"}, Service="BasicDisplay")


@setup("windows-driver:fail", "disabled in Device Manager", command=("list",))
def disabled_gpu(machine):
    with_a770(machine, graphics_driver(machine), ConfigFlags=1)


@setup("windows-driver:fail", "31.0.101.3959, is older than", command=("list",))
def gpu_on_an_old_driver(machine):
    with_a770(machine, graphics_driver(machine, "31.0.101.3959"))


@setup("windows-driver:fail", "ze_intel_gpu64.dll, which is gone", command=("list",))
def gpu_with_a_stale_registration(machine):
    with_a770(machine, graphics_driver(machine))
    machine.remove(DRIVER_STORE)


@setup("devices-found:error", "found no cause", command=("list",))
def gpu_missing_for_no_known_reason(machine):
    with_a770(machine, graphics_driver(machine))
