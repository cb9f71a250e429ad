"""pmt diff, on scripted recordings and on a rebuilt and renamed program."""
import json

from harness import ROOT
from scripted import CPU_CLOCK, PAGE_FAULTS, Script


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


def test_either_side_merges(sh):
    scripted(sh, "a", x=1)
    scripted(sh, "b", x=10)
    for argv, old, new in (["a", "b", "b"], 1, 20), (["--base", "a", "--base", "b", "a"], 11, 1):
        row, = rows(sh, "-s", "comm", *argv)
        assert (row["old_samples"], row["new_samples"]) == (old, new)


def test_different_events_are_not_compared(sh):
    scripted(sh, "a", x=1)
    scripted(sh, "b", PAGE_FAULTS, x=1)
    assert "no event in common" in sh.pmt("diff", "a", "b", status=1).stderr


def test_functions_pair_across_a_rebuild_and_a_new_name(sh):
    source = (ROOT / "tests/workloads/split.c").read_text()
    for name, text in ("before", source), ("after", source.replace("(3 * TENTH", "(9 * TENTH")):
        (sh.folder / f"{name}.c").write_text(text)
        program = sh.compile(name, "-O2", "-I", ROOT / "tests/workloads", f"{name}.c")
        sh.pmt("record", "-e", "cpu-clock", "-o", f"{name}.data", program, "20")
    first = rows(sh, "before.data", "after.data")[0]
    assert (first["symbol"], first["noise"]) == ("thirty", False)
    assert 2 < first["new_period"] / first["old_period"] < 4.5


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
