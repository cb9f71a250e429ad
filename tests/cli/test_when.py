"""pmt stat over parts of a run: intervals, delays, timeouts, control commands and -i."""
import json
import os
import shlex
import shutil
import signal
from pathlib import Path

import pytest

from harness import json_lines, need, need_root
from pmu import CYCLES, Pmu, reading

START_UP = 400  # page faults, at most


def rows_of(rows, event):
    return [row for row in rows if row.get("event") == event]


def values(rows, event="page-faults"):
    return [row["counter-value"] for row in rows_of(rows, event)]


def metric(rows, name):
    return next((row["metric-value"] for row in rows if row.get("metric") == name), None)


def stat(shell, *argv, **options):
    """The rows, notes included."""
    return json_lines(shell.pmt("stat", "-j", *argv, **options).stderr)


def notes(rows):
    return [row["note"] for row in rows if "note" in row]


@pytest.fixture
def fifos(folder):
    for name in "ctl", "ack":
        os.mkfifo(folder / name)
        (folder / name).chmod(0o666)
    return "--control=fifo:ctl,ack"


@pytest.fixture
def sleeper(user):
    with user.start("sh", "-c", "echo; exec sleep 300") as process:
        process.stdout.readline()
        yield process
        process.kill()


def test_intervals_add_up_to_the_total(sh):
    pages = sh.workload("pages")
    rows = stat(sh, "-I10", "--summary", "-e", "page-faults", "sh", "-c",
                f"{pages} 3000 1; sleep 0.3; {pages} 2000")
    *parts, total = rows_of(rows, "page-faults")
    assert "interval" not in total and 8000 <= int(total["counter-value"]) < 8000 + 4 * START_UP
    assert sum(map(int, values(parts))) == int(total["counter-value"])
    assert sum(row["event-runtime"] for row in parts) == total["event-runtime"]
    ends = [row["interval"] for row in parts]
    assert ends == sorted(set(ends))
    assert all(end >= 0.01 * n for n, end in enumerate(ends[:-1], 1))


def test_a_short_run_gets_its_partial_interval_and_no_total(sh):
    rows = stat(sh, "-I", "600000", "-e", "page-faults", sh.workload("pages"), 1000)
    [row] = [row for row in rows if "note" not in row]
    assert 0 < row["interval"] < 600 and 1000 <= int(row["counter-value"]) < 1000 + START_UP


def test_intervals_are_flushed_and_sleep_reads_zero(sh):
    with sh.start(sh.pmt_path, "stat", "-j", "-I20", "-e", "page-faults", "-o-", "sleep",
                  300) as pmt:
        row = next(row for row in map(json.loads, pmt.stdout) if not row["event-runtime"])
        pmt.terminate()
        pmt.communicate()
    assert (row["counter-value"], pmt.returncode) == ("0", 128 + signal.SIGTERM)


def test_utilization_is_that_of_the_interval(sh):
    rows = rows_of(stat(sh, "-I50", "--timeout=200", "-e", "task-clock", "sh", "-c",
                        "while :; do :; done", status=143), "task-clock")
    for before, row in zip([0, *(row["interval"] for row in rows)], rows[:-1]):
        expected = row["event-runtime"] / 1e9 / (row["interval"] - before)
        assert row["metric-value"] == pytest.approx(expected, rel=0.02, abs=0.002)


def test_each_interval_is_scaled_by_its_own_times(sh, sleeper):
    pmu = Pmu(sh).reads(reading(100, 1000, 1000), reading(200, 2000, 1250),
                        reading(200, 3000, 1250), reading(200, 3000, 1250), **CYCLES)
    rows = stat(sh, "-I10", "--interval-count=4", "-p", sleeper.pid, "-e", "cycles", env=pmu.env)
    assert values(rows, "cycles") == ["100", "400", "<not counted>", "0"]
    assert rows[1]["pcnt-running"] == 25


def test_intervals_are_taken_for_each_cpu(sh):
    need_root()
    pmu = Pmu(sh).cpus(sockets=1, cores=2, threads=1)
    for cpu, first, second in (0, 5, 7), (1, 30, 100):
        pmu.reads(reading(first, 10, 10), reading(second, 20, 20), cpu=cpu, **CYCLES)
    rows = stat(sh, "-aA", "-I10", "--interval-count=2", "-e", "cycles", env=pmu.env)
    assert values(rows, "cycles") == ["5", "30", "2", "70"]


@pytest.mark.parametrize("option", ["-I100", "-D10"])
def test_a_shielded_program_is_not_taken_to_sleep(user, option):
    if Path("/proc/sys/fs/suid_dumpable").read_text() == "1\n":
        pytest.skip("fs.suid_dumpable lets such a program be counted")
    shutil.copy(need("sh"), user.folder / "shielded")
    (user.folder / "shielded").chmod(0o111)
    rows = stat(user, option, "--timeout=250", "-e", "page-faults", "./shielded", "-c",
                "while :; do :; done", status=143)
    assert set(values(rows)) == {"<not counted>"} and "unreadable" in rows[0]["reason"]


def test_interval_count_ends_an_attached_run(user, sleeper):
    result = user.pmt("stat", "-x,", "-I10", "--interval-count=3", "--summary", "-p", sleeper.pid,
                      "-e", "page-faults", "-o-")
    lines = [line.split(",") for line in result.stdout.splitlines()]
    assert len(lines) == 4 and lines[3][0] == "summary"
    assert sum(int(line[1]) for line in lines[:3]) == int(lines[3][1])
    assert sleeper.poll() is None


def test_switches_of_an_ordinary_user_are_never_a_false_zero(user):
    result = user.pmt("stat", "-I10", "-e", "context-switches,page-faults", "sleep", 0.05)
    shown = [line for line in result.stderr.splitlines() if line.endswith("context-switches")]
    assert shown and all("<not counted>" in line for line in shown)
    assert result.stderr.count("rusage") == 1


def test_switches_of_attached_tasks_come_from_proc(user):
    with user.start("sh", "-c", "while :; do sleep 0.005; done") as process:
        rows = stat(user, "-D10", "-I100", "--interval-count=3", "--summary", "-p", process.pid,
                    "-e", "context-switches")
        process.kill()
    *parts, total = map(int, values(rows, "context-switches"))
    assert sum(parts) == total > 0
    assert {row["source"] for row in rows_of(rows, "context-switches")} == {"/proc"}


@pytest.mark.parametrize("who", ["sh", "user"])
def test_controlled_regions_are_exact(request, who, fifos):
    shell = request.getfixturevalue(who)
    rows = stat(shell, "-D", "-1", fifos, "-e", "{task-clock,page-faults}",
                shell.workload("region"), "ctl", "ack", 5000, 1000, 7000, 234, 9000)
    assert values(rows) == ["1234"]
    assert any("only part of the run" in note for note in notes(rows))
    assert not any("cover only" in note for note in notes(rows))
    assert metric(rows, "user_time") is None
    clock = rows_of(rows, "task-clock")[0]
    assert clock["metric-value"] == pytest.approx(
        clock["event-runtime"] / 1e9 / metric(rows, "elapsed_time"), rel=0.02, abs=0.002)


def test_perf_agrees_on_a_region(sh, fifos):
    argv = ["stat", "-x,", "-D", "-1", fifos, "-e", "page-faults", "-o", "out",
            sh.workload("region"), "ctl", "ack", 500, 321, 500]
    for tool in sh.pmt, sh.perf:
        tool(*argv)
        assert (sh.folder / "out").read_text().splitlines()[-1].startswith("321,")


def test_control_by_descriptors(sh):
    (commands, ours), (acks, theirs) = os.pipe(), os.pipe()
    with sh.start(sh.pmt_path, "stat", "-j", "-D-1", f"--control=fd:{commands},{theirs}", "-e",
                  "page-faults", "cat", stdin=-1, pass_fds=(commands, theirs)) as pmt:
        os.close(commands), os.close(theirs)
        for pieces in [b"ping\n"], [b"ping\0"], [b"ping"], [b"\ndis", b"able\n"], [b"enabel\n"]:
            for piece in pieces:
                os.write(ours, piece)
            assert os.read(acks, 64) == b"ack\n\0"
        os.close(ours)
        rows = json_lines(pmt.communicate()[1])
    os.close(acks)
    assert rows[0]["reason"] == "counting was never enabled"
    assert "the control command 'enabel' was ignored" in notes(rows)


def test_disabled_intervals_are_not_counted(user, sleeper, fifos):
    rows = stat(user, "-D-1", fifos, "-I10", "--interval-count=2", "-p", sleeper.pid, "-e",
                "page-faults")
    assert values(rows) == ["<not counted>"] * 2


def test_delay_leaves_out_the_start(sh):
    rows = stat(sh, "-D", "600000", "-e", "page-faults", sh.workload("pages"), 1000)
    assert values(rows) == ["<not counted>"]
    assert notes(rows)[-1] == "no count of page-faults: counting was never enabled"


def test_delay_then_counts(sh):
    pages = shlex.quote(sh.workload("pages"))
    with sh.start(sh.pmt_path, "stat", "-j", "-D20", "-I20", "--summary", "-e", "page-faults",
                  "-o-", "sh", "-c", f"read _; {pages} 2000", stdin=-1) as pmt:
        assert json.loads(pmt.stdout.readline())["interval"] >= 0.04
        pmt.stdin.write("\n")
        pmt.stdin.close()
        total = values(json_lines(pmt.stdout.read()))[-1]
    assert 2000 <= int(total) < 2000 + 2 * START_UP


def test_timeout_stops_the_command(sh):
    rows = stat(sh, "--timeout", 50, "-e", "page-faults", "sleep", 600, status=143)
    assert metric(rows, "elapsed_time") < 600 and int(values(rows)[0]) > 0
    assert sum("SIGTERM" in note or "signal" in note for note in notes(rows)) == 1
    assert not any("timeout" in note
                   for note in notes(stat(sh, "--timeout=600k", "sh", "-c", "exit 3", status=3)))


def test_timeout_leaves_attached_tasks_alone(user, sleeper):
    rows = stat(user, "--timeout=30", "-p", sleeper.pid, "-e", "page-faults")
    assert metric(rows, "elapsed_time") > 0 and sleeper.poll() is None


def test_no_inherit_counts_the_first_thread(sh):
    rows = stat(sh, "-i", "-e", "page-faults", sh.workload("pages"), 5000, 2, 2)
    assert 5000 <= int(values(rows)[0]) < 5000 + START_UP
    assert metric(rows, "user_time") is None
    assert not any("cover only" in note for note in notes(rows))


def test_record_without_inheritance(sh):
    sh.pmt("record", "-i", "-e", "page-faults", "-c", 1, sh.workload("pages"), 1000, 2, 2)
    assert 1000 <= sh.report()["events"][0]["samples"] < 1000 + START_UP


def test_append_and_null(sh):
    for _ in range(2):
        rows = sh.counts("--append", "-n", "true")
    assert [row["metric"] for row in rows] == ["elapsed_time", "user_time", "system_time"] * 2


@pytest.mark.parametrize("options, message", [
    ("-I 0", "-I"),
    ("--interval-count 2", "needs -I"),
    ("-D -1", "nothing would start"),
    ("-D soon", "not a delay"),
    ("--control ctl", "fifo:CTL"),
    ("--control fifo:absent", "mkfifo"),
    ("--control fifo:.", "not a FIFO"),
    ("--control fifo:ctl,ctl", "cannot share"),
    ("--control fd:77", "not open for reading"),
    ("--control fd:ctl", "not the number"),
    ("-I 10 -r 2", "cannot be used together"),
])
def test_bad_timing_runs_nothing(sh, fifos, options, message):
    assert message in sh.pmt("stat", *options.split(), "touch", "ran", status=125).stderr
    assert not (sh.folder / "ran").exists()
