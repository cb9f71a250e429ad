"""The user stacks that `perf script` prints, and what they must be for the `frames` workload."""
import collections
import re

# A mode's arguments after the time, and its stack from the outside in. ANY stands for the frames of
# the C library or the vdso, whose names vary.
ANY = r"(\S+ )+"
CUT_MARKS = range(0xc01, 0xc08)
CUT = r"\[cut stack\]"
MODES = {
    "plain 10": r"main (descend ){10}leaf ",
    "plain 100": r"main (descend ){100}leaf ",
    "alloca 5 4096": r"main (grow ){5}leaf ",
    "alloca 200 16": r"main (grow ){200}leaf ",
    "aligned": r"main realign leaf ",
    "qsort": rf"main sort {ANY}compare ",
    "vdso": r"main ask_time ",
    "plt": r"main call_out ",
    "signal": r"main interrupted \S+ handler leaf ",
    "thread 10": r"worker (descend ){10}leaf ",
}


def arguments(mode, milliseconds):
    name, *rest = mode.split()
    return [name, str(milliseconds), *rest]


def user_stacks(script):
    """(whole, names from the outside in, each followed by a space) for each sample."""
    stacks = []
    for block in script.strip("\n").split("\n\n"):
        frames = [(int(ip, 16), name) for ip, name in
                  re.findall(r"^\t\s*([0-9a-f]+) (.*?)(?:\+0x\w+)? \(.*\)$", block, re.M)]
        names = [name for ip, name in reversed(frames) if ip < 1 << 63]
        if names:
            cut = frames[-1][0] in CUT_MARKS
            stacks.append((not cut, "".join(f"{name} " for name in names)))
    return stacks


def check(stacks, mode):
    """Nearly every stack is whole, and each that holds the innermost function is exactly right."""
    pattern = MODES[mode]
    innermost = re.search(r"\w+ $", pattern)[0]
    inside = [names for _, names in stacks if f" {innermost}" in f" {names}"]
    assert len(inside) >= 20
    assert [names for names in inside if not re.search(f" {pattern}", names)] == []
    cut = [names for whole, names in stacks if not whole]
    assert len(cut) <= max(2, len(stacks) // 100), cut


def check_report(report, mode):
    """Each function on the way holds all that the innermost does, and nearly no stack is cut."""
    event, = report["events"]
    share = {row["symbol"]: row["children_percent"] for row in event["rows"]}
    *callers, innermost = re.findall(r"[a-z_]{3,}", MODES[mode])
    assert share[innermost] > 20
    assert [name for name in callers if share[name] < share[innermost]] == [], share
    assert share.get("[cut stack]", 0) <= max(1, 200 / event["samples"]), share


def folded(sh, *options):
    """Periods by stack. Each frame ends in a semicolon, and the command is left out."""
    lines = sh.pmt("export", "--format", "folded", *options).stdout.splitlines()
    stacks = collections.Counter()
    for stack, period in (line.rsplit(" ", 1) for line in lines):
        stacks[stack.split(";", 1)[1] + ";"] += int(period)
    return stacks


def share(stacks, pattern):
    matching = sum(period for stack, period in stacks.items() if re.search(pattern, stack))
    return 100 * matching / sum(stacks.values())
