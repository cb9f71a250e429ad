"""On a terminal, report and diff show the rows that matter and one line for the rest."""
import re

import pytest

from scripted import PAGE_FAULTS, Script


def record(sh, periods, name="perf.data", callers=0, times=1):
    """Library i has periods[i], and is called through the libraries that follow the last."""
    script = Script(PAGE_FAULTS, stacks=callers > 0)
    script.comm(1, "app")
    starts = [0x10000 * (i + 1) for i in range(len(periods) + callers)]
    for i, start in enumerate(starts):
        script.mmap(1, f"/absent/lib{i:03}", start=start)
    for start, period in zip(starts, periods):
        script.sample(ip=start, period=period, times=times,
                      callers=[caller + 8 for caller in starts[len(periods):]])
    script.save(sh, name)


def libraries(text):
    return [int(number) for number in re.findall(r"  lib(\d+)$", text, re.M)]


def report(sh, *argv):
    text = sh.on_terminal("report", "--stdio", "-s", "dso", *argv, columns=79)
    return libraries(text), text.splitlines()[-1]


@pytest.mark.parametrize("periods, shown, rest", [
    pytest.param([9900] + [1] * 100, 10, "91 more rows, 0.91%", id="one hot row"),
    pytest.param([1] * 200, 30, "170 more rows, 85.00%", id="flat"),
    pytest.param([20] * 45 + [1] * 100, 45, "100 more rows, 10.00%", id="many rows of 2%")])
def test_a_long_report_ends_in_a_line_for_the_rest(sh, periods, shown, rest):
    record(sh, periods)
    assert report(sh) == (list(range(shown)), f"({rest} together: see --percent-limit 0)")


@pytest.mark.parametrize("periods", [[9900] + [1] * 29, [1000] * 30 + [1]])
def test_a_short_report_is_whole(sh, periods):
    record(sh, periods)
    assert report(sh)[0] == list(range(len(periods)))


def test_only_the_default_on_a_terminal_is_folded(sh):
    record(sh, [9900] + [1] * 39)
    every = list(range(40))
    assert report(sh)[0] == every[:10]
    assert "30 more rows" in sh.on_terminal("report", "--stdio", "-s", "dso", PMT_PAGER="cat")
    assert report(sh, "--percent-limit", "0")[0] == every
    assert report(sh, "--percent-limit", "0.001")[0] == every
    assert libraries(sh.pmt("report", "-s", "dso").stdout) == every
    assert sh.on_terminal("report", "-s", "pid,dso", "--json").count('"dso"') == 40


def test_rows_that_a_filter_made_small_are_judged_among_themselves(sh):
    record(sh, [1] * 50 + [10**6])
    assert report(sh, "--dsos", "lib0[0-4]*")[0] == list(range(50))


def test_a_few_hot_callers_are_shown_and_many_are_pointed_to(sh):
    record(sh, [9900] + [1] * 40, callers=3)
    assert report(sh) == ([*range(10), 41, 42, 43],
                          "(31 more rows, 0.31% together: see --percent-limit 0)")
    record(sh, [9900] + [1] * 40, callers=25)
    assert report(sh) == (list(range(10)),
                          "(56 more rows, 0.31% together: see --percent-limit 0, or --children)")
    shown, rest = report(sh, "--children")
    assert sorted(shown) == [0, *range(41, 66)]
    assert rest == "(40 more rows, 0.40% self together: see --percent-limit 0)"


def test_diff_folds_unchanged_rows_unless_they_are_hot(sh):
    record(sh, [1] * 40, "old", times=20)
    record(sh, [1] * 40, "new", times=20)
    argv = "diff", "-s", "dso", "old", "new"
    assert sh.on_terminal(*argv).endswith(
        "(30 more rows unchanged, were 75.0%, now 75.0%: see --percent-limit 0)\n")
    assert len(libraries(sh.on_terminal(*argv, "--percent-limit", "0"))) == 40
    assert len(libraries(sh.pmt(*argv).stdout)) == 40

    record(sh, [100] * 12 + [10] * 20 + [2000], "old", times=400)
    record(sh, [200] * 12 + [10] * 20 + [2000], "new", times=400)
    text = sh.on_terminal(*argv)
    assert libraries(text) == [*range(12), 32]
    assert text.endswith(
        "(20 more rows within noise, were 5.9%, now 4.3%: see --percent-limit 0)\n")
