// Hooks into a driver's function table. Each call goes to the real driver first, so its validation and compiler decide.
#pragma once
#include "cpu_kernels.hpp"

namespace {
// Device memory faults on the host, unless a command or the real driver is at work.
constexpr size_t PAGE = 4096;
auto &device_memory = forever<map<void *, size_t>>();

struct Access {
  static inline int depth;
  static void protect(int rights) {
    for (auto [start, size] : device_memory) mprotect(start, size, rights);
  }
  Access() {
    mutex.lock();
    if (!depth++) protect(PROT_READ | PROT_WRITE);
  }
  ~Access() {
    if (!--depth) protect(PROT_NONE);
    mutex.unlock();
  }
};

auto &hooks = forever<map<void *, void *>>(); // Ours, by the real function.

// `body` takes the call's place, and gets the real function ahead of the arguments.
template <class Body, class Result, class... Arguments> void instead(Result (*&slot)(Arguments...), Body) {
  static Result (*real)(Arguments...);
  if (!(real = slot)) return;
  slot = [](Arguments... arguments) -> Result { return Body{}(real, arguments...); };
  hooks[(void *)real] = (void *)slot;
}

// `body` follows a call that the real driver has accepted. One that returns a result may wait, so it locks for itself.
template <class Body, class Result, class... Arguments> void after(Result (*&slot)(Arguments...), Body) {
  instead(slot, [](auto real, Arguments... arguments) {
    if (Result refusal = (Access(), real(arguments...))) return refusal;
    if constexpr (std::is_void_v<decltype(Body{}(arguments...))>) {
      LOCK;
      Body{}(arguments...);
      return Result{};
    } else {
      return Result(Body{}(arguments...));
    }
  });
}
} // namespace
