"""Each CPU's formulas: counts go in through the test PMU, and `pmt stat` must give the answer."""
import csv
import errno
import json
from collections import defaultdict

import pytest

from harness import need_root, shared
from metric_machines import (ATOM, HASWELL, ICELAKE, NEOVERSE, POWER7, SLOTS, SLOTS_2, ZEN,
                             alder_lake, amd, arm, become_arm, intel, intel_aliases, power)
from pmu import (CACHE, DEVICES, HARDWARE, PAGE_FAULTS, RAW, SOFTWARE, TASK_CLOCK, Pmu, any_bit)

ANY_THREAD = 1 << 21
UNKNOWN_INTEL, CORTEX_X1 = 0xfe, 0xd44
LEVEL_1 = "frontend_bound", "bad_speculation", "backend_bound", "retiring"


def feed(pmu, counts, **conditions):
    """Counts by config. Any other hardware event counts 0."""
    for config, count in counts.items():
        pmu.count(count, enabled=1000, running=1000, config=config, hardware=1, **conditions)
    return pmu.count(0, enabled=1000, running=1000, hardware=1, **conditions)


def named(codes, counts):
    return {codes[name]: count for name, count in counts.items()}


def metrics(pmu, *argv):
    rows = pmu.shell.counts(*argv, "--", "true", env=pmu.env)
    return [row for row in rows if "metric" in row and row["metric-unit"] != "seconds"]


def tree(pmu, *argv, level=1):
    return metrics(pmu, "--topdown", "--td-level", level, *argv)


def groups_of(pmu, *argv, level):
    """The configs in each group of a tree, on one CPU and without the rehearsals."""
    tree(feed(pmu, {}), *argv, level=level)
    groups = defaultdict(list)
    for event in pmu.opened(hardware=1):
        if event.pid != 0 and event.cpu <= 0:
            groups[event.result if event.group_fd < 0 else event.group_fd].append(event.config)
    return list(groups.values())


def values(rows, pmu=None):
    return {row["metric"]: row.get("metric-value") for row in rows if row.get("pmu") == pmu}


def near(expected):
    return pytest.approx(expected, abs=1e-4)


def level_1(*percentages):
    return near(dict(zip(LEVEL_1, percentages)))


# The worked cases in ../shared

def ice_lake_tree(pmu, model):
    pmu.tree("haswell").x86(model=model).hide(f"{DEVICES}/cpu/events")
    return pmu.add_pmu("cpu", RAW, events=intel_aliases(SLOTS))


def neoverse_case(part):
    return lambda pmu, slots: become_arm(pmu.tree("neoverse"), part, slots), NEOVERSE, 1, []


# The machine, given caps/slots; the events' codes; the level; more options.
CASES = {
    "haswell-smt-off": (lambda pmu, _: pmu.tree("haswell-nosmt"), HASWELL, 2, []),
    "haswell-smt-on-core": (lambda pmu, _: pmu.tree("haswell").paranoid(0), HASWELL, 2, ["-a"]),
    "haswell-smt-on-task": (lambda pmu, _: pmu.tree("haswell").paranoid(0), HASWELL, 1, []),
    "icelake-plain": (lambda pmu, _: ice_lake_tree(pmu, UNKNOWN_INTEL), ICELAKE, 1, []),
    "icelake-corrected": (lambda pmu, _: ice_lake_tree(pmu, 0x7e), ICELAKE, 1, []),
    "zen4": (lambda pmu, _: pmu.tree("zen4"), ZEN, 1, []),
    "zen5": (lambda pmu, _: pmu.tree("zen4").x86("AuthenticAMD", 0x1a, 0x44), ZEN, 1, []),
    "arm-generic": neoverse_case(CORTEX_X1),
    "neoverse-v1": neoverse_case(0xd40),
    "neoverse-v2": neoverse_case(0xd4f),
    "neoverse-n2-r0p0": neoverse_case(0xd49),
    "power7": (lambda pmu, _: pmu.tree("power7"), POWER7, 3, []),
}


def worked_cases():
    cases = defaultdict(lambda: {"in": {}, "out": {}})
    with shared("events/metric-cases.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            cases[row["case"]][row["direction"]][row["name"]] = json.loads(row["value"])
    return cases


def test_no_worked_case_is_left_out():
    assert worked_cases().keys() == CASES.keys()


@pytest.mark.parametrize("name", CASES)
def test_worked_case(sh, name):
    case = worked_cases()[name]
    machine, codes, level, options = CASES[name]
    pmu = machine(Pmu(sh), case["in"].pop("caps/slots", None))
    found = {}
    for row in tree(feed(pmu, named(codes, case["in"])), *options, level=level):
        value = row["metric-value"] / (100 if row["metric-unit"] == "%" else 1)
        found.update({row["metric"]: value, row["metric"] + ".share": value})
    assert {key: found[key] for key in case["out"]} == pytest.approx(case["out"], abs=1e-6)


# Cases of our own

HASWELL_COUNTS = {
    0x3c: 2000, 0x19c: 1200, 0x10e: 2600, 0x2c2: 2000, 0x100030d: 50, 0xc0: 1900, 0x400019c: 100,
    0xc5: 6, 0x10401c3: 2, 0x3079: 520, 0x60006a3: 700, 0x40004a3: 600, 0x8a2: 50, 0x15e: 90,
    0x10002b1: 1400, 0x20002b1: 1050, 0x30002b1: 700,
    0x23c: 12, 0x13c: 48, 0x120030d: 150, 0x20003c: 5000,
}


@pytest.mark.parametrize("model", [0x3c, 0x3f, 0x45, 0x46])
def test_haswell_without_smt(sh, model):
    assert values(tree(feed(intel(sh, model), HASWELL_COUNTS), level=2)) == near(dict(
        frontend_bound=15, fetch_latency=5, fetch_bandwidth=10,
        bad_speculation=10, branch_mispredicts=7.5, machine_clears=2.5,
        backend_bound=50, memory_bound=37.5, core_bound=12.5,
        retiring=25, light_operations=20, heavy_operations=5))


@pytest.mark.parametrize("options, expected", [([], (24, 18, 18, 40)), (["-a"], (12, 9, 59, 20))])
def test_haswell_with_smt(sh, options, expected):
    rows = tree(feed(intel(sh, 0x3c, threads=2).paranoid(0), HASWELL_COUNTS), *options)
    assert values(rows) == level_1(*expected)
    assert not any(row.get("approximate") for row in rows)


def test_haswell_approximates_without_the_any_thread_bit(user):
    pmu = intel(user, 0x3c, threads=2).paranoid(2).fail(errno.EACCES, config=any_bit(ANY_THREAD))
    rows = tree(feed(pmu, HASWELL_COUNTS))
    assert values(rows) == level_1(24, 16, 20, 40)
    assert {row["metric"] for row in rows if row.get("approximate")} == {
        "bad_speculation", "backend_bound"}


@pytest.mark.parametrize("threads, options, level, count", [
    (1, [], 1, 1), (2, ["-a"], 1, 1), (2, [], 1, 2),
    (1, [], 2, 4), (2, ["-a"], 2, 4), (2, [], 2, 5)])
def test_haswell_keeps_the_events_of_a_difference_together(sh, threads, options, level, count):
    groups = groups_of(intel(sh, 0x3c, threads=threads).paranoid(0), *options, level=level)
    assert len(groups) == count
    sets = {0x10e, 0x2c2}, {0x23c, 0x13c}, {0xc5, 0x10401c3}, {0x10002b1, 0x20002b1, 0x30002b1}
    for related in sets:
        assert sum(not related.isdisjoint(group) for group in groups) <= 1


SLOTS_COUNTS = {0x400: 10000, 0x8000: 3000, 0x8100: 1000, 0x8200: 2000, 0x8300: 4000,
                0x8400: 500, 0x8500: 800, 0x8600: 1500, 0x8700: 2500,
                0x100d: 100, 0x104010d: 40, 0x10ad: 300}


@pytest.mark.parametrize("model, expected", [(0x6a, (19, 9, 42, 30)), (0x8c, (19, 9, 42, 30)),
                                             (UNKNOWN_INTEL, (20, 10, 40, 30))])
def test_slots_are_corrected_on_known_models(sh, model, expected):
    assert values(tree(feed(intel(sh, model, SLOTS), SLOTS_COUNTS), level=2)) == level_1(*expected)


@pytest.mark.parametrize("model, dropped", [(0x8f, 3), (UNKNOWN_INTEL, 0)])
def test_slots_at_level_2(sh, model, dropped):
    assert values(tree(feed(intel(sh, model, SLOTS_2), SLOTS_COUNTS), level=2)) == near(dict(
        frontend_bound=20 - dropped, fetch_latency=15 - dropped, fetch_bandwidth=5,
        bad_speculation=10 + dropped, branch_mispredicts=8, machine_clears=2 + dropped,
        backend_bound=40, memory_bound=25, core_bound=15,
        retiring=30, light_operations=25, heavy_operations=5))


def test_alder_lake_has_a_tree_for_each_kind_of_core(sh):
    atom_counts = {0x3c: 1000, 0x71: 500, 0x73: 250, 0x74: 3000, 0xc2: 1250}
    pmu = feed(alder_lake(sh), atom_counts, type=ATOM)
    rows = tree(feed(pmu, SLOTS_COUNTS))
    assert values(rows, "cpu_core") == level_1(17, 13, 40, 30)
    assert values(rows, "cpu_atom") == level_1(10, 5, 60, 25)


@pytest.mark.parametrize("family, model, width, restarts", [
    (0x19, 0x11, 6, 0x96), (0x19, 0xa0, 6, 0x96), (0x1a, 0x02, 8, 0x19f), (0x1a, 0x70, 8, 0x19f)])
def test_zen(sh, family, model, width, restarts):
    counts = {0x76: 2400 // width, 0x1000001a0: 600, 0x100001ea0: 960, 0x1000060a0: 120, 0x7aa: 720,
              0xc1: 480, 0x1000001a0 | width << 24: 360 // width, 0xc3: 4, restarts: 1,
              0x2d6: 200, 0xa2d6: 150, 0x1000000c2: 24}
    assert values(tree(feed(amd(sh, family, model), counts), level=2)) == near(dict(
        frontend_bound=25, fetch_latency=15, fetch_bandwidth=10,
        bad_speculation=10, branch_mispredicts=8, machine_clears=2,
        backend_bound=40, memory_bound=30, core_bound=10, smt_contention=5,
        retiring=20, light_operations=19, heavy_operations=1))


@pytest.mark.parametrize("part, revision, expected", [
    (CORTEX_X1, {}, (30, 8, 30, 32)),
    (0xd40, {}, (26, 12, 30, 32)),
    (0xd4f, {}, (29, 12, 27, 32)),
    (0xd49, dict(revision=2), (9, 16, 27, 48)),
    (0xd49, dict(revision=3), (29, 12, 27, 32)),
    (0xd49, dict(variant=1), (29, 12, 27, 32)),
])
def test_arm(sh, part, revision, expected):
    counts = dict(cpu_cycles=1000, stall_slot_frontend=1500, stall_slot_backend=1500,
                  stall_slot=3000, op_spec=2000, op_retired=1600, br_mis_pred=10)
    pmu = feed(arm(sh, part, 5, **revision), named(NEOVERSE, counts))
    assert values(tree(pmu)) == level_1(*expected)


def test_neoverse_n1_has_stalled_cycles(sh):
    assert values(tree(feed(arm(sh, 0xd0c, 0), {0x11: 1000, 0x23: 120, 0x24: 450}))) == near(
        dict(frontend_stalled_cycles=12, backend_stalled_cycles=45))


@pytest.mark.parametrize("pvr", [0x3f, 0x4a])
def test_power7_shows_its_units_at_level_1(sh, pvr):
    stalls = dict(FXU=200, SCALAR=60, VECTOR=30, DFU=10, LSU=700, IFU=160, BRU=120, THRD=20)
    counts = dict(PM_RUN_CYC=2000, PM_RUN_INST_CMPL=500, PM_GRP_CMPL=400, PM_GCT_NOSLOT_CYC=300,
                  PM_CMPLU_STALL=1240)
    counts.update({f"PM_CMPLU_STALL_{unit}": count for unit, count in stalls.items()})
    rows = tree(feed(power(sh, pvr), named(POWER7, counts)))
    shares = dict(completion=20, gct_empty=15, stall=62, fxu=10, vsu=5, lsu=35, ifu=8, bru=6,
                  ifu_other=2, other_thread=1, stall_other=3, unattributed=3)
    parts = {f"{name}.cpi": 4 * share / 100 for name, share in shares.items()}
    assert values(rows) == near(dict(cpi=4, **shares, **parts))
    assert [row["metric"] for row in rows if row.get("bottleneck")] == ["stall", "lsu"]


def test_power7_takes_ten_groups_with_one_event_on_each_counter(sh):
    groups = groups_of(power(sh), level=3)
    assert len(groups) == 10
    for first, second, *others in groups:
        assert (first, second) == (POWER7["PM_RUN_CYC"], POWER7["PM_RUN_INST_CMPL"])
        assert len({config >> 16 for config in others}) == len(others)


@pytest.mark.parametrize("machine", [
    lambda sh: amd(sh, 0x19, 0x01), lambda sh: amd(sh, 0x19, 0x21), lambda sh: amd(sh, 0x19, 0x50),
    lambda sh: amd(sh, 0x1a, 0x50), lambda sh: intel(sh, 0x55), lambda sh: intel(sh, 0x6a),
    lambda sh: arm(sh, 0xd40, 0), lambda sh: power(sh, 0x4d),
], ids="milan vermeer cezanne zen6 skylake icelake-without-slots v1-without-slots power8".split())
def test_a_neighbour_does_not_borrow_a_tree(sh, machine):
    result = sh.pmt("stat", "--topdown", "true", env=machine(sh).env, status=125)
    assert "TopDown" in result.stderr


MACHINES = dict(
    haswell=lambda sh: intel(sh, 0x3c), haswell_ep=lambda sh: intel(sh, 0x3f, threads=2),
    icelake=lambda sh: intel(sh, 0x7e, SLOTS), sapphire_rapids=lambda sh: intel(sh, 0x8f, SLOTS_2),
    slots=lambda sh: intel(sh, UNKNOWN_INTEL, SLOTS), alder_lake=alder_lake,
    slots_2=lambda sh: intel(sh, UNKNOWN_INTEL, SLOTS_2),
    zen4=lambda sh: amd(sh, 0x19, 0x61), zen5=lambda sh: amd(sh, 0x1a, 0x44),
    arm=lambda sh: arm(sh, CORTEX_X1, 8), v1=lambda sh: arm(sh, 0xd40, 8),
    v2=lambda sh: arm(sh, 0xd4f, 8), n2=lambda sh: arm(sh, 0xd49, 5),
    n1=lambda sh: arm(sh, 0xd0c, 0), power7=power)


@pytest.mark.parametrize("name", MACHINES)
def test_every_node_has_a_value_a_threshold_and_an_event_to_record(sh, name):
    pmu = MACHINES[name](sh).count(1000, enabled=1000, running=1000, hardware=1)
    nodes = [row for row in tree(pmu, level=3) if "level" in row]
    assert nodes and all("metric-value" in node and "flagged" in node for node in nodes)
    sh.pmt("list", "--explain", "--record", *{node["record"] for node in nodes}, env=pmu.env)


def test_generic_metrics(sh):
    pmu = Pmu(sh).count(2_000_000, enabled=1000, running=1000, type=SOFTWARE, config=TASK_CLOCK)
    feed(pmu, {0: 6_000_000, 1: 3_000_000, 2: 60_000, 3: 15_000, 4: 600_000, 5: 12_000},
         type=HARDWARE)
    misses = dict(l1d=3000, l1i=6000, llc=9000, dtlb=1500, itlb=300)
    counts = {cache | 1 << 16: count for cache, count in enumerate(misses.values())}
    feed(pmu, {**counts, **dict.fromkeys(range(len(misses)), 30_000)}, type=CACHE)
    expected = dict(ipc=0.5, cpi=2, frequency=3, branch_miss_ratio=2, cache_miss_ratio=25,
                    branch_mpki=4, cache_mpki=5)
    for cache, count in misses.items():
        expected.update({f"{cache}_miss_ratio": count / 300, f"{cache}_mpki": count / 3000})
    assert values(metrics(pmu, "-M", ",".join(expected))) == near(expected)


def test_rates_are_per_elapsed_second(sh):
    need_root()
    pmu = Pmu(sh).count(2_000_000, enabled=1000, running=1000, type=SOFTWARE, config=TASK_CLOCK)
    names = "faults_per_second", "switches_per_second", "migrations_per_second"
    counts = dict(zip(names, (700, 50, 3)))
    for config, count in enumerate(counts.values(), PAGE_FAULTS):
        pmu.count(count, enabled=1000, running=1000, type=SOFTWARE, config=config)
    found = values(metrics(pmu, "-M", ",".join(["cpus_utilized", *names])))
    elapsed = 0.002 / found.pop("cpus_utilized")
    assert found == pytest.approx({name: n / elapsed for name, n in counts.items()}, rel=0.01)
