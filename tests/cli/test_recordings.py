"""pmt report on files that other recorders wrote, against what perf says of them."""
import struct
import subprocess
from collections import Counter

import pytest

from harness import shared
from public import NAMES, expected_events, expected_totals


def totals(document):
    return [(event["samples"], event["period"]) for event in document["events"] if event["samples"]]


@pytest.mark.parametrize("name", NAMES or ["absent"])
def test_public_recording(sh, name):
    document = sh.report("-i", shared(f"recordings/{name}"), "--sort", "comm,dso", "--no-children")
    assert totals(document) == expected_totals(name)
    assert not [text for text in document["warnings"] if "damaged" in text or "truncated" in text]
    events = [event for event in document["events"] if event["samples"]]
    for event, expected in zip(events, expected_events(name)):
        assert expected["event_name"] in ("-", event["name"])
        for key in "comm", "dso":
            samples = Counter()
            for row in event["rows"]:
                samples[row[key]] += row["samples"]
            top, count = samples.most_common(1)[0]
            assert count == int(expected[f"top_{key}_samples"])
            assert expected[f"top_{key}"] in ("-", top)


@pytest.mark.parametrize("name", ["pipe-zstd2-dwarf-6.16.data", "pipe-tracepoint-probe.data",
                                  "intel-pt-4.14.data"])
def test_through_a_pipe(sh, name):
    with subprocess.Popen(["cat", shared(f"recordings/{name}")], stdout=subprocess.PIPE) as cat:
        assert totals(sh.report("-i", "-", stdin=cat.stdout)) == expected_totals(name)


def big_endian_file(data_size=None, extra=b"", hostname=True):
    """Three samples of cpu-clock with a period of 1000, and the COMM that names them, last."""
    def record(kind, body):
        return struct.pack(">IHH", kind, 2, 8 + len(body)) + body

    ip_tid_time, sample_id_all = 7, 1 << (63 - 18)
    attr = struct.pack(">IIQQQQQ16x", 1, 64, 0, 1000, ip_tid_time, 0, sample_id_all) + bytes(16)
    data = b"".join(record(9, struct.pack(">QIIQ", 4096, 7, 7, time)) for time in (20, 30, 40))
    data += extra + record(3, struct.pack(">II8sIIQ", 7, 7, b"big", 7, 7, 10))
    start, hostname_bit = 104 + len(attr), hostname << 3
    header = struct.pack(">8s9Q24x", b"2ELIFREP", 104, len(attr), 104, len(attr), start,
                         len(data) if data_size is None else data_size, 0, 0, hostname_bit)
    features = struct.pack(">QQI8s", start + len(data) + 16, 12, 8, b"host")
    return header + attr + data + (features if hostname and data_size is None else b"")


@pytest.mark.parametrize("content, warning", [
    (big_endian_file(), None),
    (big_endian_file(hostname=False), None),
    (big_endian_file(data_size=0), "unfinished"),
    (big_endian_file(data_size=4096), "truncated"),
    (big_endian_file(extra=struct.pack(">IHH", 200, 0, 8)), "unknown type"),
], ids=["whole", "no features", "killed", "cut", "unknown record"])
def test_big_endian(sh, content, warning):
    (sh.folder / "perf.data").write_bytes(content)
    document = sh.report("--sort", "comm")
    assert totals(document) == [(3, 3000)]
    assert [row["comm"] for row in document["events"][0]["rows"]] == ["big"]
    if warning:
        assert any(warning in text for text in document["warnings"])
    else:
        assert not any("offset" in text for text in document["warnings"])


def test_the_header_alone_says_that_it_is_cut(sh):
    (sh.folder / "perf.data").write_bytes(big_endian_file()[:-1])
    assert "truncated" in sh.pmt("report", "--header-only").stdout
    assert "truncated" in sh.report("--header-only")["warnings"][0]


def test_a_stream_of_rounds_with_no_event_is_refused(sh):
    (sh.folder / "perf.data").write_bytes(struct.pack("<8sQ", b"PERFILE2", 16)
                                          + 3 * struct.pack("<IHH", 68, 0, 8))
    assert "before its first event" in sh.pmt("report", status=1).stderr


@pytest.mark.parametrize("content, kind", [(b"", "empty"), (b"\x7fELF\2\1\1" + bytes(57), "ELF"),
                                           (b"some words\n", "text"), (None, "folder")])
def test_says_what_a_non_recording_is(sh, content, kind):
    if content is None:
        (sh.folder / "input").mkdir()
    else:
        (sh.folder / "input").write_bytes(content)
    message = sh.pmt("report", "-i", "input", status=1).stderr
    assert kind in message and "hint:" in message
