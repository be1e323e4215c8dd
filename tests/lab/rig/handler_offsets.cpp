// Prints where sycl::handler keeps the members that syclcheck's binding sets. Compile it with -fno-access-control.
#include <cstddef>
#include <cstdio>
#include <sycl/sycl.hpp>

#define SHOW(name, member) std::printf(name " %zu\n", offsetof(sycl::handler, member))

int main() {
  SHOW("kernel_name", MKernelName);
  SHOW("kernel", MKernel);
#if __LIBSYCL_MAJOR_VERSION == 7
  SHOW("arguments", MArgs);
  SHOW("nd_range", MNDRDesc);
  SHOW("command_type", MCGType);
#endif
}
