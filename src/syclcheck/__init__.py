"""Tells whether SYCL devices work, why not, and what to do."""

__version__ = "0.1.0"
