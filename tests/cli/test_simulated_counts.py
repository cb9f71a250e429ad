"""stat and compare under --simulate, against known answers and callgrind's own totals."""
import csv
import json
import os
import re
import shlex

import pytest

from harness import has_pmu, json_lines, need

pytestmark = pytest.mark.usefixtures("bare_libc")

MILLION = 1_000_000
LOOP = 2 * MILLION
START_UP = 100_000
# Counts, forks a child that does next to nothing, and dies as told.
FORKER = r"""
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    for (volatile int i = 0; i < 200000; i++)
        ;
    if (argc > 1 && fork() == 0) {
        if (argv[1][0] == 'k') {
            pid_t victim = getpid();
            if (fork() == 0)
                _exit(kill(victim, SIGKILL));
            pause();
        }
        _exit(0);
    }
    wait(NULL);
    return 0;
}
"""

without_pmu = pytest.mark.skipif(has_pmu(), reason="this machine has a PMU")


@pytest.fixture(autouse=True)
def valgrind():
    return need("valgrind")


@pytest.fixture
def loop(static):
    return static("loop")


@pytest.fixture
def forker(sh):
    (sh.programs / "forker.c").write_text(FORKER)
    return sh.compile_once("forker", "-O1", "-static", "forker.c")


@pytest.fixture
def static_true(sh, monkeypatch):
    """Puts on the PATH a `true` that valgrind starts in a third of the time."""
    (sh.programs / "true.c").write_text("int main(void) { return 0; }")
    sh.compile_once("true", "-static", "true.c")
    monkeypatch.setenv("PATH", f"{sh.folder}:{os.environ['PATH']}")


def event_rows(sh, *argv, **options):
    return [row for row in sh.counts("--simulate", *argv, **options) if "event" in row]


def instructions(sh, *argv):
    return int(event_rows(sh, "-e", "instructions", *argv)[-1]["counter-value"])


def test_counts_repeat_and_match_the_known_answer(sh, loop):
    counts = [instructions(sh, loop, LOOP) for _ in range(3)]
    assert len(set(counts)) == 1
    assert instructions(sh, loop, 2 * LOOP) - counts[0] == LOOP


def test_the_count_is_callgrinds_own_total(sh, valgrind):
    """With no C library, the environment plays no part."""
    (sh.folder / "bare.c").write_text("""#include <unistd.h>
        void _start(void) { for (volatile int i = 0; i < 100000; i++); _exit(0); }""")
    bare = sh.compile("bare", "-O1", "-static", "-nostartfiles", "bare.c")
    sh.run(valgrind, "--tool=callgrind", "--callgrind-out-file=own", bare)
    own = re.search(r"^totals: (\d+)", (sh.folder / "own").read_text(), re.M)
    assert instructions(sh, bare) == int(own[1]) > 300_000


def test_a_program_that_forks_is_counted_once(sh, forker):
    alone = instructions(sh, forker)
    assert alone > 600_000
    assert 0 < instructions(sh, forker, "fork") - alone < 20_000


def test_text_has_ratios_and_no_times(sh):
    text = sh.pmt("stat", "--simulate", "sh", "-c", "exit 3", status=3).stderr
    for wanted in ["(simulated):", "% of all branches", "% of all cache refs", "user space",
                   "% of all L1-dcache loads", "% of all LLC loads", "L1-icache-load-misses"]:
        assert wanted in text
    assert not re.search("seconds|GHz|/sec|not supported|not counted", text)


def test_every_format_of_a_file_says_simulated(sh, loop):
    for form in [], ["-x,"], ["-j"]:
        sh.pmt("stat", "--simulate", "-e", "instructions", "-o", "out", *form, loop, 0)
        text = (sh.folder / "out").read_text()
        assert re.search(r"simulated.*\d+-way", text) and "user space" in text, text
    assert [row["simulated"] for row in json_lines(text) if "note" not in row] == [True]


def test_other_events_cannot_be_simulated(sh, static_true):
    result = sh.pmt("stat", "--simulate", "-x,", "-e", "cycles,task-clock,instructions", "true")
    rows = list(csv.reader(line for line in result.stderr.splitlines() if line[0] != "#"))
    assert [row[0] for row in rows[:2]] == ["<not supported>"] * 2 and int(rows[2][0]) > 0
    assert "cannot be simulated" in result.stderr
    for options in ["-e", "cycles"], ["--strict", "-e", "instructions,cycles"]:
        result = sh.pmt("stat", "--simulate", *options, "echo", "ran", status=125)
        assert "cannot be simulated" in result.stderr and not result.stdout


def test_threads_have_their_own_counts(sh, loop):
    *threads, total = event_rows(sh, "--per-thread", "-e", "instructions", loop, LOOP, 3 * LOOP)
    values = [int(row["counter-value"]) for row in threads]
    assert values == pytest.approx([3 * LOOP, LOOP], abs=START_UP)
    assert sum(values) == int(total["counter-value"])
    assert threads[0]["thread"] == "loop-5000000"
    assert int(threads[1]["thread"].removeprefix("loop-")) < 5000000


def test_threads_have_the_ids_of_a_recording_and_a_note(sh, loop):
    job = "sh", "-c", f"{loop} 0 0 0; exec {loop} 0 0"
    text = sh.pmt("stat", "--simulate", "--per-thread", "-e", "instructions", *job).stderr
    ids = sorted(map(int, re.findall(r"\bloop-(\d+)", text)))
    sh.pmt("record", "--simulate", *job)
    report = sh.report("--sort", "tid")
    recorded = sorted(row["tid"] for row in report["events"][0]["rows"])
    assert len(set(ids)) == 5 and ids[2:] == recorded[2:] == [5000000, 5000001, 5000002]
    assert "from 5000000 up are made up" in text and "made up" in str(report["warnings"])


def test_processes_are_divided_and_followed(sh, loop):
    job = "-e", "instructions", "sh", "-c", f"{loop} {LOOP}; {loop} {2 * LOOP}; :"
    *rows, total = event_rows(sh, "--per-process", *job)
    assert [row["process"].rsplit("-", 1)[0] for row in rows[:2]] == ["loop", "loop"]
    assert len(rows) == 3
    assert sum(int(row["counter-value"]) for row in rows) == int(total["counter-value"])
    *rows, total = event_rows(sh, "--follow-exec", "loop$", *job)
    assert len(rows) == 2
    assert int(total["counter-value"]) == pytest.approx(3 * LOOP, abs=2 * START_UP)
    job = *job[:-1], f"{loop} 0; {loop} 0; :"
    assert len(event_rows(sh, "--follow-exec", "sh$", *job)) == 2
    [row] = event_rows(sh, "--follow-exec", "absent", *job)
    assert row["counter-value"] == "<not counted>"


def test_repeats_and_metrics(sh, loop):
    rows = sh.counts("--simulate", "-r", 2, "-M", "share=branches/instructions", loop, LOOP)
    assert [row["stddev"] for row in rows if "event" in row] == [0, 0]
    [metric] = [row for row in rows if "metric" in row]
    assert metric["simulated"] and metric["metric-value"] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("options", ["-a", "-p 1", "-I 100", "-D 5", "--timeout 100", "-i",
                                     "--topdown", "--no-multiplex"])
def test_what_a_model_cannot_do_is_refused(sh, options):
    result = sh.pmt("stat", "--simulate", *options.split(), "echo", "ran", status=125)
    assert "--simulate" in result.stderr and not result.stdout


def test_a_partial_result_is_marked_and_never_passes(sh, forker):
    [row] = event_rows(sh, "-e", "instructions", forker, "kill")
    assert row["partial"]
    sh.pmt("stat", "--simulate", "-x,", "-o", "out", forker, "kill")
    assert "partial" in (sh.folder / "out").read_text()
    result = sh.pmt("stat", "--simulate", "--strict", forker, "kill", status=125)
    assert "(simulated, partial)" in result.stderr
    result = sh.pmt("compare", "--simulate", "--fail-above", "instructions=1%", forker,
                    f"{forker} kill", status=125)
    assert "partial" in result.stderr


def test_the_gate_fails_on_two_percent_and_passes_on_none(sh, loop):
    old, new = (f"{loop} {count}" for count in (LOOP, LOOP * 102 // 100))
    gate = "compare", "--simulate", "--fail-above", "instructions=1%"
    text = sh.pmt(*gate, "--simulate-cache", "ll=1M:4", old, old).stdout
    assert "simulated" in text and "LL 1 MiB 4-way" in text
    document = json.loads(sh.pmt(*gate, "-j", old, new, status=1).stdout)
    assert (document["simulated"], document["runs"], document["warmups"]) == (True, 3, 0)
    results = {result["name"]: result for result in document["commands"][1]["results"]}
    assert results["instructions"]["percent"]["value"] == pytest.approx(2, abs=0.1)
    assert not {"wall-time", "peak-memory"} & set(results)


@pytest.mark.parametrize("name", ["wall-time", "peak-memory", "cycles"])
def test_a_limit_on_what_is_not_modelled_is_refused(sh, name):
    result = sh.pmt("compare", "--simulate", "--fail-above", f"{name}=1", "true", "true",
                    status=125)
    assert "cannot be simulated" in result.stderr


@without_pmu
@pytest.mark.parametrize("typed, status, offered", [
    ("stat echo 'a b'", 0, "stat --simulate -- echo 'a b'"),
    ("stat --strict -e cycles,branches:u --per-thread true", 125,
     "stat --simulate -e branches:u --per-thread -- true"),
    ("stat -e PAPI_L1_TCA true", 125, "stat --simulate -e PAPI_L1_TCA -- true"),
    ("record -e cache-misses true", 0, "record --simulate -e cache-misses -- true"),
    ("record --strict -e cache-misses true", 125, "record --simulate -e cache-misses -- true"),
    ("compare --fail-above instructions=1 'true a' 'true b'", 125,
     "compare --simulate --fail-above instructions=1% -- 'true a' 'true b'"),
])
def test_the_hint_is_a_command_that_works(sh, static_true, typed, status, offered):
    text = sh.pmt(*shlex.split(typed), status=status).stderr
    hint = re.search(r"25 to 100 times slower:\s+pmt (.*)", text)
    assert shlex.split(hint[1]) == shlex.split(offered)
    assert "25 to 100" not in sh.pmt(*shlex.split(hint[1])).stderr


@without_pmu
def test_the_list_of_events_has_the_hint(sh):
    assert "pmt stat --simulate -- COMMAND" in sh.pmt("list", "cache-misses").stderr


def test_software_events_get_no_hint(sh):
    assert "simulate" not in sh.pmt("stat", "-e", "page-faults", "true").stderr
