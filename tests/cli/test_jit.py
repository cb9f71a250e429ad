"""JIT maps that change. The workload prints what ran when, and samples are checked against that.

pmt can date only the last of the writes that it finds at once, and cannot see lines that are gone.
Where that would change a name, the workload waits for pmt with the step `read`.
"""
import json
import os
import re
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

from harness import ROOT, need, wait_until
from recorded import data_size
from scripted import PAGE_FAULTS, Script

pytestmark = pytest.mark.usefixtures("bare_libc")

CLOCK = ("-e", "cpu-clock:u", "-F", "2000")
REUSE = "line=0,1,first run=0,90,first line=0,1,second run=0,30,second"
BASE = 0x200000000


def map_of(pid):
    return Path(f"/tmp/perf-{pid}.map")


def runs_of(printed):
    """(pid, start, end, label) of each run. It removes the maps, so names are the recording's."""
    runs = [(int(pid), int(start), int(end), label) for pid, start, end, label
            in re.findall(r"(?m)^(\d+) (\d+) (\d+) (.*)$", printed)]
    for pid in {run[0] for run in runs if run[0] > 100}:
        map_of(pid).unlink(missing_ok=True)
    return runs


def record(sh, steps, *options):
    return runs_of(sh.pmt("record", *CLOCK, *options, sh.workload("jit"), *steps.split()).stdout)


def samples(text):
    """(time, names of the generated frames) of each sample in generated code."""
    for when, frames in re.findall(r"(?s)(\d+\.\d{9}):(.*?)(?=\d+\.\d{9}:|\Z)", text):
        names = re.findall(r"(?m)^\s*[0-9a-f]+ (.*) \(/tmp/perf-\d+\.map\)", frames)
        if names:
            yield int(when.replace(".", "")), "<".join(names)


SCRIPT = ("script", "--ns", "-F", "time,ip,sym,dso")


def names_by_label(runs, text):
    named = {label: Counter() for *_, label in runs}
    for when, name in samples(text):
        for _, start, end, label in runs:
            if start <= when <= end:
                named[label][name] += 1
    return named


def check(sh, runs, text=None, **expected):
    """Each run's samples have its label for a name, or the name that is given for that label."""
    for label, names in names_by_label(runs, text or sh.pmt(*SCRIPT).stdout).items():
        wanted = expected.get(label, label)
        # Where pmt could not tell two writes apart in time, it may say so, for a moment.
        candidates = set(wanted.split("<")[0].split(" or "))
        unsure = sum(count for name, count in names.items()
                     if name != wanted and candidates <= set(re.split(" or |<", name)))
        # Where it is expected to be unsure, it may still know for a moment.
        unsure += names[label] if wanted != label else 0
        assert names[wanted] + unsure >= 0.95 * sum(names.values()), (label, names)
        assert names[wanted] > unsure, (label, names)


def shares(sh, *options):
    rows = sh.report("--sort", "sym", *options)["events"][0]["rows"]
    return {row["symbol"]: row["percent"] for row in rows}


@pytest.mark.parametrize("steps", [
    REUSE,
    "line=0,1,a run=0,30,a line=0,1,b run=0,30,b read line=0,1,a run=0,30,a",
    "line=0,4,wide run=1,30,wide line=1,1,narrow run=1,30,narrow run=3,30,wide read "
    "line=0,2,left run=1,30,left run=2,30,wide",
    "line=0,2,old run=1,30,old hold=0,1,x line=1,1,y run=0,30,x run=1,30,y",
    "line=0,1,a run=0,40,a read open=w line=0,1,b run=0,40,b",
    "line=0,1,a fill=9 line=1,1,c run=0,40,a read open=w line=0,1,b run=0,40,b run=1,30,c",
    "line=0,1,a run=0,40,a read open=w line=0,1,much_longer read fill=3 text= run=0,40,much_longer",
    "line=0,1,a run=0,40,a begin=0,1,sec run=0,40,second read text=ond",
    "run=0,40,late line=0,1,late run=0,20,late",
    "hold=0,1,x hold=1,1,y run=0,40,x run=1,40,y",
    "line=0,1,a run=0,40,a read exec open=w line=0,1,b run=0,40,b",
    "line=0,1,a run=0,40,a read exec line=0,1,b run=0,40,b",
    "line=0,1,a line=1,1,kept fork run=0,30,a line=0,1,own run=0,30,own run=1,30,kept exit "
    "run=0,30,a line=0,1,b read fork run=0,30,b exit",
    "line=0,1,a fork line=1,1,b fork fork line=2,1,c fork run=0,30,a run=1,30,b run=2,30,c "
    "exit run=2,9,c exit run=1,9,b exit run=0,9,a exit run=0,9,a",
], ids=["reuse", "back", "overlap", "one write", "rewritten", "shorter", "longer", "half a line",
        "late", "at exit", "exec", "exec appends", "fork", "chain"])
def test_a_sample_has_the_name_of_its_time(sh, steps):
    check(sh, record(sh, steps))


def test_an_ordinary_user(user):
    check(user, record(user, REUSE))


def test_a_map_that_is_replaced_and_then_removed(sh):
    with start(sh, "line=0,1,a wait read run=0,40,a wait run=0,40,b read wait "
                   "run=0,40,still") as process:
        until_waiting(process)
        with attached(sh, process):
            printed = go_on(process)
            newer = map_of(process.pid).with_suffix(".new")
            newer.write_text(f"{BASE:x} 100 b\n")
            newer.rename(map_of(process.pid))
            printed += go_on(process)
            map_of(process.pid).unlink()
            printed += go_on(process)
    check(sh, runs_of(printed), still="b")


def test_an_address_that_is_reused_quickly(sh):
    runs = record(sh, " ".join(f"line=0,1,f{i} run=0,2,f{i}" for i in range(200)))
    named = names_by_label(runs, sh.pmt(*SCRIPT).stdout)
    right = sum(names[label] for label, names in named.items())
    wrong = sum(count for label, names in named.items() for name, count in names.items()
                if label not in name.split(" or ") and not name.endswith("others"))
    assert right > 400 and wrong < 0.05 * right


@pytest.mark.parametrize("options", [["-g"], ["--call-graph", "fp"]])
def test_a_caller_has_the_name_of_its_time(sh, options):
    runs = record(sh, "line=0,1,leaf caller=1 line=1,1,a run=0,60,leaf<a "
                      "line=1,1,b read run=0,30,leaf<b", *options)
    check(sh, runs)
    folded = Counter()
    for line in sh.pmt("export", "--format", "folded", "-o", "-").stdout.splitlines():
        folded[";".join(line.split()[0].split(";")[-2:])] += int(line.split()[-1])
    assert folded["a;leaf"] == pytest.approx(2 * folded["b;leaf"], rel=0.3)


def test_every_view_tells_them_apart(sh):
    record(sh, REUSE, "-o", "one")
    record(sh, "line=0,1,second run=0,60,second", "-o", "two")
    assert shares(sh, "-i", "one")["first"] == pytest.approx(75, abs=8)
    assert shares(sh, "-i", "one", "-i", "two")["second"] == pytest.approx(50, abs=8)
    rows = json.loads(sh.pmt("diff", "--json", "-s", "sym", "one", "two").stdout)
    first, = [row for row in rows["events"][0]["rows"] if row["symbol"] == "first"]
    assert first["old_samples"] > 100 and not first["new_samples"]
    assert "second" in sh.pmt("annotate", "-i", "one", "second", status=1).stdout


@pytest.mark.parametrize("steps, expected", [
    ("hold=0,1,a run=0,40,a hold=0,1,b run=0,40,b read", {"a": "a or b", "b": "a or b"}),
    # Buffers that are written within 50 ms count as one write.
    ("hold=0,1,a fill=200 run=0,90,a read hold=0,1,b run=0,90,b fill=200 run=0,90,after read",
     {"a": "a or b", "b": "a or b", "after": "b"}),
    ("run=0,40,a read line=0,1,a run=0,40,between read open=w line=0,1,b run=0,40,b",
     {"between": "a or b"}),
], ids=["at exit", "full buffers", "snapshots"])
def test_lines_that_were_held_back_are_ambiguous(sh, steps, expected):
    check(sh, record(sh, steps), **expected)
    assert "several functions" in "\n".join(sh.report()["warnings"])


def test_an_unfinished_last_line_is_marked(sh):
    check(sh, record(sh, "line=0,1,a run=0,30,a begin=0,1,sec run=0,30,sec..."))


def test_the_lines_of_the_program_before_an_exec_name_nothing(sh):
    runs = record(sh, "line=0,1,a run=0,40,a read exec run=0,40,new line=1,1,b run=1,20,b")
    check(sh, runs, new="[unknown]")


@pytest.mark.parametrize("steps", ["run=0,40,x", "line=1,1,b run=0,40,x run=1,40,b"])
def test_a_map_that_an_earlier_process_left_names_nothing(sh, steps):
    with sh.running("sh", "-c", f"read go; exec {sh.workload('jit')} {steps}",
                    stdin=subprocess.PIPE) as process:
        map_of(process.pid).write_text(f"{BASE:x} 100 stale\n")
        os.utime(map_of(process.pid), (time.time() - 60,) * 2)
        with attached(sh, process):
            printed = process.communicate("\n")[0]
    assert "stale" not in shares(sh)
    check(sh, runs_of(printed), x="[unknown]")
    assert ("another process" if "b" not in steps else "no line") in sh.pmt("report").stderr


class attached:
    """Records a process until it ends, or until the recorder gets `stop`."""

    def __init__(self, sh, process, stop=None):
        self.recorder = sh.start(sh.pmt_path, "record", *CLOCK, "-p", process.pid)
        self.path, self.stop = sh.folder / "perf.data", stop

    def __enter__(self):
        wait_until(lambda: data_size(self.path))
        return self.recorder

    def __exit__(self, *exception):
        if self.stop or exception[0]:
            self.recorder.send_signal(self.stop or signal.SIGKILL)
        self.recorder.communicate()


def until_waiting(process):
    printed = ""
    while (line := process.stdout.readline()) not in ("waiting\n", ""):
        printed += line
    return printed


def go_on(process):
    process.stdin.write("\n")
    process.stdin.flush()
    return until_waiting(process)


def start(sh, steps):
    return sh.running(sh.workload("jit"), *steps.split(), stdin=subprocess.PIPE)


def test_an_attached_process(sh):
    with start(sh, "line=0,1,dead line=0,1,a wait run=0,40,a line=0,1,b run=0,40,b") as process:
        until_waiting(process)
        with attached(sh, process):
            printed = go_on(process)
    check(sh, runs_of(printed))


def test_a_map_that_is_written_after_the_recording(sh):
    with start(sh, "wait run=0,60,a wait line=0,1,a wait") as process:
        until_waiting(process)
        with attached(sh, process, signal.SIGINT):
            printed = go_on(process)
        assert "there is no" in sh.pmt("report").stderr
        go_on(process)
        text = sh.pmt(*SCRIPT).stdout
        assert shares(sh)["a"] > 80
    check(sh, runs_of(printed), text)


def test_a_recorder_that_is_killed(sh):
    with start(sh, f"wait {REUSE} read run=2,20,late line=2,1,late line=1,1,end wait "
                   "run=1,600,end") as process:
        until_waiting(process)
        with attached(sh, process, signal.SIGKILL):
            printed = go_on(process)
            process.stdin.close()
            wait_until(lambda: b"end\0" in (sh.folder / "perf.data").read_bytes())
    *runs, late = runs_of(printed)
    check(sh, runs)
    # script reads this file in one pass, so it cannot name samples that were written before their
    # line. report names them all.
    names = names_by_label([late], sh.pmt(*SCRIPT).stdout)["late"]
    event, = sh.report("--sort", "sym")["events"]
    rows = {row["symbol"]: row["samples"] for row in event["rows"]}
    assert names.keys() <= {"late", "[unknown]"} and rows["late"] == names.total() > 20
    assert "unfinished" in sh.pmt("report").stderr


def test_a_recorder_that_is_stopped_does_not_guess(sh):
    with start(sh, f"line=0,1,zero wait {REUSE} wait run=0,40,last") as process:
        until_waiting(process)
        with attached(sh, process) as recorder:
            recorder.send_signal(signal.SIGSTOP)
            os.waitpid(recorder.pid, os.WUNTRACED)  # until every thread has stopped
            printed = go_on(process)
            recorder.send_signal(signal.SIGCONT)
            printed += go_on(process)
    check(sh, runs_of(printed), first="first or zero", last="second")


@pytest.mark.parametrize("first", [
    "line=0,1,a read read run=0,65,a",
    "line=0,1,a read read open=w run=0,40,a",
    "line=0,1,a begin=1,1,oth read read text=er run=0,40,a",
], ids=["timeout", "emptied", "end of a line"])
def test_a_write_while_the_recorder_waits_for_a_cpu_is_not_dated_early(sh, first):
    """Something else ends pmt's wait for a write, and the workload keeps their one CPU."""
    real_time = need("chrt"), "--fifo", "1"
    if sh.run(*real_time, "true", status=None).returncode:
        pytest.skip("needs real-time scheduling")
    steps = f"{first} line=0,1,b read run=0,5,b"
    check(sh, runs_of(sh.run(need("taskset"), "-c", max(os.sched_getaffinity(0)), sh.pmt_path,
                             "record", *CLOCK, *real_time, sh.workload("jit"),
                             *steps.split()).stdout))


@pytest.mark.parametrize("options", [[], ["-z"]])
def test_a_stream_and_perf(sh, options):
    with open(sh.folder / "stream", "w") as stream:
        printed = sh.pmt("record", *CLOCK, *options, "-o", "-", sh.workload("jit"), *REUSE.split(),
                         stdout=stream).stderr
    check(sh, runs_of(printed), sh.pmt(*SCRIPT, "-i", "stream").stdout)
    assert "unfinished" not in sh.pmt("report", "-i", "stream").stderr
    record(sh, REUSE, *options)
    for name in "stream", "perf.data":
        count = sh.report("-i", name)["events"][0]["samples"]
        assert len(sh.perf("script", "-i", name, "-F", "ip").stdout.splitlines()) == count
        assert "[JIT]" in sh.perf("report", "--stdio", "-i", name).stdout


def test_processes_with_one_pid_and_their_own_tmp(sh):
    (sh.folder / "root/tmp").mkdir(parents=True)
    enter = f"{need('unshare')} -rpf --root=root /jit"
    if sh.run(need("gcc"), "-static", "-O0", "-o", "root/jit", ROOT / "tests/workloads/jit.c",
              status=None).returncode or sh.run(*enter.split(), "exit", status=None).returncode:
        pytest.skip("needs a static libc, and namespaces")
    script = (f"{enter} {REUSE} read line=1,1,old run=1,40,old read; "
              f"{enter} run=1,40,unlisted line=0,1,third run=0,40,third read; "
              f"{enter} open=w line=0,1,fourth run=0,40,fourth read")
    runs = runs_of(sh.pmt("record", *CLOCK, "sh", "-c", script).stdout)
    (sh.folder / "root/tmp/perf-1.map").unlink()
    check(sh, runs, unlisted="[unknown]")


def test_a_recorder_in_a_time_namespace(sh):
    enter = need("unshare"), "-rTf", "--monotonic", "1000"
    if sh.run(*enter, "true", status=None).returncode:
        pytest.skip("needs time namespaces")
    runs_of(sh.run(*enter, sh.pmt_path, "record", *CLOCK, sh.workload("jit"),
                   *REUSE.split()).stdout)
    assert [shares(sh)[name] for name in ("first", "second")] == pytest.approx([75, 25], abs=10)


def test_node_reuses_its_addresses(sh):
    program = """for (let i = 0; i < 12; i++) {
        const start = process.hrtime.bigint();
        let f = new Function(`return function gen_${i}(n) {
            let s = ${i}; while (n--) s = (s * 31 + n) | 0; return s; }`)();
        for (let j = 0; j < 20; j++) f(200000);
        console.log(`${process.pid} ${start} ${process.hrtime.bigint()} gen_${i}`);
        f = null;
        gc();
    }"""
    runs = runs_of(sh.pmt("record", *CLOCK, need("node"), "--expose-gc", "--perf-basic-prof", "-e",
                          program).stdout)
    right = wrong = 0
    for label, names in names_by_label(runs, sh.pmt(*SCRIPT).stdout).items():
        for name, count in names.items():
            functions = set(re.findall(r"gen_\d+", name))
            right += count * (functions == {label})
            wrong += count * bool(functions and label not in functions)
    assert right > 30 and wrong < 0.05 * right


def test_top(sh):
    text = sh.pmt("top", *CLOCK, "-d", "600", "--window", "600", "-s", "sym", sh.workload("jit"),
                  *REUSE.split(), "run=1,40,late", "hold=1,1,late").stdout
    runs_of(text)
    rows = {name: float(share)
            for share, name in re.findall(r"(?m)^ *([\d.]+)%.*(?<! or) (\S+)$", text)}
    assert [rows["first"], rows["second"], rows["late"]] == pytest.approx([56, 19, 25], abs=8)


def peak_kib(sh, *argv):
    with sh.running(sh.pmt_path, *argv, stdout=open(sh.folder / "out", "w")) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss


@pytest.mark.parametrize("command", ["record", "top"])
@pytest.mark.parametrize("child", ["fork {} exit", "fork {}"], ids=["siblings", "chain"])
def test_children_share_the_map_of_their_parent(sh, command, child):
    def peaks(children):
        steps = "fill=50000 line=0,1,shared run=0,1,shared " + children * (
            child.format("line=1,1,own run=0,2,shared run=1,2,own") + " ")
        found = [peak_kib(sh, command, *CLOCK, sh.workload("jit"), *steps.split())]
        runs = runs_of((sh.folder / "out").read_text())
        if command == "record":
            check(sh, runs)
            found.append(peak_kib(sh, "report"))
        return found

    for few, many in zip(peaks(5), peaks(60)):
        assert many < few + 50000


def test_a_recording_without_dates_says_what_is_ambiguous(sh):
    pid, child = os.getpid(), os.getppid() + 5000000
    script = Script(PAGE_FAULTS)
    script.mmap(pid, "//anon")
    script.fork(pid, child)
    for ip, times in (0x1000, 5), (0x1100, 4), (0x1200, 3), (0x1300, 2):
        script.sample(pid, ip=ip, times=times)
    script.sample(child, ip=0x1100)
    script.save(sh)
    map_of(pid).write_text("1000 10 a\n1000 10 b\n1100 10 one\n1100 20 one\n"
                           + "".join(f"1200 10 f{i}\n" for i in range(9)) + "1300 10 c\n1301 1 d\n")
    try:
        report = sh.report("--sort", "sym")
    finally:
        map_of(pid).unlink()
    assert {row["symbol"]: row["samples"] for row in report["events"][0]["rows"]} == {
        "a or b": 5, "one": 5, "f0 or f1 or f2 or others": 3, "c": 2}
    assert "53.3% of page-faults" in "\n".join(report["warnings"])


def test_a_map_that_is_older_than_a_process_of_perf_names_nothing(sh):
    pid, script = os.getpid(), Script(PAGE_FAULTS)
    script.ms = int(time.monotonic() * 1000) - 10
    script.fork(1, pid)
    script.mmap(pid, "//anon")
    script.sample(pid)
    script.save(sh)
    map_of(pid).write_text("1000 10 a\n")
    try:
        assert "a" in shares(sh)
        os.utime(map_of(pid), (0, 0))
        assert "a" not in shares(sh) and "another process" in sh.pmt("report").stderr
    finally:
        map_of(pid).unlink()
