// GPUs that can each allocate in a context of their own must be able to in a shared one (intel/compute-runtime#921).
// Exit status: 0 works, 1 fails, 77 no platform here has two GPUs that each allocate.
#include <iostream>
#include <stdexcept>
#include <sycl/sycl.hpp>

static bool allocates(const std::string &label, const std::vector<sycl::device> &gpus) {
  std::cout << label << ": ";
  try {
    const sycl::context context(gpus);
    for (const sycl::device &gpu : gpus) {
      const sycl::queue queue(context, gpu);
      void *memory = sycl::malloc_device(64 * 1024, queue);
      if (!memory) throw std::runtime_error("malloc_device returned null");
      sycl::free(memory, queue);
    }
    std::cout << "ok" << std::endl;
    return true;
  } catch (const std::exception &error) {
    std::cout << "FAILED: " << error.what() << std::endl;
    return false;
  }
}

int main() {
  bool tried = false, failed = false;
  for (const sycl::platform &platform : sycl::platform::get_platforms()) {
    std::vector<sycl::device> gpus;
    for (const sycl::device &gpu : platform.get_devices(sycl::info::device_type::gpu))
      if (allocates(gpu.get_info<sycl::info::device::name>() + " alone", {gpu})) gpus.push_back(gpu);
    if (gpus.size() < 2) continue;
    tried = true;
    failed |= !allocates("all together", gpus);
  }
  if (!tried) std::cout << "no platform has two GPUs that allocate" << std::endl;
  return failed ? 1 : tried ? 0 : 77;
}
