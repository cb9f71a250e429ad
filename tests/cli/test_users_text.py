"""Users' text stays text: no name can drive a terminal, forge a line, or become code or an option.

One program has the same awkward bytes in every name that it can have. Each kind of name starts
with its own word, so that a test can tell that the output really held it.
"""
import csv
import gzip
import io
import json
import os
import re
import shutil
import unicodedata
import xml.etree.ElementTree as ElementTree

import pytest

from harness import ROOT, Shell, json_lines, need
from pmu import Pmu
from screen import Screen

# A screen clear, a newline, DEL, C1's CSI bare and encoded, a bidi override, and no UTF-8.
AWKWARD = "\x1b[2J\nFORGED\r\x7f\udc9b\u009b\u202e\udcff\t\x1e<b>&\"|`,=%n"
SHOWN = r"\x1b[2J\nFORGED\x0d\x7f\x9b\u009b\u202e\xff"
THREAD = "=thread\x1b\n\udcff,\""
PROGRAM, SOURCE, EVENT = f"-file{AWKWARD}", f"source{AWKWARD}.c", f"@event{AWKWARD}"
RECORDING, WORD = f"-recording{AWKWARD}", f"word{AWKWARD}"
COMMAND = ["--", f"./{PROGRAM}", THREAD, WORD]
CLOCK = ["-e", f"cpu-clock/name='{EVENT}'/u"]
PATCHED = {name: (name + AWKWARD).encode(errors="surrogateescape")
           for name in ("func", "inlined")}
PLACEHOLDER = {name: name.ljust(len(text), "_") for name, text in PATCHED.items()}

COMMENT = "comment" + re.sub("[\r\n]", "", AWKWARD)
CODE = f"""
#include <sys/prctl.h>
static inline __attribute__((always_inline)) void {PLACEHOLDER["inlined"]}(void)
{{
    for (volatile long i = 0; i < 10000000; i++) {{}} /* {COMMENT} */
}}
__attribute__((noinline)) void {PLACEHOLDER["func"]}(void)
{{
    {PLACEHOLDER["inlined"]}();
}}
int main(int argc, char **argv)
{{
    if (argc > 1)
        prctl(PR_SET_NAME, argv[1]);
    for (int i = argc; i > 2; i -= 2)
        {PLACEHOLDER["func"]}();
}}
"""


@pytest.fixture(scope="module")
def prepared(programs, tmp_path_factory):
    """A folder with the program, its source and a recording of it."""
    sh = Shell(programs, tmp_path_factory.mktemp("text"))
    (sh.folder / SOURCE).write_text(CODE, errors="surrogateescape")
    sh.compile("plain", "-O1", "-g", SOURCE)
    binary = (sh.folder / "plain").read_bytes()
    for name, text in PATCHED.items():
        binary = binary.replace(PLACEHOLDER[name].encode(), text)
    (sh.folder / PROGRAM).write_bytes(binary)
    (sh.folder / PROGRAM).chmod(0o755)
    sh.pmt("record", *CLOCK, "-g", "-o", RECORDING, *COMMAND, status=None)
    return sh


@pytest.fixture
def awkward(sh, prepared):
    """`sh` skips the test for a user who may not record."""
    return prepared


def run(shell, *argv, status=0, **options):
    """What pmt printed on (stdout, stderr), checked to be inert."""
    with shell.start(shell.pmt_path, *argv, errors=None, **options) as process:
        streams = process.communicate()
    assert process.returncode == status, streams[1]
    return [inert(stream) for stream in streams]


def inert(raw):
    text = raw.decode()
    assert not {c for c in text if unicodedata.category(c) in ("Cc", "Cf")} - {"\n", "\t"}
    return text


def check_shown(text, *kinds):
    assert not re.search(r"^\s*FORGED|^hint: <b>", text, re.MULTILINE)
    for kind in kinds:
        assert re.search(rf"{kind}\\+(x1b|033)", text), f"no {kind} in:\n{text}"


READ = ["-i", RECORDING]
ALL_KEYS = ["--sort", "comm,dso,sym,srcline"]
COMPARE = ["compare", "-r", "2", *CLOCK, f"true '{WORD}'", "true"]
TEXT = [
    (["stat", *CLOCK, *COMMAND], "event file word"),
    (["stat", "-v", "-r", "2", *CLOCK, *COMMAND[:3]], "event file"),
    (["stat", "-I", "10", *CLOCK, *COMMAND], "event"),
    (["stat", "--per-thread", *CLOCK, *COMMAND], "event thread"),
    (["stat", "--per-process", *CLOCK, *COMMAND], "event file"),
    (["stat", "--follow-exec", "^nothing", *CLOCK, *COMMAND[:3]], "file"),
    (["stat", *CLOCK, "-M", f"x=1/'{EVENT}'/(0*'{EVENT}')", "true"], "event"),
    (["stat", "-e", f"cycles/name='{EVENT}'/", *COMMAND[:3]], "event file"),
    (COMPARE, "event word"),
    ([*COMPARE, "--markdown"], "event word"),
    (["record", "-v", *CLOCK, "-o", f"{RECORDING}2", *COMMAND], "recording"),
    (["list", "--explain", CLOCK[1]], "event"),
    (["test", *CLOCK], "event"),
    (["test", *CLOCK, *COMMAND[:3]], "event"),
    (["report", *READ, *ALL_KEYS], "event thread file inlined source"),
    (["report", *READ, *READ, "--sort", "input,sym", "--no-inline"], "recording func"),
    (["report", *READ, "--children", "-g", "graph,0,callee,srcline"], "func inlined source"),
    (["report", *READ, "-g", "folded"], "func inlined"),
    (["report", *READ, "-g", "flat"], "func inlined"),
    (["report", *READ, "--header-only"], "event file word"),
    (["report", *READ, "--comms", "nothing", "--symbols", WORD], "word"),
    (["script", *READ, "--inline"], "event thread file func inlined"),
    (["script", *READ, "-G"], "event thread file func"),
    (["annotate", *READ, "--full", "-P"], "event file func source comment"),
    (["diff", "--", RECORDING, RECORDING], "event func"),
    (["export", *READ, "--format", "folded", "-o", "-"], "thread func inlined"),
    (["top", "--stdio", "--sort", "comm,dso,sym", *CLOCK, *COMMAND], "event thread file"),
]


def label(value):
    return " ".join(filter(str.isprintable, value)) if isinstance(value, list) else ""


@pytest.mark.parametrize("argv, kinds", TEXT, ids=label)
def test_text_shows_escapes(awkward, argv, kinds):
    check_shown("".join(run(awkward, *argv, env=Pmu(awkward).no_pmu().env)), *kinds.split())


@pytest.mark.parametrize("argv, status", [
    ([WORD], 2), (["help", WORD], 2), (["list", WORD], 1), (["list", "--model", WORD], 2),
    (["stat", f"--{WORD}"], 125), (["stat", "-r", WORD, "true"], 125), (["stat", WORD], 127),
    (["stat", "-e", WORD, "true"], 125), (["stat", "-M", f"x={WORD}", "true"], 125),
    (["stat", "-M", f"x='{WORD}'", "true"], 125), (["stat", "-o", f"{WORD}/x", "true"], 125),
    (["stat", "--follow-exec", f"({WORD}", "true"], 125), (["stat", "-C", WORD, "true"], 125),
    (["record", "-o", f"{WORD}/x", "true"], 125), (["compare", f"'{WORD}'", "true"], 125),
    (["report", "-i", WORD], 1), (["report", *READ, "--sort", WORD], 2),
    (["report", *READ, "--time", WORD], 2), (["script", *READ, "-F", WORD], 2),
    (["annotate", *READ, WORD], 1), (["annotate", *READ, "--objdump", WORD], 0),
    (["export", *READ, "-e", WORD, "-o", "x.svg"], 1),
], ids=label)
def test_errors_show_escapes(awkward, argv, status):
    check_shown(run(awkward, *argv, status=status)[1], "word")


def test_notes_and_hints_show_escapes(awkward):
    check_shown(run(awkward, "annotate", *READ, "nothing", status=1)[1], "func")
    gone = shutil.copy(awkward.folder / PROGRAM, awkward.folder / f"gone{AWKWARD}")
    run(awkward, "record", *CLOCK, "-o", "gone.data", gone, THREAD, WORD)
    os.unlink(gone)
    check_shown(run(awkward, "annotate", "-i", "gone.data")[1], "gone")


def strings_of(value):
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return [text for item in value for text in strings_of(item)]
    return [value] if isinstance(value, str) else []


@pytest.mark.parametrize("argv, kinds", [
    (["stat", "-j", "-o", "/dev/stdout", "--per-process", *CLOCK, *COMMAND], "event"),
    ([*COMPARE, "--json"], "event word"),
    (["list", "--json", "--explain", CLOCK[1]], "event"),
    (["test", "--json", *CLOCK], "event"),
    (["report", "--json", *READ, *ALL_KEYS], "event file inlined source"),
    (["report", "--json", *READ, "--header-only"], "event"),
    (["annotate", "--json", *READ], "event file func source"),
    (["diff", "--json", "--", RECORDING, RECORDING], "event func"),
], ids=label)
def test_json_gives_the_name_back_with_only_invalid_bytes_replaced(awkward, argv, kinds):
    text = run(awkward, *argv)[0]
    strings = strings_of(json_lines(text) if argv[0] == "stat" else json.loads(text))
    for kind in kinds.split():
        wanted = kind + re.sub("[\udc80-\udcff]", "\ufffd", AWKWARD)
        assert any(wanted in string for string in strings), kind


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("lead", ["=", "+", "-", "@", "\t"])
def test_no_cell_of_csv_is_a_formula(sh, separator, lead):
    name = f"{lead}A1,{lead}A1;{lead}A1\t{lead}A1,\"{lead}A1;\"{lead}A1"
    text = run(sh, "stat", "-x", separator, "--per-thread", "-M", "below=0-1.5",
               "-e", f"page-faults/name='{name}'/,cycles/name='{name}2'/", "true",
               env=Pmu(sh).no_pmu().env)[1]
    rows = list(csv.reader(io.StringIO(text), delimiter=separator))
    assert any(row[0].startswith("# ") and "A1" in row[0] for row in rows)
    cells = [cell for row in rows for cell in row]
    assert f"'{name}" in cells
    assert {float(cell) for cell in cells if cell.startswith(tuple("=+-@\t"))} == {-1.5}


def test_csv_quotes_what_it_does_not_escape(awkward):
    text = run(awkward, "stat", "-x,", "--per-thread", *CLOCK, *COMMAND)[1]
    row = next(csv.reader(io.StringIO(text)))
    assert re.fullmatch(r"'=thread\\x1b\n\\xff,\"-\d+", row[0])
    assert row[3].startswith("'@event" + SHOWN.replace(r"\n", "\n"))


def test_markdown_has_no_markup_of_the_users(awkward):
    text = re.sub(r"\\.", "", run(awkward, *COMPARE, "--markdown")[0])
    assert not re.search("[<>&`]", text)
    for table in re.findall(r"(?m)(?:^\|.*\n)+", text):
        assert len({line.count("|") for line in table.splitlines()}) == 1


def exported(shell, name, *options):
    run(shell, "export", *READ, "-o", name, *options)
    return (shell.folder / name).read_bytes()


def test_svg_is_well_formed_and_has_no_markup_of_the_users(awkward):
    root = ElementTree.fromstring(inert(exported(awkward, "x.svg", "--title", WORD + "\uffff]]>")))
    assert not [element for element in root.iter() if element.tag.endswith("}b")]
    check_shown("\n".join(root.itertext()), "word", "event", "func", "inlined", "file")


def test_html_has_no_markup_of_the_users(awkward):
    page = inert(exported(awkward, "x.html", "--title", f"{WORD}</script><!--"))
    assert "<b>&" not in page and "</script><!--" not in page
    check_shown(page, "word", "event", "thread", "func", "inlined", "file")


def test_pprof_has_only_valid_strings(awkward):
    profile = gzip.decompress(exported(awkward, "x.pb.gz"))
    assert b"\x1b[2J" not in profile and b"\nFORGED" not in profile
    check_shown(profile.decode(errors="replace"), "func", "inlined", "file")


def test_a_folded_line_ends_in_one_number(sh):
    """FlameGraph takes two numbers for the weights before and after a change."""
    sh.compile("plain", "-O1", "-DHOT=stub_12", ROOT / "tests/workloads/renamed.c")
    plain = sh.folder / "plain"
    plain.write_bytes(plain.read_bytes().replace(b"stub_12", b"stub 12"))
    sh.pmt("record", "-e", "cpu-clock:u", plain, "30")
    folded = run(sh, "export", "--format", "folded", "-o", "-")[0]
    assert re.search(r"(?m)^plain;stub_12 \d+$", folded)


def start_with(screen, shell, *argv):
    """From a file, since a terminal would act on these words if they were typed."""
    (shell.folder / "words").write_text("\0".join(argv), errors="surrogateescape")
    screen.start("xargs", "-0", "-a", "words", shell.pmt_path)


def test_the_browser_shows_escapes(awkward):
    with Screen(awkward.folder, width=400) as screen:
        start_with(screen, awkward, "report", *READ, "--sort", "comm,dso,sym")
        check_shown(screen.wait_for("q quit"), "event", "thread", "file", "inlined")
        screen.send("e")
        screen.send("c")
        check_shown(screen.wait_for("callers"), "func")
        screen.send("a")
        check_shown(screen.wait_for("comment"), "func", "comment")


def test_top_shows_escapes(awkward):
    with Screen(awkward.folder, width=400) as screen:
        start_with(screen, awkward, "top", "-d", "0.1", "--sort", "comm,dso,sym", *CLOCK, *COMMAND,
                   *["more"] * 400)
        check_shown(screen.wait_for(r"thread.*file.*(func|inlined)"), "event", "thread", "file")
        screen.send("q")


def paste(shell, line):
    return shell.run(need("bash"), "-c", line, env=dict(PATH=f"{shell.programs}:/usr/bin:/bin"))


@pytest.mark.parametrize("name", [RECORDING, "-it's, $(touch x) \\x41", "=ls"])
def test_the_next_command_can_be_pasted(sh, name):
    said = run(sh, "record", "-e", "page-faults:u", "-c", "1", "-o", name, "true")[1]
    assert "page-faults" in paste(sh, re.search("next: (.*)", said)[1]).stdout
    assert os.listdir(sh.folder) == [name]


@pytest.mark.parametrize("name", [f"-dir/{WORD}", "-R/it's a long name, that a hint could wrap at"])
def test_a_hint_can_be_pasted_from_a_narrow_terminal(sh, name):
    (sh.folder / name).parent.mkdir()
    (sh.folder / name).write_text("#!/bin/sh\n")
    with Screen(sh.folder, width=40, height=50) as screen:
        start_with(screen, sh, "stat", "--", name)
        screen.wait_for(r"chmod[\s\S]*ready>")
        shown = screen.tmux("capture-pane", "-p", "-J")
    paste(sh, re.search("chmod .*", shown)[0])
    assert os.access(sh.folder / name, os.X_OK)


def test_the_recorded_command_line_can_be_pasted(awkward):
    line = re.search("# cmdline : (.*)", run(awkward, "report", *READ, "--header-only")[0])[1]
    awkward.run(need("bash"), "-c", rf"printf '%s\0' {line} >pasted")
    words = (awkward.folder / "pasted").read_bytes().decode(errors="surrogateescape")
    assert words.split("\0")[-5:-1] == COMMAND


@pytest.mark.parametrize("name", ["-h", "--version", "@options"])
def test_valgrind_takes_no_name_for_an_option(sh, static, name):
    need("valgrind")
    shutil.copy(static("family"), sh.folder / name)
    rows = sh.counts("--simulate", "-e", "instructions", "--", name, "none",
                     env=dict(PATH=f"{sh.folder}:{os.environ['PATH']}"))
    assert int(rows[0]["counter-value"]) > 0


@pytest.mark.parametrize("root", ["-root", "@root"])
def test_objdump_takes_no_name_for_an_option(sh, root):
    program = shutil.copy(sh.workload("renamed"), sh.folder / "program")
    sh.pmt("record", "-e", "cpu-clock:u", program, "30")
    (sh.folder / f"{root}{sh.folder}").mkdir(parents=True)
    os.rename(program, sh.folder / f"{root}{program}")
    assert "hot_leaf" in run(sh, "annotate", "--symfs", root)[0]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_source_lines_are_numbered_as_the_compiler_does(sh, end):
    need("objdump")
    lines = ["int main(void) { volatile long i = 0;", "while (i < 10000000) i++;", "return 0; }"]
    (sh.folder / "a.c").write_bytes(("\ufeff" + end.join(lines)).encode())
    sh.pmt("record", "-e", "cpu-clock:u", sh.compile("a", "-g", "a.c"))
    assert set(re.findall(r"a\.c:\d+  (.*)", run(sh, "annotate", "--full", "main")[0])) == {*lines}


def test_simulation_shows_escapes_and_explains_a_newline(sh, static):
    need("valgrind")
    simulate = ["stat", "--simulate", "--per-process", "-e", "instructions"]
    program = shutil.copy(static("family"), sh.folder / PROGRAM.replace("\n", ""))
    check_shown(run(sh, *simulate, program, "none", WORD)[1], "file", "word")
    program = shutil.copy(program, sh.folder / PROGRAM)
    assert "holds a newline" in run(sh, *simulate, program, "none", status=125)[1]
