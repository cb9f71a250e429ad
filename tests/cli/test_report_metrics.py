"""report --group, report -M, record -M and leader sampling, against known counts and perf."""
import csv
import errno
import re
import shutil
from pathlib import Path

import pytest

import vendor_files as vendor
from harness import need, shared
from metric_machines import alder_lake, amd, intel
from pmu import CACHE_MISSES, CYCLES, FORMAT_GROUP, INSTRUCTIONS, PAGE_FAULTS, Pmu, any_bit
from screen import Screen

PAGES = 3000
RATE = "rate=page-faults/cpu-clock"
APART = "cpu-clock,page-faults/period=1/"
GROUP = "{cpu-clock,page-faults}:S"
SAMPLE_READ = 1 << 4
OLD = Path(__file__).parent.parent / "data" / "version-1.data"


def record(sh, *options, threads=1, **settings):
    return sh.pmt("record", *options, "--", sh.workload("phases"), str(PAGES), str(threads),
                  **settings)


def record_leader(sh, *options, **settings):
    result = record(sh, "-v", *options, **settings)
    if "read by its leader" not in result.stderr:
        pytest.skip("this kernel cannot read a group in the samples of inherited events")
    return result


def rows_of(document, key="symbol"):
    return {row[key]: row for row in document["events"][0]["rows"]}


def rows(sh, *options):
    return rows_of(sh.report("--sort", "sym", *options))


def warnings(sh, *options):
    return "\n".join(sh.report(*options)["warnings"])


def refusal(sh, *options):
    result = sh.pmt("report", *options, status=1)
    assert not result.stdout
    return result.stderr


def perf_shares(sh):
    text = sh.perf("report", "--group", "--stdio", "--sort", "sym").stdout
    return {name: [float(share) for share in re.findall(r"([\d.]+)%", shares)][:2]
            for shares, name in re.findall(r"(?m)^((?: +[\d.]+%)+) +\[\.\] (\w+)", text)}


def test_a_metric_comes_from_the_periods_of_its_row(sh):
    record(sh, "-e", APART)
    document = sh.report("--sort", "sym", "-M", RATE, "-M", "twice=2*rate,n=faults")
    found = rows_of(document)
    periods = found["faulting"]["periods"]
    rate = PAGES / (periods["cpu-clock"] / 1e6)
    assert periods["page-faults/period=1/"] == PAGES
    assert found["faulting"]["metrics"] == pytest.approx(dict(rate=rate, twice=2 * rate, n=PAGES))
    assert found["spinning"]["metrics"] == dict(rate=0, twice=0, n=0)
    clock, faults = document["events"]
    assert not faults["rows"]
    assert document["metrics"][0]["value"] == pytest.approx(
        faults["period"] / (clock["period"] / 1e6))


@pytest.mark.parametrize("options", [
    ["--sort", "sym"], ["--sort", "dso,tid"], ["--sort", "srcline"], ["--sort", "cpu"],
    ["--sort", "sym", "--dsos", "phases"], ["--sort", "sym", "--time", "0%-40%"]])
def test_a_group_has_the_rows_of_each_event(sh, options):
    def key(row):
        return tuple(row.get(field) for field in ("symbol", "dso", "tid", "srcline", "cpu"))

    record(sh, "-e", APART, threads=2)
    joined = sh.report("--group", *options)["events"][0]["rows"]
    for event in sh.report(*options)["events"]:
        name = event["name"]
        assert {key(row): row["periods"][name] for row in joined if row["periods"][name]} == {
            key(row): row["period"] for row in event["rows"]}


def test_a_blank_says_why(sh):
    record(sh, "-e", APART)
    document = sh.report("--sort", "sym", "-M", RATE + ",cost=cpu-clock/page-faults")
    for row in document["events"][0]["rows"]:
        assert (row["metrics"]["rate"] is None) == (row["samples"] < 20)
    assert rows_of(document)["spinning"]["metrics"]["cost"] is None
    said = "\n".join(document["warnings"])
    assert "fewer than 20 samples" in said and "cost is blank where it divides by 0" in said


def test_text_and_csv_agree_with_json(sh):
    record(sh, "-e", APART)
    options = "--sort", "sym", "-M", RATE
    expected = rows(sh, "-M", RATE)
    rate = expected["faulting"]["metrics"]["rate"]
    text = sh.pmt("report", *options).stdout
    assert re.search(r"cpu-clock +page-faults/period=1/ +rate +Symbol", text)
    assert re.search(rf"% +{rate:,.2f} +faulting", text)
    lines = sh.pmt("report", "-t,", *options).stdout.splitlines()
    table = {row["symbol"]: row for row in csv.DictReader(x for x in lines if x[0] != "#")}
    assert table.keys() == expected.keys()
    assert float(table["faulting"]["rate"]) == pytest.approx(rate, abs=1e-5)
    assert table["faulting"]["period:page-faults/period=1/"] == str(PAGES)
    lines = sh.pmt("report", "-t,", "--sort", "sym").stdout.splitlines()
    assert [row["period"] for row in csv.DictReader(x for x in lines if x[0] != "#")
            if (row["event"], row["symbol"]) == ("page-faults/period=1/", "faulting")] == ["3000"]


def test_a_limit_keeps_rows_that_are_hot_in_any_event(sh):
    record(sh, "-e", "page-faults/period=1/,cpu-clock")
    assert {"faulting", "spinning"} <= rows(sh, "--group", "--percent-limit", "10").keys()


def test_children(sh):
    record(sh, "--call-graph", "dwarf,1024", "-e", APART)
    both = rows(sh, "--children", "-M", RATE)["both"]
    totals = both["children_periods"]
    # On a busy machine, some faults of the burst are kept without their stacks.
    below = [sample for sample in sh.pmt("script").stdout.split("\n\n")
             if "page-faults" in sample and " both" in sample]
    assert PAGES / 10 < totals["page-faults/period=1/"] == len(below) < PAGES + 10
    assert both["metrics"]["rate"] == pytest.approx(
        totals["page-faults/period=1/"] / (totals["cpu-clock"] / 1e6))
    assert rows(sh, "-M", RATE)["both"]["metrics"]["rate"] is None
    assert "start_thread" in sh.pmt("report", "-g", "-M", RATE).stdout


def test_the_browser(sh):
    record(sh, "-g", "-e", "page-faults/period=1/,cpu-clock")
    with Screen(sh.folder) as screen:
        screen.start(sh.pmt_path, "report", "--sort", "sym", "-M", RATE)
        screen.wait_for(r"(?s)rate: [\d.,]+ overall.*period=1/ +cpu-clock +rate.*\d +faulting")
        for keys, pattern in [(["/", "spinning", "Enter", "Enter"], "first event has no samples"),
                              (["Tab"], r"cpu-clock +page-faults/period=1/ +rate"),
                              (["Enter"], "callers"), (["d"], "zoom: module phases"),
                              (["s"], "includes all that it calls"), (["t"], "Zoom to a thread"),
                              (["Enter"], r"(?s)zoom: thread.* 0.00 +spinning")]:
            screen.send(*keys)
            screen.wait_for(pattern)
        screen.send("q")
        assert screen.wait_for_shell() == 0


def test_errors(sh):
    record(sh, "-e", "cpu-clock,page-faults:u,page-faults:k")
    said = refusal(sh, "-M", "ipc")
    assert "no event 'instructions'" in said and "pmt record -M ipc" in said
    assert "may be the recording's" in refusal(sh, "-M", RATE)
    assert "did you mean 'ipc'" in refusal(sh, "-M", "icp")
    assert "#elapsed" in refusal(sh, "-M", "x=cpu-clock/#elapsed")
    assert "does not hold" in refusal(sh, "-M", "x=cpu-clock/#smt_on")
    assert "twice" in refusal(sh, "-M", "x=1,x=2")
    for bad in "", "x=", "x=(1", "x y", "x=x", "x=" + "(" * 999:
        refusal(sh, "-M", bad)
    assert rows(sh, "-M", "x=page-faults:u")["faulting"]["metrics"]["x"] > 0


def test_events_of_different_modes_get_a_note(sh):
    record(sh, "-e", "cpu-clock:u,page-faults:uk")
    assert "different modes" in warnings(sh, "-M", RATE)


def test_a_substitute_is_not_the_event(sh):
    pmu = Pmu(sh).no_pmu()
    record(sh, "-e", "{cycles,page-faults}:S", env=pmu.env)
    assert "in place of cycles" in refusal(sh, "-M", "x=page-faults/cycles")
    said = record(sh, "-M", "ipc", env=pmu.env, status=125).stderr
    assert "cannot open 'cycles'" in said and "--simulate" not in said


def test_merged_recordings(sh):
    record(sh, "-e", APART)
    shutil.copy(sh.folder / "perf.data", sh.folder / "copy.data")
    record(sh, "-e", "cpu-clock", "-o", "clock.data")
    assert rows(sh, "-M", RATE, "perf.data", "copy.data")["faulting"]["metrics"] == rows(
        sh, "-M", RATE)["faulting"]["metrics"]
    assert "different recordings" in warnings(sh, "-M", RATE, "perf.data", "clock.data")


def test_an_old_recording(sh):
    row = rows(sh, "--group", str(OLD))["sixty"]
    assert row["periods"] == {"cpu-clock:u": row["period"]} and row["metrics"] == {}


@pytest.mark.parametrize("options", [["-e", GROUP], ["-g", "-e", GROUP]])
def test_leader_sampling_gives_each_thread_its_own_counts(sh, options):
    record_leader(sh, *options, threads=4)
    document = sh.report("--sort", "tid", "-M", RATE)
    assert [event["name"] for event in document["events"]] == ["cpu-clock", "page-faults"]
    for row in document["events"][0]["rows"][:4]:
        assert row["periods"]["page-faults"] == pytest.approx(PAGES, rel=0.05)
    assert document["events"][1]["period"] == pytest.approx(4 * PAGES, rel=0.02)
    found = rows(sh, "--children", "-M", RATE)
    assert found["faulting"]["metrics"]["rate"] > 20 * found["spinning"]["metrics"]["rate"]
    assert "blends" in warnings(sh, "--group")


@pytest.mark.parametrize("options", [[], ["-F", "2000"], ["-e", "cpu-clock"]])
def test_a_software_event_of_a_metric_samples_itself(sh, options):
    assert "by its leader" not in record(sh, "-v", *options, "-M", RATE).stderr
    found = rows(sh, "-M", RATE)
    periods = found["faulting"]["periods"]
    assert periods["page-faults"] == PAGES
    assert found["faulting"]["metrics"]["rate"] == pytest.approx(
        PAGES / (periods["cpu-clock"] / 1e6))
    assert found["spinning"]["metrics"]["rate"] == 0
    assert "blends" not in warnings(sh, "-M", RATE)


def test_a_software_event_stays_out_of_a_group(sh):
    metrics = "x=page-faults/task-clock,ipc"
    record_leader(sh, "-M", metrics, env=intel(sh, 60).env)
    periods = rows(sh, "-M", metrics)["faulting"]["periods"]
    assert list(periods) == ["cycles", "instructions", "task-clock", "page-faults"]
    assert periods["page-faults"] == PAGES
    assert "instructions and task-clock may be charged" in warnings(sh)


def test_every_view_of_code_notes_leader_sampling(sh):
    record_leader(sh, "-e", GROUP)
    for command in (["report"], ["annotate", "-e", "page-faults", "faulting"],
                    ["diff", "perf.data", "perf.data"], ["export", "-o", "out.svg"]):
        result = sh.pmt(*command)
        assert "page-faults may be charged to the wrong code" in result.stdout + result.stderr
    assert "blends" not in warnings(sh, "--sort", "tid")


@pytest.mark.parametrize("name, options", [
    ("context-switches", []), ("cpu-migrations", ["-e", "{cpu-clock,cpu-migrations}:S"]),
    ("mine", ["-e", "cpu-clock,context-switches/name=mine,period=1/"])])
def test_an_event_of_the_kernel_is_blank_without_privileges(user, name, options):
    metric = f"c={name}/cpu-clock"
    record(user, *(options or ["-M", metric]))
    document = user.report("--sort", "sym", "-M", metric)
    row = rows_of(document)["spinning"]
    assert row["metrics"]["c"] is None and document["metrics"][0]["value"] is None
    assert list(row["periods"].values())[1] is None
    assert "only in the kernel" in warnings(user, "--group")
    text = user.pmt("report", "--group", "--sort", "sym").stdout
    assert re.search(r"(?m)^.* spinning$", text)[0].count("%") == 1


def test_a_mismeasured_node_is_blank(sh):
    """Page faults stand in for cycles, so far more is retired than there are slots."""
    pmu = amd(sh, 0x19, 0x11).stand_in(PAGE_FAULTS, **CYCLES).stand_in(PAGE_FAULTS, config=0x76)
    record_leader(sh, "-c", "10", "-M", "retiring", env=pmu.env)
    document = sh.report("--sort", "sym", "-M", "retiring,x=retiring")
    values = rows_of(document)["faulting"]["metrics"]
    assert values["retiring"] is None and values["x"] > 1.05
    assert document["metrics"][0]["value"] is None
    assert "mismeasured" in "".join(document["warnings"])


def test_either_side_decides_a_condition(sh):
    record(sh, "-e", APART)
    none = "(cpu-clock / page-faults > 1)"
    metrics = f"a={none} or 1,b={none} and 0,c={none} and 1,d=page-faults * {none}"
    assert rows(sh, "-M", metrics)["spinning"]["metrics"] == dict(a=1, b=0, c=None, d=None)


def test_what_lost_samples_counted_goes_to_no_function(sh):
    """The workload stops the recorder for a while, so the ring overflows."""
    line = f"kill -STOP $PPID; (sleep 0.2; kill -CONT $PPID) & exec {sh.workload('phases')} 30000 0"
    said = sh.pmt("record", "-v", "-m", "1", "-e", GROUP, "sh", "-c", line).stderr
    if "read by its leader" not in said:
        pytest.skip("no leader sampling")
    assert "lost" in said
    periods = sh.pmt("script", "-F", "period,event,ip,sym").stdout
    assert max(map(int, re.findall(r"(\d+) +page-faults:(?!.*unsampled)", periods))) < 300
    assert sh.report("--group")["events"][1]["period"] == pytest.approx(30000, rel=0.02)


def test_leader_sampling_without_privileges(user):
    said = record_leader(user, "-e", GROUP).stderr
    document = user.report("--sort", "sym", "-M", RATE)
    assert rows_of(document)["faulting"]["periods"]["page-faults"] == pytest.approx(PAGES, rel=0.2)
    assert ("includes kernel time" in said) == (", kernel" not in said)


def test_follow_exec_leaves_out_the_counts_of_other_programs(sh):
    line = f"{sh.workload('pages')} 20000; exec {sh.workload('phases')} {PAGES}"
    sh.pmt("record", "-e", GROUP, "--follow-exec", "phases", "sh", "-c", line)
    assert sh.report("--group")["events"][1]["period"] == pytest.approx(PAGES, rel=0.15)


@pytest.mark.parametrize("recorder", ["pmt", "perf"])
@pytest.mark.parametrize("events", [GROUP, "{cpu-clock,page-faults/period=1/}"])
def test_perf_report_agrees(sh, recorder, events):
    run = sh.perf if recorder == "perf" else sh.pmt
    run("record", "-e", events, "-o", "perf.data", sh.workload("phases"), str(PAGES), "0")
    theirs = perf_shares(sh)
    document = sh.report("--sort", "sym", "-M", RATE)
    found = rows_of(document)
    unsampled = found.get("[unsampled]", {}).get("periods", {})
    for name in "faulting", "spinning":
        ours = [100 * found[name]["periods"][event["name"]] /
                (event["period"] - unsampled.get(event["name"], 0)) for event in document["events"]]
        assert ours == pytest.approx(theirs[name], abs=0.011)
        assert found[name]["metrics"]["rate"] is not None


def test_an_old_kernel_samples_each_event_by_itself(sh):
    pmu = Pmu(sh).fail(errno.EINVAL, inherit=1, sample_type=any_bit(SAMPLE_READ))
    said = record(sh, "-v", "-e", GROUP, env=pmu.env).stderr
    assert "sampled by itself" in said and "6.12" in said and "by its leader" not in said
    found = rows(sh, "-M", RATE)
    assert found["faulting"]["periods"]["page-faults"] == pytest.approx(PAGES, rel=0.2)
    assert found["spinning"]["metrics"]["rate"] is None
    assert "by its leader" in record(sh, "-v", "-i", "-e", GROUP, env=pmu.env, threads=0).stderr


def test_events_of_dash_e_keep_their_periods(sh):
    record(sh, "-e", "page-faults/period=1/", "-M", RATE)
    assert rows(sh, "-M", RATE)["faulting"]["periods"].keys() == {
        "page-faults/period=1/", "cpu-clock"}


def test_ipc(sh):
    pmu = intel(sh, 60)
    said = record_leader(sh, "-M", "ipc", env=pmu.env).stderr
    assert "next: pmt report -M ipc" in said
    assert {bool(x.read_format & FORMAT_GROUP) for x in pmu.opened(inherit=1, **CYCLES)} == {True}
    assert {x.sample_period for x in pmu.opened(**INSTRUCTIONS)} == {0}
    # The test PMU counts time for both.
    assert rows(sh, "-M", "ipc")["spinning"]["metrics"]["ipc"] == pytest.approx(1, rel=0.02)


def test_a_miss_ratio_is_led_by_its_accesses_and_shown_in_percent(sh):
    pmu = intel(sh, 60).stand_in(PAGE_FAULTS, **CACHE_MISSES)
    record_leader(sh, "-M", "cache_miss_ratio", env=pmu.env)
    row = rows(sh, "-M", "cache_miss_ratio")["faulting"]
    assert list(row["periods"]) == ["cache-references", "cache-misses"]
    assert row["metrics"]["cache_miss_ratio"] == pytest.approx(
        100 * row["periods"]["cache-misses"] / row["periods"]["cache-references"])


def test_a_named_metric_is_that_of_the_recorded_cpu(sh):
    """Zen 4 has 6 slots in a cycle, and Zen 5 has 8. The test PMU counts time for each event."""
    for family, model, slots in (0x19, 0x11, 6), (0x1a, 0x02, 8):
        record(sh, "-M", "retiring", env=amd(sh, family, model).env)
        row = rows(sh, "-M", "retiring")["spinning"]
        assert row["metrics"]["retiring"] == pytest.approx(100 / slots, rel=0.1)
    record(sh, "-e", "cycles", env=Pmu(sh).x86(model=0x01).env)
    assert "GenuineIntel-6-1" in refusal(sh, "-M", "smt_contention")


@pytest.mark.parametrize("threads", [1, 2])
def test_smt_is_as_it_was_recorded(sh, threads):
    metric = "x=#smt_on + 0 * cpu-clock"
    record(sh, "-M", metric, env=Pmu(sh).cpus(cores=2 // threads, threads=threads).env)
    assert rows(sh, "-M", metric)["spinning"]["metrics"]["x"] == threads - 1


def test_a_recording_of_real_counters(sh):
    path = str(shared("recordings/i686-six-events-3.4.data"))
    document = sh.report("--sort", "comm", "-M", "ipc", path)
    periods = {event["name"]: event["period"] for event in document["events"]}
    assert document["metrics"][0]["value"] == periods["instructions"] / periods["cycles"]


def test_a_hybrid_cpu_has_a_group_for_each_kind_of_core(sh):
    pmu = alder_lake(sh)
    record_leader(sh, "-M", "ipc", env=pmu.env)
    row = rows(sh, "-M", "ipc")["spinning"]
    assert list(row["periods"]) == ["cycles", "instructions"]
    assert row["metrics"]["ipc"] == pytest.approx(1, rel=0.02)
    assert "does not sample" in record(sh, "-M", "retiring", env=pmu.env, status=125).stderr


def test_metrics_that_would_take_turns_are_refused(sh):
    metrics = "ipc,branch_miss_ratio,cache_miss_ratio,l1d_miss_ratio,llc_miss_ratio,dtlb_mpki"
    said = record(sh, "-M", metrics, env=intel(sh, 60).env, status=125).stderr
    assert "do not fit the counters" in said


def test_multiplexed_events_have_no_ratio(sh):
    pmu = intel(sh, 60).count(enabled=1000, running=400, **INSTRUCTIONS)
    record(sh, "-e", "cycles,instructions", env=pmu.env)
    assert rows(sh, "-M", "ipc")["spinning"]["metrics"]["ipc"] is None
    assert "took turns" in warnings(sh, "-M", "ipc")


def test_a_simulation_needs_no_samples(sh):
    need("valgrind")
    sh.pmt("record", "--simulate", "-M", "branch_mpki", sh.workload("phases"), "5")
    row = rows(sh, "-M", "branch_mpki")["spinning"]
    assert row["metrics"]["branch_mpki"] == pytest.approx(
        1000 * row["periods"]["branch-misses"] / row["periods"]["instructions"])


def test_imported_metrics_follow_the_rules_of_stat(sh):
    nothing = "(a - a) * (b / (c - c))"
    vendor.write(sh.folder / "source", vendor.perfmon(metrics=[
        vendor.node("Calm", nothing, "Backend_Bound"), vendor.metric("plain", nothing),
        vendor.node("L3_Miss_Bound", "50 * a / a", "Backend_Bound"),
        vendor.metric("dram_bound", "7 * a / a")]))
    sh.pmt("events", "import", "source")
    record(sh, "-e", "WIDGETS.MADE,WIDGETS.LOST,GEARS.TURNED", env=Pmu(sh).x86(model=0xf1).env)
    assert rows(sh, "-M", "calm,plain,dram_bound")["spinning"]["metrics"] == dict(
        calm=0, plain=None, dram_bound=7)
