"""Many machines: output names for each rank, and reports that merge their recordings."""
import os
import shutil

import pytest

from harness import need
from scripted import CPU_CLOCK, PAGE_FAULTS, Script

RANKS = [{"OMPI_COMM_WORLD_RANK": "3"}, {"PMI_RANK": "3"}, {"PMIX_RANK": "3"},
         {"SLURM_PROCID": "3"}, {"OMPI_COMM_WORLD_RANK": "3", "SLURM_PROCID": "0"}]


def scripted(sh, name, config=CPU_CLOCK, **periods):
    script = Script(config)
    for pid, (comm, period) in enumerate(periods.items(), 1):
        script.comm(pid, comm)
        script.sample(pid=pid, period=period)
    script.save(sh, name)


@pytest.mark.parametrize("env", RANKS)
@pytest.mark.parametrize("command", ["stat", "record"])
def test_fields_in_the_output_name(sh, command, env):
    with sh.start(sh.pmt_path, command, "-o", "%h.%p.%r.100%%.%x", "true", env=env) as process:
        process.communicate()
    assert (sh.folder / f"{os.uname().nodename}.{process.pid}.3.100%.%x").exists()


def test_a_rank_that_nobody_gave(sh):
    assert "%p" in sh.pmt("record", "-o", "%r", "true", status=125).stderr


def test_ranks_never_share_a_file(sh):
    notes = [sh.pmt("record", "true", env={"PMI_RANK": rank, "PMI_SIZE": "2"}).stderr
             for rank in "01"]
    assert sorted(path.name for path in sh.folder.iterdir()) == ["perf.data.0", "perf.data.1"]
    assert ["each rank" in text for text in notes] == [True, False]


def test_inputs_add_up_and_show_their_range(sh):
    scripted(sh, "a", x=10, y=1)
    scripted(sh, "b", x=30)
    event, = sh.report("--sort", "comm", "-i", "a", "b")["events"]
    assert (event["samples"], event["period"]) == (3, 41)
    assert [(row["comm"], row["period"], row["min_period"], row["max_period"], row["max_input"])
            for row in event["rows"]] == [("x", 40, 10, 30, "b"), ("y", 1, 0, 1, "a")]
    event, = sh.report("--sort", "input", "a", "b")["events"]
    assert [(row["input"], row["period"]) for row in event["rows"]] == [("b", 30), ("a", 11)]
    assert sh.report("--sort", "input", "a")["events"][0]["rows"][0]["input"] == "a"


def test_different_events_are_not_added(sh):
    scripted(sh, "a", x=10)
    scripted(sh, "b", PAGE_FAULTS, x=30)
    document = sh.report("--sort", "comm", "a", "b")
    assert [(event["name"], event["period"], event["rows"][0]["min_period"])
            for event in document["events"]] == [("cpu-clock", 10, 10), ("page-faults", 30, 30)]
    assert any("only in 'b'" in warning for warning in document["warnings"])


def test_names_survive_the_merge_and_the_binary(sh):
    shutil.copy(sh.workload("split"), sh.folder)
    for name in "ab":
        sh.pmt("record", "-g", "-e", "cpu-clock", "-o", name, "./split", "5")
    (sh.folder / "split").unlink()

    def periods(*inputs):
        rows = sh.report("--sort", "sym", "--no-inline", *inputs)["events"][0]["rows"]
        return {row["symbol"]: row["period"] for row in rows}

    a, b, both = periods("a"), periods("b"), periods("a", "b")
    assert "sixty" in both and both == {name: a.get(name, 0) + b.get(name, 0) for name in {*a, *b}}


def test_mpirun_exposes_the_rank_with_double_work(sh):
    work = f"exec {sh.workload('split')} $((OMPI_COMM_WORLD_RANK == 2 ? 30 : 15))"
    sh.run(need("mpirun.openmpi"), "--allow-run-as-root", "--oversubscribe",
           "--host", "localhost:4", "--mca", "oob_tcp_if_include", "lo", "-np", "4",
           sh.pmt_path, "record", "-e", "cpu-clock", "-o", "run.%r.data", "sh", "-c", work)
    inputs = [f"run.{rank}.data" for rank in range(4)]
    row = sh.report("--sort", "sym", *inputs)["events"][0]["rows"][0]
    assert (row["symbol"], row["max_input"]) == ("sixty", "run.2.data")
    assert 1.4 < row["max_period"] / row["min_period"] < 3
    assert "Max in" in sh.pmt("report", *inputs).stdout


def test_a_note_names_its_input_unless_all_have_it(sh):
    for name, lost in zip("abc", (3, 3, 0)):
        script = Script(CPU_CLOCK)
        script.sample()
        script.lost(lost)
        script.save(sh, name)

    def warnings(*inputs):
        return sh.report("--sort", "pid", *inputs)["warnings"]

    [alone] = warnings("a")
    assert warnings("a", "b") == [alone]
    assert warnings("a", "c") == [f"'a': {alone}"]


def test_the_notes_of_many_inputs_are_cut_short(sh):
    for number in range(1, 31):
        script = Script(CPU_CLOCK)
        script.sample()
        script.lost(number)
        script.save(sh, str(number))
    *shown, last = sh.report("--sort", "pid", *range(1, 31))["warnings"]
    assert f"the inputs have {30 - len(shown)} more notes" in last


def test_one_missing_input_fails_the_merge(sh):
    scripted(sh, "a", x=10)
    result = sh.pmt("report", "a", "absent", status=1)
    assert "'absent'" in result.stderr and not result.stdout
