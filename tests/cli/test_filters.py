"""Filters, on a recording of ten samples: one each millisecond, with the periods 1, 2, 4..."""
import pytest

from scripted import CPU_CLOCK, Script


@pytest.fixture
def recorded(sh):
    script = Script(CPU_CLOCK)
    for pid, name in (1, "make"), (2, "cc1"):
        script.comm(pid, name, ms=0)
        script.mmap(pid, f"/nowhere/{name}.so", ms=0)
    for i in range(10):
        script.sample(pid=1 + i % 2, period=2 ** i, cpu=i % 3, ms=1000 + i)
    script.save(sh)
    return sh


def periods(document):
    event, = document["events"]
    return sum(row["period"] for row in event["rows"]), event["period"]


@pytest.mark.parametrize("options, shown, total", [
    (["--comms", "make"], 341, 1023),
    (["--comms", "c*,nothing"], 682, 1023),
    (["--comms", "make", "--percentage", "relative"], 341, 341),
    (["--dsos", "cc1.so"], 682, 1023),
    (["--dsos", "/nowhere/make.so"], 341, 1023),
    (["--pid", "2", "--sort", "dso"], 682, 1023),
    (["--tid", "1,2"], 1023, 1023),
    (["--cpu", "0"], 585, 585),
    (["--cpu", "1-2", "--pid", "1"], 276, 438),
    (["--time", "1.002,1.004"], 28, 28),
    (["--time", ",1.001 1.009,"], 515, 515),
    (["--time", "50%-100%"], 992, 992),
    (["--time", "50%/1"], 31, 31),
    (["--time", "7,8"], 0, 0),
])
def test_filters_keep_the_right_samples(recorded, options, shown, total):
    assert periods(recorded.report(*options)) == (shown, total)


def test_a_filter_says_what_it_hides_and_what_is_near(recorded):
    assert "keep 33.3% of cpu-clock" in recorded.pmt("report", "-c", "make").stderr
    assert "did you mean 'make'?" in recorded.pmt("report", "-c", "mkae").stderr


def test_symbols(sh):
    sh.pmt("record", "-e", "cpu-clock", sh.workload("split"), "10")
    rows = sh.report("--symbols", "thirty,t?n", "--sort", "sym")["events"][0]["rows"]
    assert [row["symbol"] for row in rows] == ["thirty", "ten"]


@pytest.mark.parametrize("options", [["--time", "5"], ["--time", "2,1"], ["--time", "10%/11"],
                                     ["--pid", "make"], ["--cpu", "x"]])
def test_bad_filters(recorded, options):
    assert "hint:" in recorded.pmt("report", *options, status=2).stderr


@pytest.mark.parametrize("option", ["--comms", "--dsos", "--symbols", "--pid", "--tid"])
@pytest.mark.parametrize("empty", ["", " ,"])
def test_an_empty_list_does_not_choose_everything(recorded, option, empty):
    assert f"{option} is empty" in recorded.pmt("report", option, empty, status=2).stderr


@pytest.mark.parametrize("command", [["report"], ["script"], ["export", "--format", "svg"],
                                     ["annotate"]])
@pytest.mark.parametrize("options, said", [
    (["--time", "4,5"], "they run from 1.000000 to 1.009000 s"),
    (["-C", "7"], "they are on CPUs 0-2"),
    (["-C", "1", "--time", "1.002,1.003"], "to 1.009000 s, and they are on CPUs 0-2")])
def test_times_and_cpus_without_samples_say_which_there_are(recorded, command, options, said):
    assert said in recorded.pmt(*command, *options, status=int(command == ["annotate"])).stderr


@pytest.mark.parametrize("name, start", [("X.HTML", b"<!DOCTYPE"), ("x.Svg", b"<?xml"),
                                         ("X.PB.GZ", b"\x1f\x8b"), ("X.TXT", b"make;")])
def test_an_extension_names_a_format_in_any_case(recorded, name, start):
    recorded.pmt("export", "-o", name)
    assert (recorded.folder / name).read_bytes().startswith(start)
