/* An OpenCL driver that is a real one (LAB_REAL_ICD) with one fault (LAB_FAULT):
   "build-segfault", "build-abort", "build-hang", or "lose-copies", which halves copies between two devices. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static cl_icd_dispatch real;
static clHostMemAllocINTEL_fn real_allocate;
static clEnqueueMemcpyINTEL_fn real_copy;
static void *staging;

static bool has_fault(const char *name) { return !strcmp(getenv("LAB_FAULT"), name); }

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                    void (*notify)(cl_program, void *), void *data) {
  if (has_fault("build-segfault")) *(volatile int *)NULL = 0; /* LLVM's handler would swallow a raise(). */
  if (has_fault("build-abort")) fputs("the faulty driver gives up\n", stderr), abort();
  while (has_fault("build-hang")) pause();
  return real.clBuildProgram(program, count, devices, options, notify, data);
}

static void *allocate_staging(cl_context context, const cl_mem_properties_intel *properties, size_t size,
                              cl_uint alignment, cl_int *status) {
  return staging = real_allocate(context, properties, size, alignment, status);
}

/* SYCL's OpenCL adapter copies between devices through host memory that it allocates for the purpose. */
static cl_int copy(cl_command_queue queue, cl_bool blocking, void *to, const void *from, size_t size, cl_uint count,
                   const cl_event *waits, cl_event *event) {
  const bool between_devices = from == staging;
  if (between_devices) staging = NULL;
  return real_copy(queue, blocking, to, from, between_devices ? size / 2 : size, count, waits, event);
}

static void *extension(cl_platform_id platform, const char *name) {
  void *function = real.clGetExtensionFunctionAddressForPlatform(platform, name);
  if (!has_fault("lose-copies")) return function;
  if (!strcmp(name, "clHostMemAllocINTEL")) return real_allocate = function, (void *)allocate_staging;
  if (!strcmp(name, "clEnqueueMemcpyINTEL")) return real_copy = function, (void *)copy;
  return function;
}

/* syclcheck finds a device's driver by where this function lives. */
static cl_int device_info(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *written) {
  return real.clGetDeviceInfo(device, name, size, value, written);
}

static void *from_real_driver(const char *name) {
  void *(*look_up)(const char *) = dlsym(dlopen(getenv("LAB_REAL_ICD"), RTLD_NOW), "clGetExtensionFunctionAddress");
  return look_up(name);
}

static cl_int platforms(cl_uint room, cl_platform_id *out, cl_uint *count) {
  const cl_int status = ((clIcdGetPlatformIDsKHR_fn)from_real_driver("clIcdGetPlatformIDsKHR"))(room, out, count);
  if (status || !out || real.clBuildProgram) return status;
  cl_icd_dispatch *table = *(cl_icd_dispatch **)out[0];
  const uintptr_t page = (uintptr_t)table & ~(uintptr_t)4095;
  mprotect((void *)page, (uintptr_t)(table + 1) - page, PROT_READ | PROT_WRITE);
  real = *table;
  /* These two mark a driver whose functions the loader fetches by name, which would pass the table by. */
  table->clGetPlatformIDs = NULL;
  table->clUnloadCompiler = NULL;
  table->clBuildProgram = build;
  table->clGetDeviceInfo = device_info;
  table->clGetExtensionFunctionAddressForPlatform = extension;
  return status;
}

void *clGetExtensionFunctionAddress(const char *name) {
  if (!strcmp(name, "clIcdGetPlatformIDsKHR")) return platforms;
  return from_real_driver(name);
}
