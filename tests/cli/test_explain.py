"""pmt list --explain, and the commands of the migration page."""
import json
import re
import shlex
from pathlib import Path

import pytest

from pmu import RAW, Pmu

PAGE = Path(__file__).resolve().parents[2] / "Documentation" / "migrating.md"
NODE_0 = "CPU_TO_DRAM_REQUESTS_TO_TARGET_NODE:LOCAL_TO_0"


def explained(shell, model, *words):
    return json.loads(shell.pmt("list", "--json", "--model", model, "--explain", *words).stdout)


def test_a_raw_code_is_decoded(sh):
    [counter] = explained(sh, "barcelona", "r1000001e0:u")
    expected = dict(spec="r1000001e0:u", name=NODE_0, pmu="cpu", type=RAW, config="0x1000001e0",
                    config1="0x0", period=0, modifiers="u", exclude_kernel=True,
                    fields=dict(event="0x1e0", umask="0x1"), flags=["node-wide"])
    assert {key: counter[key] for key in expected} == expected


def test_text_gives_fields_constraints_and_other_names(sh):
    text = sh.pmt("list", "--model", "power7", "--explain", "PM_RUN_CYC").stdout
    for row in ["fields +event=0x200f4", "counters +general 1, or fixed 1", "also .*PAPI_TOT_CYC",
                "for perf +r200f4"]:
        assert re.search(f"^  {row}", text, re.M)


def test_a_label_does_not_replace_the_spec(sh):
    spec = "cpu/event=0xc1,name=uops,period=1000/"
    [counter] = explained(sh, "barcelona", spec)
    assert (counter["spec"], counter["name"], counter["period"]) == (spec, "uops", 1000)
    assert "RETIRED_UOPS" in counter["aliases"]


def test_a_sum_shows_its_signs(sh):
    assert [(counter["sign"], counter["name"]) for counter in explained(sh, "power7", "PAPI_L1_DCR")
            ] == [(1, "PM_LD_REF_L1"), (-1, "PM_LD_MISS_L1")]
    text = sh.pmt("list", "--model", "power7", "--explain", "PAPI_L1_DCR").stdout
    assert "  + PM_LD_REF_L1\n" in text and "  - PM_LD_MISS_L1\n" in text


def test_a_wrong_code_is_kept_and_noticed(sh):
    result = sh.pmt("list", "--model", "barcelona", "--explain", "r1000ffe0")
    assert "config 0x1000ffe0\n" in result.stdout and "r10000ffe0" in result.stderr


def test_record_reads_a_single_number_as_a_period(sh):
    spec = "CPU_DRAM_REQUEST_TO_NODE:3"
    counters = explained(sh, "barcelona", spec) + explained(sh, "barcelona", "--record", spec)
    assert [(counter["config"], counter["period"]) for counter in counters] == [
        ("0x1000003e0", 0), ("0x10000ffe0", 3)]


@pytest.mark.parametrize("spec", ["UOPS_RETIRED:ALL:c=1:i:k",
                                  "MEM_TRANS_RETIRED:LOAD_LATENCY:ldlat=32:u"])
def test_perf_opens_the_same_from_the_spelling_for_it(sh, spec):
    [counter] = explained(sh, "haswell", spec)
    pmu = Pmu(sh)
    sh.perf("stat", "-e", counter["perf"], "true", env=pmu.env)
    call = pmu.opened(type=RAW)[-1]
    assert (hex(call.config), hex(call.config1), bool(call.exclude_user)) == (
        counter["config"], counter["config1"], counter["exclude_user"])


@pytest.mark.parametrize("words, status", [
    (["--explain"], 2), (["--record"], 2), (["--model", "z80"], 2),
    (["--explain", "--topic", "tlb", "cycles"], 2), (["--explain", "cycles", "cylces"], 1),
])
def test_bad_input_prints_only_an_error(sh, words, status):
    result = sh.pmt("list", *words, status=status)
    assert not result.stdout and result.stderr.startswith("pmt: ")


def test_the_migration_page_works(sh):
    checked = 0
    for section in re.findall(r"^## (?:pfmon|PAPI|OProfile)$.*?(?=^## )", PAGE.read_text(),
                              re.M | re.S):
        model = re.search(r"`--model (\w+)`", section)[1]
        for command in re.findall(r"\| `pmt (.*)` \|$", section, re.M):
            name, *words = shlex.split(command)
            if name == "list":
                assert sh.pmt(name, "--model", model, *words).stdout
            elif "-e" in words:
                reading = ["--record"] if name == "record" else []
                assert explained(sh, model, *reading, words[words.index("-e") + 1])
                checked += 1
    assert checked >= 10


@pytest.mark.parametrize("spec, rows", [
    ("mem:0x1000/4:w", [r"opens +breakpoint \(type 5\), address 0x1000, length 4, access w"]),
    ("mem:0x1000/8:rw", ["opens .* length 8, access rw"]),
    ("cpu/event=1,config1=0x20,config2=0x30/", ["opens .* config1 0x20, config2 0x30"]),
    ("{page-faults/period=1000/,cpu-clock/freq=99/}",
     ["period +1,000", "group +leader", "frequency 99 Hz", "scale +1e-06 msec per count",
      "group +led by page-faults.*"]),
])
def test_text_gives_each_setting(sh, spec, rows):
    text = sh.pmt("list", "--explain", "--record", spec, env=Pmu(sh).env).stdout
    assert [row for row in rows if not re.search(f"^ +{row}$", text, re.M)] == [], text
