import pytest
from faults.backstage import quick_lab
from support.platforms import PROVIDERS


@pytest.fixture(params=PROVIDERS)
def provider(request):
    return request.param


@pytest.fixture
def rig(provider):
    with quick_lab(provider) as rig:
        yield rig
