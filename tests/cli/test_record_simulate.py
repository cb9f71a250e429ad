"""pmt record --simulate, judged by arithmetic, by pmt stat and by perf."""
import json
import os
import re
import shlex
import shutil
import signal
import subprocess

import pytest

from harness import ROOT, need

pytestmark = pytest.mark.usefixtures("bare_libc")

SMALL = ("--simulate-cache", "l1i=32K:8:64,l1d=32K:8:64,ll=256K:8:64")
MATRIX = ROOT / "tests/workloads/matrix.c"


@pytest.fixture(autouse=True)
def valgrind():
    need("valgrind")


@pytest.fixture
def matrix(static):
    return static("matrix")


def record(sh, *argv, **options):
    return sh.pmt("record", "--simulate", *SMALL, *argv, **options)


def periods(sh, key="symbol", *options):
    """For each event, the count of each value of the key."""
    return {event["name"]: {row[key]: row["period"] for row in event["rows"]}
            for event in sh.report("--sort", key, *options)["events"]}


def test_columns_miss_sixteen_times_as_often_as_rows(sh, matrix):
    record(sh, "-e", "L1-dcache-load-misses,cache-misses", matrix, 512)
    found = periods(sh)
    assert list(found) == ["L1-dcache-load-misses", "cache-misses"]
    for misses in found.values():
        assert misses["by_columns"] == pytest.approx(512 * 512, rel=0.01)
        assert misses["by_columns"] / misses["by_rows"] == pytest.approx(16, rel=0.01)


def test_a_matrix_that_fits_the_last_level_misses_it_once(sh, matrix):
    record(sh, "-e", "cache-misses", matrix, 200)
    misses = periods(sh)["cache-misses"]
    assert misses["by_rows"] == pytest.approx(200 * 200 / 16, rel=0.02)
    assert misses.get("by_columns", 0) < 10


def test_totals_are_those_of_stat(sh, matrix):
    events = ("-e", "instructions,branch-misses,cache-references,PAPI_L1_DCM")
    command = (matrix, 100)
    record(sh, *events, *command)
    recorded = {event["name"]: event["period"] for event in sh.report()["events"]}
    rows = sh.counts("--simulate", *SMALL, *events, *command)
    assert recorded == {row["event"]: int(float(row["counter-value"]))
                        for row in rows if row.get("event") in recorded}


def test_every_view_says_simulated(sh, matrix):
    closing = record(sh, matrix, 50).stderr
    event, = sh.report()["events"]
    assert (event["name"], event["simulated"]) == ("instructions", True) and "partial" not in event
    assert f"{event['period']:,} instructions" in closing and "sample" not in closing

    report = sh.pmt("report", "-n", stderr=subprocess.STDOUT).stdout
    assert f"instructions (simulated): {event['period']:,} events, user space only" in report
    assert "sample" not in report.lower()
    script = sh.pmt("script")
    assert all("simulated:instructions:" in line for line in script.stdout.splitlines())
    header = sh.pmt("report", "--header-only").stdout
    assert "instructions (simulated)" in header

    note = sh.report()["warnings"][0]
    assert "simulated" in note and "256" in note and "user space" in note
    diff = sh.pmt("diff", "perf.data", "perf.data", stderr=subprocess.STDOUT).stdout
    assert "(simulated)" in diff
    for text in (closing, report, script.stderr, header, diff,
                 sh.pmt("export", "--format", "folded").stderr,
                 sh.pmt("report", "--header-only", "--json").stdout):
        assert note in " ".join(text.split())


@pytest.mark.parametrize("options", [(), ("-z",)])
def test_perf_reads_the_same_counts(sh, matrix, options):
    record(sh, *options, "-e", "instructions,branches", matrix, 100)
    report = sh.perf("report", "--stdio", "-F", "period,sym").stdout
    assert re.findall("of event '(.*)'", report) == ["simulated:instructions", "simulated:branches"]
    assert [int(count) for count in re.findall(r"(\d+) +\[\.\] by_rows", report)] == [
        counts["by_rows"] for counts in periods(sh).values()]


@pytest.mark.parametrize("flags", [("-fPIE", "-pie"), ("-fno-PIE", "-no-pie"),
                                   ("-Wl,--build-id=none",)])
def test_names_outlive_the_program(sh, flags):
    program = sh.compile("walk", "-O2", *flags, MATRIX)
    record(sh, "-e", "L1-dcache-loads", program, 100)
    (sh.folder / "walk").unlink()
    loads = periods(sh)["L1-dcache-loads"]
    assert loads["by_rows"] == loads["by_columns"] == pytest.approx(100 * 100, abs=10)


@pytest.mark.parametrize("flags", [("-fPIE", "-pie"), ("-fno-PIE", "-no-pie")])
def test_a_library_and_its_stub(sh, flags):
    (sh.folder / "step.c").write_text("int step(int n) { return n + 1; }")
    (sh.folder / "main.c").write_text(
        "int step(int); int main(void) { int n = 0; while (n < 5000) n = step(n); }")
    sh.compile("libstep.so", "-O2", "-shared", "-fPIC", "step.c")
    program = sh.compile("main", *flags, "main.c", "-L.", "-lstep", "-Wl,-rpath,$ORIGIN,-z,now")
    record(sh, program)
    rows = sh.report("--sort", "dso,symbol")["events"][0]["rows"]
    counts = {(row["dso"], row["symbol"]): row["period"] for row in rows}
    for place in (("libstep.so", "step"), ("main", "step@plt")):
        assert counts[place] >= 5000 and counts[place] % 5000 == 0


def test_stubs_are_named_though_pmt_is_slow_to_see_an_exec(sh):
    (sh.folder / "main.c").write_text("""#include <unistd.h>
        int main(void) { char byte; return write(1, "up\\n", 3) != 3 || read(0, &byte, 1); }""")
    program = sh.compile("main", "-fplt", "main.c", "-Wl,-z,now")
    with sh.start(sh.pmt_path, "record", "--simulate", "sh", "-c",
                  f"echo; read x; exec {program}", stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGSTOP)
        try:
            os.waitpid(process.pid, os.WUNTRACED)
            print(file=process.stdin, flush=True)
            assert process.stdout.readline() == "up\n"
        finally:
            process.send_signal(signal.SIGCONT)
        process.communicate()
    rows = sh.report("--sort", "comm,dso,symbol")["events"][0]["rows"]
    assert ("main", "write@plt") in {(row["dso"], row["symbol"]) for row in rows}
    assert {row["comm"] for row in rows if row["dso"] == "main"} == {"main"}


def test_a_stripped_program_keeps_its_functions_apart(sh):
    program = sh.compile("walk", "-O2", "-s", MATRIX)
    record(sh, "-e", "L1-dcache-load-misses", program, 512)
    first, second = sh.report("--sort", "dso,symbol")["events"][0]["rows"][:2]
    assert first["dso"] == second["dso"] == "walk"
    assert first["period"] / second["period"] == pytest.approx(16, rel=0.01)


def test_children_and_follow_exec(sh, matrix):
    matrix = shlex.quote(matrix)
    command = ("-e", "L1-dcache-loads", "sh", "-c", f"{matrix} 100; exec {matrix} 200")
    record(sh, *command)
    everything = periods(sh, "comm")["L1-dcache-loads"]
    assert len(everything) == 2 and len(periods(sh, "pid")["L1-dcache-loads"]) == 2
    assert periods(sh)["L1-dcache-loads"]["by_rows"] == pytest.approx(50000, abs=20)

    record(sh, "--follow-exec", "matrix$", *command)
    assert periods(sh, "comm")["L1-dcache-loads"] == {
        "matrix": pytest.approx(everything["matrix"], rel=0.01)}


def test_follow_exec_without_a_match(sh, matrix):
    result = record(sh, "--follow-exec", "absent", matrix, 10)
    assert "no program matches 'absent'; these ran: matrix" in result.stderr
    assert "-F" not in sh.pmt("report").stderr


def test_each_thread_has_its_own_counts(sh):
    (sh.folder / "two.c").write_text("""#include <pthread.h>
        pthread_barrier_t both;
        void *work(void *n) {
            for (volatile long i = 0; i < (long)n; i++);
            pthread_barrier_wait(&both);
            return 0;
        }
        int main(void) {
            pthread_t other;
            pthread_barrier_init(&both, 0, 2);
            pthread_create(&other, 0, work, (void *)30000);
            work((void *)10000);
            return pthread_join(other, 0);
        }""")
    record(sh, sh.compile("two", "-static", "-pthread", "two.c"))
    rows = sh.report("--sort", "comm,pid,tid,symbol")["events"][0]["rows"]
    other, first = [row for row in rows if row["symbol"] == "work"]
    assert first["tid"] == first["pid"] == other["pid"] != other["tid"]
    assert other["comm"] == "two"
    assert other["period"] / first["period"] == pytest.approx(3, rel=0.01)


def test_a_stream(sh):
    line = shlex.join([sh.pmt_path, "record", "--simulate", "-o", "-", "echo", "hello"])
    assert "hello\n" in sh.run("sh", "-c", f"{line} >stream").stderr
    with open(sh.folder / "stream") as stream:
        event, = json.loads(sh.pmt("report", "--json", "-i", "-", stdin=stream).stdout)["events"]
    assert (event["name"], event["simulated"]) == ("instructions", True) and event["period"]
    assert not (sh.folder / "perf.data").exists()


def test_a_killed_child_makes_it_partial(sh):
    os.mkfifo(sh.folder / "up")
    result = record(sh, "sh", "-c", "(echo >up; exec sleep 60) & read x <up; "
                    "kill -9 $!; wait; exit 3", status=3)
    assert "partial" in result.stderr
    assert sh.report()["events"][0]["partial"] is True
    assert "instructions (simulated, partial)" in sh.pmt("report").stdout
    assert "simulated-partial:instructions" in sh.pmt("script").stdout
    assert "instructions (simulated, partial)" in sh.pmt("export", "--format", "svg").stdout
    assert '"partial":true' in sh.pmt("diff", "--json", "perf.data").stdout


def test_what_a_kill_loses_is_not_shown_as_zero(sh):
    result = record(sh, "--follow-exec", "absent", "sh", "-c", "kill -9 $$ & wait", status=137)
    assert "no counts (simulated, partial)" in result.stderr
    assert "(simulated, partial): no counts" in sh.pmt("report").stdout


def test_options_for_sampling_are_noted(sh, matrix):
    notes = record(sh, "-g", "-F", "99", "-m", "8", matrix, 10).stderr
    assert "no call stacks" in notes and "-F and -m" in notes
    assert "without --simulate" in sh.pmt("report", "--children").stderr
    assert "no times" in sh.pmt("report", "--time", "10%/1").stderr
    assert record(sh, "-q", "-g", matrix, 10).stderr == ""
    assert (sh.folder / "perf.data.old").exists()


@pytest.mark.parametrize("options, message", [
    (("-e", "instructions,cycles"), "cache-misses"),
    (("-e", "page-faults"), "cannot be simulated"),
    (("-a",), "--simulate"),
    (("-o", "absent/perf.data"), "absent/perf.data"),
])
def test_refusals_come_before_the_run(sh, options, message):
    assert message in record(sh, *options, "touch", "ran", status=125).stderr
    assert not list(sh.folder.iterdir())


def test_a_failed_start_keeps_the_earlier_recording(sh):
    (sh.folder / "perf.data").write_text("earlier")
    record(sh, "./absent", status=127)
    assert [(path.name, path.read_text()) for path in sh.folder.iterdir()] == [
        ("perf.data", "earlier")]


def test_programs_that_change_during_the_run(sh, matrix):
    script = "echo; read x; ./new 99 >&2; ./gone 99 >&2; echo; read x"
    with sh.running(sh.pmt_path, "record", "--simulate", *SMALL, "sh", "-c", script,
                    stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        for name in "new", "gone":
            shutil.copy(matrix, sh.folder / name)
        print(file=process.stdin, flush=True)
        process.stdout.readline()
        (sh.folder / "gone").unlink()
        errors = process.communicate("\n")[1]
    assert process.returncode == 0 and "runtime error" not in errors, errors
    notes = " ".join(sh.report()["warnings"])
    assert "new changed during the run" in notes and "gone'" in notes
    rows = sh.report("--sort", "dso,symbol")["events"][0]["rows"]
    assert {row["symbol"] for row in rows if row["dso"] == "gone"} == {"[unknown]"}


def test_no_inherit_keeps_the_first_thread_alone(sh, static):
    instructions = 1_000_000
    record(sh, "-i", static("loop"), instructions, 3 * instructions)
    [row] = sh.report("--sort", "tid")["events"][0]["rows"]
    assert row["period"] == pytest.approx(instructions, abs=100_000)
