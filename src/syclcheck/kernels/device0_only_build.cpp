// get_kernel_bundle on a context with several devices must build for all of them (intel/llvm#15127).
// Exit status: 0 works, 1 fails, 77 no platform here has two devices.
#include <iostream>
#include <sycl/sycl.hpp>

#ifdef SYCL_LANGUAGE_VERSION
// Never called: it only puts a kernel into the program.
void define_kernel(sycl::queue &queue) { queue.single_task<class Empty>([] {}); }
#endif

static bool launches(const sycl::context &context, const sycl::device &device, bool context_wide) {
  std::cout << device.get_info<sycl::info::device::name>() << (context_wide ? ", context-wide bundle: " : ", own bundle: ");
  try {
    constexpr auto executable = sycl::bundle_state::executable;
    const sycl::kernel_id id = sycl::get_kernel_ids().at(0);
    const auto bundle = context_wide ? sycl::get_kernel_bundle<executable>(context, {id})
                                     : sycl::get_kernel_bundle<executable>(context, {device}, {id});
    const sycl::kernel kernel = bundle.get_kernel(id);
    sycl::queue queue(context, device);
    queue.submit([&](sycl::handler &handler) { handler.single_task(kernel); });
    queue.wait_and_throw();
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
    const std::vector<sycl::device> devices = platform.get_devices();
    if (devices.size() < 2) continue;
    tried = true;
    for (const bool context_wide : {false, true}) {
      const sycl::context context(devices);
      for (const sycl::device &device : devices) failed |= !launches(context, device, context_wide);
    }
  }
  if (!tried) std::cout << "no platform has two devices" << std::endl;
  return failed ? 1 : tried ? 0 : 77;
}
