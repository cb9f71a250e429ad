"""System-wide counts by CPU, core, socket and node. CPU N counts 10 to the power of N."""
import csv

import pytest

from harness import need_root
from pmu import CYCLES, Pmu


@pytest.fixture
def pmu(sh):
    need_root()
    pmu = Pmu(sh).cpus(sockets=2, cores=2, threads=2)
    for cpu in range(8):
        pmu.count(10 ** cpu, 100, 100, cpu=cpu, **CYCLES)
    return pmu


@pytest.mark.parametrize("option, key, expected", [
    ("-A", "cpu", {str(cpu): 10 ** cpu for cpu in range(8)}),
    ("--per-core", "core", {"S0-D0-C0": 10001, "S0-D0-C1": 100010,
                            "S1-D0-C0": 1000100, "S1-D0-C1": 10001000}),
    ("--per-socket", "socket", {"S0": 110011, "S1": 11001100}),
    ("--per-node", "node", {"N0": 110011, "N1": 11001100}),
])
def test_rows_follow_the_topology(sh, pmu, option, key, expected):
    rows = sh.counts("-a", option, "-e", "cycles", "true", env=pmu.env)
    assert {row[key]: int(row["counter-value"]) for row in rows if "event" in row} == expected
    text = sh.pmt("stat", "-a", option, "-e", "cycles", "true", env=pmu.env).stderr
    assert all(f"{count:,}" in text for count in [*expected.values(), 11111111])


def test_cores_of_two_clusters_are_not_one(sh):
    need_root()
    pmu = Pmu(sh).cpus(cores=2).write("/sys/devices/system/cpu/cpu1/topology/core_id", 0)
    pmu.write("/sys/firmware/devicetree/base/cpus/cpu-map", "")
    rows = sh.counts("-a", "--per-core", "-e", "cycles", "true", env=pmu.env)
    assert [row["core"] for row in rows if "event" in row] == ["S0-D0-C0", "S0-D0-C1"]


def test_csv_starts_as_perfs_does(sh, pmu):
    for option, start in ("-A", ["CPU1", "10"]), ("--per-core", ["S0-D0-C1", "2", "100010"]):
        text = sh.pmt("stat", "-C1,5", option, "-x,", "-e", "cycles", "true", env=pmu.env).stderr
        assert next(csv.reader(text.splitlines()))[:len(start) + 2] == [*start, "", "cycles"]


def test_each_cpu_is_scaled_by_its_own_times(sh):
    need_root()
    pmu = Pmu(sh).cpus().count(10, 100, 25, cpu=0, **CYCLES).count(10, 100, 100, cpu=1, **CYCLES)
    rows = sh.counts("-aA", "-e", "cycles", "true", env=pmu.env)
    assert [(row["counter-value"], row.get("scaled")) for row in rows[:2]] == \
        [("40", True), ("10", None)]


def test_an_uncore_event_has_rows_only_for_its_cpus(sh, pmu):
    pmu.add_pmu("power", 20, dict(event="config:0-7"), {"energy": "event=2"}, cpumask="0,2")
    rows = sh.counts("-aA", "-e", "power/energy/", "true", env=pmu.env)
    assert [row["cpu"] for row in rows if "event" in row] == ["0", "2"]


def test_dividing_by_cpu_needs_cpus(sh):
    assert "-a" in sh.pmt("stat", "--per-core", "true", status=125).stderr
    assert "together" in sh.pmt("stat", "-aA", "--per-node", "true", status=125).stderr
