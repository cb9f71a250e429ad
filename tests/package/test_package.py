"""Each way to install pmt gives one that does its job once the source is gone. Two builds."""
import os
import shutil
import subprocess
import tarfile

import pytest

from harness import COMMANDS, ROOT, Shell, need


def run(*argv, cwd=None):
    """Without the settings of the make that runs these tests."""
    environment = {name: value for name, value in os.environ.items()
                   if "MAKE" not in name and name not in ("BUILD", "SANITIZE", "TESTS")}
    result = subprocess.run([need(argv[0]), *argv[1:]], cwd=cwd, env=environment, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert result.returncode == 0, result.stdout
    return result.stdout


def files_under(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run("make", "dist", f"BUILD={folder}", cwd=ROOT)
    (path,) = folder.iterdir()
    return path


def unpack(tarball, folder):
    run("tar", "-xzf", tarball, cwd=folder)
    return folder / tarball.name.removesuffix(".tar.gz")


@pytest.fixture(scope="module")
def package(tarball, tmp_path_factory):
    need("dh")
    folder = tmp_path_factory.mktemp("deb")
    source = unpack(tarball, folder)
    run("make", "deb", cwd=source)
    for path in (source / "build").glob("pmt[_-]*"):
        shutil.move(path, folder)
    shutil.rmtree(source)
    return next(folder.glob("pmt_*.deb"))


@pytest.fixture(scope="module")
def from_package(package):
    run("dpkg-deb", "--extract", package, package.parent / "root")
    return package.parent / "root/usr"


@pytest.fixture(scope="module")
def from_clone(tmp_path_factory):
    """Also checks the settings of 'make install', and 'make uninstall', while it has a build."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    folder = tmp_path_factory.mktemp("clone")
    source, stage = folder / "source", folder / "a stage"
    settings = ["CC=gcc", "CFLAGS=-O0 -frecord-gcc-switches", "LDFLAGS=-Wl,--build-id=0xfeedface",
                "PREFIX=/opt/the pmt"]
    run("git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), source)
    run("make", "install", *settings, f"DESTDIR={stage}", cwd=source)
    assert "CC " not in run("make", "install", *settings, f"DESTDIR={folder}/again", cwd=source)
    assert files_under(folder / "again") == files_under(stage)
    run("make", "uninstall", *settings, f"DESTDIR={folder}/again", cwd=source)
    assert files_under(folder / "again") == []
    assert "CC " in run("make", "build/perf.o", *settings, "CFLAGS=-O1", cwd=source)
    assert run("git", "status", "--porcelain", cwd=source) == ""
    shutil.rmtree(source)
    return stage / "opt/the pmt"


@pytest.fixture(params=["from_package", "from_clone"])
def prefix(request):
    return request.getfixturevalue(request.param)


def test_the_tarball_is_reproducible_without_git(tarball, tmp_path):
    source = unpack(tarball, tmp_path)
    run("sh", "-c", "chmod -R go= . && make dist", cwd=source)
    assert (source / "build" / tarball.name).read_bytes() == tarball.read_bytes()
    with tarfile.open(tarball) as archive:
        assert {(member.uid, member.mode) for member in archive} == {(0, 0o644), (0, 0o755)}


def test_lintian_has_no_complaint(package):
    run("lintian", "--fail-on=error,warning", next(package.parent.glob("*.changes")))


def test_the_users_flags_apply(from_clone):
    described = run("readelf", "--notes", "-p", ".GCC.command.line", from_clone / "bin/pmt")
    assert "Build ID: feedface\n" in described and " -O0 " in described


def test_the_binary_is_hardened(prefix):
    described = run("readelf", "-W", "--dynamic", "--segments", "--dyn-syms", prefix / "bin/pmt")
    for sign in "NOW PIE", "GNU_RELRO", "__stack_chk_fail":
        assert sign in described
    assert " RWE " not in described and "RUNPATH" not in described
    assert ("__vasprintf_chk" in described) == (prefix.name == "usr"), "only if it is optimized"


def test_it_does_its_job(prefix, tmp_path):
    sh = Shell(prefix / "bin", tmp_path)
    program = sh.compile("split", "-O2", "-g", "-pthread", ROOT / "tests/workloads/split.c")
    assert int(sh.counts("-e", "page-faults:u", "true")[0]["counter-value"]) > 0
    sh.pmt("record", "-g", "-e", "cpu-clock:u", program)
    assert sh.report("--sort", "sym")["events"][0]["rows"][0]["symbol"] == "sixty"
    assert "sixty" in sh.pmt("export", "--format", "html").stdout
    assert "UOPS_ISSUED" in sh.pmt("list", "--model", "haswell", "native").stdout


def test_the_manual_and_the_completions_are_there(prefix):
    for page in ["pmt", *(f"pmt-{command}" for command in COMMANDS)]:
        assert f"{page} - " in run("man", "--manpath", prefix / "share/man", page)
    names = {name.rsplit("/", 1)[1] for name in files_under(prefix / "share")}
    assert {"pmt", "_pmt", "pmt.fish", "README.md", "notices.md", "permissions.md"} <= names
    assert names & {"LICENSE", "copyright"}
