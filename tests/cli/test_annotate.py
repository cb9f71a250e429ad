"""pmt annotate, against perf annotate and programs whose hot lines are known."""
import json
import os
import re
import shutil
import signal

import pytest

from harness import need
from scripted import CPU_CLOCK, PAGE_FAULTS, Script

SOURCE = """\
namespace app {
static inline __attribute__((always_inline)) long mix(long x) { return x * 31 + x / 7 % 13; }
__attribute__((noinline)) long crunch(long n) {
    long sum = 1;
    for (long i = 0; i < n; i++)
        sum += mix(sum + i); // \x1b[31m
    return sum;
}
}
#define TEN(x) x x x x x x x x x x
extern "C" __attribute__((noinline)) void wide(long n) {
    TEN(TEN(asm volatile("nop");))
    for (volatile long i = 0; i < n; i = i + 1) {}
}
extern "C" __attribute__((noinline)) void wider(long n) {
    for (volatile long i = 0; i < 4 * n; i = i + 2) {}
}
int main(int argc, char **) {
    long n = argc > 1 ? 100000 : 6000000;
    wide(n);
    wider(n);
    return app::crunch(n) == 1;
}
"""


def build(sh, *flags, name="app"):
    need("objdump")
    (sh.folder / "app.cc").write_text(SOURCE)
    return sh.compile(f"./{name}", "-O1", "-g", "-Wl,--build-id", *flags, "app.cc", compiler="g++")


def record(sh, *flags, name="app"):
    sh.pmt("record", "-e", "cpu-clock:u", build(sh, *flags, name=name))


@pytest.fixture
def app(sh):
    record(sh)
    return sh


def annotate(sh, *argv, **options):
    return json.loads(sh.pmt("annotate", "--json", *argv, **options).stdout)


def symbols(sh, *argv):
    return [function["symbol"] for function in annotate(sh, *argv)["functions"]]


def warnings(document):
    return "\n".join(document["warnings"])


@pytest.mark.parametrize("flags", [("-fPIE", "-pie"), ("-no-pie",)])
def test_percentages_agree_with_perf(sh, flags):
    sh.perf("record", "-o", "perf.data", "-e", "cpu-clock:u", build(sh, *flags))
    listing = sh.perf("annotate", "-i", "perf.data", "--stdio", "-s", "app::crunch").stdout
    theirs = {int(address, 16): float(percent) for percent, address in
              re.findall(r"^ +(\d+\.\d\d) +: +([0-9a-f]+):", listing, re.M)}
    [function] = annotate(sh, "crunch")["functions"]
    ours = {int(row["address"], 16): row["percent"] for row in function["instructions"]}
    assert sum(theirs.values()) > 99
    assert ours == pytest.approx(theirs, abs=0.011)


def test_names(app):
    assert symbols(app, "crunch") == symbols(app, "-s", "_ZN3app6crunchEl") == ["app::crunch(long)"]
    assert symbols(app, "wide") == ["wide"]
    assert sorted(symbols(app, "wid")) == ["wide", "wider"]
    assert "app::crunch(long) in app, where mix is inlined" in app.pmt("annotate", "mix").stdout
    shares = [each["percent"] for each in annotate(app, "--percent-limit", "0")["functions"]]
    assert len(shares) >= 3 and shares == sorted(shares, reverse=True)
    assert len(symbols(app, "--percent-limit", "100")) == 1
    assert "did you mean 'crunch'" in app.pmt("annotate", "crunhc", status=1).stderr
    assert "the hottest: " in app.pmt("annotate", "zzzzzzzzzz", status=1).stderr


def test_objdump_runs_while_sigchld_is_ignored(app):
    result = app.pmt("annotate", "--json", "crunch",
                     preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert json.loads(result.stdout) == annotate(app, "crunch")


def test_text(app):
    result = app.pmt("annotate", "--stdio", "crunch")
    assert re.search(r"Hottest source lines\n *[\d.]+%  app.cc:2  static inline.*"
                     r"Hottest instructions.*Listing", result.stdout, re.S)
    assert "// \\x1b[31m" in result.stdout and "\x1b" not in result.stdout
    assert "may skid" in result.stderr and "newer" not in result.stderr
    assert re.search(r"\.\.\. \d+ cold instructions", app.pmt("annotate", "wide").stdout)
    assert len(re.findall(r" nop$", app.pmt("annotate", "--full", "wide").stdout, re.M)) >= 100


def test_lines_add_up(app):
    [function] = annotate(app, "crunch")["functions"]
    for part in "lines", "instructions":
        assert sum(row["period"] for row in function[part]) == function["period"]


def test_stripped(sh):
    record(sh, "-s")
    document = annotate(sh)
    function = document["functions"][0]
    assert function["symbol"].startswith("[unknown app+0x") and not function["lines"]
    assert all(row["text"] and "+0x" not in row["text"] for row in function["instructions"])
    assert "no source lines" in warnings(document)
    assert symbols(sh, function["symbol"]) == [function["symbol"]]


def test_simulated_counts_are_exact(sh, bare_libc):
    need("valgrind")
    sh.pmt("record", "--simulate", "-e", "instructions", build(sh), "short")
    document = annotate(sh, "crunch")
    assert document["simulated"] and "skid" not in warnings(document)
    assert max(row["period"] for row in document["functions"][0]["instructions"]) == 100000
    assert "simulated" in sh.pmt("annotate", "crunch").stdout


def test_bad_sources(app):
    source = app.folder / "app.cc"
    os.utime(source, (2 ** 32, 2 ** 32))
    assert "is newer than the binary" in warnings(annotate(app, "crunch"))
    source.write_text("short")
    assert annotate(app, "crunch")["functions"][0]["lines"][0]["text"] is None
    source.unlink()
    result = app.pmt("annotate", "crunch")
    assert "source is missing" in result.stderr and "app.cc:2" in result.stdout
    os.mkfifo(source)
    assert "not a regular file" in app.pmt("annotate", "crunch", timeout=60).stderr


def test_bad_binaries(app):
    build(app, "-O2")
    document = annotate(app, "crunch")
    assert "has changed" in warnings(document) and "is newer" in warnings(document)
    [function] = document["functions"]
    assert function["lines"][0]["line"] == 2
    assert not any(row["text"] for row in function["instructions"])
    (app.folder / "app").unlink()
    assert "is gone" in app.pmt("annotate", "crunch").stderr


def test_bad_objdump(app):
    result = app.pmt("annotate", "crunch", env={"PATH": "/absent"})
    assert "'objdump' is not installed" in result.stderr and "app.cc:2" in result.stdout
    assert "status 1" in app.pmt("annotate", "--objdump", "false", "crunch").stderr
    assert "found no code" in app.pmt("annotate", "--objdump", "true", "crunch").stderr


def test_style(app):
    if os.uname().machine != "x86_64":
        pytest.skip("the styles are those of x86")
    assert "%r" in app.pmt("annotate", "crunch").stdout
    assert "%r" not in app.pmt("annotate", "-M", "intel", "crunch").stdout


def test_paths_are_not_options(sh):
    record(sh, name="a b;$(c)")
    for root in "-root", "@root":
        copy = sh.folder / root / sh.folder.relative_to("/")
        copy.mkdir(parents=True)
        shutil.copy(sh.folder / "a b;$(c)", copy)
        [function] = annotate(sh, f"--symfs={root}", "crunch")["functions"]
        assert function["instructions"][0]["text"]


@pytest.mark.parametrize("path, reason", [("//anon", "JIT"), ("[vdso]", "made by the kernel"),
                                          ("/absent/lib.so", "is gone")])
def test_code_in_no_file(sh, path, reason):
    script = Script(PAGE_FAULTS)
    script.mmap(1, path)
    script.sample(ip=0x1010, period=3)
    script.sample(ip=0x1020)
    script.save(sh)
    result = sh.pmt("annotate", status=1)
    assert reason in result.stderr and "75.00%" in result.stdout


def test_events(sh):
    sh.pmt("record", "-e", "page-faults:u,cpu-clock:u", build(sh))
    assert annotate(sh, "-e", "cpu-clock")["event"].startswith("cpu-clock")
    faults = annotate(sh, "-e", "page-faults")
    assert faults["event"].startswith("page-faults") and "skid" not in warnings(faults)
    assert "no event 'cycles'" in sh.pmt("annotate", "-e", "cycles", status=1).stderr


def test_bad_usage(sh):
    for argv in ("a", "b"), ("-s", "a", "b"), ("",), ("--percent-limit", "101"):
        sh.pmt("annotate", *argv, status=2)
    assert "perf.data" in sh.pmt("annotate", status=1).stderr
    Script(CPU_CLOCK).save(sh)
    assert "no samples" in sh.pmt("annotate", status=1).stderr
