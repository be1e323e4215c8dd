#include <oneapi/dpl/execution>

#ifdef OWN_QUEUE
sycl::queue queue;
#endif

int main() { return static_cast<int>(sycl::platform::get_platforms().size() > 99); }
