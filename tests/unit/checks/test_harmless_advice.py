"""Following the advice must lose nothing, and reach no further than the problem."""

import pytest
from msgspec.structs import replace

from syclcheck.checks import order
from syclcheck.checks.judge import Selection, remedies_to_try
from syclcheck.model.cure import TriedFix
from syclcheck.model.devices import Device, Icd
from syclcheck.model.host import Host
from syclcheck.model.results import Experiments
from syclcheck.model.runtime import Runtime
from syclcheck.model.snapshot import RuntimeFacts
from tests.support.recorded import edited, judged, recorded, snapshot
from tests.unit.checks.edits import ERROR


def with_variables(facts, **variables):
    return edited(facts, Host, variables=facts.host.variables | variables)


def commands(facts, check):
    return [command for finding in judged(facts) if finding.check == check for command in finding.commands]


def remedies(facts):
    everything = Selection(check_ids=tuple(order.BY_ID))
    return [
        remedy.variables
        for proposed in remedies_to_try(replace(facts, runtimes=facts.runtimes[:1]), everything)
        for remedy in proposed
    ]


def named_in_the_variable(*libraries):
    icds = [
        Icd(source="OCL_ICD_FILENAMES", library=name, path=None if "gone" in name else name, state="registered")
        for name in libraries
    ]
    facts = edited(snapshot("one-gpu"), RuntimeFacts, icds=tuple(icds))
    return with_variables(facts, OCL_ICD_FILENAMES=":".join(libraries))


@pytest.mark.parametrize(
    "entries",
    ["/a/libx.so /b/libx.so /c/libx.so", "/a/libx.so /a/libx.so /b/libx.so", "/gone/1.so /a/libx.so /gone/2.so"],
)
def test_commands_on_one_variable_do_not_undo_each_other(entries):
    advised = commands(named_in_the_variable(*entries.split()), "duplicate-icd")
    assert set(advised) == {"export OCL_ICD_FILENAMES=/a/libx.so"}


def test_what_is_preloaded_stays():
    facts = with_variables(snapshot("condas-old-libstdcxx"), LD_PRELOAD="/opt/libtcmalloc.so")
    assert remedies(facts)[0]["LD_PRELOAD"].endswith("libstdc++.so.6:/opt/libtcmalloc.so")


@pytest.mark.parametrize(
    ("variables", "remedy"),
    [
        ({"LD_PRELOAD": "/opt/libtcmalloc.so /other/libur_loader.so"}, {"LD_PRELOAD": "/opt/libtcmalloc.so"}),
        (
            {"LD_PRELOAD": "libz.so", "UR_ADAPTERS_FORCE_LOAD": "/other/libur_loader.so.0"},
            {"UR_ADAPTERS_FORCE_LOAD": None},
        ),
    ],
)
def test_only_the_entry_that_mixes_runtimes_goes(variables, remedy):
    facts = edited(snapshot("mixed-runtimes"), Host, library_path={})
    assert remedies(with_variables(facts, **variables)) == [remedy]


def test_a_private_library_is_not_registered_for_everyone():
    private = "/home/u/build/libigdrcl.so"
    facts = edited(snapshot("unregistered-gpu-driver"), Icd, path=private, library=private)
    facts = edited(facts, Device, lambda device: device.hidden_by, driver_library=private)
    assert remedies(facts) == [{"OCL_ICD_FILENAMES": private}]


def test_an_obsolete_filter_for_a_gpu_becomes_that_gpus_selector():
    cpu = Device(id="opencl:0", selector="opencl:0", backend="opencl", type="cpu")
    gpu = Device(id="opencl:1", selector="opencl:1", backend="opencl", type="gpu")
    facts = edited(snapshot("one-gpu"), RuntimeFacts, devices=(cpu, gpu), experiments=Experiments())
    facts = with_variables(edited(facts, Runtime, choices={}), SYCL_DEVICE_FILTER="opencl:gpu:0,hip")
    assert commands(facts, "device-filter")[1] == "export ONEAPI_DEVICE_SELECTOR='opencl:1;hip:*'"


def test_a_schedulers_mask_is_not_unset():
    assert recorded("affinity-mask-from-slurm").findings[0].commands == ()


@pytest.mark.parametrize("name", ["selector-whose-correction-picks-nothing", "selector-for-a-gpu-that-is-not-there"])
def test_a_correction_that_leaves_no_device_is_passed_over(name):
    assert recorded(name).findings[0].commands == ("unset ONEAPI_DEVICE_SELECTOR",)


def test_a_fix_that_was_tried_and_failed_is_not_offered():
    (finding, *_) = judged(edited(snapshot("condas-old-libstdcxx"), TriedFix, failure=ERROR))
    assert (finding.commands, finding.other_commands, finding.fix_tried) == ((), (), False)
    assert "works" not in finding.fix


def test_a_driver_that_a_mask_crashes_is_not_unregistered():
    assert "intel.icd" not in str(recorded("crashing-icd-and-a-mask-that-crashes-a-good-one").findings)


def test_a_healthy_machine_passes_the_checks_that_it_names():
    assert recorded("named-checks-with-nothing-to-say").exit_status("warn") == 0
