"""Short tasks: they are sampled where they can be, and the rest of the count is [unsampled]."""
import errno
import shutil
from collections import Counter

import pytest

from harness import json_lines, need, need_root, stolen_ns
from pmu import Pmu
from recorded import CLOCK, announced, script

UNSAMPLED = "[unsampled]"
US = 1000


def periods(sh, *options):
    """The event, and its periods by command and symbol."""
    event, = sh.report("-s", "comm,sym", "--no-inline", *options)["events"]
    return event, Counter({(row["comm"], row["symbol"]): row["period"] for row in event["rows"]})


def used_ns(result):
    """The user and system time that the workloads printed."""
    numbers = [int(word) for word in result.stdout.split()]
    return sum(numbers[::2]), sum(numbers[1::2])


@pytest.mark.parametrize("kind", ["threads", "processes"])
@pytest.mark.parametrize("rate", [CLOCK, ("-e", "task-clock", "-c", 1000 * US), ("-g", *CLOCK)])
def test_short_tasks_are_in_the_total(sh, kind, rate, bare_libc):
    before_ns = stolen_ns()
    result = sh.pmt("record", *rate, sh.workload("brief"), kind, 300, 300)
    stolen = stolen_ns() - before_ns
    event, rows = periods(sh)
    assert rows["brief", "in_task"] + rows["brief", UNSAMPLED] >= 0.7 * 300 * 300 * US
    assert event["period"] == sum(rows.values()) <= 1.2 * sum(used_ns(result)) + stolen
    assert event["samples"] == announced(result.stderr)
    assert all(row["samples"] == 0 for row in event["rows"] if row["symbol"] == UNSAMPLED)


@pytest.mark.parametrize("rate", [("-c", 100), ("-c", 100, "-z"), ("-c", 100000)])
@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_the_total_is_the_count(sh, kind, rate):
    """A fork has 27 to 31 faults, by its random addresses. Some containers enforce those."""
    fixed = need("setarch"), "-R"
    pmt = *(() if sh.run(*fixed, "true", status=None).returncode else fixed), sh.pmt_path
    counted = "-e", "page-faults:u", sh.workload("crowd"), kind, 200
    sh.run(*pmt, "stat", "-j", "-o", "counts.json", *counted)
    count = int(json_lines((sh.folder / "counts.json").read_text())[0]["counter-value"])
    sh.run(*pmt, "record", *rate, *counted)
    event, rows = periods(sh)
    assert event["period"] == pytest.approx(count, rel=0.08)
    assert rows["crowd", UNSAMPLED] == event["period"] - event["samples"] * rate[1]


def test_each_command_has_its_own(sh):
    for name in "one", "two":
        shutil.copy(sh.workload("crowd"), sh.folder / name)
    sh.pmt("record", "-e", "page-faults:u", "-c", 100000, "sh", "-c",
           "./one threads 200 & ./two threads 600; wait")
    _, rows = periods(sh)
    if rows["[unknown]", UNSAMPLED] > rows["two", UNSAMPLED]:
        pytest.skip("this kernel tells no task's count at its exit")
    for name, threads in ("one", 200), ("two", 600):
        count = sh.counts("-e", "page-faults:u", f"./{name}", "threads", threads)[0]
        assert rows[name, UNSAMPLED] == pytest.approx(int(count["counter-value"]), rel=0.05)


def test_each_command_has_its_own_time(sh):
    for name in "one", "two":
        shutil.copy(sh.workload("brief"), sh.folder / name)
    before_ns = stolen_ns()
    sh.pmt("record", *CLOCK, "sh", "-c", "./one threads 200 500 & ./two threads 600 500; wait")
    stolen = stolen_ns() - before_ns
    _, rows = periods(sh)
    for name, each_us in ("one", 200), ("two", 600):
        seen = rows[name, UNSAMPLED] + rows[name, "in_task"]
        assert 0.7 * each_us < seen / 500 / US < 1.2 * each_us + 150 + stolen / 500 / US
    assert rows["[unknown]", UNSAMPLED] < 5000 * US + stolen


def test_without_tasks_counts_a_lone_command_is_still_known(sh):
    env = Pmu(sh).fail(errno.EINVAL, context_switch=1).env
    sh.pmt("record", "-e", "cpu-clock", "-F", 100, sh.workload("brief"), "processes", 300, 400,
           env=env)
    _, rows = periods(sh)
    assert {comm for comm, _ in rows} == {"brief"}
    assert rows["brief", UNSAMPLED] + rows["brief", "in_task"] >= 0.7 * 400 * 300 * US


def test_without_exit_counts_no_command_is_guessed(sh):
    for name in "one", "two":
        shutil.copy(sh.workload("crowd"), sh.folder / name)
    sh.pmt("record", "-e", "page-faults:u", "-c", 100000, "sh", "-c",
           "for i in 1 2 3 4 5; do ./one threads 10; ./two threads 90; done",
           env=Pmu(sh).omit_exit_counts().env)
    event, rows = periods(sh)
    assert rows["[unknown]", UNSAMPLED] >= 0.5 * event["period"] >= 0.5 * 5 * 100 * 10


def test_other_programs_stay_out_of_a_followed_one(sh):
    for name in "one", "two":
        shutil.copy(sh.workload("crowd"), sh.folder / name)
    sh.pmt("record", "-e", "page-faults:u", "-c", 100000, "--follow-exec", "one", "sh", "-c",
           "./one threads 200; ./two threads 600")
    event, rows = periods(sh)
    assert {comm for comm, _ in rows} <= {"one"} and event["period"] < 600 * 10


def test_tasks_that_are_not_sampled_have_no_part(sh):
    shutil.copy(sh.workload("crowd"), sh.folder / "child")
    sh.pmt("record", "-i", "-e", "page-faults:u", "-c", 25, "sh", "-c",
           "for i in 1 2 3; do ./child threads 5; done")
    event, rows = periods(sh)
    count = int(sh.counts("-i", "-e", "page-faults:u", "sh", "-c",
                          "for i in 1 2 3; do ./child threads 5; done")[0]["counter-value"])
    assert {comm for comm, _ in rows} == {"sh"}
    assert event["period"] == pytest.approx(count, abs=15)


def test_kernel_time_stays_out_of_a_profile_of_user_mode(sh):
    result = sh.pmt("record", "-e", "cpu-clock:u", "-F", 1000, sh.workload("brief"), "threads",
                    500, 600, "kernel")
    user_ns, system_ns = used_ns(result)
    event, _ = periods(sh)
    assert system_ns > 0.3 * user_ns
    assert event["period"] < user_ns + 0.35 * system_ns


def test_the_kernel_time_of_short_processes_stays_out(sh):
    """The scheduler books most of it as user time."""
    sh.pmt("record", "-e", "cpu-clock:u", "-F", 4000, sh.workload("brief"), "processes", 700, 400,
           "kernel")
    _, rows = periods(sh)
    assert rows["brief", UNSAMPLED] < 0.15 * 400 * 700 * US


def test_the_modes_of_a_parent_say_nothing_of_a_running_child(sh):
    brief = sh.workload("brief")
    result = sh.pmt("record", "-e", "cpu-clock:u", "-F", 500, "sh", "-c",
                    f"{brief} threads 30000 1; {brief} threads 500 600 kernel; true")
    user_ns, system_ns = used_ns(result)
    assert periods(sh)[0]["period"] < 1.1 * user_ns + 0.35 * system_ns


def test_a_long_program_in_the_kernel_has_none_in_user_mode(user):
    user.pmt("record", *CLOCK, user.workload("brief"), "threads", 400000, 1, "kernel")
    assert ("brief", UNSAMPLED) not in periods(user)[1]


def test_a_small_remainder_has_no_row(sh):
    sh.pmt("record", "-e", "page-faults:u", "-c", 10, sh.workload("pages"), 20000)
    event, rows = periods(sh)
    assert ("pages", UNSAMPLED) not in rows and event["period"] == 10 * event["samples"]
    assert UNSAMPLED not in sh.pmt("script").stdout


@pytest.mark.parametrize("options", [(), ("-g",)])
def test_the_default_rate_sees_into_short_threads(sh, options, bare_libc):
    sh.pmt("record", "-e", "cpu-clock", *options, sh.workload("brief"), "threads", 100, 2000)
    report = sh.report("-s", "sym", "--no-inline")
    rows = {row["symbol"]: row["period"] for row in report["events"][0]["rows"]}
    assert 0.5 * rows["in_main"] < rows["in_task"] < 2 * rows["in_main"]
    assert any("short tasks were sampled every 62 us" in note for note in report["warnings"])
    assert script(sh, "period", "-G")[-1] == "250689", "the main thread is back at the usual rate"


def test_perf_reads_only_the_samples(sh):
    result = sh.pmt("record", *CLOCK, sh.workload("brief"), "processes", 100, 500)
    assert UNSAMPLED in sh.pmt("script").stdout
    assert len(script(sh, "period")) == announced(result.stderr)


def test_an_attached_process(sh):
    with sh.running(sh.workload("brief"), "threads", 100, 10**7) as process:
        sh.pmt("record", "-e", "cpu-clock", "-F", 100, "-p", process.pid, "sleep", 1)
    event, rows = periods(sh)
    assert {comm for comm, _ in rows} == {"brief"}
    assert event["period"] > 20_000 * US


def test_a_thread_that_exits_during_the_attach_counts_as_its_process(sh):
    """That happens in about one attach of twenty."""
    commands = set()
    with sh.running(sh.workload("brief"), "threads", 100, 10**7) as process:
        for _ in range(10):
            sh.pmt("record", "-e", "cpu-clock", "-F", 100, "-p", process.pid, "sleep", 0.15)
            commands |= set(sh.pmt("script", "-F", "comm").stdout.split())
    assert commands == {"brief"}


def test_the_time_of_an_orphan_is_in_the_total(sh):
    """Its timer ends with each of its children, and no account of the scheduler's has its time."""
    need_root()
    result = sh.pmt("record", "-e", "cpu-clock", "-F", 100, "sh", "-c",
                    f"({sh.workload('brief')} processes 1 3000 &) | cat")
    event, _ = periods(sh)
    assert event["period"] > 0.6 * sum(used_ns(result)), "no event counts the end of an exit"
