// Each result depends on its random input and its work-item, so stale or untouched memory cannot pass. Like most real
// kernels, it takes a plain value too, and uses local memory. `make kernel` rebuilds probe.spv from this file.
kernel void probe(global uint *data, uint factor) {
  local volatile uint staged[256];
  uint item = (uint)get_global_id(0);
  staged[item % 256] = data[item];
  data[item] = staged[item % 256] * factor + item + 1u;
}
