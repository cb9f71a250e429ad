"""Lists of events, formulas and JIT maps past their limits are refused, in bounded memory."""
import os
from pathlib import Path

import pytest

from harness import need
from pmu import Pmu
from scripted import PAGE_FAULTS, Script

CAP_BYTES = 2 * 10**9


def capped(sh, *argv, **options):
    """A sanitizer needs more address space than that."""
    cap = [need("prlimit"), f"--as={CAP_BYTES}"]
    starts = sh.start(*cap, sh.pmt_path, "--version")
    starts.communicate()
    return sh.run(*(cap if starts.returncode == 0 else []), sh.pmt_path, *argv, **options)


def joined(count, pattern, separator=","):
    return separator.join(pattern.format(i) for i in range(count))


SUM = joined(1000, "cs", "+")
REFUSED = {
    "events": ("-e", joined(16385, "cs"), "too many events: the limit is 16384"),
    "globs": ("-e", joined(200, "*:*"), "too many events: the limit is 16384"),
    "label": ("-e", f"cs/name={'x' * 4096}/", "longer than 4096 bytes"),
    "terms": ("-e", f"cs/{joined(14000, 'period=1')}/", "longer than 4096 bytes"),
    "masks": ("-e", "cs" + ":u" * 65, "fewer masks"),
    "group modifiers": ("-e", "{" + joined(20000, "cs") + "}" + ":u" * 30000, "fewer modifiers"),
    "nested groups": ("-e", "{" * 100000, "expected an event's name"),
    "nested formula": ("-M", "a=" + "(" * 100000, "nested too deeply"),
    "long formula": ("-M", "a=" + joined(40000, "cs", "+"), "too long"),
    "metrics": ("-M", joined(1025, "m{}=1"), "too many metrics: the limit is 1024"),
    "copies": ("-M", f"a={SUM}," + joined(14000, "m{}=a"), "too many metrics"),
    "uses": ("-M", f"a={joined(40, 'r1{}', '+')}," + joined(1000, "m{}=a"), "limit is 32768 uses"),
    "chain": ("-M", "m0=1," + ",".join(f"m{i + 1}=m{i}" for i in range(9000)), "too many metrics"),
    "deep chain": ("-M", "m0=cs," + ",".join(f"m{i + 1}=m{i}+1" for i in range(1001)),
                   "the limit is 1000 operations deep"),
    "hyphens": ("-M", "a=" + joined(2000, "x", "-"), "unknown event"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_past_a_limit_is_refused(sh, case):
    option, text, message = REFUSED[case]
    pmu = Pmu(sh).hide("/sys/kernel/tracing")
    for number in range(100):
        pmu.write(f"/sys/kernel/tracing/events/some/event{number}/id", number + 1)
    said = capped(sh, "stat", option, text, "touch", "ran", status=125, env=pmu.env).stderr
    assert message in said
    assert len(said.splitlines()) <= 5 and not (sh.folder / "ran").exists()


def test_the_limits_themselves_are_allowed(sh):
    explained = capped(sh, "list", "--json", "--explain", joined(16383, "cs"),
                       f"cs/name={'x' * 4087}/").stdout
    assert explained.count('"spec"') == 16384
    rows = sh.counts("-M", joined(1024, "m{0}={0}"), "true")
    assert [row["metric-value"] for row in rows if row.get("metric") == "m1023"] == [1023]


def test_a_huge_jit_map_is_not_read(sh):
    pid = os.getpid()
    script = Script(PAGE_FAULTS)
    script.mmap(pid, "//anon")
    script.sample(pid)
    script.save(sh)
    path = Path(f"/tmp/perf-{pid}.map")
    path.write_text("1000 10 " + "long" * 100000 + "\n")
    try:
        assert sh.report()["events"][0]["rows"][0]["symbol"] == "long" * 100000
        os.truncate(path, 2**30 + 1)
        assert "larger than the limit of 1 GiB" in capped(sh, "report").stderr
    finally:
        path.unlink()
