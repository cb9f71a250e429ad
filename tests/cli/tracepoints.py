"""Makes recordings of tracepoints from their formats, and works out what the kernel would print.

The oracle is gcc: it compiles each format's arguments, as it does within the kernel.
"""
import ipaddress
import re
import struct
import subprocess
import uuid
from collections import namedtuple

from harness import need

Field = namedtuple("Field", "type name count offset size signed")
FIELD = re.compile(r"field:(.*?) ?(\w+)(?:\[(.*)\])?;\soffset:(\d+);\ssize:(\d+);\ssigned:(\d);")
STRING = r'"(?:\\.|[^"\\])*"'
CONVERSION = re.compile(r"%([-#0]*)(\*|\d*)(?:\.(\*|\d*))?(hh|h|ll|l|L|z|)(p[a-zA-Z0-9]*|.)")
BITS = {"hh": 8, "h": 16, "": 32}
PRELUDE = r"""
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/types.h>
typedef uint8_t u8, __u8; typedef uint16_t u16, __u16; typedef uint32_t u32, __u32, gfp_t;
typedef uint64_t u64, __u64; typedef int8_t s8; typedef int16_t s16; typedef int32_t s32;
typedef int64_t s64;
struct row { unsigned long value; const char *name; };
static char raw[4096], pool[1 << 20], *next;
#define ADD(...) (next += sprintf(next, __VA_ARGS__))
#define TEXT(...) ({ char *start = ++next; *next = 0; __VA_ARGS__; start; })
#define ROWS(...) (struct row[]){ __VA_ARGS__, { 0, 0 } }
#define __get_dynamic_array(f) ((u8 *)raw + (REC->f & 0xffff))
#define __get_dynamic_array_len(f) (REC->f >> 16)
#define __get_str(f) ((char *)__get_dynamic_array(f))
#define __get_rel_str(f) ((char *)(&REC->f + 1) + (REC->f & 0xffff))
#define __get_bitmask(f) TEXT(for (int i = (REC->f >> 16) / 4; i--;) \
    ADD("%08x%s", ((u32 *)__get_dynamic_array(f))[i], i ? "," : ""))
#define __print_flags(v, between, ...) flags(v, between, ROWS(__VA_ARGS__))
#define __print_symbolic(v, ...) symbol(v, ROWS(__VA_ARGS__))
#define HEX(p, n, gap) TEXT(for (int i = 0; i < (n); i++) ADD("%s%02x", i ? gap : "", ((u8 *)p)[i]))
#define __print_hex(p, n) HEX(p, n, " ")
#define __print_hex_str(p, n) HEX(p, n, "")
#define __print_array(p, n, size) TEXT(ADD("{"); for (int i = 0; i < (n); i++) { u64 v = 0; \
    memcpy(&v, (u8 *)p + i * (size), size); ADD("%s0x%lx", i ? "," : "", v); } ADD("}"))
static char *flags(unsigned long v, const char *between, const struct row *row)
{
    return TEXT(for (; row->name && v; row++) if (row->value && (v & row->value) == row->value) {
                    ADD("%s%s", *start ? between : "", row->name);
                    v &= ~row->value;
                }
                if (v) ADD("%s0x%lx", *start ? between : "", v));
}
static char *symbol(unsigned long v, const struct row *row)
{
    for (; row->name; row++)
        if (row->value == v) return (char *)row->name;
    return TEXT(ADD("0x%lx", v));
}
static void number(long v) { printf(" %ld", v); }
static void bytes(const void *p, long size)
{
    printf(" x");
    for (long i = 0; i < size; i++) printf("%02x", ((u8 *)p)[i]);
}
static void text(const void *p) { bytes(p, strlen(p)); }
#define STRING(x) _Generic((x) + 0, unsigned long: number, long: number, default: text)(x)
"""


def describe(fields, arguments):
    """The text of a format, from declarations such as "s16 a; char b[4]"."""
    lines, offset = "", 8
    for declaration in fields.split("; "):
        bits, count = re.search(r"\b[us](\d+) ", declaration), re.search(r"\[(.+)\]$", declaration)
        size = int(bits[1]) // 8 * eval(count[1] if count else "1") if bits else \
            4 if "_loc " in declaration else int(count[1])
        lines += f"\tfield:{declaration};\toffset:{offset};\tsize:{size};" \
            f"\tsigned:{int(declaration[0] == 's')};\n"
        offset += size
    return ("name: e\nID: 0\nformat:\n\tfield:unsigned short common_type;\toffset:0;\tsize:2;"
            f"\tsigned:0;\n\n{lines}\nprint fmt: {arguments}\n")


def fields_of(form):
    return [Field(kind, name, count, int(offset), int(size), signed == "1")
            for kind, name, count, offset, size, signed in (
                found.groups() for found in FIELD.finditer(form))]


def printed(sh, events):
    """The lines of pmt script, for pairs of a format and the samples' bytes after the first 8."""
    def record(kind, body):
        return struct.pack("<IHH", kind, 0, 8 + len(body)) + body

    tracepoint, identifier_and_raw = 2, 1 << 16 | 1 << 10
    attrs, formats, samples = [], [], []
    for number, (form, raws) in enumerate(events, 1):
        attrs.append(record(64, struct.pack("<IIQQQ32xQ", tracepoint, 64, number, 1,
                                            identifier_and_raw, number)))
        text = re.sub(r"ID: \d+", f"ID: {number}", form, count=1).encode()
        formats.append(struct.pack("<Q", len(text)) + text)
        for raw in raws:
            raw = struct.pack("<H6x", number) + raw + bytes(-(len(raw) + 4) % 8)
            samples.append(record(9, struct.pack("<QI", number, len(raw)) + raw))
    tracing = (b"\027\010Dtracing0.6\0\0\x08" + bytes(26)
               + struct.pack("<I4sI", 1, b"app", len(formats)) + b"".join(formats) + bytes(16))
    (sh.folder / "perf.data").write_bytes(b"".join(
        [struct.pack("<8sQ", b"PERFILE2", 16), *attrs,
         record(66, struct.pack("<I", len(tracing))), tracing, *samples]))
    lines = sh.pmt("script", "-F", "trace").stdout.split("\n")[:-1]
    assert len(lines) == len(samples)
    return lines


def invent(form, random):
    """A sample whose numbers are small, negative or of any size, and whose arrays are text."""
    fields = [field for field in fields_of(form) if field.offset >= 8]
    raw = bytearray(max([8, *(field.offset + field.size for field in fields)]))
    choices = random.choice([[0], [1], [0, 1], [0, 1, 2], [0, 1, 1, 2, 3], [3]])
    for field in fields:
        if "_loc " in field.type:
            start = len(raw) - (field.offset + 4 if "__rel_loc" in field.type else 0)
            value = struct.pack("<HH", start, 16)
            raw += bytes(random.choices(b"abcxyz", k=15)) + b"\0"
        elif field.count is not None or field.size not in (1, 2, 4, 8):
            value = bytes(random.choices(b"abcxyz", k=max(field.size - 1, 0))) + b"\0"
            value = b"\2\0" + value[2:] if field.size == 28 and "char" not in field.type else value
        else:
            number = [random.randrange(3), random.randrange(17), -random.randrange(1, 30),
                      random.getrandbits(64)][random.choice(choices)]
            value = struct.pack("<Q", number % 2 ** 64)
        raw[field.offset:field.offset + field.size] = value[:field.size]
    return bytes(raw[8:]) + (b"end\0" if fields and not fields[-1].size else b"")


def by_name(form, raw):
    """A pattern for the sample as NAME=VALUE."""
    raw, parts = bytes(8) + raw, []
    for field in (field for field in fields_of(form) if field.offset >= 8):
        value = raw[field.offset:field.offset + field.size] if field.size else raw[field.offset:]
        if "_loc " in field.type:
            start, size = struct.unpack("<HH", value)
            value = raw[start + (field.offset + 4 if "__rel_loc" in field.type else 0):][:size]
        elif field.count is None and field.size in (1, 2, 4, 8):
            number = int.from_bytes(value, "little", signed=field.signed and "*" not in field.type)
            parts.append(f"{field.name}=({number}|{number:#x})")
            continue
        text = re.escape(value.split(b"\0")[0].decode("latin1"))
        listed = value.hex(",").replace(",", ", ")
        parts.append(rf"{field.name}=({text}|ARRAY\[{listed}(, 00)*\])")
    return " ".join(parts)


def _split(form):
    """The format string, and the C of each argument."""
    parts, depth = [""], 0
    for token in re.findall(f"{STRING}|'.'|.", form.split("print fmt:")[1].strip(), re.DOTALL):
        depth += (token in "({") - (token in ")}")
        parts += [""] if token == "," and not depth else [parts.pop() + token]
    return "".join(part[1:-1] for part in re.findall(STRING, parts[0])), parts[1:]


def _function(number, form):
    """One line of C that prints the value of each argument."""
    members, end = "", 0
    for field in fields_of(form):
        element = field.size // int(field.count) if (field.count or "").isdigit() else 1
        kind = f"{'s' if field.signed and '_loc ' not in field.type else 'u'}%d {field.name}"
        members += f"char gap{end}_{field.name}[{field.offset - end}]; " + (
            kind % (field.size * 8) if field.count is None and field.size in (1, 2, 4, 8) else
            f"{kind % (element * 8 if element in (2, 4, 8) else 8)}"
            f"[{field.size // element if element in (2, 4, 8) else field.size}]") + "; "
        end = field.offset + field.size
    text, arguments = _split(form)
    calls = []
    for _, width, precision, _, letter in CONVERSION.findall(text):
        calls += ["number((long)(%s));"] * [width, precision].count("*")
        calls += [] if letter == "%" else [
            "STRING(%s);" if letter == "s" else
            "bytes(%s, 64);" if re.match("p[MmIiUh]", letter) else "number((long)(%s));"]
    body = " ".join(call % argument for call, argument in zip(calls, arguments))
    return f"static void e{number}(void) {{ struct __attribute__((packed)) {{ {members} }} " \
        f"*REC = (void *)raw; {body} }}".replace("\n", " ")


def _pointer(kind, value, count):
    if kind in ("", "s", "S", "f", "F"):
        return "(nil)" if not value and not kind else hex(value % 2 ** 64)
    if kind[0] == "h":
        return value[:count].hex(" ").replace(" ", {"": " ", "C": ":", "D": "-", "N": ""}[kind[1:]])
    return {"M": lambda: value[:6].hex(":"), "I4": lambda: ipaddress.ip_address(value[:4]),
            "I6": lambda: ipaddress.ip_address(value[:16]).exploded,
            "I6c": lambda: ipaddress.ip_address(value[:16]),
            "U": lambda: uuid.UUID(bytes=value[:16]), "Ub": lambda: uuid.UUID(bytes=value[:16]),
            "Ul": lambda: uuid.UUID(bytes_le=value[:16]),
            "ISpc": lambda: f"{ipaddress.ip_address(value[4:8])}:{value[2] << 8 | value[3]}",
            }[kind]()


def _format(text, values):
    def convert(found):
        flags, width, precision, length, letter = found.groups()
        if letter == "%":
            return "%"
        width, precision = (values.pop(0) if size == "*" else size for size in (width, precision))
        value, bits = values.pop(0), BITS.get(length, 64)
        if letter[0] == "p":
            return str(_pointer(letter[1:], value, width))
        if letter == "s" and isinstance(value, int):
            return f"{value % 2 ** 64:x}"
        if letter != "s":
            value %= 2 ** bits
            value -= 2 ** bits if letter in "di" and value >> bits - 1 else 0
            flags = flags if value else flags.replace("#", "")
        sizes = f"{width}{'' if precision is None else f'.{precision}'}"
        return (f"%{flags}{sizes}{letter}" % (value.decode("latin1") if letter == "s" else value)
                ).replace("0o", "0", letter == "o")

    text = re.sub(r"\\(.)", lambda found: {"n": "\n", "t": "\t"}.get(found[1], found[1]), text)
    return CONVERSION.sub(convert, text).removesuffix("\n")


def _compile(sh, functions):
    """The kernel leaves typedefs and some enumerators in a format. Their rows match nothing."""
    def source():
        names = ", ".join(f"e{number}" for number in range(len(functions)))
        return "\n".join([PRELUDE, *functions, f"static void (*all[])(void) = {{ {names} }};", """
            int main(void) { int n; while (fread(&n, 4, 1, stdin) && fread(raw, 4096, 1, stdin)) {
                next = pool; all[n](); puts(""); } }"""])

    def gcc(*options):
        return subprocess.run([need("gcc"), "-w", "-fwrapv", "-ftrack-macro-expansion=0", "-xc",
                               "-fno-diagnostics-show-caret", "-", *options], input=source(),
                              text=True, capture_output=True, env={"PATH": "/usr/bin:/bin"})

    functions = [re.sub(r"\( *(?!u?int\d|s?size_t|loff_t|gfp_t)(\w+_t|enum \w+) *\)", "(u64)", line)
                 for line in functions]
    while (result := gcc("-o", sh.folder / "oracle")).returncode:
        unknown = set(re.findall(r"'(\w+)' undeclared", result.stderr))
        before, functions = functions, [
            re.sub(rf'\{{([^{{}}";]*),\s*(?:{STRING}\s*)+\}}', lambda row: '{ 0x7edcba9876, "" }'
                   if unknown & set(re.findall(r"\w+", row[1])) else row[0], line)
            for line in functions]
        assert functions != before, result.stderr[:4000]


def as_the_kernel(sh, samples):
    """What the kernel would print for pairs of a format and a sample."""
    numbers = {form: number for number, form in enumerate(dict(samples))}
    _compile(sh, [_function(number, form) for form, number in numbers.items()])
    lines = subprocess.run(sh.folder / "oracle", check=True, capture_output=True, input=b"".join(
        struct.pack("<I8x4088s", numbers[form], raw) for form, raw in samples)).stdout.decode()
    return [_format(_split(form)[0], [bytes.fromhex(word[1:]) if word[0] == "x" else int(word)
                                      for word in line.split()])
            for (form, _), line in zip(samples, lines.split("\n"))]


def _words(line):
    """Spacing aside. Some versions of the library print an array in decimal, with no braces."""
    line = re.sub(r"\{([\da-fx,]*)\}", lambda array: " ".join(
        str(int(number, 16)) for number in array[1].split(",") if number), line)
    return re.sub(r"\\[nt]", " ", line).split()


def check(sh, events):
    """Each sample must be printed as by the kernel, or by name. Returns the former's formats."""
    samples = [(form, raw) for form, raws in events for raw in raws]
    formatted = [(sample, line) for sample, line in zip(samples, printed(sh, events))
                 if not re.fullmatch(by_name(*sample), line)]
    expected = as_the_kernel(sh, [sample for sample, _ in formatted])
    wrong = {form.split("print fmt:")[1][:300]: (line, right)
             for ((form, _), line), right in zip(formatted, expected)
             if _words(line) != _words(right)}
    assert not wrong, "".join(f"{form}  {both[0]}\n  {both[1]}\n" for form, both in wrong.items())
    return [form for (form, _), _ in formatted]
