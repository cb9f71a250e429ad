"""The rarer layouts of pmt stat and compare, on counts that the test PMU dictates."""
import csv
import json
import re

import pytest

from harness import need_root
from metric_machines import ATOM, GRACEMONT, HASWELL, SLOTS_2, alder_lake, intel
from pmu import CYCLES, RAW, Pmu

# 4,000 slots, of which 90% retire.
BUSY = {"CPU_CLK_UNHALTED.THREAD": 1000, "IDQ_UOPS_NOT_DELIVERED.CORE": 200,
        "UOPS_ISSUED.ANY": 3600, "UOPS_RETIRED.RETIRE_SLOTS": 3600, "INT_MISC.RECOVERY_CYCLES": 0}
STARVED = {**BUSY, "IDQ_UOPS_NOT_DELIVERED.CORE": 3000, "UOPS_ISSUED.ANY": 800,
           "UOPS_RETIRED.RETIRE_SLOTS": 800}


def haswell(sh, counts, threads=1, **times):
    pmu = intel(sh, 60, threads=threads)
    for name, value in counts.items():
        pmu.count(value, type=RAW, config=HASWELL[name], **times)
    return pmu


def test_csv_of_repeated_runs_has_perfs_column_for_the_spread(sh):
    env = Pmu(sh).count(500, **CYCLES).fail(2, type=RAW).env
    sh.pmt("stat", "-x,", "-r", "3", "-e", "cycles,r1", "-o", "out", "true", env=env)
    counted, refused = csv.reader((sh.folder / "out").open())
    assert counted[:4] == ["500", "", "cycles", "0.00%"]
    assert refused[:4] == ["<not supported>", "", "r1", ""] and len(refused) == len(counted)


def test_each_interval_has_its_metrics(sh):
    with sh.running("sleep", "300") as process:
        text = sh.pmt("stat", "-I", "20", "--interval-count", "2", "-e", "cs", "-p", process.pid,
                      "-M", "n=0 * cs + #cpus", env=Pmu(sh).cpus(cores=3).env).stderr
    assert re.findall(r"^ [\d.]+ s +(\S+)$", text, re.M) == ["3.000", "3.000"]


def test_the_advice_keeps_the_target(sh):
    def advice(*target):
        text = sh.pmt("stat", "--topdown", *target, "true", env=haswell(sh, STARVED).env).stderr
        return re.search(r"To find the code: pmt record -e \S+ (.*) -- true", text)[1]

    with sh.running("sleep", "60") as process:
        for option in "-p", "-t":
            assert advice(option, process.pid) == f"{option} {process.pid}"
    need_root()
    assert advice("-C", "0-1") == "-C 0,1"


def test_a_tree_of_scaled_counts_says_so(sh):
    env = haswell(sh, STARVED, enabled=400, running=100).env
    assert re.search(r"TopDown of .*\(scaled.*\):", sh.pmt("stat", "--topdown", "true",
                                                           env=env).stderr)


@pytest.mark.parametrize("cpus, is_core_wide", [("0,2", True), ("0,1", False)])
def test_both_threads_of_a_core_are_counted_together_only_if_both_are_measured(sh, cpus,
                                                                               is_core_wide):
    need_root()
    pmu = haswell(sh, BUSY, threads=2)
    sh.pmt("stat", "--topdown", "-C", cpus, "true", env=pmu.env)
    alone = pmu.opened(config=HASWELL["CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE"])
    assert bool(alone) != is_core_wide


def test_each_kind_of_core_has_its_tree(sh):
    pmu = alder_lake(sh).count(1000, type=RAW, config=SLOTS_2["slots"]).count(250, type=RAW)
    pmu.count(100, type=ATOM, config=GRACEMONT["topdown-retiring"]).count(300, type=ATOM)
    text = sh.pmt("stat", "--topdown", "true", env=pmu.env).stderr
    assert sorted(re.findall(r"TopDown of .* on (cpu_\w+)", text)) == ["cpu_atom", "cpu_core"]
    sh.pmt("stat", "--topdown", "-x,", "-o", "out", "true", env=pmu.env)
    labels = {row[6] for row in csv.reader((sh.folder / "out").open())}
    assert labels >= {"%  retiring (cpu_core)", "%  retiring (cpu_atom)"}


def test_a_comparison_marks_scaled_counts_in_each_format(sh):
    env = Pmu(sh).count(500, enabled=400, running=100, **CYCLES).env

    def compare(*options):
        return sh.pmt("compare", "-r2", "-w0", "-e", "cycles", *options, "true", "true",
                      env=env).stdout

    assert re.search(r"cycles +A +2,000 .*scaled", compare())
    assert re.search(r"\| cycles \| A \| 2,000 .*scaled", compare("--markdown"))
    results = json.loads(compare("--json"))["commands"][1]["results"]
    assert [(row["mean"], row["scaled"]) for row in results if row["name"] == "cycles"] == [
        (2000, True)]


def test_markdown_holds_the_regression(sh):
    pages = sh.workload("pages")
    text = sh.pmt("compare", "-r3", "-e", "page-faults", "--fail-above", "page-faults=10",
                  "--markdown", f"{pages} 100", f"{pages} 2000", status=1).stdout
    assert "- **Regression:** page-faults of B is +" in text


def test_a_repeat_that_cannot_start_keeps_the_runs_before(sh):
    once = sh.folder / "once"
    once.write_text('#!/bin/sh\nrm "$0"\n')
    once.chmod(0o755)
    text = sh.pmt("stat", "-r", "3", "-e", "page-faults", once, status=127).stderr
    assert re.search(r"^ +[\d,]+ +page-faults", text, re.M) and "could not be made" in text
