"""The flame graphs: the page in a real browser, and the SVG as XML."""
import json
import random
import re
import xml.etree.ElementTree as ElementTree

import pytest

from chromium import Chromium
from harness import need
from scripted import CPU_CLOCK, EXCLUDE_KERNEL, PAGE_FAULTS, Script

SVG = "{http://www.w3.org/2000/svg}"
MILLISECOND, START, MARK = 1000000, 0x100000, "first function.."
STACKS = {"main parse lex": 300, "main parse": 100, "main emit lex": 200, "main emit emit": 400}
AWKWARD = {b"</script><script>alert(1)</script>": None, b"<!--<script>": None, b"a;b": None,
           b"\"'&amp;]]>{{}}": None, b"red\x1b[31m\xff": "red\\x1b[31m\\xff"}


class Program(Script):
    """A recording of a library whose functions have the given names."""

    def __init__(self, sh, names, file="app", events=(CPU_CLOCK,)):
        super().__init__(*events, stacks=True)
        (sh.folder / "app.s").write_text(f'.text\n.ascii "{MARK}"\n' + "".join(
            f".type f{i}, %function\nf{i}: .skip 16\n.size f{i}, 16\n" for i in range(len(names))))
        path = sh.compile(file, "-shared", "-nostdlib", "app.s")
        (sh.folder / "names").write_bytes(
            b"".join(b"f%d %s\n" % (i, name) for i, name in enumerate(names)))
        sh.run(need("objcopy"), "--redefine-syms=names", path)
        first = START + (sh.folder / file).read_bytes().index(MARK.encode()) + len(MARK)
        self.addresses = {name: first + 16 * i + 8 for i, name in enumerate(names)}
        self.comm(1, "app")
        self.mmap(1, path, START, START)

    def stack(self, names, period=MILLISECOND, **options):
        ip, *callers = (self.addresses[name] for name in reversed(names))
        self.sample(ip=ip, callers=callers, period=period, **options)


def program(sh, stacks, **options):
    script = Program(sh, sorted(set(" ".join(stacks).encode().split())), **options)
    for stack, times in stacks.items():
        script.stack(stack.encode().split(), times=times)
    return script


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium = Chromium(need("chromium"), tmp_path_factory.mktemp("chromium"))
    try:
        chromium.attach()
        yield chromium
    finally:
        chromium.close()


@pytest.fixture
def show(sh, browser):
    """Exports and opens a page, which must ask for nothing else and raise no error."""
    path = sh.folder / "perf.html"

    def export_and_open(*argv, **options):
        sh.pmt("export", *argv)
        browser.open(path, **options)
        return browser

    yield export_and_open
    asked = {each["request"]["url"] for each in browser.reported("Network.requestWillBeSent")}
    assert asked - {"data:,"} == {path.as_uri()}
    assert browser.reported("Runtime.exceptionThrown") == []
    assert "error" not in [each["entry"]["level"] for each in browser.reported("Log.entryAdded")]


def point(page, depth, across):
    """The middle of a row, at a fraction of the graph's width."""
    left, top, width, row = page.value(
        "(box => [box.x, box.y, box.width, ROW_PIXELS])(canvas.getBoundingClientRect())")
    return left + across * width, top + (depth + 0.5) * row


def tooltip(page, depth, across):
    page.hover(*point(page, depth, across))
    return page.text("#tooltip").splitlines()


def pixel(page, depth, across):
    return page.value(f"[...graph.context.getImageData({across} * canvas.width, "
                      f"{depth} * ROW_PIXELS + 1, 1, 1).data]")[:3]


def table(page):
    return [line.split("\t") for line in page.text("#rows").splitlines()]


def choose(page, menu, index):
    page.value(f"{menu}.selectedIndex = {index}; {menu}.dispatchEvent(new Event('change'))")


def svg_boxes(sh, *argv):
    """The document, and (lines of the tooltip, rect) for each box."""
    root = ElementTree.fromstring(sh.pmt("export", "--format", "svg", *argv).stdout)
    return root, [(box.find(f"{SVG}title").text.splitlines(), box.find(f"{SVG}rect"))
                  for box in root.find(f"{SVG}g[@id='boxes']")]


def test_a_click_zooms_and_there_are_ways_back(sh, show):
    program(sh, STACKS).save(sh)
    page = show()
    assert tooltip(page, 2, 0.7) == ["parse", "app", "Total 40.00% · 400.00 ms · 400 samples",
                                     "Self 10.00% · 100.00 ms · 100 samples"]
    page.click(*point(page, 2, 0.7))
    assert [tooltip(page, depth, 0.1)[0] for depth in range(4)] == ["all", "main", "parse", "lex"]
    page.click(*point(page, 3, 0.1))
    assert page.text("#focus").startswith("lex: 30.00%")
    page.value("new Promise(go => { addEventListener('popstate', () => go()); history.back() })")
    assert page.text("#focus").startswith("parse: 40.00%")
    page.press("Escape")
    assert tooltip(page, 2, 0.1)[0] == "emit"
    page.press("ArrowDown", "ArrowDown", "ArrowRight", "Enter")
    assert tooltip(page, 2, 0.1)[0] == "parse"


@pytest.mark.parametrize("query, outcome", [
    ("LEX", "50.00% matched"), ("emit", "60.00% matched"), ("/^(lex|parse)$/", "60.00% matched"),
    ("e.it", "No match"), ("/(/", "Invalid regular expression")])
def test_search_counts_each_stack_once(sh, show, query, outcome):
    program(sh, STACKS).save(sh)
    page = show()
    before = pixel(page, 3, 0.5), pixel(page, 1, 0.5)
    page.press("/", *query)
    assert page.text("#matched").startswith(outcome)
    assert (pixel(page, 3, 0.5) != before[0]) == ("lex" in query.lower())
    assert pixel(page, 1, 0.5) == before[1]


def test_table_inversion_threads_events_and_notes(sh, show):
    script = program(sh, STACKS, events=(CPU_CLOCK, PAGE_FAULTS))
    script.comm(1, "aide", tid=2)
    script.stack([b"main", b"parse"], tid=2, times=1000)
    script.stack([b"emit"], event=1)
    script.lost(70)
    script.save(sh)
    page = show(scheme="dark")
    assert "lost" in page.text("#notes") and page.value("view.dark")
    assert table(page)[0] == ["55.00%", "70.00%", "parse", "app"]
    assert page.text("#thread").splitlines() == ["All threads", "app 1 · 50.00%", "aide 2 · 50.00%"]
    choose(page, "threadMenu", 1)
    page.value("document.querySelectorAll('th button')[1].click()")
    assert [row[:3] for row in table(page)] == [
        ["0.00%", "100.00%", "main"], ["40.00%", "60.00%", "emit"], ["50.00%", "50.00%", "lex"],
        ["10.00%", "40.00%", "parse"]]
    page.press("i")
    assert [tooltip(page, depth, 0.1)[0] for depth in (1, 2, 3)] == ["lex", "parse", "main"]
    choose(page, "eventMenu", 1)
    assert page.text("#focus") == "all: 100.00% · 1,000,000 · 1 sample"


def test_a_base_colours_by_change_across_a_renamed_binary(sh, show):
    program(sh, {"main up": 100, "main down": 600, "main same": 210, "main gone": 90},
            file="old").save(sh, "old.data")
    program(sh, {"main up": 500, "main down": 300, "main same": 200}).save(sh)
    page = show("--base", "old.data")
    _, boxes = svg_boxes(sh, "--base", "old.data")
    drawn = [list(bytes.fromhex(rect.get("fill")[1:])) for _, rect in boxes[2:]]
    for up, down, same in [pixel(page, 2, across) for across in (0.3, 0.7, 0.9)], drawn:
        assert up[0] > up[2] + 50 and down[2] > down[0] + 50 and max(same) - min(same) < 10
    assert {row[4]: row[1] for row in table(page)} == {
        "up": "+400.00 ms", "down": "−300.00 ms", "same": "~ −10.00 ms", "gone": "−90.00 ms",
        "main": "~ +0 ns"}
    assert boxes[4][0][-1].endswith("was 210.00 ms, within sampling noise")


def test_names_stay_text(sh, show):
    script = Program(sh, list(AWKWARD))
    script.stack(list(AWKWARD))
    script.comm(1, "</script>", tid=2)
    script.stack(list(AWKWARD), tid=2)
    script.save(sh)
    shown, title = [text or name.decode() for name, text in AWKWARD.items()], "</title><b>&\uffff"
    page = show("--title", title)
    assert [tooltip(page, depth + 1, 0.5)[0] for depth in range(len(shown))] == shown
    assert sorted(row[2] for row in table(page)) == sorted(shown)
    assert page.text("#title") == title and "</script> 2" in page.text("#thread")
    root, boxes = svg_boxes(sh, "--title", title)
    assert [lines[0] for lines, _ in boxes[1:]] == shown and title[:-1] in "".join(root.itertext())


@pytest.mark.parametrize("options, whole", [([], 1), (["--percentage", "relative"], 0.4)])
def test_shares_under_a_filter_are_those_of_the_report(sh, show, options, whole):
    program(sh, STACKS).save(sh)
    page = show("-S", "parse", *options)
    assert ("of the whole" in page.text("#notes")) == (whole == 1)
    assert page.text("#focus").startswith(f"all: {40 / whole:.2f}%")
    assert table(page)[0] == [f"{30 / whole:.2f}%", f"{30 / whole:.2f}%", "lex", "app"]
    assert tooltip(page, 3, 0.1)[2].startswith(f"Total {30 / whole:.2f}%")
    page.press("/", *"lex")
    assert page.text("#matched") == f"{30 / whole:.2f}% matched"


def test_many_distinct_stacks_add_up(sh, show):
    names, dice = [b"function_%d" % i for i in range(2000)], random.Random(1)
    script = Program(sh, names)
    for i in range(100000):
        script.stack([names[i % 10], names[i // 10 % 100], names[i // 1000],
                      *dice.choices(names[100:], k=5)])
    script.save(sh)
    page = show()
    assert page.text("#focus") == "all: 100.00% · 100.00 s · 100,000 samples"
    page.click(*point(page, 1, 0.05))
    assert page.text("#focus").endswith(" 10,000 samples")
    assert (sh.folder / "perf.html").stat().st_size < 5e6


def test_svg_widths_match_the_report(sh, bare_libc):
    sh.pmt("record", "-g", "-e", "cpu-clock", sh.workload("split"), "10")
    event, = sh.report("--sort", "sym")["events"]
    _, ((_, whole), *boxes) = svg_boxes(sh)
    rows = [row for row in event["rows"] if row["children_percent"] > 5]
    assert len(rows) > 2
    for row in rows:
        name = row["symbol"].removesuffix(" (inlined)")
        width = sum(float(rect.get("width")) for lines, rect in boxes if lines[0] == name)
        assert 100 * width / float(whole.get("width")) == \
            pytest.approx(row["children_percent"], abs=0.1), name


@pytest.mark.parametrize("kind", ["html", "svg"])
def test_output_repeats_exactly_and_holds_the_notes(sh, kind):
    script = program(sh, STACKS)
    script.lost(70)
    script.save(sh)
    first, second = (sh.pmt("export", "--format", kind) for _ in range(2))
    assert first.stdout == second.stdout
    assert first.stderr.splitlines()[0].removeprefix("note: ") in first.stdout


@pytest.mark.parametrize("old_period_ms, is_noise", [(1, False), (50, True)])
def test_every_view_judges_noise_alike(sh, show, old_period_ms, is_noise):
    """40 ms of new work is certain after a fine recording; a coarse one could have missed it."""
    old = Program(sh, [b"main", b"extra"])
    old.stack([b"main"], period=old_period_ms * MILLISECOND, times=1000 // old_period_ms)
    old.save(sh, "old")
    new = Program(sh, [b"main", b"extra"])
    new.stack([b"main"], times=60)
    new.stack([b"extra"], times=40)
    new.save(sh)
    rows = json.loads(sh.pmt("diff", "--json", "old").stdout)["events"][0]["rows"]
    assert [row["noise"] for row in rows if row["symbol"] == "extra"] == [is_noise]
    [lines] = [lines for lines, _ in svg_boxes(sh, "--base", "old")[1] if lines[0] == "extra"]
    assert ("within sampling noise" in lines[-1]) == is_noise
    lines = tooltip(show("--base", "old"), 1, 0.9)
    assert lines[0] == "extra" and ("within sampling noise" in lines[-1]) == is_noise


def test_runs_are_averaged_and_judged_as_in_diff(sh, show):
    """`steady` rises in the thread "app" only, and `erratic` by less than it varies."""
    names, argv = [b"main", b"steady", b"erratic"], []
    for name, steady, erratic in (("old0", 300, 100), ("old1", 310, 300), ("new0", 600, 400),
                                  ("new1", 610, 200), ("new2", 620, 330)):
        script = Program(sh, names, file=f"{name}.so")
        script.comm(1, "aide", tid=2)
        script.stack([b"main", b"steady"], times=steady)
        script.stack([b"main", b"erratic"], times=erratic)
        script.stack([b"main", b"steady"], times=50, tid=2)
        script.save(sh, name)
        argv += ["--base"] * name.startswith("old") + [name]
    rows = json.loads(sh.pmt("diff", "--json", *argv).stdout)["events"][0]["rows"]
    assert {row["symbol"]: row["noise"] for row in rows} == {"steady": False, "erratic": True}

    root, boxes = svg_boxes(sh, *argv)
    assert "means of 2 old and 3 new runs" in "".join(root.itertext())
    assert [lines[-1] for lines, _ in boxes[2:]] == [
        "68.04%, 660.00 ms, 1,980 samples in 3 runs; was 355.00 ms",
        "31.96%, 310.00 ms, 930 samples in 3 runs; was 200.00 ms, within the noise between runs"]
    assert svg_boxes(sh, "--sum", *argv)[1][3][0][-1].endswith("930 samples; was 400.00 ms")

    page = show(*argv)
    assert "means of 2 old and 3 new runs" in page.text("#summary")
    assert {row[4]: row[1] for row in table(page)} == {
        "steady": "+305.00 ms", "erratic": "~ +110.00 ms", "main": "~ +0 ns"}
    for depth in 2, 1:
        assert [tooltip(page, depth, across)[-1] for across in (0.1, 0.9)] == [
            "Change +305.00 ms from 355.00 ms",
            "Change +110.00 ms from 200.00 ms, within the noise between runs"]
        page.press("i")
    for index, change in (1, "+305.00 ms"), (2, "~ +0 ns"):
        choose(page, "threadMenu", index)
        assert [row[1] for row in table(page) if row[4] == "steady"] == [change]


def test_folded_stacks_and_pprof_hold_both_means(sh):
    for name, up in ("old0", 100), ("old1", 103), ("new0", 400), ("new1", 401):
        stacks = {"main up.isra.0" if name == "new1" else "main up": up, "main same": 50}
        program(sh, {**stacks, "main": 4 * (name == "old0")}, file=f"{name}.so").save(sh, name)
    argv = "--base", "old0", "--base", "old1", "new0", "new1"
    folded = sh.pmt("export", "--format", "folded", *argv)
    assert "means of 2 old and 2 new runs" in folded.stderr
    assert sorted(folded.stdout.splitlines()) == [
        "app;main 2000000 0", "app;main;same 50000000 50000000", "app;main;up 101500000 400500000"]
    sh.pmt("export", "-o", "change.pprof", *argv)
    top = need("go"), "tool", "pprof", "-symbolize=none", "-top", "-unit=ms"
    every, clear = (sh.run(*top, *options, "change.pprof").stdout
                    for options in ([], ["-tagignore=noise=true"]))
    assert "of 153.50ms total" in every and re.search(r"^ +-2ms .* main$", every, re.M)
    assert re.search(r"^ +299ms .* up$", clear, re.M) and "-2ms" not in clear


def test_a_base_must_have_the_event_with_or_without_the_kernel(sh):
    for name, event, flags in ("all", CPU_CLOCK, 0), ("user", CPU_CLOCK, EXCLUDE_KERNEL), (
            "faults", PAGE_FAULTS, 0):
        script = Script(event, flags=flags)
        script.sample()
        script.save(sh, name)
    for old, new, side in ("all", "user", "old"), ("user", "all", "new"):
        notes = sh.pmt("export", "--format", "svg", "--base", old, new).stderr
        assert f"only the {side} recording of cpu-clock includes the kernel" in notes
    refusal = sh.pmt("export", "--format", "svg", "--base", "faults", "all", status=1).stderr
    assert "cpu-clock cannot be compared with its events: page-faults" in refusal


def test_the_svg_says_what_it_leaves_out(sh):
    name = "long" * 100
    program(sh, {f"main {name}": 9000, "main rare": 1}, events=(PAGE_FAULTS,)).save(sh)
    root, boxes = svg_boxes(sh)
    assert [lines[0] for lines, _ in boxes] == ["all", "main", name]
    assert boxes[-1][0][-1] == "99.99%, 9,000,000,000, 9,000 samples"
    texts = [text.text for text in root.iter(f"{SVG}text")]
    assert "note: boxes too narrow to see are left out" in texts
    assert texts[-1].endswith("...") and name.startswith(texts[-1][:-3])
