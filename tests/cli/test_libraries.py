"""Libraries that few commands need are loaded late, and pmt says so when one is unusable."""
import re

from harness import need
from screen import Screen


def without(sh, soname):
    """An environment in which the library has none of its functions."""
    sh.compile(soname, "-shared", "-x", "c", "/dev/null")
    return {"LD_LIBRARY_PATH": str(sh.folder)}


def test_they_are_not_linked(sh):
    linked = re.findall(r"NEEDED.*\[lib(\w+)", sh.run(need("readelf"), "-d", sh.pmt_path).stdout)
    assert "c" in linked and not {"ncursesw", "tinfo", "traceevent", "pfm"} & set(linked)


def test_script_without_libtraceevent(traced):
    traced.pmt("record", "-e", "syscalls:sys_enter_write", "echo", "once")
    result = traced.pmt("script", env=without(traced, "libtraceevent.so.1"))
    assert result.stdout.rstrip().endswith("syscalls:sys_enter_write:")
    assert "1 tracepoint sample: libtraceevent.so.1 is not installed" in result.stderr


def test_report_without_ncurses(sh):
    sh.pmt("record", "-e", "page-faults", "-c", "1", "true")
    folder = without(sh, "libncursesw.so.6")["LD_LIBRARY_PATH"]
    with Screen(sh.folder, width=120) as screen:
        screen.start("env", f"LD_LIBRARY_PATH={folder}", "PAGER=cat", sh.pmt_path, "report",
                     "--tui", "--sort", "comm")
        screen.wait_for(r"(?s)libncursesw.so.6 is not installed.*100.00% [ #]+true")
