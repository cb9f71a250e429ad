"""The vendors' own files, imported, against perf's answers for nine CPUs. Needs ../shared/cpus."""
import csv
import errno
import json
from collections import defaultdict

import pytest

from drivers import MACHINES
from harness import Shell, shared
from pmu import SLOTS_CONFIG, Pmu

PERF_METRICS = ("RETIRING", "BAD_SPECULATION", "FRONTEND_BOUND", "BACKEND_BOUND",
                "HEAVY_OPERATIONS", "BRANCH_MISPREDICTS", "FETCH_LATENCY", "MEMORY_BOUND")
PSEUDO_EVENTS = {"TOPDOWN.SLOTS": SLOTS_CONFIG, "TOPDOWN.SLOTS:perf_metrics": SLOTS_CONFIG} | {
    f"PERF_METRICS.{name}": 0x8000 + 0x100 * index for index, name in enumerate(PERF_METRICS)}
SPELLINGS = {"de_no_dispatch_per_cycle.no_ops_from_frontend":
             "de_no_dispatch_per_slot.no_ops_from_frontend:c6"}


@pytest.fixture(scope="module")
def tables(programs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    env = dict(XDG_DATA_HOME=str(folder))
    archives = shared("cpus/vendor").glob("*.tar.xz")
    Shell(programs, folder).pmt("events", "import", *archives, env=env)
    return env


class Machine:
    def __init__(self, sh, tables, tree, cpuid=None):
        usual_cpuid, driver = MACHINES[tree]
        self.sh, self.pmu = sh, driver(Pmu(sh).tree(tree, "cpus"))
        self.constraints = list(self.pmu.rules)
        self.settings = dict(tables, PERF_CPUID=cpuid or usual_cpuid)

    @property
    def env(self):
        return {**self.pmu.env, **self.settings}

    def explain(self, *names):
        done = self.sh.pmt("list", "--explain", "-j", ",".join(names), env=self.env)
        return json.loads(done.stdout)

    def encode(self, names):
        """The conditions that match each event on the big cores."""
        known = {name: dict(config=PSEUDO_EVENTS[name]) for name in names & PSEUDO_EVENTS.keys()}
        others = sorted(names - known.keys())
        prefix = "cpu_core" if "-97-" in self.settings["PERF_CPUID"] else None
        spellings = (SPELLINGS.get(name, name) for name in others)
        events = self.explain(*(f"{prefix}/{name}/" if prefix else name for name in spellings))
        return known | {name: {field: int(event[field], 0) for field in ("config", "config1")}
                        for name, event in zip(others, events, strict=True)}

    def feed(self, counts, encodings):
        """Any other event counts 0."""
        self.pmu.rules = list(self.constraints)
        for name, count in counts.items():
            self.pmu.count(int(count), enabled=1000, running=1000, hardware=1, **encodings[name])
        self.pmu.count(0, enabled=1000, running=1000, hardware=1)

    def metrics(self, *argv):
        """Those of the big cores, by name."""
        rows = self.sh.counts(*argv, "--", "true", env=self.env)
        return {row["metric"]: row for row in rows
                if "metric" in row and row.get("pmu") != "cpu_atom"}


def rows_of(name):
    with shared(f"cpus/{name}.tsv").open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def by(rows, *fields):
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[field] for field in fields)].append(row)
    return groups.items()


def counts_of(*rows):
    return dict(pair.rsplit("=", 1) for row in rows for pair in row["counts"].split())


def test_encodings_are_those_of_perf(sh, tables):
    # Only Linux's tree names all the events of AMD's L3 cache and memory controllers.
    rows = [row for row in rows_of("encodings") if not row["pmu"].startswith("amd_")]
    assert len(rows) > 700
    for (tree, cpuid), cases in by(rows, "sysfs", "cpuid"):
        found = Machine(sh, tables, tree, cpuid).explain(
            *(f"{case['pmu']}/{case['event']}/" for case in cases))
        found = [event for event in found if not event["pmu"].endswith("_1")]  # a second box
        assert len(found) == len(cases)
        for case, event in zip(cases, found):
            assert [int(str(event[field]), 0) for field in ("type", "config", "config1")] == [
                int(case[field], 0) for field in ("type", "config", "config1")], case


def test_topdown_nodes_have_the_values_of_perf(sh, tables):
    for (tree, cpuid), cases in by(rows_of("metric-cases"), "sysfs", "cpuid"):
        machine = Machine(sh, tables, tree, cpuid)
        counts = counts_of(*cases)
        machine.feed(counts, machine.encode(counts.keys()))
        found = machine.metrics("-M", ",".join(case["perf_name"] for case in cases))
        for case in cases:
            row = found[case["perf_name"].removeprefix("tma_")]
            assert row["metric-value"] == pytest.approx(float(case["percent"]), abs=1e-3), case


PUBLISHED_ON = {"adl": ("alderlake", None), "icl": ("icelakex", "GenuineIntel-6-8C-1"),
                "skl": ("skylakex", "GenuineIntel-6-5E-3"), "zen4": ("zen4-server", None),
                "n2": ("neoverse-v2", "0x00000000410fd492")}


def test_topdown_has_the_values_that_real_machines_printed(sh, tables):
    for (case,), rows in by(rows_of("published-topdown"), "case"):
        machine = Machine(sh, tables, *PUBLISHED_ON[case.partition("-")[0]])
        encodings = machine.encode(counts_of(*rows).keys())
        for row in rows:
            machine.feed(counts_of(row), encodings)
            name = "_".join(row["metric"].lower().replace("-", " ").split())
            value = machine.metrics("-M", name)[name].get("metric-value")
            assert value == pytest.approx(float(row["printed_percent"]), abs=0.0501), row


# AMD defines no tree for Zen 3.
DEPTHS = {tree: {"zen4": 2, "neov": 1}.get(tree[:4], 6) for tree in MACHINES if tree != "zen3"}


def planned_groups(machine, level):
    """The groups that count the workload. pmt's rehearsals have pid 0."""
    machine.pmu.clear_log()
    rows = machine.metrics("--topdown", "--td-level", level)
    assert max(row.get("level", 0) for row in rows.values()) == level
    return [(event.group_size, event.config, event.config1, event.errno)
            for event in machine.pmu.log(hardware=1) if event.pid != 0]


@pytest.mark.parametrize("tree, cpuid", [*((tree, None) for tree in DEPTHS),
                                         ("sapphirerapids", "GenuineIntel-6-CF-2")])
def test_the_drivers_accept_every_group_of_every_level(sh, tables, tree, cpuid):
    """A refusal would make pmt regroup, so the groups must be those of a PMU without limits."""
    strict, boundless = Machine(sh, tables, tree, cpuid), Machine(sh, tables, tree, cpuid)
    boundless.constraints.clear()
    for machine in strict, boundless:
        machine.feed({}, {})
    for level in range(1, DEPTHS[tree] + 1):
        groups = planned_groups(strict, level)
        assert groups and groups == planned_groups(boundless, level), level


def test_the_test_pmu_refuses_groups_as_the_driver_would(sh, tables):
    machine = Machine(sh, tables, "sapphirerapids")
    loads = [f"MEM_LOAD_RETIRED.{name}" for name in "L1_HIT L2_HIT L3_HIT L1_MISS L2_MISS".split()]
    offcore = [f"OCR.DEMAND_DATA_RD.{name}" for name in ("DRAM", "LOCAL_DRAM", "L3_MISS")]
    for events in loads, offcore:
        for group, is_refused in (events[:-1], False), (events, True):
            machine.pmu.clear_log()
            sh.pmt("stat", "-e", f"{{{','.join(group)}}}", "true", env=machine.env, status=None)
            assert bool(machine.pmu.log(errno=errno.EINVAL)) == is_refused, group
