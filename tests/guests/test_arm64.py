"""A real PMU driver, on a CPU whose counts are exact."""


def test_the_profile_names_the_hot_function(arm64):
    arm64.pmt("record", "-F", "10000", "-e", "cycles", "split", "5")
    assert arm64.report()["events"][0]["rows"][0]["symbol"] == "sixty"
