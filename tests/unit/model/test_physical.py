from syclcheck.model.devices import Device
from syclcheck.model.physical import card_of, with_physical_ids


def gpu(backend, **facts):
    return Device(id="", backend=backend, type="gpu", name="Same name", vendor_id=0x8086, **facts)


def ids(*devices):
    return [device.physical_id for device in with_physical_ids(devices)]


def test_order_and_name_join_nothing():
    assert ids(gpu("level_zero"), gpu("opencl")) == ["gpu0", "gpu1"]


def test_backends_that_order_cards_differently():
    first, second = {"pci_address": "0000:03:00.0"}, {"pci_address": "0000:04:00.0"}
    joined = ids(
        gpu("level_zero", **first), gpu("level_zero", **second), gpu("opencl", **second), gpu("opencl", **first)
    )
    assert joined == ["pci:0000:03:00.0", "pci:0000:04:00.0", "pci:0000:04:00.0", "pci:0000:03:00.0"]


def test_six_two_tile_cards_through_two_backends():
    devices = with_physical_ids(
        [
            gpu(backend, pci_address=f"0000:0{card}:00.0", uuid=f"8680d50b-0000-0000-0{card}00-00000000000{tile}")
            for backend in ("level_zero", "opencl")
            for card in range(6)
            for tile in (1, 2)
        ]
    )
    assert (len({device.physical_id for device in devices}), len(set(map(card_of, devices)))) == (12, 6)
