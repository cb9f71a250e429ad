"""pmt report on real recordings, against known answers and perf report."""
import shutil
from collections import Counter
from functools import partial

import pytest

from harness import need
from pmu import Pmu

SPLIT = {"sixty": 60, "thirty": 30, "ten": 10}
recorders = pytest.mark.parametrize("recorder", ["pmt", "perf"])


def record(sh, recorder, *command, options=(), kernel_names=False):
    own = ["--sample-cpu", "-N", "--no-bpf-event"] if recorder == "perf" else []
    run = partial(sh.perf, kernel_names=kernel_names) if recorder == "perf" else sh.pmt
    run("record", "-e", "cpu-clock", "-F", "2000", "-o", "perf.data", *own, *options, "--",
        *command)


def shell_and_two_programs(sh):
    """The shell works in a fork of itself, and forks and execs two copies of split."""
    for name in "first", "second":
        shutil.copy(sh.workload("split"), sh.folder / name)
    return ["sh", "-c", "(i=0; while [ $i -lt 15000 ]; do i=$((i+1)); done) & "
                        "./first 10 & ./second 5; wait"]


def perf_rows(sh, key):
    """(value, samples, period) for each row of perf report."""
    text = sh.perf("report", "--stdio", "-t", "\t", "-F", f"sample,period,{key}", "-s", key).stdout
    for line in text.splitlines():
        if line.strip() and not line.startswith("#"):
            samples, period, value = line.split("\t")[:3]
            yield value.strip(), int(samples), int(period)


def totals(rows):
    sums = Counter()
    for value, samples, period in rows:
        sums[value, "samples"] += samples
        sums[value, "period"] += period
    return sums


@recorders
def test_sixty_thirty_ten(sh, recorder):
    record(sh, recorder, sh.workload("split"), "60")
    rows = sh.report()["events"][0]["rows"][:3]
    assert [(row["comm"], row["dso"]) for row in rows] == [("split", "split")] * 3
    assert {row["symbol"]: row["percent"] for row in rows} == pytest.approx(SPLIT, abs=3)


@recorders
def test_every_key_agrees_with_perf_across_forks_and_execs(sh, recorder):
    record(sh, recorder, *shell_and_two_programs(sh), kernel_names=True)

    def ours(key):
        return totals((row[key], row["samples"], row["period"])
                      for row in sh.report("--sort", key)["events"][0]["rows"])

    def perfs(key, convert=str):
        return totals((convert(value), *weights) for value, *weights in perf_rows(sh, key))

    assert ours("comm") == perfs("comm")
    assert ours("dso") == perfs("dso")
    assert ours("cpu") == perfs("cpu", int)
    assert ours("tid") == ours("pid") == perfs("pid", lambda value: int(value.split(":")[0]))
    # Elsewhere, the two may pick different aliases of one function.
    symbols, perf_symbols = ours("symbol"), perfs("sym", lambda value: value[len("[.] "):])
    for key in [(name, weight) for name in SPLIT for weight in ("samples", "period")]:
        assert symbols[key] == perf_symbols[key] > 0

    rows = sh.report()["events"][0]["rows"]
    assert {(row["comm"], row["dso"]) for row in rows if row["symbol"] == "sixty"} == {
        ("first", "first"), ("second", "second")}
    assert not [row for row in rows if row["comm"] == "sh" and row["dso"] == "[unknown]"]


def test_call_chains_leave_own_cost_alone(sh, bare_libc):
    record(sh, "perf", sh.workload("split"), "10", options=["-g"])
    event = sh.report("--sort", "sym")["events"][0]
    assert event["rows"][0]["symbol"] == "sixty"
    assert sum(row["samples"] for row in event["rows"]) == event["samples"]


def test_a_stripped_program_is_a_row_for_each_function_and_a_note(sh):
    sh.run(need("strip"), "-o", "bare", sh.workload("split"))
    record(sh, "pmt", "./bare", "10")
    report = sh.report()
    listed = sh.run(need("nm"), sh.workload("split")).stdout.splitlines()
    starts = {line.split()[-1]: int(line[:16], 16) for line in listed if line[0] != " "}
    assert [row["symbol"] for row in report["events"][0]["rows"] if row["dso"] == "bare"][:3] == [
        f"[unknown bare+{starts[name]:#x}]" for name in ("sixty", "thirty", "ten")]
    assert any("is unnamed" in text and "bare" in text for text in report["warnings"])


def test_a_recording_without_cpus_says_so(sh):
    sh.perf("record", "-e", "cpu-clock", "-o", "perf.data", "-N", sh.workload("split"), "3")
    report = sh.report("--sort", "cpu")
    assert [row["cpu"] for row in report["events"][0]["rows"]] == [-1]
    assert "--sample-cpu" in report["warnings"][-1]


def test_substitution_and_user_only_are_repeated(user):
    user.pmt("record", "-e", "cache-misses", user.workload("split"), "5",
             env=Pmu(user).no_pmu().env)
    report, text = user.report(), user.pmt("report")
    assert report["events"][0]["requested"] == "cache-misses"
    assert "in place of cache-misses" in report["warnings"][0]
    assert sum("user" in warning for warning in report["warnings"]) == 1
    assert "in place of cache-misses" in text.stderr
    heading = text.stdout.splitlines()[0]
    assert "in place of cache-misses" in heading and "user space only" in heading
