"""Every tracepoint format of a real kernel, with invented samples, against gcc."""
import base64
import gzip
import re
from random import Random

from harness import BUILD, Shell
from tracepoints import check, invent


def test_every_format_is_printed_rightly(arm64, tmp_path):
    packed = arm64.script("cat /sys/kernel/tracing/events/*/*/format | gzip -1 | base64").stdout
    forms = re.split(r"(?m)^(?=name: )", gzip.decompress(base64.b64decode(packed)).decode())[1:]
    forms = list({form.split("format:", 1)[1]: form for form in forms}.values())
    random = Random(1)
    formatted = check(Shell(BUILD, tmp_path),
                      [(form, [invent(form, random) for _ in range(12)]) for form in forms])
    assert len(set(formatted)) > len(forms) * 0.7
