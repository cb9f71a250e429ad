"""pmt script, against perf script."""
import os
import re
import shutil
import signal
import struct
import subprocess

import pytest

from harness import TracedShell, need, perf_version, shared
from public import NAMES, expected_totals

CLOCK = ["-e", "cpu-clock:u"]
OUTPUT = ["-o", "perf.data"]
READ = "syscalls:sys_enter_read"
DD = ["dd", "if=/dev/zero", "of=/dev/null", "bs=77", "count=25", "status=none"]
SPIN = """
volatile long sink;
__attribute__((noinline)) void inner(void) { for (long i = 0; i < 8000000; i++) sink += i; }
__attribute__((noinline)) void outer(void) { inner(); sink++; }
int main(void) { outer(); return 0; }
"""


@pytest.fixture
def spin(sh, programs):
    (programs / "spin.c").write_text(SPIN)
    sh.compile_once("spin", "-O0", "-fno-omit-frame-pointer", "spin.c")
    return "./spin"


def lines(result):
    """Libraries have several names for some functions, and perf's own layout has varied."""
    text = re.sub(r" \S+ \((/usr)?/lib.*\)$", " (library)", result.stdout, flags=re.M)
    # With -F, a frame may lack the library: perf says mmap64 or @plt there, and pmt mmap.
    text = re.sub(r"^(\t *\w+) (?!(?:inner|outer|main)\b)[\w@*]\S*$", r"\1 (library)", text,
                  flags=re.M)
    # The loader's entry point ends in a call, which perf puts in the function after it.
    text = re.sub(r" (_dl_start_user|_start|__x86_cacheinfo\w*)(\+0x\w+)?$", " (loader)", text,
                  flags=re.M)
    # A stray frame may be the end of a mapping. pmt takes it for a call there, and perf does not.
    return re.sub(r"^\t *\w+000\b.*", "\t(page)", text, flags=re.M).splitlines()


def assert_as_perf(sh, *options):
    ours = lines(sh.pmt("script", *options))
    theirs = lines(sh.perf("script", "-i", "perf.data", "--no-inline", *options,
                           kernel_names=isinstance(sh, TracedShell)))
    assert ours
    if "version 6.1." in perf_version():
        assert ours == theirs
    else:
        assert len(ours) == len(theirs)


@pytest.mark.parametrize("recorder", ["perf", "pmt"])
@pytest.mark.parametrize("options", [[], ["--call-graph", "fp"], ["-e", "page-faults:u"],
                                     ["-c", 500000]], ids=str)
def test_default_layout(sh, spin, recorder, options):
    getattr(sh, recorder)("record", *OUTPUT, *CLOCK, *options, spin)
    assert_as_perf(sh)


def test_fields_and_filters(sh, spin):
    sh.pmt("record", *CLOCK, "--call-graph", "fp", spin)
    for fields in ["comm,tid", "pid,tid,ip", "pid,time,ip,sym", "ip,dso", "period,event,cpu",
                   "+pid", "-period,-cpu", "sw:tid,ip,sym,symoff"]:
        assert_as_perf(sh, "-F", fields)
    for options in [["--ns"], ["-G"], ["--max-stack", 2], ["-c", "spin"], ["-G", "-S", "inner"]]:
        assert_as_perf(sh, *options)
    nothing = sh.pmt("script", "-c", "other")
    assert not nothing.stdout and "no sample passes" in nothing.stderr
    assert "'addr' is left out" in sh.pmt("script", "-F", "+addr").stderr
    assert "period" in sh.pmt("script", "-F", "peroid", status=2).stderr


def test_stack_bytes_are_unwound(sh, spin):
    sh.perf("record", *OUTPUT, *CLOCK, "-F", 2000, "--call-graph", "dwarf", spin)
    ours, theirs = (set(re.findall(r".* inner\+.*\n.* outer\+.*\n.* main\+.*", result.stdout))
                    for result in (sh.pmt("script"), sh.perf("script", "-i", "perf.data")))
    assert ours and ours == theirs


def test_inlined_frames(sh, bare_libc, folder):
    (folder / "spin.c").write_text(SPIN.replace("((noinline)) void inner",
                                                "((always_inline)) static inline void inner"))
    sh.compile("spin", "-O0", "-g", "spin.c")
    sh.pmt("record", *CLOCK, "-g", "./spin")
    assert "(inlined)" not in sh.pmt("script").stdout
    assert re.search(r" inner\S+ \(inlined\)\n.* outer\+", sh.pmt("script", "--inline").stdout)


def test_names_stay_text(sh, spin, folder):
    shutil.copy(folder / spin, folder / "a\x1b[2J\nb")
    sh.pmt("record", *CLOCK, "./a\x1b[2J\nb")
    text = sh.pmt("script", "perf.data").stdout
    assert "\x1b" not in text and r"a\x1b[2J" in text
    assert all("cpu-clock" in line for line in text.splitlines())


def test_failed_writes(sh, spin):
    sh.pmt("record", *CLOCK, spin)
    full = sh.run("sh", "-c", '"$0" script >/dev/full', sh.programs / "pmt", status=1)
    assert "cannot write" in full.stderr
    reader, writer = os.pipe()
    os.close(reader)
    with sh.start(sh.programs / "pmt", "script", stdout=writer, stderr=subprocess.PIPE) as child:
        os.close(writer)
        assert not child.stderr.read()
        assert child.wait() == -signal.SIGPIPE


@pytest.mark.parametrize("recorder", ["perf", "pmt"])
def test_tracepoints(traced, recorder):
    getattr(traced, recorder)("record", *OUTPUT, "-e", f"{READ},sched:sched_process_exec", *DD)
    assert_as_perf(traced)
    assert traced.pmt("script").stdout.count("count: 0x0000004d") == 25


@pytest.mark.parametrize("recorder", ["perf", "pmt"])
def test_tracepoints_in_a_stream(traced, recorder, folder):
    program = traced.programs / "pmt" if recorder == "pmt" else need("perf")
    traced.run("sh", "-c", '"$@" >stream', "sh", program, "record", "-e", READ, "-o", "-", *DD)
    with subprocess.Popen(["cat", folder / "stream"], stdout=subprocess.PIPE) as cat:
        assert traced.pmt("script", "-i", "-", stdin=cat.stdout).stdout.count("0x0000004d") == 25


def test_perf_reads_a_stream_of_tracepoints(traced, folder):
    with open(folder / "stream", "wb") as stream:
        traced.pmt("record", "-e", f"{READ},sched:sched_process_exec", "-o", "-", *DD,
                   stdout=stream)
    with subprocess.Popen(["cat", folder / "stream"], stdout=subprocess.PIPE) as cat:
        printed = traced.perf("script", "-i", "-", stdin=cat.stdout).stdout
    assert printed.count("count: 0x0000004d") == 25
    assert re.search(r"sched_process_exec: filename=\S*/dd ", printed)


def test_an_unfinished_file_keeps_its_formats(traced, folder):
    traced.pmt("record", "-e", READ, "-g", *DD)
    data = bytearray((folder / "perf.data").read_bytes())
    data[72:104] = bytes(32)
    (folder / "perf.data").write_bytes(data[:sum(struct.unpack_from("QQ", data, 40))])
    assert traced.pmt("script").stdout.count("count: 0x0000004d") == 25


@pytest.mark.parametrize("new", [b"(nonsense_of(  REC->fd))", b"((REC->fd) / 0         )"])
def test_a_format_that_cannot_be_printed(traced, folder, new):
    traced.pmt("record", "-e", READ, *DD)
    path, old = folder / "perf.data", b"((unsigned long)(REC->fd))"
    path.write_bytes(path.read_bytes().replace(old, new.ljust(len(old))))
    result = traced.pmt("script", "-F", "trace")
    assert len(re.findall(r"fd=\w+ buf=\w+ count=(77|0x4d)\b", result.stdout, re.M)) == 25
    assert all(line.startswith(("note", "hint")) for line in result.stderr.splitlines())


@pytest.mark.parametrize("style, fatal, first", [
    ('"%d", 100 / REC->n', 0, "50"),
    ('"%s", __print_hex(REC->bytes, REC->n)', 2 ** 30, "61 62"),
    ('"%s", __print_array(REC->bytes, REC->n, 1)', 2 ** 30, "97 98"),
])
def test_a_later_sample_that_its_format_cannot_print(sh, style, fatal, first):
    def record(kind, body):
        return struct.pack("<IHH", kind, 0, 8 + len(body)) + body

    text = ("name: step\nID: 7\nformat:\n"
            "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
            "\tfield:char bytes[6];\toffset:2;\tsize:6;\tsigned:0;\n"
            f"\tfield:int n;\toffset:8;\tsize:4;\tsigned:1;\n\nprint fmt: {style}\n").encode()
    tracing = (b"\027\010Dtracing0.6\0\0\x08" + bytes(26)
               + struct.pack("<I4sIQ", 1, b"app", 1, len(text)) + text + bytes(16))
    tracepoint, raw = 2, 1 << 10
    (sh.folder / "perf.data").write_bytes(
        struct.pack("<8sQ", b"PERFILE2", 16)
        + record(64, struct.pack("<IIQQQ32x", tracepoint, 64, 7, 1, raw))
        + record(66, struct.pack("<I", len(tracing))) + tracing
        + b"".join(record(9, struct.pack("<IH6si", 12, 7, b"abc", n)) for n in (2, fatal, 2)))
    lines = sh.pmt("script", "-F", "trace").stdout.splitlines()
    assert len(lines) == 3 and lines[0] == lines[2] and lines[0] in (first, "{0x61,0x62}")
    assert lines[1] == f"bytes=abc n={fatal}"


def test_a_field_outside_its_sample(traced, folder):
    traced.pmt("record", "-e", READ, *DD)
    path = folder / "perf.data"
    path.write_bytes(path.read_bytes().replace(b"offset:32;", b"offset:99;"))
    assert re.search(r"left out of \d+ tracepoint samples", traced.pmt("script").stderr)


@pytest.mark.parametrize("name", NAMES or ["absent"])
def test_public_recording(sh, name):
    path = shared(f"recordings/{name}")
    samples, period = map(sum, zip(*expected_totals(name)))
    periods = sh.pmt("script", path, "-F", "period").stdout.split()
    assert (len(periods), sum(map(int, periods))) == (samples, period)
    result = sh.pmt("script", path)
    assert len(re.findall(r"^[^\t\n]", result.stdout, re.M)) == samples
    assert "tracepoint sample" not in result.stderr


def test_a_field_that_points_at_unsampled_kernel_code_is_named(traced):
    if not any(int(line.split()[0], 16) for line in open("/proc/kallsyms")):
        pytest.skip("the kernel's addresses are hidden")
    traced.pmt("record", "-e", "timer:hrtimer_start", "sleep", "0.01")
    assert "function=hrtimer_wakeup" in traced.pmt("script").stdout
