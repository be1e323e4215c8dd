"""What the systems' loaders and installers say of libraries. The library's name tells whose fault it is.

The sentences are glibc's, Windows' and pip's, as the labs' broken set-ups print them.
"""

from __future__ import annotations

from ..traits import Trait
from .message import Maker, faint, likely, message, possible

_ABSENT = r"\.so[\d.]*.?:? (cannot open|=> not found|not found)"
_DLL_ABSENT = r"\.dll\b ... not (be )?found|missing|NOT_FOUND"
_OF_THE_RUNTIME = r"lib(sycl|svml|imf|intlc|irng|ur_loader)"
_OF_OTHER_WHEELS = (
    r"lib(mkl_(core|intel|gnu|tbb|seq|rt|def|avx|vml)\w*"
    r"|dnnl|iomp5|ccl|pti\w*|mpi\w*|tbb\w*|onedal\w*|gomp|intel-ext-pt[\w-]*|DPCTL\w*|xpti\w*)"
)

SYCL_LIBRARIES = Maker(
    (
        message(_OF_THE_RUNTIME + _ABSENT, likely("runtime-not-found")),
        # oneMKL comes with the toolkit, but for dpnp in wheels of its own.
        message(
            r"libmkl_sycl\w*" + _ABSENT,
            likely("missing-library").given(Trait.DPCTL),
            likely("runtime-not-found").unless(Trait.DPCTL),
        ),
        message(
            r"(cannot|could not|unable to|failed to) (find|open|load|locate) ... libsycl|sycl\d\.dll",
            likely("runtime-not-found"),
        ),
        message(
            r"\b(sycl\d*d?|mkl_sycl\w*(\.\d)?|svml_dispmd|libmmd|(ur|pi)_win_proxy_loader)" + _DLL_ABSENT,
            likely("runtime-not-found"),
        ),
        message(
            r"Error loading ... (xpu|sycl|intel-ext-pt-gpu|mkl_sycl)[\w.-]*\.dll.? or one of its",
            likely("wrong-torch-wheel").given(Trait.OTHER_TORCH_BUILD),
            possible("runtime-not-found"),
            possible("missing-library"),
        ),
        message(
            r"(sycl-ls|icpx|dpcpp).?:? (command not found|not found|is not recognized)", possible("runtime-not-found")
        ),
        # The loader looks for every driver that it knows, such as legacy1, and most are absent on any machine.
        message(r"libze_(intel_gpu|loader)" + _ABSENT, likely("no-level-zero").unless(Trait.ON_LEVEL_ZERO)),
        message(r"\bze_loader" + _DLL_ABSENT, likely("windows-driver")),
        message(r"lib(umf|tcm)" + _ABSENT, likely("adapter-dependency").unless(Trait.ON_LEVEL_ZERO)),
        message(r"\bumf" + _DLL_ABSENT, likely("adapter-dependency")),
        message(
            r"lib(igdgmm|igc|igdfcl)\.so[\d.]*:? (cannot open|=> not found|undefined symbol)",
            likely("driver-parts-mismatch"),
        ),
        message(
            r"Depends: (libigdgmm|intel-igc|libigc|libigdfcl|intel-gmmlib) ... but|however|not install",
            likely("driver-parts-mismatch"),
        ),
        message(
            r"LIBUR_LOADER_[\d.]+. not found|undefined (symbol:?|reference to) .?(?-i:ur[A-Z][a-z]{2})",
            likely("mixed-runtimes"),
        ),
        message(r"(?-i:UMF_[\d.]+). not found|undefined symbol:? (?-i:umf[A-Z])", likely("mixed-runtimes")),
        message(r"libsycl\.so\.\d ... may conflict with libsycl", likely("mixed-runtimes")),
        message(
            r"undefined symbol:? .?(_ZNK?(4|2cl4)sycl|_ZT\w{1,3}4sycl|sycl::|__sycl)",
            likely("mixed-runtimes"),
            possible("wheel-mismatch"),
        ),
        message(r"entry point ... sycl|(?-i:\bur[A-Z]) ... could not be located", likely("mixed-runtimes")),
        message(
            r"undefined symbol:? .?(?-i:ze[sltr]?[A-Z][a-z]{2})|entry point (?-i:ze[sltr]?[A-Z])",
            likely("level-zero-too-old"),
            likely("windows-driver"),
        ),
        message(
            r"(GLIBCXX|CXXABI)_[\d.]+.{0,2} not found ... libze|igdrcl|libigc|sycl|libur_|libpi_|xpu",
            likely("old-libstdcxx"),
        ),
        message(
            r"lib(sycl|ur_|umf|ze_|ig[cd])\S*: (file too short|invalid ELF header|cannot read file data)",
            likely("damaged-library"),
        ),
        message(
            r"requires (intel-(sycl|cmplr|opencl)|onemkl|dpcpp-cpp-rt|umf|tcmlib) ... but you have",
            likely("wheel-mismatch"),
        ),
        message(r"\d depends on (intel-(sycl|cmplr|opencl)|onemkl-sycl|dpcpp-cpp-rt)\S*==", likely("wheel-mismatch")),
        message(r"ImportError: \S*lib(sycl|ur_loader)\.so", possible("mixed-runtimes").given(Trait.TOOLKIT)),
        message(r"onemkl-sycl\S* \S+ requires ... but you have", likely("wheel-mismatch")),
        message(r"(opencl|level_zero|cuda|hip):\S+: command not found", likely("device-selector")),
    ),
    shows=(Trait.SYCL,),
)

# These are named after no SYCL program, but hardly any other loads them.
INTELS_LIBRARIES = Maker(
    (
        message(_OF_OTHER_WHEELS + _ABSENT, likely("missing-library").given(Trait.SYCL), possible("missing-library")),
        message(r"libmkl_\w+" + _ABSENT, possible("runtime-not-found").given(Trait.SYCL)),
        message(r"libmkl_\w+\.so[\d.]*: undefined symbol", possible("mixed-runtimes"), possible("wheel-mismatch")),
        message(r"(MKL|oneMKL) FATAL ERROR: Cannot load", possible("missing-library")),
        # As PyTorch's builds for Intel GPUs were the only ones to have.
        message(
            r"Error loading ... (backend_with_compiler|aoti_custom_ops)\.dll",
            possible("runtime-not-found").unless(Trait.CUDA, Trait.ROCM),
            possible("missing-library").unless(Trait.CUDA, Trait.ROCM),
        ),
    )
)

ANY_LIBRARY = Maker(
    (
        message(r"(ImportError|OSError|shared libraries): lib\S+: cannot open shared", possible("missing-library")),
        message(r"libhwloc" + _ABSENT, possible("adapter-dependency").unless(Trait.ON_LEVEL_ZERO)),
        message(r"libOpenCL" + _ABSENT, possible("adapter-dependency"), possible("missing-library")),
        message(r"libopencl-clang" + _ABSENT, possible("driver-parts-mismatch")),
        message(
            r"lib(amd_comgr|amdhip64|hsa-runtime64|cupti)" + _ABSENT, possible("cuda-hip-adapter").unless(Trait.INTEL)
        ),
        message(r"lib(cuda|nvidia-ml)" + _ABSENT, possible("cuda-hip-adapter").given(Trait.NVIDIA)),
        message(r"(GLIBCXX|CXXABI)_[\d.]+.{0,2} not found", possible("old-libstdcxx")),
        message(
            r"undefined symbol:? .?_ZNK?\d(c10|at|torch)",
            likely("wrong-torch-wheel").given(Trait.OTHER_TORCH_BUILD, Trait.WANTS_XPU),
            possible("wheel-mismatch"),
            possible("wrong-torch-wheel"),
        ),
        message(
            r"undefined symbol:? .?(iJIT_|_?mkl_|__kmpc|_ZN3ccl|_ZN6oneapi|__svml|pti[A-Z])",
            possible("mixed-runtimes").given(Trait.TOOLKIT),
            possible("wheel-mismatch"),
            possible("mixed-runtimes"),
        ),
        message(
            r"WinError 126|DLL load failed|0xc0000135|-1073741515|3221225781",
            possible("runtime-not-found"),
            possible("missing-library"),
        ),
        message(
            r"WinError (127|182)|procedure could not be found|0xc000013[89]|-107374151[12]|322122578[45]",
            likely("mixed-runtimes").given(Trait.TOOLKIT, Trait.SYCL),
            possible("mixed-runtimes"),
            possible("wheel-mismatch"),
        ),
        message(r"WinError 193|0xc000007b", possible("missing-library")),
        message(
            r"SIGBUS|Bus error",
            possible("small-bar").given(Trait.SYCL, Trait.AT_WORK),
            possible("small-bar").given(Trait.CARD),
            faint("small-bar").given(Trait.SYCL),
            faint("damaged-library").given(Trait.SYCL),
        ),
    ),
    needs=(Trait.MAY_BE_SYCL,),
)
