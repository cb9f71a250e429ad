"""[unsampled] has a period and no samples, and every view shows it."""
import json
import re
import struct

import pytest

from harness import need
from screen import Screen
from test_flame import MILLISECOND, browser, program, show, svg_boxes, table  # noqa: F401

READ, IS_UNSAMPLED, NO_ID = 8, 1 << 15, 2 ** 32 - 1


def add_unsampled(script, ms, tid):
    who = struct.pack("<II", 1, tid)
    script.add(READ, IS_UNSAMPLED, who + struct.pack("<Q", ms * MILLISECOND) + who +
               struct.pack("<QQQ", script.now(None), NO_ID, 1))


@pytest.fixture
def recorded(sh):
    """4 ms in samples, and 6 ms in none, of which 5 are of no known thread."""
    script = program(sh, {"main work": 4})
    add_unsampled(script, 1, tid=1)
    script.comm(1, "app", tid=NO_ID)
    add_unsampled(script, 5, tid=NO_ID)
    script.save(sh)
    return sh


def test_report(recorded):
    text = recorded.pmt("report", "-n", "-g", "caller").stdout
    assert "4 samples, 10.00 ms" in text
    assert re.search(r"60.00% +60.00% +0 +app +\[unsampled\] +\[unsampled\]\n", text)
    for key, field in ("sym", "symbol"), ("dso", "dso"), ("srcline", "srcline"):
        for options in [], ["--no-children"], ["--children"]:
            row = recorded.report("--sort", key, *options)["events"][0]["rows"][0]
            assert (row[field], row["samples"], row["percent"]) == ("[unsampled]", 0, 60)
    for style in "graph", "flat", "folded", "fractal":
        assert re.search(r"60.00%\W+\[unsampled\]\n",
                         recorded.pmt("report", "--sort", "comm", "-g", style).stdout)
    assert not [note for note in recorded.report("--sort", "srcline,sym")["warnings"]
                if "60.0%" in note]


def test_an_event_with_no_samples_at_all(sh):
    script = program(sh, {"main": 0})
    add_unsampled(script, 2, tid=1)
    script.save(sh)
    result = sh.pmt("report")
    assert "no samples, 2.00 ms" in result.stdout and "100.00%" in result.stdout
    assert "has no samples" not in result.stderr
    assert sh.pmt("export", "--format", "folded").stdout == "app;[unsampled] 2000000\n"


@pytest.mark.parametrize("options, ms, said", [
    (["-S", "[unsampled]"], 6, "keep 60.0%"), (["-d", "[unsampled]"], 6, "keep 60.0%"),
    (["-S", "main"], 4, "keep 40.0%"), (["--tid", "1"], 5, "whose thread is not known"),
    (["--tid", "-1"], 5, "keep 50.0%"), (["--pid", "1"], 10, ""),
    (["-C", "0"], 4, "-C leaves out [unsampled]"), (["--time", "0,"], 10, "when it was found")])
def test_filters(recorded, options, ms, said):
    document = recorded.report("--sort", "comm", *options)
    assert document["events"][0]["rows"][0]["period"] == ms * MILLISECOND
    assert said in "".join(document["warnings"])
    periods = recorded.pmt("script", "-F", "period", *options).stdout.split()
    assert sum(map(int, periods)) == ms * MILLISECOND


def test_it_has_no_cpu_and_no_code(recorded):
    notes = recorded.pmt("report", "--sort", "cpu").stderr
    assert "[unsampled] has no CPU" in notes and "--sample-cpu" not in notes
    assert "has no code" in recorded.pmt("annotate", "[unsampled]", status=1).stderr
    work, = json.loads(recorded.pmt("annotate", "--json").stdout)["functions"]
    assert (work["symbol"], work["percent"]) == ("work", 40)


def test_script_keeps_the_layout_that_flame_graph_reads(recorded):
    heads = re.findall(r"^(\S.+?)\s+\d+\s+\[\S+\] +[\d.]+: +(\d+) cpu-clock: \n\s+\w+ \[unsampled",
                       recorded.pmt("script").stdout, re.M)
    assert heads == [("app", "1000000"), ("app", "5000000")]


def test_folded_svg_and_pprof(recorded):
    assert "app;[unsampled] 6000000\n" in recorded.pmt("export", "--format", "folded").stdout
    root, boxes = svg_boxes(recorded)
    assert boxes[1][0] == ["[unsampled]", "[unsampled]", "60.00%, 6.00 ms, 0 samples"]
    assert "unsampled" in root.itertext()
    recorded.pmt("export", "-o", "cpu.pprof")
    assert re.search(r"6ms +60.00% .* \[unsampled\]", recorded.run(
        need("go"), "tool", "pprof", "-top", "-symbolize=none", "cpu.pprof").stdout)


def test_the_page(recorded, show):  # noqa: F811
    page = show()
    assert table(page)[0][:3] == ["60.00%", "60.00%", "[unsampled]"]
    assert "unsampled" in page.text("#legend")


def test_the_browser(recorded):
    with Screen(recorded.folder) as screen:
        screen.start(recorded.pmt_path, "report")
        screen.wait_for(r"60.00% +60.00% .*\[unsampled\]")
        screen.send("Enter")
        screen.wait_for("no callers")
        screen.send("a")
        screen.wait_for("has no code")
        screen.send("d")
        screen.wait_for(r"module \[unsampled\], 60.00% of the whole")


def test_an_unknown_thread_is_named_after_none_of_its_commands(sh):
    script = program(sh, {"main work": 4})
    for comm in "sed", "cat":
        script.comm(1, comm, tid=NO_ID)
        add_unsampled(script, 3, tid=NO_ID)
    script.save(sh)
    assert re.search(r"60.00% +-1 +\[unknown\]\n", sh.pmt("report", "--sort", "tid").stdout)
    assert re.search(r"100.00% +1 +app\n", sh.pmt("report", "--sort", "pid").stdout)
    with Screen(sh.folder) as screen:
        screen.start(sh.pmt_path, "report")
        screen.wait_for(r"\[unsampled\]")
        screen.send("t")
        screen.wait_for(r"-1 +\[unknown\]")
        screen.send("Home")
        screen.send("Enter")
        screen.wait_for(r"thread -1 \(\[unknown\]\)")


def test_top(sh):
    text = sh.pmt("top", "-d", "60", "-e", "cpu-clock", "-F", "100", sh.workload("brief"),
                  "threads", "100", "300").stdout
    assert re.search(r"% +brief +\[unsampled\] +\[unsampled\]", text)
