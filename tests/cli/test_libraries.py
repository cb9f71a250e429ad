"""What is linked into pmt, and what is not."""
import re
import subprocess

from harness import BUILD, need


def test_libpfm4_is_loaded_only_on_use(sh):
    linked = re.findall(r"NEEDED.*\[lib(\w+)", sh.run(need("readelf"), "-d", sh.pmt_path).stdout)
    assert {"ncursesw", "traceevent"} <= set(linked) and "pfm" not in linked


def test_only_the_demanglers_come_from_libiberty(sh):
    """Both have a linking exception. Other members, such as safe-ctype.o, are plain LGPL."""
    def defined(path):
        lines = subprocess.run([need("nm"), "-APg", "--defined-only", path], text=True,
                               capture_output=True).stdout
        return re.findall(r"([\w.-]+)\]?: (\w+) [TDRB] ", lines)

    archive = sh.run(need("gcc"), "-print-file-name=libiberty.a").stdout.strip()
    members = {}
    for member, symbol in defined(archive):
        members.setdefault(member, set()).add(symbol)
    own = {symbol for _, symbol in defined(BUILD / "libpmt.a")}
    foreign = {symbol for _, symbol in defined(sh.pmt_path)} - own
    assert {member for member, symbols in members.items() if symbols & foreign} == \
        {"cp-demangle.o", "rust-demangle.o"}
