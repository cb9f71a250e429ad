"""Functions that were folded into one are all named, and the aliases of one function are not."""
import re
from pathlib import Path

import pytest

from harness import Shell, missing, need

pytestmark = pytest.mark.usefixtures("bare_libc")

FOLDED = """\
#define INLINE static inline __attribute__((always_inline))
INLINE void in_idle(long n) { for (volatile long i = 0; i < n; i++); }
INLINE void in_hot(long n) { for (volatile long i = 0; i < n; i++); }
__attribute__((noinline)) LINKAGE void idle(long n) { in_idle(n); }
__attribute__((noinline)) LINKAGE void really_hot(long n) { in_hot(n); }
int main(int argc, char **argv)
{
    if (argc > 5) idle(argc); else really_hot(argc * 10000000L);
    return 0;
}
"""
BOTH = "idle | really_hot [shared code]"
SUM = "(long n) { long s = 0; for (long i = 0; i < n; i++) s += i * i ^ s >> 4; return s; }\n"


def link(sh, linker, *argv, icf="all", compiler="clang"):
    need(f"ld.{linker}")
    sh.compile("app", "-O2", "-ffunction-sections", f"-fuse-ld={linker}", f"-Wl,--icf={icf}",
               *argv, compiler=compiler)


def write(sh, text, name="app.c"):
    (sh.folder / name).write_text(text)
    return name


def link_folded(sh, linker, debug, linkage, icf="all", compiler="clang"):
    """Links FOLDED, which is compiled once for all linkers."""
    kept = Shell(sh.programs, sh.programs / f"folded {compiler} {debug} {linkage}")
    if not (kept.folder / "app.o").exists():
        kept.folder.mkdir(exist_ok=True)
        kept.compile("app.o", "-c", "-O2", "-ffunction-sections", debug, f"-DLINKAGE={linkage}",
                     write(kept, FOLDED, "app.cc" if "++" in compiler else "app.c"),
                     compiler=compiler)
    link(sh, linker, kept.folder / "app.o", icf=icf, compiler="gcc")


def record(sh, *options):
    sh.pmt("record", "-e", "cpu-clock:u", *options, "./app")


def hottest(sh, key="symbol", *options):
    return sh.report("--sort", key, *options)["events"][0]["rows"][0][key]


@pytest.mark.parametrize("debug", ["-g", "-g0", "-gline-tables-only"])
@pytest.mark.parametrize("linker, icf", [("lld", "all"), ("lld", "safe"), ("gold", "all"),
                                         ("mold", "all")])
def test_a_linker_folds(sh, linker, icf, debug):
    link_folded(sh, linker, debug, "", icf=icf)
    record(sh)
    (sh.folder / "app").unlink()
    assert hottest(sh, "symbol", "--inline") == BOTH
    if debug != "-g0":
        assert hottest(sh, "srcline") == "app.c:2 | app.c:3"


@pytest.mark.parametrize("linker", ["lld", "gold", "mold"])
@pytest.mark.parametrize("linkage", ["static", "__attribute__((weak))"])
@pytest.mark.parametrize("compiler", ["clang", "gcc", "clang++", "g++"])
def test_static_and_weak_functions(sh, linker, linkage, compiler):
    """gold drops the symbol of a folded static function, and only DWARF still has it."""
    link_folded(sh, linker, "-g", linkage, compiler=compiler)
    record(sh)
    assert re.sub(r"\(long\)", "", hottest(sh)) in (BOTH, "really_hot | idle [shared code]")


@pytest.mark.parametrize("linker", ["lld", "gold", "mold"])
@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_functions_of_two_files(sh, linker, debug):
    plain = "-fno-asynchronous-unwind-tables"
    sh.compile("hot.o", "-c", "-O2", debug, plain, "-ffunction-sections",
               write(sh, "long really_hot" + SUM, "hot.c"), compiler="clang")
    link(sh, linker, "-g", plain, write(
        sh, f"long idle{SUM}long really_hot(long);\n"
        "int main(void) { return really_hot(15000000) == 1; }"), "hot.o")
    record(sh)
    assert hottest(sh) == BOTH
    assert hottest(sh, "srcline") == "app.c:1 | " + ("hot.c:1" if debug == "-g" else "other lines")


@pytest.mark.parametrize("flags, linkage", [("-O2 -g", "static __attribute__((noinline))"),
                                            ("-O2", "static __attribute__((noinline))"),
                                            ("-O2 -g1", "static __attribute__((noinline))"),
                                            ("-O2 -g -flto", "static __attribute__((noinline))"),
                                            ("-Os -g -fno-inline", "")])
def test_gcc_folds(sh, flags, linkage):
    """A static function becomes an alias, and a global one a jump."""
    sh.compile("app", *flags.split(), write(
        sh, f"{linkage} long idle{SUM}{linkage} long really_hot{SUM}"
        "int main(int c, char **v) { return (c > 5 ? idle(c) : really_hot(c * 15000000L)) == 1; }"))
    record(sh)
    assert hottest(sh) == BOTH
    if "-g" in flags:
        assert re.fullmatch(r"app.c:[12] \| other lines", hottest(sh, "srcline"))


@pytest.mark.parametrize("linkage", ["static", ""])
@pytest.mark.parametrize("pie", ["-pie", "-no-pie"])
def test_gcc_folds_across_lto_partitions(sh, linkage, pie):
    """Both functions end up hidden, and the symbol table may show no other sign of -flto."""
    linkage += " __attribute__((noinline))"
    sh.compile("app", "-O2", "-g", "-flto", "-flto-partition=max", pie, write(
        sh, f"{linkage} long idle{SUM}{linkage} long really_hot{SUM}"
        "int main(int c, char **v) { return (c > 5 ? idle(c) : really_hot(c * 15000000L)) == 1; }"))
    record(sh)
    assert hottest(sh).replace(".lto_priv.0", "") == BOTH


def test_a_written_tail_call_is_no_folding(sh):
    sh.compile("app", "-O2", "-g", "-fno-inline", write(
        sh, f"long body{SUM}long wrapper(long n) {{ return body(n); }}\n"
        "int main(int c, char **v) { return wrapper(c * 15000000L) == 1; }"))
    record(sh)
    assert hottest(sh) == "body"


def test_rustc_merges(sh):
    body = "(n: u64) -> u64 { (0..n).fold(0, |s, i| s ^ (s >> 3).wrapping_add(i)) }\n"
    write(sh, "".join(f"#[inline(never)] pub fn {name}{body}" for name in ("idle", "hot")), "w.rs")
    write(sh, "fn main() { println!(\"{}\", w::hot(15_000_000)); }", "app.rs")
    # rustup keeps its compilers in the real home folder.
    env = {"HOME": str(Path.home())}
    if sh.run(need("rustc"), "--version", env=env, status=None).returncode:
        missing("rustc has no toolchain")
    sh.run("rustc", "-O", "--crate-type=rlib", "w.rs", env=env)
    sh.run("rustc", "-O", "--extern", "w=libw.rlib", "app.rs", env=env)
    record(sh)
    assert hottest(sh) == "w::hot | w::idle [shared code]"


def test_hundreds_of_functions(sh):
    link(sh, "lld", "-g", "-O0", write(
        sh, "".join(f"__attribute__((noinline)) long f{i}{SUM}" for i in range(300)) +
        "int main(int c, char **v) { return f217(c * 15000000L) == 1; }"))
    record(sh)
    listing = sh.pmt("annotate", "--stdio", "f217")
    assert len(set(re.findall(r"\bf\d+\b", listing.stdout + listing.stderr))) == 300
    (sh.folder / "app").unlink()
    label = " | ".join(f"f{i}" for i in range(8)) + " | 292 more [shared code]"
    assert hottest(sh) == hottest(sh, "symbol", "-S", "f217") == label
    assert hottest(sh, "srcline").endswith("app.c:8 | 292 more")
    assert " f217 " in " ".join(sh.report()["warnings"])


def test_every_view_and_filter(sh):
    link(sh, "lld", "-g", "-DLINKAGE=", write(sh, FOLDED))
    record(sh, "-g")
    sh.perf("record", "-o", "other.data", "-e", "cpu-clock:u", "./app")
    for name in "idle", "really_hot", "really*", BOTH:
        assert BOTH in sh.pmt("annotate", "--stdio", name).stdout
        for view in ["report"], ["script"], ["export", "--format", "folded"]:
            shown = sh.pmt(*view, "-S", name)
            assert BOTH in shown.stdout and "in_idle" not in shown.stdout
            assert "no sample" not in shown.stderr
    assert BOTH in sh.pmt("diff", "other.data", "perf.data").stdout
    (sh.folder / "app").unlink()
    assert hottest(sh, "symbol", "-i", "perf.data", "-i", "perf.data") == BOTH


def test_a_compilers_suffix_hides_no_name(sh):
    link(sh, "lld", write(sh, "".join(
        f'long {name}(long) __asm__("{name}.isra.0");\n__attribute__((noinline)) long {name}{SUM}'
        for name in ("idle", "hot")) + "int main(int c, char **v) { return hot(c * 15e6) == 1; }"))
    record(sh)
    for view in ["diff", "perf.data", "perf.data"], ["annotate", "hot"], ["report", "-S", "hot"]:
        assert "hot.isra.0 | idle.isra.0 [shared code]" in sh.pmt(*view).stdout


ALIASES = {
    "strong": 'long other(long) __attribute__((alias("work")));',
    "weak": 'long other_one(long) __attribute__((weak, alias("work")));',
    "reserved": 'long __libc_work(long) __attribute__((alias("work")));'
                'long __internal(long) __attribute__((alias("work")));',
    "hidden": 'long other(long) __attribute__((visibility("hidden"), alias("work")));',
    "local": '__asm__(".set work.localalias, work");',
}


@pytest.mark.parametrize("kind", ALIASES)
@pytest.mark.parametrize("linker", ["bfd", "lld"])
@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_aliases_keep_one_name(sh, kind, linker, debug):
    need(f"ld.{linker}")
    sh.compile("app", "-O1", debug, "-fno-inline", f"-fuse-ld={linker}", write(
        sh, f"long work{SUM}{ALIASES[kind]}\n"
        "int main(int c, char **v) { return work(c * 15000000L) == 1; }"))
    record(sh)
    if kind in ("strong", "hidden") and (linker, debug) == ("lld", "-g0"):
        assert hottest(sh) == "other | work [shared code]", "folding would look the same"
    else:
        assert hottest(sh) == "work"


def test_an_alias_is_not_taken_for_an_inlined_function(sh):
    """As glibc has sigpause, an alias, beside the inlined __sigpause."""
    sh.compile("app", "-O1", "-g", "-fuse-ld=bfd", write(
        sh, f"static inline __attribute__((always_inline)) long __other{SUM}"
        "__attribute__((noinline)) long work(long n) { return __other(n); }\n"
        f"{ALIASES['strong']} int main(int c, char **v) {{ return work(c * 15000000L) == 1; }}"))
    record(sh)
    assert "shared code" not in sh.pmt("report", "--no-inline").stdout


def test_constructors_keep_one_name(sh):
    link(sh, "lld", write(sh, """
        struct S { S(long n); };
        __attribute__((noipa)) S::S(long n) { for (volatile long i = 0; i < n; i = i + 1); }
        int main(int c, char **) { S s(c * 10000000L); }""", "app.cc"), compiler="g++")
    record(sh)
    assert hottest(sh) == "S::S(long)"


@pytest.mark.parametrize("flags", ["-pie", "-static", "-static -fuse-ld=lld"])
def test_the_c_library_keeps_plain_names(sh, monkeypatch, flags):
    monkeypatch.delenv("LD_LIBRARY_PATH")
    need("ld.lld")
    sh.compile("app", "-fno-builtin", *flags.split(), write(sh, """
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        int main(void) { for (int i = 0; i < 300000; i++) {
            char *p = malloc(4000); snprintf(p, 99, "%d", i); memmove(p + 99, p, 3000);
            strtoull(p, 0, 10); free(p); } }"""))
    record(sh, "-g")
    text = sh.pmt("report", "--no-inline").stdout
    assert re.search(r" _*malloc\b", text) and "shared code" not in text
