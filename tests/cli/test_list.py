"""pmt list, and the names of events against perf's."""
import errno
import json
import os
import pty
import re

import pytest

from pmu import CACHE, Pmu


def listed(shell, *patterns, **options):
    events = json.loads(shell.pmt("list", "--json", *patterns, **options).stdout)
    return {event["name"]: event for event in events}


def test_text_has_every_event_and_fits_80_columns(sh):
    text = sh.pmt("list").stdout
    for event in listed(sh).values():
        assert re.search(rf"^{event['name']} +\w+ +{re.escape(event['description'])}$", text, re.M)
        assert all(f"  or {alias}\n" in text for alias in event["aliases"])
    assert max(map(len, text.splitlines())) <= 80


def test_perf_gives_each_name_the_same_numbers(sh):
    pmu = Pmu(sh)
    # perf refuses the combinations that few CPUs have, such as iTLB-stores.
    rare = re.compile(r"L1-icache-store|(iTLB|branch)-(store|prefetch)|bpf-output|cgroup")
    events = [event for name, event in listed(sh).items() if not rare.match(name)]
    names = [(name, event) for event in events for name in [event["name"], *event["aliases"]]]
    sh.perf("stat", "-e", ",".join(name for name, _ in names), "true", env=pmu.env)
    opened = [(call.type, call.config) for call in pmu.opened()]
    assert opened[-len(names):] == [(event["type"], int(event["config"], 16)) for _, event in names]


@pytest.mark.parametrize("patterns, names", [
    (["L1-?cache-load-*"], ["L1-dcache-load-misses", "L1-icache-load-misses"]),
    (["CLOCK"], ["cpu-clock", "task-clock"]),
    (["idle-cycles-f"], ["stalled-cycles-frontend"]),
    (["l1d-miss"], ["L1-dcache-load-misses"]),
    (["major", "ref-", "maj*"], ["ref-cycles", "major-faults"]),
])
def test_patterns(sh, patterns, names):
    assert list(listed(sh, *patterns)) == names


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
    closed = [event for event in listed(sh, "hw", "cache", env=env).values()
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
               for event in events.values() if event["kind"] != "software")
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
