// With an argument, it lets the exception escape.
#include <iostream>
#include <sycl/sycl.hpp>

int main(int count, char **) {
  try {
    sycl::queue().single_task([] {}).wait();
  } catch (const sycl::exception &error) {
    if (count > 1) throw;
    std::cerr << error.what() << std::endl;
    return 1;
  }
}
