"""Recordings at and past each limit in Documentation/limits.md, read under a cap on memory."""
import lzma
import resource
import struct

import pytest

from harness import ROOT, need
from scripted import ATTR_SIZE, CPU_CLOCK, HEADER_SIZE, Script, padded

MIB = 2 ** 20
CAP_BYTES = 2048 * MIB
EVENTS, IDS, NOTES, FRAMES = 16384, 2 ** 21, 1024, 2048
STREAM = struct.pack("<8sQ", b"PERFILE2", 16)
ATTR = Script(CPU_CLOCK).attrs[0]
RECORD_ATTR, RECORD_ROUND, RECORD_FEATURE, RECORD_COMPRESSED = 64, 68, 80, 81


@pytest.fixture
def report(sh):
    """Runs `pmt report` on these bytes, and returns what it printed."""
    def run(content, *argv, status=0, cap_bytes=CAP_BYTES):
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (cap_bytes, cap_bytes))

        if sanitized and cap_bytes != CAP_BYTES:
            pytest.skip("a sanitizer cannot start under a cap on memory")
        (sh.folder / "perf.data").write_bytes(content)
        result = sh.pmt("report", "--stdio", *argv, status=status,
                        preexec_fn=None if sanitized else cap)
        assert not status or (not result.stdout and "hint:" in result.stderr)
        return " ".join((result.stdout + result.stderr).split())

    sanitized = b"__sanitizer_" in (sh.programs / "pmt").read_bytes()
    return run


def record(kind, body=b""):
    return struct.pack("<IHH", kind, 0, 8 + len(body)) + body


def samples(*times_ms):
    script = Script(CPU_CLOCK)
    for ms in times_ms:
        script.sample(ms=ms)
    return b"".join(script.records)


def file_with_events(count, ids_each=0):
    ids = bytes(8 * ids_each * count)
    table = b"".join(ATTR + struct.pack("<QQ", HEADER_SIZE + 8 * ids_each * i, 8 * ids_each)
                     for i in range(count))
    table_at, data = HEADER_SIZE + len(ids), record(RECORD_ROUND)
    return struct.pack("<8s6Q48x", b"PERFILE2", HEADER_SIZE, ATTR_SIZE + 16, table_at, len(table),
                       table_at + len(table), len(data)) + ids + table + data


def stream_with_events(count, ids_each=0):
    return STREAM + record(RECORD_ATTR, ATTR + bytes(8 * ids_each)) * count


@pytest.mark.parametrize("make", [file_with_events, stream_with_events])
def test_events(report, make):
    assert "no samples" in report(make(EVENTS))
    assert "more than 16,384 events" in report(make(EVENTS + 1), status=1)


def test_events_that_come_late_in_a_stream(report):
    late = record(RECORD_ROUND) + record(RECORD_ATTR, ATTR) * EVENTS
    assert "16,384 events" in report(stream_with_events(1) + samples(1) + late, status=1)


@pytest.mark.parametrize("make", [file_with_events, stream_with_events])
def test_counters(report, make):
    assert "no samples" in report(make(1024, IDS // 1024))
    assert "more than 2,097,152 counters" in report(make(1025, IDS // 1024), status=1)


def string(text):
    return struct.pack("<I", len(padded(text))) + padded(text)


def with_trailer(sh, sections, script=None):
    block = b"".join(struct.pack("<II", tag, len(body)) + body + bytes(-len(body) % 8)
                     for tag, body in [*sections, (0, b"")])
    script = script or Script(CPU_CLOCK)
    script.sample()
    return script.save(sh).read_bytes() + b"PMTSTART" + struct.pack("<Q", 1) + block


def test_notes(sh, report):
    notes = [(2, string(f"caveat {i}.") + string("")) for i in range(NOTES + 1)]
    assert f"caveat {NOTES - 1}." in report(with_trailer(sh, notes[:NOTES]))
    assert "more than 1,024 notes" in report(with_trailer(sh, notes), status=1)


def test_inlined_frames(sh, report):
    def inlined(depth):
        script = Script(CPU_CLOCK)
        script.mmap(1, "/gone")
        names = (string("/gone") + bytes(48) + 2 * string("") + struct.pack("<II", 0, 1)
                 + string("nested") + struct.pack("<I", depth) + bytes(20 * depth))
        return with_trailer(sh, [(4, names)], script)

    assert "nested" in report(inlined(FRAMES), "--inline")
    assert "more than 2,048 functions inlined" in report(inlined(FRAMES + 1), status=1)


def test_the_deepest_stack_that_fits_a_record(sh, report):
    script = Script(CPU_CLOCK, stacks=True)
    script.mmap(1, "/gone")
    script.sample(callers=[0x1001] * 8181)
    assert len(script.records[-1]) == 65536 - 8
    assert "(8181 deep)" in report(script.save(sh).read_bytes(), "-g")


def test_mappings_cost_no_more_for_being_many(sh, report):
    """If each child copied its parent's, these would take 3 GiB."""
    script = Script(CPU_CLOCK)
    for page in reversed(range(1, 50001)):
        script.mmap(1, "/gone", start=page * 0x1000)
    for child in range(2, 2002):
        script.fork(1, child)
        script.mmap(child, "/own", start=0x2000)
    script.sample(pid=2001)
    assert "gone" in report(script.save(sh).read_bytes(), "--sort", "dso").split()


def zstd_block(kind, size, content):
    return struct.pack("<I", size << 3 | kind << 1)[:3] + content


def repeated(unit, plain_bytes, block_bytes):
    """A stream of `unit` over and over. Each `block_bytes` take one zstd block of 12 bytes.

    That block has no literals and one match, whose three codes are given as runs (RFC 8878).
    """
    offset, length = len(unit) + 3, block_bytes - 3
    offset_code, length_bits = offset.bit_length() - 1, length.bit_length() - 1
    bits = offset << length_bits | length - (1 << length_bits)
    match = bytes([0, 1, 0x54, 0, offset_code, 36 + length_bits]) + bits.to_bytes(
        (bits.bit_length() + 7) // 8, "little")
    frame = (b"\x28\xb5\x2f\xfd\0\x50" + zstd_block(0, len(unit), unit)
             + zstd_block(2, len(match), match) * (plain_bytes // block_bytes))
    return stream_with_events(1) + b"".join(record(RECORD_COMPRESSED, frame[at:at + 60000])
                                            for at in range(0, len(frame), 60000))


def test_decompression(report):
    unit = samples(1).ljust(4096 - 8, b"\0")
    unit = unit[:6] + struct.pack("<H", len(unit)) + unit[8:] + record(RECORD_ROUND)
    assert "65,537 samples" in report(repeated(unit, 256 * MIB, 65536))
    assert "more than 8,192 times its size" in report(repeated(unit, 4096 * MIB, 131072), status=1)


@pytest.mark.parametrize("unit", [
    samples(1), samples(2, 1), record(RECORD_FEATURE, struct.pack("<Q", 3) + string("x" * 999)),
], ids=["in order", "out of order", "descriptions"])
def test_records_that_wait_for_the_end_of_a_round(report, unit):
    message = report(repeated(unit, 4096 * MIB, 32768), status=1, cap_bytes=256 * MIB)
    assert "needs more than 32.0 MiB" in message


def test_embedded_symbols(sh, report):
    """One xz block is repeated, which spares compressing it all."""
    packed = lzma.compress(bytes(MIB), preset=0, check=lzma.CHECK_NONE)
    index_size = 4 * (struct.unpack("<I", packed[-8:-4])[0] + 1)
    (sh.folder / "bomb.xz").write_bytes(packed[:12] + packed[12:-12 - index_size] * 4096)
    sh.compile("app", "-s", ROOT / "tests/programs/hot.c")
    sh.run(need("objcopy"), "--add-section", ".gnu_debugdata=bomb.xz", "app")
    script = Script(CPU_CLOCK)
    script.mmap(1, str(sh.folder / "app"))
    script.sample(ip=0x1001)
    assert "unpack to more than 128 MiB" in report(script.save(sh).read_bytes())
