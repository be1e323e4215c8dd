// Runs a simulated GPU's kernels on Intel's CPU OpenCL driver, in the same process.
//
// LAB_CPU_DRIVER  Paths joined by colons: the libraries that the CPU driver needs, then that driver.
// LAB_FAULT       "wrong-numbers": kernels are accepted, and never run.
#pragma once
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <level_zero/ze_ddi.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace {
using std::make_shared, std::map, std::shared_ptr, std::string, std::vector;
using Three = std::array<size_t, 3>;
using Work = std::function<void()>;

// State is never destroyed, because runtimes still call their driver while the process exits.
template <class T> T &forever() { return *new T; }
auto &mutex = forever<std::recursive_mutex>();
#define LOCK std::lock_guard lock(mutex)

auto locked(auto read) {
  LOCK;
  return read();
}

[[noreturn]] void die(const string &why) {
  fprintf(stderr, "lab: %s\n", why.c_str());
  abort();
}

struct Cpu {
  const cl_icd_dispatch *cl;
  clSetKernelArgMemPointerINTEL_fn set_pointer;
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;
};

void check(cl_int error, const string &step) {
  if (error) die("the CPU driver gave " + std::to_string(error) + " for " + step);
}

const Cpu &cpu() {
  static const Cpu started = [] {
    void *library = nullptr;
    std::istringstream paths(getenv("LAB_CPU_DRIVER") ?: "LAB_CPU_DRIVER is unset");
    for (string path; getline(paths, path, ':');) {
      library = dlopen(basename(path.c_str()), RTLD_NOW | RTLD_NOLOAD) ?: dlopen(path.c_str(), RTLD_NOW);
      if (!library) die(dlerror());
    }
    cl_platform_id platform;
    cl_int error;
    check(((decltype(&clGetPlatformIDs))dlsym(library, "clGetPlatformIDs"))(1, &platform, nullptr), "a platform");
    Cpu made{*(cl_icd_dispatch **)platform,
             (clSetKernelArgMemPointerINTEL_fn)dlsym(library, "clSetKernelArgMemPointerINTEL")};
    check(made.cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &made.device, nullptr), "a device");
    made.context = made.cl->clCreateContext(nullptr, 1, &made.device, nullptr, nullptr, &error);
    check(error, "a context");
    made.queue = made.cl->clCreateCommandQueueWithProperties(made.context, made.device, nullptr, &error);
    check(error, "a queue");
    return made;
  }();
  return started;
}

struct Source {
  string code; // SPIR-V or OpenCL C.
  map<uint32_t, string> constants;
};

struct Program {
  vector<Source> sources;
  void *gpu = nullptr;
  cl_program built = nullptr;
};

cl_program build(Program &program) {
  if (program.built) return program.built;
  if (program.sources.empty()) die("a native GPU binary cannot be executed");
  auto &[cl, set_pointer, device, context, queue] = cpu();
  vector<cl_program> parts;
  cl_int error;
  for (auto &[code, constants] : program.sources) {
    const char *text = code.c_str();
    parts.push_back(code.starts_with("\x03\x02\x23\x07")
                        ? cl->clCreateProgramWithIL(context, text, code.size(), &error)
                        : cl->clCreateProgramWithSource(context, 1, &text, nullptr, &error));
    check(error, "a program");
    for (auto &[id, value] : constants) // The driver takes only the right size, which Level Zero does not pass on.
      for (size_t size = 1; size <= 8; size *= 2)
        if (!cl->clSetProgramSpecializationConstant(parts.back(), id, size, value.data())) break;
    check(cl->clCompileProgram(parts.back(), 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr), "compiling");
  }
  program.built = cl->clLinkProgram(context, 0, nullptr, "", parts.size(), parts.data(), nullptr, nullptr, &error);
  check(error, "linking");
  return program.built;
}

struct Kernel {
  shared_ptr<Program> program;
  string name;
  map<uint32_t, string> arguments; // Local memory is that many zeros.
  Three group{}, offset{};

  void set(uint32_t index, size_t size, const void *value) {
    arguments[index] = value ? string((const char *)value, size) : string(size, 0);
  }

  void run(Three items, cl_uint dimensions = 3) const {
    if (string(getenv("LAB_FAULT") ?: "") == "wrong-numbers") return;
    auto &[cl, set_pointer, device, context, queue] = cpu();
    cl_int error;
    cl_kernel kernel = cl->clCreateKernel(build(*program), name.c_str(), &error);
    check(error, name);
    for (auto &[index, value] : arguments) // A pointer, a value or local memory: the driver refuses the wrong two.
      if ((value.size() != 8 || set_pointer(kernel, index, *(void **)value.data())) &&
          cl->clSetKernelArg(kernel, index, value.size(), value.data()))
        check(cl->clSetKernelArg(kernel, index, value.size(), nullptr), "an argument of " + name);
    check(cl->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset.data(), items.data(),
                                     group[0] ? group.data() : nullptr, 0, nullptr, nullptr),
          "launching " + name);
    check(cl->clFinish(queue), "running " + name);
    cl->clReleaseKernel(kernel);
  }
};

auto &kernels = forever<map<void *, Kernel>>();
auto &programs = forever<map<void *, shared_ptr<Program>>>();

Work filling(void *to, const void *pattern, size_t width, size_t size) {
  return [=, bytes = string((const char *)pattern, width)] {
    for (size_t at = 0; at < size; ++at) ((char *)to)[at] = bytes[at % width];
  };
}
} // namespace
