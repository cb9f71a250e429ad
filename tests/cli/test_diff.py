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
