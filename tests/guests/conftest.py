"""Each guest boots once for a file of tests, which leave its settings as they found them."""
import pytest

from guest import ARM64, POWER8, Guest, image


@pytest.fixture(scope="session")
def arm64_image(tmp_path_factory):
    return image(ARM64, tmp_path_factory.mktemp("arm64"))


@pytest.fixture(scope="module")
def arm64(arm64_image):
    """One CPU, and exact counts."""
    with Guest(arm64_image) as guest:
        yield guest


@pytest.fixture(scope="module")
def arm64_smp(arm64_image):
    """Three CPUs in real time, for what concerns the whole system. Instructions do not count."""
    with Guest(arm64_image, cpus=3, exact=False) as guest:
        yield guest


@pytest.fixture(scope="module")
def power8(tmp_path_factory):
    with Guest(image(POWER8, tmp_path_factory.mktemp("power8"))) as guest:
        yield guest
