"""pmt diff, on scripted recordings and on a rebuilt and renamed program."""
import json

import pytest

from scripted import CPU_CLOCK, EXCLUDE_KERNEL, PAGE_FAULTS, Script


def scripted(sh, name, config=CPU_CLOCK, **samples):
    script = Script(config)
    for pid, (comm, count) in enumerate(samples.items(), 1):
        script.comm(pid, comm)
        script.sample(pid=pid, period=1000, times=count)
    script.save(sh, name)


def rows(sh, *argv):
    return json.loads(sh.pmt("diff", "--json", *argv).stdout)["events"][0]["rows"]


def test_cost_share_and_noise(sh):
    scripted(sh, "perf.data.old", same=400, faster=600, jitter=100, gone=100)
    scripted(sh, "perf.data", same=400, faster=200, jitter=110, new=90)
    assert [(row["comm"], row["period_change"], row["new_percent"], row["noise"])
            for row in rows(sh, "--sort", "comm")] == [
        ("faster", -400000, 25, False), ("gone", -100000, 0, False), ("new", 90000, 11.25, False),
        ("jitter", 10000, 13.75, True), ("same", 0, 50, True)]
    lines = {line.split()[-1]: line for line in sh.pmt("diff", "-s", "comm").stdout.splitlines()
             if line}
    assert "~" in lines["jitter"] and "-66.7%" in lines["faster"] and "~" not in lines["faster"]


def event(sh, *argv):
    return json.loads(sh.pmt("diff", "--json", "-s", "comm", *argv).stdout)["events"][0]


def runs(sh, old, new):
    """Saves a recording for each run's samples by command, and returns diff's arguments."""
    argv = []
    for side, each in ("old", old), ("new", new):
        for i, samples in enumerate(each):
            scripted(sh, f"{side}{i}", **samples)
            argv += ["--base"] * (side == "old") + [f"{side}{i}"]
    return argv


@pytest.mark.parametrize("argv, old, new, counts", [
    ("a b b", 1, 10, (1, 2)), ("a a b a", 1, 4, (1, 3)), ("--base a --base b a", 5.5, 1, (2, 1)),
    ("--sum a b b", 1, 20, (1, 1)), ("--sum --base a --base b a", 11, 1, (1, 1))])
def test_a_side_is_the_mean_of_its_runs_or_their_sum(sh, argv, old, new, counts):
    scripted(sh, "a", x=1)
    scripted(sh, "b", x=10)
    result = event(sh, *argv.split())
    row, = result["rows"]
    assert (row["old_samples"], row["new_samples"], row["new_percent"]) == (old, new, 100)
    for each in row, result:
        assert (each["old_period"], each["new_period"]) == (1000 * old, 1000 * new)
    assert (result["old_runs"], result["new_runs"]) == counts


def test_noise_comes_from_the_spread_of_the_runs(sh):
    old = [dict(erratic=500, steady=1000, few=10), dict(erratic=1500, steady=1010, few=10),
           dict(erratic=1000, steady=990, few=10)]
    new = [dict(erratic=2000, steady=1300, few=12, once=900),
           dict(erratic=1200, steady=1310, few=12), dict(erratic=1300, steady=1290, few=12)]
    argv = runs(sh, old, new)
    result = event(sh, *argv)
    assert result["noise_from"] == "runs"
    assert {row["comm"]: (row["period_change"], row["noise"]) for row in result["rows"]} == {
        "erratic": (500000, True), "steady": (300000, False), "few": (2000, True),
        "once": (300000, True)}
    summed = event(sh, "--sum", *argv)
    assert summed["noise_from"] == "sampling"
    assert [row["comm"] for row in summed["rows"] if row["noise"]] == ["few"]


@pytest.mark.parametrize("flip", [False, True])
@pytest.mark.parametrize("count", [2, 4])
def test_one_run_is_judged_by_the_spread_of_the_other_side(sh, count, flip):
    sides = [dict(erratic=1300, steady=3000)], [
        dict(erratic=700 + 600 * (i % 2), steady=1000 + 10 * i) for i in range(count)]
    found = event(sh, *runs(sh, *sides[::-1 if flip else 1]))["rows"]
    assert {row["comm"]: row["noise"] for row in found} == {"erratic": True, "steady": False}


@pytest.mark.parametrize("argv, heading", [
    ("a a", "one run a side: only sampling noise is known"),
    ("a a a a", "means of 1 old and 3 new runs: only the spread of the new runs is known\n"),
    ("--base a --base a a a", "means of 2 old and 2 new runs\n"),
    ("--sum a a a", "sums of 1 old and 2 new recordings: only sampling noise is known")])
def test_the_heading_says_what_is_known_of_the_noise(sh, argv, heading):
    scripted(sh, "a", x=5)
    assert heading in sh.pmt("diff", *argv.split()).stdout


def test_a_run_counts_for_the_events_that_it_recorded(sh):
    for name, events, faults in ("both", 2, 6), ("idle", 2, 0), ("clock", 1, 0):
        script = Script(*(CPU_CLOCK, PAGE_FAULTS)[:events])
        script.sample(times=3)
        script.sample(event=1, times=faults)
        script.save(sh, name)
    document = json.loads(sh.pmt("diff", "--json", "both", "clock", "both", "idle").stdout)
    assert [(each["new_runs"], each["new_period"], each["rows"][0]["new_period"])
            for each in document["events"]] == [(3, 3, 3), (2, 3, 3)]


@pytest.mark.parametrize("argv, side", [(["user", "all"], "new"), (["all", "user"], "old")])
def test_a_side_without_the_kernel_is_compared_and_explained(sh, argv, side):
    for name, flags in ("user", EXCLUDE_KERNEL), ("all", 0):
        script = Script(CPU_CLOCK, flags=flags)
        script.sample(times=3)
        script.save(sh, name)
    result = sh.pmt("diff", *argv)
    assert f"only the {side} recording of cpu-clock includes the kernel" in result.stderr
    assert "is only in the" not in result.stderr and "(total)" in result.stdout


@pytest.mark.parametrize("old, new, is_paired", [
    ("cpu-clock:ppp", "cpu-clock", True), ("cpu-clock:u", "task-clock:upppH", True),
    ("task-clock", "cpu-clock:P", True), ("page-faults:pH", "page-faults:u", True),
    ("page-faults", "minor-faults:p", False)])
@pytest.mark.parametrize("command", [["diff"], ["export", "--format", "folded"]])
def test_events_pair_under_the_names_that_perf_gives_them(sh, old, new, is_paired, command):
    for name, event in ("old", old), ("new", new):
        sh.pmt("record", "-o", name, "-e", event, sh.workload("split"), 1)
    result = sh.pmt(*command, "--base", "old", "new", status=0 if is_paired else 1)
    assert ("in the same way" not in result.stderr) == is_paired


def test_different_events_are_not_compared(sh):
    scripted(sh, "a", x=1)
    scripted(sh, "b", PAGE_FAULTS, x=1)
    assert ("no event in common: the old has cpu-clock, and the new page-faults"
            in sh.pmt("diff", "a", "b", status=1).stderr)


def test_functions_pair_across_a_rebuild_and_a_new_name(sh):
    (sh.folder / "app.c").write_text("""#include <sys/mman.h>
        #define TOUCH(pages) for (int i = 0; i < pages; i++) \\
            *(volatile char *)mmap(0, 1, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) = 1;
        void same(void) { TOUCH(600) }
        void grows(void) { TOUCH(PAGES) }
        int main(void) { same(); grows(); }""")
    for name, pages, level in ("before", 300, "-O0"), ("after", 900, "-O1"):
        program = sh.compile(name, level, "-fno-inline", f"-DPAGES={pages}", "app.c")
        sh.pmt("record", "-e", "page-faults:u", "-c", 1, "-o", f"{name}.data", program)
    first = rows(sh, "before.data", "after.data")[0]
    assert (first["symbol"], first["noise"]) == ("grows", False)
    assert (first["old_period"], first["new_period"]) == pytest.approx((300, 900), abs=3)


def test_small_rows_are_left_out_and_counted(sh):
    scripted(sh, "a", big=90, grows=1, small=9)
    scripted(sh, "b", big=70, grows=21, small=9)
    argv = "-f", "-s", "comm", "--percent-limit", "10", "a", "b"
    assert {row["comm"] for row in rows(sh, *argv)} == {"big", "grows"}
    text = sh.pmt("diff", *argv).stdout
    assert "small" not in text and text.endswith("(1 row under 10%)\n")


def test_one_file_is_compared_with_perf_data(sh):
    scripted(sh, "a", x=1)
    scripted(sh, "perf.data", x=3)
    assert [(row["pid"], row["old_samples"], row["new_samples"])
            for row in rows(sh, "-s", "pid", "a")] == [(1, 1, 3)]


@pytest.mark.parametrize("argv, old", [([], 3), (["a"], 1)])
def test_a_recording_on_standard_input_is_the_new_one(sh, argv, old):
    for name, count in ("a", 1), ("perf.data.old", 2), ("perf.data", 3), ("piped", 4):
        scripted(sh, name, x=count)
    with (sh.folder / "piped").open() as piped:
        text = sh.pmt("diff", "--json", *argv, stdin=piped).stdout
    row, = json.loads(text)["events"][0]["rows"]
    assert (row["old_samples"], row["new_samples"]) == (old, 4)


def test_each_event_has_a_table_and_each_side_its_notes(sh):
    for name, lost in ("a", 0), ("b", 5):
        script = Script(CPU_CLOCK, PAGE_FAULTS)
        script.sample(times=2)
        script.sample(event=1)
        script.lost(lost)
        script.save(sh, name)
    result = sh.pmt("diff", "-s", "pid", "a", "b")
    assert result.stdout.count("(total)") == 2 and "\n\npage-faults" in result.stdout
    assert "note: new: " in result.stderr and "note: old: " not in result.stderr


def test_a_share_of_the_time_is_refused(sh):
    for command, *files in ["diff"], ["report", "a", "b"], ["export", "a", "b"]:
        text = sh.pmt(command, "--time", "10%-20%", *files, status=2).stderr
        assert "needs a single recording\nhint: give --time START,END" in text
