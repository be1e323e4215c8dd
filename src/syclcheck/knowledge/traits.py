"""What a text can show of the machine and the program that it comes from, and the words that show it.

The patterns are written as messages/message.py describes.
"""

from __future__ import annotations

from enum import Enum


class Trait(str, Enum):
    """The values are shown to users, and saved in reports."""

    WINDOWS = "Windows"
    LINUX = "Linux"
    WSL = "WSL"
    CONTAINER = "a container"
    FLATPAK = "Flatpak"
    CONDA = "conda"
    TOOLKIT = "a oneAPI toolkit"
    ROOT = "root"
    XPU_BUILD = "the XPU build of PyTorch"

    INTEL = "an Intel GPU"
    NVIDIA = "an NVIDIA GPU"
    AMD = "an AMD GPU"
    CARD = "an Intel card"
    IGPU = "integrated graphics"
    OLD_IGPU = "graphics from before Gen12"
    XE2 = "an Xe2 or later GPU"
    SEVERAL_GPUS = "several GPUs"

    SYCL = "SYCL"  # Or the drivers that it uses on Intel's GPUs.
    MAY_BE_SYCL = "no other way to a GPU"  # People explain a text because they suspect SYCL.
    ADAPTIVECPP = "AdaptiveCpp"
    V2_ADAPTER = "the Level Zero V2 adapter"
    CUDA = "CUDA"
    ROCM = "ROCm"
    VULKAN = "Vulkan"
    DIRECTML = "DirectML"

    PYTORCH = "PyTorch"
    OTHER_TORCH_BUILD = "a build of PyTorch for other hardware"
    WANTS_XPU = "a package for Intel GPUs"
    TRITON = "Triton"
    VLLM = "vLLM"
    LLAMA_CPP = "llama.cpp"
    BLENDER = "Blender"
    OIDN = "Open Image Denoise"
    DPCTL = "dpctl"

    ERROR = "an error"
    CRASH = "a crash"
    DRIVER_ABORT = "an abort in the GPU driver"
    NO_DEVICE = "no device"
    AT_WORK = "work on a device"  # So the search for devices was over.
    AT_START = "a step before main"
    LISTING_TOOL = "a tool that only lists devices"
    WITH_SUDO = "a listing with sudo"
    FILTERED = "a filter on devices"
    GPU_LISTED = "a listed GPU"
    ON_LEVEL_ZERO = "a GPU on Level Zero"
    ON_OPENCL = "an Intel GPU on OpenCL"
    KERNEL_DRIVES_GPU = "a running kernel driver"


OTHER_STACKS = (Trait.CUDA, Trait.ROCM, Trait.VULKAN, Trait.DIRECTML)
# The rest only steer the ranking.
WORTH_TELLING = (
    *(Trait.WINDOWS, Trait.LINUX, Trait.WSL, Trait.CONTAINER, Trait.FLATPAK, Trait.CONDA),
    *(Trait.INTEL, Trait.NVIDIA, Trait.AMD, Trait.ADAPTIVECPP),
    *(Trait.PYTORCH, Trait.VLLM, Trait.LLAMA_CPP, Trait.BLENDER, Trait.OIDN, Trait.DPCTL),
)

# Surest first. A system's own word for itself outranks the paths in a text, which may be from a manual or a build host.
SYSTEMS = (
    {
        Trait.WSL: r"microsoft-standard|\bWSL ?2?\b|/mnt/[c-f]/\w|/usr/lib/wsl|/dev/dxg|libdxcore\.so|dxgkio_|wsl\.exe",
    },
    {
        Trait.WINDOWS: r"OS ?: Microsoft Windows|\bWindows-1[01]-|platform: Windows|system=Windows|MSC v\.\d{4}",
        Trait.LINUX: r"\bLinux-\d+\.\d|GNU/Linux|Linux version \d|OS ?: (Ubuntu|Debian|Fedora|Arch|Rocky|Red Hat)",
    },
    {
        Trait.WINDOWS: r"\b[a-z]:(\\|\\\\|/Users/|/Program|/actions-)\w|WinError|DLL load failed|\w\.(dll|pyd)\b"
        r"|0xc0000[0-4]\w\w\b|-10737\d{5}\b|\b32212\d{5}\b|access violation|(?-i:Device Manager)|PowerShell"
        r"|Basic Display Adapter|Windows has stopped|Faulting module",
        Trait.LINUX: r"\w\.so\b|core dumped|/dev/dri|\b(i915|xe)[ -]0000:|\bsudo |\bdmesg\b|lspci|driver in use:"
        r"|terminate called|\bSIG(SEGV|ABRT|BUS)\b|Segmentation fault from GPU",
    },
    {
        Trait.WINDOWS: r"\w\.exe\b|\.bat\b|(\w\w|\.\.)\\\w+\\\w+[\\.]\w|\b[23]\d\.\d+\.10[01]\.\d{4}\b",
        Trait.LINUX: r"(^|[\s\"'(:])/(home|usr|opt|root|tmp|etc|proc|sys|srv|app)/|lib/python3\.\d+/|\w@[\w.-]+:[~/]"
        r"|VGA compatible controller|Segmentation fault"
        r"|\$ (\./|sycl-ls|clinfo|python)|os_interface/linux|\.sh\b|NEO \[2\d\.\d\d\.\d{5}",
    },
)

SHOWN_BY = {
    Trait.CONTAINER: r"\bdocker|\bpodman|kubernetes|kubectl|apptainer|singularity|\blxc\b|root@[0-9a-f]{12}\b"
    r"|\b(in|inside) (the|a|my|this) container|/opt/venv/",
    Trait.FLATPAK: r"flatpak|/\.var/app/|org\.freedesktop\.Platform",
    Trait.CONDA: r"conda[\d/\\ _-]|miniforge|mambaforge|micromamba",
    Trait.TOOLKIT: r"setvars|oneAPI environment init|oneapi[/\\](compiler|mkl|20\d\d)|/opt/intel/",
    Trait.ROOT: r"\broot@\w",
    Trait.INTEL: r"Intel(\(R\))? (Corporation )?(Arc|Iris|U?HD Graphics|Graphics|Data Center GPU)|\b(i915|xe) 0000:",
    Trait.NVIDIA: r"GeForce|Quadro|\bTesla [A-Z]\d|NVIDIA (RTX|[AHLVB]\d|Corporation)|CUDA BACKEND|(PI|UR) CUDA ERROR"
    r"|cuda backend failed|<CUDA>|nvptx64",
    Trait.AMD: r"Radeon (RX|Pro|VII|R9|Vega|\d)|\bInstinct\b|\bgfx\d{2,3}[0-9a-f]\b|HIP BACKEND|(PI|UR) HIP ERROR"
    r"|hip backend failed|<HIP>|amdgcn|AMD Accelerated Parallel|Requires AMD GPU|by GPU node-",
    Trait.CARD: r"Arc(\(TM\))? (Pro )?(A\d\d|B[5-9]\d)|\bA[357][1578]0M?\b|\bB(5[78]0|[567]0)\b|\bDG2\b"
    r"|Battlemage|GPU (Max|Flex)|\[0x(56[9a-c]|e2[0-2])\w\]",
    Trait.IGPU: r"UHD Graphics|\bIris\b|\biGPU|Arc(\(TM\))? (Graphics|1[34]0[TV])",
    Trait.OLD_IGPU: r"HD Graphics P?[56]\d\d\b|Iris(\(R\))? Plus|(Gemini|Coffee|Comet|Kaby|Sky|Jasper|Whiskey|Apollo)"
    r" ?Lake",
    Trait.XE2: r"\bB(5[78]0|[567]0)\b|Battlemage|\bBMG\b|Lunar ?Lake|Panther ?Lake|\b1[34]0V\b|\b(0x)?e2[012]\w\b",
    Trait.SEVERAL_GPUS: r"\b(dual|two|2x|[2-8] ?x|multi).?(intel )?(arc|gpus?\b|[ab]\d\d)|tensor.parallel|xpu:[1-9]"
    r"|\bSYCL[1-9]\b|level_zero:\d,\d|split.mode|second (gpu|card)",
    # Not a bare "XPU" or "MKL", which the collect_env of every PyTorch has.
    Trait.SYCL: r"sycl(\b|\d|_)|4sycl|CCL_(ERROR|WARN)|level.?zero|libze_|ze_loader|(?-i:\bze[A-Z][a-z]+[A-Z]|zeInit)"
    r"|\b(PI_ERROR|[UZ][RE]_RESULT)_|libur_"
    r"|dpctl|\bdpnp|\bdpc\+\+|\bdpcpp|\bicpx\b|oneapi[/\\_-]|\boneAPI (device|error|driver|toolkit|20\d\d)|=oneapi\b"
    r"|intel.extension.for.pytorch|intel-ext-pt"
    r"|\bipex|\+xpu|torch[./\\]xpu|(c10|torch|_C\.)_xpu|xpu:\d|[=(]['\"]xpu['\"]|\bxpu-smi|triton.xpu"
    r"|backends[/\\]+intel|compute.runtime|OpenCL \d\.\d NEO|intel-opencl|libigdrcl",
    Trait.ADAPTIVECPP: r"AdaptiveCpp|hipSYCL|\bacpp\b|OpenSYCL",
    Trait.V2_ADAPTER: r"Level-Zero V2|level_zero[_/]v2",
    Trait.CUDA: r"CUDA (error|out of memory|driver version is)|CUDA_ERROR_|cudaError[A-Z]|CUBLAS_STATUS|CUDNN_STATUS"
    r"|NCCL error|ggml_cuda_|with CUDA enabled|no NVIDIA driver|(cuda|cudnn|nvrtc|cublas)\w*\.(dll|so)|No CUDA GPUs",
    Trait.ROCM: r"HIP (error|out of memory)|hipError[A-Z]|HSA_STATUS|rocBLAS|ROCm error|\+rocm|_hip\.(dll|so)|amdhip64"
    r"|Requires AMD GPU|by GPU node-|rocm-(lib|hip|runtime)|miopenStatus",
    Trait.VULKAN: r"VK_ERROR_|\bvk::|ggml_vulkan|ggml_vk_",
    Trait.DIRECTML: r"DirectML|privateuseone",
    Trait.PYTORCH: r"pytorch|\btorch\b|\bXPU\b",
    Trait.OTHER_TORCH_BUILD: r"(\btorch|pytorch version)[\s:=-]+\d[\w.]*\+(cu\d|cpu|rocm)"
    r"|CUDA used to build PyTorch ?: \d",
    Trait.XPU_BUILD: r"\d\+xpu|XPU used to build PyTorch ?: \d",
    Trait.WANTS_XPU: r"intel-ext-pt-gpu|(IPEX version|intel.extension.for.pytorch)[\s:=-]+\d[\w.]*\+xpu",
    Trait.TRITON: r"triton|inductor|torch\.compile",
    Trait.VLLM: r"\bvllm",
    Trait.LLAMA_CPP: r"llama[._-](cpp|cli|server|bench|model|context)|\bggml|ollama",
    Trait.BLENDER: r"\bblender|for Cycles",
    Trait.OIDN: r"\boidn|OpenImageDenoise",
    Trait.DPCTL: r"\bdpctl|\bdpnp",
    Trait.CRASH: r"Segmentation fault|SIG(SEGV|BUS)|segfault|access violation|\b(0x)?c0000005\b|-1073741819|3221225477"
    r"|\bSEGV\b|received signal SIG|exit (code|status):? 139\b",
    Trait.AT_WORK: r"SYCL\d+ (\w+ )?buffer size|offloaded \d+/\d+ layers|\d ?(it/s|s/it|tokens/s)|Loading checkpoint"
    r"|\bin (forward|backward|generate)\b|Running on\b|\bxpu:\d|Requested to load|ggml_backend_sycl_(buffer|graph)"
    r"|handler::finalize|::submit|Enqueue[A-Z]",
    Trait.AT_START: r"__cxx_global_var_init|_GLOBAL__sub_I|__static_initialization|__libc_csu_init|before main"
    r"|gtest_list_tests|discover_tests|GoogleTestAddTests|[\w.] --help\b",
    Trait.LISTING_TOOL: r"\bclinfo|sycl-ls|acpp-info|xpu-smi|lsplatform|is_available\(|device_count\(",
    Trait.WITH_SUDO: r"sudo (-E )?\S*(sycl-ls|clinfo)|only (\w+ ){0,4}(as root|with sudo)",
    Trait.KERNEL_DRIVES_GPU: r"Initialized (i915|xe) |Finished loading DMC|GUC: submission enabled|i915_hdcp_ops",
}

# Each has one group, which is the value.
PYTORCH, IPEX, ONEAPI, KERNEL, GPU_NAME, LIBRARY = "PyTorch", "IPEX", "oneAPI", "Linux", "GPU", "library"
REQUEST, CAPACITY, IN_USE = "GiB asked for", "GiB of the GPU", "memory in use"
DETAILS = {
    PYTORCH: r"(?:PyTorch version ?:|[\s\]]torch(?:==|: | ))\s*(\d+\.\d+\.\d[\w.+]*)",
    IPEX: r"(?:IPEX version ?:|intel[_-]extension[_-]for[_-]pytorch(?:==| ))\s*(\d+\.\d+\.\d[\w.+]*)",
    ONEAPI: r"(?:compiler[/\\]|intel[_-]sycl[_-]rt(?:==| ))(20\d\d\.\d)",
    KERNEL: r"(?:\bLinux-|Linux version |\bLinux [\w.-]+ |\bKernel(?: version)?:? (?:Linux )?|vmlinuz-)"
    r"([4-9]\.\d+\.\d+)",
    GPU_NAME: r"((?:Arc(?:\(TM\))? (?:Pro )?(?:[AB]\d\d+|1[34]0[TV]))|U?HD Graphics P?\d{3}|GPU (?:Max|Flex))",
    LIBRARY: r"(lib[\w+-]+\.so[\d.]*): cannot open shared object",
    REQUEST: r"Tried to allocate (\d{1,6}\.\d+) GiB",
    CAPACITY: r"total capacity of (\d{1,6}\.\d+) GiB",
    IN_USE: r"Of the allocated memory (\d{1,6}(?:\.\d+)? \w+) is allocated",
}
# As os-release's ID. The group, if there is one, is the release. The first that fits is taken.
DISTRIBUTIONS = {
    "ubuntu": (r"(?:Ubuntu |~)(2\d\.(?:04|10))\b", r"\bubuntu\b"),
    "debian": (r"Debian(?: GNU/Linux)? (1\d)\b", r"\bDebian\b"),
    "fedora": (r"\bFedora\b|\.fc\d\d\b",),
    "rhel": (r"Rocky Linux|AlmaLinux|Red Hat Enterprise|CentOS|\.el(?:8|9|10)\b",),
    "opensuse": (r"openSUSE",),
    "arch": (r"Arch Linux|\d-arch\d|Manjaro|CachyOS|EndeavourOS",),
}
