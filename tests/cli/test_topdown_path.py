"""`stat --topdown` on an imported tree of four levels: the path to the bottleneck, and --drill."""
import shlex

import pytest

from invented_cpu import CLOCKS, CODES, invented_cpu

FAR_TRIP = dict(fetch=10, wait=60, work=30, wait_data=45, wait_ports=15, near=5, far=38,
                far_queue=8, far_trip=30, fetch_jumps=9, divides=14, heavy=5)
RUN = "sh", "-c", "echo >> runs"


def machine(sh, **percent):
    pmu = invented_cpu(sh).count(1000, enabled=1000, running=1000, config=CLOCKS)
    for name, value in {**FAR_TRIP, **percent}.items():
        pmu.count(10 * value, enabled=1000, running=1000, config=CODES[name], hardware=1)
    return pmu


def nodes(pmu, *argv):
    rows = pmu.shell.counts("--topdown", *argv, "--", *RUN, env=pmu.env)
    return {row["metric"]: row for row in rows if "level" in row}


def path(rows):
    return [name for name, row in rows.items() if row.get("bottleneck")]


def runs(sh):
    return len((sh.folder / "runs").read_text())


def test_one_run_shows_the_children_of_each_node_on_the_path(sh):
    rows = nodes(machine(sh))
    assert path(rows) == ["wait", "wait_data", "far", "far_trip"]
    assert {name: row["metric-value"] for name, row in rows.items()} == pytest.approx(
        {name: value for name, value in FAR_TRIP.items()
         if name not in ("fetch_jumps", "divides", "heavy")})
    assert runs(sh) == 1


def test_the_answer_has_a_path_a_meaning_and_a_command_that_works(sh):
    pmu = machine(sh)
    lines = sh.pmt("stat", "--topdown", "true", env=pmu.env).stderr.splitlines()
    assert " Path: Wait > Wait data > Far > Far trip" in lines
    assert " Bottleneck: Far trip is about far_trip." in lines
    command, = (line.partition(": ")[2] for line in lines if "To find the code" in line)
    pmu.clear_log()
    sh.pmt(*shlex.split(command)[1:], env=pmu.env)
    assert {event.config for event in pmu.opened(hardware=1)} == {CODES["far_trip"]}


@pytest.mark.parametrize("percent, expected", [
    (dict(fetch=16, wait=19, work=65, fetch_jumps=12), ["fetch", "fetch_jumps"]),
    (dict(fetch=14, wait=19, work=67), []),
    (dict(wait_data=32, wait_ports=28), ["wait"]),  # within five points
    (dict(wait_data=27, wait_ports=33), ["wait", "wait_ports", "divides"]),
    (dict(far_trip=9), ["wait", "wait_data", "far"]),
])
def test_thresholds_choose_the_path(sh, percent, expected):
    assert path(nodes(machine(sh, **percent))) == expected


def test_a_mismeasured_node_is_marked_and_is_no_bottleneck(sh):
    rows = nodes(machine(sh, far_queue=106, near=104))
    assert [name for name, row in rows.items() if row.get("mismeasured")] == []
    rows = nodes(machine(sh, far_queue=106))
    assert [name for name, row in rows.items() if row.get("mismeasured")] == ["far_queue"]
    assert path(rows)[-1] == "far_trip"


def test_a_ratio_of_multiplexed_counts_is_marked(sh):
    pmu = invented_cpu(sh).count(250, enabled=1000, running=250, config=CLOCKS)
    pmu.count(60, enabled=1000, running=250, hardware=1)
    rows = nodes(pmu, "--td-level", "1")
    assert [(row["metric-value"], row["scaled"]) for row in rows.values()] == [(24, True)] * 3


def test_drill_runs_once_for_each_level_and_opens_only_the_path(sh):
    pmu = machine(sh)
    assert path(nodes(pmu, "--drill")) == ["wait", "wait_data", "far", "far_trip"]
    assert runs(sh) == 4  # the children of "work" fit beside those of "wait"
    events = [event for event in pmu.opened(hardware=1) if event.pid != 0]
    counted = {event.config for event in events if event.pid != events[0].pid}  # that is a trial
    assert counted == {CLOCKS, *CODES.values()} - {CODES["fetch_jumps"], CODES["divides"]}


def test_drill_stops_where_the_path_does(sh):
    assert path(nodes(machine(sh, wait_data=32, wait_ports=28), "--drill")) == ["wait"]
    assert runs(sh) == 2


def test_drill_multiplexes_nothing(sh):
    pmu = invented_cpu(sh).counters(5, pmu=4).rate(1, config=CLOCKS).rate(0.6, config=CODES["wait"])
    pmu.rate(0.4, config=CODES["wait_data"]).rate(0.01, hardware=1)
    assert {row.get("scaled") for row in nodes(pmu, "--drill").values()} == {None}
    assert {row.get("scaled") for row in nodes(pmu).values()} == {True}


def test_td_level_shows_every_node(sh):
    assert nodes(machine(sh), "--td-level", "4").keys() == CODES.keys()


def test_drill_counts_the_child_that_a_threshold_names(sh):
    pmu = machine(sh, fetch=14, wait=19, work=67, heavy=30)
    assert path(nodes(pmu, "--drill")) == path(nodes(pmu)) == ["work", "heavy"]
    assert "at this level" in sh.pmt("stat", "--td-level", "1", "true", env=pmu.env).stderr


def test_a_mismeasured_top_has_no_bottleneck(sh):
    pmu = machine(sh, fetch=140)
    assert path(nodes(pmu)) == []
    text = sh.pmt("stat", "--topdown", "true", env=pmu.env).stderr
    assert "does not add up" in text and "stands out" not in text


def test_csv_has_the_path_in_a_note(sh):
    text = sh.pmt("stat", "--topdown", "-x,", "true", env=machine(sh).env).stderr
    assert "wait > wait_data > far > far_trip" in text


@pytest.mark.parametrize("options", [("--topdown", "--drill"), ("-r", "3")])
def test_every_run_reads_the_same_input(sh, options):
    env = machine(sh).env
    (sh.folder / "input").write_text("1\n2\n")
    with (sh.folder / "input").open() as file:
        lines = sh.pmt("stat", *options, "wc", "-l", env=env, stdin=file).stdout.split()
    assert len(lines) >= 3 and set(lines) == {"2"}
    argv = sh.pmt_path, "stat", *options, "wc"
    piped = sh.run("sh", "-c", 'cat input | "$@"', "sh", *argv, env=env)
    assert "used up the pipe" in piped.stderr
