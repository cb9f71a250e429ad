"""On a hybrid CPU, one name is an event on each PMU, and the views add them up."""
import collections
import json
import re
import struct

import pytest

from harness import shared
from metric_machines import BIG_CPU, SMALL_CPU, alder_lake, big_little
from pmu import on_cpu
from screen import Screen
from scripted import CPU_CLOCK, Script, padded
from test_flame import Program

HARDWARE, SOFTWARE, RAW = 0, 1, 4
ATOM, CORE = (HARDWARE, 10 << 32), (HARDWARE, 4 << 32)
INTEL = {"cpu_atom/cycles/": ATOM, "cpu_core/cycles/": CORE}


def string(text):
    return struct.pack("<I", len(padded(text))) + padded(text)


def save(sh, events, name="perf.data", scale=1, cpus=None):
    """A stream as perf writes it. The first event has 1 sample, in `small`, and the second 9."""
    events = list(events.items()) if isinstance(events, dict) else events
    script = Program(sh, [b"main", b"small", b"big"], events=[CPU_CLOCK] * len(events))
    script.stack([b"main", b"small"], period=100, cpu=1)
    script.stack([b"main", b"big"], period=100 * scale, times=9, event=1 % len(events))
    head, names = Script(), struct.pack("<QII", 12, len(events), len(script.attrs[0]))
    for i, (text, (kind, config)) in enumerate(events):
        attr = struct.pack("<IIQ", kind, len(script.attrs[i]), config) + script.attrs[i][16:]
        head.add(64, 0, attr + struct.pack("<Q", i + 1))
        names += attr + struct.pack("<I", 1) + string(text) + struct.pack("<Q", i + 1)
    head.add(80, 0, names)
    if cpus:
        head.add(80, 0, struct.pack("<QI", 30, len(cpus)) +
                 b"".join(string(pmu) + string(cpus[pmu]) for pmu in cpus))
    (sh.folder / name).write_bytes(
        b"PERFILE2" + struct.pack("<Q", 16) + b"".join(head.records + script.records))


def folded(sh, *argv):
    lines = sh.pmt("export", "--format", "folded", *argv).stdout.splitlines()
    leaves = collections.Counter()
    for stack, period in (line.rsplit(" ", 1) for line in lines):
        leaves[stack.split(";")[-1]] += int(period)
    return leaves


@pytest.mark.parametrize("small, big, joined", [
    (("cpu_atom/cycles/", ATOM), ("cpu_core/cycles/", CORE), "cycles"),
    (("cpu_atom/cycles/Pu", ATOM), ("cpu_core/cycles/Pu", CORE), "cycles:Pu"),
    (("cpu_atom/cycles:ppp/", ATOM), ("cpu_core/cycles:ppp/", CORE), "cycles:ppp"),
    (("cpu_atom/cycles,period=9/", (10, 0x3c)), ("cpu_core/cycles,period=9/", (RAW, 0x3c)),
     "cycles,period=9"),
    (("armv8_cortex_a55/cycles/u", (8, 0x11)), ("armv9_cortex_x2/cycles/u", (9, 0x11)), "cycles:u"),
    (("apple_icestorm_pmu/cycles/", (8, 2)), ("apple_firestorm_pmu/cycles/", (9, 2)), "cycles"),
    (("cycles:P", ATOM), ("cycles:P", CORE), "cycles:P"),
    (("", ATOM), ("", CORE), "cycles"),
])
def test_the_parts_are_one_event(sh, small, big, joined):
    save(sh, [small, big])
    text = sh.pmt("report", "--sort", "sym").stdout
    assert text.startswith(f"{joined}: 10 samples, 1,000 events, 90.0% on ")
    assert re.findall(r"([\d.]+)% +[\d.]+% +(\w+)", text) == [
        ("90.00", "big"), ("10.00", "small"), ("0.00", "main")]
    assert folded(sh) == folded(sh, "-e", "cycles") == {"small": 100, "big": 900}
    assert [event["period"] for event in sh.report()["events"]] == [100, 900]


@pytest.mark.parametrize("events", [
    {"cpu_atom/cycles/": ATOM, "cpu_core/instructions/": (HARDWARE, 4 << 32 | 1)},
    {"cpu_atom/cycles/u": ATOM, "cpu_core/cycles/k": CORE},
    {"uncore_imc_0/reads/": (12, 1), "uncore_cha_0/reads/": (13, 1)},
    [("cpu_core/cycles/", CORE)] * 2,
])
def test_other_events_stay_apart(sh, events):
    save(sh, events)
    assert re.findall(r": (\d+) sample", sh.pmt("report").stdout) == ["1", "9"]


def test_a_part_can_be_chosen(sh):
    save(sh, {name + "u": attr for name, attr in INTEL.items()})
    for name in "cpu_core/cycles/u", "cpu_core/cycles/", "CPU_CORE/cycles:u/":
        assert folded(sh, "-e", name) == {"big": 900}
    assert folded(sh, "-e", "cpu_atom/cycles/") == folded(sh, "--cputype", "atom") == {"small": 100}
    assert folded(sh, "--cputype", "cpu_core,atom") == {"small": 100, "big": 900}
    assert sh.pmt("script", "--cputype", "cpu_atom", "-F", "event").stdout.split() == \
        ["cpu_atom/cycles/u:"]
    assert "did you mean 'atom'" in sh.pmt("report", "--cputype", "atmo").stderr
    assert re.search(r"90.00% +cpu_core\n *10.00% +cpu_atom",
                     sh.pmt("report", "--sort", "cputype").stdout)


def test_a_clock_has_the_kind_of_its_cpu(sh):
    save(sh, {"cpu-clock": (SOFTWARE, CPU_CLOCK)}, cpus={"cpu_core": "0", "cpu_atom": "1-3"})
    assert [(row["cputype"], row["percent"]) for row in
            sh.report("--sort", "cputype")["events"][0]["rows"]] == [("cpu_core", 90),
                                                                     ("cpu_atom", 10)]
    save(sh, {"cpu-clock": (SOFTWARE, CPU_CLOCK)})
    for option in ["--sort", "cputype"], ["--cputype", "atom"]:
        assert "not of a hybrid CPU" in sh.pmt("report", *option).stderr


def test_annotate_diff_merge_and_flame_graphs(sh):
    save(sh, INTEL)
    save(sh, INTEL, "new.data", scale=2)
    (sh.folder / "perf.data").touch()  # the library was built again
    document = json.loads(sh.pmt("annotate", "--json").stdout)
    assert [(each["symbol"], each["percent"]) for each in document["functions"]] == \
        [("big", 90), ("small", 10)]
    event, = json.loads(sh.pmt("diff", "--json", "perf.data", "new.data").stdout)["events"]
    assert event["name"] == "cycles" and {row["symbol"] for row in event["rows"]} == \
        {"big", "small"}
    assert folded(sh, "perf.data", "new.data") == {"small": 200, "big": 2700}
    assert "90.00%, 900, 9 samples" in sh.pmt("export", "--format", "svg").stdout
    assert "1,800, 9 samples; was 900" in sh.pmt(
        "export", "--format", "svg", "-e", "cpu_core/cycles/", "--base", "perf.data",
        "new.data").stdout
    page = sh.pmt("export", "--format", "html").stdout
    data = json.loads(re.search(r'application/json">(.*?)</script>', page, re.S)[1])
    assert [(event["name"], event["period"]) for event in data["events"]] == [("cycles", 1000)]


def test_the_browser_shows_all_cores(sh):
    save(sh, INTEL)
    with Screen(sh.folder) as screen:
        screen.start(sh.pmt_path, "report")
        text = screen.wait_for("q quit")
        assert re.search(r"90.00% .* big\n.*10.00% .* small", text) and "(Tab)" not in text
        screen.send("S")
        screen.type("cputype")
        screen.wait_for(r"90.00% .*cpu_core\n.*10.00% .*cpu_atom")


@pytest.mark.parametrize("machine, big, small", [
    (alder_lake, "cpu_core", "cpu_atom"), (big_little, "armv8_cortex_a76", "armv8_cortex_a55")])
def test_record_and_top(sh, machine, big, small):
    env = machine(sh).env
    work = "; ".join(" ".join([*on_cpu(cpu), sh.workload("split"), amount])
                     for cpu, amount in [(BIG_CPU, "10"), (SMALL_CPU, "2")])
    sh.pmt("record", "-e", "cycles", "sh", "-c", work, env=env)
    parts = {event["name"].split("/")[0]: event for event in sh.report()["events"]}
    assert parts[big]["period"] > parts[small]["period"] > 0
    assert sum(folded(sh).values()) == parts[big]["period"] + parts[small]["period"]
    assert sum(folded(sh, "-e", f"{small}/cycles/").values()) == parts[small]["period"]

    shown = sh.pmt("top", "-d", "60", "--sort", "cputype", "sh", "-c", work, env=env).stdout
    assert len(re.findall("^cycles.*samples", shown, re.M)) == 1
    assert re.search(rf"% +{big}\n.*% +{small}\n", shown)

    sh.pmt("record", "-e", "cpu-clock", "sh", "-c", work, env=env)
    assert re.search(rf"% +{big}\n.*% +{small}\n", sh.pmt("report", "--sort", "cputype").stdout)
    assert f"# {small} cpu list : {SMALL_CPU}\n" in sh.perf("report", "--header-only", "-I").stdout


@pytest.mark.parametrize("name, period", [("hybrid-5.15.data", 7048948),
                                          ("buildid-mmap2-hybrid-6.18.data", 3486267024)])
def test_public_recordings(sh, name, period):
    path = shared(f"recordings/{name}")
    for choice in [], ["-e", "cycles"], ["-e", "cpu_core/cycles/"], ["--cputype", "core"]:
        lines = sh.pmt("export", "--format", "folded", *choice, path).stdout.splitlines()
        assert sum(int(line.split()[-1]) for line in lines) == period
    assert len(re.findall("^cycles:", sh.pmt("report", path).stdout, re.M)) == 1
