"""Each guest boots once in a pytest process. Tests leave its settings as they found them."""
import pytest

from guest import ARM64, POWER8, Guest, image


@pytest.fixture(scope="session")
def arm64_image(tmp_path_factory):
    return image(ARM64, tmp_path_factory.mktemp("arm64"))


@pytest.fixture(scope="session")
def booted_arm64(arm64_image):
    with Guest(arm64_image) as guest:
        yield guest


@pytest.fixture(scope="session")
def booted_arm64_smp(arm64_image):
    with Guest(arm64_image, cpus=3, exact=False) as guest:
        yield guest


@pytest.fixture(scope="session")
def booted_power8(tmp_path_factory):
    with Guest(image(POWER8, tmp_path_factory.mktemp("power8"))) as guest:
        yield guest


def emptied(guest):
    """Each file of tests starts with an empty folder."""
    guest.script("rm -rf /tmp/* /tmp/.[!.]*")
    return guest


@pytest.fixture(scope="module")
def arm64(booted_arm64):
    """One CPU, and exact counts."""
    return emptied(booted_arm64)


@pytest.fixture(scope="module")
def arm64_smp(booted_arm64_smp):
    """Three CPUs in real time, for what concerns the whole system. Instructions do not count."""
    return emptied(booted_arm64_smp)


@pytest.fixture(scope="module")
def power8(booted_power8):
    return emptied(booted_power8)
