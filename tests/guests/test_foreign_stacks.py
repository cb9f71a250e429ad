"""Stacks from `record -g` on the other architectures."""
import pytest

from chains import MODES, arguments, check_report


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("machine", ["arm64", "power8"])
def test_stacks_are_whole_and_right(request, machine, mode):
    guest = request.getfixturevalue(machine)
    guest.pmt("record", "-g", "-e", "cpu-clock", "-F", "500", "--", "/workloads/frames",
              *arguments(mode, 150))
    check_report(guest.report("--children", "--sort", "sym"), mode)
