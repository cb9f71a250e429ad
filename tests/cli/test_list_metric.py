"""pmt list metric."""
import errno
import json

from pmu import Pmu


def listed(shell, *arguments, **options):
    rows = json.loads(shell.pmt("list", "--json", *arguments, **options).stdout)
    return {row["name"]: row for row in rows}


def test_text_has_each_formula_and_description(sh):
    text = sh.pmt("list", "--model", "haswell", "metric").stdout
    metrics = listed(sh, "--model", "haswell", "metric")
    assert (metrics["fetch_latency"]["level"], metrics["fetch_latency"]["parent"]) == (
        2, "frontend_bound")
    assert "\\n" not in text
    for metric in metrics.values():
        assert metric["kind"] == "metric"
        assert metric["description"] in text and f"= {metric['formula']}\n" in text
        assert all(f"  {name} = {formula}\n" in text for name, formula in metric["terms"].items())


def test_metrics_are_not_mixed_with_events(sh):
    assert "ipc" not in listed(sh)
    assert "'pmt list metric'" in sh.pmt("list").stdout
    assert list(listed(sh, "--model", "haswell", "heavy_operations")) == ["heavy_operations"]


def test_a_metric_opens_only_if_all_its_events_do(sh):
    pmu = Pmu(sh)
    assert listed(sh, "metric", env=pmu.env)["ipc"]["available"]
    pmu.fail(errno.ENOENT, type=0, config=0)
    assert listed(sh, "metric", env=pmu.env)["ipc"]["status"] == "unsupported"
