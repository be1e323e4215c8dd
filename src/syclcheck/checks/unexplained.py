"""What `explain` says of a text whose cause it cannot name."""

from __future__ import annotations

from .check import Check

UNKNOWN_ERROR = Check(
    id="unknown-error",
    title="The text shows an error that syclcheck does not understand",
    symptom="An error or a crash in a SYCL program, with none of the messages that point to a cause.",
    cause="It may be a fault of the machine or of the program. The text does not say that the machine is healthy.",
    fix="Test the machine. If it passes, the cause may lie in the program: send its makers the error and a report.",
    confirm="syclcheck probe",
)
NOT_SYCL = Check(
    id="not-sycl",
    title="The text is about CUDA, ROCm, Vulkan or DirectML",
    symptom="An error or a log of one of those, with no sign of SYCL or of Intel's compute driver.",
    cause="Those are other ways to use a GPU, and syclcheck knows only SYCL.",
    fix="Ask the makers of the program. If it is meant to use an Intel GPU, install its SYCL or XPU build.",
)
