// Each result depends on its random input and its work-item, so stale or untouched memory cannot pass.
// `make kernel` rebuilds probe.spv from this file.
kernel void probe(global uint *data) {
  uint item = (uint)get_global_id(0);
  data[item] = data[item] * 2654435761u + item + 1u;
}
