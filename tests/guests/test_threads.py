"""Instructions by thread, from a real PMU driver on a CPU whose counts are exact."""
import pytest

from guest import json_lines


def by_thread(rows):
    """The counts of each thread's events, in the order of the rows, and the unattributed."""
    threads = {}
    for row in (row for row in rows if "event" in row):
        value = int(row["counter-value"]) if row["counter-value"].isdigit() else 0
        threads.setdefault(row.get("thread") or row.get("unattributed"), []).append(value)
    total = threads.pop(None)
    assert [sum(values) for values in zip(*threads.values())] == total
    missed = threads.pop(True, [0])
    return list(threads.values()), missed


@pytest.mark.parametrize("event", ["instructions:u", "page-faults"])
def test_rows_add_up_on_any_kernel(arm64, event):
    rows = arm64.counts("--per-thread", "-e", event, "loop", 10**6, 10**6, 10**6)
    threads, [missed] = by_thread(rows)
    assert len(threads) == 3 and threads[0][0] > 0
    assert not missed or any("exiting tasks" in row.get("note", "") for row in rows)


def test_attached_threads_have_their_instructions(arm64):
    """The threads are stopped early in their loops, and each runs the rest under pmt."""
    rows = json_lines(arm64.run("sh", "-c", """
        loop 200000000 600000000 400000000 & pid=$!
        until set -- /proc/$pid/task/*; test $# = 3; do :; done
        kill -STOP $pid
        pmt stat -j --per-thread -e instructions:u -p $pid sh -c "kill -CONT $pid
            while test -e /proc/$pid/exe || test \\$(ls /proc/$pid/task | wc -l) -gt 1
            do sleep 0.1; done 2>/dev/null"
    """).stderr)
    threads, [missed] = by_thread(rows)
    values = [value for value, in threads]
    assert values == pytest.approx([6 * 10**8, 4 * 10**8, 2 * 10**8], abs=2 * 10**7)
    assert not missed


@pytest.mark.parametrize("wrapper", [[], ["sh", "-c", '"$@"; exit', "sh"]], ids=["first", "child"])
def test_each_thread_has_its_instructions(arm64, wrapper):
    sizes = [100_000_000, 300_000_000, 200_000_000]
    rows = arm64.counts("--per-thread", "-e", "instructions:u", *wrapper, "loop", *sizes)
    threads, [missed] = by_thread(rows)
    values = [value for value, in threads]
    assert values[:3] == pytest.approx(sorted(sizes)[::-1], rel=0.01)
    assert missed < 0.01 * sum(sizes) and not any(row.get("scaled") for row in rows)


def test_each_thread_is_scaled_by_its_own_times(arm64):
    sizes = [400_000_000, 300_000_000, 200_000_000]
    rows = arm64.counts("--per-thread", "-e", ",".join(["instructions:u"] * 8), "loop", *sizes)
    threads, _ = by_thread(rows)
    assert len(threads) == 3
    for values, size in zip(threads, sizes):
        assert values == pytest.approx([size] * 8, rel=0.03)
    assert all(row["scaled"] for row in rows if "thread" in row)


@pytest.mark.parametrize("wrapper", [[], ["sh", "-c", '"$@"; exit', "sh"]], ids=["first", "child"])
def test_ptrace_gives_short_threads_their_exact_instructions(arm64, wrapper):
    """Each new thread runs the same few hundred instructions around its loop."""
    sizes = [9000, 7000, 5000, 3000, 1002, 1000]
    rows = arm64.counts("--per-thread", "--ptrace", "-e", "instructions:u", *wrapper, "env",
                        "LD_BIND_NOW=1", "loop", 10**6, *sizes)
    threads, [missed] = by_thread(rows)
    extras = [value - size for [value], size in zip(threads[-len(sizes):], sizes)]
    assert not missed and not any("remark" in row or "note" in row for row in rows)
    assert len(set(extras)) == 1 and 0 < extras[0] < 1000


def test_survivors_are_counted(arm64):
    text = arm64.pmt("stat", "sh", "-c", "(setsid sleep 1 &); true").stderr
    assert "1 task (sleep) was still running" in text
    assert "partial" not in arm64.pmt("stat", "sh", "-c", "sleep 1 & kill $!").stderr
