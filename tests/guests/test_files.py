"""What takes mounts to test: a tracefs that is not mounted, and a full disk."""
import pytest

WRITE = "syscalls:sys_enter_write"
TRACEFS = "/sys/kernel/tracing"
STAT = "pmt stat -e page-faults"


@pytest.fixture
def unmounted(arm64):
    arm64.run("umount", TRACEFS)
    mounts = arm64.run("cat", "/proc/mounts").stdout
    yield arm64
    after = arm64.run("cat", "/proc/mounts").stdout
    arm64.run("mount", "-t", "tracefs", "tracing", TRACEFS)
    assert after == mounts


def test_root_needs_no_mounted_tracefs(unmounted):
    guest = unmounted
    assert guest.values([WRITE], "writes", 1000) == [1000]
    guest.pmt("record", "-e", WRITE, "writes", 100)
    assert guest.pmt("script").stdout.count("count: 0x") == 100
    assert WRITE in guest.pmt("list", "sys_enter_write").stdout
    assert WRITE in guest.pmt("--complete", "stat", "-e", WRITE[:-1]).stdout
    assert WRITE in guest.pmt("stat", "-e", WRITE + "e", "true", status=125).stderr.split("mean")[1]


def test_the_workload_sees_no_trace_of_the_mount(unmounted):
    look = "cat /proc/mounts; ls /proc/self/fd"
    assert unmounted.pmt("record", "-e", WRITE, "sh", "-c", look).stdout == \
        unmounted.script(look).stdout


def test_others_are_told_to_mount_it(unmounted):
    said = unmounted.as_user().pmt("stat", "-e", WRITE, "true", status=125).stderr
    assert "not mounted" in said and "sudo mount -t tracefs" in said


@pytest.mark.parametrize("options", ["", "-z"])
def test_perf_reads_the_tracepoints_of_a_killed_recorder(arm64, options):
    arm64.script(f"pmt record {options} -e {WRITE} sh -c "
                 "'writes 50; sleep 2; writes 50; sleep 2; kill -9 $PPID'", status=137)
    ours = arm64.pmt("script")
    assert "unfinished" in ours.stderr and "truncated" not in ours.stderr
    assert ours.stdout.count("count: 0x") == arm64.perf("script").stdout.count("count: 0x") == 100


@pytest.fixture
def small(arm64):
    arm64.script("mkdir -p small; mount -t tmpfs -o size=1m,mode=700 none small")
    yield arm64
    arm64.run("umount", "small")


@pytest.mark.parametrize("prepare", [":", "ln out link"])
@pytest.mark.parametrize("command", [
    f"{STAT} --append -o out true",
    f"{STAT} -I 1000 -x {'=' * 1000} -o out true",
    "pmt export --format html -o out",
], ids=["append", "interval", "export"])
def test_a_full_disk_keeps_the_earlier_file(small, prepare, command):
    result = small.script(f"""cd small; pmt record -q -e page-faults:u -c 1 true
        yes | head -c 4090 | tee out >earlier; {prepare}; cat /dev/zero >rest 2>/dev/null
        {command}; cmp out earlier && ls -A""")
    assert "No space left" in result.stderr and ".pmt" not in result.stdout


def test_a_file_that_is_mounted_by_itself(small):
    result = small.script(f"""cd small; echo earlier >real; touch out; mount -o bind real out
        {STAT} -o out true; umount out; cat real; ls -A""")
    assert "page-faults" in result.stdout
    assert "earlier" not in result.stdout and ".pmt" not in result.stdout


def test_perf_reads_the_tracepoints_that_fitted_the_disk(small):
    small.pmt("record", "-m", "8M", "-e", WRITE, "-o", "small/data", "writes", 20000, status=125)
    counts = [run("script", "-F", "tid", "-i", "small/data").stdout.count("\n")
              for run in (small.pmt, small.perf)]
    assert counts[0] == counts[1] > 1000
