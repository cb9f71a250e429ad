"""A binary that is truncated or overwritten in place neither ends pmt nor lends it wrong names."""
import os
import shutil
import signal

import pytest

from harness import Shell, need

pytestmark = pytest.mark.usefixtures("bare_libc")

LIBRARY = """
static inline __attribute__((always_inline)) void INNER(void)
{ for (volatile int i = 0; i < 15000000; i++); }
void OUTER(void) { INNER(); }
void entry(void) { OUTER(); __asm__ volatile(""); }
"""
CHANGES = {
    "truncated": ": >{}",
    "cut": "truncate -s 5000 {}",
    "rebuilt": "cat other/{0} >{0}",
    "patched": "dd if=other/{0} of={0} conv=notrunc status=none",
    "unending": "{{ head -c 2048 other/{0}; yes | head -c 34M; }} >filler; "
                "dd if=filler of={0} bs=1M conv=notrunc status=none",
    "noise": "dd if=/dev/urandom of={} bs=4096 count=8 conv=notrunc status=none",
}


def compile_all(sh, detached):
    (sh.folder / "lib.c").write_text(LIBRARY)
    (sh.folder / "app.c").write_text("void entry(void); int main(void) { entry(); }")
    (sh.folder / "other").mkdir(exist_ok=True)
    for folder, word in (".", "right"), ("other", "wrong"):
        library = f"{folder}/libw.so"
        sh.compile(library, "-O1", "-g", "-shared", "-fPIC", f"-DINNER={word}_inner",
                   f"-DOUTER={word}_outer", "lib.c")
        if detached:
            sh.run(need("objcopy"), "--only-keep-debug", library, f"{folder}/libw.debug")
            sh.run("objcopy", "-S", f"--add-gnu-debuglink={folder}/libw.debug", library)
    sh.compile("app", "app.c", "-L.", "-lw", "-Wl,-rpath,$ORIGIN")


def build(sh, detached=False):
    """Each file is too large to be copied, so pmt has it mapped."""
    kept = sh.programs / f"overwritten-{detached}"
    if not (kept / "app").exists():
        kept.mkdir(exist_ok=True)
        compile_all(Shell(sh.programs, kept), detached)
    shutil.copytree(kept, sh.folder, dirs_exist_ok=True)
    for path in sh.folder.rglob("libw.*"):
        os.truncate(path, 33 << 20)


def block_sigbus():
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGBUS])


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("victim", ["libw.so", "libw.debug"])
def test_record(sh, change, victim):
    build(sh, detached=victim == "libw.debug")
    until_mapped = f"until grep -qF {victim} /proc/$PPID/maps; do sleep 0.01; done"
    sh.pmt("record", "-g", "-e", "cpu-clock:u", "sh", "-c",
           f"./app; {until_mapped}; {CHANGES[change].format(victim)}", preexec_fn=block_sigbus)
    result = sh.pmt("report", "--sort", "sym,srcline")
    assert "wrong" not in result.stdout
    assert "right_inner" in result.stdout or "changed" in result.stderr


def test_a_file_that_is_cut_short_is_not_called_stripped(sh):
    """Its build id is in the part that is left."""
    build(sh)
    sh.perf("record", "-N", "-o", "perf.data", "-e", "cpu-clock:u", "./app")
    os.truncate(sh.folder / "libw.so", 5000)
    notes = sh.pmt("report").stderr
    assert "libw.so' has changed: it is cut short" in notes
    assert "libw.so' is stripped" not in notes


def test_what_was_read_before_the_change_is_kept(sh):
    build(sh)
    sh.pmt("record", "-g", "-e", "cpu-clock:u", "sh", "-c", "./app; sleep 2; : >libw.so")
    if len(os.sched_getaffinity(0)) > 1:
        assert "right_inner" in sh.pmt("report").stdout


@pytest.mark.parametrize("change", ["truncated", "patched", "noise"])
def test_top(sh, change):
    build(sh)
    result = sh.pmt("top", "--stdio", "-g", "-d", "0.2", "-e", "cpu-clock:u", "sh", "-c",
                    f"./app; sleep 0.4; {CHANGES[change].format('libw.so')}; sleep 0.4",
                    preexec_fn=block_sigbus)
    assert "libw.so" in result.stdout and "wrong_" not in result.stdout


def test_a_simulated_recording(sh):
    need("valgrind")
    build(sh)
    (sh.folder / "app.c").write_text(
        "#include <unistd.h>\nint main(void) { _exit(truncate(\"libw.so\", 5000)); }")
    sh.compile("app", "app.c", "-L.", "-Wl,--no-as-needed,-z,now", "-lw", f"-Wl,-rpath,{sh.folder}")
    sh.pmt("record", "--simulate", "./app")
    assert "main" in sh.pmt("report", "--percent-limit", "0").stdout
