"""Totals and call graphs: scripted stacks with exact answers, and perf as an oracle."""
import re

import pytest

from harness import need
from scripted import PAGE_FAULTS, Script

LONG = "a_very_" + "long_" * 20 + "name"
FUNCTIONS = ["main", "lookup", "insert", "hash", "walk", "other", LONG]
MARKS = {"cut": 0xc01, "paged": 0xc05}


@pytest.fixture
def record(sh):
    """Takes {"main;lookup;hash": period}, and makes a sample of each."""
    (sh.folder / "app.c").write_text("".join(f"void {name}(void) {{}}\n" for name in FUNCTIONS))
    path = sh.compile("app", "-w", "-no-pie", "app.c")
    address = {name: int(value, 16) + 2 for value, name in
               re.findall(r"(\w+) T (\w+)", sh.run(need("nm"), path).stdout)}
    base = int(re.search(r"LOAD +\w+ (\w+)", sh.run(need("readelf"), "-lW", path).stdout)[1], 16)

    def record(*processes, arch=None):
        script = Script(PAGE_FAULTS, stacks=True)
        for pid, stacks in enumerate(processes, 1):
            script.comm(pid, f"app{pid}")
            script.mmap(pid, path, start=base, size=0x100000)
            for stack, period in stacks.items():
                chain = [{**address, **MARKS}[name] for name in reversed(stack.split(";"))]
                script.sample(pid=pid, ip=chain[0], callers=chain[1:], period=period)
        script.save(sh, arch=arch)
    return record


@pytest.fixture
def table(record):
    record({"main;lookup;hash": 40, "main;insert;hash": 20, "main;insert": 10,
            "main;walk;walk;insert;walk": 25, "main;walk": 5})


def costs(sh, *argv, key="symbol"):
    return [(row[key], row["percent"], row.get("children_percent"))
            for row in sh.report("-s", key, *argv)["events"][0]["rows"]]


def text(sh, *argv):
    """The table, without the heading."""
    return sh.pmt("report", "-s", "sym", *argv).stdout.split("\n", 2)[2].rstrip("\n")


def test_totals_count_recursion_once(sh, table):
    assert costs(sh) == [("hash", 60, 60), ("walk", 30, 30), ("insert", 10, 55), ("main", 0, 100),
                         ("lookup", 0, 40)]
    assert [name for name, *_ in costs(sh, "--children")] == ["main", "hash", "insert", "lookup",
                                                              "walk"]
    assert costs(sh, "--no-children") == [("hash", 60, None), ("walk", 30, None),
                                          ("insert", 10, None)]
    assert costs(sh, key="dso") == [("app", 100, 100)]


def test_each_process_has_its_own_totals(sh, record):
    record({"main;hash": 10, "main;walk": 20}, {"main;hash": 70})
    rows = sh.report("-s", "pid,sym", "--children")["events"][0]["rows"]
    assert [(row["pid"], row["symbol"], row["children_percent"]) for row in rows] == [
        (2, "main", 70), (2, "hash", 70), (1, "main", 30), (1, "walk", 20), (1, "hash", 10)]


def test_filters_on_code_choose_rows_and_keep_their_totals(sh, table):
    assert costs(sh, "--symbols", "insert,lookup") == [("insert", 10, 55), ("lookup", 0, 40)]
    assert not [note for note in sh.report("--symbols", "lookup")["warnings"] if "called" in note]
    assert costs(sh, "--symbols", "insert", "-g", key="comm") == [("app1", 10, 55)]
    assert costs(sh, "--symbols", "insert", key="comm") == [("app1", 55, 55)]


def test_default_is_one_table(sh, table):
    assert text(sh, "--percent-limit", "20") == text(sh, "-g", "none", "--percent-limit=20") == """\
  Self   Total  Symbol
60.00%  60.00%  hash
30.00%  30.00%  walk
(3 rows under 20%)"""
    assert len(costs(sh, "--children", "--percent-limit", "50")) == 3


@pytest.mark.parametrize("argv, expected", [
    (["-g"], """\
   40.00%  ├─ lookup
           │  main
   20.00%  └─ insert
              main"""),
    (["-g", "caller"], """\
   60.00%  └─ main
   40.00%     ├─ lookup
              │  hash
   20.00%     └─ insert
                 hash"""),
    (["--call-graph=callee,30,graph"], """\
   40.00%  └─ lookup
              main"""),
    (["-g", "fractal,50"], """\
   66.67%  └─ lookup
              main"""),
    (["-g", "flat,0,3"], """\
   40.00%  hash
           lookup
           main"""),
    (["-g", "folded,caller,period"], """\
       40  main;lookup;hash
       20  main;insert;hash"""),
])
def test_graphs_of_own_cost(sh, table, argv, expected):
    assert text(sh, *argv).split("\n\n")[0].split("\n", 2)[2] == expected


def test_graphs_of_totals(sh, table):
    assert text(sh, "--children", "-g", "graph,10,caller").split("\n\n")[0] == """\
  Total    Self  Symbol
100.00%   0.00%  main
   40.00%  ├─ lookup
           │  hash
   30.00%  ├─ insert
   20.00%  │  hash
   30.00%  └─ walk (2 deep)
   25.00%     insert
              walk"""
    assert """insert
   30.00%  ├─ main
   25.00%  └─ walk (2 deep)
              main
""" in text(sh, "--children", "-g", "callee")


def test_graph_of_a_thread(sh, table):
    output = sh.pmt("report", "-s", "comm", "-g", "caller,35").stdout
    assert output.endswith("app1\n  100.00%  └─ main\n   40.00%     lookup\n              hash\n\n")


def test_cut_stacks_hang_from_a_mark(sh, record):
    record({"main;lookup;hash": 75, "cut;lookup;hash": 25})
    assert costs(sh) == [("hash", 100, 100), ("lookup", 0, 100), ("main", 0, 75),
                         ("[cut stack]", 0, 25)]


def test_a_larger_copy_is_advised_only_where_it_helps(sh, record):
    record({"cut;hash": 1})
    assert "copy more" in sh.pmt("report").stderr
    record({"paged;hash": 1})
    notes = sh.pmt("report").stderr
    assert "not in memory" in notes and "copy more" not in notes


@pytest.mark.parametrize("arch, frames", [("ppc64le", 2), ("x86_64", 3)])
def test_the_link_register_of_power_is_not_a_second_call(sh, record, arch, frames):
    record({"main;walk;walk;walk;hash": 1}, arch=arch)
    assert text(sh, "-g", "flat").count("walk") == frames + 1


def test_deep_stacks_fit_the_terminal(sh, record):
    record({"main;" + "walk;" * 4000 + "hash": 1})
    assert "└─ walk (4000 deep)\n" in text(sh, "-g")
    assert text(sh, "-g", "flat").count("walk") == 4001
    record({"main;" + "walk;" * depth + LONG: 1 for depth in range(15)})
    lines = sh.on_terminal("report", "-s", "sym", "-g", "caller", columns=60).splitlines()
    assert max(map(len, lines)) == 60 and any(re.search(r"% +\+\d+ ", line) for line in lines)


def test_a_file_may_follow_the_option(sh, table):
    expected = text(sh, "-g")
    (sh.folder / "perf.data").rename(sh.folder / "run,1")
    assert text(sh, "-g", "run,1") == expected
    assert "absent.data" in sh.pmt("report", "-g", "absent.data", status=1).stderr


@pytest.mark.parametrize("style, message", [("graph,calelr", "'caller'"), ("101", "out of range"),
                                            ("1,2,3", "take '3'"), ("grpah", "'graph'")])
def test_bad_styles(sh, style, message):
    assert message in sh.pmt("report", "-g", style, status=2).stderr


@pytest.mark.parametrize("option", ["-g", "--children"])
def test_recording_without_stacks(sh, option):
    script = Script(PAGE_FAULTS)
    script.sample()
    script.save(sh)
    result = sh.pmt("report", option)
    assert "has no stacks" in result.stderr and "record -g" in result.stderr
    assert "Total" not in result.stdout


def test_totals_agree_with_perf(sh):
    (sh.folder / "tree.c").write_text("""
        volatile long sum;
        void leaf(void) { for (int i = 0; i < 300000; i++) sum++; }
        void deep(int n) { if (n) deep(n - 1); if (n % 8 == 0) leaf(); }
        void wide(void) { leaf(); deep(3); for (int i = 0; i < 300000; i++) sum++; }
        int main(void) { for (int i = 0; i < 30; i++) wide(), deep(20); }""")
    program = sh.compile("tree", "-O0", "-fno-omit-frame-pointer", "tree.c")
    if sh.perf("record", "-N", "-g", "-e", "cpu-clock:u", "-o", "perf.data",
               program, status=None).returncode:
        pytest.skip("perf cannot record here")
    output = sh.perf("report", "--stdio", "--children", "-g", "none", "-s", "sym").stdout
    theirs = {name: (float(own), float(total)) for total, own, name in
              re.findall(r"([\d.]+)% +([\d.]+)% +\[\.\] (\w+)", output)}
    ours = {name: shares for name, *shares in costs(sh)}
    for name in "main", "wide", "deep", "leaf":
        assert ours[name] == pytest.approx(theirs[name], abs=0.011)


def test_inlined_functions_and_lines(sh):
    (sh.folder / "inl.c").write_text("""volatile long sum;
        #define SPIN for (int i = 0; i < 10000000; i++) sum++;
        static inline __attribute__((always_inline)) void inlined_leaf(void) { SPIN }
        __attribute__((noinline)) void outer(void) { inlined_leaf(); __asm__ volatile("nop"); }
        int main(void) { outer(); return 0; }""")
    program = sh.compile("inl", "-O2", "-g", "inl.c")

    def hottest(*argv):
        row = sh.report(*argv)["events"][0]["rows"][0]
        return row["symbol"], row.get("srcline"), row.get("inlined")

    sh.pmt("record", "-e", "cpu-clock:u", program)
    assert hottest() == ("outer", None, None)
    assert hottest("--inline") == ("inlined_leaf", None, True)
    assert hottest("-s", "sym,srcline") == ("inlined_leaf", "inl.c:3", True)
    assert hottest("-s", "sym,srcline", "--no-inline") == ("outer", "inl.c:3", None)

    # With small copies the whole run fits in the ring, so a stalled recorder cuts no stack.
    sh.pmt("record", "--call-graph", "dwarf,1024", "-e", "cpu-clock:u", program)
    assert hottest() == hottest("--symbols", "outer") == ("inlined_leaf", None, True)
    assert hottest("--symbols", "inlined_leaf") == ("inlined_leaf", None, True)
    assert hottest("--no-inline") == ("outer", None, None)
    hidden = sh.pmt("report", "--no-inline", "--symbols", "inlined_leaf").stderr
    assert "only seen inlined" in hidden and "keep 0.0%" in hidden
    narrow = sh.on_terminal("report", "-s", "sym", columns=36)
    assert "(inlined)" in narrow and "inlined_leaf" not in narrow
    assert re.search(r"inlined_leaf \(inlined\)\n.*└─ outer\n +main\n", text(sh, "-g"))
    assert re.search(r"inlined_leaf inl.c:3 \(inlined\)\n +outer inl.c:4\n +main inl.c:5\n",
                     text(sh, "-g", "srcline"))


def test_code_without_lines_says_so(sh, table):
    assert costs(sh, key="srcline") == [("[unknown in app]", 100, 100)]
    assert "100.0% of page-faults has no source line" in sh.pmt("report", "-s", "srcline").stderr
