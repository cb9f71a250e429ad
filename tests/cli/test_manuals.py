"""The manual pages build."""
import subprocess
from pathlib import Path

import pytest

from harness import need

PAGES = sorted((Path(__file__).parents[2] / "Documentation").glob("*.scd"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_scdoc_takes_the_page(page):
    result = subprocess.run([need("scdoc")], input=page.read_bytes(), capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"") and b"\n.TH " in result.stdout
