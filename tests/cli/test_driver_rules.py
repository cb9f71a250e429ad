"""Rules of single drivers: Intel's slots, the watchdog's counter, Arm guests, and Zen."""
import json
import re
from collections import defaultdict

import pytest

from metric_machines import (NEOVERSE, SLOTS, SLOTS_2, ZEN, alder_lake, amd, arm, arm_guest, intel)
from pmu import CACHE, RAW, Pmu, on_cpu, reading

CYCLES, INSTRUCTIONS, BRANCHES = 0, 1, 4
RETIRING, BAD_SPEC, BACKEND = 0x8000, 0x8100, 0x8300
DTLB_LOADS, DTLB_MISSES, L1D_LOADS = 3, 0x10003, 0


def groups(pmu, /, **fields):
    """The configs in each group that was opened on the command."""
    found = defaultdict(list)
    for event in pmu.opened(hardware=1, **fields):
        if event.pid:
            leader = event.result if event.group_fd < 0 else event.group_fd
            found[event.pid, leader].append(event.config)
    return list(found.values())


def values(rows):
    return {row["metric"]: row.get("metric-value") for row in rows if "metric" in row}


@pytest.mark.parametrize("events, expected, names", [
    ("topdown-retiring", [[0x400, RETIRING]], "slots topdown-retiring"),
    ("r8000", [[0x400, RETIRING]], "slots r8000"),
    ("topdown-retiring:u", [[0x400, RETIRING]], "slots:u topdown-retiring:u"),
    ("topdown-retiring,cycles,topdown-bad-spec,slots", [[0x400, RETIRING, BAD_SPEC], [CYCLES]],
     "slots topdown-retiring topdown-bad-spec cycles"),
    ("slots,{cycles,branches},topdown-retiring", [[0x400, RETIRING], [CYCLES, BRANCHES]],
     "slots topdown-retiring cycles branches"),
    ("{cycles,topdown-retiring,slots},branches", [[0x400, CYCLES, RETIRING], [BRANCHES]],
     "slots cycles topdown-retiring branches"),
    ("branches,{cycles,topdown-retiring}", [[BRANCHES], [0x400, CYCLES, RETIRING]],
     "branches slots cycles topdown-retiring"),
    ("{slots,topdown-retiring}", [[0x400, RETIRING]], "slots topdown-retiring"),
    ("topdown-retiring:u,topdown-bad-spec", [[0x400, RETIRING], [0x400, BAD_SPEC]],
     "slots:u topdown-retiring:u slots topdown-bad-spec"),
    ("topdown-retiring,r8000", [[0x400, RETIRING]] * 2, "slots topdown-retiring slots r8000"),
])
def test_slots_leads_the_topdown_events(sh, events, expected, names):
    pmu = intel(sh, 0x6a, SLOTS)
    rows = sh.counts("--strict", "-e", events, "true", env=pmu.env)
    assert groups(pmu) == expected
    assert [row["event"] for row in rows if "event" in row] == names.split()
    leaders = {event.result: event for event in pmu.opened(config=0x400) if event.pid}
    assert all(leaders[event.group_fd].exclude_kernel == event.exclude_kernel
               for event in pmu.opened(config=RETIRING) if event.pid)


@pytest.mark.parametrize("options", [("-r", 2), ("-I", 10), ("--per-thread",), ("--no-multiplex",),
                                     ("-e", "topdown-be-bound:D")], ids=str)
def test_topdown_events_in_other_modes(sh, options):
    rows = sh.counts("--strict", "-e", "topdown-retiring", "-e", "cycles,topdown-bad-spec",
                     *options, "true", env=intel(sh, 0x8f, SLOTS_2).env)
    assert all(row["counter-value"][0].isdigit() for row in rows if "event" in row)


def test_only_the_p_cores_need_slots(sh):
    pmu = alder_lake(sh)
    sh.counts("--strict", "-e", "{cycles,topdown-retiring},topdown-be-bound", "true", env=pmu.env)
    assert groups(pmu, pmu=RAW) == [[0x400, RAW << 32, RETIRING], [0x400, BACKEND]]


def test_own_formulas_share_one_slots(sh):
    pmu = intel(sh, 0x6a, SLOTS)
    for config, count in (0x400, 1000), (RETIRING, 300), (BACKEND, 500), (INSTRUCTIONS, 100):
        pmu.count(count, hardware=1, config=config)
    found = values(sh.counts("-M", "a=topdown-retiring / instructions, b=topdown-be-bound / slots",
                             "true", env=pmu.env))
    assert (found["a"], found["b"]) == (3, 0.5)
    assert groups(pmu) == [[0x400, RETIRING, INSTRUCTIONS, BACKEND]]


@pytest.mark.parametrize("machine", [lambda sh: intel(sh, 0x8f, SLOTS_2), alder_lake])
def test_topdown_events_are_listed_tried_and_compared(sh, machine):
    env = machine(sh).count(500, type=RAW, config=SLOTS_2["topdown-heavy-ops"]).env
    listed = json.loads(sh.pmt("list", "--json", "pmu", "metric", env=env).stdout)
    assert all(entry["available"] for entry in listed
               if "topdown-" in entry["name"] or entry["topic"] == "topdown")
    tried = sh.pmt("test", "--json", "-e", "topdown-mem-bound,slots,topdown-heavy-ops", env=env)
    assert tried.stdout.count('"active"') == 3
    result = sh.run(*on_cpu(0), sh.pmt_path, "compare", "-r", 2, "-e", "topdown-mem-bound",
                    "--fail-above", "topdown-heavy-ops=5", "true", "true", env=env)
    assert "topdown-heavy-ops" in result.stdout and "not supported" not in result.stderr


@pytest.mark.parametrize("events", ["topdown-retiring", "{slots,topdown-retiring}"])
def test_topdown_events_cannot_be_sampled(sh, events):
    text = sh.pmt("record", "-e", events, "true", env=intel(sh, 0x6a, SLOTS).env, status=125).stderr
    assert "cannot be sampled" in text and "no such event" not in text


@pytest.mark.parametrize("level", [1, 2])
@pytest.mark.parametrize("machine, counters, clock, together", [
    (lambda sh: amd(sh, 0x19, 0x11), 6, 0x76, {ZEN["de_src_op_disp.all"], ZEN["ex_ret_ops"]}),
    (lambda sh: amd(sh, 0x1a, 0x02), 5, 0x76, {ZEN["de_src_op_disp.all"], ZEN["ex_ret_ops"]}),
    (lambda sh: arm(sh, 0xd4f, 8), 7, 0x11,
     {NEOVERSE[name] for name in ("op_spec", "op_retired", "stall_slot")}),
], ids=["zen4", "zen5-with-fewer", "v2"])
def test_a_tree_is_repacked_around_the_watchdog(sh, machine, counters, clock, together, level):
    pmu = machine(sh).counters(counters, watchdog=True)
    result = sh.pmt("stat", "--td-level", level, "true", env=pmu.env)
    packed = groups(pmu)
    assert all(group[0] == clock and len(group) < counters for group in packed)
    assert any(together <= set(group) for group in packed)
    assert "measured apart" not in result.stderr and "not available" not in result.stderr


def test_the_events_of_a_ratio_stay_together_beside_the_watchdog(sh):
    pmu = Pmu(sh).counters(4, watchdog=True)
    sh.counts("-M", "a=r1/r2, b=r2/r3, c=r3/r4", "true", env=pmu.env)
    assert groups(pmu) == [[1, 2, 3], [3, 4]]


@pytest.mark.parametrize("part", [0xd40, 0xd4f, 0xd49, 0xd44])
def test_an_arm_guest_gets_the_tree_of_stalled_cycles(sh, part):
    pmu = arm_guest(sh, part)
    for config, count in (0x11, 1000), (0x23, 120), (0x24, 450):
        pmu.count(count, config=config, hardware=1)
    found = values(sh.counts("--topdown", "true", env=pmu.env))
    assert (found["frontend_stalled_cycles"], found["backend_stalled_cycles"]) == (12, 45)


@pytest.mark.parametrize("machine, percent", [
    (lambda sh: amd(sh, 0x17, 0x31), 0.1), (lambda sh: amd(sh, 0x19, 0x11), 0.1),
    (lambda sh: amd(sh, 0x1a, 0x02), 0.1), (lambda sh: amd(sh, 0x15, 0x02), 10),
    (lambda sh: intel(sh, 0x8f), 10)], ids="zen2 zen4 zen5 piledriver intel".split())
def test_tlb_misses_are_a_share_of_loads(sh, machine, percent):
    pmu = machine(sh)
    for config, count in (L1D_LOADS, 100_000), (DTLB_LOADS, 1000), (DTLB_MISSES, 100):
        pmu.count(count, type=CACHE, config=config)
    rows = sh.counts("-d", "-M", "dtlb_miss_ratio", "true", env=pmu.env)
    events = {row["event"].split(":")[0]: row for row in rows if "event" in row}
    assert values(rows)["dtlb_miss_ratio"] == events["dTLB-load-misses"]["metric-value"] == percent
    assert ("second-level" in events["dTLB-loads"].get("meaning", "")) == (percent < 1)
    assert ("second-level" in sh.pmt("list", "dTLB-loads", env=pmu.env).stdout) == (percent < 1)


@pytest.mark.parametrize("model, is_zen4", [(0x0f, False), (0x10, True), (0x1f, True),
                                            (0x30, False), (0x3f, False), (0x5f, False),
                                            (0x60, True), (0xaf, True), (0xb0, False)])
def test_zen4_is_where_the_kernel_says(sh, model, is_zen4):
    sh.pmt("stat", "--topdown", "true", env=amd(sh, 0x19, model).env, status=0 if is_zen4 else 125)


@pytest.mark.parametrize("model, typed, meant", [
    ("barcelona", "r1000c0e0", "r10000c0e0"), ("barcelona", "r1000f0e0:u", "r10000f0e0"),
    ("barcelona", "r100003e0", "r1000003e0"), ("barcelona", "r100000c0e1", "r10000c0e1"),
    ("barcelona", "r1000ffe0", "r10000ffe0")])
def test_a_mistyped_combination_of_masks(sh, model, typed, meant):
    text = sh.pmt("list", "--model", model, "--explain", typed).stderr
    assert f" {meant} (" in text[text.index("did you mean"):]


@pytest.mark.parametrize("events", ["op_spec,op_retired", "armv8_pmuv3_0/event=0x3b/,cpu_cycles"])
def test_an_arm_alias_that_is_sampled_by_turns(sh, events):
    pmu = arm(sh, 0xd4f, 8).counters(1)
    text = sh.run(*on_cpu(0), sh.pmt_path, "record", "-e", events, sh.workload("split"), 3,
                  env=pmu.env).stderr
    assert len(re.findall(r"for only (49|50)% of the time$", text, re.M)) == 2


def test_zen_has_no_figure_over_hits_in_its_instruction_tlb(sh):
    loads, misses = sh.counts("-e", "iTLB-loads,iTLB-load-misses", "true",
                              env=amd(sh, 0x19, 0x11).env)[:2]
    assert "second-level" in loads["meaning"] and "metric-unit" not in misses


@pytest.mark.parametrize("options", [(), ("--per-socket",)])
def test_each_cpu_of_an_interval_is_scaled_by_itself(sh, options):
    pmu = Pmu(sh).paranoid(0).cpus(cores=2)
    pmu.reads(reading(1000, 100, 25), reading(3000, 200, 75), cpu=0, hardware=1)
    pmu.reads(reading(10, 100, 100), reading(30, 200, 200), cpu=1, hardware=1)
    rows = sh.counts("-a", "-I", 10, "--interval-count", 2, "-e", "cycles", *options, env=pmu.env)
    assert [row["counter-value"] for row in rows] == ["4010", "4020"]
