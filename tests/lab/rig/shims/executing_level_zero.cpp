// A Level Zero driver whose simulated GPUs execute: what the real driver accepts is also carried out on the CPU.
// Function tables that are not defined here resolve in the library that this one links, unlike_gpus.so.
#include "ordering.hpp"

namespace {
ze_pfnDeviceGetRootDevice_t get_root;

void *card_of(void *gpu) {
  ze_device_handle_t root = nullptr;
  get_root((ze_device_handle_t)gpu, &root);
  return root ?: gpu;
}

ze_result_t launch(void *list, void *handle, ze_group_count_t groups, void *signal, const vector<void *> &waits) {
  const Kernel kernel = locked([&] { return kernels[handle]; });
  if (LOCK; card_of(kernel.program->gpu) != card_of(streams[list].gpu)) {
    fprintf(stderr, "lab: %s was built for another device\n", kernel.name.c_str());
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  }
  const Three items{groups.groupCountX * kernel.group[0], groups.groupCountY * kernel.group[1],
                    groups.groupCountZ * kernel.group[2]};
  return append(list, {[=] { kernel.run(items); }, signal, waits});
}

Source source_of(const uint8_t *code, size_t size, const ze_module_constants_t *constants) {
  Source source{string((const char *)code, size)};
  for (uint32_t at = 0; constants && at < constants->numConstants; ++at)
    source.constants[constants->pConstantIds[at]] = string((const char *)constants->pConstantValues[at], 8);
  return source;
}

#define REFUSE(name) instead(table.pfnAppend##name, [](auto...) -> ze_result_t { die(#name " is not simulated"); })

ze_pfnDriverGetExtensionFunctionAddress_t extension;
ze_driver_handle_t driver;
} // namespace

#define TABLE(Name, name)                                                                                              \
  static void change(name &table);                                                                                     \
  ze_result_t zeGet##Name##ProcAddrTable(ze_api_version_t version, name *table) {                                      \
    const auto result = ((decltype(&zeGet##Name##ProcAddrTable))dlsym(RTLD_NEXT, __func__))(version, table);           \
    if (!result) change(*table);                                                                                       \
    return result;                                                                                                     \
  }                                                                                                                    \
  static void change(name &table)
#define EVENT_PARAMETERS ze_event_handle_t signal, uint32_t count, ze_event_handle_t *waits
#define EVENTS signal, vector<void *>(waits, waits + count)

TABLE(Driver, ze_driver_dditable_t) {
  extension = table.pfnGetExtensionFunctionAddress;
  after(table.pfnGetExtensionFunctionAddress, [](auto handle, auto, void **function) {
    driver = handle;
    if (hooks.count(*function)) *function = hooks[*function];
  });
}

TABLE(Device, ze_device_dditable_t) { get_root = table.pfnGetRootDevice; }

TABLE(Mem, ze_mem_dditable_t) {
  instead(table.pfnAllocDevice,
          [](auto real, auto context, auto wanted, size_t size, size_t align, auto gpu, void **out) {
            Access access;
            size = (size + PAGE - 1) / PAGE * PAGE;
            const ze_result_t result = real(context, wanted, size, std::max(align, PAGE), gpu, out);
            if (result) return result;
            device_memory[*out] = size;
            memset(*out, 0xA5, std::min<size_t>(size, 1 << 24)); // New memory is not zero.
            return result;
          });
  instead(table.pfnFree, [](auto real, auto context, void *memory) {
    Access access;
    finish_all(), device_memory.erase(memory);
    return real(context, memory);
  });
  instead(table.pfnFreeExt, [](auto real, auto context, auto policy, void *memory) {
    Access access;
    finish_all(), device_memory.erase(memory);
    return real(context, policy, memory);
  });
}

TABLE(Module, ze_module_dditable_t) {
  after(table.pfnCreate, [](auto, auto gpu, const ze_module_desc_t *module, auto *out, auto) {
    auto &sources = (programs[*out] = make_shared<Program>(Program{.gpu = gpu}))->sources;
    if (module->format != ZE_MODULE_FORMAT_IL_SPIRV) return;
    auto *parts = (const ze_module_program_exp_desc_t *)module->pNext;
    if (!parts || parts->stype != ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC)
      return sources.push_back(source_of(module->pInputModule, module->inputSize, module->pConstants));
    for (uint32_t at = 0; at < parts->count; ++at)
      sources.push_back(source_of(parts->pInputModules[at], parts->inputSizes[at],
                                  parts->pConstants ? parts->pConstants[at] : nullptr));
  });
}

TABLE(Kernel, ze_kernel_dditable_t) {
  after(table.pfnCreate, [](auto module, auto *wanted, auto *out) {
    kernels[*out] = {programs[module], wanted->pKernelName, {}, {1, 1, 1}};
  });
  after(table.pfnSetGroupSize, [](auto kernel, size_t x, size_t y, size_t z) { kernels[kernel].group = {x, y, z}; });
  after(table.pfnSetArgumentValue, [](auto kernel, auto... argument) { kernels[kernel].set(argument...); });
}

TABLE(KernelExp, ze_kernel_exp_dditable_t) {
  after(table.pfnSetGlobalOffsetExp,
        [](auto kernel, size_t x, size_t y, size_t z) { kernels[kernel].offset = {x, y, z}; });
}

TABLE(CommandList, ze_command_list_dditable_t) {
  after(table.pfnCreate, [](auto, auto gpu, auto *wanted, auto *out) {
    streams[*out] = {gpu, bool(wanted->flags & ZE_COMMAND_LIST_FLAG_IN_ORDER), true};
  });
  after(table.pfnCreateImmediate, [](auto, auto gpu, auto *wanted, auto *out) {
    streams[*out] = {gpu, bool(wanted->flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER), false,
                     wanted->mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
  });
  after(table.pfnReset, [](auto list) { streams[list].recorded.clear(); });
  after(table.pfnHostSynchronize, [](auto list, auto timeout) { return synchronize(list, timeout); });

  after(table.pfnAppendBarrier, [](auto list, EVENT_PARAMETERS) { return append(list, {nullptr, EVENTS}); });
  after(table.pfnAppendSignalEvent, [](auto list, auto event) { return append(list, {nullptr, event}); });
  after(table.pfnAppendEventReset, [](auto list, auto event) { return append(list, {.reset = event}); });
  after(table.pfnAppendWaitOnEvents, [](auto list, auto count, auto waits) {
    return append(list, {nullptr, nullptr, vector<void *>(waits, waits + count)});
  });
  after(table.pfnAppendWriteGlobalTimestamp,
        [](auto list, auto, EVENT_PARAMETERS) { return append(list, {nullptr, EVENTS}); });

  after(table.pfnAppendMemoryCopy, [](auto list, auto to, auto from, auto size, EVENT_PARAMETERS) {
    return append(list, {[=] { memmove(to, from, size); }, EVENTS});
  });
  after(table.pfnAppendMemoryFill, [](auto list, auto to, auto pattern, auto width, auto size, EVENT_PARAMETERS) {
    return append(list, {filling(to, pattern, width, size), EVENTS});
  });
  after(table.pfnAppendLaunchKernel,
        [](auto list, auto kernel, auto *groups, EVENT_PARAMETERS) { return launch(list, kernel, *groups, EVENTS); });
  after(table.pfnAppendLaunchKernelWithArguments, [](auto list, auto kernel, auto groups, auto group, void **values,
                                                     auto, EVENT_PARAMETERS) {
    ze_result_t (*size_of)(void *, uint32_t, uint32_t *);
    extension(driver, "zexKernelGetArgumentSize", (void **)&size_of);
    {
      LOCK;
      kernels[kernel].group = {group.groupSizeX, group.groupSizeY, group.groupSizeZ};
      for (uint32_t at = 0, size; !size_of(kernel, at, &size); ++at) // Local memory has 0, and a size as its value.
        kernels[kernel].set(at, size ?: *(size_t *)values[at], size ? values[at] : nullptr);
    }
    return launch(list, kernel, groups, EVENTS);
  });

  REFUSE(MemoryCopyRegion), REFUSE(MemoryCopyFromContext);
  REFUSE(MemoryCopyWithParameters), REFUSE(MemoryFillWithParameters);
  REFUSE(LaunchCooperativeKernel), REFUSE(LaunchKernelIndirect);
  REFUSE(LaunchKernelWithParameters), REFUSE(MemoryRangesBarrier);
  REFUSE(ImageCopyFromMemory), REFUSE(ImageCopyToMemory), REFUSE(HostFunction);
}

TABLE(CommandListExp, ze_command_list_exp_dditable_t) {
  after(table.pfnImmediateAppendCommandListsExp, [](auto list, auto number, auto lists, EVENT_PARAMETERS) {
    append(list, {nullptr, nullptr, vector<void *>(waits, waits + count)});
    return execute(list, number, lists, signal);
  });
}

TABLE(CommandQueue, ze_command_queue_dditable_t) {
  after(table.pfnCreate, [](auto, auto gpu, auto *wanted, auto *out) {
    streams[*out] = {gpu, false, false, wanted->mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
  });
  after(table.pfnExecuteCommandLists, [](auto... arguments) { return execute(arguments...); });
  after(table.pfnSynchronize, [](auto queue, auto timeout) { return synchronize(queue, timeout); });
}

// The real driver's events and fences are never signalled, so it is not asked.
template <class Table> static void answer_waits(Table &table) {
  static constexpr auto await = [](void *event, uint64_t timeout) {
    return wait(locked([&] { return Steps{signal_of(event)}; }), timeout);
  };
  table.pfnHostSynchronize = [](auto event, auto timeout) { return await(event, timeout); };
  table.pfnQueryStatus = [](auto event) { return await(event, 0); };
}

TABLE(Event, ze_event_dditable_t) {
  answer_waits(table);
  after(table.pfnHostSignal, [](auto event) { promise(event, {}); });
  after(table.pfnHostReset, [](auto event) {
    if (!signal_of(event)->blocked) signals.erase(event);
  });
  after(table.pfnDestroy, [](auto event) { signals.erase(event); });
}

TABLE(Fence, ze_fence_dditable_t) {
  answer_waits(table);
  after(table.pfnReset, [](auto fence) { signals.erase(fence); });
  after(table.pfnDestroy, [](auto fence) { signals.erase(fence); });
}
