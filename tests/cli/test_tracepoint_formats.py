"""A tracepoint's fields are printed as the kernel would print them, or else by name."""
import signal
from random import Random
from struct import pack

import pytest

from tracepoints import check, describe, invent, printed

INTS = "s32 a; s32 b; s32 c"
ARRAY = "u8 bytes[4]; s32 n"
OPERATORS = "+ - * / % << >> < <= > >= == != & | ^ && ||".split()


def three(*numbers):
    return pack("<3i", *numbers)


@pytest.mark.parametrize("fields, arguments, raw, line", [
    (INTS, '"%d", REC->a - REC->b - REC->c', three(10, 3, 2), "5"),
    (INTS, '"%d", REC->a * (REC->b + REC->c)', three(10, 3, 2), "50"),
    (INTS, '"%d", REC->a * REC->b / REC->c', three(10, 3, 2), "15"),
    (INTS, '"%d", REC->a ? REC->b : 100 / REC->c', three(1, 50, 2), "50"),
    (INTS, '"%d", REC->c ? REC->a / REC->c : 0', three(1, 50, 0), "0"),
    (INTS, '"%s", REC->a ? "x" : REC->b ? "y" : "z"', three(1, 0, 0), "x"),
    (INTS, '"%d %#x", REC->a, REC->b', three(-5, 255, 0), "-5 0xff"),
    (INTS, '"%s", __print_flags(REC->a, "|", { 1 << LOST, "lost" }, { 2, "two" })', three(3, 0, 0),
     "two|0x1"),
    (INTS, '"%c b=%d", REC->a, REC->b', three(65, 2, 3), "a=65 b=2 c=3"),
    (INTS, '"%+d % d", REC->a, REC->b', three(1, 2, 3), "a=1 b=2 c=3"),
    (INTS, '"%td %d", REC->a, REC->b', three(1, 2, 3), "a=1 b=2 c=3"),
    (INTS, '"%pe", REC->a', three(1, 2, 3), "a=1 b=2 c=3"),
    (INTS, '"%d", REC->a ^ REC->b', three(1, 2, 3), "a=1 b=2 c=3"),
    (INTS, '"%d", REC->a + LOST', three(1, 2, 3), "a=1 b=2 c=3"),
    (INTS, '"%d", REC->missing', three(1, 2, 3), "a=1 b=2 c=3"),
    (INTS, '"%d %d", REC->a', three(1, 2, 3), "a=1 b=2 c=3"),
    (INTS, '"%s", REC->a < 0 ? "failed" : "fine"', three(-1, 0, 0), "a=-1 b=0 c=0"),
    (INTS, '"%d", REC->a / REC->b', three(-6, 2, 0), "a=-6 b=2 c=0"),
    (INTS, '"%d", REC->a % REC->c', three(6, 2, 0), "a=6 b=2 c=0"),
    (INTS, '"%d", 1 / 0', three(6, 2, 0), "a=6 b=2 c=0"),
    (INTS, '"%*d", REC->a, REC->b', three(2 ** 30, 2, 0), f"a={2 ** 30} b=2 c=0"),
    (INTS, '"%.*s", REC->a, "text"', three(-1, 2, 0), "a=-1 b=2 c=0"),
    (INTS, '"%s", __print_flags(REC->a, "|", { LOST, "lost" })', three(0, 0, 0), "a=0 b=0 c=0"),
    (INTS, '"%s", __print_flags(REC->missing, "|", { 1, "a" })', three(0, 0, 0), "a=0 b=0 c=0"),
    (INTS, '"%d", ' + "(" * 5000 + "1" + ")" * 5000, three(1, 2, 3), "a=1 b=2 c=3"),
    ("s8 a; s16 b", '"%d %d", REC->a, REC->b', pack("<bh", -1, -2), "a=-1 b=-2"),
    (ARRAY, '"%u", REC->bytes[REC->n]', b"abcd" + pack("<i", 3), "100"),
    (ARRAY, '"%u", REC->bytes[REC->n]', b"abcd" + pack("<i", 4), "bytes=ARRAY[61, 62, 63, 64] n=4"),
    (ARRAY, '"%s", __print_hex(REC->bytes, REC->n)', b"abcd" + pack("<i", 5),
     "bytes=ARRAY[61, 62, 63, 64] n=5"),
    (ARRAY, '"%s", __print_array(REC->bytes, REC->n, 2)', b"abcd" + pack("<i", 3),
     "bytes=ARRAY[61, 62, 63, 64] n=3"),
    (ARRAY, '"%s", __print_hex(REC->n + 1, 1)', bytes(8), "bytes=ARRAY[00, 00, 00, 00] n=0"),
    ("u8 bytes[2 * 2]", '"%u", REC->bytes[1]', b"abcd", "bytes=ARRAY[61, 62, 63, 64]"),
    ("char name[4]; char more[4]", '"%s", helper(REC->name)', b"fullmore", "name=full more=more"),
    ("__data_loc char[] name", '"[%s]", __get_str(name)', pack("<HH", 12, 2) + b"abcd", "name=ab"),
    ("__rel_loc char[] name", '"[%s]", __get_rel_str(name)', pack("<HH", 1, 3) + b"xab\0", "[ab]"),
    ("__rel_loc char[] name", '"[%s]", __get_rel_str(name)', pack("<HH", 4, 8) + b"abcd", ""),
], ids=lambda value: str(value)[:40] if str(value)[:1] == '"' else "")
def test_a_format_that_the_library_alone_gets_wrong(sh, fields, arguments, raw, line):
    assert printed(sh, [(describe(fields, arguments), [raw])]) == [line]


def test_text_stays_text_after_other_bytes(sh):
    names = [pack("8s", name) for name in (b"first", "café".encode(), b"\1\2", b"last")]
    lines = printed(sh, [(describe("char comm[8]", '"%s", helper(REC->comm)'), names)])
    assert lines == ["comm=first", "comm=café", "comm=ARRAY[01, 02, 00, 00, 00, 00, 00, 00]",
                     "comm=last"]


@pytest.mark.parametrize("arguments", ['"%s", __print_symbolic(REC->a, { 1 / 0, "x" })',
                                       '"%s", __print_flags(REC->a, "|", { 1 % 0, "x" })',
                                       '"%d", REC->a % REC->c', '"%d", REC->a / (u8)REC->b'])
def test_a_division_by_zero_gives_the_fields_by_name(sh, arguments):
    assert printed(sh, [(describe(INTS, arguments), [three(1, 256, 0)])]) == ["a=1 b=256 c=0"]


def test_a_format_that_crashes_the_parser_while_sigchld_is_ignored(sh):
    form = describe(INTS, '"%s", __print_flags(REC->missing, "|", { 1, "x" })')
    assert printed(sh, [(form, [three(1, 2, 3)])]) == ["a=1 b=2 c=3"]
    ignoring = sh.pmt("script", preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert "a=1 b=2 c=3" in ignoring.stdout


def test_a_damaged_field_is_reported(sh):
    form = describe(INTS, '"%d", REC->a').replace("s32 b;", "s32 ;")
    assert printed(sh, [(form, [three(1, 2, 3)])]) == [""]
    assert "fields are left out of 1 tracepoint sample" in sh.pmt("script").stderr


def expression(random, depth):
    if not depth:
        return random.choice([*(f"REC->{name}" for name in "abcdefg"), "1", "3", "7U", "0x10", "2L",
                              "0xffffffff", "REC->h[1]"])
    parts = [expression(random, random.randrange(depth)) for _ in range(3)]
    shape = random.choice([
        "{} @ {}", "{} @ {}", "({} @ {})", "{} @ {} @ {}", "({} ? {} : {})", "{} ? {} : {}",
        random.choice(["- ", "~", "!", "(int)", "(u8)", "(s16)", "(long)", "(bool)"]) + "({})",
    ])
    first, second = random.choices(OPERATORS, k=2)
    return shape.replace("@", first, 1).replace("@", second).format(*parts)


def test_any_expression_is_printed_as_c_has_it(sh):
    random = Random(1)
    forms = [describe("s8 a; u8 b; s16 c; s32 d; u32 e; s64 f; u64 g; s16 h[2]",
                      f'"is %{random.choice(["d", "u", "x", "hd", "hhu", "o", "08X"])} '
                      f'%{random.choice(["ld", "llu", "Lx", "zu", "zd", "#lo"])}", '
                      f"(int)({expression(random, 3)}), (long)({expression(random, 2)})")
             for _ in range(200)]
    formatted = check(sh, [(form, [invent(form, random) for _ in range(20)]) for form in forms])
    assert len(formatted) > 1500
