"""The chain from the kernel driver up to SYCL's list of devices, and which link of it is broken."""
