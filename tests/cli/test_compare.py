"""pmt compare, on page faults and scripted counters. Nothing here depends on speed."""
import csv
import json
import os
import pty
import re
import shlex
import statistics
import subprocess

import pytest

from harness import need
from pmu import CYCLES, Pmu

PAGE_KIB = os.sysconf("SC_PAGESIZE") // 1024


def compare(sh, *argv, **options):
    """The document, and each command's results by name."""
    document = json.loads(sh.pmt("compare", "--json", *argv, **options).stdout)
    return document, *({result["name"]: result for result in command["results"]}
                       for command in document["commands"])


def pages(sh, count):
    return f"{sh.workload('pages')} {count}"


def test_changes_match_the_known_answer_and_the_raw_runs(sh):
    _, a, b, c = compare(sh, "-r5", pages(sh, 8000), pages(sh, 12000), pages(sh, 6000))
    faults = b["page-faults"]
    assert faults["difference"]["value"] == pytest.approx(4000, abs=20)
    assert 47 < faults["percent"]["low"] <= faults["percent"]["high"] < 51
    assert (faults["verdict"], c["page-faults"]["verdict"]) == ("higher", "lower")
    assert "verdict" not in a["page-faults"]
    for name in "wall-time", "peak-memory", "page-faults":
        assert len(b[name]["values"]) == 5
        assert b[name]["mean"] == pytest.approx(statistics.mean(b[name]["values"]))
        assert b[name]["stddev"] == pytest.approx(statistics.stdev(b[name]["values"]))


def test_peak_memory_is_the_commands_own_or_is_marked(sh):
    _, _, large = compare(sh, "-r3", pages(sh, 0), pages(sh, 102400 // PAGE_KIB))
    assert 101400 < large["peak-memory"]["mean"] < 106400
    assert "upper-bound" not in large["peak-memory"]
    _, own, _ = compare(sh, "-r2", "-w0", "cp -f /proc/self/status status", "true")
    truth = int(re.search(r"VmHWM:\s+(\d+)", (sh.folder / "status").read_text())[1])
    assert own["peak-memory"].get("upper-bound") or abs(own["peak-memory"]["mean"] - truth) < 600


def test_rounds_rotate_after_the_warm_up(sh):
    document, *_ = compare(sh, "--shell", "-r3", "-w1", *(f"printf {x} >>log" for x in "abc"))
    assert (sh.folder / "log").read_text() == "abc" "bca" "cab" "abc"
    assert (document["runs"], document["warmups"]) == (3, 1)


@pytest.mark.parametrize("limit, status", [("page-faults=10", 1), ("page-faults=10%", 1),
                                           ("page-faults=60", 0), ("peak-memory=10", 1),
                                           ("wall-time=1e9", 0)])
def test_a_limit_fails_only_when_it_is_cleared(sh, limit, status):
    result = sh.pmt("compare", "-r4", "-e", "task-clock", "--fail-above", limit,
                    pages(sh, 8000), pages(sh, 12000), status=status)
    assert ("regression: " in result.stderr) == bool(status)
    assert limit.split("=")[0] in result.stdout


def in_turn(sh, name, *counts):
    """A command for --shell that faults in each count of pages in turn, from run to run."""
    (sh.folder / name).write_text("")
    return (f"read n <{name}; echo $((n + 1)) >{name}; set -- {' '.join(map(str, counts))}; "
            f"shift $((n % $#)); exec {sh.workload('pages')} $1")


GATE = "--shell", "-w0", "-e", "page-faults", "--fail-above=page-faults=10"


@pytest.mark.parametrize("counts, status, runs", [
    ((100, 110), 0, 10), ((300, 310), 1, 10), ((0, 250), 0, 80), ((150, 400), 1, 20)])
def test_rounds_are_added_until_a_limit_is_decided(sh, counts, status, runs):
    baseline = compare(sh, "-r2", *GATE[:4], *2 * [in_turn(sh, "a", 0)])[1]["page-faults"]["mean"]
    # Puts the limit at 170 pages, whatever the shell and the C library fault in themselves.
    limit = f"--fail-above=page-faults={100 * 70 / (baseline + 100)}"
    document, a, b = compare(sh, *GATE[:4], limit, in_turn(sh, "a", 100),
                             in_turn(sh, "b", *counts), status=status)
    assert (document["runs"], document["max-runs"], document["undecided"]) == (runs, 80, False)
    assert document["interval-confidence-percent"] == 98.75
    assert len(a["page-faults"]["values"]) == len(b["page-faults"]["values"]) == runs
    assert b["page-faults"]["mean"] == pytest.approx(statistics.mean(b["page-faults"]["values"]))


def erratic(sh):
    """Two commands whose interval holds a rise of 10%, after any number of runs here."""
    return in_turn(sh, "a", 0, 600), in_turn(sh, "b", 0, 680)


@pytest.mark.parametrize("options, runs", [
    ([], 80), (["-r4"], 32), (["-r4", "--max-runs=4"], 4), (["-r4", "--max-runs=14"], 14),
    (["--max-runs=6"], 6)])
def test_a_limit_that_stays_undecided_is_said_first(sh, options, runs):
    result = sh.pmt("compare", *GATE, *options, *erratic(sh), status=3)
    for text in result.stdout, result.stderr:
        assert re.match(rf"undecided: page-faults of B is \+.* after {runs} runs, and may be above "
                        rf"the limit of 10%\nhint: .*--max-runs {4 * runs}", text)
    assert (sh.folder / "b").read_text() == f"{runs}\n"


def test_every_format_says_that_a_limit_is_undecided(sh):
    def undecided(*options):
        result = sh.pmt("compare", *GATE, "--max-runs=4", *options, *erratic(sh), status=3)
        assert result.stderr.startswith("undecided: ")
        return result.stdout

    assert undecided("--markdown").startswith("- **Undecided:** page-faults of B")
    document = json.loads(undecided("--json"))
    faults = document["commands"][1]["results"][-1]
    for each in document, faults:
        assert (each["undecided"], each["regression"]) == (True, False)
    *_, a, b = csv.DictReader(undecided("--csv").splitlines())
    assert (a["limit"], b["limit"], b["command"]) == ("", "undecided", erratic(sh)[1])
    assert float(b["difference-low"]) < 0.1 * float(a["mean"]) < float(b["difference-high"])
    assert float(b["difference"]) == pytest.approx(float(b["mean"]) - float(a["mean"]))
    assert undecided("-o", "out") == "" and (sh.folder / "out").read_text().startswith("undecided")
    log = sh.pmt("compare", *GATE, "--max-runs=4", *erratic(sh), stderr=subprocess.STDOUT,
                 status=3).stdout
    assert log.startswith("undecided: ") and log.count("undecided: ") == 1


def test_a_regression_outweighs_what_is_undecided_and_ends_the_rounds(sh):
    argv = *GATE, "--fail-above=minor-faults=1e9", *erratic(sh), in_turn(sh, "c", 3000)
    document, _, b, c = compare(sh, *argv, status=1)
    assert (document["runs"], document["regression"], document["undecided"]) == (10, True, False)
    assert b["page-faults"]["undecided"] and c["page-faults"]["regression"]
    assert document["interval-confidence-percent"] == pytest.approx(100 - 5 / (4 * 2 * 2))
    assert re.search("^regression: page-faults of C.*\nundecided: page-faults of B",
                     sh.pmt("compare", *argv, status=1).stderr, re.M)


def test_simulated_work_that_varies_gets_more_rounds(sh):
    need("valgrind")
    (sh.folder / "turns.c").write_text("""#include <unistd.h>
        int main(int argc, char **argv) {
            if (symlink("odd", argv[1]) != 0)
                for (volatile int i = unlink(argv[1]); i < 1000; i++);
        }""")
    sh.compile("turns", "-static", "turns.c")
    document, *_ = compare(sh, "--simulate", "--max-runs=4", "-e", "instructions",
                           "--fail-above=instructions=0.1", "./turns a", "./turns b", status=3)
    assert (document["runs"], document["simulated"]) == (4, True)


def test_a_signal_in_the_added_rounds_is_no_verdict(sh):
    a, b = erratic(sh)
    stopper = f'read n <b; test "$n" != 13 || kill -INT $PPID; {b}'
    document, *_ = compare(sh, *GATE, a, stopper, status=130)
    assert (document["runs"], document["undecided"], document["interrupted"]) == (13, True, True)
    assert "interrupted after 13 of 20 runs of each" in document["notes"]


def test_csv_has_percentages_limits_and_what_was_not_counted(sh):
    text = sh.pmt("compare", "--csv", "-r4", "-e", "cycles", "--fail-above=page-faults=10",
                  pages(sh, 8000), pages(sh, 12000), env=Pmu(sh).no_pmu().env, status=1).stdout
    rows = {row["name"]: row for row in csv.DictReader(text.splitlines()) if row["label"] == "B"}
    faults = rows["page-faults"]
    assert 47 < float(faults["percent-low"]) <= float(faults["percent-high"]) < 51
    assert (faults["verdict"], faults["limit"]) == ("higher", "exceeded")
    assert (rows["cycles"]["mean"], rows["cycles"]["marks"]) == ("", "not counted")


def test_an_improvement_passes(sh):
    sh.pmt("compare", "-r3", "--fail-above=page-faults=0", pages(sh, 2000), pages(sh, 1000))


def test_what_cannot_be_counted_is_noted_once_and_never_passes(sh):
    env = Pmu(sh).no_pmu().env
    result = sh.pmt("compare", "-r2", "-e", "cycles", "true", "true", env=env)
    assert "cycles" not in result.stdout and result.stderr.count("cycles") == 1
    _, _, b = compare(sh, "-r2", "-e", "cycles", "true", "true", env=env)
    assert b["cycles"]["values"] == [None, None] and "mean" not in b["cycles"]
    result = sh.pmt("compare", "--fail-above", "cycles=5", "true", "true", env=env, status=125)
    assert "cannot check the limit on 'cycles'" in result.stderr


@pytest.mark.parametrize("count", [0, 1000])
def test_equal_exact_counts_show_no_difference_and_their_scaling(sh, count):
    env = Pmu(sh).count(count, enabled=400, running=100, **CYCLES).env
    text = sh.pmt("compare", "-r2", "--fail-above=cycles=0", "true", "true", env=env).stdout
    assert re.search(rf"B +{4 * count:,} +0 +0%? +no spread +no clear change, scaled", text)
    assert re.search("no difference shown in .*cycles", text)
    assert "nan" not in text and "inf" not in text


@pytest.mark.parametrize("command, message", [
    ("sh -c 'exit 3'", "command B exited with status 3 in warm-up run 1"),
    ("sh -c 'kill -9 $$'", "command B was killed by signal 9"),
    ("sh -c 'echo >>n; test $(wc -l <n) -lt 3'", "exited with status 1 in run 2"),
    ("no-such-program", "no-such-program")])
def test_a_failed_run_is_named(sh, command, message):
    result = sh.pmt("compare", "true", command, status=125)
    assert message in result.stderr and not result.stdout


def test_words_are_split_as_sh_splits_them(sh):
    line = r'''printf [%s] a\ b '' "c \" \$ \d" 'e|$f'g\* x#~ ''' + "\\\n z"
    shown = sh.pmt("compare", "-r2", "-w0", "--show-output", "-o", "out", line, "true").stdout
    assert shown == 2 * sh.run("sh", "-c", line).stdout
    assert sh.pmt("compare", "-r2", "-o", "out", line, "true").stdout == ""


@pytest.mark.parametrize("argv, message", [
    (["true"], "at least two"), (["true", " "], "empty"), (["true", "a 'b"], "never closed"),
    (["true", "a | b"], "a pipe needs a shell"), (["true", "a >b"], "--shell"),
    (["true", 'a "$B"'], "--shell"), (["true", "A=1 b"], "--shell"),
    (["-r1", "true", "true"], "2"), (["--json", "--markdown", "true", "true"], "together"),
    (["--markdown", "--csv", "true", "true"], "together"),
    (["--max-runs=20", "true", "true"], "needs --fail-above"),
    (["-r5", "--max-runs=4", "--fail-above=wall-time=5", "true", "true"], "less than -r 5"),
    (["--fail-above=cycles", "true", "true"], "EVENT=PERCENT"),
    (["--fail-above=cycles=nan", "true", "true"], "EVENT=PERCENT"),
    (["--fail-above=wall=5", "true", "true"], "wall-time")])
def test_wrong_usage(sh, argv, message):
    assert message in sh.pmt("compare", *argv, status=125).stderr


def test_hostile_text_stays_text(sh):
    command = "true " + shlex.quote('\x1b[2J|<b>`x`\n"\\,\u202e')
    assert compare(sh, "-r2", command, "true")[0]["commands"][0]["command"] == command
    text = sh.pmt("compare", "-r2", command, "true").stdout
    markdown = sh.pmt("compare", "-r2", "--markdown", command, "true").stdout
    assert not re.search("[\x1b\u202e]", text + markdown)
    row = re.sub(r"\\.", "", markdown.splitlines()[2])
    assert row.count("|") == 3 and not re.search(r"[<`\[]", row)


def test_a_signal_shows_the_complete_rounds(sh):
    stopper = "echo >>n; test $(wc -l <n) -lt 4 || kill -INT $PPID"
    document, a, _ = compare(sh, "--shell", "-w0", "true", stopper, status=130)
    assert document["runs"] == len(a["wall-time"]["values"]) == 3


def test_a_failed_write_is_not_a_regression(sh):
    with open("/dev/full", "w") as full:
        sh.pmt("compare", "-r2", "true", "true", stdout=full, status=125)


def test_progress_is_for_terminals_and_is_erased(sh):
    argv = "compare", "-r2", "-e", "page-faults", "true", "true"
    assert "\r" not in sh.pmt(*argv, env={"TERM": "xterm"}).stderr
    master, terminal = pty.openpty()
    sh.pmt(*argv, stderr=terminal, env={"TERM": "xterm"})
    os.write(terminal, b"<end>")
    shown = b""
    while not shown.endswith(b"<end>"):  # a terminal passes its output on in pieces
        shown += os.read(master, 65536)
    os.close(master)
    os.close(terminal)
    assert shown.startswith(b"\rcomparing [") and b"\r\x1b[K" in shown
