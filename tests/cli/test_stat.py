"""pmt stat on the real kernel, with software events."""
import csv
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import json_lines, missing, need

DEFAULT_EVENTS = ["task-clock", "context-switches", "cpu-migrations", "page-faults", "cycles",
                  "instructions", "cache-references", "cache-misses", "branches", "branch-misses"]
SLEEPS = ["sh", "-c", "for i in 1 2 3 4 5; do sleep 0.01; done"]


def csv_rows(text, separator=","):
    lines = [line for line in text.splitlines() if line and not line.startswith("#")]
    return list(csv.reader(lines, delimiter=separator))


def by_name(rows):
    return {row.get("event") or row.get("metric"): row for row in rows}


def faults(sh, *command):
    return int(sh.counts("-e", "page-faults", *command)[0]["counter-value"])


@pytest.mark.parametrize("who", ["sh", "user"])
@pytest.mark.parametrize("threads, children", [(0, 0), (3, 0), (2, 2)])
def test_every_thread_and_child_is_counted(request, who, threads, children):
    sh = request.getfixturevalue(who)
    pages = sh.workload("pages")
    start_up = faults(sh, pages, 0, threads, children)
    expected = 4000 * (threads + 1) * (children + 1)
    assert faults(sh, pages, 4000, threads, children) - start_up == pytest.approx(expected, rel=.01)


def test_page_faults_agree_with_perf(sh):
    command = [sh.workload("pages"), 3000, 2, 2]
    theirs = csv_rows(sh.perf("stat", "-x,", "-e", "page-faults", *command).stderr)
    assert faults(sh, *command) == pytest.approx(int(theirs[0][0]), rel=.01)


def test_default_events_then_times(sh):
    rows = sh.counts("sleep", "0.05")
    assert list(by_name(rows)) == DEFAULT_EVENTS + ["elapsed_time", "user_time", "system_time"]
    clock, elapsed = rows[0], by_name(rows)["elapsed_time"]["metric-value"]
    assert elapsed >= 0.05
    assert float(clock["counter-value"]) == pytest.approx(clock["event-runtime"] / 1e6, rel=.05)
    assert clock["metric-value"] == pytest.approx(float(clock["counter-value"]) / 1e3 / elapsed,
                                                  abs=1e-5)
    for row in rows[:len(DEFAULT_EVENTS)]:
        assert row["counter-value"].startswith("<") == ("reason" in row)


def test_text_goes_to_stderr_and_the_command_keeps_stdout(sh):
    result = sh.pmt("stat", "echo", "-e", "hello")
    assert result.stdout == "hello\n"
    assert re.search(r"\d+\.\d\d +msec +task-clock +\d+\.\d+ +CPUs utilized", result.stderr)
    for label in ["time elapsed", "user", "sys"]:
        assert re.search(rf"\d+\.\d+ +seconds {label}\n", result.stderr)
    assert "\x1b" not in result.stderr


def test_a_command_line_cannot_drive_the_terminal(sh):
    assert "\x1b" not in sh.pmt("stat", "true", "\x1b[2J").stderr


def test_csv_has_the_columns_of_perf(sh):
    options = ["stat", "-x,", "-e", "task-clock,page-faults", "true"]
    ours, theirs = csv_rows(sh.pmt(*options).stderr), csv_rows(sh.perf(*options).stderr)
    assert [len(row) for row in ours] == [7, 7]
    for our, their in zip(ours, theirs):
        assert (our[1], our[2], our[4]) == (their[1], their[2].split(":")[0], their[4])
        assert float(our[0]) > 0 and int(our[3]) > 0 and float(our[5]) > 0


def test_json_has_the_keys_of_perf(sh):
    theirs = sh.perf("stat", "-j", "-e", "task-clock", "true", status=None)
    if theirs.returncode:
        pytest.skip("this perf has no -j")
    ours = sh.counts("-e", "task-clock", "true")[0]
    assert set(ours) >= set(json_lines(theirs.stderr)[0]) - {"metric-threshold"}


@pytest.mark.parametrize("typed, separator", [(";", ";"), ("\\t", "\t"), ("-", "-"), (" ", " ")])
def test_fields_that_hold_the_separator_are_quoted(sh, typed, separator):
    row, = csv_rows(sh.pmt("stat", "-x", typed, "-e", "task-clock", "true").stderr, separator)
    assert (len(row), row[2], row[6]) == (7, "task-clock", "CPUs utilized")


def test_long_names_and_events_as_typed(sh):
    sh.pmt("stat", "--event", "faults:u", "--event=PAGE-FAULTS", "--field-separator", ",",
           "--output", "out.csv", "--big-num", "--", "true")
    rows = csv_rows((sh.folder / "out.csv").read_text())
    assert [row[2] for row in rows] == ["faults:u", "PAGE-FAULTS"]


def test_a_decimal_comma_changes_nothing(sh):
    made = sh.run(need("localedef"), "-i", "de_DE", "-f", "ISO-8859-1", sh.folder / "de_DE",
                  status=None)
    if made.returncode:
        missing("the locales package is not installed")
    german = {"LOCPATH": str(sh.folder), "LC_ALL": "de_DE"}
    assert sh.run("locale", "decimal_point", env=german).stdout == ",\n"
    row, = csv_rows(sh.pmt("stat", "-x,", "-e", "task-clock", "true", env=german).stderr)
    assert len(row) == 7 and row[4] == "100.00"
    assert float(sh.counts("-e", "task-clock", "true", env=german)[0]["counter-value"]) > 0


def test_verbose_keeps_json_whole(sh):
    rows = json_lines(sh.pmt("stat", "-vj", "-e", "page-faults", "true").stderr)
    wanted = f"page-faults: type 1, config 0x2, raw count {rows[0]['counter-value']},"
    assert any(row.get("note", "").startswith(wanted) for row in rows)


def test_an_ordinary_user_gets_no_false_zero(user):
    rows = json_lines(user.pmt("stat", "-j", *SLEEPS).stderr)
    named = by_name(rows)
    assert int(named["context-switches"]["counter-value"]) >= 5
    assert named["context-switches"]["source"] == "rusage"
    assert named["cpu-migrations"]["counter-value"] == "<not counted>"
    assert "kernel" in named["cpu-migrations"]["reason"]
    assert [row["event"] for row in rows[:4] if row.get("user-only")] == ["page-faults"]
    notes = " ".join(row.get("note", "") + row.get("hint", "") for row in rows)
    assert "rusage" in notes and "perf_event_paranoid" in notes


def test_an_ordinary_user_sees_the_marks(user):
    text = user.pmt("stat", "-e", "page-faults,faults:u,cs,migrations,faults:k", "true").stderr
    assert re.search(r"page-faults +\(user only\)\n +[\d,]+ +faults:u\n", text)
    assert re.search(r"cs +\(from rusage\)", text)
    assert re.search(r"<not permitted> +migrations\n +<not permitted> +faults:k\n", text)


def test_excluding_the_kernel_by_choice_gives_no_false_zero(sh):
    switches, migrations = sh.counts("-e", "cs:u,migrations:u", *SLEEPS)[:2]
    assert int(switches["counter-value"]) >= 5
    assert migrations["counter-value"] == "<not supported>"
    sh.pmt("stat", "--strict", "-e", "migrations:u", "true", status=125)


@pytest.mark.parametrize("mode", [0o111, 0o4755])
def test_a_program_that_the_kernel_shields_gets_no_false_zero(user, mode):
    if Path("/proc/sys/fs/suid_dumpable").read_text() == "1\n":
        pytest.skip("fs.suid_dumpable lets such a program be counted")
    if mode == 0o4755 and (user.uid is None or os.statvfs(user.folder).f_flag & os.ST_NOSUID):
        pytest.skip("needs root, and a folder where set-uid works")
    program = user.folder / "shielded"
    shutil.copy(user.workload("pages"), program)
    program.chmod(mode)
    row = user.counts("-e", "page-faults", program, 5000)[0]
    if mode == 0o4755 and row["counter-value"].isdigit() and int(row["counter-value"]) > 5000:
        pytest.skip("no_new_privs keeps set-uid from working")
    assert row["counter-value"] == "<not counted>" and "set-uid" in row["reason"]


def test_cpu_time_that_no_counter_saw_is_noted(user):
    if Path("/proc/sys/fs/suid_dumpable").read_text() == "1\n":
        pytest.skip("fs.suid_dumpable lets such a program be counted")
    shutil.copy(need("sh"), user.folder / "shielded")
    (user.folder / "shielded").chmod(0o111)
    loop = "i=0; while [ $i -lt 200000 ]; do i=$((i + 1)); done"
    assert "cover only" in user.pmt("stat", "env", "./shielded", "-c", loop).stderr
    assert "cover only" not in user.pmt("stat", "env", "sh", "-c", loop).stderr


def test_notes_follow_the_counts_or_stay_on_stderr(sh):
    command = ["-e", "page-faults:u", sh.workload("die"), "segv"]
    lines = sh.pmt("stat", "-x,", *command, status=139).stderr.splitlines()
    assert len(lines) == 2 and lines[1].startswith("# ") and "signal 11" in lines[1]
    assert "signal 11" in json_lines(sh.pmt("stat", "-j", *command, status=139).stderr)[-1]["note"]

    result = sh.pmt("stat", "-j", "-o", "-", *command, status=139)
    assert result.stderr.startswith("note: ")
    assert not any("note" in row for row in json_lines(result.stdout))


@pytest.mark.parametrize("arguments, status", [
    (["./missing"], 127),
    (["/"], 126),
    (["-e", "cylces", "true"], 125),
    (["--strict", "-e", "migrations:u", "true"], 125),
])
def test_a_failed_start_leaves_files_as_they_were(sh, arguments, status):
    (sh.folder / "earlier").write_text("precious\n")
    for name in ["earlier", "new"]:
        sh.pmt("stat", "-o", name, *arguments, status=status)
    assert (sh.folder / "earlier").read_text() == "precious\n"
    assert not (sh.folder / "new").exists()


def test_output_replaces_a_longer_file(sh):
    (sh.folder / "out").write_text("old\n" * 1000)
    sh.pmt("stat", "-o", "out", "false", status=1)
    text = (sh.folder / "out").read_text()
    assert "old" not in text and "task-clock" in text


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_results_that_cannot_be_written_are_an_error(sh):
    assert "No space left" in sh.pmt("stat", "-o", "/dev/full", "true", status=125).stderr
    with open("/dev/full", "w") as full:
        sh.pmt("stat", "true", stderr=full, stdout=subprocess.DEVNULL, status=125)


@pytest.mark.parametrize("options, expected", [
    (["-e", "cylces"], "cycles"),
    (["-e", ""], "event"),
    (["-x,", "-j"], "together"),
    (["-x", ""], "separator"),
    (["-x", '"'], "separator"),
    (["-o", "no/such/folder"], "no/such/folder"),
    (["--strcit"], "--strict"),
    (["--smi-cost"], "perf"),
])
def test_bad_input_is_explained_and_runs_nothing(sh, options, expected):
    result = sh.pmt("stat", *options, "touch", "ran", status=125)
    assert expected in result.stderr and len(result.stderr.splitlines()) <= 4
    assert not (sh.folder / "ran").exists()


def test_a_command_is_needed(sh):
    assert "no command" in sh.pmt("stat", "-e", "page-faults", status=125).stderr
