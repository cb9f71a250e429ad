"""What pmt prints does not depend on how many CPUs it may use."""
import os
from functools import partial

import pytest

from harness import ROOT, need

VIEWS = [("report", "--children", "-g"), ("report", "--json", "--sort", "dso,sym,srcline"),
         ("report", "--no-inline", "perf.data", "perf.data"), ("export", "--format", "folded"),
         ("diff", "perf.data", "perf.data")]


@pytest.mark.parametrize("recorder", ["pmt", "perf"])
def test_one_cpu_and_all_print_the_same(sh, recorder):
    cpus = os.sched_getaffinity(0)
    if len(cpus) < 2:
        pytest.skip("there is only one CPU")
    sh.compile("sorting", "-O2", "-g", "-gz", ROOT / "tests/programs/sorting.cc", compiler="g++")
    sh.compile("inlined", "-O1", "-g", ROOT / "tests/programs/inlined.c")
    record = partial(sh.pmt, "record") if recorder == "pmt" else partial(
        sh.perf, "record", "-N", "--no-bpf-event", "--buildid-all", kernel_names=True)
    record("-o", "perf.data", "-e", "cpu-clock", "--call-graph", "dwarf",
           "sh", "-c", "./sorting & ./inlined; seq 9999 | sort -R >out; wait")
    for view in VIEWS:
        alone = sh.run(need("taskset"), "-c", min(cpus), sh.pmt_path, *view)
        together = sh.pmt(*view)
        assert "main" in alone.stdout or view[0] == "diff"
        assert (together.stdout, together.stderr) == (alone.stdout, alone.stderr)


def test_reading_ahead_changes_no_name(sh):
    """A filter turns it off, and then addresses are looked up in another order."""
    need("ld.gold")
    sh.compile("app", "-O1", "-g", "-ffunction-sections", "-fuse-ld=gold", "-Wl,--icf=all",
               ROOT / "tests/programs/folded.cc", compiler="clang++")
    sh.perf("record", "-o", "perf.data", "-e", "cpu-clock:u", "./app")
    ahead, on_need = ([row["symbol"] for row in sh.report(
        "--inline", "--sort", "sym,srcline", *options)["events"][0]["rows"][:2]]
        for options in ([], ["--dsos", "app"]))
    assert ahead == on_need and "[shared code]" in ahead[0]
