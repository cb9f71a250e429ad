"""Invented events and metrics in each vendor's format, as {path: text}, and what pmt makes of them.

tests/data/version-1.tables was compiled from INTEL, so its CPU and its contents must stay.
"""
import json

INTEL_ID, HYBRID_ID, GENOA_ID, MILAN_ID = ("GenuineIntel-6-F1-0", "GenuineIntel-6-F3-0",
                                           "AuthenticAMD-25-11-1", "AuthenticAMD-25-1-1")
A53_ID, V2_ID = "0x410fd030", "0x410fd4f0"
CORE, UNCORE = "TOY/events/toylake_core.json", "TOY/events/toylake_uncore.json"
METRICS = "TOY/metrics/toylake_metrics.json"


def document(value):
    return json.dumps(value, indent=1) + "\n"


def event(name, code, mask="0x00", **keys):
    return {"EventName": name, "EventCode": code, "UMask": mask, "Counter": "0,1,2,3",
            "BriefDescription": f"Counts {name.lower()}.", **keys}


def metric(name, formula, **keys):
    events = dict(a="WIDGETS.MADE", b="WIDGETS.LOST", c="GEARS.TURNED")
    return {"MetricName": name, "Formula": formula, "BriefDescription": f"About {name}.",
            "Events": [{"Name": event, "Alias": alias} for alias, event in events.items()], **keys}


def node(name, formula, parent=""):
    return metric(name, formula, Category="TMA", UnitOfMeasure="percent", LegacyName=f"m_{name}",
                  ParentCategory=parent, LocateWith="WIDGETS.LOST", Threshold={
                      "Formula": "a > 20",
                      "ThresholdMetrics": [{"Alias": "a", "Value": f"m_{name}"}]})


def perfmon(events=(), metrics=()):
    """Intel's tree, with these added."""
    return {
        "mapfile.csv": (
            "Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name\n"
            f"GenuineIntel-6-F1,V1.5,/{CORE},core,,,\n"
            f"GenuineIntel-6-F1,V1.5,/{UNCORE},uncore,,,\n"
            f"GenuineIntel-6-F1,V0.3,/{METRICS},metrics,,,\n"
            f"GenuineIntel-6-F2-[5-7],V1.5,/{CORE},core,,,\n"
            "GenuineIntel-6-F3,V2,/DUO/events/duolake_small_core.json,hybridcore,0x20,0x1,Atom\n"
            "GenuineIntel-6-F3,V2,/DUO/events/duolake_big_core.json,hybridcore,0x40,0x1,Core\n"),
        CORE: document({"Events": [
            event("WIDGETS.MADE", "0x11", "0x01"),
            event("WIDGETS.LOST", "0x11", "0x02", PEBS="1", CounterMask="3", Invert="1"),
            event("GEARS.TURNED", "0x12", "0x04", PublicDescription="Whole turns only."),
            event("GEARS.FAR", "0x2A,0x2B", "0x01", MSRIndex="0x1a6,0x1a7", MSRValue="0x10001"),
            *events]}),
        UNCORE: document({"Events": [event("UNC_M_SPROCKETS", "0x05", "0xcf", Unit="iMC")]}),
        METRICS: document({"Metrics": [
            node("Backend_Bound", "100 * a / c"), node("Jammed", "100 * b / c", "Backend_Bound"),
            metric("loss", "b / a if a > = 1 else 0", MetricGroup="Factory"), *metrics]}),
        "DUO/events/duolake_small_core.json": document({"Events": [event("COGS.ANY", "0x21")]}),
        "DUO/events/duolake_big_core.json": document({"Events": [event("COGS.ANY", "0x22")]}),
    }


def telemetry(revision, formula):
    return document({
        "product_configuration": {"product_name": "Toy V2", "implementer": "0x41",
                                  "part_num": "0xd4f", "major_revision": 0,
                                  "minor_revision": revision},
        "events": {"WIDGETS": {"code": "0x0101", "title": "Widgets", "description": "All of them."},
                   "GEARS": {"code": "0x0102", "title": "Gears"}},
        "metrics": {"backend_bound": {"formula": "WIDGETS/GEARS*100", "units": "percent of slots"},
                    "spare": {"formula": formula, "description": "What is left."}},
        "groups": {"metrics": {"Factory": {"metrics": ["spare"]}}},
        "methodologies": {"topdown_methodology": {"decision_tree": {
            "root_nodes": ["backend_bound"],
            "metrics": [{"name": "backend_bound", "next_items": ["Factory"]}]}}}})


INTEL = perfmon()
ARM_PMU = {"cortex-a53.json": document({
    "_type": "Events", "cpuid": "0x41d03", "cpu": "Toy A53", "counters": 4, "events": [
        {"code": 257, "name": "WIDGETS", "description": "Widgets made. Or bought."},
        {"code": 258, "description": "A signal with no name."}]})}
ARM_TELEMETRY = {
    "neoverse_v2_r0p0_pmu.json": telemetry(0, "GEARS-WIDGETS"),
    "toy_v2_r0p2_pmu.json": telemetry(2, "GEARS-2*WIDGETS"),
    "mapping.json": document({"0x41d4f": {"name": "neoverse_v2_r0p0_pmu"},
                              "0x410fd4f2": {"name": "toy_v2_r0p2_pmu"}})}
PERFSPECT = {
    "events/x86_64/AuthenticAMD/genoa.txt": (
        "# Invented\n\ncpu/event=0x1f1,umask=0x2,name='widgets'/,\n"
        "cpu/event=0xf2,name='gears'/;\n"
        "l3/event=0x9,umask=0x1,enallcores=0x1,enallslices=0x1,threadmask=0x3,name='l3_toys'/;\n"),
    "metrics/x86_64/AuthenticAMD/genoa.json": document([
        {"name": "Widgets per gear", "expression": "[widgets] / [gears]"},
        {"name": "Toy Bandwidth (MB/sec)", "expression": "[l3_toys] * 64 / 1000000"}])}
APERF = {
    "amd_pmu_config.json": document({"events": {"Gears": "cpu/event=0xf2,umask=0x0/"}}),
    "amd_milan_pmu_config.json": document({"events": {"Widgets": "cpu/event=0xf1,umask=0x2/"},
                                           "metrics": {"widget-rate": "Widgets / Gears"}})}
LINUX = {
    "arch/x86/mapfile.csv": ("Family-model,Version,Filename,EventType\n"
                             "GenuineIntel-6-(F1|F[45]),v3,toylake,core\n"),
    "arch/x86/toylake/cache.json": document([
        event("WIDGETS.MADE", "0x11", "0x01"), event("UNC_TOYS", "0x5", Unit="iMC")]),
    "arch/x86/toylake/metrics.json": document([
        {"MetricName": "rate", "MetricExpr": "cpu@WIDGETS.MADE\\,cmask\\=1@ / duration_time"},
        {"MetricName": "by_chip", "MetricExpr": "toy@WIDGETS\\,chip\\=?@ * 2"}]),
    "arch/arm64/mapfile.csv": ("# MIDR,Version,Folder,Type\n0x00000000410fd4f0,v1,arm/toy,core\n"
                               "0x00000000410fd030,v1,arm/toy,core\n"),
    "arch/arm64/common.json": document([event("WIDGETS", "0x101")]),
    "arch/arm64/arm/toy/pipeline.json": document([{"ArchStdEvent": "WIDGETS"}]),
    "arch/arm64/arm/toy/metrics.json": document([{"MetricName": "fixed", "MetricExpr": (
        "WIDGETS if (strcmp_cpuid_str(0x410fd4f3) | strcmp_cpuid_str(0x410fd4f0) ^ 1) "
        "else WIDGETS - 7")}]),
    "arch/powerpc/mapfile.csv": "0x0080[[:xdigit:]]{4},1,toy10,core\n",
    "arch/powerpc/toy10/other.json": document([{"EventName": "PM_TOYS", "EventCode": "0x300F4"}]),
}
SOURCES = dict(intel=INTEL, arm_pmu=ARM_PMU, arm_telemetry=ARM_TELEMETRY, perfspect=PERFSPECT,
               aperf=APERF, linux=LINUX)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


class Tables:
    """pmt with a data folder of its own. `cpu` is a PERF_CPUID."""

    def __init__(self, shell, name="data"):
        self.shell, self.home = shell, shell.folder / name

    def env(self, cpu=INTEL_ID):
        return dict(XDG_DATA_HOME=str(self.home), PERF_CPUID=cpu)

    def pmt(self, *argv, cpu=INTEL_ID, env=None, **options):
        return self.shell.pmt(*argv, env={**self.env(cpu), **(env or {})}, **options)

    def add(self, files, name="source", **options):
        """Writes the files into a folder, and imports that."""
        write(self.shell.folder / name, files)
        return self.pmt("events", "import", name, **options)

    def stored(self):
        return {path.name: path.read_bytes() for path in self.home.glob("pmt/*")}

    def imported(self, *options, cpu=INTEL_ID):
        """The rows of `pmt events` that are not built in."""
        rows = json.loads(self.pmt("events", "-j", *options, cpu=cpu).stdout)
        return [row for row in rows if row.pop("path", None)]

    def listed(self, *words, **options):
        rows = json.loads(self.pmt("list", "-j", *words, **options).stdout)
        return {row["name"]: row for row in rows}

    def explained(self, spec, **options):
        return json.loads(self.pmt("list", "-j", "--explain", spec, **options).stdout)[0]
