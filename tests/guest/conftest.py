import pytest
from guest.debian_image import cached_image, missing_packages


@pytest.fixture(scope="session")
def image():
    missing = missing_packages()
    if missing:
        pytest.exit(f"The guest tests need: sudo apt-get install --no-install-recommends {' '.join(missing)}", 1)
    return cached_image()
