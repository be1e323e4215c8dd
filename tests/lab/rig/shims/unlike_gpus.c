/* A Level Zero driver that is Intel's real one with a few answers changed. The real driver's debug keys can simulate
   several GPUs, but only of one kind and with no PCI address.

   LAB_GPUS   One "IP version/PCI id/bus" for each device, joined by commas. Bus 00 is an integrated GPU.
   LAB_FAULT  "shared-context": memory cannot be made resident on a second device. "full": no device memory is left.
   LAB_LOG    A file that gets the number of each device for which a module is built or a command list made.

   Tables that are not defined here resolve in the real driver, which this library links. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <level_zero/ze_ddi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEVICES = 32 };

typedef struct {
  unsigned major, minor, revision, pci_id, bus;
} Gpu;

static ze_device_dditable_t device_calls;
static ze_context_dditable_t context_calls;
static ze_module_dditable_t module_calls;
static ze_command_list_dditable_t list_calls;
static ze_device_handle_t devices[MOST_DEVICES];
static ze_device_handle_t first_device; /* Of the newest context. */

static int number_of(ze_device_handle_t device) {
  for (int number = 0; number < MOST_DEVICES; ++number)
    if (devices[number] == device) return number;
  return -1;
}

static bool described(ze_device_handle_t device, Gpu *gpu) {
  const char *entry = getenv("LAB_GPUS");
  const int number = number_of(device);
  for (int skipped = 0; entry && skipped < number; ++skipped) entry = strchr(entry + 1, ',');
  return entry && number >= 0 &&
         sscanf(entry + (*entry == ','), "%u.%u.%u/%x/%x", &gpu->major, &gpu->minor, &gpu->revision, &gpu->pci_id,
                &gpu->bus) == 5;
}

static bool has_fault(const char *name) { return getenv("LAB_FAULT") && !strcmp(getenv("LAB_FAULT"), name); }

static void note_use(ze_device_handle_t device) {
  FILE *log = getenv("LAB_LOG") ? fopen(getenv("LAB_LOG"), "a") : NULL;
  if (!log) return;
  fprintf(log, "%d\n", number_of(device));
  fclose(log);
}

static ze_result_t get_devices(ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *out) {
  const ze_result_t result = device_calls.pfnGet(driver, count, out);
  if (!result && out && *count <= MOST_DEVICES) memcpy(devices, out, *count * sizeof *out);
  return result;
}

static ze_result_t get_properties(ze_device_handle_t device, ze_device_properties_t *properties) {
  const ze_result_t result = device_calls.pfnGetProperties(device, properties);
  Gpu gpu;
  if (result || !described(device, &gpu)) return result;
  const char *product = gpu.pci_id == 0xe20b ? "Arc B580" : gpu.pci_id == 0xa780 ? "UHD 770" : "GPU";
  snprintf(properties->name, sizeof properties->name, "Simulated %s", product);
  properties->deviceId = gpu.pci_id;
  if (gpu.bus) properties->flags &= ~ZE_DEVICE_PROPERTY_FLAG_INTEGRATED;
  for (ze_base_properties_t *next = properties->pNext; next; next = next->pNext)
    if (next->stype == ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT)
      ((ze_device_ip_version_ext_t *)next)->ipVersion = gpu.major << 22 | gpu.minor << 14 | gpu.revision;
  return result;
}

static ze_result_t get_pci(ze_device_handle_t device, ze_pci_ext_properties_t *pci) {
  Gpu gpu;
  if (!described(device, &gpu)) return device_calls.pfnPciGetPropertiesExt(device, pci);
  pci->address = (ze_pci_address_ext_t){.bus = gpu.bus, .device = gpu.bus ? 0 : 2};
  return ZE_RESULT_SUCCESS;
}

static ze_result_t create_context(ze_driver_handle_t driver, const ze_context_desc_t *wanted, ze_context_handle_t *out) {
  first_device = NULL;
  return context_calls.pfnCreate(driver, wanted, out);
}

/* The real call fails on simulated GPUs, and the V2 adapter makes no context without it. */
static ze_result_t make_resident(ze_context_handle_t context, ze_device_handle_t device, void *memory, size_t size) {
  if (!first_device) first_device = device;
  return has_fault("shared-context") && device != first_device ? ZE_RESULT_ERROR_UNKNOWN : ZE_RESULT_SUCCESS;
}

static ze_result_t refuse_allocation() { return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY; }

static ze_result_t create_module(ze_context_handle_t context, ze_device_handle_t device, const ze_module_desc_t *source,
                                 ze_module_handle_t *module, ze_module_build_log_handle_t *log) {
  note_use(device);
  return module_calls.pfnCreate(context, device, source, module, log);
}

static ze_result_t create_list(ze_context_handle_t context, ze_device_handle_t device,
                               const ze_command_queue_desc_t *queue, ze_command_list_handle_t *list) {
  note_use(device);
  return list_calls.pfnCreateImmediate(context, device, queue, list);
}

static ze_result_t fill_from_real_driver(const char *name, ze_api_version_t version, void *table) {
  ze_result_t (*fill)(ze_api_version_t, void *) = dlsym(dlopen("libze_intel_gpu.so.1", RTLD_NOW), name);
  return fill(version, table);
}

ze_result_t zeGetDeviceProcAddrTable(ze_api_version_t version, ze_device_dditable_t *table) {
  const ze_result_t result = fill_from_real_driver(__func__, version, table);
  device_calls = *table;
  table->pfnGet = get_devices;
  table->pfnGetProperties = get_properties;
  table->pfnPciGetPropertiesExt = get_pci;
  return result;
}

ze_result_t zeGetContextProcAddrTable(ze_api_version_t version, ze_context_dditable_t *table) {
  const ze_result_t result = fill_from_real_driver(__func__, version, table);
  context_calls = *table;
  table->pfnCreate = create_context;
  table->pfnMakeMemoryResident = make_resident;
  return result;
}

ze_result_t zeGetMemProcAddrTable(ze_api_version_t version, ze_mem_dditable_t *table) {
  const ze_result_t result = fill_from_real_driver(__func__, version, table);
  if (has_fault("full")) table->pfnAllocDevice = (ze_pfnMemAllocDevice_t)refuse_allocation;
  return result;
}

ze_result_t zeGetModuleProcAddrTable(ze_api_version_t version, ze_module_dditable_t *table) {
  const ze_result_t result = fill_from_real_driver(__func__, version, table);
  module_calls = *table;
  table->pfnCreate = create_module;
  return result;
}

ze_result_t zeGetCommandListProcAddrTable(ze_api_version_t version, ze_command_list_dditable_t *table) {
  const ze_result_t result = fill_from_real_driver(__func__, version, table);
  list_calls = *table;
  table->pfnCreateImmediate = create_list;
  return result;
}
