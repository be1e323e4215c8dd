// An OpenCL driver whose simulated GPUs execute. It patches the real driver's table, and is mounted in its place.
// Commands run at once, so their order is not judged.
//
// LAB_GPU_OPENCL  Intel's real OpenCL GPU driver.
#include "hooks.hpp"

static cl_icd_dispatch real_cl;

static void *opencl_function(const char *name) {
  static void *library = dlopen(getenv("LAB_GPU_OPENCL") ?: "LAB_GPU_OPENCL is unset", RTLD_NOW);
  if (!library) die(dlerror());
  return ((void *(*)(const char *))dlsym(library, "clGetExtensionFunctionAddress"))(name);
}

// A buffer's bytes, mapped for as long as the result lives. The real driver maps on the CPU.
static shared_ptr<char> mapped(cl_command_queue queue, cl_mem buffer) {
  size_t size;
  real_cl.clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, nullptr);
  void *bytes = real_cl.clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, 0, 0, 0);
  return {(char *)bytes, [=](char *) { real_cl.clEnqueueUnmapMemObject(queue, buffer, bytes, 0, 0, 0); }};
}

static string program_text(cl_program program, cl_program_info kind) {
  size_t size = 0;
  real_cl.clGetProgramInfo(program, kind, 0, nullptr, &size);
  string text(size, 0);
  real_cl.clGetProgramInfo(program, kind, size, text.data(), nullptr);
  return text;
}

static Program &program_of(void *handle) { return *(programs[handle] = programs[handle] ?: make_shared<Program>()); }

static void change(cl_icd_dispatch &table) {
  static auto &buffers = forever<std::set<void *>>();
  real_cl = table;
  after(table.clGetDeviceInfo, [](auto...) {}); // Tools find a driver's file by the address of this function.
  static constexpr auto new_buffer = [](auto real, auto... arguments) {
    LOCK;
    return (cl_mem)*buffers.insert(real(arguments...)).first;
  };
  instead(table.clCreateBuffer, new_buffer), instead(table.clCreateSubBuffer, new_buffer);
  auto create = (clCreateBufferWithPropertiesINTEL_fn)opencl_function("clCreateBufferWithPropertiesINTEL");
  instead(table.clCreateBufferWithProperties, new_buffer),
      instead(create, [](auto... all) { return new_buffer(all...); });
  instead(table.clCreateProgramWithSource, [](auto real, auto... arguments) {
    LOCK;
    cl_program program = real(arguments...);
    if (program) programs[program] = make_shared<Program>(Program{{{program_text(program, CL_PROGRAM_SOURCE)}}});
    return program;
  });
  instead(table.clCreateProgramWithIL, [](auto real, auto context, auto code, auto size, auto error) {
    LOCK;
    cl_program program = real(context, code, size, error);
    programs[program] = make_shared<Program>(Program{{{string((const char *)code, size)}}});
    return program;
  });
  after(table.clSetProgramSpecializationConstant, [](auto program, auto id, auto size, auto value) {
    program_of(program).sources.at(0).constants[id] = string((const char *)value, size) + string(8, 0);
  });
  instead(table.clLinkProgram,
          [](auto real, auto context, auto devices, auto list, auto options, auto count, auto parts, auto... rest) {
            LOCK;
            auto linked = make_shared<Program>();
            cl_program program = real(context, devices, list, options, count, parts, rest...);
            for (cl_uint at = 0; program && at < count; ++at)
              for (auto &source : program_of(parts[at]).sources) linked->sources.push_back(source);
            programs[program] = linked;
            return program;
          });
  instead(table.clCreateKernel, [](auto real, auto program, auto name, auto error) {
    LOCK;
    cl_kernel kernel = real(program, name, error);
    if (kernel) program_of(program), kernels[kernel] = {programs[program], name};
    return kernel;
  });
  after(table.clSetKernelArg, [](auto kernel, auto... argument) { kernels[kernel].set(argument...); });
  after(table.clEnqueueNDRangeKernel,
        [](auto queue, auto handle, auto dimensions, auto offset, auto items, auto group, auto...) {
          const auto three = [&](const size_t *given) {
            Three all{};
            if (given) std::copy_n(given, dimensions, all.begin());
            return all;
          };
          Kernel kernel = kernels[handle];
          if (!kernel.program) die("only kernels from clCreateKernel are simulated");
          kernel.offset = three(offset), kernel.group = three(group);
          map<void *, shared_ptr<char>> bytes;
          for (auto &[index, value] : kernel.arguments)
            if (auto *buffer = (void **)value.data(); value.size() == 8 && *buffer && buffers.count(*buffer))
              *buffer = (bytes[*buffer] = bytes[*buffer] ?: mapped(queue, (cl_mem)*buffer)).get();
          kernel.run(three(items), dimensions);
        });
  after(table.clEnqueueReadBuffer, [](auto queue, auto from, auto, auto at, auto size, auto to, auto...) {
    memmove(to, mapped(queue, from).get() + at, size);
  });
  after(table.clEnqueueWriteBuffer, [](auto queue, auto to, auto, auto at, auto size, auto from, auto...) {
    const string bytes((const char *)from, size); // Mapping may overwrite them, if they are the buffer's host memory.
    bytes.copy(mapped(queue, to).get() + at, size);
  });
  after(table.clEnqueueCopyBuffer, [](auto queue, auto from, auto to, auto from_at, auto to_at, auto size, auto...) {
    memmove(mapped(queue, to).get() + to_at, mapped(queue, from).get() + from_at, size);
  });
  after(table.clEnqueueFillBuffer, [](auto queue, auto to, auto pattern, auto width, auto at, auto size, auto...) {
    filling(mapped(queue, to).get() + at, pattern, width, size)();
  });

  auto set_pointer = (clSetKernelArgMemPointerINTEL_fn)opencl_function("clSetKernelArgMemPointerINTEL");
  auto copy = (clEnqueueMemcpyINTEL_fn)opencl_function("clEnqueueMemcpyINTEL");
  auto fill = (clEnqueueMemFillINTEL_fn)opencl_function("clEnqueueMemFillINTEL");
  after(set_pointer, [](auto kernel, auto index, auto pointer) { kernels[kernel].set(index, 8, &pointer); });
  after(copy, [](auto, auto, auto to, auto from, auto size, auto...) { memmove(to, from, size); });
  after(fill, [](auto, auto to, auto pattern, auto width, auto size, auto...) { filling(to, pattern, width, size)(); });
  instead(table.clGetExtensionFunctionAddressForPlatform, [](auto real, auto... arguments) {
    void *function = real(arguments...);
    return hooks.count(function) ? hooks[function] : function;
  });
}

cl_int clIcdGetPlatformIDsKHR(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
  LOCK;
  const cl_int error = ((clIcdGetPlatformIDsKHR_fn)opencl_function(__func__))(room, platforms, count);
  if (!error && platforms && !real_cl.clFinish) change(**(cl_icd_dispatch **)*platforms);
  return error;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room, void *value, size_t *size) {
  return real_cl.clGetPlatformInfo(platform, name, room, value, size);
}

void *clGetExtensionFunctionAddress(const char *name) {
  return strcmp(name, "clIcdGetPlatformIDsKHR") ? opencl_function(name) : (void *)clIcdGetPlatformIDsKHR;
}
