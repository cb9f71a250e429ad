"""The names of pfmon, Intel, PAPI and OProfile, against libpfm4 and the reference tables."""
import csv
import ctypes.util
import json
import re
import sys

import pytest
from harness import ROOT, missing, shared

LIBPFM_PMUS = {"barcelona": "amd64_fam10h_barcelona", "shanghai": "amd64_fam10h_shanghai",
               "istanbul": "amd64_fam10h_istanbul", "haswell": "hsw", "haswell-ep": "hsw_ep"}
TO_NODE = "CPU_TO_DRAM_REQUESTS_TO_TARGET_NODE"


def table(name):
    lines = shared(f"events/{name}.tsv").read_text().splitlines()
    return list(csv.DictReader((line for line in lines if line[0] != "#"), delimiter="\t"))


def explain(sh, model, *words, **options):
    return sh.pmt("list", "--json", "--explain", "--model", model, *words, **options)


def counters(sh, model, *words):
    return json.loads(explain(sh, model, *words).stdout)


def code(row):
    return int(row["config"], 16), int(row.get("config1", "0"), 16)


def differences(sh, model, expected, *options):
    """Of the specs in `expected`, those to which pmt gives another code, with both codes."""
    found = counters(sh, model, *options, *expected)
    assert len(found) == len(expected) > 0 and {row["type"] for row in found} == {4}
    return {spec: (code(row), tuple(wanted)) for (spec, wanted), row in zip(expected.items(), found)
            if code(row) != tuple(wanted)}


def documented(model, dialect):
    """The rows of the manual's list of names that the order decides."""
    page = (ROOT / "Documentation/migrating.md").read_text()
    rows = re.findall(r"^\| (\w+) \| `(\S+)` \| (0x\S+) \| (0x\S+) \| (\w+) \|$", page, re.M)
    family = model.removesuffix("-ep")

    def pair(text):
        return tuple(int(part, 16) for part in (text + "/0").split("/")[:2])

    return {name: (pair(ours), pair(theirs)) for cpu, name, ours, theirs, other in rows
            if (cpu.lower(), other) == (family, dialect)}


def libpfm_names(sh, pmu):
    if not ctypes.util.find_library("pfm"):
        missing("libpfm4 is not installed")
    script = (ROOT / "tests/cli/libpfm_oracle.py").read_text()
    names = sh.run(sys.executable, "-c", script, pmu, env={"LIBPFM_FORCE_PMU": pmu}).stdout
    return json.loads(names) or pytest.skip(f"this libpfm4 has no {pmu}")


@pytest.mark.parametrize("model", LIBPFM_PMUS)
def test_tables_agree_with_libpfm(sh, model):
    names = {name: pair for name, pair in libpfm_names(sh, LIBPFM_PMUS[model]).items() if pair}
    assert len(names) > 400
    assert differences(sh, model, names) == documented(model, "libpfm4")


@pytest.mark.parametrize("model", ["barcelona", "haswell", "power7"])
def test_reference_names(sh, model):
    names = {row["name"]: code(row) for row in table(model)}
    assert differences(sh, model, names) == documented(model, "libpfm4")


@pytest.mark.parametrize("model", ["haswell", "haswell-ep"])
def test_intel_names(sh, model):
    assert not differences(sh, model,
                           {row["name"]: code(row) for row in table(f"{model}-intel-names")})


def test_variants(sh):
    rows = table("variants")
    for cpu in {row["cpu"] for row in rows}:
        own = [row for row in rows if row["cpu"] == cpu]
        model = cpu.replace("_", "-")
        gone = [row for row in own if row["relation_to_base_table"] not in ("added", "changed")]
        assert not differences(sh, model, {r["name"]: code(r) for r in own if r not in gone})
        for row in gone:
            explain(sh, model, row["name"], status=1)


@pytest.mark.parametrize("model", ["barcelona", "haswell", "power7"])
def test_oprofile_names(sh, model):
    names = {row["oprofile_name"]: code(row) for row in table("oprofile") if row["cpu"] == model}
    need_mask = {row["name"] for row in table("needs-umask") if row["cpu"] == model}
    alone = {name: pair for name, pair in names.items() if name.upper() not in need_mask}
    decided = documented(model, "OProfile")
    assert differences(sh, model, alone) == decided

    with_count = {re.sub(r"^(\w+)", r"\1:100000", name): pair for name, pair in names.items()}
    still = differences(sh, model, with_count, "--record")
    assert {spec.replace(":100000", "") for spec in still} == {n for n in decided if ":" in n}


def test_missing_masks(sh):
    for row in table("needs-umask"):
        error = explain(sh, row["cpu"], row["name"], status=1).stderr
        assert "needs a unit mask" in error and "its masks are" in error


def test_syntax_cases(sh):
    for row in table("syntax-cases"):
        if row["config"] == "error":
            explain(sh, row["cpu"], row["spec"], status=1)
        else:
            assert not differences(sh, row["cpu"], {row["spec"]: code(row)})


def test_papi_presets(sh):
    for row in table("papi"):
        if row["cpu"] == "generic":
            kind, config = row["operand_encodings"].split(":")
            counter, = json.loads(sh.pmt("list", "--json", "--explain", row["preset"]).stdout)
            if counter["type"] != 4:
                assert counter["type"] == {"hw": 0, "cache": 3}[kind]
                assert code(counter)[0] & 0xffffffff == int(config, 0)
            continue
        signs = [1] + [-1 if sign == "-" else 1 for sign in row["formula"].split()[1::2]]
        codes = [code(dict(zip(("config", "config1"), operand.split("/"))))
                 for operand in row["operand_encodings"].split()]
        found = counters(sh, row["cpu"], row["preset"])
        assert [(c["sign"], code(c)) for c in found] == list(zip(signs, codes)), row


@pytest.mark.parametrize("model, words, config, period, levels", [
    ("barcelona", "CPU_DRAM_REQUEST_TO_NODE:50000:0x03:0:1", 0x1000003e0, 50000, "u"),
    ("barcelona", "CPU_DRAM_REQUEST_TO_NODE:3:1:0", 0x1000003e0, 0, "k"),
    ("barcelona", f"{TO_NODE}:12", 0x100000ce0, 0, "uk"),
    ("barcelona", f"--record {TO_NODE}:12", 0x10000ffe0, 12, "uk"),
    ("barcelona", f"--record {TO_NODE}:0x12", 0x1000012e0, 0, "uk"),
    ("barcelona", f"--record {TO_NODE}:LOCAL_TO_1:5000:u", 0x1000002e0, 5000, "u"),
    ("barcelona", "retired_uops:C=2:I:K", 0x28000c1, 0, "k"),
    ("barcelona", "RETIRED_UOPS:k=0:e=0", 0xc1, 0, "u"),
    ("haswell", "--record uops_issued:2000003:stall_cycles", 0x180010e, 2000003, "uk"),
    ("haswell", "L2_LINES_IN:I", 0x1f1, 0, "uk"),
    ("haswell", "L2_LINES_IN:ALL:i=1", 0x8007f1, 0, "uk"),
    ("haswell", "l1d.replacement:u", 0x151, 0, "u"),
    ("haswell", "itlb:itlb_flush", 0x1ae, 0, "uk"),
    ("haswell", "BR_INST_RETIRED.NEAR_CALL_R3", 0x2c4, 0, "u"),
    ("haswell", "PAPI_TOT_CYC:k", 0x3c, 0, "k"),
    ("power7", "PM_CMPLU_STALL_GRP92:10000:0:1:0", 0x4000a, 10000, "k"),
])
def test_collisions(sh, model, words, config, period, levels):
    counter, = counters(sh, model, *words.split())
    assert (code(counter)[0], counter["period"] or 0) == (config, period)
    assert bool(counter["exclude_user"]) == ("u" not in levels)
    assert bool(counter["exclude_kernel"]) == ("k" not in levels)


@pytest.mark.parametrize("model, spec, expected", [
    ("barcelona", "RETIRED_UOP", "'RETIRED_UOPS'"),
    ("barcelona", f"{TO_NODE}:LOCAL_T0_1", "'LOCAL_TO_1'"),
    ("barcelona", f"{TO_NODE}:ALL:LOCAL_TO_0", "LOCAL_TO_7"),
    ("barcelona", "RETIRED_UOPS:c=256", "'cmask'"),
    ("barcelona", "RETIRED_UOPS:100000", "'umask'"),
    ("barcelona", "RETIRED_UOPS:t=1", "no modifier 't=1'"),
    ("barcelona", "RETIRED_UOPS:1000:0:0:0", "would count nothing"),
    ("barcelona", "RETIRED_UOPS:0:2", "'kernel'"),
    ("barcelona", "PM_CYC", "--model power7"),
    ("barcelona", "PAPI_FMA_INS", "power7"),
    ("haswell", "UOPS_ISSUED:ANY:ldlat=4", "no field 'ldlat'"),
    ("haswell", "LD_BLOCKS", "STORE_FORWARD"),
    ("power7", "PM_CYC:0x3", "no unit masks"),
])
def test_bad_input(sh, model, spec, expected):
    assert expected in explain(sh, model, spec, status=1).stderr


@pytest.mark.parametrize("model, typed, meant", [
    ("barcelona", "r1000ffe0", "r10000ffe0"),
    ("barcelona", "r100001e0", "r1000001e0"),
    ("barcelona", "r4000f7e1", "r40000f7e1"),
    ("haswell", "r4412e", "r412e"),
    ("power7", "r400000a", "no event"),
])
def test_wrong_raw_code_is_noticed_and_kept(sh, model, typed, meant):
    result = explain(sh, model, typed)
    assert code(json.loads(result.stdout)[0])[0] == int(typed[1:], 16)
    assert meant in result.stderr


def test_right_raw_codes_are_named_without_a_note(sh):
    result = explain(sh, "barcelona", "r10000ffe0", "r28000c1", "r5300c0")
    assert [row["name"] for row in json.loads(result.stdout)] == [
        f"{TO_NODE}:ALL", "RETIRED_UOPS:c=2:i=1", "RETIRED_INSTRUCTIONS"]
    assert not result.stderr


def test_other_cpus_use_libpfm(sh):
    names = {name: pair for name, pair in libpfm_names(sh, "skl").items() if pair}
    forced = {"LIBPFM_FORCE_PMU": "skl"}
    if sh.pmt("list", "--explain", "PAPI_L2_DCM", status=None).returncode == 0:
        pytest.skip("this CPU has a built-in table")
    found = json.loads(sh.pmt("list", "--json", "--explain", *names, env=forced).stdout)
    assert [list(code(row)) for row in found] == list(names.values())
    error = sh.pmt("list", "--explain", "L2_RQSTS:RFO_HTI", env=forced, status=1).stderr
    assert "'RFO_HIT'" in error
