"""pmt report on scripted recordings, whose answers are exact."""
import re

import pytest

from scripted import (CPU_CLOCK, DUMMY, EXCLUDE_KERNEL, EXEC, FORMAT_LOST, PAGE_FAULTS, Script)


def rows(sh, keys, *fields):
    return [tuple(row[field] for field in fields)
            for row in sh.report("--sort", keys)["events"][0]["rows"]]


@pytest.fixture
def two_programs(sh):
    script = Script(PAGE_FAULTS)
    for pid, name in (1, "often"), (2, "heavy"):
        script.comm(pid, name)
        script.mmap(pid, f"/absent/lib{name}.so")
    script.sample(pid=1, period=10, times=9)
    script.sample(pid=1, ip=0x1800, period=160, cpu=3)
    script.sample(pid=2, period=750, cpu=3)
    return script.save(sh)


def test_json_weighs_samples_by_period(sh, two_programs):
    assert sh.report("--sort", "comm,pid") == {"warnings": [], "events": [{
        "name": "page-faults", "requested": None, "simulated": False, "samples": 11,
        "period": 1000, "lost": 0, "rows": [
            {"comm": "heavy", "pid": 2, "samples": 1, "period": 750, "percent": 75},
            {"comm": "often", "pid": 1, "samples": 10, "period": 250, "percent": 25}]}]}


def test_text(sh, two_programs):
    result = sh.pmt("report", "--stdio", "--no-children", "-n", "--show-total-period", "-s", "pid")
    assert result.stderr == ""
    assert result.stdout == ("page-faults: 11 samples, 1,000 events\n\n"
                             " Share  Samples  Period  PID  Command\n"
                             "75.00%        1     750    2  heavy\n"
                             "25.00%       10     250    1  often\n")


@pytest.mark.parametrize("keys, fields", [
    ("symbol,DSO", "symbol dso"), ("cpu, tid,cpu", "cpu tid"), ("overhead,comm", "comm"),
    ("+pid", "comm dso symbol pid")])
def test_spellings_of_keys(sh, two_programs, keys, fields):
    row = sh.report("--sort", keys)["events"][0]["rows"][0]
    assert list(row) == [*fields.split(), "samples", "period", "percent"]


def test_ways_to_name_the_input(sh, two_programs):
    expected = sh.report()
    two_programs.rename(sh.folder / "other")
    assert sh.report("other") == sh.report("-i", "other") == expected
    with open(sh.folder / "other") as file:
        assert sh.report("-i", "-", stdin=file) == expected


def test_unnamed_code_is_one_row_for_each_module(sh, two_programs):
    assert rows(sh, "sym", "symbol", "samples") == [
        ("[unknown in libheavy.so]", 1), ("[unknown in liboften.so]", 10)]
    assert rows(sh, "dso,sym", "dso", "symbol") == [
        ("libheavy.so", "[unknown]"), ("liboften.so", "[unknown]")]
    heavy, often = sh.report()["warnings"]
    assert "75.0%" in heavy and "/absent/libheavy.so" in heavy
    assert "25.0%" in often and "/absent/liboften.so" in often


def test_many_unnamed_modules_are_summed_up(sh):
    script = Script(PAGE_FAULTS)
    for pid in range(1, 11):
        script.mmap(pid, f"/absent/{pid}")
        script.sample(pid)
    script.save(sh)
    assert sh.report()["warnings"][3:] == [
        "70.0% of page-faults is unnamed in 7 other modules"]


def test_fork_and_exec_in_time_order(sh):
    script = Script(CPU_CLOCK)
    script.comm(1, "shell")
    script.mmap(1, "/absent/shell")
    script.fork(1, 2)
    script.sample(2, period=4)
    script.comm(2, "tool", misc=EXEC)
    script.mmap(2, "/absent/tool")
    script.sample(2, period=2)
    script.sample(1, period=1)
    script.records.reverse()
    script.save(sh)
    assert rows(sh, "pid,comm,dso", "pid", "comm", "dso") == [
        (2, "shell", "shell"), (2, "tool", "tool"), (1, "shell", "shell")]
    assert re.search(r"85.71% +2  tool\n", sh.pmt("report", "--sort", "pid").stdout)


def test_ties_are_ordered_by_their_keys(sh):
    script = Script(CPU_CLOCK)
    for pid, name in (30, "b"), (10, "b"), (20, "a"):
        script.comm(pid, name)
        script.sample(pid)
    script.save(sh)
    assert rows(sh, "comm,pid", "comm", "pid") == [("a", 20), ("b", 10), ("b", 30)]


def test_events_keep_their_order_without_the_dummy(sh):
    script = Script(PAGE_FAULTS, DUMMY, CPU_CLOCK)
    script.sample(event=2, period=1500000000)
    script.save(sh)
    assert [(event["name"], event["samples"]) for event in sh.report()["events"]] == [
        ("page-faults", 0), ("cpu-clock", 1)]
    assert sh.pmt("report").stdout.startswith(
        "page-faults: no samples\n\ncpu-clock: 1 sample, 1.500 s of CPU time\n")


def test_totals_do_not_wrap_around(sh):
    script = Script(PAGE_FAULTS)
    script.sample(period=2**63, times=2)
    script.save(sh)
    assert rows(sh, "pid", "period", "percent") == [(2**64 - 1, 100)]


@pytest.mark.parametrize("read_format, announced, closing", [
    (0, 25, 0), (0, 20, 5), (0, 25, 25), (FORMAT_LOST, 25, 0), (FORMAT_LOST, 20, 25)])
def test_lost_samples_are_counted_once(sh, read_format, announced, closing):
    script = Script(CPU_CLOCK, read_format=read_format)
    script.sample(times=75)
    script.lost(announced)
    script.lost_samples(closing)
    script.save(sh)
    report = sh.report("--sort", "pid")
    assert report["events"][0]["lost"] == 25
    assert re.fullmatch(r"lost 25 samples of cpu-clock \(25.0%\).*-m.*", *report["warnings"])
    result = sh.pmt("report")
    assert "25 samples lost" in result.stdout and "note: lost 25 samples" in result.stderr


def test_lost_tracking_records_are_not_samples(sh):
    script = Script(CPU_CLOCK, DUMMY)
    script.sample()
    script.lost(3, event=1)
    script.save(sh)
    report = sh.report("--sort", "pid")
    assert [event["lost"] for event in report["events"]] == [0]
    assert "lost 3 records of processes and mappings" in report["warnings"][0]


def test_throttling(sh):
    script = Script(CPU_CLOCK)
    for _ in range(2):
        script.sample(times=12)
        script.throttle(for_ms=3)
    script.save(sh)
    assert re.search(r"2 times, for about 6.0 ms, so about 20.0% .*-F",
                     *sh.report("--sort", "pid")["warnings"])


def test_user_only(sh):
    script = Script(CPU_CLOCK, flags=EXCLUDE_KERNEL)
    script.sample()
    script.save(sh)
    assert "user space only" in sh.report()["warnings"][0]
    assert "user space only" in sh.pmt("report").stdout


def test_truncated_file(sh, two_programs):
    two_programs.write_bytes(two_programs.read_bytes()[:-40])
    report = sh.report()
    assert report["events"][0]["samples"] == 10
    assert "truncated" in report["warnings"][0]


def test_no_samples(sh):
    script = Script(CPU_CLOCK)
    script.comm(1, "idle")
    script.save(sh)
    assert "has no samples" in sh.pmt("report").stderr
    assert sh.report()["events"][0]["rows"] == []


def test_hostile_names_stay_text(sh):
    names = ['a,"b\\', "two\nlines", "\x1b[2J\r", "\u202eevil", "%s%n"]
    script = Script(CPU_CLOCK)
    for pid, name in enumerate([*names, b"\xff\x9b"], 1):
        script.comm(pid, name)
        script.mmap(pid, b"/absent/" + (name if isinstance(name, bytes) else name.encode()))
        script.sample(pid, period=100 - pid)
    script.save(sh)
    assert rows(sh, "comm", "comm") == [(name,) for name in [*names, "\ufffd\ufffd"]]
    result = sh.pmt("report")
    assert len(result.stdout.splitlines()) == 3 + 6
    assert re.fullmatch(r"[ -~\n]*", result.stdout + result.stderr)


@pytest.mark.parametrize("columns", [40, 60, 80, 132])
def test_fits_the_terminal(sh, columns):
    script = Script(CPU_CLOCK)
    script.comm(1, "fifteen-letters")
    script.mmap(1, "/absent/" + "long" * 40)
    script.sample(period=123456789)
    script.save(sh)
    table = sh.on_terminal("report", "--sort", "comm,dso", columns=columns)
    assert "100.00%" in table and "longlong" in table
    assert max(map(len, table.splitlines())) <= columns
    assert "long" * 40 in sh.pmt("report").stdout


def test_the_pager_gets_the_notes(sh, two_programs):
    lines = sh.on_terminal("report", PMT_PAGER="sed 's/^/paged /'").splitlines()
    assert lines[0].startswith("paged note: ") and lines[-1].startswith("paged 25.00%")
    assert "paged" not in sh.on_terminal("report", "--json", PMT_PAGER="sed 's/^/paged /'")


@pytest.mark.parametrize("argv, status, message", [
    ([], 1, "pmt record"),
    (["text"], 1, "'text'"),
    (["empty"], 1, "'empty'"),
    (["."], 1, "'.'"),
    (["a", "-i", "b", "--header-only"], 2, "one recording"),
    (["--sort", "symbl"], 2, "did you mean 'symbol'"),
    (["--sort", "socket"], 2, "perf's sort key"),
    (["--sort", ","], 2, "needs a key"),
    (["--branch-history"], 2, "perf"),
    (["--hierarchy"], 2, "perf"),
])
def test_bad_input(sh, argv, status, message):
    (sh.folder / "text").write_text("not a recording\n" * 20)
    (sh.folder / "empty").touch()
    result = sh.pmt("report", *argv, status=status)
    assert result.stdout == "" and message in result.stderr
    assert 2 <= len(result.stderr.splitlines()) <= 3


@pytest.mark.parametrize("form", ["--stdio", "--json"])
def test_a_failed_write_is_an_error(sh, two_programs, form):
    with open("/dev/full", "w") as full:
        assert "No space" in sh.pmt("report", form, stdout=full, status=1).stderr
