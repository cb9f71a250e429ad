"""Debian's packages for another architecture, unpacked into a cache and never installed."""
import fcntl
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pmt-guests"


class Unavailable(Exception):
    """The packages cannot be had on this machine."""


def _apt(folder, arch, program, *argv):
    settings = {"APT::Architecture": arch, "APT::Architectures": arch,
                "APT::Sandbox::User": "root", "Debug::NoLocking": "1",
                "Dir::State": folder / "state", "Dir::State::status": "/dev/null",
                "Dir::Cache": folder / "cache"}
    options = [f"-o{name}={value}" for name, value in settings.items()]
    done = subprocess.run([program, *options, *argv], cwd=folder / "cache/archives", text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=1200)
    if done.returncode != 0:
        raise Unavailable(f"{program} {argv[0]} failed for {arch}: {done.stdout[-400:]}")
    return done.stdout


def _repoint_links(root):
    """An absolute link would lead out of the folder, to the host's own file."""
    for link in filter(Path.is_symlink, list(root.rglob("*"))):
        target = os.readlink(link)
        if target.startswith("/"):
            link.unlink()
            link.symlink_to(os.path.relpath(root / target[1:], link.parent))


def _fetch(work, root, arch, kernel, packages):
    for name in "state/lists/partial", "cache/archives/partial":
        (work / name).mkdir(parents=True)
    _apt(work, arch, "apt-get", "update", "--error-on=any")
    _apt(work, arch, "apt-get", "install", "-dy", "--no-install-recommends", *packages)
    # The kernel's own name carries a version, so ask its metapackage.
    image = _apt(work, arch, "apt-cache", "depends", kernel).split("Depends:")[1].split()[0]
    _apt(work, arch, "apt-get", "download", image)
    for package in sorted(work.glob("cache/archives/*.deb")):
        subprocess.run(["dpkg-deb", "-x", package, root], check=True)
    for module in root.glob("**/modules/**/*.ko*"):
        if not module.name.startswith("brd."):
            module.unlink()
    _repoint_links(root)


def unpacked(arch, kernel, packages):
    """A folder that holds the kernel, and the packages with all that they depend on."""
    key = hashlib.sha256(" ".join([kernel, *sorted(packages)]).encode()).hexdigest()[:12]
    root, work = CACHE / f"{arch}-{key}", CACHE / f"{arch}.partial"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{arch}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not root.exists():
            shutil.rmtree(work, ignore_errors=True)
            _fetch(work, work / "root", arch, kernel, packages)
            (work / "root").rename(root)
            shutil.rmtree(work)
    return root
