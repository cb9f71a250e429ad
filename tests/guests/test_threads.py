"""Instructions by thread, from a real PMU driver on a CPU whose counts are exact."""
import pytest

from guest import json_lines


def by_thread(rows):
    """The counts of each thread's events, in the order of the rows, and those of the total."""
    if any("reports no counts of exiting tasks" in row.get("note", "") for row in rows):
        pytest.skip("the guest's kernel reports no counts of exiting tasks")
    threads = {}
    for row in (row for row in rows if "event" in row):
        assert "unattributed" not in row
        threads.setdefault(row.get("thread"), []).append(int(row["counter-value"]))
    total = threads.pop(None)
    return list(threads.values()), total


@pytest.mark.parametrize("event", ["instructions:u", "page-faults"])
def test_rows_add_up_on_any_kernel(arm64, event):
    rows = arm64.counts("--per-thread", "-e", event, "loop", 10**6, 10**6, 10**6)
    *parts, total = (row["counter-value"] for row in rows if "event" in row)
    assert sum("thread" in row for row in rows) == 3 and "0" not in parts
    assert sum(int(part) for part in parts if part.isdigit()) == int(total)
    assert ("<not counted>" in parts) == any("5.13" in row.get("note", "") for row in rows)


def test_attached_threads_have_their_instructions(arm64):
    """The threads are stopped early in their loops, and each runs the rest under pmt."""
    rows = json_lines(arm64.run("sh", "-c", """
        loop 1000000000 3000000000 2000000000 & pid=$!
        until set -- /proc/$pid/task/*; test $# = 3; do :; done
        kill -STOP $pid
        pmt stat -j --per-thread -e instructions:u -p $pid sh -c "kill -CONT $pid
            while test -e /proc/$pid/exe || test \\$(ls /proc/$pid/task | wc -l) -gt 1
            do sleep 0.1; done 2>/dev/null"
    """).stderr)
    threads, [total] = by_thread(rows)
    values = [value for value, in threads]
    assert values == pytest.approx([3 * 10**9, 2 * 10**9, 10**9], abs=10**8)
    assert sum(values) == total


@pytest.mark.parametrize("wrapper", [[], ["sh", "-c", '"$@"; exit', "sh"]], ids=["first", "child"])
def test_each_thread_has_its_instructions(arm64, wrapper):
    sizes = [10_000_000, 30_000_000, 20_000_000]
    rows = arm64.counts("--per-thread", "-e", "instructions:u", *wrapper, "loop", *sizes)
    threads, [total] = by_thread(rows)
    values = [value for value, in threads]
    assert values[:2] == pytest.approx([30_000_000, 20_000_000], rel=1e-4)
    assert values[2] == pytest.approx(10_000_000, rel=0.03)
    assert sum(values) == total and not any(row.get("scaled") for row in rows)


def test_each_thread_is_scaled_by_its_own_times(arm64):
    sizes = [400_000_000, 300_000_000, 200_000_000]
    rows = arm64.counts("--per-thread", "-e", ",".join(["instructions:u"] * 8), "loop", *sizes)
    threads, total = by_thread(rows)
    for values, size in zip(threads, sizes):
        assert values == pytest.approx([size] * 8, rel=0.03)
    assert [sum(values) for values in zip(*threads)] == total
    assert all(row["scaled"] for row in rows if "event" in row)
