"""Filters match any frame in every command, and take each name as any view prints it."""
import json
import re

import pytest

from harness import ROOT
from scripted import CPU_CLOCK, Script
from test_flame import Program, program, svg_boxes

BLOCKED, PREEMPTED, CUT = 0xd01, 0xd02, 0xc01
LONG = b"store::Table<std::pair<int, std::vector<long> >, store::Hasher>::%s(char const*, int)"
FUNCTIONS = [
    b"plain", b"star*", b"starfish", b"a", b"b", b"a,b", b"f(char*)", b"f(char const*)",
    b"V::operator*(V)", b"V::operator+(V)", b"V::operator<(V)", b"V::operator,(V)", b"x[ab]?",
    b"xa1", b"main.(*T).Run", b"main.(*BigT).Run", b"JS:*fib a.js:1", b"JS:~fib a.js:1",
    b"Ljava/Map;::put", b"stub 12", b"open(", b"back\\slash*", b"red\x1b[31m,\xff", b"tab\there",
    "größe".encode(), LONG % b"insert_or_replace", LONG % b"erase"]


class Named(Script):
    """One sample for each name, in generated code. Its period is a bit that no other has."""

    def __init__(self, sh, names):
        super().__init__(CPU_CLOCK, stacks=True)
        script = Program(sh, [b"placeholder%02d" % i + b"_" * len(name)
                              for i, name in enumerate(names)] + [b"root"])
        library, self.names = sh.folder / "app", names
        content = library.read_bytes()
        for name, placeholder in zip(names, script.addresses):
            content = content.replace(placeholder, name.ljust(len(placeholder), b"\0"))
        library.write_bytes(content)
        self.records, self.ms = script.records, script.ms
        *self.addresses, self.root = script.addresses.values()
        for i, address in enumerate(self.addresses):
            self.sample(ip=address, callers=[self.root], period=1 << i)


@pytest.fixture
def named(sh):
    script, bit = Named(sh, FUNCTIONS), 1 << len(FUNCTIONS)
    script.mmap(1, "/nowhere/lib,[1]*.so", start=0x900000)
    script.mmap(1, "/nowhere/lib,[1]x.so", start=0xa00000)
    for ip, callers in [(BLOCKED, [script.root]), (PREEMPTED, [script.root]), (0x900010, []),
                        (0xa00010, []), (script.root, [CUT])]:
        script.sample(ip=ip, callers=callers, period=bit)
        bit *= 2
    script.save(sh)
    return sh


def folded(sh, *argv):
    lines = sh.pmt("export", "--format", "folded", *argv).stdout.splitlines()
    return [(stack.split(";"), int(period))
            for stack, period in (line.rsplit(" ", 1) for line in lines)]


def kept(sh, *argv):
    """The periods that the filter keeps, on which the commands must agree."""
    document = sh.report("--sort", "cpu", *argv)
    period = sum(row["period"] for row in document["events"][0]["rows"])
    assert not [note for note in document["warnings"] if "no sample is" in note]
    assert sum(map(int, sh.pmt("script", "-F", "period", *argv).stdout.split())) == period
    assert sum(period for _, period in folded(sh, *argv)) == period
    return period


def holders(sh):
    """For each frame of the folded stacks, the periods of those that hold it."""
    stacks = folded(sh)
    return {name: sum(period for frames, period in stacks if name in frames[1:])
            for frames, _ in stacks for name in frames[1:]}


def test_each_folded_frame_selects_its_stacks(named):
    names = holders(named)
    assert len(names) == len(FUNCTIONS) + 6
    for name, period in names.items():
        assert kept(named, "-S", name) == period, name


@pytest.mark.parametrize("key, field, option", [("sym", "symbol", "-S"), ("dso", "dso", "-d")])
def test_each_row_selects_itself(named, key, field, option):
    text = named.pmt("report", "--sort", key).stdout
    printed = re.findall(r"^ *[\d.]+% +[\d.]+%  (.*)$", text, re.M)
    rows = named.report("--sort", key)["events"][0]["rows"]
    assert len(rows) == len(printed) > 4
    for row, shown in zip(rows, printed):
        for name in {row[field], shown}:
            assert named.report("--sort", key, option, name)["events"][0]["rows"] == [row], name


def test_names_go_together_in_a_list(named):
    names = holders(named)
    chosen = ["V::operator<(V)", "a,b", "V::operator,(V)", "open(", "[off-cpu]", "star*"]
    for separator in ",", ", ", "\r\n":
        assert kept(named, "-S", separator.join(chosen)) == sum(names[name] for name in chosen)
    assert kept(named, "-S", "b,a") == names["a"] + names["b"]


@pytest.mark.parametrize("glob, matched", [
    ("sta*", ["star*", "starfish"]), ("x[ab]*", ["xa1"]), ("f", ["f(char*)", "f(char const*)"]),
    ("*(char*)", ["f(char*)"]), ("plain+0x8", ["plain"]),
    ("[unknown in *]", ["[unknown in lib,[1]*.so]", "[unknown in lib,[1]x.so]"]),
    ("[unknown]", ["[unknown in lib,[1]*.so]", "[unknown in lib,[1]x.so]"])])
def test_globs_and_short_forms(named, glob, matched):
    names = holders(named)
    expected = sum(names[name] for name in matched) + (glob == "x[ab]*") * names["x[ab]?"]
    assert kept(named, "-S", glob) == expected


@pytest.mark.parametrize("columns", [34, 42, 50, 60, 72, 90])
def test_a_shortened_name_selects_its_row(sh, columns):
    Named(sh, [b"plain", *FUNCTIONS[-2:]]).save(sh)
    text = sh.on_terminal("report", "--stdio", "--sort", "sym", "--no-children", "-n",
                          "--show-total-period", columns=columns + 10)
    rows = re.findall(r"% +1 +([24]) +(?:#[#.]*  )?(.*?)\r?$", text, re.M)
    assert len(rows) == 2 and "..." in rows[0][1]
    for period, name in rows:
        assert kept(sh, "-S", name) & (int(period) | 1) == int(period), name


def test_commands(sh):
    script = Script(CPU_CLOCK)
    comms = [b"a", b"a,b", b"b", b"a(1)", b"w*", b"work", b" padded ", b"new\nline", b"[x]", b"s;t"]
    for i, comm in enumerate(comms):
        script.comm(i + 1, comm)
        script.sample(pid=i + 1, period=1 << i)
    script.save(sh)
    for frames, period in folded(sh):
        assert kept(sh, "-c", frames[0]) == period
    for row in sh.report("--sort", "comm")["events"][0]["rows"]:
        assert kept(sh, "-c", row["comm"]) == row["period"]


def test_an_inlined_function(sh):
    path = sh.compile("inlined", "-O2", "-g", ROOT / "tests/programs/inlined.c")
    sh.pmt("record", "-g", "-e", "cpu-clock", path)
    assert "inlined_leaf (inlined)" in sh.pmt("report").stdout
    period = holders(sh)["inlined_leaf"]
    assert kept(sh, "-S", "inlined_leaf (inlined)") == kept(sh, "-S", "inlined_leaf") == period
    rows = json.loads(sh.pmt("diff", "--json", "-S", "inlined_leaf", "perf.data",
                             "perf.data").stdout)["events"][0]["rows"]
    assert [row["symbol"] for row in rows] == ["outer"]


def test_the_name_that_diff_gives_to_a_copy(sh):
    Named(sh, [b"hash.constprop.0", b"hash.isra.1", b"hashed"]).save(sh)
    assert kept(sh, "-S", "hash") == 3


STACKS = {"main parse lex": 3, "main parse": 1, "main emit lex": 2, "start": 4}


def test_a_caller_selects_in_every_command(sh):
    program(sh, STACKS).save(sh)
    for options in [], ["-d", "app"], ["--percentage", "relative"]:
        assert kept(sh, "-S", "parse", *options) == 4000000
    for options in ["-G"], ["--max-stack", "1"]:
        assert sh.pmt("script", "-S", "main", *options).stdout.count("cpu-clock") == 6
    document = json.loads(sh.pmt("annotate", "--json", "-S", "emit").stdout)
    assert [(each["symbol"], each["percent"]) for each in document["functions"]] == [("lex", 20)]
    assert "30.0% of cpu-clock is in code that the chosen code calls" in \
        sh.pmt("report", "--no-children", "-S", "parse").stderr
    assert "did you mean 'parse'" in sh.pmt("script", "-S", "lex,prase").stderr


@pytest.mark.parametrize("options, share", [
    (["-S", "parse"], 30), (["-S", "parse", "--percentage", "relative"], 75),
    (["-S", "parse,emit", "-c", "app"], 30), (["--time", "0%-50%"], 60)])
def test_every_view_has_one_base(sh, options, share):
    program(sh, STACKS).save(sh)
    graph = sh.pmt("report", "--children", "-g", "folded,caller", *options).stdout
    assert re.search(rf" {share}.00%  parse;lex\n", graph)
    assert ["lex", "app", f"{share}.00%, 3.00 ms, 3 samples"] in \
        [lines for lines, _ in svg_boxes(sh, *options)[1]]
    annotated = json.loads(sh.pmt("annotate", "--json", *options, "lex").stdout)
    lex, = annotated["functions"]
    assert lex["percent"] == pytest.approx(share * lex["samples"] / 3)


@pytest.mark.parametrize("format", ["folded", "pprof"])
def test_a_format_without_a_total_does_not_promise_shares_of_the_whole(sh, format):
    program(sh, STACKS).save(sh)
    assert "keep 40.0% of cpu-clock, and shares are of that part" in \
        sh.pmt("export", "--format", format, "-S", "parse").stderr
