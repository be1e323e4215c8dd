// A kernel must build, launch and give right numbers on every device of a platform's shared context.
// Exit status: 0 works, 1 fails, 77 there is no device.
#include <iostream>
#include <sycl/sycl.hpp>

constexpr unsigned items = 256;
static unsigned mix(unsigned value, unsigned item) { return value * 2654435761u + item + 1u; }

static bool computes(const sycl::context &context, const sycl::device &device) {
  std::cout << device.get_info<sycl::info::device::name>() << ": " << std::flush;
  try {
    std::vector<unsigned> data(items, 7);
    {
      sycl::buffer<unsigned> buffer(data);
      sycl::queue queue(context, device);
      queue.submit([&](sycl::handler &handler) {
        sycl::accessor values(buffer, handler, sycl::read_write);
        handler.parallel_for(sycl::range<1>(items), [=](sycl::id<1> item) { values[item] = mix(values[item], item[0]); });
      });
      queue.wait_and_throw();
    }
    unsigned wrong = 0;
    for (unsigned item = 0; item < items; ++item) wrong += data[item] != mix(7, item);
    std::cout << (wrong ? "FAILED: " + std::to_string(wrong) + " wrong numbers" : "ok") << std::endl;
    return !wrong;
  } catch (const std::exception &error) {
    std::cout << "FAILED: " << error.what() << std::endl;
    return false;
  }
}

int main() {
  bool tried = false, failed = false;
  for (const sycl::platform &platform : sycl::platform::get_platforms()) {
    const sycl::context context(platform.get_devices());
    for (const sycl::device &device : context.get_devices()) {
      if (!device.has(sycl::aspect::online_compiler) || platform.get_backend() > sycl::backend::ext_oneapi_level_zero) continue;
      tried = true;
      failed |= !computes(context, device);
    }
  }
  if (!tried) std::cout << "there is no device" << std::endl;
  return failed ? 1 : tried ? 0 : 77;
}
