"""A CPU that nobody makes, in Intel's file formats, imported and put under the test PMU."""
import json

from pmu import RAW, X86_FORMAT, Pmu

MODEL = 0xf1
IMC, CHA = (30, 31), (40, 41)  # the types of the uncore boxes
UNCORE_FORMAT = dict(event="config:0-7", umask="config:8-15,32-57", thresh="config:24-31")
CLOCKS = 0x3c

# Each node is its own event over the clocks: name, parent, code, threshold in percent.
TREE = [
    ("Fetch", None, 0x11, 15), ("Wait", None, 0x12, 20), ("Work", None, 0x13, 70),
    ("Fetch_Jumps", "Fetch", 0x21, 10), ("Heavy", "Work", 0x24, 20),
    ("Wait_Data", "Wait", 0x22, 20), ("Wait_Ports", "Wait", 0x23, 10),
    ("Near", "Wait_Data", 0x31, 10), ("Far", "Wait_Data", 0x32, 10),
    ("Divides", "Wait_Ports", 0x33, 10),
    ("Far_Queue", "Far", 0x41, 20), ("Far_Trip", "Far", 0x42, 10),
]
CODES = {name.lower(): code for name, _, code, _ in TREE}


def event(name, code, umask=0, counters="0,1,2,3", **more):
    return dict(EventName=name, EventCode=f"{code:#x}", UMask=f"{umask:#x}", Counter=counters,
                BriefDescription=f"Counts {name.lower()}") | more


def offcore(name, value):
    return event(name, 0, 1, EventCode="0x2A,0x2B", MSRIndex="0x1a6,0x1a7", MSRValue=f"{value:#x}",
                 Offcore="1")


CORE = [
    event("INST_RETIRED.ANY", 0, 1, "Fixed counter 0"),
    event("CPU_CLK_UNHALTED.THREAD", 0, 2, "Fixed counter 1"),
    *(event(f"SPENT.{name.upper()}", code) for name, _, code, _ in TREE),
    *(event(f"PICKY.{name}", 0x50, umask, "0") for umask, name in enumerate("AB", 1)),
    offcore("OCR.A", 0x10001), offcore("OCR.B", 0x10002), offcore("OCR.C", 1 << 36),
    event("LOADS.SLOW", 0xcd, 1, "1,2,3", MSRIndex="0x3F6", MSRValue="0x80", PEBS="2",
          TakenAlone="1", BriefDescription="Loads that dawdle"),
    event("STALLS.EDGES", 0x60, 4, CounterMask="2", Invert="1", EdgeDetect="1"),
    event("STALLS.OLD", 0x60, 8, Deprecated="1"),
    event("MEM_LOAD_L3_MISS_RETIRED.LOCAL_DRAM", 0xd3, 1),
    event("MEM_LOAD_L3_MISS_RETIRED.REMOTE_DRAM", 0xd3, 2),
]
UNCORE = [
    event("UNC_M_CAS_COUNT.RD", 5, 0xcf, Unit="iMC"),
    event("UNC_M_CAS_COUNT.WR", 5, 0xf0, Unit="iMC"),
    event("UNC_CHA_CLOCKTICKS", 1, Unit="CHA"),
    event("UNC_CHA_TOR_INSERTS.IA_MISS_DRD", 0x35, 1, Unit="CHA", UMaskExt="0xC817FE"),
    event("UNC_CHA_TOR_OCCUPANCY.IA_MISS_DRD", 0x36, 1, "0", Unit="CHA", UMaskExt="0xC817FE"),
]


def metric(name, formula, *events, constants=(), **more):
    return dict(MetricName=name, LegacyName=f"metric_{name}", Level=1, Formula=formula,
                BriefDescription=f"This metric is about {name.lower()}.",
                Events=[dict(Name=event, Alias=alias) for event, alias in zip(events, "abcd")],
                Constants=[dict(Name=name, Alias=alias) for name, alias in zip(constants, "xyz")],
                ) | more


def node(name, parent, _, threshold):
    parents = {row[0]: row[1] for row in TREE}
    path = [name]
    while parents[path[-1]]:
        path.append(parents[path[-1]])
    return metric(name, "100 * a / b", f"SPENT.{name.upper()}", "CPU_CLK_UNHALTED.THREAD",
                  Level=len(path), Category="TMA", UnitOfMeasure="percent", CountDomain="Slots",
                  LocateWith=f"SPENT.{name.upper()}", ParentCategory=parent or "",
                  Threshold=dict(ThresholdMetrics=[dict(Alias="a", Value=f"metric_{name}"),
                                                   dict(Alias="b", Value="metric_Heavy")],
                                 Formula=f"a > {threshold}" + " | b > 20" * (name == "Work")))


def in_tree_order(parent=None):
    for row in TREE:
        if row[1] == parent:
            yield row
            yield from in_tree_order(row[0])


METRICS = [
    *(node(*row) for row in in_tree_order()),
    *(metric(f"picky_{name.lower()}", "a / b", f"PICKY.{name}", "INST_RETIRED.ANY",
             MetricGroup="Picky") for name in "AB"),
    *(metric(f"offcore_{name.lower()}", "a / b", f"OCR.{name}", "INST_RETIRED.ANY",
             MetricGroup="Offcore") for name in "ABC"),
    metric("per_socket", "a / x", "INST_RETIRED.ANY", constants=["SOCKET_COUNT"]),
    metric("reads_per_instruction", "a / b", "UNC_M_CAS_COUNT.RD", "INST_RETIRED.ANY"),
    metric("if_smt", "a if x else b", "PICKY.A", "PICKY.B", constants=["HYPERTHREADING_ON"]),
]


def write_files(folder):
    rows = ["Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name"]
    for kind, entries in dict(core=CORE, uncore=UNCORE, metrics=METRICS).items():
        key = "Metrics" if kind == "metrics" else "Events"
        path = f"INV/{key.lower()}/invented_{kind}.json"
        header = dict(Info=f"Performance Monitoring {key} for Intel(R) Invented", Version="1")
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(json.dumps({"Header": header, key: entries}))
        rows.append(f"GenuineIntel-6-{MODEL:X},V1,/{path},{kind},,,")
    (folder / "mapfile.csv").write_text("\n".join(rows) + "\n")


def invented_cpu(shell, sockets=1, threads=1):
    """It has four counters, two fixed ones, and two boxes of each uncore PMU on each socket."""
    write_files(shell.folder / "perfmon")
    shell.pmt("events", "import", "perfmon")
    pmu = Pmu(shell).cpus(sockets=sockets, cores=2 // sockets, threads=threads).x86(model=MODEL)
    pmu.add_pmu("cpu", RAW, dict(X86_FORMAT, offcore_rsp="config1:0-63", ldlat="config1:0-15"))
    for name, types in dict(imc=IMC, cha=CHA).items():
        for box, type in enumerate(types):
            pmu.add_pmu(f"uncore_{name}_{box}", type, UNCORE_FORMAT,
                        cpumask=",".join(map(str, range(sockets))))
    pmu.usable(0xf | 1 << 32, pmu=RAW, config=0xc0).usable(0xf | 1 << 33, pmu=RAW, config=CLOCKS)
    pmu.usable(1, pmu=RAW, event=0x50).usable(0xf, pmu=RAW)
    return pmu.registers(2, pmu=RAW, event=0x2a)
