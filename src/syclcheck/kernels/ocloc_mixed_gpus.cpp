// OpenCL C that builds for each GPU alone must build for a context that holds them all (intel/llvm#17294).
// Exit status: 0 works, 1 fails, 77 no platform here has two GPUs that each build it.
#include <iostream>
#include <sycl/sycl.hpp>

namespace experimental = sycl::ext::oneapi::experimental;

static bool builds(const std::string &label, const std::vector<sycl::device> &gpus, const std::string &option = "") {
  std::cout << label << ": ";
  try {
    const std::string code = "kernel void store(global int *out) { *out = 1; }";
    auto source = experimental::create_kernel_bundle_from_source(sycl::context(gpus), experimental::source_language::opencl, code);
    if (option.empty())
      experimental::build(source);
    else
      experimental::build(source, experimental::properties{experimental::build_options{option}});
    std::cout << "ok" << std::endl;
    return true;
  } catch (const std::exception &error) {
    std::cout << "FAILED: " << std::string(error.what()).substr(0, 400) << std::endl;
    return false;
  }
}

int main() {
  bool tried = false, failed = false;
  for (const sycl::platform &platform : sycl::platform::get_platforms()) {
    std::vector<sycl::device> gpus;
    for (const sycl::device &gpu : platform.get_devices(sycl::info::device_type::gpu))
      if (builds(gpu.get_info<sycl::info::device::name>() + " alone", {gpu})) gpus.push_back(gpu);
    if (gpus.size() < 2) continue;
    tried = true;
    if (builds("all together", gpus)) continue;
    failed = true;
    builds("all together, with -cl-std=CL3.0", gpus, "-cl-std=CL3.0");
  }
  if (!tried) std::cout << "no platform has two GPUs that build OpenCL C" << std::endl;
  return failed ? 1 : tried ? 0 : 77;
}
