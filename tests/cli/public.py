"""The recordings of other machines in ../shared, and what perf says of them."""
import csv

from harness import ROOT, shared

NAMES = sorted(path.name for path in (ROOT.parent / "shared/recordings").glob("*.data"))


def expected_events(name):
    with shared("recordings/expected.tsv").open() as table:
        return [row for row in csv.DictReader(table, delimiter="\t") if row["file"] == name]


def expected_totals(name):
    return [(int(row["samples"]), int(row["period_sum"])) for row in expected_events(name)]
