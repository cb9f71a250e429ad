"""pmt list, and the names of events against perf's."""
import errno
import json
import os
import pty
import re

import pytest

from pmu import CACHE, RAW, TRACEPOINT, Pmu

GENERIC = ["hw", "sw", "hwcache"]


def listed(shell, *patterns, **options):
    events = json.loads(shell.pmt("list", "--json", *patterns, **options).stdout)
    return {event["name"]: event for event in events}


def test_text_has_every_event_and_fits_80_columns(sh):
    text = sh.pmt("list", *GENERIC).stdout
    for event in listed(sh, *GENERIC).values():
        assert re.search(rf"^{event['name']} +\w+ +{re.escape(event['description'])}$", text, re.M)
        assert all(f"  or {alias}\n" in text for alias in event["aliases"])
    assert max(map(len, text.splitlines())) <= 80


def test_perf_gives_each_name_the_same_numbers(sh):
    pmu = Pmu(sh)
    # perf refuses the combinations that few CPUs have, such as iTLB-stores.
    rare = re.compile(r"L1-icache-store|(iTLB|branch)-(store|prefetch)|bpf-output|cgroup")
    events = [event for name, event in listed(sh, *GENERIC).items() if not rare.match(name)]
    names = [(name, event) for event in events for name in [event["name"], *event["aliases"]]]
    sh.perf("stat", "-e", ",".join(name for name, _ in names), "true", env=pmu.env)
    opened = [(call.type, call.config) for call in pmu.opened()]
    assert opened[-len(names):] == [(event["type"], int(event["config"], 16)) for _, event in names]


@pytest.mark.parametrize("patterns, names", [
    (["L1-?cache-load-*"], ["L1-dcache-load-misses", "L1-icache-load-misses"]),
    (["*-CLOCK"], ["cpu-clock", "task-clock"]),
    (["idle-cycles-f"], ["stalled-cycles-frontend"]),
    (["l1d-miss"], ["L1-dcache-load-misses"]),
    (["major", "ref-", "maj*"], ["ref-cycles", "major-faults"]),
])
def test_patterns(sh, patterns, names):
    assert [name for name, event in listed(sh, *patterns).items()
            if event["kind"] in ("hardware", "software", "cache")] == names


@pytest.mark.parametrize("word, kind, count", [
    ("hw", "hardware", 10), ("hardware", "hardware", 10), ("sw", "software", 12),
    ("hwcache", "cache", 42),
])
def test_kinds(sh, word, kind, count):
    assert [event["kind"] for event in listed(sh, word).values()] == [kind] * count


def test_a_pattern_that_matches_nothing_is_reported(sh):
    result = sh.pmt("list", "cylces", status=1)
    assert not result.stdout and "'cylces'" in result.stderr and "'cycles'" in result.stderr
    assert "no event matches 'zzz'" in sh.pmt("list", "dummy", "zzz").stderr


def test_the_kernel_decides_what_opens(sh):
    env = Pmu(sh).fail(errno.ENOENT, type=CACHE, config=0x10002).env
    closed = [event for event in listed(sh, "hw", "hwcache", env=env).values()
              if not event["available"]]
    assert [(event["name"], event["status"]) for event in closed] == [
        ("LLC-load-misses", "unsupported")]
    stderr = sh.pmt("list", env=env).stderr
    assert "LLC-load-misses" in stderr and "pmt list" not in stderr


def test_one_note_explains_a_missing_pmu(sh):
    env = Pmu(sh).no_pmu().env
    events = listed(sh, env=env)
    assert events["page-faults"]["available"]
    assert all(event["status"] == "unsupported" and "no PMU" in event["reason"]
               for event in events.values() if event["kind"] in ("hardware", "cache", "papi"))
    assert " ".join(sh.pmt("list", env=env).stderr.split()).count("no PMU") == 1


def test_an_ordinary_user_sees_what_is_limited(user):
    events = listed(user, "sw")
    assert [events[name]["status"] for name in ["task-clock", "page-faults", "context-switches"]
            ] == ["available", "user-only", "denied"]
    assert "perf_event_paranoid" in events["context-switches"]["reason"]
    assert "perf_event_paranoid" in user.pmt("list", "sw").stderr


def test_a_terminal_gets_the_pager_and_the_notes_in_it(sh):
    controller, terminal = pty.openpty()
    env = {**Pmu(sh).no_pmu().env, "PMT_PAGER": "tee paged", "COLUMNS": "200", "TERM": "xterm"}
    result = sh.pmt("list", "ref-cycles", stdout=terminal, env=env)
    os.close(terminal)
    os.close(controller)
    paged = (sh.folder / "paged").read_text()
    assert "reference frequency" in paged and "no PMU" in paged and not result.stderr


def test_a_failed_write_is_an_error(sh):
    with open("/dev/full", "w") as full:
        assert "No space left" in sh.pmt("list", stdout=full, status=1).stderr


def test_masks_stand_under_their_event(sh):
    event = "CPU_TO_DRAM_REQUESTS_TO_TARGET_NODE"
    text = sh.pmt("list", "--model", "barcelona", event.lower()).stdout
    assert re.findall(r"^  :(\w+)", text, re.M) == [*(f"LOCAL_TO_{n}" for n in range(8)), "ALL"]
    assert re.findall(r":(\w+) \(default\)", text) == ["ALL"]
    events = listed(sh, "--model", "barcelona", f"{event}.LOCAL_TO_3")
    assert {name: event["config"] for name, event in events.items()} == {
        event: "0x10000ffe0", f"{event}:LOCAL_TO_3": "0x1000008e0"}


def test_topics_and_descriptions_are_searched(sh):
    events = listed(sh, "--model", "power7", "--topic", "branch")
    assert "PM_BR_MPRED" in events and {event["topic"] for event in events.values()} == {"branch"}
    assert "PM_INST_IMC_MATCH_CMPL" in listed(sh, "--model", "power7", "opcode matcher")
    assert "'branch'" in sh.pmt("list", "--model=power7", "--topic=brnach", status=1).stderr


def test_an_event_of_another_cpu_names_its_model(sh):
    assert "--model power7" in sh.pmt("list", "--model=barcelona", "PM_CYC", status=1).stderr


def test_one_event_is_opened_for_a_whole_table(sh):
    pmu = Pmu(sh)
    events = listed(sh, "--model", "power7", "native", env=pmu.env).values()
    assert len(events) >= 547 and sum(event["tried"] for event in events) == 1
    assert len(pmu.opened(type=RAW)) == 1


def test_aliases_are_listed_by_pmu(sh):
    pmu = Pmu(sh).add_pmu("msr", 20, formats=dict(event="config:0-63"))
    env = pmu.write("/sys/bus/event_source/devices/msr/events/aperf", "event=0x01").env
    for words in (["--pmu", "msr"], ["pmu"]):
        assert [(name, event["type"], event["config"])
                for name, event in listed(sh, *words, env=env).items()] == [
            ("msr/aperf/", 20, "0x1")]


def test_tracepoints_are_summarised_until_asked_for(sh):
    pmu = Pmu(sh).hide("/sys/kernel/tracing")
    for number, name in enumerate(["irq/entry", "sched/switch", "sched/wakeup"], 1):
        pmu.write(f"/sys/kernel/tracing/events/{name}/id", number)
    text = sh.pmt("list", env=pmu.env).stdout
    assert "irq(1) sched(2)" in text and "sched:switch" not in text
    assert not pmu.opened(type=TRACEPOINT)
    events = listed(sh, "tracepoint", "--topic", "sched", env=pmu.env)
    assert {name: event["config"] for name, event in events.items()} == {
        "sched:switch": "0x2", "sched:wakeup": "0x3"}


def test_missing_tracefs_is_explained(sh):
    env = Pmu(sh).hide("/sys/kernel/tracing").hide("/sys/kernel/debug").env
    assert "tracefs" in sh.pmt("list", "tracepoint", env=env, status=1).stderr
    assert "tracefs" not in sh.pmt("list", "faults", env=env).stderr
