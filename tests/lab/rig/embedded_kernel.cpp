// Gives a reproducer the kernel that icpx would have compiled into it, so that g++ can build it against any release.
// The records are those of sycl/source/detail/compiler.hpp. KERNEL_FILE is the SPIR-V of `kernel void empty() {}`.
#include <cstdint>
#include <sycl/sycl.hpp>

asm(".section .rodata\n.balign 4\nkernel_start: .incbin \"" KERNEL_FILE "\"\nkernel_end:\n.text");
extern "C" const unsigned char kernel_start[], kernel_end[];
extern "C" void __sycl_register_lib(void *);

namespace {

struct Entry {
  void *address;
  const char *name;
  size_t size;
  int32_t flags, reserved;
};

struct Image {
  uint16_t version = __LIBSYCL_MAJOR_VERSION >= 9 ? 3 : 1;
  uint8_t offload_kind = 4, format = 2;
  const char *target = "spir64", *compile_options = "", *link_options = "";
#if __LIBSYCL_MAJOR_VERSION < 9
  const char *manifest_start = nullptr, *manifest_end = nullptr;
#endif
  const unsigned char *start = kernel_start, *end = kernel_end;
  Entry *entries_start, *entries_end;
  void *properties_start = nullptr, *properties_end = nullptr;
};

struct Images {
  uint16_t version, count;
  Image *images;
  Entry *host_entries_start, *host_entries_end;
};

__attribute__((constructor)) void register_kernel() {
  static Entry entry{nullptr, "empty", 0, 0, 0};
  static Image image;
  image.entries_start = &entry;
  image.entries_end = &entry + 1;
  static Images images{1, 1, &image, nullptr, nullptr};
  __sycl_register_lib(&images);
}

} // namespace
