"""One event under several spellings, and events of PMUs other than the plain core's."""
import ctypes.util
import json

import pytest

from harness import missing
from pmu import CYCLES, RAW, Pmu


def explain(sh, *arguments, **options):
    return json.loads(sh.pmt("list", "--explain", "--json", *arguments, **options).stdout)


def configs(sh, *arguments, **options):
    return [int(event["config"], 16) for event in explain(sh, *arguments, **options)]


@pytest.mark.parametrize("model, events, codes", [
    ("haswell", "hsw::UOPS_ISSUED:ANY:c=1:u", [0x100010e]),
    ("haswell-ep", "HSW_EP::uops_issued.any,hsw::UOPS_ISSUED:ANY", [0x10e, 0x10e]),
    ("barcelona", "amd64_fam10h_barcelona::RETIRED_INSTRUCTIONS", [0xc0]),
    ("power7", "power7::PM_CYC", [0x1e]),
    ("power7", "cpu/cmplu-stall-bru,cpu/cmplu-stall-bru/,cpu/PM_CYC,cpu/cmplu-stall-fxu/u",
     [0x4004e, 0x4004e, 0x1e, 0x20014])])
def test_table_names(sh, model, events, codes):
    assert configs(sh, "--model", model, events) == codes


@pytest.mark.parametrize("event, message", [
    ("power7::PM_CYC", "--model power7"), ("hsw::UOPS_ISUED", "'UOPS_ISSUED'")])
def test_a_wrong_prefixed_name(sh, event, message):
    assert message in sh.pmt("list", "--model", "haswell", "--explain", event, status=1).stderr


def test_libpfm_takes_its_prefix_and_decodes(sh):
    if not ctypes.util.find_library("pfm"):
        missing("libpfm4 is not installed")
    env = dict(Pmu(sh).x86(model=94).env, LIBPFM_FORCE_PMU="skl")
    if "UOPS_ISSUED" not in sh.pmt("list", "libpfm", env=env, status=None).stdout:
        missing("this libpfm4 has no skl")
    assert configs(sh, "skl::UOPS_ISSUED:ANY:c=1", env=env) == [0x100010e]
    assert "r10e (UOPS_ISSUED" in sh.pmt("stat", "-e", "r10e", "true", env=env).stderr


@pytest.mark.parametrize("words, host, guest", [("", 0, 0), (":mg=1", 1, 0), (":mh=1", 0, 1)])
def test_libpfm_chooses_between_host_and_guests(sh, words, host, guest):
    pmu = Pmu(sh).x86(model=94)
    env = dict(pmu.env, LIBPFM_FORCE_PMU="skl")
    if "UOPS_ISSUED" not in sh.pmt("list", "libpfm", env=env, status=None).stdout:
        missing("there is no libpfm4 with skl")
    pmu.clear_log()
    sh.pmt("stat", "-e", f"UOPS_ISSUED:ANY{words}", "true", env=env)
    assert [(call.exclude_host, call.exclude_guest)
            for call in pmu.opened(hardware=1)] == [(host, guest)]


def test_a_missing_libpfm_is_named(sh):
    (sh.folder / "libpfm.so.4").write_text("")
    env = dict(Pmu(sh).x86(model=94).env, LD_LIBRARY_PATH=str(sh.folder))
    for event in "UOPS_ISSUED:ANY", "skl::UOPS_ISSUED":
        assert "install libpfm4" in sh.pmt("list", "--explain", event, env=env, status=1).stderr


def test_a_raw_code_is_named_in_every_spelling(sh):
    def stat(events):
        return sh.pmt("stat", "--model", "barcelona", "-e", events, "true", env=Pmu(sh).env).stderr

    assert stat("rc0,cpu/rc0/,cpu/event=0xc0/").count("(RETIRED_INSTRUCTIONS)") == 3
    assert "RETIRED_INSTRUCTIONS" not in stat("rc0/event=0xc1/,cpu/rc0,event=0xc1/")
    assert "did you mean r10000ffe0" in stat("cpu/config=0x1000ffe0/")


@pytest.mark.parametrize("model", ["barcelona", "haswell", "power7"])
def test_every_listed_name_of_another_dialect_resolves(sh, model):
    listed = json.loads(sh.pmt("list", "--json", "--model", model, "oprofile", "vendor",
                               "papi").stdout)
    assert explain(sh, "--model", model, *(entry["name"] for entry in listed))
    if model == "haswell":
        assert {entry["name"]: entry["config"] for entry in listed}["ld_blocks:0"] == "0x203"


@pytest.mark.parametrize("modifier, excluded", [("G", (1, 0)), ("H", (0, 1)), ("GH", (0, 0))])
def test_guest_and_host(sh, modifier, excluded):
    pmu = Pmu(sh)
    sh.counts("-e", f"cycles:u{modifier}", "true", env=pmu.env)
    assert {(call.exclude_host, call.exclude_guest) for call in pmu.opened(**CYCLES)} == {excluded}


def test_boxes_are_added_and_scaled(sh):
    pmu = Pmu(sh).tree("uncore").paranoid(0).count(1 << 14, type=14).count(1 << 15, type=15)
    row = sh.counts("-e", "uncore_imc/cas_count_read/", "true", env=pmu.env)[0]
    assert (float(row["counter-value"]), row["unit"]) == (6, "MiB")
    assert {(call.type, call.cpu) for call in pmu.opened(config=0x304)} == {
        (14, 0), (14, 6), (15, 0), (15, 6)}


@pytest.mark.parametrize("tree, names", [
    ("uncore", {"uncore_imc_0/cas_count_read/", "power/energy-pkg/"}),
    ("alderlake", {"cpu_core/instructions/", "cpu_atom/instructions/"})])
def test_each_pmu_is_listed(sh, tree, names):
    listed = json.loads(sh.pmt("list", "--json", "pmu", env=Pmu(sh).tree(tree).env).stdout)
    assert names <= {entry["name"] for entry in listed}


def test_record_takes_a_prefix_and_a_period(sh):
    pmu = Pmu(sh)
    sh.pmt("record", "--model", "haswell", "-e", "hsw::LD_BLOCKS:NO_SR:100003:u", "true",
           env=pmu.env)
    assert {(call.config, call.sample_period) for call in pmu.opened(type=RAW)} == {(0x803, 100003)}


def test_bits_in_no_field_are_noted(sh):
    notes = sh.pmt("stat", "-e", "r77000000c0,rc0", "true", env=Pmu(sh).x86(model=94).env).stderr
    assert notes.count("in no field") == 1 and "bits 0x7700000000 " in notes
