"""Writes perf.data from a script of records, for tests that need exact answers."""
import struct

CPU_CLOCK, PAGE_FAULTS, DUMMY = 0, 2, 9
SAMPLE_TYPE = 0x10187  # IDENTIFIER, PERIOD, CPU, TIME, TID, IP
SAMPLE_CALLCHAIN, CONTEXT_USER = 1 << 5, 2 ** 64 - 512
FORMAT_LOST = 1 << 4
EXCLUDE_KERNEL, FREQUENCY, SAMPLE_ID_ALL = 1 << 5, 1 << 10, 1 << 18
KERNEL, USER, EXEC = 1, 2, 1 << 13
HEADER_SIZE, ATTR_SIZE = 104, 128
FEATURE_RELEASE, FEATURE_ARCH, FEATURE_CPUS = 1 << 4, 1 << 6, 1 << 7


def padded(text):
    raw = text if isinstance(text, bytes) else text.encode()
    return raw + bytes(8 - len(raw) % 8)


class Script:
    """Software events at 1000 Hz. Each record comes 1 ms after the last, unless `ms` says when."""

    def __init__(self, *configs, flags=0, read_format=0, stacks=False):
        fields, self.stacks = SAMPLE_TYPE | (SAMPLE_CALLCHAIN if stacks else 0), stacks
        self.attrs = [struct.pack("<IIQQQQQ", 1, ATTR_SIZE, config, 1000, fields, read_format,
                                  flags | FREQUENCY | SAMPLE_ID_ALL).ljust(ATTR_SIZE, b"\0")
                      for config in configs]
        self.records, self.ms = [], 0

    def now(self, ms):
        self.ms = self.ms + 1 if ms is None else ms
        return self.ms * 1000000

    def add(self, kind, misc, body):
        self.records.append(struct.pack("<IHH", kind, misc, 8 + len(body)) + body)

    def add_with_id(self, kind, misc, body, pid=1, event=0, ms=None):
        self.add(kind, misc, body + struct.pack("<IIQQQ", pid, pid, self.now(ms), 0, event + 1))

    def sample(self, pid=1, tid=None, ip=0x1000, period=1, cpu=0, event=0, ms=None, times=1,
               callers=(), mode=USER):
        """`callers` are return addresses, innermost first, in a script with `stacks`."""
        chain = [2 + len(callers), CONTEXT_USER, ip, *callers] if self.stacks else []
        for _ in range(times):
            self.add(9, mode, struct.pack("<QQIIQQQ", event + 1, ip, pid, tid or pid, self.now(ms),
                                          cpu, period) + struct.pack(f"<{len(chain)}Q", *chain))

    def comm(self, pid, name, tid=None, misc=0, ms=None):
        self.add_with_id(3, misc, struct.pack("<II", pid, tid or pid) + padded(name), pid, ms=ms)

    def mmap(self, pid, path, start=0x1000, size=0x1000, ms=None):
        body = struct.pack("<IIQQQ", pid, pid, start, size, 0) + padded(path)
        self.add_with_id(1, USER, body, pid, ms=ms)

    def kernel_mmap(self, path, start, size, offset=0):
        body = struct.pack("<iIQQQ", -1, 0, start, size, offset) + padded(path)
        self.add_with_id(1, KERNEL, body)

    def fork(self, parent, child):
        body = struct.pack("<IIIIQ", child, parent, child, parent, self.now(None))
        self.add_with_id(7, 0, body, child, ms=self.ms)

    def lost(self, count, event=0):
        self.add_with_id(2, 0, struct.pack("<QQ", event + 1, count), event=event)

    def lost_samples(self, count, event=0):
        self.add_with_id(13, 0, struct.pack("<Q", count), event=event)

    def throttle(self, for_ms):
        for kind, ms in (5, self.ms + 1), (6, self.ms + 1 + for_ms):
            self.add_with_id(kind, 0, struct.pack("<QQQ", self.now(ms), 1, 1), ms=ms)

    def save(self, sh, name="perf.data", arch=None, release=None):
        ids = b"".join(struct.pack("<Q", i + 1) for i in range(len(self.attrs)))
        table = b"".join(attr + struct.pack("<QQ", HEADER_SIZE + 8 * i, 8)
                         for i, attr in enumerate(self.attrs))
        data, table_at = b"".join(self.records), HEADER_SIZE + len(ids)
        header = struct.pack("<8s6Q16xQ24x", b"PERFILE2", HEADER_SIZE, ATTR_SIZE + 16, table_at,
                             len(table), table_at + len(table), len(data),
                             FEATURE_CPUS | (FEATURE_ARCH if arch else 0)
                             | (FEATURE_RELEASE if release else 0))
        # A file with no feature at all is one whose recorder was killed.
        bodies = [struct.pack("<I128s", 128, text.encode()) for text in (release, arch) if text]
        bodies.append(struct.pack("<II", 4, 4))
        features, at = b"", table_at + len(table) + len(data) + 16 * len(bodies)
        for body in bodies:
            features += struct.pack("<QQ", at, len(body))
            at += len(body)
        path = sh.folder / name
        path.write_bytes(header + ids + table + data + features + b"".join(bodies))
        return path
