"""Everyday work for python3, to be profiled: chores.py SECONDS of CPU time, or --rounds N.

It prints how long the work took, which leaves out a profiler's own start and end.
"""

import ast
import collections
import difflib
import gc
import inspect
import json
import pickle
import re
import sys
import textwrap
import time
import zlib

SOURCE = inspect.getsource(textwrap)


def one_round() -> None:
    tree = ast.parse(SOURCE)
    compile(tree, "textwrap", "exec")
    words = collections.Counter(re.findall(r"\w+", ast.dump(tree)))
    rows = json.loads(json.dumps([{"word": w, "count": n} for w, n in words.items()] * 8))
    zlib.compress(pickle.dumps(sorted(rows, key=lambda row: (row["count"], row["word"]))), 1)
    lines = textwrap.wrap(SOURCE, 60)
    difflib.SequenceMatcher(None, lines, sorted(lines)).ratio()


def main() -> None:
    # The collector keeps its lists in the frame pointer's register. perf follows them as stacks,
    # and then needs 13 GB for a call graph.
    gc.disable()
    start = time.perf_counter()
    if sys.argv[1] == "--rounds":
        for _ in range(int(sys.argv[2])):
            one_round()
    else:
        while time.process_time() < float(sys.argv[1]):
            one_round()
    print(time.perf_counter() - start)


main()
