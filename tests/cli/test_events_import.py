"""pmt events import, and the tables that it stores."""
import os
import re
import shutil
import struct

import pytest

from harness import NOBODY, ROOT, need
from metric_machines import amd, arm, intel
from pmu import RAW
from vendor_files import (A53_ID, APERF, ARM_PMU, ARM_TELEMETRY, CORE, GENOA_ID, HYBRID_ID, INTEL,
                          INTEL_ID, LINUX, METRICS, MILAN_ID, PERFSPECT, SOURCES, UNCORE, V2_ID,
                          Tables, event, metric, perfmon, write)

VERSION_1 = ROOT / "tests/data/version-1.tables"
GENOA_EVENTS, GENOA_METRICS = PERFSPECT
TOY_EVENTS = "arch/arm64/arm/toy/pipeline.json"


@pytest.fixture
def tables(sh):
    return Tables(sh)


def toy_lake(sh):
    return intel(sh, 0xf1).add_pmu("uncore_imc_0", 20, dict(event="config:0-7",
                                                            umask="config:8-15"), cpumask="0")


def summary(rows):
    return [(row["name"], row["kind"], row["count"], row["title"]) for row in rows]


def expect_toy_lake(tables):
    env = toy_lake(tables.shell).env
    assert summary(tables.imported()) == [("toylake", "core events", 4, "Intel Toy Lake"),
                                          ("toylake", "uncore events", 1, "Intel Toy Lake"),
                                          ("toylake", "metrics", 3, "Intel Toy Lake")]
    lost, far, uncore = (tables.explained(name, env=env)
                         for name in ("widgets.lost", "GEARS.FAR", "UNC_M_SPROCKETS"))
    assert (lost["config"], lost["flags"]) == ("0x3800211", ["precise"])
    assert lost["counters"]["general"] == [0, 1, 2, 3]
    assert (far["config"], far["config1"]) == ("0x12a", "0x10001")
    assert (uncore["type"], uncore["config"]) == (20, "0xcf05")
    metrics = tables.listed("metric", env=env)
    assert [metrics["jammed"][key] for key in ("formula", "unit", "level", "parent", "threshold")] \
        == ["WIDGETS.LOST / GEARS.TURNED", "%", 2, "backend_bound", "100 * jammed > 20"]
    assert metrics["loss"]["groups"] == ["Factory"]


def test_intel(tables):
    assert "Imported 7 events and 3 metrics" in tables.add(INTEL).stdout
    expect_toy_lake(tables)
    assert [n for n in (4, 5, 7, 8) if tables.imported(cpu=f"GenuineIntel-6-F2-{n}")] == [5, 7]
    assert [(row["pmu"], row["title"]) for row in tables.imported(cpu=HYBRID_ID)] == \
        [("cpu_core", "Intel Duo Lake, P-cores"), ("cpu_atom", "Intel Duo Lake, E-cores")]


def test_a_file_of_version_1_is_read(tables):
    write(tables.home, {"pmt/intel.tables": VERSION_1.read_bytes()})
    expect_toy_lake(tables)


def test_arm(tables, sh):
    tables.add({**ARM_PMU, **ARM_TELEMETRY})
    assert summary(tables.imported(cpu=A53_ID)) == [("toy-a53", "core events", 1, "Arm Toy A53")]
    env = arm(sh, 0xd4f, 8).env
    assert tables.explained("gears", cpu=V2_ID, env=env)["config"] == "0x102"
    for cpu, formula in (V2_ID, "GEARS - WIDGETS"), ("0x410fd4f2", "GEARS - 2 * WIDGETS"):
        assert tables.listed("spare", cpu=cpu, env=env)["spare"]["formula"] == formula


def test_amd(tables, sh):
    tables.add({**PERFSPECT, **APERF})
    env = amd(sh, 25, 0x11).add_pmu("amd_l3", 12, dict(event="config:0-7", umask="config:8-15"),
                                    cpumask="0").env
    metrics = tables.listed("metric", cpu=GENOA_ID, env=env)
    assert metrics["widgets_per_gear"]["formula"] == "r1000002f1 / rf2"
    assert metrics["toy_bandwidth"]["formula"].endswith("/ #elapsed")
    assert tables.explained("l3_toys", cpu=GENOA_ID, env=env)["config"] == "0x109"
    assert tables.listed("metric", cpu=MILAN_ID, env=env)["widget_rate"]["formula"] == "r2f1 / rf2"


def test_linux(tables, sh):
    assert "1 of the formulas cannot be evaluated" in tables.add(LINUX).stdout
    env = toy_lake(sh).env
    assert tables.explained("WIDGETS.MADE", cpu="GenuineIntel-6-F5-0", env=env)["config"] == "0x111"
    metrics = tables.listed("metric", env=env)
    assert metrics["rate"]["formula"] == "'cpu/WIDGETS.MADE,cmask=1/' / #elapsed"
    assert "for each chip" in metrics["by_chip"]["reason"]
    assert summary(tables.imported(cpu="0x00800200")) == [("toy10", "core events", 1, "toy10")]


@pytest.mark.parametrize("cpu, value", [(V2_ID, 93), ("0x410fd4f3", 100), ("0x411fd4f0", 100),
                                        (A53_ID, 100)])
def test_a_formula_of_linux_depends_on_the_revision(tables, sh, cpu, value):
    tables.add(LINUX)
    env = {**arm(sh, 0xd4f, 8).count(100, config=0x101).env, **tables.env(cpu)}
    assert [row["metric-value"] for row in sh.counts("-M", "fixed", "true", env=env)
            if row.get("metric") == "fixed"] == [value]


@pytest.mark.parametrize("kind, tool", [("xztar", "xz"), ("gztar", "gzip"), ("zip", "unzip")])
def test_an_archive_gives_what_its_folder_does(tables, sh, kind, tool):
    need(tool)
    tables.add({f"{name}/{path}": text for name, files in SOURCES.items()
                for path, text in files.items()})
    archive = shutil.make_archive(sh.folder / "all", kind, sh.folder, "source")
    os.rename(archive, sh.folder / "-saved: as")
    (sh.folder / "tmp").mkdir()
    unpacked = Tables(sh, "unpacked")
    unpacked.pmt("events", "import", "./-saved: as", env=dict(TMPDIR=str(sh.folder / "tmp")))
    assert unpacked.stored() == tables.stored() and len(tables.stored()) == 4
    assert not os.listdir(sh.folder / "tmp")


@pytest.mark.parametrize("source, parts", [
    ("intel", ["DUO", METRICS, UNCORE, CORE]), ("intel", ["mapfile.csv"]), ("arm_pmu", ARM_PMU),
    ("arm_telemetry", list(ARM_TELEMETRY)[:2]), ("aperf", ["amd_milan_pmu_config.json"]),
    ("linux", ["arch/powerpc", "arch/x86/toylake/cache.json", TOY_EVENTS])])
def test_single_files_give_what_their_folder_does(tables, sh, source, parts):
    def bodies(of):
        """The strings, whatever the order of the tables."""
        return {name: set(re.findall(rb"(?<=\0)[ -~]{6,}\0", content))
                for name, content in of.stored().items()}

    tables.add(SOURCES[source])
    single = Tables(sh, "single")
    single.pmt("events", "import", *(f"source/{part}" for part in parts))
    assert sorted(single.imported("-a"), key=str) == sorted(tables.imported("-a"), key=str)
    assert bodies(single) == bodies(tables)


def only_csv(change):
    return lambda name, text: change(text) if name.endswith(".csv") else text


SAVED = dict(
    crlf=lambda _, text: text.replace("\n", "\r\n"),
    bom=lambda _, text: "\ufeff" + text,
    no_last_newline=lambda _, text: text.rstrip(),
    spaced=lambda _, text: "".join(f" \t{line} \n\n" for line in text.splitlines()),
    spaced_fields=only_csv(lambda text: text.replace(",", " , ")),
    empty_rows=only_csv(lambda text: text.replace("\n", "\n,,,,,,\n \n")),
    quoted=only_csv(lambda text: re.sub("[^,\n]+", r'"\g<0>"', text)),
    semicolons=only_csv(lambda text: text.replace(",", ";")))


@pytest.mark.parametrize("how", SAVED)
def test_files_as_users_save_them(tables, sh, how):
    files = {f"{name}/{path}": text for name, files in SOURCES.items()
             for path, text in files.items()}
    tables.add(files)
    saved = Tables(sh, "saved")
    saved.add({name: SAVED[how](name, text) for name, text in files.items()}, "resaved")
    assert saved.stored() == tables.stored()


@pytest.mark.parametrize("source", ["intel", "linux"])
@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_the_letter_case_of_a_mapfile_does_not_matter(tables, sh, source, case):
    def recase(text):
        """Versions and the names of character classes stay."""
        return re.sub(r"(,[Vv][\d.]+,|\[:\w+:\])|.", lambda found: found[1] or case(found[0]), text)

    tables.add(SOURCES[source])
    saved = Tables(sh, "saved")
    saved.add({name: only_csv(recase)(name, text) for name, text in SOURCES[source].items()}, "new")
    assert saved.imported("-a") == tables.imported("-a")


def test_a_later_import_replaces_only_its_own_tables(tables):
    tables.add(INTEL)
    before = tables.stored()
    tables.add(INTEL)
    assert tables.stored() == before
    write(tables.shell.folder / "source", perfmon([event("NEW.ONE", "0x13")]))
    tables.pmt("events", "import", f"source/{CORE}")
    assert [row["count"] for row in tables.imported("-a")] == [5, 1, 3, 1, 1]


@pytest.mark.parametrize("files, name, old, new, message", [
    (INTEL, CORE, '"0x12",', '"0x12"', r"at line \d+, column \d+: '}' expected"),
    (INTEL, CORE, '"0x12"', '"twelve"', "at GEARS.TURNED: \"EventCode\" is 'twelve'"),
    (INTEL, CORE, '"0x04"', '"0x40000"', 'at GEARS.TURNED: "UMask" is too large'),
    (INTEL, CORE, '"EventName": "GEARS.FAR",', "", "after GEARS.TURNED: it has no \"EventName\""),
    (INTEL, CORE, '"Events"', '"Things"', 'it has no "Events"'),
    (INTEL, CORE, "Whole", "\0\0\0", r"at line \d+: it has a NUL byte"),
    (INTEL, UNCORE, '"iMC"', "7", 'at UNC_M_SPROCKETS: "Unit" is not a text'),
    (INTEL, METRICS, INTEL[METRICS][500:], "", r"at line \d+, column \d+"),
    (INTEL, "mapfile.csv", "F2-[5-7]", "F2-[5-7", "at line 5: .* names no CPU"),
    (INTEL, "mapfile.csv", "F2-[5-7]", "(F+)+", "at line 5: .* names no CPU"),
    (INTEL, "mapfile.csv", "big_core.json,hybridcore,0x40,0x1,Core\n", "", "at line 7: expected"),
    (ARM_PMU, "cortex-a53.json", "257", "1e99", 'at WIDGETS: "code" is not'),
    (ARM_TELEMETRY, "toy_v2_r0p2_pmu.json", '"formula": "G', '"f": "', 'spare: it has no "form'),
    (ARM_TELEMETRY, "mapping.json", "0x41d4f", "V2", "'V2' names no CPU"),
    (PERFSPECT, GENOA_EVENTS, "0xf2", "f2", "at line 4: it is no event"),
    (PERFSPECT, GENOA_EVENTS, ",name='gears'/;", "", "at line 4: it is no event"),
    (PERFSPECT, GENOA_METRICS, "expression", "x", 'at Widgets per gear: it has no "expression"'),
    (APERF, "amd_pmu_config.json", "0xf2", "", '"Gears" is no event'),
    (LINUX, TOY_EVENTS, "WIDGETS", "COGS", "the architecture has no event 'COGS'"),
    (LINUX, TOY_EVENTS, LINUX[TOY_EVENTS], "{}", "it is no array"),
], ids=lambda value: value[:24] if isinstance(value, str) else "")
def test_a_damaged_file_is_named_and_changes_nothing(tables, sh, files, name, old, new, message):
    before = {"intel.tables": VERSION_1.read_bytes()}
    write(tables.home / "pmt", before)
    write(sh.folder / "sound", perfmon([event("NEW.ONE", "0x13")]))
    write(sh.folder / "bad", {**files, name: files[name].replace(old, new)})
    result = tables.pmt("events", "import", "sound", "bad/", status=1)
    assert re.search(f"'bad/{name}' is damaged.*{message}", result.stderr), result.stderr
    assert (result.stdout, tables.stored()) == ("", before)


@pytest.mark.parametrize("name, content, message", [
    ("odd.json", '{"recipes": []}', "'odd.json' holds no CPU's events or metrics"),
    ("odd.json", '{"recipes":\n [}', "'odd.json' is damaged at line 2"),
    ("odd.json", "[]".encode("utf-16"), "'odd.json' is in UTF-16"),
    ("odd.pdf", "%PDF" * 500, "cannot unpack 'odd.pdf'"),
    ("cut.zip", "PK\3\4", "cannot unpack 'cut.zip'"),
    ("genoa.json", "[]", "'genoa.json' needs the events in genoa.txt"),
    ("absent", None, "cannot read 'absent': No such file")], ids=range(7))
def test_an_unknown_file_is_named(tables, sh, name, content, message):
    write(sh.folder, {name: content} if content else {})
    assert message in tables.pmt("events", "import", name, status=1).stderr
    assert not tables.home.exists()


def test_an_archive_is_named_in_place_of_its_scratch_folder(tables, sh):
    for files, message in [({**INTEL, CORE: "{"}, f"'in.tar/{CORE}' is damaged"),
                           ({"README": ""}, "'in.tar' holds no CPU's events")]:
        shutil.rmtree(sh.folder / "source", ignore_errors=True)
        shutil.make_archive(sh.folder / "in", "tar", write(sh.folder / "source", files))
        assert message in tables.pmt("events", "import", "in.tar", status=1).stderr


def test_a_file_that_no_mapfile_lists_is_named(tables):
    out = tables.add({**INTEL, "TOY/metrics/toymax_metrics.json": INTEL[METRICS]}).stdout
    assert re.findall("Left out (.*):", out) == ["source/TOY/metrics/toymax_metrics.json"]


@pytest.mark.parametrize("formula", ["a +* b", "sqrt(a)", "", "a / nothing", "a + #NA", "a, b",
                                     "a" + "[0]" * 50000], ids=lambda formula: formula[:12])
def test_a_formula_that_cannot_be_evaluated_gives_no_number(tables, sh, formula):
    tables.add(perfmon(metrics=[metric("broken", formula), metric("on_top", "1 + broken")]))
    env = {**toy_lake(sh).count(5, type=RAW).env, **tables.env()}
    metrics = tables.listed("metric", env=env)
    assert metrics["loss"]["available"]
    for name in "broken", "on_top":
        assert not metrics[name]["available"] and metrics[name]["reason"]
        result = sh.pmt("stat", "-j", "-M", name, "true", env=env, status=None)
        assert name in result.stderr and not re.search(r'"metric-value": ?"?[-\d]', result.stderr)


def test_control_characters_stay_text(tables, sh):
    odd = "\x1b]0;title\x07\x9b2J"
    files = perfmon([event(f"ODD{odd}", "0x13", PublicDescription=odd)],
                    [metric("odd", f"a {odd}", BriefDescription=odd, UnitOfMeasure=odd),
                     metric("even", "a", BriefDescription=odd, UnitOfMeasure=odd)])
    files["mapfile.csv"] = files["mapfile.csv"].replace("V1.5", "V\x1b[2J")
    env = {**toy_lake(sh).env, **tables.env()}
    results = [tables.add({**files, f"{odd}.json": "{}"}),
               tables.add({**files, CORE: files[CORE].replace("0x13", "\\u001b")}, status=1)]
    results += [sh.pmt(*words.split(), env=env, status=None) for words in (
        "events", "list odd even", "list --explain r13", "stat -M odd true", "stat -M even true")]
    for result in results:
        assert not re.search("[\x1b\x07\x9b]", result.stdout + result.stderr), result.args
    assert tables.listed("odd", env=env)[f"ODD{odd}"]["config"] == "0x13"


def flip(content, offset):
    return content[:offset] + bytes([content[offset] ^ 1]) + content[offset + 1:]


@pytest.mark.parametrize("change, message", [
    (lambda old: b"", "it is cut short"), (lambda old: old[:30], "it is cut short"),
    (lambda old: old[:-1], "it is cut short"), (lambda old: flip(old, 0), "no file of CPU tables"),
    (lambda old: flip(old, 40), "its directory is damaged"),
    (lambda old: old.replace(b"Whole turns", b"Whole burns"), "Intel Toy Lake in .* is damaged"),
    (lambda old: old[:8] + struct.pack("<I", 2) + old[12:],
     "format version 2, and this pmt reads version 1")], ids=range(7))
def test_a_bad_table_is_refused_until_it_is_imported_again(tables, sh, change, message):
    write(tables.home, {"pmt/intel.tables": change(VERSION_1.read_bytes())})
    env = toy_lake(sh).env
    for result in (tables.pmt("events"),
                   tables.pmt("stat", "-e", "WIDGETS.MADE", "true", env=env, status=125)):
        assert re.search(message, result.stderr) and "intel.tables" in result.stderr
        assert "pmt events" in result.stderr
    tables.pmt("stat", "-e", "cycles", "true", env=env)
    tables.add(INTEL)
    assert len(tables.imported()) == 3


def test_a_folder_that_cannot_be_written(tables):
    tables.home.write_text("")
    assert "set XDG_DATA_HOME" in tables.add(INTEL, status=1).stderr


def test_the_tables_of_the_user_come_before_those_of_the_prefix(tables, sh):
    packager = Tables(sh, "prefix/share")
    packager.add(INTEL)
    (sh.folder / "prefix/bin").mkdir()
    sh.pmt_path = shutil.copy(sh.pmt_path, sh.folder / "prefix/bin")
    expect_toy_lake(tables)
    tables.add({**INTEL, CORE: INTEL[CORE].replace('"0x12"', '"0x77"')})
    assert tables.explained("GEARS.TURNED", env=toy_lake(sh).env)["config"] == "0x477"


@pytest.mark.parametrize("owner, mode, is_used", [(0, 0o644, True), (NOBODY, 0o644, False),
                                                  (0, 0o666, False)])
def test_file_capabilities_take_only_the_tables_of_root(user, owner, mode, is_used):
    user.pmt_path = user.pmt_with_capabilities("cap_perfmon+ep")
    tables = Tables(user)
    file = write(tables.home, {"pmt/intel.tables": VERSION_1.read_bytes()}) / "pmt/intel.tables"
    os.chown(file, owner, owner)
    file.chmod(mode)
    result = tables.pmt("events", "-a")
    assert ("toylake" in result.stdout) == is_used
    assert ("only tables that root alone can write" in result.stderr) != is_used


def test_an_import_under_file_capabilities_says_that_it_is_of_no_use(user):
    user.pmt_path = user.pmt_with_capabilities("cap_perfmon+ep")
    assert "will not use these tables" in Tables(user).add(INTEL).stdout


@pytest.mark.parametrize("words", ["events", "stat -e WIDGETS.MADE true", "stat -M loss true",
                                   "record -e WIDGETS.MADE true", "list --explain WIDGETS.MADE",
                                   "stat --topdown --td-level 3 true"])
def test_what_needs_a_missing_table_names_the_command(tables, sh, words):
    def advice():
        result = tables.pmt(*words.split(), env=env, status=None)
        return (result.stdout + result.stderr).count("'pmt events download'")

    env = toy_lake(sh).env
    assert advice() == 1
    tables.add(INTEL)
    assert advice() == 0


def test_a_level_below_the_built_in_tree_names_the_command(tables, sh):
    result = tables.pmt("stat", "--topdown", "--td-level", "4", "true", cpu="GenuineIntel-6-3C-3",
                        env=intel(sh, 0x3c).env, status=None)
    assert "'pmt events download'" in result.stderr


def test_a_cpu_that_only_linux_knows_names_the_import(tables):
    assert "'pmt events import PATH'" in tables.pmt("events", cpu="0x00800200").stdout
    assert "pmt events import" not in tables.pmt("events", cpu=INTEL_ID).stdout
