// sycl::compile and sycl::link must keep a repeated device once, and must not throw (intel/llvm#6880).
// Exit status: 0 works, 1 fails, 77 no platform here has two devices.
#include <iostream>
#include <sycl/sycl.hpp>

#ifdef SYCL_LANGUAGE_VERSION
// Never called: it only puts a kernel into the program.
void define_kernel(sycl::queue &queue) { queue.single_task<class Empty>([] {}); }
#endif

int main() {
  bool tried = false, failed = false;
  for (const sycl::platform &platform : sycl::platform::get_platforms()) {
    const std::vector<sycl::device> all = platform.get_devices();
    if (all.size() < 2) continue;
    tried = true;
    std::cout << platform.get_info<sycl::info::platform::name>() << ": ";
    try {
      const std::vector<sycl::device> repeated{all[0], all[1], all[0]};
      const sycl::context context(std::vector<sycl::device>{all[0], all[1]});
      const auto input = sycl::get_kernel_bundle<sycl::bundle_state::input>(context, sycl::get_kernel_ids());
      const size_t left = sycl::link(sycl::compile(input, repeated), repeated).get_devices().size();
      std::cout << (left == 2 ? "ok" : "FAILED") << ", " << left << " devices remain of {d0, d1, d0}" << std::endl;
      failed |= left != 2;
    } catch (const std::exception &error) {
      std::cout << "FAILED: " << error.what() << std::endl;
      failed = true;
    }
  }
  if (!tried) std::cout << "no platform has two devices" << std::endl;
  return failed ? 1 : tried ? 0 : 77;
}
