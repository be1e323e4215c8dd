// Level Zero's ordering at its strictest: a command runs as late as it may, and unordered ones run last to first.
#pragma once
#include "hooks.hpp"

namespace {
struct Step {
  vector<shared_ptr<Step>> after;
  Work work;
  bool blocked = false; // An event that nobody has promised to signal yet.
};
using Steps = vector<shared_ptr<Step>>;

bool finish(const Steps &steps) {
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if ((*step)->blocked || !finish((*step)->after)) return false;
    (*step)->after.clear();
    if (Work work = std::exchange((*step)->work, nullptr)) Access(), work();
  }
  return true;
}

auto &signals = forever<map<void *, shared_ptr<Step>>>(); // By event or fence.

shared_ptr<Step> signal_of(void *event) {
  auto &step = signals[event];
  return step ? step : step = make_shared<Step>(Step{.blocked = true});
}

void promise(void *event, const Steps &after) {
  if (!signal_of(event)->blocked) signals[event] = make_shared<Step>();
  *signals[event] = {after};
}

ze_result_t wait(const Steps steps, uint64_t nanoseconds) {
  for (const auto start = std::chrono::steady_clock::now();; usleep(100)) {
    if (LOCK; finish(steps)) return ZE_RESULT_SUCCESS;
    if (uint64_t((std::chrono::steady_clock::now() - start).count()) >= nanoseconds) return ZE_RESULT_NOT_READY;
  }
}

struct Command {
  Work work; // None for a barrier or a wait, which orders everything around it.
  void *signal = nullptr;
  vector<void *> waits;
  void *reset = nullptr;
};

// A command list or a command queue.
struct Stream {
  void *gpu;
  bool in_order, records, synchronous;
  vector<Command> recorded;
  Steps barrier, submitted;

  void submit(const Command &command, bool ordered) {
    ordered |= in_order || !command.work;
    auto step = make_shared<Step>(Step{ordered ? submitted : barrier, command.work});
    for (void *event : command.waits) step->after.push_back(signal_of(event));
    if (ordered) barrier = submitted = {step};
    else submitted.push_back(step);
    if (command.signal) promise(command.signal, {step});
    if (command.reset) signals.erase(command.reset);
  }
};
auto &streams = forever<map<void *, Stream>>();

ze_result_t synchronize(void *stream, uint64_t timeout) {
  return wait(locked([&] { return streams[stream].submitted; }), timeout);
}

ze_result_t append(void *list, const Command &command) {
  {
    LOCK;
    Stream &stream = streams[list];
    if (stream.records) stream.recorded.push_back(command);
    else stream.submit(command, false);
    if (!stream.synchronous) return ZE_RESULT_SUCCESS;
  }
  return synchronize(list, UINT64_MAX);
}

ze_result_t execute(void *queue, uint32_t count, ze_command_list_handle_t *lists, void *signal) {
  for (uint32_t number = 0; number < count; ++number) {
    LOCK;
    const Stream &list = streams[lists[number]];
    for (auto &command : list.recorded) streams[queue].submit(command, list.in_order);
    streams[queue].submit({}, true);
  }
  return append(queue, {nullptr, signal});
}

void finish_all() {
  for (auto &[handle, stream] : streams) finish(stream.submitted);
}
} // namespace
