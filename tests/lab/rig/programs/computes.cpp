// Computes on every GPU through USM, buffers, local memory and a reduction, and checks each result.
// With an argument it leaves out a wait, which a GPU that really orders its work must punish.
#include <iostream>
#include <numeric>
#include <sycl/sycl.hpp>
#include <vector>

constexpr int ITEMS = 256, GROUP = 32;

bool usm(sycl::queue &queue, bool waits) {
  std::vector<int> numbers(ITEMS, 0);
  int *memory = sycl::malloc_device<int>(ITEMS, queue);
  sycl::event squared = queue.parallel_for(ITEMS, [=](sycl::id<1> item) { memory[item] = item[0] * item[0]; });
  if (waits) squared.wait();
  queue.copy(memory, numbers.data(), ITEMS).wait();
  return numbers[ITEMS - 1] == (ITEMS - 1) * (ITEMS - 1);
}

bool buffers(sycl::queue &queue) {
  std::vector<int> numbers(ITEMS);
  std::iota(numbers.begin(), numbers.end(), 0);
  int sum = 0;
  {
    sycl::buffer data(numbers);
    sycl::buffer<int> total(&sum, 1);
    queue.submit([&](sycl::handler &group) {
      sycl::accessor values(data, group);
      sycl::local_accessor<int> shared(GROUP, group);
      group.parallel_for(sycl::nd_range<1>(ITEMS, GROUP), [=](sycl::nd_item<1> item) {
        shared[item.get_local_id(0)] = values[item.get_global_id(0)];
        sycl::group_barrier(item.get_group());
        values[item.get_global_id(0)] = shared[GROUP - 1 - item.get_local_id(0)];
      });
    });
    queue.submit([&](sycl::handler &group) {
      sycl::accessor values(data, group, sycl::read_only);
      group.parallel_for(sycl::range<1>(ITEMS), sycl::reduction(total, group, sycl::plus<>()),
                         [=](sycl::id<1> item, auto &partial) { partial += values[item]; });
    });
  }
  return numbers[0] == GROUP - 1 && sum == ITEMS * (ITEMS - 1) / 2;
}

int main(int count, char **) {
  const auto gpus = sycl::device::get_devices(sycl::info::device_type::gpu);
  bool right = !gpus.empty();
  for (const auto &gpu : gpus) {
    sycl::queue queue(sycl::context(gpu), gpu);
    const bool this_one = usm(queue, count == 1) && buffers(queue);
    std::cout << (this_one ? "right" : "WRONG") << std::endl;
    right &= this_one;
  }
  return !right;
}
