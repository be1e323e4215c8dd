"""Drives OpenCL and Level Zero themselves, with no SYCL in between."""
