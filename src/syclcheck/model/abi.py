"""Everything that differs between libsycl's binary interfaces, as the releases' headers define it."""

from __future__ import annotations


class Abi:
    def __init__(
        self,
        *,
        number: int,
        year: int,
        device_words: int,
        device_types: dict[str, int],
        image_version: int,
        image_has_manifest: bool,
        strings: str,
        trace_variable: str,
        trusts_one_device_form: bool,
        ocloc_takes_device_list: bool,
        handler_offsets: dict[str, int],
        aspects: str,
    ) -> None:
        self.number = number
        self.year = year
        self.device_words = device_words
        self.device_types = device_types
        self.image_version = image_version
        self.image_has_manifest = image_has_manifest
        self.strings = strings  # "std", "pointer" or "pointer and length"
        self.trace_variable = trace_variable
        # Later releases could drop the repeated device inside libsycl, which would look like the defect.
        self.trusts_one_device_form = trusts_one_device_form
        self.ocloc_takes_device_list = ocloc_takes_device_list
        self.handler_offsets = handler_offsets  # Of the members of sycl::handler that no exported function sets.
        # An aspect's number is its place in the text; "-" holds the place of a retired or deprecated one.
        self.aspects = {name: number for number, name in enumerate(aspects.split()) if name != "-"}


_FIRST_ASPECTS = """- cpu gpu accelerator custom fp16 fp64 - - image online_compiler online_linker queue_profiling
usm_device_allocations usm_host_allocations usm_shared_allocations - usm_system_allocations ext_intel_pci_address
ext_intel_gpu_eu_count ext_intel_gpu_eu_simd_width ext_intel_gpu_slices ext_intel_gpu_subslices_per_slice
ext_intel_gpu_eu_count_per_subslice ext_intel_max_mem_bandwidth """
_ATOMIC_ASPECTS = """ usm_atomic_host_allocations usm_atomic_shared_allocations atomic64 ext_intel_device_info_uuid
ext_oneapi_srgb ext_oneapi_native_assert host_debuggable ext_intel_gpu_hw_threads_per_eu
ext_oneapi_cuda_async_barrier """
_MEMORY_ASPECTS = """ ext_intel_free_memory ext_intel_device_id ext_intel_memory_clock_rate ext_intel_memory_bus_width
emulated ext_intel_legacy_image ext_oneapi_bindless_images ext_oneapi_bindless_images_shared_usm
ext_oneapi_bindless_images_1d_usm ext_oneapi_bindless_images_2d_usm """
_MIPMAP_ASPECTS = " ext_oneapi_mipmap ext_oneapi_mipmap_anisotropy ext_oneapi_mipmap_level_reference ext_intel_esimd "
_GROUP_ASPECTS = """ ext_oneapi_ballot_group ext_oneapi_fixed_size_group ext_oneapi_opportunistic_group
ext_oneapi_tangle_group """
_GRAPH_ASPECTS = " ext_intel_matrix ext_oneapi_is_composite ext_oneapi_is_component ext_oneapi_graph "
_IMAGE_ASPECTS = """ ext_oneapi_limited_graph ext_oneapi_private_alloca ext_oneapi_cubemap
ext_oneapi_cubemap_seamless_filtering ext_oneapi_bindless_sampled_image_fetch_1d_usm
ext_oneapi_bindless_sampled_image_fetch_1d ext_oneapi_bindless_sampled_image_fetch_2d_usm
ext_oneapi_bindless_sampled_image_fetch_2d """
_LATE_ASPECTS = """ ext_oneapi_bindless_sampled_image_fetch_3d ext_oneapi_queue_profiling_tag ext_oneapi_virtual_mem
ext_oneapi_cuda_cluster_group ext_oneapi_image_array ext_oneapi_unique_addressing_per_dim
ext_oneapi_bindless_images_sample_1d_usm ext_oneapi_bindless_images_sample_2d_usm ext_oneapi_atomic16
ext_oneapi_virtual_functions ext_intel_spill_memory_size ext_oneapi_bindless_images_gather
ext_intel_current_clock_throttle_reasons ext_intel_fan_speed ext_intel_power_limits ext_oneapi_async_memory_alloc
ext_intel_device_info_luid ext_intel_device_info_node_mask ext_oneapi_exportable_device_mem """

ABIS = {
    7: Abi(
        number=7,
        year=2024,
        device_words=2,
        device_types={"cpu": 2, "gpu": 4, "accelerator": 8, "all": 0xFFFFFFFF},
        image_version=1,
        image_has_manifest=True,
        strings="std",
        trace_variable="SYCL_PI_TRACE",
        trusts_one_device_form=True,
        ocloc_takes_device_list=True,
        handler_offsets={"arguments": 200, "nd_range": 248, "kernel_name": 352, "kernel": 384, "command_type": 400},
        aspects=f"""{_FIRST_ASPECTS} ext_intel_mem_channel {_ATOMIC_ASPECTS} ext_oneapi_bfloat16_math_functions
        {_MEMORY_ASPECTS} ext_oneapi_interop_memory_import ext_oneapi_interop_memory_export
        ext_oneapi_interop_semaphore_import ext_oneapi_interop_semaphore_export {_MIPMAP_ASPECTS} {_GROUP_ASPECTS}
        {_GRAPH_ASPECTS} - - - ext_oneapi_cubemap ext_oneapi_cubemap_seamless_filtering""",
    ),
    8: Abi(
        number=8,
        year=2025,
        device_words=2,
        device_types={"cpu": 4, "gpu": 3, "accelerator": 5, "all": 2},
        image_version=1,
        image_has_manifest=True,
        strings="pointer",
        trace_variable="SYCL_UR_TRACE",
        trusts_one_device_form=True,
        ocloc_takes_device_list=False,
        handler_offsets={"kernel_name": 80, "kernel": 88},
        aspects=f"""{_FIRST_ASPECTS} ext_intel_mem_channel {_ATOMIC_ASPECTS} - {_MEMORY_ASPECTS}
        ext_oneapi_external_memory_import - ext_oneapi_external_semaphore_import - {_MIPMAP_ASPECTS} {_GROUP_ASPECTS}
        {_GRAPH_ASPECTS} ext_intel_fpga_task_sequence {_IMAGE_ASPECTS} - {_LATE_ASPECTS}""",
    ),
    9: Abi(
        number=9,
        year=2026,
        device_words=1,
        device_types={"cpu": 4, "gpu": 3, "accelerator": 0x10000, "all": 2},
        image_version=3,
        image_has_manifest=False,
        strings="pointer and length",
        trace_variable="SYCL_UR_TRACE",
        trusts_one_device_form=False,
        ocloc_takes_device_list=False,
        handler_offsets={},
        aspects=f"""{_FIRST_ASPECTS} {_ATOMIC_ASPECTS} {_MEMORY_ASPECTS} ext_oneapi_external_memory_import
        ext_oneapi_external_semaphore_import {_MIPMAP_ASPECTS} ext_oneapi_fragment ext_oneapi_chunk ext_oneapi_tangle
        {_GRAPH_ASPECTS} {_IMAGE_ASPECTS} {_LATE_ASPECTS} ext_oneapi_clock_sub_group ext_oneapi_clock_work_group
        ext_oneapi_clock_device ext_oneapi_is_integrated_gpu ext_oneapi_ipc_memory ext_oneapi_device_wait
        ext_intel_xe_stack_count ext_intel_xe_regions_per_stack ext_intel_xe_clusters_per_region
        ext_intel_xe_cores_per_cluster ext_intel_eus_per_xe_core ext_intel_max_lanes_per_hw_thread
        ext_oneapi_ipc_physical_memory ext_oneapi_register_host_memory ext_oneapi_per_event_profiling
        ext_oneapi_ipc_event""",
    ),
}
