"""Counting on CPUs with two kinds of core. The test PMU follows the CPU that a task is on."""
import csv
import errno
import json
import re
from types import SimpleNamespace

import pytest

from metric_machines import (ARM, ATOM, BIG_CPU, L1D_LOADS, L1D_MISSES, L1I_LOADS, L1I_MISSES,
                             LITTLE, SMALL_CPU, alder_lake, big_little)
from pmu import CACHE, HARDWARE, RAW, SOFTWARE, on_cpu
from scripted import DUMMY

KINDS = dict(intel=(alder_lake, RAW, ATOM, "cpu_core", "cpu_atom"),
             arm=(big_little, ARM, LITTLE, "armv8_cortex_a76", "armv8_cortex_a55"))


@pytest.fixture(params=KINDS)
def cpu(sh, request):
    """Each nanosecond gives 2 cycles on the big core and 1 on the small one."""
    build, big, small, big_name, small_name = KINDS[request.param]
    pmu = build(sh).rate(2, type=HARDWARE, config=big << 32)
    for kind, config, rate in [(big, L1D_LOADS, 1), (big, L1D_MISSES, 0.1), (small, L1D_LOADS, 4),
                               (big, L1I_MISSES, 2), (small, L1I_LOADS, 1),
                               (small, L1I_MISSES, 0.02)]:
        pmu.rate(rate, type=CACHE, config=kind << 32 | config)
    return SimpleNamespace(pmu=pmu, big=big, small=small, big_name=big_name, small_name=small_name)


def work(sh, big, small):
    """A command that spins for this many rounds on each kind. run() starts it on the first."""
    steps = [" ".join([*on_cpu(cpu), sh.workload("split"), str(rounds)])
             for cpu, rounds in ((BIG_CPU, big), (SMALL_CPU, small)) if rounds]
    return "sh", "-c", "; ".join(steps)


def run(sh, cpu, *argv, big=0, small=0, command="stat", status=0, is_one_task=False):
    # rate() and counters() do not reach the counts that children report as they exit.
    is_one_task |= "--per-process" in argv or "-I" in argv
    workload = (sh.workload("migrate"), big, small) if is_one_task else work(sh, big, small)
    return sh.run(*on_cpu(BIG_CPU if big else SMALL_CPU), sh.pmt_path, command, *argv, "--",
                  *workload, env=cpu.pmu.env, status=status).stderr


def stat(sh, cpu, *argv, **options):
    return [json.loads(line) for line in run(sh, cpu, "-j", *argv, **options).splitlines()]


def find(rows, name):
    return [row for row in rows if name in (row.get("event"), row.get("metric"))]


def count(rows, name):
    return float(find(rows, name)[-1]["counter-value"])


def notes(rows):
    return [row["note"] for row in rows if "note" in row and "user mode" not in row["note"]]


@pytest.mark.parametrize("counters", [8, 2])
@pytest.mark.parametrize("options", [(), ("-r", 2), ("--per-process",), ("-I", 10, "--summary"),
                                     ("--no-multiplex",)], ids=str)
def test_a_formula_uses_the_cores_that_have_all_its_events(sh, cpu, options, counters):
    cpu.pmu.counters(counters)
    rows = stat(sh, cpu, "-M", "l1d_miss_ratio,l1i_miss_ratio,ipc", *options, big=2, small=2)
    for name, truth, cores in ("l1d", 10, cpu.big_name), ("l1i", 2, cpu.small_name):
        row = find(rows, f"{name}_miss_ratio")[-1]
        assert (row["metric-value"], row["pmu"]) == (pytest.approx(truth, rel=0.05), cores)
    assert "pmu" not in find(rows, "ipc")[-1]
    assert not any("not supported" in note for note in notes(rows))


def test_text_and_csv_name_the_cores_of_a_formula(sh, cpu):
    assert re.search(rf"l1d_miss_ratio +{cpu.big_name}",
                     run(sh, cpu, "-M", "l1d_miss_ratio", big=1, small=1))
    assert f"l1d_miss_ratio ({cpu.big_name})" in run(sh, cpu, "-x,", "-M", "l1d_miss_ratio", big=1)


def test_own_formulas(sh, cpu):
    big, small = f"{cpu.big_name}/cycles/", f"{cpu.small_name}/cycles/"
    rows = stat(sh, cpu, "-M", f"ghz={big} / task-clock / 1e6, part={big} / cycles,"
                f"both=({big} + {small}) / cycles, none=L1-dcache-load-misses / L1-icache-loads",
                big=2, small=2)
    value = {row["metric"]: row.get("metric-value") for row in rows if "metric" in row}
    assert value["ghz"] == pytest.approx(2, rel=0.05) and value["both"] == pytest.approx(1, 0.01)
    on_big, on_small = count(rows, big), count(rows, small)
    assert on_big > 0 and on_small > 0 and value["none"] is None
    assert value["part"] == pytest.approx(on_big / (on_big + on_small), rel=0.01)


@pytest.mark.parametrize("small", [0, 2])
def test_a_formula_is_marked_if_a_software_event_includes_other_cores(sh, cpu, small):
    metrics = f"mixed=page-faults / {cpu.big_name}/cycles/, whole=page-faults / cycles"
    rows = stat(sh, cpu, "-M", metrics, big=2, small=small)
    assert find(rows, "mixed")[0].get("approximate", False) == bool(small)
    assert "approximate" not in find(rows, "whole")[0]
    assert any("mixed is approximate" in note for note in notes(rows)) == bool(small)
    assert ("approximate)" in run(sh, cpu, "-M", metrics, big=1, small=small)) == bool(small)


@pytest.mark.parametrize("small", [0, 3])
def test_scaling_where_the_time_on_each_kind_cannot_be_measured(sh, cpu, small):
    cpu.pmu.counters(2).fail(errno.EMFILE, type=SOFTWARE, config=DUMMY)
    own = ",".join(f"{cpu.big_name}/r{code}/" for code in range(1, 5))
    other = [f"{cpu.small_name}/r1/"] if small else []
    # Some kernels leave a child's last wait out of the time enabled, which is all that tells here.
    rows = stat(sh, cpu, "-e", ",".join(["task-clock", own, *other]), big=3, small=small,
                is_one_task=True)
    truth = count(rows, "task-clock") * 1e6 - sum(count(rows, name) for name in other)
    assert count(rows, f"{cpu.big_name}/r1/") == pytest.approx(truth, rel=0.05)
    assert find(rows, f"{cpu.big_name}/r1/")[-1]["scaled"]
    assert not any(find(rows, name)[-1].get("scaled") for name in other)
    assert any("scaled as if nothing ran" in note for note in notes(rows)) == (not small)


@pytest.mark.parametrize("small", [0, 1])
def test_scaling_of_children_is_marked_where_that_time_cannot_be_measured(sh, cpu, small):
    cpu.pmu.counters(2).fail(errno.EMFILE, type=SOFTWARE, config=DUMMY)
    own = [f"{cpu.big_name}/r{code}/" for code in range(1, 5)]
    other = [f"{cpu.small_name}/r1/"] if small else []
    rows = stat(sh, cpu, "-e", ",".join(own + other), big=1, small=small)
    assert any("kind of core could not be measured" in note for note in notes(rows))


def test_the_figure_of_an_event_that_one_kind_lacks(sh, cpu):
    rows = stat(sh, cpu, "-e", "L1-dcache-loads,L1-dcache-load-misses", big=1, small=1)
    [row] = find(rows, "L1-dcache-load-misses")
    assert row["metric-value"] == pytest.approx(10, rel=0.02)
    assert row["covers"] == f"{cpu.big_name} only"
    assert [cpu.small_name in note for note in notes(rows)] == [True]


@pytest.mark.parametrize("small", [0, 3])
@pytest.mark.parametrize("options", [(), ("--per-process",), ("-r", 2)], ids=str)
def test_an_event_of_one_kind_is_scaled_to_the_time_on_that_kind(sh, cpu, small, options):
    """The small core's one event runs throughout, and so shows the time that is left."""
    cpu.pmu.counters(2)
    own = ",".join(f"{cpu.big_name}/r{code}/" for code in range(1, 5))
    other = [f"{cpu.small_name}/r1/"] if small else []
    rows = stat(sh, cpu, "-e", ",".join(["task-clock", own, *other]), *options, big=3, small=small)
    truth = count(rows, "task-clock") * 1e6 - sum(count(rows, name) for name in other)
    assert count(rows, f"{cpu.big_name}/r1/") == pytest.approx(truth, rel=0.05)
    assert find(rows, f"{cpu.big_name}/r1/")[-1]["scaled"]
    assert not any(find(rows, name)[-1].get("scaled") for name in other)


def test_slow_reads_after_the_end_hide_no_scaling(sh, cpu):
    cpu.pmu.counters(2).delay_reads(10000)
    own = ",".join(f"{cpu.big_name}/r{code}/" for code in range(1, 5))
    other = f"{cpu.small_name}/r1/"
    rows = stat(sh, cpu, "-e", f"task-clock,{own},{other}", big=3, small=3)
    truth = count(rows, "task-clock") * 1e6 - count(rows, other)
    assert count(rows, f"{cpu.big_name}/r1/") == pytest.approx(truth, rel=0.05)


def test_each_kind_is_scaled_by_itself(sh, cpu):
    cpu.pmu.counters(1, pmu=cpu.big).rate(0, type=HARDWARE, config=cpu.big << 32 | 1)
    cpu.pmu.rate(8, type=HARDWARE, config=cpu.big << 32 | 4)
    rows = stat(sh, cpu, "-e", "task-clock,cycles,instructions,branches", big=2, small=2)
    on_small, whole = count(rows, "instructions"), count(rows, "task-clock") * 1e6
    assert count(rows, "branches") == pytest.approx(8 * (whole - on_small) + on_small, rel=0.05)


@pytest.mark.parametrize("big, small", [(6, 0), (0, 6), (3, 3)])
@pytest.mark.parametrize("events", ["cycles,instructions", "L1-dcache-load-misses"])
def test_intervals_are_not_scaled_for_the_gap_between_reads(sh, cpu, big, small, events):
    cpu.pmu.delay_reads(3000)
    rows = stat(sh, cpu, "-I", 10, "--summary", "-e", events, big=big, small=small)
    assert not any(row.get("scaled") or "no hardware" in row.get("reason", "") for row in rows)


def test_a_mean_of_runs_on_different_kinds(sh, cpu):
    script = (f"if rm flag; then {work(sh, 0, 2)[2]}; else : >flag; {work(sh, 2, 0)[2]}; fi "
              "2>/dev/null")
    big, small = f"{cpu.big_name}/cycles/", f"{cpu.small_name}/cycles/"
    sh.run(*on_cpu(BIG_CPU), sh.pmt_path, "stat", "-j", "-o", "out", "-r", 2, "-e",
           f"task-clock,{big},{small}", "sh", "-c", script, env=cpu.pmu.env)
    rows = [json.loads(line) for line in (sh.folder / "out").read_text().splitlines()]
    on_big, on_small = count(rows, big) / 2, count(rows, small)
    assert on_big > 0 and on_small > 0
    assert on_big + on_small == pytest.approx(count(rows, "task-clock") * 1e6, rel=0.05)


def test_an_event_of_the_other_kind_has_no_count(sh, cpu):
    event = f"{cpu.small_name}/cycles/"
    rows = stat(sh, cpu, "-e", event, big=1)
    assert "nothing ran" in find(rows, event)[0]["reason"]
    assert [note.startswith("no count of") for note in notes(rows)] == [True]
    run(sh, cpu, "--strict", "-e", event, big=1, status=125)
    run(sh, cpu, "--strict", "-e", f"{event},{cpu.big_name}/cycles/", big=1)


@pytest.mark.parametrize("big, small", [(20, 1), (1, 24)])
def test_the_tree_with_most_time_leads(sh, cpu, big, small):
    # Intel's classes then add up: no dropped micro-ops, and four of an E-core's five slots.
    cpu.pmu.rate(0, config=0x10ad).rate(0.8, type=ATOM, config=0x3c)
    text = run(sh, cpu, "--topdown", "-e", f"{cpu.big_name}/r1/,{cpu.small_name}/r1/", big=big,
               small=small)
    times = {name: int(number.replace(",", ""))
             for number, name in re.findall(r"([\d,]+) +(\w+)/r1/", text)}
    trees = re.findall(r"TopDown of .* on (\w+), ([\d.]+)% of the time", text)
    names = [cpu.big_name, cpu.small_name][::1 if big > small else -1]
    assert [name for name, _ in trees] == names
    assert float(trees[0][1]) == pytest.approx(100 * times[names[0]] / sum(times.values()), abs=3)
    assert sum(float(share) for _, share in trees) == pytest.approx(100, abs=0.5)
    assert "bottleneck" not in text[text.rindex("TopDown of"):].lower()
    assert "Bottleneck" in text


@pytest.mark.parametrize("big, small", [(1, 0), (0, 1)])
def test_topdown_on_one_kind_alone(sh, cpu, big, small):
    text = run(sh, cpu, "--topdown", "--strict", big=big, small=small)
    assert re.findall(r"TopDown of .* on (\w+), 100.0%", text) == \
        [cpu.big_name if big else cpu.small_name]
    assert text.count("TopDown of") == 1 and not re.search("no (count|value)", text)


def test_programs_get_the_share_of_each_tree(sh, cpu):
    nodes = [row for row in stat(sh, cpu, "--topdown", big=1) if "level" in row]
    assert {(row["pmu"], row["share"]) for row in nodes} == \
        {(cpu.big_name, 100), (cpu.small_name, 0)}
    rows = csv.reader(run(sh, cpu, "-x,", "--topdown", big=1).splitlines())
    assert ["100.000", f"%  share_of_time ({cpu.big_name})"] in [row[5:] for row in rows]


def test_system_wide_trees_are_weighed_by_their_cycles(sh, cpu):
    cpu.pmu.paranoid(0).count(900, type=HARDWARE, config=cpu.big << 32)
    cpu.pmu.count(100, type=HARDWARE, config=cpu.small << 32).count(1000, hardware=1)
    text = run(sh, cpu, "-a", "--topdown", big=1)
    assert re.findall(r"on (\w+), ([\d.]+)% of the cycles", text) == \
        [(cpu.big_name, "90.0"), (cpu.small_name, "10.0")]


def test_cpus_of_one_kind(sh, cpu):
    cpu.pmu.paranoid(0).count(1000, hardware=1)
    rows = stat(sh, cpu, "--strict", "-C", BIG_CPU, "-e", "cycles", "--topdown", big=1)
    assert "covers" not in find(rows, "cycles")[0] and cpu.small_name not in str(rows)
    assert not any("supported" in note for note in notes(rows))


@pytest.mark.parametrize("command", [(), ("true",)])
@pytest.mark.parametrize("start", [BIG_CPU, SMALL_CPU])
def test_a_selftest_moves_to_the_core_that_has_the_event(sh, cpu, start, command):
    events = f"L1-dcache-load-misses,L1-icache-loads,{cpu.small_name}/cycles/"
    result = sh.run(*on_cpu(start), sh.pmt_path, "test", "--json", "-e", events, *command,
                    env=cpu.pmu.env)
    text = result.stdout + result.stderr
    assert re.findall(r'"status": ?"(\w+)"', text) == ["active"] * 3
    assert not re.search("profilers|not supported", text)


def test_the_list_has_what_one_kind_lacks(sh, cpu):
    listed = {entry["name"]: entry for entry in json.loads(
        sh.pmt("list", "--json", "cache", "metric", env=cpu.pmu.env).stdout)}
    for name, only_on in [("L1-dcache-load-misses", cpu.big_name), ("L1-dcache-loads", None),
                          ("L1-icache-loads", cpu.small_name), ("l1d_miss_ratio", cpu.big_name)]:
        assert (listed[name]["available"], listed[name].get("only_on")) == (True, only_on)
    assert f"({cpu.big_name} only)" in sh.pmt("list", "cache", env=cpu.pmu.env).stdout


def test_compare_scales_an_event_of_one_kind(sh, cpu):
    cpu.pmu.counters(1)
    command = f"{sh.workload('migrate')} 1"
    result = sh.run(*on_cpu(BIG_CPU), sh.pmt_path, "compare", "-r", 2, "-e",
                    "L1-dcache-load-misses,cycles", command, command, env=cpu.pmu.env)
    assert re.search(rf"scaled.*{cpu.big_name} only", result.stdout)


def record(sh, cpu, *argv, **options):
    """What `record` says, and the samples of each event."""
    text = run(sh, cpu, *argv, command="record", **options)
    return text, {event["name"]: event["samples"] for event in sh.report("-s", "comm")["events"]}


@pytest.mark.parametrize("big, small", [(3, 0), (0, 3), (2, 2)])
@pytest.mark.parametrize("events", ["cycles", "{cycles,instructions}", "BIG/r1/,SMALL/r2/"])
def test_the_other_kind_of_core_is_no_loss(sh, cpu, big, small, events):
    events = events.replace("BIG", cpu.big_name).replace("SMALL", cpu.small_name)
    text, samples = record(sh, cpu, "-e", events, big=big, small=small)
    assert any(samples.values())
    assert not re.search("no samples|a counter", text + sh.pmt("report").stderr)


def test_an_event_that_met_no_task_says_so(sh, cpu):
    text, _ = record(sh, cpu, "-e", "L1-dcache-load-misses", small=2)
    assert f"nothing ran on {cpu.big_name}" in text and "fewer events" not in text


@pytest.mark.parametrize("event", ["L1-dcache-load-misses", "L1-icache-loads"])
def test_an_event_is_sampled_where_it_exists(sh, cpu, event):
    has, lacks = (cpu.big_name, cpu.small_name)[::1 if "dcache" in event else -1]
    text, samples = record(sh, cpu, "-e", event, big=2, small=2)
    assert list(samples) == [f"{has}/{event}/"] and all(samples.values())
    assert f"leaves out the time on {lacks}" in text
    assert f"leaves out the time on {lacks}" in str(sh.report())
    run(sh, cpu, "--strict", "-e", event, command="record", big=1, status=125)


@pytest.mark.parametrize("options", [(), ("--strict",)])
@pytest.mark.parametrize("on", [BIG_CPU, SMALL_CPU])
def test_sampling_the_cpus_of_one_kind(sh, cpu, on, options):
    cpu.pmu.paranoid(0)
    text, samples = record(sh, cpu, "-C", on, *options, big=1)
    assert list(samples) == [f"{cpu.big_name if on == BIG_CPU else cpu.small_name}/cycles/"]
    assert "cpu-clock" not in text and "leaves out" not in text


def test_time_does_not_stand_in_for_the_cycles_of_other_cpus(sh, cpu):
    cpu.pmu.paranoid(0)
    assert "none of the measured CPUs" in run(
        sh, cpu, "-C", BIG_CPU, "-e", f"{cpu.small_name}/cycles/", command="record", big=1,
        status=125)


def test_sampling_by_turns_is_noted_for_its_kind(sh, cpu):
    cpu.pmu.counters(1, pmu=cpu.small)
    text, _ = record(sh, cpu, "-e", "cycles,instructions", big=2, small=2)
    assert re.findall(r"only (?:49|50)% of the time on (\w+)", text) == [cpu.small_name] * 2
    assert cpu.big_name not in "".join(re.findall("had a counter.*", text))


def test_each_thread_is_counted_on_the_kind_where_it_ran(sh, cpu):
    rows = stat(sh, cpu, "--per-thread", "-e", "instructions,L1-dcache-load-misses", big=2, small=2)
    assert not any(row.get("scaled") for row in rows)
    assert all(row["counter-value"].isdigit() for row in find(rows, "instructions"))
    tasks = [float(row["counter-value"]) for row in find(rows, "instructions")]
    assert sum(tasks[:-1]) == tasks[-1]


def test_an_attached_task_that_moves_is_not_scaled(sh, cpu):
    cpu.pmu.delay_reads(2000)
    with sh.running(sh.workload("migrate"), 8, 1000) as task:
        text = sh.pmt("stat", "-I", 20, "--interval-count", 10, "--summary", "-p", task.pid, "-e",
                      f"cycles,{cpu.big_name}/r1/", env=cpu.pmu.env).stderr
    assert "scaled" not in text and "no hardware counter" not in text
