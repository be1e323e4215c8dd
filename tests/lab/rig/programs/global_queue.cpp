#include <sycl/sycl.hpp>

sycl::queue queue;

int main() { queue.single_task([] {}).wait(); }
