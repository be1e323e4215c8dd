"""Following the advice must lose nothing, and reach no further than the problem."""

import pytest

from syclcheck.model.devices import Device, Icd
from syclcheck.model.host import Host
from syclcheck.model.results import Experiments
from syclcheck.model.runtime import Runtime
from syclcheck.model.snapshot import RuntimeFacts, SyclListing, TriedFix
from tests.support.recorded import edited, judged, recorded, snapshot


def with_variables(facts, **variables):
    return edited(facts, Host, variables=facts.host.variables | variables)


def commands(facts, check):
    return [command for finding in judged(facts) if finding.check == check for command in finding.commands]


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
    assert commands(facts, "old-libstdcxx")[0].endswith("libstdc++.so.6:/opt/libtcmalloc.so")


@pytest.mark.parametrize(
    ("variables", "command"),
    [
        ({"LD_PRELOAD": "/opt/libtcmalloc.so /other/libur_loader.so"}, "export LD_PRELOAD=/opt/libtcmalloc.so"),
        (
            {"LD_PRELOAD": "libz.so", "UR_ADAPTERS_FORCE_LOAD": "/other/libur_loader.so.0"},
            "unset UR_ADAPTERS_FORCE_LOAD",
        ),
    ],
)
def test_only_the_entry_that_mixes_runtimes_goes(variables, command):
    facts = edited(snapshot("mixed-runtimes"), Host, library_path={})
    assert commands(with_variables(facts, **variables), "mixed-runtimes") == [command]


def test_a_private_library_is_not_registered_for_everyone():
    private = "/home/u/build/libigdrcl.so"
    facts = edited(snapshot("unregistered-gpu-driver"), Icd, path=private, library=private)
    facts = edited(facts, Device, lambda device: device.hidden_by, driver_library=private)
    assert commands(facts, "unregistered-icd") == [f"export OCL_ICD_FILENAMES={private}"]


def test_an_obsolete_filter_for_a_gpu_becomes_that_gpus_selector():
    cpu = Device(id="opencl:0", selector="opencl:0", backend="opencl", type="cpu")
    gpu = Device(id="opencl:1", selector="opencl:1", backend="opencl", type="gpu")
    facts = edited(snapshot("one-gpu"), RuntimeFacts, devices=(cpu, gpu), experiments=Experiments())
    facts = with_variables(edited(facts, Runtime, choices={}), SYCL_DEVICE_FILTER="opencl:gpu:0,hip")
    assert commands(facts, "device-filter")[1] == "export ONEAPI_DEVICE_SELECTOR='opencl:1;hip:*'"


@pytest.mark.parametrize("name", ["affinity-mask-from-slurm", "selector-whose-correction-picks-nothing"])
def test_no_command_is_given_that_would_do_harm_or_not_help(name):
    assert recorded(name).findings[0].commands == ()


def test_a_fix_that_only_ends_the_error_is_given_but_not_said_to_work():
    (finding, *_) = judged(edited(snapshot("mixed-runtimes"), TriedFix, listing=SyclListing()))
    assert finding.commands == ("export LD_LIBRARY_PATH=/usr/local/lib",)
    assert "works" not in finding.fix


def test_a_driver_that_a_mask_crashes_is_not_unregistered():
    assert "intel.icd" not in str(recorded("crashing-icd-and-a-mask-that-crashes-a-good-one").findings)


def test_a_healthy_machine_passes_the_checks_that_it_names():
    assert recorded("named-checks-with-nothing-to-say").exit_status("warn") == 0
