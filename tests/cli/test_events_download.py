"""pmt events download, from a server on the loopback address or with a curl that only logs."""
import hashlib
import http.server
import os
import re
import shutil
import signal
import threading

import pytest

from harness import need
from vendor_files import (A53_ID, APERF, ARM_PMU, ARM_TELEMETRY, CORE, GENOA_ID, INTEL, INTEL_ID,
                          METRICS, MILAN_ID, PERFSPECT, UNCORE, V2_ID, Tables, write)

INTEL_NAMES = ["mapfile.csv", CORE, UNCORE, METRICS]


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.removeprefix("/files/")
        self.server.asked.append(name)
        if name not in self.server.files:
            return self.send_error(404)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.server.files[name].encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    need("curl")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked = dict(INTEL), []
        server.url = f"http://127.0.0.1:{server.server_port}/files"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def tables(sh, monkeypatch):
    (sh.folder / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(sh.folder / "tmp"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield Tables(sh)
    assert not os.listdir(sh.folder / "tmp")


@pytest.fixture
def offline(sh):
    """The environment of a curl that fails, and writes its arguments to the file `asked`."""
    write(sh.folder, {"bin/curl": f'#!/bin/sh\necho "$@" >>{sh.folder}/asked\nexit 6\n'})
    (sh.folder / "bin/curl").chmod(0o755)
    return dict(PATH=str(sh.folder / "bin"))


def checksum(files, names):
    def digest(text):
        return hashlib.sha256(text.encode()).hexdigest()

    return digest("".join(f"{digest(files[name])}  {name}\n" for name in names))


def download(tables, server, *options, **more):
    return tables.pmt("events", "download", "--url", server.url, *options, **more)


@pytest.mark.parametrize("cpu, files, names", [
    (INTEL_ID, INTEL, INTEL_NAMES), (A53_ID, ARM_PMU, ARM_PMU), (GENOA_ID, PERFSPECT, PERFSPECT),
    (V2_ID, ARM_TELEMETRY, ["neoverse_v2_r0p0_pmu.json", "mapping.json"]),
    (MILAN_ID, APERF, APERF)], ids=["intel", "arm_pmu", "perfspect", "arm_telemetry", "aperf"])
def test_only_the_files_of_this_cpu_are_fetched_and_only_once(tables, server, cpu, files, names):
    server.files = files
    download(tables, server, "--checksum", checksum(files, names).upper(), cpu=cpu)
    assert "--force fetches them again" in download(tables, server, cpu=cpu).stdout
    assert server.asked == list(names)
    whole = Tables(tables.shell, "whole")
    whole.add(files)
    assert tables.imported(cpu=cpu) == whole.imported(cpu=cpu) != []


def test_imported_files_are_fetched_only_by_force(tables, server):
    tables.add(INTEL)
    download(tables, server)
    assert not server.asked
    download(tables, server, "--force", status=1)
    assert server.asked == INTEL_NAMES


def test_events_without_their_metrics_are_not_enough(tables, server):
    tables.add({name: text.replace("0x41d03", "0x41d4f") for name, text in ARM_PMU.items()})
    download(tables, server, cpu=V2_ID, status=1)
    assert server.asked


@pytest.mark.parametrize("options, which", [([], "pinned"), (["--checksum", "0" * 64], "expected")])
def test_another_checksum_imports_nothing(tables, server, options, which):
    message = download(tables, server, *options, status=1).stderr
    assert f"are not the {which} ones" in message and not tables.stored()
    assert f"--checksum {checksum(INTEL, INTEL_NAMES)}" in message


@pytest.mark.parametrize("name, text, message", [
    ("mapfile.csv", None, "cannot download '{url}/mapfile.csv'.*404"),
    (METRICS, None, f"cannot download '{{url}}/{METRICS}'.*404"),
    (CORE, "{", f"'{{url}}/{CORE}' is damaged at line 1"),
    ("mapfile.csv", "<html>Sign in</html>", "'{url}/mapfile.csv' is damaged at line 1"),
    ("mapfile.csv", "GenuineIntel-6-F1,V1,/../out.json,core\n", "the odd name '../out.json'"),
    ("mapfile.csv", "GenuineIntel-6-11,V1,/a.json,core\n", "no vendor's files for this CPU")],
    ids=range(6))
def test_a_failure_leaves_the_tables_as_they_were(tables, server, name, text, message):
    tables.add(INTEL)
    before = tables.stored()
    server.files[name] = text or ""
    expected = checksum(server.files, INTEL_NAMES)
    if not text:
        del server.files[name]
    result = download(tables, server, "--checksum", expected, status=1)
    assert re.search(message.format(url=server.url), result.stderr), result.stderr
    assert tables.stored() == before


@pytest.mark.parametrize("options, revision", [([], "[0-9a-f]{40}"), (["--revision", "v9"], "v9")])
def test_the_revision_is_pinned_unless_it_is_given(tables, sh, offline, options, revision):
    assert "pmt events import" in tables.pmt("events", "download", *options, env=offline,
                                             status=1).stderr
    assert re.search(f" https://[^ ]*/intel/perfmon/{revision}/mapfile.csv$",
                     (sh.folder / "asked").read_text())


def test_nothing_is_fetched_unasked(tables, sh, offline):
    for words, status in [("events", 0), ("list metric", 0), ("stat -e WIDGETS.MADE true", 125),
                          ("events download now", 2), ("events download --url a --revision b", 2)]:
        tables.pmt(*words.split(), env=offline, status=status)
    result = tables.pmt("events", "download", cpu="0x00800200", env=offline, status=1)
    assert "'pmt events import PATH'" in result.stderr and not (sh.folder / "asked").exists()


def test_without_curl(tables, sh, server):
    (sh.folder / "bin").mkdir()
    shutil.copy(need("sha256sum"), sh.folder / "bin")
    result = download(tables, server, env=dict(PATH=str(sh.folder / "bin")), status=1)
    assert "install curl" in result.stderr and "pmt events import" in result.stderr


def test_ctrl_c_leaves_no_temporary_folder(sh, tables):
    (sh.folder / "curl").write_text("#!/bin/sh\nkill -INT 0\n")
    (sh.folder / "curl").chmod(0o755)
    sh.pmt("events", "download", "--url", "http://127.0.0.1:1", status=-signal.SIGINT,
           start_new_session=True,
           env=dict(PATH=f"{sh.folder}:{os.environ['PATH']}", PERF_CPUID=INTEL_ID))
    assert not list((sh.folder / "tmp").iterdir())
