"""Faults that show only in a program's own work, and so only in its output."""

from __future__ import annotations

from ..advice.steps import Fix, SetVariable, fix
from ..knowledge.systems import LINUX
from ..knowledge.traits import Trait
from .check import Check, github
from .scope import Scope

LESS_MEMORY = {
    Trait.VLLM: "Lower --max-model-len or --gpu-memory-utilization, or use a smaller or quantised model.",
    Trait.LLAMA_CPP: "Use a shorter context (-c), fewer layers on the GPU (-ngl), or a smaller quantisation.",
    Trait.PYTORCH: "Use a smaller batch, image or model, or a 16-bit type.",
}
OTHER_PROGRAMS = "Close other programs that use the GPU."


def _for_memory(scope: Scope) -> list[Fix]:
    own = next((advice for program, advice in LESS_MEMORY.items() if program in scope.traits), None)
    return [fix(f"{own} {OTHER_PROGRAMS}" if own else OUT_OF_MEMORY.fix)]


def _for_oneccl(scope: Scope) -> list[Fix]:
    sockets = fix("Have oneCCL pass its handles over sockets:", SetVariable("CCL_ZE_IPC_EXCHANGE", "sockets"))
    in_container = "Start the container with --cap-add SYS_PTRACE and -v /dev/dri/by-path:/dev/dri/by-path:ro."
    no_peers = "If the cards cannot reach each other, as on most desktop boards, raise CCL_SYCL_*_SIMPLE_THRESHOLD."
    return [sockets, *([fix(in_container)] if scope.host.container else []), fix(no_peers)]


OUT_OF_MEMORY = Check(
    id="out-of-memory",
    title="The GPU's memory ran out",
    symptom="'XPU out of memory', OUT_OF_DEVICE_MEMORY or OUT_OF_RESOURCES; 'can't allocate N Bytes' in llama.cpp.",
    cause="The job needs more memory than is free. Integrated graphics share the computer's own memory.",
    fix=f"Give the job less to hold at once, such as a smaller model or batch. {OTHER_PROGRAMS}",
    advice=_for_memory,
    links=github("intel/torch-xpu-ops#1324"),
    confirm="syclcheck list -v",
)
GPU_PAGE_FAULT = Check(
    id="gpu-page-fault",
    title="The program touched GPU memory that it may not",
    symptom="'Segmentation fault from GPU', 'Memory access fault by GPU', or 'Engine memory CAT error' in dmesg.",
    cause="Usually a bug in the program: an index out of range, a host pointer, or an atomic on host memory.",
    fix="Update the program and the GPU's driver. If the fault stays, send the error to the program's makers.",
)
ONECCL_IPC = Check(
    id="oneccl-ipc",
    title="The processes of a job on several GPUs cannot share memory",
    symptom="oneCCL stops in zeMemOpenIpcHandle or pidfd_getfd, or with 'device_fd is invalid value'.",
    cause="oneCCL, which PyTorch and vLLM use between GPUs, needs rights that containers withhold, or direct links.",
    fix="Set CCL_ZE_IPC_EXCHANGE=sockets. Give a container /dev/dri/by-path and the capability SYS_PTRACE.",
    advice=_for_oneccl,
    links=github("intel/llm-scaler#594", "intel/llm-scaler#633"),
    affects="Programs that use oneCCL across GPUs.",
    only_on=LINUX,
)
