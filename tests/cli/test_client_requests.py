"""A program's own requests to callgrind leave its count whole, or else marked as partial."""
import json
import platform

import pytest

from harness import json_lines, need

pytestmark = pytest.mark.usefixtures("bare_libc")

SOURCE = r"""
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/callgrind.h>
static void work(int n) { for (volatile int i = 0; i < n; i++); }
void *both(void *unused) { work(100000); REQUEST; work(100000); return unused; }
int main(void) { pthread_t thread; (void)thread; PLACE; return 0; }
"""
PLACES = {
    "main": "both(0)",
    "thread": "pthread_create(&thread, 0, both, 0); pthread_join(thread, 0)",
    "child": "if (!fork()) { both(0); _exit(0); } wait(0)",
    "before exec": 'both(0); execl("true", "true", NULL)',
}
LOSSES = {
    "ZERO_STATS": "CALLGRIND_ZERO_STATS",
    "STOP_INSTRUMENTATION": "CALLGRIND_STOP_INSTRUMENTATION; CALLGRIND_START_INSTRUMENTATION",
    "TOGGLE_COLLECT": "CALLGRIND_TOGGLE_COLLECT; work(100); CALLGRIND_TOGGLE_COLLECT",
}
STAT = ("stat", "--simulate", "--strict", "-j", "-e", "instructions")
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64",
                            reason="elsewhere, any request is taken for a toggle")


def build(sh, request, place="main", *flags, output="app"):
    need("valgrind")
    if place == "before exec":
        (sh.programs / "true.c").write_text("int main(void) { return 0; }")
        sh.compile_once("true", "-static", "true.c")
    (sh.folder / "app.c").write_text(SOURCE)
    return sh.compile(output, "-O2", "app.c", "-pthread", f"-DREQUEST={request}",
                      f"-DPLACE={PLACES[place]}", *flags)


def partial_note(sh, *argv):
    sh.pmt(*STAT, "-o", "out", *argv, status=125)
    rows = json_lines((sh.folder / "out").read_text())
    assert rows[0]["partial"]
    return rows[-1]["note"]


@pytest.mark.parametrize("place", ["thread", "child"])
@pytest.mark.parametrize("name", LOSSES)
def test_lost_costs_are_marked(sh, name, place):
    assert name in partial_note(sh, build(sh, LOSSES[name], place))


@pytest.mark.parametrize("flags", [["-O0"], ["-O3", "-s"], ["-Os", "-static"]], ids=" ".join)
def test_toggle_is_found_however_it_is_compiled(sh, flags):
    assert "TOGGLE" in partial_note(sh, build(sh, LOSSES["TOGGLE_COLLECT"], "main", *flags))


def test_zeroing_before_an_exec_is_marked(sh):
    assert "ZERO_STATS" in partial_note(sh, build(sh, LOSSES["ZERO_STATS"], "before exec"))


def test_toggle_in_a_library(sh):
    library = build(sh, LOSSES["TOGGLE_COLLECT"], "main", "-shared", "-fPIC", output="libapp.so")
    (sh.folder / "user.c").write_text("void *both(void *); int main(void) { both(0); }")
    assert "libapp.so" in partial_note(sh, sh.compile("user", "user.c", library))


def test_toggle_in_a_program_that_is_gone(sh):
    build(sh, "CALLGRIND_TOGGLE_COLLECT; work(3000000)")
    assert "TOGGLE" in partial_note(sh, "sh", "-c", "./app; rm app")


@on_x86
@pytest.mark.parametrize("place, options", [("before exec", []), ("child", []),
                                            ("thread", ["--per-thread"])])
def test_harmless_requests_leave_the_count_whole(sh, place, options):
    def count(request):
        rows = json_lines(sh.pmt(*STAT, *options, build(sh, request, place)).stderr)
        return max(int(row["counter-value"]) for row in rows if "counter-value" in row)

    requests = (r'CALLGRIND_DUMP_STATS; CALLGRIND_DUMP_STATS_AT("a\n1 b\n"); '
                "CALLGRIND_START_INSTRUMENTATION; if (!RUNNING_ON_VALGRIND) CALLGRIND_ZERO_STATS")
    assert count(requests) == pytest.approx(count(""), abs=1000)


def test_dump_is_not_taken_for_the_end(sh):
    build(sh, "CALLGRIND_DUMP_STATS; if (!fork()) kill(getppid(), SIGKILL); else pause()")
    assert "killed" in partial_note(sh, "sh", "-c", "./app; true")


def test_compare_and_record_are_marked(sh):
    app = build(sh, LOSSES["ZERO_STATS"])
    assert "ZERO_STATS" in sh.pmt("compare", "--simulate", "--fail-above", "instructions=1%", app,
                                  app, status=125).stderr
    sh.pmt("record", "--simulate", app)
    report = sh.report()
    assert report["events"][0]["partial"] and "ZERO_STATS" in json.dumps(report)
