"""pmt record's -g, --call-graph and --follow-exec, judged by what perf reads from the files."""
import json
import os
import re
import shutil
import signal
import struct
import subprocess

import pytest

from harness import kernel_setting, need, wait_until
from recorded import CLOCK, announced, cpu_ticks, data_size, not_power, script

CALLCHAIN, REGS_USER, STACK_USER = 1 << 5, 1 << 12, 1 << 13
CUT_COPY, CUT_DEPTH = "c01", "c04"
MARK = b"\x5a" * 16
TURNS = 30


def stacks(sh, *options):
    """The names in each stack that ends in bottom(), and an address where there is no name."""
    text = "\n".join(script(sh, "ip,sym", "--max-stack", 5000, *options))
    chains = [[line.split() for line in block.splitlines() if line] for block in text.split("\n\n")]
    named = [[frame[0] if frame[1] == "[unknown]" else frame[1].split(".")[0] for frame in chain]
             for chain in chains]
    found = [chain for chain in named if chain[:1] == ["bottom"]]
    assert found
    return found


def cut_count(stderr, cause):
    return int(re.search(rf"([\d,]+) stacks \(.*%\) cut short: {cause}", stderr)[1]
               .replace(",", ""))


def first_sample_type(path):
    data = path.read_bytes()
    return struct.unpack_from("Q", data, struct.unpack_from("Q", data, 24)[0] + 24)[0]


@pytest.mark.parametrize("size, depth", [(4096, 5), (16, 200)])
@pytest.mark.parametrize("who", ["sh", "user"])
def test_stacks_are_whole(request, who, size, depth, bare_libc):
    sh = request.getfixturevalue(who)
    sh.pmt("record", "-g", *CLOCK, sh.workload("burrow"), size, depth, TURNS)
    for stack in stacks(sh):
        assert stack[:depth + 2] == ["bottom", *["dig"] * depth, "main"]
        assert stack[-1] == "_start"


def test_the_file_holds_chains_and_nothing_of_the_stack(sh, bare_libc):
    result = sh.pmt("record", "-g", *CLOCK, sh.workload("burrow"), 4096, 2, TURNS)
    path = sh.folder / "perf.data"
    assert first_sample_type(path) & (CALLCHAIN | REGS_USER | STACK_USER) == CALLCHAIN
    assert MARK not in path.read_bytes()
    assert len(script(sh, "tid", "-G")) == announced(result.stderr)


def test_samply_reads_the_stacks(sh):
    samply = need("samply")
    sh.pmt("record", "-g", *CLOCK, sh.workload("burrow"), 16, 30, TURNS)
    sh.run(samply, "import", "--save-only", "-o", "profile.json", "perf.data")
    threads = json.loads((sh.folder / "profile.json").read_text())["threads"]
    assert max(thread["stackTable"]["length"] for thread in threads) > 30


@not_power
def test_cut_stacks_are_marked_and_counted(sh, bare_libc):
    # Frame pointers would lead past the copy, but only as far as the kernel follows them.
    depth = kernel_setting("perf_event_max_stack") + 20
    result = sh.pmt("record", "--call-graph", "dwarf,1024", *CLOCK, sh.workload("burrow"), 64,
                    depth, TURNS)
    found = stacks(sh)
    assert all(stack[-1] in (CUT_COPY, CUT_DEPTH) and "main" not in stack for stack in found)
    counts = re.findall(r"([\d,]+) stacks? \(.*%\) cut short", result.stderr)
    assert len(found) <= sum(map(int, counts)) <= announced(result.stderr)
    assert "deeper than the copy of 1.0 KiB\nhint: record with --call-graph" in result.stderr


@pytest.mark.parametrize("size", ["65528", "64K"])
def test_a_larger_copy_holds_more(sh, size, bare_libc):
    sh.pmt("record", "-g", "--call-graph", f"dwarf,{size}", *CLOCK, sh.workload("burrow"), 200,
           200, TURNS)
    assert all(stack[-1] == "_start" for stack in stacks(sh))


@not_power
def test_frame_pointers_come_with_a_warning_and_a_limit(sh):
    limit = kernel_setting("perf_event_max_stack")
    result = sh.pmt("record", "--call-graph", "fp", *CLOCK, sh.workload("burrow"), 16, limit + 9,
                    TURNS)
    found = stacks(sh)
    assert all(stack[-1] == CUT_DEPTH and len(stack) == limit + 1 for stack in found)
    assert cut_count(result.stderr, "too many frames") >= len(found)
    assert f"kernel.perf_event_max_stack is {limit}" in result.stderr
    report = sh.pmt("report")
    for text in (result.stderr, report.stdout + report.stderr):
        assert "stacks follow frame pointers" in text


@pytest.mark.parametrize("options, message", [
    (["--call-graph", "lbr"], "lbr is not supported"),
    (["--call-graph", "dwarves"], "not a way to take stacks"),
    (["--call-graph", "dwarf,0"], "not a size"),
    (["--call-graph", "dwarf,"], "not a size"),
    (["--call-graph", "dwarf,65K"], "the most is 64K"),
    (["--follow-exec", "a("], "--follow-exec"),
])
def test_bad_options_start_nothing(sh, options, message):
    assert message in sh.pmt("record", *options, "touch", "ran", status=125).stderr
    assert not list(sh.folder.iterdir())


def test_a_killed_recorder_leaves_whole_stacks(sh, bare_libc):
    with sh.start(sh.pmt_path, "record", "-g", *CLOCK, sh.workload("burrow"), 16, 3, 10 ** 6,
                  start_new_session=True) as recorder:
        try:
            wait_until(lambda: data_size(sh.folder / "perf.data") > 10000)
        finally:
            os.killpg(recorder.pid, signal.SIGKILL)
    assert all("main" in stack for stack in stacks(sh))


def test_records_are_written_in_time_order(sh, bare_libc):
    sh.pmt("record", "-g", "-e", "page-faults", "-c", 10, sh.workload("pages"), 1000, 2, 1)
    data = (sh.folder / "perf.data").read_bytes()
    at, size = struct.unpack_from("QQ", data, 40)
    times, end = [], at + size
    while at < end:
        kind, _, length = struct.unpack_from("IHH", data, at)
        if kind == 9:
            times.append(struct.unpack_from("Q", data, at + 32)[0])
        at += length
    # A CPU that stalls in the middle of writing a sample may still deliver it late.
    assert len(times) > 100 and sum(a > b for a, b in zip(times, times[1:])) <= 2


def comms(sh):
    return set(script(sh, "comm", "-G"))


def test_only_matching_programs_are_kept(sh, bare_libc):
    burrow, split = sh.workload("burrow"), sh.workload("split")
    result = sh.pmt("record", "-g", *CLOCK, "--follow-exec", "/burrow$", "sh", "-c",
                    f"{split} 5 & {burrow} 16 3 {TURNS}; wait; exec {split} 5")
    assert comms(sh) == {"burrow"}
    assert len(script(sh, "tid", "-G")) == announced(result.stderr)
    assert all("main" in stack for stack in stacks(sh))
    report = sh.pmt("report")
    assert "only programs that match '/burrow$'" in report.stdout + report.stderr


def test_threads_and_forks_run_their_parents_program(sh):
    sh.pmt("record", "-e", "page-faults", "-c", 1, "-m", "2M", "--follow-exec", "pages", "env",
           sh.workload("pages"), 100, 2, 1)
    assert comms(sh) == {"pages"} and len(set(script(sh, "tid"))) >= 6


SCRIPT = "#!/bin/sh\ni=0; while [ $i -lt 40000 ]; do i=$((i + 1)); done; echo $$; read x; :\n"


def follow_script(sh, pattern, *command):
    """SCRIPT's pid, and pmt's messages. pmt finds a script's name in /proc, so the script lives
    until the file has the MMAP2 record of its C library."""
    path = sh.folder / "perf.data"
    with sh.running(sh.pmt_path, "record", *CLOCK, "--follow-exec", pattern, *command,
                    stdin=subprocess.PIPE) as recorder:
        pid = int(recorder.stdout.readline())
        mapping = re.escape(struct.pack("II", pid, pid)) + rb"(?s:.{56})/[^\0]*/libc"
        wait_until(lambda: data_size(path) and re.search(mapping, path.read_bytes()))
        _, closing = recorder.communicate()
    assert recorder.returncode == 0 and "runtime error" not in closing, closing
    return pid, closing


def test_a_script_matches_by_its_whole_name(sh):
    path = sh.folder / "a-script-with-a-long-name.sh"
    path.write_text(SCRIPT)
    path.chmod(0o755)
    follow_script(sh, r"long-name\.sh$", "sh", "-c", f"{path}; true")
    assert comms(sh) == {path.name[:15]}


def test_an_interpreter_matches_by_the_script_that_it_was_given(sh):
    for name in ("first.sh", "second.sh"):
        (sh.folder / name).write_text(SCRIPT)
    second, _ = follow_script(sh, r"second\.sh", "sh", "-c",
                              "sh first.sh </dev/null >/dev/null; sh second.sh; true")
    assert {int(pid) for pid in script(sh, "pid")} == {second}
    (sh.folder / "perf.data").unlink()
    assert "these ran: first.sh (/" in follow_script(sh, "absent", "sh", "first.sh")[1]


def test_a_running_process_is_matched(sh, bare_libc):
    def let_both_run(ticks):
        goals = {each.pid: cpu_ticks(each.pid) + ticks for each in (one, other)}
        wait_until(lambda: all(cpu_ticks(pid) >= goal for pid, goal in goals.items()))

    shutil.copy(sh.workload("burrow"), sh.folder / "other")
    with sh.running(sh.workload("burrow"), 16, 3, 10 ** 6) as one, \
            sh.running("./other", 16, 3, 10 ** 6) as other:
        let_both_run(1)
        with sh.running(sh.pmt_path, "record", "-g", *CLOCK, "--follow-exec", "/burrow$", "-p",
                        f"{one.pid},{other.pid}", "cat", stdin=subprocess.PIPE) as recorder:
            wait_until((sh.folder / "perf.data").exists)
            let_both_run(5)
            _, closing = recorder.communicate()
    assert recorder.returncode == 0 and "runtime error" not in closing, closing
    assert comms(sh) == {"burrow"}
    assert all("main" in stack for stack in stacks(sh))


def test_with_no_match_the_programs_are_listed(sh):
    split = sh.workload("split")
    result = sh.pmt("record", *CLOCK, "--follow-exec", "absent", "sh", "-c", f"{split} 1; exit 3",
                    status=3)
    assert announced(result.stderr) == 0
    assert re.search(f"no program matches 'absent'; these ran: .*sh.*, {split}\n", result.stderr)
