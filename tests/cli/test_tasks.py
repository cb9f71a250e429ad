"""Tasks that change their names, and addresses that change their code."""
import json
import re
import shutil

import pytest

from harness import ROOT
from scripted import EXEC, PAGE_FAULTS, Script


def labels(sh, *options):
    """The name that each row shows beside its pid or tid."""
    text = sh.pmt("report", *options).stdout
    rows = re.findall(r"(?m)%.* (\d+) +([a-zA-Z]\S*)$", text)
    return {int(number): name for number, name in rows}


def renamed(names, misc=EXEC, first_ms=0):
    """Process 7 has a sample under each name, but for those in capitals."""
    script = Script(PAGE_FAULTS)
    script.ms = first_ms
    for name in names:
        script.comm(7, name, misc=misc)
        script.sample(7, times=int(name.islower()))
    return script


@pytest.mark.parametrize("key", ["pid", "tid"])
@pytest.mark.parametrize("misc", [EXEC, 0], ids=["exec", "prctl"])
@pytest.mark.parametrize("names", ["aba", "abcb", "abab", "abC"])
def test_a_task_has_its_last_name(sh, names, misc, key):
    renamed(names, misc).save(sh)
    assert labels(sh, "--sort", key) == {7: names[-1]}


def test_a_process_has_the_name_of_its_main_thread(sh):
    script = renamed("A")
    for name in "x", "y", "x":
        script.comm(7, name, tid=8)
        script.sample(7, tid=8)
    script.save(sh)
    assert labels(sh, "--sort", "pid") == {7: "A"}
    assert labels(sh, "--sort", "tid") == {8: "x"}


def test_a_later_process_without_samples_does_not_rename_a_pid(sh):
    script = renamed("ab")
    script.fork(1, 7)
    script.comm(7, "idle", misc=EXEC)
    script.save(sh)
    assert labels(sh, "--sort", "pid") == {7: "b"}


@pytest.mark.parametrize("order", ["12", "21"])
def test_merged_recordings_give_the_latest_name(sh, order):
    renamed("ab").save(sh, "1")
    renamed("ba", first_ms=100).save(sh, "2")
    assert labels(sh, "--sort", "pid", "-i", order[0], "-i", order[1]) == {7: "a"}


def test_each_sample_keeps_the_name_of_its_time(sh):
    renamed("aba").save(sh)
    rows = sh.report("--sort", "pid,comm")["events"][0]["rows"]
    assert {row["comm"]: row["samples"] for row in rows} == {"a": 2, "b": 1}
    folded = sh.pmt("export", "--format", "folded", "-o", "-").stdout
    assert re.findall(r"(?m)^(\w+);.* (\d+)$", folded) == [("a", "2"), ("b", "1")]
    rows = json.loads(sh.pmt("diff", "--json", "-s", "comm", "perf.data", "perf.data").stdout)
    assert {row["comm"]: row["new_samples"] for row in rows["events"][0]["rows"]} == {
        "a": 2, "b": 1}


@pytest.mark.parametrize("command", ["record", "top"])
def test_a_real_process_that_returns_to_its_first_program(sh, command):
    for name in "one", "two":
        shutil.copy(sh.workload("jit"), sh.folder / name)
    steps = "run=0,30,x exec=./two run=0,30,x exec=./one run=0,30,x".split()
    options = ["-d", "600", "-s", "pid"] if command == "top" else []
    text = sh.pmt(command, "-e", "cpu-clock:u", *options, "./one", *steps).stdout
    text = text if options else sh.pmt("report", "-s", "pid").stdout
    assert re.findall(r"(?m)%.* \d+ +(one|two)$", text) == ["one"]


@pytest.mark.parametrize("options", [[], ["-g"]])
def test_a_library_at_the_address_of_one_that_was_closed(sh, options):
    source = ROOT / "tests/programs/plugins.c"
    for name in "first", "other":
        sh.compile(f"{name}.so", "-O1", "-shared", "-fPIC", f"-DPLUGIN={name}", source)
    program = sh.compile("host", "-O1", source, "-ldl")
    printed = sh.pmt("record", "-e", "cpu-clock:u", *options, program, "first", "other", "first",
                     "first").stdout
    if len(set(printed.split())) > 1:
        pytest.skip("the loader chose different addresses")
    rows = sh.report("--sort", "dso,sym", "--no-children")["events"][0]["rows"]
    assert [(row["dso"], row["symbol"]) for row in rows[:2]] == [("first.so", "first"),
                                                                 ("other.so", "other")]
    order = re.findall(r"first|other", sh.pmt("script", "-G", "-F", "ip,sym").stdout)
    assert [name for i, name in enumerate(order) if order[i - 1:i] != [name]] == [
        "first", "other", "first"]
