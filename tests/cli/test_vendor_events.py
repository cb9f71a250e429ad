"""Every kind of imported event and metric, counted through the test PMU."""
import errno
import json
from collections import defaultdict

import pytest

from invented_cpu import CHA, IMC, invented_cpu
from metric_machines import amd
from pmu import RAW, Pmu

EXACT = dict(enabled=1000, running=1000)


def opened(pmu, *argv):
    pmu.clear_log()
    pmu.shell.pmt(*argv, "true", env=pmu.env)
    return [event for event in pmu.opened(hardware=1) if event.pid != 0]


def listed(pmu, *argv):
    return json.loads(pmu.shell.pmt("list", "-j", *argv, env=pmu.env).stdout)


def counted(pmu, *argv):
    return {row["event"]: float(row["counter-value"])
            for row in pmu.shell.counts(*argv, env=pmu.env) if "counter-value" in row}


def metrics(pmu, *argv):
    rows = pmu.shell.counts(*argv, "true", env=pmu.env)
    return {row["metric"]: row for row in rows if "metric" in row}


def test_names_open_with_their_extra_registers_and_decode_again(sh):
    pmu = invented_cpu(sh)
    for name, config, config1 in [
            ("INST_RETIRED.ANY", 0xc0, 0), ("cpu_clk_unhalted.thread", 0x3c, 0),
            ("OCR.C", 0x12a, 1 << 36), ("LOADS.SLOW", 0x1cd, 0x80), ("STALLS.EDGES", 0x2840460, 0),
            ("STALLS.OLD", 0x860, 0), ("PICKY.A:c3", 0x3000150, 0),
            ("cpu/picky.b,cmask=1/", 0x1000250, 0)]:
        event, = opened(pmu, "stat", "-e", name)
        assert (event.type, event.config, event.config1) == (RAW, config, config1), name
    assert "STALLS.EDGES" in sh.pmt("list", "--explain", "r2840460", env=pmu.env).stdout


def test_an_event_that_is_only_precise_is_sampled_so(sh):
    assert all(event.precise_ip for event in opened(invented_cpu(sh), "record", "-e", "LOADS.SLOW"))


def test_list_searches_descriptions_and_hides_deprecated_events(sh):
    pmu = invented_cpu(sh)
    assert [event["name"] for event in listed(pmu, "dawdle")] == ["LOADS.SLOW"]
    assert [event["name"] for event in listed(pmu, "STALLS.*")] == ["STALLS.EDGES"]
    assert len(listed(pmu, "--deprecated", "STALLS.*")) == 2


def test_uncore_boxes_are_summed_or_shown_one_by_one(sh):
    pmu = invented_cpu(sh).count(30, type=IMC[0], **EXACT).count(12, type=IMC[1], **EXACT)
    argv = "-e", "UNC_M_CAS_COUNT.RD", "true"
    assert counted(pmu, *argv) == {"UNC_M_CAS_COUNT.RD": 42}
    assert counted(pmu, "--no-merge", *argv) == {"uncore_imc_0/UNC_M_CAS_COUNT.RD/": 30,
                                                 "uncore_imc_1/UNC_M_CAS_COUNT.RD/": 12}
    assert "(whole system)" in sh.pmt("stat", *argv, env=pmu.env).stderr


@pytest.mark.parametrize("names, sizes", [
    ("Picky", [2, 2]),  # both need counter 0
    ("Offcore", [2, 3]),  # three filters, and two registers
    ("picky_a,offcore_a,offcore_b,wait", [6]),  # four counters and both fixed ones
])
def test_groups_are_as_few_as_the_counters_allow(sh, names, sizes):
    pmu, groups = invented_cpu(sh), defaultdict(list)
    for event in opened(pmu, "stat", "-M", names):
        groups[event.result if event.group_fd < 0 else event.group_fd].append(event.config)
    assert sorted(map(len, groups.values())) == sizes
    assert all(0xc0 in group for group in groups.values())
    assert not pmu.log(errno=errno.EINVAL)


@pytest.mark.parametrize("sockets, threads, expected", [(1, 2, (600, 1)), (2, 1, (300, 2))])
def test_constants_come_from_the_machine(sh, sockets, threads, expected):
    pmu = invented_cpu(sh, sockets, threads).count(600, config=0xc0, **EXACT)
    pmu.count(1, config=0x150, **EXACT).count(2, config=0x250, **EXACT)
    rows = metrics(pmu, "-M", "per_socket,if_smt")
    assert (rows["per_socket"]["metric-value"], rows["if_smt"]["metric-value"]) == expected


def by_place(pmu, place, *argv):
    """The metrics of each socket or node, and the seconds that passed."""
    rows = pmu.shell.counts("-a", f"--per-{place}", *argv, "sleep", "0.01", env=pmu.env)
    values = {(row.get(place), row["metric"]): row.get("metric-value")
              for row in rows if "metric" in row}
    return values, values[None, "elapsed_time"]


def test_memory_metrics_for_each_socket(sh):
    pmu = invented_cpu(sh, sockets=2)
    for cpu, scale in enumerate((1, 3)):
        pmu.count(scale * 10**6, config=0xcf05, cpu=cpu, **EXACT)
        pmu.count(scale * 10**5, config=0xf005, cpu=cpu, **EXACT)
        pmu.count(scale * 10, config=0x2d3, cpu=cpu, **EXACT)
        for type in CHA:
            pmu.count(scale * 200_000, type=type, event=0x36, cpu=cpu, **EXACT)
    pmu.count(70, config=0x1d3, **EXACT)
    for type in CHA:
        pmu.count(1000, type=type, event=0x35, **EXACT).count(10**7, type=type, event=1, **EXACT)
    values, seconds = by_place(pmu, "socket", "-M", "memory")
    for socket, scale in ("S0", 1), ("S1", 3):
        assert values[socket, "memory_bandwidth"] == pytest.approx(
            scale * 2 * 64 * 1.1e6 / 1e9 / seconds, rel=1e-3)
    for socket, ticks in ("S0", 200), ("S1", 600):
        assert values[socket, "memory_latency"] == pytest.approx(ticks * seconds * 100, rel=1e-3)
    assert [values[socket, "remote_memory_ratio"] for socket in ("S0", "S1")] == [12.5, 30]
    rows = metrics(pmu, "-M", "memory_latency")
    assert rows["memory_latency"]["metric-value"] == pytest.approx(
        400 * rows["elapsed_time"]["metric-value"] * 100, rel=1e-3)
    assert rows["memory_latency"]["covers"] == "whole system"


def test_barcelona_counts_each_northbridge_once(sh):
    pmu = amd(sh, 0x10, 2).cpus(sockets=2, cores=2)
    pmu.count(10**6, event=0xe0, **EXACT)
    pmu.count(30, config=0x98e9, **EXACT).count(90, config=0xa8e9, **EXACT)
    values, seconds = by_place(pmu, "node", "-M", "memory_bandwidth,remote_memory_ratio")
    for node in "N0", "N1":
        assert values[node, "memory_bandwidth"] == pytest.approx(64e6 / 1e9 / seconds, rel=1e-3)
        assert values[node, "remote_memory_ratio"] == 25
    rows = metrics(pmu, "-a", "-M", "memory_bandwidth")
    assert rows["memory_bandwidth"]["metric-value"] == pytest.approx(
        2 * 64e6 / 1e9 / rows["elapsed_time"]["metric-value"], rel=1e-3)


def test_a_group_with_a_core_event_counts_each_northbridge_once_too(sh):
    pmu = amd(sh, 0x10, 2).cpus(sockets=2, cores=2).count(100, hardware=1, **EXACT)
    rows = sh.counts("-a", "-e", "{DRAM_ACCESSES_PAGE:ALL,RETIRED_UOPS}", "true", env=pmu.env)
    assert [float(row["counter-value"]) for row in rows if "counter-value" in row] == [200, 400]


def test_barcelona_has_no_bandwidth_for_one_program(sh):
    env = amd(sh, 0x10, 2).env
    refusal = sh.pmt("stat", "-M", "memory_bandwidth", "true", env=env, status=125)
    assert "needs -a" in refusal.stderr


def test_a_cpu_without_memory_events_says_so(sh):
    error = sh.pmt("stat", "-M", "memory_bandwidth", "true", env=Pmu(sh).x86(model=0x8f).env,
                   status=125).stderr
    assert "memory controllers" in error and "pmt events download" in error


@pytest.mark.parametrize("family, model", [(0x19, 1), (0x19, 0x11), (0x1a, 2)])
def test_every_name_that_zen_prints_parses(sh, family, model):
    pmu = amd(sh, family, model)
    names = {event["name"] for event in listed(pmu, "vendor")}
    assert len(names) > 150 and "ex_ret_ops" in names
    if model != 1:
        rows = sh.counts("-v", "--topdown", "--td-level", "2", "true", env=pmu.env)
        names |= {row["event"] for row in rows if "counter-value" in row}
    explained = sh.pmt("list", "--explain", "-j", ",".join(names), env=pmu.env).stdout
    assert len(json.loads(explained)) == len(names)


def test_a_ratio_of_uncore_to_core_counts_needs_the_whole_machine(sh):
    pmu, name = invented_cpu(sh).count(100, hardware=1, **EXACT), "reads_per_instruction"
    assert metrics(pmu, "-a", "-M", name)[name]["metric-value"] == 1
    for argv in (), ("-C", "0"):
        assert "needs -a" in metrics(pmu, *argv, "-M", name)[name]["reason"]


def test_a_core_is_not_given_the_traffic_of_its_socket(sh):
    pmu = invented_cpu(sh).count(100, hardware=1, **EXACT)
    values, _ = by_place(pmu, "core", "-M", "memory")
    for core in "S0-D0-C0", "S0-D0-C1":
        assert (values[core, "memory_bandwidth"], values[core, "remote_memory_ratio"]) == (None, 50)
    text = sh.pmt("stat", "-a", "--per-core", "-M", "memory", "true", env=pmu.env).stderr
    assert "use --per-socket" in text


def test_list_takes_the_names_that_stat_takes(sh):
    pmu = invented_cpu(sh)
    for pattern, names in ("tma_far_*", "far_queue far_trip"), ("TopdownL1", "fetch wait work"):
        assert [metric["name"] for metric in listed(pmu, pattern)] == names.split()
