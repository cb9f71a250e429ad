"""pmt record -a and -C, which describe every process that was running before them."""
import re

CLOCK = "-e cpu-clock -F 500"


def rows(guest, keys):
    return guest.report("--sort", keys)["events"][0]["rows"]


def perf_rows(guest):
    report = guest.perf("report", "--stdio", "--sort", "comm,sym").stdout
    return set(re.findall(r"% +(\S+) +\[.\] (\S+)", report))


def test_all_cpus_with_what_already_runs(arm64_smp):
    arm64_smp.script(f"""
        split 100000 & old=$!
        while :; do /bin/true; done & churn=$!
        until grep -q workloads/split /proc/$old/maps; do :; done
        pmt record {CLOCK} -a sleep 0.5 2>messages; status=$?
        kill $old $churn; exit $status""")
    ours = {(row["comm"], row["symbol"]) for row in rows(arm64_smp, "comm,sym")}
    assert ("split", "sixty") in ours & perf_rows(arm64_smp)
    assert "maps" not in arm64_smp.run("cat", "messages").stdout
    tasks = arm64_smp.perf("script", "--show-task-events", "-F", "comm").stdout
    assert "PERF_RECORD_COMM: kthreadd:2/2" in tasks


def test_one_cpu_knows_the_mappings_made_on_another(arm64_smp):
    arm64_smp.script(f"""pmt record {CLOCK} -C 2 -- sh -c \
        "printf 'cpu 2\\nsplit 10\\n' | taskset 1 resident" """)
    found = rows(arm64_smp, "cpu,comm,sym")
    assert {row["cpu"] for row in found} == {2}
    assert ("resident", "sixty") in {(row["comm"], row["symbol"]) for row in found}
    assert ("resident", "sixty") in perf_rows(arm64_smp)


def test_maps_that_cannot_be_read_are_noted(arm64_smp):
    setting = "/proc/sys/kernel/perf_event_paranoid"
    level = arm64_smp.run("cat", setting).stdout.strip()
    arm64_smp.script(f"echo 0 >{setting}")
    try:
        user = arm64_smp.as_user()
        stderr = user.script(f"pmt record {CLOCK} -a -o user.data split 3").stderr
        warnings = user.report("-i", "user.data")["warnings"]
    finally:
        arm64_smp.script(f"echo {level} >{setting}")
    for text in stderr, " ".join(warnings):
        assert re.search(r"already loaded in \d+ processes is unnamed.*Permission denied", text)
