"""The summary of pmt test, on a PMU that may open a sampling event and never deliver."""
import re


def test_sampling_agrees_with_a_recording(power8):
    text = power8.pmt("test", "-e", "instructions,cycles,branches,bus-cycles", status=1).stdout
    power8.pmt("record", "-c", "1000000", "-e", "cycles", "split", "5")
    delivers = "sixty" in power8.pmt("report", "--json").stdout
    sampling = re.search("^Sampling +(.*)", re.sub(r"\n +", " ", text), re.M)[1]
    assert sampling == ("works on cycles" if delivers else
                        "works on cpu-clock; not on cycles: it opens, but gives no samples")


def test_the_summary_of_an_arm64_machine(arm64):
    text = arm64.pmt("test", "-e", "instructions,cycles").stdout
    facts = dict(re.findall(r"^([A-Z][\w ]*?)  +(.*)", text, re.M))
    assert facts["CPU"].endswith(", 1 online") and "unnamed" not in facts["CPU"]
    assert facts["PMU"].startswith("armv8_")
    assert facts["Sampling"] == "works on cycles"
    assert facts["Hardware"] == "sound: 1 known answer right; 2 of 2 tick"
