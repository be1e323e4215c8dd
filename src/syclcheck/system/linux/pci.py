"""GPUs on the PCI bus, their kernel drivers and their device nodes."""

from __future__ import annotations

import errno
import grp
import os
import pwd
import re
import stat

from ...knowledge.gpus import INTEL, Family, family_of
from ...knowledge.vendors import VENDORS, Vendor
from ...model.host import DeviceNode, PciGpu
from ..files import children, read_bytes, read_text

PCI_IDS = ("/usr/share/misc/pci.ids", "/usr/share/hwdata/pci.ids", "/usr/share/pci.ids")
FIRMWARE = "/lib/firmware"
DISPLAY_CLASS = "0x03"
ACCELERATOR_CLASS = "0x12"
MEMORY_BAR = 2


def gpus() -> tuple[PciGpu, ...]:
    found = list(filter(_is_gpu, children("/sys/bus/pci/devices")))
    names = next(filter(None, map(read_bytes, PCI_IDS)), b"") if found else b""
    return tuple(_gpu(path, names) for path in found)


def _is_gpu(path: str) -> bool:
    kind = read_text(f"{path}/class")[:4]
    if kind not in (DISPLAY_CLASS, ACCELERATOR_CLASS) or _number(f"{path}/vendor") not in VENDORS:
        return False
    # xe takes Crescent Island by its id, whatever its class. Intel's other accelerators, such as NPUs, are no GPUs.
    family = family_of(_number(f"{path}/device")) if _number(f"{path}/vendor") == INTEL else None
    return kind == DISPLAY_CLASS or bool(family and family.discrete)


def _gpu(path: str, names: bytes) -> PciGpu:
    address, vendor, device = os.path.basename(path), _number(f"{path}/vendor"), _number(f"{path}/device")
    driver = os.path.basename(os.readlink(f"{path}/driver")) if os.path.islink(f"{path}/driver") else None
    family = family_of(device) if vendor == INTEL else None
    unnamed = f"{family.name if family else 'GPU'} [{device:#06x}]"
    return PciGpu(
        address=address,
        vendor_id=vendor,
        device_id=device,
        name=f"{VENDORS[vendor].name} {_product(names, vendor, device) or unnamed}",
        revision=read_text(f"{path}/revision") or None,
        driver=driver,
        virtual_function=os.path.lexists(f"{path}/physfn"),
        bar_size=_bar_size(path),
        nodes=tuple(map(_node, _node_paths(path, VENDORS[vendor]))) if driver in VENDORS[vendor].kernel_drivers else (),
        has_core_dump=os.path.lexists(f"{path}/devcoredump"),
        missing_firmware=_missing_firmware(family),
    )


def _missing_firmware(family: Family | None) -> str | None:
    """A system with no firmware at all in the usual place keeps it elsewhere, as NixOS does, or is a sandbox."""
    if not family or not family.firmware or not children(FIRMWARE):
        return None
    folder, _, prefix = family.firmware.partition("/")
    kernel, own_path = os.uname().release, read_text("/sys/module/firmware_class/parameters/path")
    roots = [own_path, f"{FIRMWARE}/updates/{kernel}", f"{FIRMWARE}/updates", f"{FIRMWARE}/{kernel}", FIRMWARE]
    is_there = any(children(f"{root}/{folder}", f"{prefix}_guc_") for root in roots if root)
    return None if is_there else f"{FIRMWARE}/{family.firmware}_guc_70.bin"


def _node_paths(path: str, vendor: Vendor) -> list[str]:
    nodes = list(vendor.shared_nodes)
    if vendor.uses_render_node:
        nodes += map(_node_path, children(f"{path}/drm", "renderD"))
        # Intel's driver opens this link when it exists, and in Kubernetes it can have another owner.
        nodes += filter(os.path.lexists, [f"/dev/dri/by-path/pci-{os.path.basename(path)}-render"])
    return nodes


def _node_path(render: str) -> str:
    """A container may be given a node under another's name, so the device number decides."""
    name, numbers = f"/dev/dri/{os.path.basename(render)}", {}
    for path in filter(os.path.exists, children("/dev/dri", "renderD")):
        if number := os.stat(path).st_rdev:
            numbers[f"{os.major(number)}:{os.minor(number)}"] = path
    wanted = read_text(f"{render}/dev")
    return numbers.get(wanted) or (f"/dev/char/{wanted}" if wanted and name in numbers.values() else name)


def _number(path: str) -> int:
    return int(read_text(path) or "0", 16)


def _product(names: bytes, vendor: int, device: int) -> str | None:
    start = names.find(b"\n%04x " % vendor)
    entry = re.compile(rb"(?:\n[\t#].*)*?\n\t%04x  (.*)" % device).match(names, names.find(b"\n", start + 1))
    return entry[1].decode(errors="replace") if entry and start >= 0 else None


def _bar_size(path: str) -> int | None:
    bars = [line.split() for line in read_text(f"{path}/resource").splitlines()]
    start, end = (int(word, 16) for word in bars[MEMORY_BAR][:2]) if len(bars) > MEMORY_BAR else (0, 0)
    return end - start + 1 if end else None


def _node(path: str) -> DeviceNode:
    try:
        status = os.stat(path)
    except OSError as error:
        return DeviceNode(path=path, error=errno.errorcode[error.errno or errno.EIO])
    refusal = None
    try:
        os.close(os.open(path, os.O_RDWR | os.O_NONBLOCK))
    except OSError as error:
        refusal = errno.errorcode[error.errno or errno.EIO]
    name, member = None, False
    try:
        group = grp.getgrgid(status.st_gid)
        name = group.gr_name
        member = pwd.getpwuid(os.getuid()).pw_name in group.gr_mem
    except KeyError:
        pass  # Containers often run with ids that have no names.
    return DeviceNode(
        path=path,
        error=refusal,
        mode=stat.filemode(status.st_mode),
        gid=status.st_gid,
        group=name,
        joined_since_login=member and status.st_gid not in (os.getgid(), *os.getgroups()),
    )
