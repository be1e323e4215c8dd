"""The words that are known to say nothing about a person, a project or a site. Any other name is hidden.

A word belongs here if it is the name of a system folder, a public product or a technical thing, and is unlikely to be
a person's. A name made of such words and release numbers, as `oneapi-2025.1` is, is harmless too.
"""

from __future__ import annotations

import ipaddress
import re

SYSTEM_FOLDERS = """
app appdata application applications apps bin boot bus by cache class conf config cpuinfo crt crti crtn current data
default desktop dev devices dist doc documents downloads dri driverstore dxg etc fd filerepository files firmware
framework frameworks gnu home homes include kfd kmsg ld lib libexec libraries library libs linux local log logs media
mnt modprobe module modules net nix nvidiactl opt package packages pci proc program programdata programs render roaming
root run sbin scratch self share shm site snap so software spack src srv stddef stdint stdio stdlib store sys system
syswow temp tmp user users usr uvm var vendors windows work workspace wsl
devmgmt hkcu hklm localappdata microsoft onedrive powershell systemroot userprofile wbem windir windowspowershell
"""
ENVIRONMENTS = """
activate anaconda available base build builds cargo cmake conda cpython debug deps driver drivers dynload env
environment environments envs extension forge git icd icds info install installed lab latest main mamba mambaforge
micromamba miniconda miniforge my new nightly old origin out output path pip pipx pixi pkg pkgs plugin plugins poetry
prefix project projects py pyenv pypoetry pyproject python release releases repo report reproducer reproducers results
scripts setvars shims stable summary test tests tool toolkit tools uv vars vendor venv venvs version versions virtualenv
virtualenvs
"""
PRODUCTS = """
aarch acc acpp adaptivecpp advisor amd amdgpu amdocl arm blas blender bpy card ccl clang clover cmplr codeplay cpp cpu
cpus cuda dal devcoredump dft dkms dnnl dpc dpcpp dpctl dpl dpnp drm fpga gcc ggml glibc gmm gmmlib gpu gpus hip hwloc
ia icpx icx igc igd igdfcl igdrcl iigd intel intelocl ipex ipp jax khronos lapack llama llvm ls mesa mkl mpi neo nouveau
npu numba numpy nvidia ocl ocloc ollama oneapi oneccl onednn onedpl onemkl opencl openmp openvino ops pi pocl pti
pyopencl pytorch redist renderd rng rocm rusticl sklearnex sparse spir spirv stats sycl syclcheck tbb tcm tcmlib torch
bfloat cyllama daal impi intelex learn onedal pjrt pytest scikit torchaudio torchvision
bash bench cli clinfo ctest make mpiexec mpirun server sh srun torchrun zsh
triton umf ur vfio vllm vm vtune vulkan xe xpu ze zes zex
"""
# Drivers name their own source files when they give up. These are the words of those names in Intel's builds.
SOURCE_TREES = """
access adapter adapters address agnostic alignment alloc allocation allocations allocator and api args array assert
async aub batch binary bind bindless blit buffer builder built builtin builtins callbacks check cl client cmd
cmdcontainer cmdlist cmdqueue command commands common compile compiler compute container context controller core create
ctheader ddi debugger decoder definitions descriptor detail device diagnostics direct dispatch dump elf encoder engine
enqueue error event events exception execution experimental export ext factory fallback fault file format function
functions gen generated gfx gpgpu graph graphics gt handle handler hardware header heap helper helpers host hp hpc hpg
hw id image immediate imp impl in init inl ins interface ioctl kernel layer layers level link linker list load loader
logger lp manager mem memory metrics multi node object of offline operations options or order os page parser partition
physical platform pointer pool prelim probe product properties provider queue read receiver residency resource runtime
sampler scheduler selector settings shared size source staging state storage stream submission surface svm sync sysman
task tbx thread timestamp to tracing transfer unified upstream usm util utilities utils validation wddm with write zebin
zero
"""
# Allowed in variables, boot options and version numbers, but not in paths.
SETTINGS = """
abi accelerator acpi acs all alpha any apparmor arc arch aspm audit auto aws azure backend balancing basic beta
biosdevname blacklist bookworm bpo cachyos cccl cgroup cloud combined composite console correctly crashkernel cstate cu
cxx dc deb debian dfsg disable divide efi el enable false fast fbc fc fedora flat flex force forky fp full gb gcp
generic graphics greater guc handoff hangcheck hierarchy hostname hugepage hugepages hugepagesz idle ids ifnames initrd
iommu ip iris isolcpus jammy large loglevel lowlatency lts luks lv lvm math max microsoft mitigations modeset ms name
native nfsroot no noapic noble nocrs nohz nomodeset nomodule none nosmt nosplash nowatchdog null numa oem off offload on
opt override panic passthrough pcie post ppa preempt pro processor psi psr pstate pt pthread pve quiet radeon random rc
rd realloc really reboot register relaxed request required resume rhgb ro rootflags rootfstype rounded rt rw selinux sid
sles splash sqrt sriov standard std suse swiotlb systemd than timeout tm transparent trixie true trust tty ttys type
ubuntu uhd unset uuid vfs vga video vt xanmod xeon yes zen
"""
# Allowed in sentences, where they follow a word such as "host" or end in a number.
PROSE = """
are atomic avx bcs bf bytes can cannot ccs char code count denied dg does double errno exit failed fails failure float
for found half has hidden int invalid is it lacks legacy length line long may must nobody nogroup not offset only open
opencl part pid port rank rcs result sha short side signal simd skylake sm sse stand status step that the this threads
tid uchar uint ulong unknown ushort utf value vcs vecs version visible was wheel whose you your znver
"""
PUBLIC_HOSTS = frozenset(
    """
    aka.ms apt.repos.intel.com bugs.llvm.org codeplay.com conda.anaconda.org developer.codeplay.com dgpu-docs.intel.com
    download.pytorch.org github.com gitlab.com gitlab.freedesktop.org huggingface.co intel.com khronos.org llvm.org
    nvidia.com portablecl.org pypi.org pytorch.org registry.khronos.org software.intel.com www.intel.com www.khronos.org
    """.split()  # noqa: SIM905
)
# Anyone can have pages on these, so only those of public projects are kept.
HOSTS_WITH_OWNERS = frozenset(
    {"conda.anaconda.org", "github.com", "gitlab.com", "gitlab.freedesktop.org", "huggingface.co", "pypi.org"}
)
PUBLIC_PROJECTS = frozenset(
    """
    drm ggml-org intel intel-gpu intelpython khronosgroup llvm mesa oneapi-src pocl pytorch uxlfoundation
    """.split()  # noqa: SIM905
)
_EXTENSIONS = frozenset(
    """
    a bat bc bin c cc cfg ckpt cl cmake cmd conf cpp csv cu def dll dylib el exe gguf gz h h5 hpp icd inf ini inl json
    ll lock log md msc npy npz o onnx ps1 pt pth ptx py pyc pyd safetensors sh so spv tar toml txt whl xml yaml yml zip
    """.split()  # noqa: SIM905
)

PATH_WORDS = frozenset(f"{SYSTEM_FOLDERS} {ENVIRONMENTS} {PRODUCTS} {SOURCE_TREES}".split())
SETTING_WORDS = PATH_WORDS | frozenset(SETTINGS.split())
PROSE_WORDS = SETTING_WORDS | frozenset(PROSE.split())

PCI_ADDRESS = r"[0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}\.\d"
_LIBRARY = re.compile(r"[\w+.-]+\.(so(\.[\d.+]+(git|-\d+)?)?|dll(\.disabled)?|dylib|pyd)", re.ASCII | re.IGNORECASE)
_RELEASE = re.compile(r"\d+(\.\d+)+")
_WELL_KNOWN_NUMBERED = re.compile(
    rf"(?i)[a-z_]+\.inf_amd64_[0-9a-f]{{16}}|i915|i[36]86|renderD\d+|cp3\d+|py3\d+|{PCI_ADDRESS}"
)


def is_library(name: str) -> bool:
    return bool(_LIBRARY.fullmatch(name))


def is_extension(text: str) -> bool:
    return text.lower() in _EXTENSIONS


def without_extension(name: str) -> str:
    stem, _, last = name.rpartition(".")
    return stem if stem and is_extension(last) else name


def is_harmless(name: str, words: frozenset[str] = PATH_WORDS) -> bool:
    """Whether it is made of nothing but harmless words, release numbers and punctuation."""
    rest = _WELL_KNOWN_NUMBERED.sub("", name)
    if any(_is_private_address(release[0]) for release in _RELEASE.finditer(rest)):
        return False
    rest = _RELEASE.sub(" ", rest)
    # A longer number could be a user's, a job's or an account's.
    if any(len(number) > 2 and not re.fullmatch(r"20[123]\d", number) for number in re.findall(r"\d+", rest)):
        return False
    unknown = [word for word in re.findall(r"[^\W\d_]+", rest) if not _is_known(word, words)]
    if len(unknown) != 1 or len(unknown[0]) > 1 or not unknown[0].isascii():
        return not unknown
    # One letter passes as part of a name, as in v2 or modprobe.d. Otherwise it may be an initial or a login, as s12 is.
    return not re.fullmatch(r"[a-uwyz][\d-]*|.", name, re.IGNORECASE)


def _is_known(word: str, words: frozenset[str]) -> bool:
    humps = re.findall("[A-Z][a-z]+|[A-Z]+(?![a-z])", word)
    return word.lower() in words or ("".join(humps) == word and all(hump.lower() in words for hump in humps))


def _is_private_address(text: str) -> bool:
    try:
        return ipaddress.ip_address(text).is_private
    except ValueError:
        return False
