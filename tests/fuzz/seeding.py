"""What the programs that seed the text fuzzers share."""
import ast
import json
import os
import subprocess
from pathlib import Path

CLI_TESTS = Path(__file__).resolve().parents[1] / "cli"
WORKLOADS = Path(os.environ["PMT_BUILD"], "tests/workloads")
# As machines.h numbers them.
HOST, HYBRID = 0, 1
MODELS = {2: "barcelona", 5: "haswell", 7: "power7"}


def add_seed(content):
    Path(f"{len(os.listdir()):04}").write_bytes(content)


def strings_in(*tests):
    """The short strings that these files of tests/cli are made of."""
    nodes = [node for test in tests for node in ast.walk(ast.parse((CLI_TESTS / test).read_text()))]
    return sorted({node.value for node in nodes if isinstance(node, ast.Constant) and
                   isinstance(node.value, str) and 3 < len(node.value) < 80})


def listed(machine, *words):
    """The entries of `pmt list` for a model or the host."""
    model = ["--model", MODELS[machine]] if machine in MODELS else []
    return json.loads(subprocess.run([os.environ["PMT"], "list", "--json", *model, *words],
                                     capture_output=True, check=True).stdout)
