"""The structures and numbers of Level Zero's ze_api.h that syclcheck uses. The lab holds them to the header."""

from __future__ import annotations

from ctypes import Structure, c_char, c_char_p, c_int32, c_int64, c_size_t, c_uint8, c_uint32, c_uint64, c_void_p

ZE_INIT_FLAG_GPU_ONLY = 1
ZE_DEVICE_TYPE_GPU = 1
ZE_DEVICE_PROPERTY_FLAG_INTEGRATED = 1
ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS = 1
ZE_MODULE_FORMAT_IL_SPIRV = 0

ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES = 0x3
ZE_STRUCTURE_TYPE_CONTEXT_DESC = 0xD
ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC = 0xE
ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC = 0x15
ZE_STRUCTURE_TYPE_MODULE_DESC = 0x1B
ZE_STRUCTURE_TYPE_KERNEL_DESC = 0x1D
ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES = 0x10008
ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT = 0x1000F

_HEADER = (("stype", c_uint32), ("pNext", c_void_p))


class ze_device_properties_t(Structure):
    _fields_ = (
        *_HEADER,
        ("type", c_uint32),
        ("vendorId", c_uint32),
        ("deviceId", c_uint32),
        ("flags", c_uint32),
        ("subdeviceId", c_uint32),
        ("coreClockRate", c_uint32),
        ("maxMemAllocSize", c_uint64),
        ("maxHardwareContexts", c_uint32),
        ("maxCommandQueuePriority", c_uint32),
        ("numThreadsPerEU", c_uint32),
        ("physicalEUSimdWidth", c_uint32),
        ("numEUsPerSubslice", c_uint32),
        ("numSubslicesPerSlice", c_uint32),
        ("numSlices", c_uint32),
        ("timerResolution", c_uint64),
        ("timestampValidBits", c_uint32),
        ("kernelTimestampValidBits", c_uint32),
        ("uuid", c_uint8 * 16),
        ("name", c_char * 256),
    )


class ze_device_ip_version_ext_t(Structure):
    _fields_ = (*_HEADER, ("ipVersion", c_uint32))


class ze_pci_address_ext_t(Structure):
    _fields_ = (("domain", c_uint32), ("bus", c_uint32), ("device", c_uint32), ("function", c_uint32))


class ze_pci_speed_ext_t(Structure):
    _fields_ = (("genVersion", c_int32), ("width", c_int32), ("maxBandwidth", c_int64))


class ze_pci_ext_properties_t(Structure):
    _fields_ = (*_HEADER, ("address", ze_pci_address_ext_t), ("maxSpeed", ze_pci_speed_ext_t))


class ze_context_desc_t(Structure):
    _fields_ = (*_HEADER, ("flags", c_uint32))


class ze_command_queue_desc_t(Structure):
    _fields_ = (
        *_HEADER,
        ("ordinal", c_uint32),
        ("index", c_uint32),
        ("flags", c_uint32),
        ("mode", c_uint32),
        ("priority", c_uint32),
    )


class ze_device_mem_alloc_desc_t(Structure):
    _fields_ = (*_HEADER, ("flags", c_uint32), ("ordinal", c_uint32))


class ze_module_desc_t(Structure):
    _fields_ = (
        *_HEADER,
        ("format", c_uint32),
        ("inputSize", c_size_t),
        ("pInputModule", c_char_p),
        ("pBuildFlags", c_char_p),
        ("pConstants", c_void_p),
    )


class ze_kernel_desc_t(Structure):
    _fields_ = (*_HEADER, ("flags", c_uint32), ("pKernelName", c_char_p))


class ze_group_count_t(Structure):
    _fields_ = (("groupCountX", c_uint32), ("groupCountY", c_uint32), ("groupCountZ", c_uint32))
