"""Metrics in `pmt stat`: --topdown, -M, -d and --no-multiplex, under the test PMU."""
import csv
import errno

import pytest

from harness import need_root
from pmu import CACHE, CYCLES, HARDWARE, INSTRUCTIONS, RAW, Pmu, above, other_than, reading

UNDELIVERED = 0x19c
# 4,000 slots: 20% frontend, 10% bad speculation, 40% retiring, 30% backend, of which 24% memory.
HASWELL = {0x3c: 1000, UNDELIVERED: 800, 0x10e: 1800, 0x2c2: 1600, 0x100030d: 50, 0xc0: 1400,
           0x400019c: 120, 0xc5: 9, 0x10401c3: 1, 0x3079: 180, 0x60006a3: 344, 0x40004a3: 300,
           0x8a2: 40, 0x15e: 50, 0x10002b1: 700, 0x20002b1: 510, 0x30002b1: 300}
LEVEL_1 = dict(frontend_bound=20, bad_speculation=10, retiring=40, backend_bound=30)
# --topdown also shows the children of the bottleneck.
DESCENT = dict(LEVEL_1, memory_bound=24, core_bound=6)
TIMES = "elapsed_time", "user_time", "system_time"
LOG_RUN = "sh", "-c", "echo >> runs"


def haswell(pmu):
    for config, value in HASWELL.items():
        pmu.count(value, type=RAW, config=config)
    return pmu.x86().cpus()


def metrics(rows):
    return {row["metric"]: row for row in rows if row.get("metric") not in (None, *TIMES)}


def values(rows):
    return {name: row.get("metric-value") for name, row in metrics(rows).items()}


def events(rows):
    return {row["event"]: row for row in rows if "event" in row}


def runs(shell):
    log = shell.folder / "runs"
    return len(log.read_text()) if log.exists() else 0


def test_json_rows_follow_the_counters(sh):
    rows = sh.counts("--td-level", "2", "true", env=haswell(Pmu(sh)).env)
    kinds = ["metric" in row for row in rows]
    found = metrics(rows)
    assert kinds == sorted(kinds)
    assert {name: values(rows)[name] for name in LEVEL_1} == pytest.approx(LEVEL_1)
    assert [name for name in found if found[name].get("bottleneck")] == [
        "backend_bound", "memory_bound"]
    assert found["memory_bound"].items() >= {
        "metric-unit": "%", "level": 2, "parent": "backend_bound", "flagged": True}.items()
    assert found["retiring"]["flagged"] is False


def test_tree_marks_the_bottleneck_and_gives_a_command(sh):
    env = haswell(Pmu(sh)).env
    text = sh.pmt("stat", "--td-level", "2", "echo", "a b", env=env).stderr
    marked, = [line for line in text.splitlines() if "<- bottleneck" in line]
    command, = [line for line in text.splitlines() if "pmt record -e " in line]
    assert "Memory" in marked and "24.0%" in marked and "#" in marked
    assert command.endswith(" -- echo 'a b'")
    assert "1,800" not in text
    assert "1,800" in sh.pmt("stat", "--topdown", "-v", "true", env=env).stderr


def test_csv_has_perfs_columns(sh):
    sh.pmt("stat", "--topdown", "-x,", "-o", "out", "true", env=haswell(Pmu(sh)).env)
    rows = list(csv.reader((sh.folder / "out").open()))
    assert {len(row) for row in rows} == {7}
    assert {row[6]: float(row[5]) for row in rows if not row[2]} == {
        f"%  {name}": value for name, value in DESCENT.items()}


def test_each_cpu_has_its_own_metrics(sh):
    need_root()
    env = haswell(Pmu(sh).count(1600, type=RAW, config=UNDELIVERED, cpu=0)).env
    rows = sh.counts("--topdown", "-a", "-A", "true", env=env)
    assert {row["cpu"]: row["metric-value"] for row in rows
            if row.get("metric") == "frontend_bound"} == {"0": 40, "1": 20}
    text = sh.pmt("stat", "--topdown", "-a", "-A", "true", env=env).stderr
    assert "CPU0 40.0% 10.0% 10.0% 40.0%" in " ".join(text.split())
    assert " -a -- true" in text


def test_a_share_below_zero_is_marked_on_its_line(sh):
    need_root()
    env = haswell(Pmu(sh).count(2400, type=RAW, config=UNDELIVERED, cpu=0)).env
    text = sh.pmt("stat", "--topdown", "-a", "-A", "true", env=env).stderr
    marked, = [line for line in text.splitlines() if "counts disagree" in line]
    assert "CPU0" in marked and "-10.0%" in marked


def test_each_interval_has_its_own_metrics(sh):
    pmu = Pmu(sh).reads(reading(100), reading(300), **CYCLES)
    env = pmu.reads(reading(50), reading(650), **INSTRUCTIONS).env
    with sh.running("sleep", 300) as process:
        rows = sh.counts("-I", "20", "--interval-count", "2", "-M", "mine=instructions / cycles",
                         "-p", process.pid, env=env)
    assert [row["metric-value"] for row in rows if row.get("metric") == "mine"] == [0.5, 3]


def test_each_process_has_its_own_metrics(sh):
    rows = sh.counts("--per-process", "-M", "twice=2 * page-faults", "sh", "-c", "/bin/true; :")
    faults = {row.get("process"): 2 * int(row["counter-value"]) for row in rows
              if row.get("event") == "page-faults"}
    assert len(faults) > 2
    assert {row.get("process"): row["metric-value"] for row in rows
            if row.get("metric") == "twice"} == faults


def test_power7_gives_each_node_its_cpi(sh):
    pmu = Pmu(sh).count(1000, config=0x200f4).count(800, config=0x400fa)
    env = pmu.count(580, config=0x4000a).count(300, config=0x20012).count(30, hardware=1).env
    argv = "--model", "power7", "--td-level", 1, "true"
    assert values(sh.counts(*argv, env=env)).items() >= {"lsu": 30, "lsu.cpi": 0.375}.items()
    line, = [line for line in sh.pmt("stat", *argv, env=env).stderr.splitlines() if "<-" in line]
    assert line.startswith("     Load/store") and " 0.375 " in line
    text = sh.pmt("stat", "--model", "power7", "--topdown", "true", env=env).stderr
    line, = [line for line in text.splitlines() if "<-" in line]
    assert line.startswith("       Other") and " 0.263 " in line


def test_a_named_node_is_shown_under_its_ancestors(sh):
    env = Pmu(sh).count(1000, config=0x200f4).count(800, config=0x30004).count(30, hardware=1).env
    argv = "--model", "power7", "--topdown"
    plain = values(sh.counts(*argv, "true", env=env))
    named = values(sh.counts(*argv, "-M", "scalar_long", "true", env=env))
    assert [name for name in named if name not in plain and "." not in name] == [
        "scalar", "scalar_long"]


def test_a_group_that_never_ran_gives_no_number(sh):
    env = haswell(Pmu(sh).count(0, enabled=100, running=0, type=RAW, config=UNDELIVERED)).env
    row = metrics(sh.counts("--topdown", "true", env=env))["frontend_bound"]
    assert "metric-value" not in row and "counter" in row["reason"]
    text = sh.pmt("stat", "--topdown", "true", env=env).stderr
    assert "<not available>" in text and "bottleneck" not in text


def test_a_zero_divisor_gives_no_number(sh):
    env = Pmu(sh).count(0, **CYCLES).count(5, **INSTRUCTIONS).env
    argv = "-M", "mine=instructions / cycles", "true"
    assert values(sh.counts(*argv, env=env)) == {"mine": None}
    text = sh.pmt("stat", "-x,", *argv, env=env).stderr
    assert ",,,,,,mine\n" in text and "# no value for mine: " in text


def test_a_small_value_keeps_its_digits(sh):
    env = Pmu(sh).count(4 * 10**9, **CYCLES).count(5, **INSTRUCTIONS).env
    assert values(sh.counts("-M", "mine=instructions / cycles", "true", env=env)) == {
        "mine": 1.25e-9}


def test_scaled_and_user_only_metrics_say_so(user):
    env = Pmu(user).paranoid(2).count(100, enabled=400, running=100, hardware=1).env
    argv = "-M", "mine=instructions / cycles", "true"
    row = metrics(user.counts(*argv, env=env))["mine"]
    assert row["scaled"] and row["user-only"]
    assert "mine (scaled, user only)" in " ".join(user.pmt("stat", *argv, env=env).stderr.split())


@pytest.mark.parametrize("option, machine, reason", [
    ("--topdown", lambda pmu: pmu.x86().no_pmu(), "PMU"),
    ("--topdown", lambda pmu: pmu.x86("AuthenticAMD", 16, 2), "TopDown"),
    ("--topdown", lambda pmu: haswell(pmu).paranoid(3), "paranoid"),
    ("-Mmine=instructions / cycles", Pmu.no_pmu, "PMU"),
])
@pytest.mark.parametrize("more", [[], ["--no-multiplex"]])
def test_nothing_to_measure_stops_before_the_command(user, option, machine, reason, more):
    result = user.pmt("stat", option, *more, *LOG_RUN, env=machine(Pmu(user)).env, status=125)
    assert reason in result.stderr and runs(user) == 0


def test_one_measurable_metric_is_enough(sh):
    rows = sh.counts("-M", "a=cycles,b=page-faults / page-faults", "true", env=Pmu(sh).no_pmu().env)
    assert values(rows) == {"a": None, "b": 1}


def test_detailed_adds_ratios_in_groups(sh):
    pmu = Pmu(sh).count(25, type=CACHE, config=above(0xffff)).count(200, type=CACHE)
    rows = events(sh.counts("-d", "true", env=pmu.env))
    for name in "L1-dcache", "LLC", "dTLB":
        assert rows[f"{name}-load-misses"]["metric-value"] == 12.5
    assert "cycles" in rows and "iTLB-loads" not in rows
    assert all((entry.group_fd != -1) == (entry.config > 0xffff)
               for entry in pmu.opened(type=CACHE))
    assert "iTLB-loads" in events(sh.counts("-dd", "true", env=pmu.env))


def test_default_ratios_are_split_where_no_group_fits(sh):
    pmu = Pmu(sh).count(7, hardware=1).fail(errno.EINVAL, hardware=1, group_fd=other_than(-1))
    rows = events(sh.counts("true", env=pmu.env))
    assert rows["cycles"]["counter-value"] == rows["instructions"]["counter-value"] == "7"


def test_stall_events_on_haswell_point_to_topdown(sh):
    argv = "stat", "-e", "task-clock,stalled-cycles-backend", "true"
    text = sh.pmt(*argv, env=Pmu(sh).x86().fail(errno.ENOENT, type=HARDWARE).env).stderr
    assert "not meaningful" in " ".join(text.split()) and "--topdown" in text
    assert "--topdown" not in sh.pmt(*argv, env=Pmu(sh).x86("AuthenticAMD", 16, 2).env).stderr


@pytest.mark.parametrize("names, expected", [
    ("r1,r2", [[1, 2]]),
    ("r1,r2,r3,page-faults,r4,r5", [[1, 2], [3, 4], [5]]),
    ("r1,{r2,r3},r4", [[1, 4], [2, 3]]),
    ("{r1,r2,r3}:W", [[1, 2], [3]]),
])
def test_no_multiplex_runs_once_for_each_set_that_fits(sh, names, expected):
    pmu = Pmu(sh).free_counters(2)
    for config in range(1, 6):
        pmu.count(config * 100, type=RAW, config=config)
    rows = events(sh.counts("--no-multiplex", "-e", names, *LOG_RUN, env=pmu.env))
    by_process = {}
    for entry in pmu.opened(type=RAW):
        if entry.pid:
            by_process.setdefault(entry.pid, []).append(entry.config)
    assert list(by_process.values())[-len(expected):] == expected
    assert runs(sh) == len(expected)
    for config in sum(expected, []):
        assert rows[f"r{config}"]["counter-value"] == str(config * 100)


def test_no_multiplex_gives_a_whole_tree(sh):
    need_root()
    env = haswell(Pmu(sh)).free_counters(6).env
    argv = "--td-level", "2", "--no-multiplex", "-a", "--per-socket"
    assert "took 4 runs" in sh.pmt("stat", *argv, "true", env=env).stderr
    assert values(sh.counts(*argv, "true", env=env))["memory_bound"] == pytest.approx(24)


def test_no_multiplex_stops_at_a_failed_run(sh):
    env = Pmu(sh).free_counters(1).env
    rows = sh.counts("--no-multiplex", "-e", "cycles,instructions,branch-misses", "sh", "-c",
                     "echo >> runs; [ $(wc -l < runs) = 1 ] || exit 3", env=env, status=3)
    assert runs(sh) == 2
    assert events(rows)["cycles"]["counter-value"].isdigit()
    assert "failed" in events(rows)["branch-misses"]["reason"]


@pytest.mark.parametrize("argv", [["-a"], ["-I", "100", "true"], ["--per-thread", "true"]])
def test_no_multiplex_refuses_what_cannot_be_rerun(sh, argv):
    result = sh.pmt("stat", "--no-multiplex", *argv, env=Pmu(sh).env, status=125)
    assert "--no-multiplex" in result.stderr


def test_the_command_keeps_the_model(sh):
    text = sh.pmt("stat", "--model", "haswell", "--td-level", "2", "true",
                  env=haswell(Pmu(sh)).env).stderr
    assert "pmt record --model haswell -e " in text


def test_a_formula_may_escape_as_perf_does(sh):
    found = values(sh.counts("-M", r"one=page\-faults / page-faults", "true"))
    assert found == {"one": 1}


@pytest.mark.parametrize("options", [[], ["--no-multiplex"]])
def test_metrics_of_repeated_runs_are_of_the_means(sh, options):
    rows = sh.counts("-r", 3, "--topdown", *options, "true", env=haswell(Pmu(sh)).env)
    assert values(rows) == pytest.approx(DESCENT)
    rows = sh.counts("-r", 3, "-M", "twice=2*page-faults", *options, *LOG_RUN)
    mean = float(events(rows)["page-faults"]["counter-value"])
    assert values(rows)["twice"] == pytest.approx(2 * mean, abs=1) and runs(sh) == 3
