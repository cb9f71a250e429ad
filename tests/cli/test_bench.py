"""The benchmark's own sums and checks. Nothing here depends on a time."""
import sys

import pytest

from harness import ROOT

sys.path.append(str(ROOT / "tests/bench"))
import answers  # noqa: E402
import timing  # noqa: E402

OURS = "60.00%  app  a\n30.00%  app  b\n 9.00%  app  c\n 1.00%  app  [unknown app+0x10]\n"
THEIRS = "# Overhead\n 60.00% app [.] a\n 30.00% app [.] b\n 9.00% app [.] c\n 1.00% app [.] 0x1\n"


@pytest.mark.parametrize("theirs, shown", [
    ([5, 5, 5], ("5.0x", "4x: met")), ([3, 3, 3], ("3.0x", "4x: MISSED")),
    ([3, 3.8, 5], ("3.8x (3.4-4.4)", "4x: MISSED, within the spread"))])
def test_the_median_ratio_decides(theirs, shown):
    assert timing.versus("work", [1, 1, 1], theirs, 4)[3:] == shown


@pytest.mark.parametrize("ours, problem", [(OURS.replace("30.00", "30.02"), "share of b"),
                                           (OURS.replace(" c", " d"), "lacks c"), ("", "lacks a")])
def test_reports_that_differ_fail(ours, problem):
    answers.expect_same_shares(answers.shares(OURS), answers.shares(THEIRS), 0.011)
    with pytest.raises(timing.Failure, match=problem):
        answers.expect_same_shares(answers.shares(ours), answers.shares(THEIRS), 0.011)
