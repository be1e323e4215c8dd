// GPUs that can each read a sycl::buffer in a context of their own must be able to in a shared one (intel/llvm#22010).
// Exit status: 0 works, 1 fails, 77 no platform here has two GPUs that each read a buffer.
#include <iostream>
#include <numeric>
#include <stdexcept>
#include <sycl/sycl.hpp>

static void rethrow(sycl::exception_list errors) {
  for (const std::exception_ptr &error : errors) std::rethrow_exception(error);
}

// Each GPU in turn copies one buffer of host data back to the host.
static bool reads(const std::string &label, const std::vector<sycl::device> &gpus) {
  std::cout << label << ": " << std::flush;
  std::vector<int> given(256);
  std::iota(given.begin(), given.end(), 1);
  try {
    const sycl::context context(gpus);
    sycl::buffer<int> buffer(given.data(), given.size());
    for (const sycl::device &gpu : gpus) {
      std::vector<int> returned(given.size());
      sycl::queue queue(context, gpu, rethrow);
      queue.submit([&](sycl::handler &handler) {
        handler.copy(sycl::accessor(buffer, handler, sycl::read_only), returned.data());
      });
      queue.wait_and_throw();
      if (returned != given) throw std::runtime_error("wrong data");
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
      if (reads(gpu.get_info<sycl::info::device::name>() + " alone", {gpu})) gpus.push_back(gpu);
    if (gpus.size() < 2) continue;
    tried = true;
    failed |= !reads("all together", gpus);
  }
  if (!tried) std::cout << "no platform has two GPUs that read a buffer" << std::endl;
  return failed ? 1 : tried ? 0 : 77;
}
