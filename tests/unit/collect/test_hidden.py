from syclcheck.collect.hidden import View, merge_views
from syclcheck.knowledge.variables import AFFINITY_MASK, SELECTOR
from syclcheck.model.devices import Device


def view(lifted, uuids):
    """SYCL numbers what it lists from 0, whatever is hidden."""
    gpus = [Device(id=f"level_zero:{n}", backend="level_zero", type="gpu", uuid=uuid) for n, uuid in enumerate(uuids)]
    return View(lifted, gpus)


def test_each_device_has_the_filter_that_hides_it_and_the_selector_that_picks_it():
    merged = merge_views([view(None, "c"), view(SELECTOR, "bc"), view(AFFINITY_MASK, "abc")])
    assert [(device.uuid, device.hidden_by, device.selector) for device in merged] == [
        ("c", None, "level_zero:1"),
        ("b", SELECTOR, "level_zero:0"),
        ("a", AFFINITY_MASK, None),
    ]
