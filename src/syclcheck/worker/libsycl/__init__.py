"""Drives libsycl through ctypes, as a compiled SYCL program would."""
